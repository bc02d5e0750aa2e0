import { createHash } from "node:crypto";
import type { ContainerDefinition, Task } from "@aws-sdk/client-ecs";
import { markersOf, type Markers } from "../../aws/create-marker";
import type { AwsGoal } from "../../aws/resource";
import type { Blocked, Remark } from "../../reconcile/plan";
import type { Event, Reading, Result } from "../../reconcile/resource";
import { causeOf } from "../diagnosis/tasks";
import { optionsOf } from "../options";
import { causesOfRun, meaningOf, type Args } from "./args";
import { UnansweredLaunch, type Outcome, type Step } from "./steps";
import { failureOf, hasStopped, isSetback } from "./verdict";

export type Goal = AwsGoal<Args, State>;
export type TaskTypes = { args: Args; state: State; seen: Seen; step: Step; outcome: Outcome };

/** What state remembers besides the arguments. This is a stored format: add only optional members. */
export interface State {
  /** The latest task whose end was seen. */
  taskArn?: string;
  /** When ECS made that task, in milliseconds, and the ARN of its task definition. */
  createdAt?: number;
  revision?: string;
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
  /** The newest of this resource's ended tasks that came after `State.taskArn`. No run has stored its result. */
  unseen?: Task;
  /** The token for RunTask, while it is the one that a killed run from the same state would have sent. See `tokenAfter`. */
  token?: string;
  /** What came of the checks, once they have run. */
  checks?: Remark[];
  /** It has started or joined the task of `launch`. That task's end is its verdict, and a read that misses it is stale. */
  isFollowing?: boolean;
  /** An earlier run started that task. */
  isJoined?: boolean;
  /** Why an earlier run's task does not count. */
  repeats?: string;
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
    /** Its containers, once a task that is being followed has stopped. */
    containers?: ContainerDefinition[];
    /** The cluster's running tasks and the family's stopped ones, without those that were ruled out before. Absent if they were not listed. */
    listed?: Task[];
  };
  /** Where the program gives a bare family: the ARN of its latest revision, if that could be found out. */
  latestRevision?: string;
  /** What the checks say ahead of the run. */
  forecast?: Remark[];
}

/** What the `startedBy` of each of this resource's tasks begins with, in whichever run it was started. */
function prefixOf({ marker }: Markers): string {
  return `pulumi/${marker}/`;
}

export function startedByOf(goal: Goal): string {
  const { args, marker } = goal;
  const meaning = Object.fromEntries(causesOfRun(args).map((name) => [name, meaningOf(name, args[name])]));
  const hash = createHash("sha256").update(JSON.stringify([marker, meaning]));
  return prefixOf(goal) + hash.digest("hex").slice(0, 16);
}

/** Whether this resource gave that `startedBy` to a task of today's arguments, under its present name or a former one. */
export function hasTodaysArguments(goal: Goal, startedBy: string | undefined): boolean {
  // It may be from before the program set `runOn`.
  const forms = [goal.args, { ...goal.args, runOn: undefined }];
  return markersOf(goal).some((marker) => forms.some((args) => startedBy === startedByOf({ ...goal, args, marker })));
}

/**
 * Every first try that starts from the same state sends the same token, whatever its arguments. If a killed run has
 * used it, ECS answers with that run's task, so there is no need to wait for the list to show it. A create has no such
 * token, since ECS would answer with the task of a deleted resource of the same name. Nor has a later try, since ECS
 * might answer a used token with the same refusal.
 */
function tokenAfter({ taskArn, isDue }: State): string | undefined {
  return taskArn && !isDue ? createHash("sha256").update(taskArn).digest("hex") : undefined;
}

function isOwn(goal: Goal, task: Task): boolean {
  return markersOf(goal).some((marker) => task.startedBy?.startsWith(prefixOf({ marker })));
}

function isOwnAndRunning(goal: Goal, task: Task): boolean {
  return !hasStopped(task) && isOwn(goal, task);
}

/** The task that has to end before this run can start one, or have a verdict. */
export function runningTask(goal: Goal, { launched, listed = [] }: Seen["tasks"] = {}): Task | undefined {
  return launched && !hasStopped(launched) ? launched : listed.find((task) => isOwnAndRunning(goal, task));
}

/** The revision that the task last ran, if the program's bare family has a newer one. */
export function outdatedRevision(goal: Goal, state: State, { latestRevision }: Seen): string | undefined {
  return latestRevision && !isDue(goal, state) && state.revision !== latestRevision ? state.revision : undefined;
}

