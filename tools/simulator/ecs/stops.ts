import type { Behaviour, Stop } from "./model.js";

const failedToStart = (stoppedReason: string): Stop => ({ stopCode: "TaskFailedToStart", stoppedReason });
/** The EC2 agent gives the cause only as the container's reason. */
const failedOnEc2 = (reason: string): Stop => ({ ...failedToStart("Task failed to start"), reason });

export function exitWith(exitCode: number): Stop {
  return { stopCode: "EssentialContainerExited", stoppedReason: "Essential container in task exited", exitCode };
}

/** How the tasks of each behaviour end. */
export const STOPS: Partial<Record<Behaviour, Stop>> = {
  "missing image": failedToStart(
    "CannotPullContainerError: pull image manifest has been retried 1 time(s): failed to resolve ref: not found",
  ),
  "missing image on EC2": failedOnEc2("CannotPullImageManifestError: manifest unknown: Requested image not found"),
  "no route to registry": failedToStart(
    "ResourceInitializationError: unable to pull secrets or registry auth: execution resource retrieval failed: " +
      "unable to retrieve ecr registry auth: service call has been retried 3 time(s): RequestError: send request " +
      "failed caused by: dial tcp 192.0.2.1:443: i/o timeout",
  ),
  "wrong architecture": failedToStart(
    "CannotPullContainerError: pull image manifest has been retried 7 time(s): image Manifest does not contain " +
      "descriptor matching platform 'linux/amd64'",
  ),
  "secret denied": failedToStart(
    "ResourceInitializationError: unable to pull secrets or registry auth: execution resource retrieval failed: " +
      "unable to retrieve secret from asm: AccessDeniedException",
  ),
  "secret denied on EC2": failedOnEc2(
    "Fetching secret data from SSM Parameter Store in us-east-1: AccessDeniedException",
  ),
  "missing secret on EC2": failedToStart(
    "Fetching secret data from SSM Parameter Store in us-east-1: invalid parameters: /web/token",
  ),
  "empty capacity provider": failedToStart("TaskFailedToStart: EMPTY CAPACITY PROVIDER"),
  "no network interface": failedToStart("Timeout waiting for network interface provisioning to complete."),
  exits: exitWith(1),
  "out of memory": { ...exitWith(137), reason: "OutOfMemoryError: Container killed due to memory usage" },
  unhealthy: {
    stopCode: "ServiceSchedulerInitiated",
    stoppedReason: "Task failed ELB health checks in",
    exitCode: 143,
  },
  "spot interruption": { stopCode: "SpotInterruption", stoppedReason: "Your Spot Task was interrupted." },
};
