import type { Task } from "@aws-sdk/client-ecs";
import type { Blocked } from "../../reconcile/plan";
import { hasFailed, lackedPermission } from "../diagnosis/stop-reasons";
import { causeOf } from "../diagnosis/tasks";
import { shortName } from "../names";

export function hasStopped({ lastStatus }: Task): boolean {
  return lastStatus === "STOPPED";
}

/** Whether a stopped task may be started again unasked. That is safe only if none of its containers has run. */
export function isSetback(task: Task, rolesMayStillSpread: boolean): boolean {
  const hasRun = task.containers?.some(({ exitCode }) => exitCode !== undefined);
  if (task.stopCode !== "TaskFailedToStart" || hasRun) return false;
  return !hasFailed(task) || (lackedPermission(task) && rolesMayStillSpread);
}

/** `undefined` if a stopped task has succeeded. One that was interrupted has not, even if it shut down with 0. */
export function failureOf(task: Task, essential: (string | undefined)[]): Blocked | undefined {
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

export function idOf({ taskArn = "" }: { taskArn?: string } = {}): string {
  return shortName(taskArn);
}
