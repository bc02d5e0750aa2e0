import { randomUUID } from "node:crypto";
import type { RunTaskRequest, RunTaskResponse } from "@aws-sdk/client-ecs";
import { AwsError, required } from "../../aws/errors";
import type { Write } from "../../reconcile/plan";
import { Failure } from "../../reconcile/failure";
import { delaysOfWrite } from "../api/write-errors";
import { enforceChecks, type Subject } from "../checks";
import { isAboutCapacity } from "../diagnosis/stop-reasons";
import { toTagList } from "../plain";
import type { Args } from "./args";
import { startedByOf, type TaskOperation } from "./operation";

export function launch(operation: TaskOperation): Write {
  const { aws, args, state } = operation;
  return {
    kind: "write",
    key: "run",
    summary: "run the task",
    async run() {
      if (args.verify !== false && !operation.hasChecked) await enforceChecks(aws, subjectOf(args));
      operation.hasChecked = true;
      const startedBy = startedByOf(operation);
      const taskArn = await send(operation, startedBy);
      state.launch = taskArn === undefined ? undefined : { startedBy, cluster: args.cluster, taskArn };
      operation.isFollowing = true;
    },
  };
}

export function subjectOf({
  taskDefinition,
  launchType,
  capacityProviderStrategies,
  networkConfiguration,
}: Args): Subject {
  return {
    taskDefinition,
    launchType,
    capacityProviders: capacityProviderStrategies,
    hasNetworkConfiguration: !!networkConfiguration,
  };
}

/** Resolves to the task's ARN, or to nothing if ECS has no room for it now. */
async function send(operation: TaskOperation, startedBy: string): Promise<string | undefined> {
  const { aws, args, state } = operation;
  const inDoubt = state.launch?.startedBy === startedBy ? state.launch.clientToken : undefined;
  const request = { ...requestFor(args), startedBy, clientToken: inDoubt ?? randomUUID() };
  const delays = delaysOfWrite(operation);
  function waitOut(error: AwsError): ReturnType<typeof delays> {
    // ECS might answer a used token with the same refusal for ever. But one that may have started a task must stay.
    if (error.kind === "refused" && !error.mayHaveLanded && !inDoubt) request.clientToken = randomUUID();
    return delays(error);
  }

  try {
    return arnOf(operation, await aws.write("ecs", "RunTask", request, { waitOut }));
  } catch (error) {
    // The token has started a task with other default tags.
    if (AwsError.is(error, "ConflictException")) {
      const [started] = (error.cause as { resourceIds?: string[] }).resourceIds ?? [];
      if (started) return started;
    }
    if (Failure.from(error).mayHaveLanded)
      state.launch = { startedBy, cluster: args.cluster, clientToken: request.clientToken };
    throw error;
  }
}

function arnOf(
  operation: TaskOperation,
  { tasks: [task] = [], failures: [failure] = [] }: RunTaskResponse,
): string | undefined {
  operation.unplaced = undefined;
  if (!failure) return required(task?.taskArn, "RunTask", "task");
  const reason = [failure.reason, failure.detail].filter(Boolean).join(": ");
  if (!isAboutCapacity(reason)) throw new Failure(`ECS did not start the task: ${reason}`);
  operation.unplaced = reason;
  return undefined;
}

function requestFor(args: Args): RunTaskRequest {
  const { cluster, taskDefinition, launchType, platformVersion, group, overrides, propagateTags } = args;
  const { networkConfiguration: network, tagsAll, enableExecuteCommand, placementConstraints } = args;
  const tags = toTagList(tagsAll);
  return {
    ...{ cluster, taskDefinition, launchType, platformVersion, group, overrides, propagateTags },
    ...{ enableExecuteCommand, placementConstraints },
    capacityProviderStrategy: args.capacityProviderStrategies?.length ? args.capacityProviderStrategies : undefined,
    enableECSManagedTags: args.enableEcsManagedTags,
    networkConfiguration: network && {
      awsvpcConfiguration: { ...network, assignPublicIp: network.assignPublicIp ? "ENABLED" : "DISABLED" },
    },
    placementStrategy: args.placementStrategies,
    // ECS refuses an empty list.
    tags: tags.length > 0 ? tags : undefined,
    volumeConfigurations: args.volumeConfigurations?.map(({ name, managedEbsVolume: volume }) => ({
      name,
      managedEBSVolume: {
        ...volume,
        tagSpecifications: volume.tagSpecifications?.map((each) => ({
          ...each,
          tags: each.tags && toTagList(each.tags),
        })),
      },
    })),
  };
}
