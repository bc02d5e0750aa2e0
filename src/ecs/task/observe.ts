import type { Task } from "@aws-sdk/client-ecs";
import { AwsError } from "../../aws/errors";
import type { Change } from "../../reconcile/plan";
import { SECOND } from "../../reconcile/time/duration";
import type { ObserveOptions } from "../../reconcile/resource";
import { describeTaskDefinition, describeTasks, listTasks } from "../api/tasks";
import { verify } from "../checks";
import { hasFailed, lackedPermission } from "../diagnosis/stop-reasons";
import { optionsOf } from "../options";
import { subjectOf } from "./launch";
import { prefixOf, startedByOf, type TaskOperation } from "./operation";

/** How long the task of a run that was killed a moment ago gets to show in reads. */
const TIME_TO_SHOW = 3 * SECOND;
/** A preview checks nothing until it knows these. */
const CHECKED = ["taskDefinition", "networkConfiguration"];

export type Observed =
  /** Nothing was read: no run is due, or this is a preview. */
  | { stage: "unread"; checks?: Change[] }
  /** No task of this resource runs. `setback` is one that never started, for a cause that may pass. */
  | { stage: "idle"; isCertain: boolean; setback?: Task; isForgotten: boolean }
  /** The task was started, and ECS does not show it yet. */
  | { stage: "unlisted" }
  /** A task runs that state does not know of, or that has other arguments. */
  | { stage: "found"; task: Task }
  | { stage: "running"; task: Task }
  | { stage: "stopped"; task: Task; essential: (string | undefined)[] };

export async function observe(operation: TaskOperation, { purpose }: ObserveOptions): Promise<Observed> {
  const { aws, args, state, isDryRun, unknown } = operation;
  if (!state.isDue) return { stage: "unread" };
  if (purpose === "apply") return look(operation);
  const canCheck =
    purpose === "preview" && isDryRun && args.verify !== false && !CHECKED.some((name) => unknown.has(name));
  return { stage: "unread", checks: canCheck ? await verify(aws, subjectOf(args), "warn") : [] };
}

async function look(operation: TaskOperation): Promise<Observed> {
  const { aws, deadline, isFollowing } = operation;
  const { taskArn, cluster = "", startedBy } = operation.state.launch ?? {};
  const [task] = taskArn ? await describeTasks(aws, cluster, [taskArn]).catch(unlessClusterIsGone) : [];
  const isCurrent = taskArn !== undefined && startedBy === startedByOf(operation);

  if (task && task.lastStatus !== "STOPPED") return { stage: isCurrent ? "running" : "found", task };
  if (isCurrent && !task && isFollowing) return { stage: "unlisted" };
  if (isCurrent && task && !isSetback(operation, task)) {
    const { containerDefinitions } = await describeTaskDefinition(aws, task.taskDefinitionArn);
    const essential = containerDefinitions.filter((each) => each.essential !== false).map(({ name }) => name);
    return { stage: "stopped", task, essential };
  }

  const found = await findRunning(operation, task);
  if (found) return { stage: "found", task: found };
  const isCertain = deadline.elapsed >= TIME_TO_SHOW;
  return { stage: "idle", isCertain, setback: isCurrent ? task : undefined, isForgotten: isCurrent && !task };
}

/**
 * A killed run stores nothing, so its task is found by `startedBy`, which ListTasks can match only as a whole.
 * The family does not narrow the search, since it may have changed: awsx names one after each image.
 */
async function findRunning(operation: TaskOperation, stopped: Task | undefined): Promise<Task | undefined> {
  const { aws, args, state, ruledOut } = operation;
  // A stale read can show a task as running after its end was seen.
  ruledOut.add(stopped?.taskArn).add(state.taskArn);
  const arns = await listTasks(aws, { cluster: args.cluster }).catch(unlessClusterIsGone);
  const tasks = await describeTasks(
    aws,
    args.cluster,
    arns.filter((arn) => !ruledOut.has(arn)),
  );
  for (const { taskArn, lastStatus, startedBy } of tasks) {
    if (lastStatus === "STOPPED" || !startedBy?.startsWith(prefixOf(operation))) ruledOut.add(taskArn);
  }
  return tasks.find(({ taskArn }) => !ruledOut.has(taskArn));
}

/** Only a task of which no container has run is safe to start again unasked. */
function isSetback(operation: TaskOperation, task: Task): boolean {
  if (task.stopCode !== "TaskFailedToStart" || task.containers?.some(({ exitCode }) => exitCode !== undefined))
    return false;
  const mayStillSpread = operation.deadline.elapsed < optionsOf(operation).iamPropagationTimeout;
  return !hasFailed(task) || (lackedPermission(task) && mayStillSpread);
}

function unlessClusterIsGone(error: unknown): never[] {
  if (AwsError.is(error, "ClusterNotFoundException")) return [];
  throw error;
}
