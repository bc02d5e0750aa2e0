import type { Task } from "@aws-sdk/client-ecs";
import { info, planOf, steps, warning, type Note, type Plan, type Planned, type Wait } from "../../reconcile/plan";
import { LAG } from "../../reconcile/time/lag";
import { shortName } from "../names";
import { optionsOf } from "../options";
import { causesOfRun } from "./args";
import {
  hasTodaysArguments,
  isDue,
  outdatedRevision,
  runningTask,
  startedByOf,
  type Goal,
  type Seen,
  type State,
} from "./state";
import { requestFor, subjectOf, type Step } from "./steps";
import { idOf } from "./verdict";

const LEFT_RUNNING =
  "The task was left running, since stopping it halfway could do harm. Run `pulumi up` to wait for it again, " +
  "and allow more time with the `customTimeouts` option.";
const LOOKING: Wait = { kind: "wait", summary: "looking for a task that an earlier run started" };

/**
 * | What is known                                         | Plan                       |
 * | ----------------------------------------------------- | -------------------------- |
 * | The task that this operation followed has ended       | Nothing, or its failure    |
 * | No run is due                                         | Nothing                    |
 * | This operation has started or joined a task           | Wait for its end           |
 * | An earlier run's task has today's arguments           | Join it                    |
 * | That one had failed before this operation began       | Run                        |
 * | An earlier run's task has others, and is running      | Wait for its end, then run |
 * | None of these                                         | Run                        |
 */
export function plan(goal: Goal, state: State, seen: Seen): Plan<Step> {
  const { verdict, isFollowing } = state.progress ?? {};
  if (verdict) return planOf(verdict.failure);
  if (!isDue(goal, state)) return planOf(newerRevision(goal, state, seen));
  const { launched } = seen.tasks ?? {};
  if (isFollowing) return [launched ? untilEnd(launched) : untilShown(state)];

  const recorded = recordedTask(goal, state);
  if (recorded && !seen.tasks) return planOf(LOOKING, steps(undefined, { ...join(goal, recorded), last: true }));
  if (recorded && launched) return planOf(steps(undefined, join(goal, recorded)));
  const earlier = runningTask(goal, seen.tasks);
  if (!earlier) return whenIdle(goal, state, seen);
  if (hasTodaysArguments(goal, earlier.startedBy)) {
    const found = info(`The task ${idOf(earlier)}, which an earlier run started, is still running.`);
    return planOf(found, steps(undefined, join(goal, earlier.taskArn!)));
  }
  const summary = `waiting for the task ${idOf(earlier)} to end, which an earlier run started with other arguments`;
  return [{ kind: "wait", summary, hint: LEFT_RUNNING }, ...start(goal, state, seen, { mustWait: true })];
}

/** A new revision of a family changes nothing in the program, so a plain `up` would pass it over without a word. */
function newerRevision(goal: Goal, state: State, seen: Seen): Note | undefined {
  const ran = outdatedRevision(goal, state, seen);
  if (!ran) return undefined;
  return warning(
    `The task last ran ${shortName(ran)}, and the latest revision is ${shortName(seen.latestRevision!)}. \`pulumi up --refresh\` ` +
      "runs it. To run each revision as it is made, give `taskDefinition` the task definition's ARN.",
  );
}

/** The ARN of the task that state knows of, if that has today's arguments. */
function recordedTask(goal: Goal, { launch }: State): string | undefined {
  return goal.unknown.size === 0 && hasTodaysArguments(goal, launch?.startedBy) ? launch?.taskArn : undefined;
}

function untilEnd(task: Task): Wait {
  const summary = `waiting for the task ${idOf(task)} to end; it is ${task.lastStatus}`;
  return { kind: "wait", summary, hint: LEFT_RUNNING };
}

function untilShown({ launch }: State): Wait {
  const reason = `ECS started the task ${idOf(launch)}, but does not show it.`;
  return { kind: "wait", summary: "waiting for ECS to show the task", limit: { key: "task", ms: LAG.newTask, reason } };
}

function join(goal: Goal, taskArn: string): Planned<Step> {
  const step: Step = { action: "join", taskArn, cluster: goal.args.cluster, startedBy: startedByOf(goal) };
  return { key: `join ${taskArn}`, step, says: `wait again for the task ${idOf({ taskArn })}` };
}

/** No task of this resource was seen running. */
function whenIdle(goal: Goal, state: State, seen: Seen): Plan<Step> {
  const { since = seen.at, setback, unseen, token, repeats } = state.progress ?? {};
  const isSure = seen.tasks?.listed !== undefined && (token !== undefined || seen.at - since >= LAG.taskList);
  const ended = isSure && hasTodaysArguments(goal, unseen?.startedBy) ? unseen : undefined;
  if (ended && state.createdAt !== undefined) {
    const found = info(`The task ${idOf(ended)}, which an earlier run started, has ended.`);
    return planOf(found, steps(undefined, join(goal, ended.taskArn!)));
  }
  const isForgotten = isSure && recordedTask(goal, state) !== undefined;
  return planOf(
    isForgotten && warning(`ECS no longer knows how the task ${idOf(state.launch)} ended, so it runs again.`),
    // With no task in state, a killed run's looks just like that of a resource that was deleted or is being replaced.
    ended &&
      !state.launch &&
      info(`The task ${idOf(ended)} had the same arguments, but may have been a deleted resource's, so it runs again.`),
    repeats !== undefined &&
      warning(`The task ${idOf(state)}, which an earlier run started, ${repeats}. A new one runs now.`),
    setback !== undefined && {
      kind: "wait",
      summary: `trying to start the task, which so far failed with: ${setback}`,
      hint: "The task has not run. Fix the cause, then run `pulumi up` again.",
    },
    !isSure && LOOKING,
    start(goal, state, seen, { mustWait: !isSure }),
  );
}

/** The checks need not wait for anything, and the task waits for them. */
function start(goal: Goal, state: State, seen: Seen, { mustWait }: { mustWait: boolean }): Plan<Step> {
  const checks = state.progress?.checks;
  const mustCheck = goal.args.verify !== false && !checks;
  return planOf(
    checks ?? seen.forecast,
    steps(undefined, mustCheck && check(goal), { ...run(goal, state), last: mustWait || mustCheck }),
  );
}

function check({ args }: Goal): Planned<Step> {
  return { key: "check", step: { action: "check", subject: subjectOf(args) }, says: "check that the task can start" };
}

function run(goal: Goal, state: State): Planned<Step> {
  const { args, changed, isCreate, unknown } = goal;
  const startedBy = startedByOf(goal);
  const clientToken = state.launch?.startedBy === startedBy ? state.launch.clientToken : undefined;
  const request = { ...requestFor(args, startedBy), clientToken };
  const { iamPropagationTimeout } = optionsOf(goal);
  const what = unknown.has("taskDefinition") ? "the task" : `a task of ${shortName(args.taskDefinition)}`;
  const isCertain =
    isCreate || state.isDue || causesOfRun(args).some((name) => changed.has(name) && !unknown.has(name));
  const condition = isCertain ? "" : ", if the arguments that are not known yet turn out to have changed";
  return {
    key: `run after ${state.taskArn}`,
    step: { action: "run", request, firstToken: state.progress?.token, iamPropagationTimeout },
    says: "run the task",
    shows: `run ${what} to its end${condition}`,
  };
}