export function isDue({ intent, isCreate, changed, args }: Goal, state: State): boolean {
  if (intent !== "present") return false;
  return state.isDue || isCreate || causesOfRun(args).some((name) => changed.has(name));
}

export function record(goal: Goal, state: State, event: Event<TaskTypes>): State {
  if (event.kind === "did") return event.results.reduce(afterStep, state);
  return event.kind === "saw" && isDue(goal, state) ? afterLook(goal, state, event.seen) : state;
}

function afterLook(goal: Goal, state: State, seen: Seen): State {
  const { launched, listed = [] } = seen.tasks ?? {};
  const { since = seen.at, ruledOut = [], isFollowing, unseen } = state.progress ?? {};
  const ended = launched && hasStopped(launched) ? launched : undefined;
  const irrelevant = [ended, ...listed.filter((task) => !isOwnAndRunning(goal, task))];
  const arns = irrelevant.flatMap((task) => task?.taskArn ?? []);
  const ofEarlierRuns = ended && !isFollowing ? [...listed, ended] : listed;
  const later = ofEarlierRuns.filter((task) => isOwn(goal, task) && Number(task.createdAt) > (state.createdAt ?? 0));
  const token = state.progress ? state.progress.token : tokenAfter(state);
  const next = withProgress(
    { ...state, isDue: true },
    {
      since,
      ruledOut: [...new Set([...ruledOut, ...arns])],
      unseen: newestOf([...later.filter(hasStopped), ...(unseen ? [unseen] : [])]),
      token: later.length > 0 ? undefined : token,
    },
  );
  if (!launched || !isFollowing) return next;

  // The token had started a task with other arguments.
  const { startedBy = state.launch!.startedBy } = launched;
  if (!hasTodaysArguments(goal, startedBy)) {
    return withProgress({ ...next, launch: { ...state.launch!, startedBy } }, { isFollowing: false });
  }
  return ended ? afterEnd(goal, next, seen, { isOldNews: ruledOut.includes(ended.taskArn!) }) : next;
}

/** `isOldNews` says that the task had ended before this operation followed it. */
function afterEnd(goal: Goal, state: State, seen: Seen, { isOldNews }: { isOldNews: boolean }): State {
  const { at, tasks, latestRevision } = seen;
  const { since = at, isJoined } = state.progress!;
  const task = tasks!.launched!;
  if (isSetback(task, at - since < optionsOf(goal).iamPropagationTimeout)) {
    return withProgress({ ...state, launch: undefined }, { isFollowing: false, setback: causeOf(task) });
  }

  const failure = failureOf(task, tasks!.containers ?? []);
  const last = { taskArn: task.taskArn, createdAt: task.createdAt?.getTime(), revision: task.taskDefinitionArn };
  const runAgain = (repeats: string): State =>
    withProgress({ ...state, ...last, launch: undefined }, { isFollowing: false, repeats });
  // The cause may have been fixed since, and this is the run that comes after the failure.
  if (failure && isOldNews) return runAgain(`failed: ${causeOf(task)}`);
  if (isJoined && latestRevision && latestRevision !== last.revision) return runAgain("was of an older revision");
  return { ...last, isDue: failure && true, progress: { verdict: { failure } } };
}

function newestOf(tasks: Task[]): Task | undefined {
  return tasks.toSorted((a, b) => Number(a.createdAt) - Number(b.createdAt)).at(-1);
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
  const learned = { isFollowing: launch !== undefined, isJoined: step.action === "join", setback: unplaced };
  return withProgress({ ...state, launch }, { ...learned, unseen: undefined, token: undefined });
}

function withProgress(state: State, learned: Progress): State {
  return { ...state, progress: { ...state.progress, ...learned } };
}

/** As for a service, a refresh records the revision that ran, so that the next `up` runs a bare family's newer one. */
export function read(goal: Goal, state: State, seen: Seen): Reading<Args> {
  const { launch, taskArn } = state;
  const outdated = state.progress ? undefined : outdatedRevision(goal, state, seen);
  return {
    id: prefixOf(goal).slice(0, -1),
    // There is nothing to import or to look up.
    args: goal.intent === "as found" ? undefined : { ...goal.args, ...(outdated && { taskDefinition: outdated }) },
    outputs: { taskArn: launch?.taskArn ?? taskArn },
  };
}
