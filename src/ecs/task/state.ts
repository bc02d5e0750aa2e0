import { createHash } from "node:crypto";
import type { Task } from "@aws-sdk/client-ecs";
import { markersOf, type Markers } from "../../aws/create-marker";
import type { AwsGoal } from "../../aws/resource";
import type { Blocked, Remark } from "../../reconcile/plan";
import type { Event, Reading, Result } from "../../reconcile/resource";
import { causeOf } from "../diagnosis/tasks";
import { optionsOf } from "../options";
import { meaningOf, RUN_ARGUMENTS, type Args } from "./args";
import { UnansweredLaunch, type Outcome, type Step } from "./steps";
import { failureOf, hasStopped, isSetback } from "./verdict";

export type Goal = AwsGoal<Args, State>;
export type TaskTypes = { args: Args; state: State; seen: Seen; step: Step; outcome: Outcome };

/** What state remembers besides the arguments. This is a stored format: add only optional members. */
export interface State {
  /** The latest task whose end was seen. */
  taskArn?: string;
  /** The task has to run, and has not succeeded yet. */
  isDue?: true;
  /** A task that was started, or may have been, and whose end has not been seen. */
  launch?: Launch;
  progress?: Progress;
}

interface Launch {
  /** Its `startedBy`, which tells whether it has today's arguments. */
  startedBy: string;
  cluster: string;
  /** Absent if the reply to RunTask was lost. */
  taskArn?: string;
  /** Sent again, it gives the same task instead of a second one. */
  clientToken?: string;
}

/** What one operation has learned so far. */
interface Progress {
  /** When it first looked. */
  since?: number;
  /** The ARNs of tasks that have ended or are not this resource's, and so need not be described again. */
  ruledOut?: string[];
  /** What came of the checks, once they have run. */
  checks?: Remark[];
  /** It has started or joined the task of `launch`. That task's end is its verdict, and a read that misses it is stale. */
  isFollowing?: boolean;
  /** Why the task did not start at the last try, for a cause that may pass. */
  setback?: string;
  /** The task that it followed has ended. */
  verdict?: { failure?: Blocked };
}

export interface Seen {
  at: number;
  /** Absent if ECS was not asked. */
  tasks?: {
    /** The task of `State.launch`, if ECS shows it. */
    launched?: Task;
    /** The names of its essential containers, once a task that is being followed has stopped. */
    essential?: (string | undefined)[];
    /** The cluster's tasks, without those that were ruled out before. Absent if they were not listed. */
    listed?: Task[];
  };
  /** What the checks say ahead of the run. */
  forecast?: Remark[];
}

/** What the `startedBy` of each of this resource's tasks begins with, in whichever run it was started. */
function prefixOf({ marker }: Markers): string {
  return `pulumi/${marker}/`;
}

export function startedByOf(goal: Goal): string {
  const { args, marker } = goal;
  const meaning = Object.fromEntries(RUN_ARGUMENTS.map((name) => [name, meaningOf(name, args[name])]));
  const hash = createHash("sha256").update(JSON.stringify([marker, meaning]));
  return prefixOf(goal) + hash.digest("hex").slice(0, 16);
}

/** Whether this resource gave that `startedBy` to a task of today's arguments, under its present name or a former one. */
export function hasTodaysArguments(goal: Goal, startedBy: string | undefined): boolean {
  return markersOf(goal).some((marker) => startedBy === startedByOf({ ...goal, marker }));
}

export function isOwnAndRunning(goal: Goal, task: Task): boolean {
  return !hasStopped(task) && markersOf(goal).some((marker) => task.startedBy?.startsWith(prefixOf({ marker })));
}

export function isDue({ intent, isCreate, changed }: Goal, state: State): boolean {
  if (intent !== "present") return false;
  return state.isDue || isCreate || RUN_ARGUMENTS.some((name) => changed.has(name));
}

export function record(goal: Goal, state: State, event: Event<TaskTypes>): State {
  if (event.kind === "did") return event.results.reduce(afterStep, state);
  return event.kind === "saw" && isDue(goal, state) ? afterLook(goal, state, event.seen) : state;
}

function afterLook(goal: Goal, state: State, { at, tasks = {} }: Seen): State {
  const { launched, essential = [], listed = [] } = tasks;
  const { since = at, ruledOut = [], isFollowing } = state.progress ?? {};
  const ended = launched && hasStopped(launched) ? launched : undefined;
  const irrelevant = [ended, ...listed.filter((task) => !isOwnAndRunning(goal, task))];
  const arns = irrelevant.flatMap((task) => task?.taskArn ?? []);
  const next = withProgress({ ...state, isDue: true }, { since, ruledOut: [...new Set([...ruledOut, ...arns])] });
  if (!ended || !isFollowing) return next;

  const mayStillSpread = at - since < optionsOf(goal).iamPropagationTimeout;
  if (isSetback(ended, mayStillSpread)) {
    return withProgress({ ...next, launch: undefined }, { isFollowing: false, setback: causeOf(ended) });
  }
  const failure = failureOf(ended, essential);
  return { taskArn: ended.taskArn, isDue: failure && true, progress: { verdict: { failure } } };
}

function afterStep(state: State, { step, outcome, failure }: Result<Step, Outcome>): State {
  if (step.action === "check") return withProgress(state, { checks: outcome?.checks });
  const { startedBy, cluster } = step.action === "run" ? step.request : step;
  if (failure instanceof UnansweredLaunch) {
    return { ...state, launch: { startedBy, cluster, clientToken: failure.clientToken } };
  }
  if (failure) return state;
  const { taskArn, unplaced } = outcome;
  const launch = taskArn === undefined ? undefined : { startedBy, cluster, taskArn };
  return withProgress({ ...state, launch }, { isFollowing: launch !== undefined, setback: unplaced });
}

function withProgress(state: State, learned: Progress): State {
  return { ...state, progress: { ...state.progress, ...learned } };
}

export function read(goal: Goal, { launch, taskArn }: State): Reading<Args> {
  return {
    id: prefixOf(goal).slice(0, -1),
    // There is nothing to import or to look up.
    args: goal.intent === "as found" ? undefined : goal.args,
    outputs: { taskArn: launch?.taskArn ?? taskArn },
  };
}
