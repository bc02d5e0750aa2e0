import type { Task } from "@aws-sdk/client-ecs";
import { planOf, warning, type Blocked, type Change, type Write } from "../../reconcile/plan";
import { MINUTE } from "../../reconcile/time/duration";
import { causeOf } from "../diagnosis/tasks";
import { shortName } from "../names";
import { RUN_ARGUMENTS } from "./args";
import { launch } from "./launch";
import type { Observed } from "./observe";
import { startedByOf, type TaskOperation } from "./operation";

/** AWS advises allowing this long for a new task to show in reads. */
const STALE_AT_MOST = 5 * MINUTE;
const LEFT_RUNNING =
  "The task was left running, since stopping it halfway could do harm. Run `pulumi up` to wait for it again, " +
  "and allow more time with the `customTimeouts` option.";

export function plan(operation: TaskOperation, observed: Observed): Change[] {
  switch (observed.stage) {
    case "unread":
      return operation.state.isDue
        ? planOf(observed.checks, operation.isDryRun && announcement(operation), launch(operation))
        : [];
    case "idle":
      return whileIdle(operation, observed);
    case "unlisted": {
      const reason = `ECS started the task ${idOf(operation.state.launch)}, but does not show it.`;
      return [
        {
          kind: "wait",
          summary: "waiting for ECS to show the task",
          limit: { key: "unlisted", ms: STALE_AT_MOST, reason },
        },
      ];
    }
    case "found": {
      if (observed.task.startedBy === startedByOf(operation)) return [join(operation, observed.task)];
      const summary = `waiting for the task ${idOf(observed.task)} to end, which an earlier run started with other arguments`;
      return [{ kind: "wait", summary, hint: LEFT_RUNNING }];
    }
    case "running":
      return [
        {
          kind: "wait",
          summary: `waiting for the task ${idOf(observed.task)} to end; it is ${observed.task.lastStatus}`,
          hint: LEFT_RUNNING,
        },
      ];
    case "stopped":
      return planOf(failureOf(observed));
  }
}

/** `undefined` if the task has succeeded. One that was interrupted has not, even if it shut down with 0. */
export function failureOf({ task, essential }: Observed & { stage: "stopped" }): Blocked | undefined {
  const codes = essential.map((name) => task.containers?.find((container) => container.name === name)?.exitCode);
  const hasExited = task.stopCode === "EssentialContainerExited";
  if (hasExited && codes.length > 0 && codes.every((code) => code === 0)) return undefined;
  const outlived = hasExited && codes.includes(0) ? essential.filter((_, index) => codes[index] !== 0) : [];
  const sidecars = `If ${outlived.join(" and ")} only runs beside the work, give it \`essential: false\` in the task definition. `;
  return {
    kind: "blocked",
    summary: `The task ${idOf(task)} failed: ${causeOf(task)}`,
    hint: `${outlived.length > 0 ? sidecars : ""}Fix the cause. The next \`pulumi up\` runs the task again.`,
  };
}

function whileIdle(
  operation: TaskOperation,
  { isCertain, setback, isForgotten }: Observed & { stage: "idle" },
): Change[] {
  if (!isCertain) return [{ kind: "wait", summary: "making sure that no earlier run's task is still running" }];
  const obstacle = operation.unplaced ?? (setback && causeOf(setback));
  return planOf(
    isForgotten && warning(`ECS no longer knows how the task ${idOf(operation.state.launch)} ended, so it runs again.`),
    !!obstacle && {
      kind: "wait",
      summary: `trying to start the task, which so far failed with: ${obstacle}`,
      hint: "The task has not run. Fix the cause, then run `pulumi up` again.",
    },
    launch(operation),
  );
}

function join(operation: TaskOperation, task: Task): Write {
  const { args, state, report } = operation;
  return {
    kind: "write",
    key: `join ${task.taskArn}`,
    summary: `join the task ${idOf(task)}`,
    async run() {
      report.info(`The task ${idOf(task)}, which an earlier run started, is still running. Waiting for that one.`);
      state.launch = { startedBy: startedByOf(operation), cluster: args.cluster, taskArn: task.taskArn };
      operation.isFollowing = true;
    },
  };
}

/** The diff does not show which changes run the task. */
function announcement(operation: TaskOperation): Change {
  const { args, changed, isCreate, privateState, unknown } = operation;
  const { isDue, launch: started } = privateState;
  if (unknown.size === 0 && started?.taskArn && started.startedBy === startedByOf(operation)) {
    return { kind: "info", summary: `\`pulumi up\` waits again for the task ${idOf(started)}.` };
  }
  const what = unknown.has("taskDefinition") ? "the task" : `a task of ${shortName(args.taskDefinition)}`;
  const isCertain = isCreate || isDue || RUN_ARGUMENTS.some((name) => changed.has(name) && !unknown.has(name));
  const condition = isCertain ? "" : ", if the arguments that are not known yet turn out to have changed";
  return { kind: "info", summary: `\`pulumi up\` runs ${what} to its end${condition}.` };
}

function idOf({ taskArn = "" }: { taskArn?: string } = {}): string {
  return shortName(taskArn);
}
