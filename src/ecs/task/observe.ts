import type { Task } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import type { Reader } from "../../aws/client/reader";
import { AwsError } from "../../aws/errors";
import { describeTaskDefinition, describeTasks, listTasks } from "../api/tasks";
import { verify } from "../checks";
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
  if (!isDue(goal, state)) return { at };
  if (state.progress) return { at, tasks: await readTasks(reader.aws, goal, state) };
  if (args.verify === false || CHECKED.some((name) => unknown.has(name))) return { at };
  return { at, forecast: await reader.toExplain((aws) => verify(aws, subjectOf(args), "warn")) };
}

async function readTasks(aws: Aws, { args }: Goal, state: State): Promise<Seen["tasks"]> {
  const { taskArn, cluster = "" } = state.launch ?? {};
  const { isFollowing, ruledOut = [] } = state.progress ?? {};
  const [launched] = taskArn ? await describeTasks(aws, cluster, [taskArn]).catch(unlessClusterIsGone) : [];
  if (launched && !hasStopped(launched)) return { launched };
  if (isFollowing) return { launched, essential: launched && (await essentialContainers(aws, launched)) };
  // A stale read can show a task as running after its end was seen.
  const known = new Set([...ruledOut, launched?.taskArn, state.taskArn]);
  return { launched, listed: await tasksOfCluster(aws, args.cluster, known) };
}

async function essentialContainers(aws: Aws, { taskDefinitionArn }: Task): Promise<(string | undefined)[]> {
  const { containerDefinitions } = await describeTaskDefinition(aws, taskDefinitionArn);
  return containerDefinitions.filter(({ essential }) => essential !== false).map(({ name }) => name);
}

/**
 * A killed run stores nothing, so its task is found by `startedBy`, which ListTasks can match only as a whole.
 * The family does not narrow the search, since it may have changed: awsx names one after each image.
 */
async function tasksOfCluster(aws: Aws, cluster: string, except: Set<string | undefined>): Promise<Task[]> {
  const arns = await listTasks(aws, { cluster }).catch(unlessClusterIsGone);
  const unseen = arns.filter((arn) => !except.has(arn));
  return describeTasks(aws, cluster, unseen);
}

function unlessClusterIsGone(error: unknown): never[] {
  if (AwsError.is(error, "ClusterNotFoundException")) return [];
  throw error;
}
