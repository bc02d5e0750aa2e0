import type { Container, Task } from "@aws-sdk/client-ecs";

const NO_CAPACITY =
  /^(TaskFailedToStart: )?(RESOURCE:|AGENT|EMPTY CAPACITY PROVIDER|NO ACTIVE INSTANCES)|Capacity is unavailable|reached the limit on the number of/;
const LACKS_PERMISSION = /AccessDenied|not authorized|unable to assume/i;
/** What a container exits with when ECS ends it, as it does with the others once an essential one has exited. */
const SIGNALLED = [137, 143];

/** Whether the revision is at fault, rather than scaling, a person, Spot or a lack of capacity. */
export function hasFailed({ stopCode, stoppedReason = "" }: Task): boolean {
  if (stopCode === "TaskFailedToStart") return !isAboutCapacity(stoppedReason);
  // The scheduler stops an unhealthy task under the same code as one that it no longer needs.
  return stopCode === "EssentialContainerExited" || /health checks|OutOfMemory/.test(stoppedReason);
}

export function isAboutCapacity(reason = ""): boolean {
  return NO_CAPACITY.test(reason);
}

/** A policy of the execution role that is still spreading looks just like a wrong one. */
export function lackedPermission(task: Task): boolean {
  return LACKS_PERMISSION.test(reasonsOf(task));
}

/** Fargate gives up on one now and then, and the same task starts at the next try. */
export function lackedNetworkInterface({ stoppedReason = "" }: Task): boolean {
  return stoppedReason.includes("Timeout waiting for network interface provisioning");
}

/** Whether the container was ended from outside, rather than by a fault of its own. */
export function wasSignalled({ exitCode = 0, reason }: Container): boolean {
  return !reason && SIGNALLED.includes(exitCode);
}

/** All that ECS says of why the task stopped. On EC2 the cause is only in a container's reason. */
export function reasonsOf({ stoppedReason, containers = [] }: Task): string {
  return [stoppedReason, ...containers.map(({ reason }) => reason)].filter(Boolean).join("\n");
}
