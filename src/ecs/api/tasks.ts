import type { ListTasksRequest, Task, TaskDefinition } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { AwsError, required } from "../../aws/errors";
import { Failure } from "../../reconcile/failure";
import { SECOND } from "../../reconcile/time/duration";
import { isBareFamily, shortName } from "../names";

const TASKS_PER_CALL = 100;

export function listTasks(aws: Aws, filter: ListTasksRequest): Promise<string[]> {
  return aws.list("ecs", "ListTasks", filter, (page) => page.taskArns);
}

/** Leaves out the tasks that ECS says are missing: it shows a new one late, and forgets a stopped one after an hour. */
export async function describeTasks(aws: Aws, cluster: string, arns: string[]): Promise<Task[]> {
  const found: Task[] = [];
  for (let from = 0; from < arns.length; from += TASKS_PER_CALL) {
    const asked = arns.slice(from, from + TASKS_PER_CALL);
    const { tasks = [], failures = [] } = await aws.read("ecs", "DescribeTasks", { cluster, tasks: asked });
    for (const id of asked.map(shortName)) {
      const task = tasks.find(({ taskArn = "" }) => shortName(taskArn) === id);
      const { reason = "its answer leaves the task out" } =
        failures.find(({ arn = "" }) => shortName(arn) === id) ?? {};
      if (task) found.push({ ...task, lastStatus: required(task.lastStatus, "DescribeTasks", "lastStatus") });
      else if (reason !== "MISSING") throw new Failure(`AWS did not describe the task ${id}: ${reason}.`);
    }
  }
  return found;
}

export type Definition = TaskDefinition & Required<Pick<TaskDefinition, "containerDefinitions">>;

export async function describeTaskDefinition(aws: Aws, name: string | undefined): Promise<Definition> {
  const { taskDefinition } = await aws.read("ecs", "DescribeTaskDefinition", { taskDefinition: name });
  const containers = required(taskDefinition?.containerDefinitions, "DescribeTaskDefinition", "containerDefinitions");
  return { ...taskDefinition, containerDefinitions: containers };
}

/** The ARN of a bare family's latest revision. A caller may be denied it, as @pulumi/aws needs no such permission. */
export async function latestOfFamily(aws: Aws, taskDefinition: string | undefined): Promise<string | undefined> {
  if (!isBareFamily(taskDefinition)) return undefined;
  const answer = await aws
    .withTimeout(10 * SECOND)
    .read("ecs", "DescribeTaskDefinition", { taskDefinition })
    .catch((error: unknown) => {
      if (!(error instanceof AwsError && error.kind === "refused")) throw error;
    });
  return answer?.taskDefinition?.taskDefinitionArn;
}
