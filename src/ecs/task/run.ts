import { randomUUID } from "node:crypto";
import type { RunTaskResponse } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { AwsError, required } from "../../aws/errors";
import { Failure } from "../../reconcile/failure";
import { delaysOfWrite } from "../api/write-errors";
import { verify } from "../checks";
import { isAboutCapacity } from "../diagnosis/stop-reasons";
import { UnansweredLaunch, type Outcome, type Step } from "./steps";

export async function run(step: Step, aws: Aws): Promise<Outcome> {
  switch (step.action) {
    case "check":
      return { checks: await verify(aws, step.subject, "block") };
    case "run":
      return runTask(aws, step);
    case "join":
      return { taskArn: step.taskArn };
  }
}

async function runTask(aws: Aws, step: Step & { action: "run" }): Promise<Outcome> {
  const { firstToken, iamPropagationTimeout } = step;
  const inDoubt = step.request.clientToken;
  const request = { ...step.request, clientToken: inDoubt ?? firstToken ?? randomUUID() };
  const delays = delaysOfWrite(aws, { request, iamPropagationTimeout });
  function waitOut(error: AwsError): ReturnType<typeof delays> {
    // ECS might answer a used token with the same refusal for ever. But one that may have started a task must stay.
    if (error.kind === "refused" && !error.mayHaveLanded && !inDoubt) request.clientToken = randomUUID();
    return delays(error);
  }

  try {
    return outcomeOf(await aws.write("ecs", "RunTask", request, { waitOut }));
  } catch (error) {
    // The token has started a task with other arguments or default tags.
    if (AwsError.is(error, "ConflictException")) {
      const [taskArn] = (error.cause as { resourceIds?: string[] }).resourceIds ?? [];
      if (taskArn) return { taskArn };
    }
    const failure = Failure.from(error);
    throw failure.mayHaveLanded ? new UnansweredLaunch(failure, request.clientToken) : failure;
  }
}

function outcomeOf({ tasks: [task] = [], failures: [failure] = [] }: RunTaskResponse): Outcome {
  if (!failure) return { taskArn: required(task?.taskArn, "RunTask", "task") };
  const reason = [failure.reason, failure.detail].filter(Boolean).join(": ");
  if (!isAboutCapacity(reason)) throw new Failure(`ECS did not start the task: ${reason}`);
  return { unplaced: reason };
}
