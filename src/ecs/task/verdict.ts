import type { ContainerDefinition, Task } from "@aws-sdk/client-ecs";
import type { Blocked } from "../../reconcile/plan";
import { hasFailed, lackedNetworkInterface, lackedPermission, wasSignalled } from "../diagnosis/stop-reasons";
import { causeOf } from "../diagnosis/tasks";
import { shortName } from "../names";

const SIDECARS =
  "Every essential container must exit with 0. A sidecar that ECS ends after the work needs `essential: false`, " +
  "and the container that does the work must stay essential. ";

export function hasStopped({ lastStatus }: Task): boolean {
  return lastStatus === "STOPPED" || lastStatus === "DELETED";
}

/** Whether a stopped task may be started again unasked. That is safe only if none of its containers has run. */
export function isSetback(task: Task, rolesMayStillSpread: boolean): boolean {
  const hasRun = task.startedAt !== undefined || task.containers?.some(({ exitCode }) => exitCode !== undefined);
  if (task.stopCode !== "TaskFailedToStart" || hasRun) return false;
  return !hasFailed(task) || lackedNetworkInterface(task) || (lackedPermission(task) && rolesMayStillSpread);
}

/** `undefined` if a stopped task has succeeded. One that was interrupted has not, even if it shut down with 0. */
export function failureOf(task: Task, definitions: ContainerDefinition[]): Blocked | undefined {
  const essential = definitions
    .filter((definition) => definition.essential !== false)
    .map(({ name, firelensConfiguration }) => ({
      ...task.containers?.find((container) => container.name === name),
      isLogRouter: firelensConfiguration !== undefined,
    }));
  const failed = essential.filter(({ exitCode }) => exitCode !== 0);
  const hasExited = task.stopCode === "EssentialContainerExited";
  if (hasExited && essential.length > 0 && failed.length === 0) return undefined;

  // Exit codes do not tell which container does the work, so the hint names none.
  const mayHaveWorked = essential.some(({ exitCode, isLogRouter }) => exitCode === 0 && !isLogRouter);
  const maySidecarsFail = hasExited && mayHaveWorked && failed.every(wasSignalled);
  return {
    kind: "blocked",
    summary: `The task ${idOf(task)} failed: ${causeOf(task)}`,
    hint: `${maySidecarsFail ? SIDECARS : ""}Fix the cause. The next \`pulumi up\` runs the task again.`,
  };
}

export function idOf({ taskArn = "" }: { taskArn?: string } = {}): string {
  return shortName(taskArn);
}
