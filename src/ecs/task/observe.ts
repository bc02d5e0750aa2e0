import type { Task } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import type { Reader } from "../../aws/client/reader";
import { AwsError } from "../../aws/errors";
import { describeTaskDefinition, describeTasks, latestOfFamily, listTasks } from "../api/tasks";
import { verify } from "../checks";
import { familyOf } from "../names";
import { causesOfRun, type Args } from "./args";
import { isDue, type Goal, type Seen, type State } from "./state";
import { subjectOf } from "./steps";
import { hasStopped } from "./verdict";

/** Nothing can be checked until these are known. */
const CHECKED = ["taskDefinition", "networkConfiguration"];

/**
 * ECS is asked about tasks only from the second look on. Its list lags, so the first answer could not be
 * believed anyway, and a role that only looks once, to print a plan, needs no permission to read tasks.
 */
export async function observe(goal: Goal, state: State, reader: Reader): Promise<Seen> {
  const { args, unknown } = goal;
  const at = reader.aws.deadline.clock.now();
  if (!isDue(goal, state)) {
    // A refresh that missed a new revision would let a service deploy it before the task has run.
    return { at, latestRevision: state.revision && (await reader.toCompare((aws) => latestToRun(aws, goal))) };
  }
  if (state.progress) {
    const tasks = await readTasks(reader.aws, goal, state);
    const isJudgingEarlier = state.progress.isJoined && tasks?.containers;
    return { at, tasks, latestRevision: isJudgingEarlier ? await latestToRun(reader.aws, goal) : undefined };
  }
  if (args.verify === false || CHECKED.some((name) => unknown.has(name))) return { at };
  return { at, forecast: await reader.toExplain((aws) => verify(aws, subjectOf(args), "warn")) };
}

/** The latest revision of a bare family, where a new one is a cause to run. */
async function latestToRun(aws: Aws, { intent, args, ignored }: Goal): Promise<string | undefined> {
  const isCause =
    intent === "present" && causesOfRun(args).includes("taskDefinition") && !ignored.has("taskDefinition");
  return isCause ? latestOfFamily(aws, args.taskDefinition) : undefined;
}

async function readTasks(aws: Aws, { args }: Goal, state: State): Promise<Seen["tasks"]> {
  const { taskArn, cluster = "" } = state.launch ?? {};
  const { isFollowing, ruledOut = [] } = state.progress ?? {};
  const [launched] = taskArn ? await describeTasks(aws, cluster, [taskArn]).catch(unlessClusterIsGone) : [];
  if (launched && !hasStopped(launched)) return { launched };
  if (isFollowing) {
    const definition = launched && (await describeTaskDefinition(aws, launched.taskDefinitionArn));
    return { launched, containers: definition?.containerDefinitions };
  }
  // A stale read can show a task as running after its end was seen.
  const known = new Set([...ruledOut, launched?.taskArn, state.taskArn]);
  return { launched, listed: await tasksOfCluster(aws, args, known) };
}

/**
 * A killed run stores nothing, so its task is found by `startedBy`, which ListTasks can match only as a whole. A running
 * one may be of any family, since awsx names one after each image. A stopped one matters only if it is of today's.
 */
async function tasksOfCluster(aws: Aws, args: Args, except: Set<string | undefined>): Promise<Task[]> {
  const { cluster, taskDefinition } = args;
  // In this order, a task that stops between the two is in both.
  const running = await listTasks(aws, { cluster }).catch(unlessClusterIsGone);
  const filter = { cluster, family: familyOf(taskDefinition), desiredStatus: "STOPPED" } as const;
  const stopped = await listTasks(aws, filter).catch(unlessClusterIsGone);
  const unseen = [...new Set([...running, ...stopped])].filter((arn) => !except.has(arn));
  return describeTasks(aws, cluster, unseen);
}

function unlessClusterIsGone(error: unknown): never[] {
  if (AwsError.is(error, "ClusterNotFoundException")) return [];
  throw error;
}
