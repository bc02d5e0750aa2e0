import { MINUTE, SECOND } from "./duration";

/**
 * How long the world may take to show what is true, in milliseconds. Each bounds a wait. When it is over, the read is
 * believed, the write is sent again, or the run stops. Where ECS has no verdict on health, a task must last that long.
 */
export const LAG = {
  /** A surprising answer, such as "not found", is believed only if it stands after each of these pauses. */
  rechecks: [0.5 * SECOND, 1 * SECOND, 2 * SECOND],
  /** A write that still does not show is sent again. */
  write: 10 * SECOND,
  /** For the engine to reach another resource, or for that resource to do its part. */
  engine: 30 * SECOND,

  /** A permission set that the program names, and one that this command has made. */
  set: 5 * SECOND,
  newSet: 5 * MINUTE,
  /** For the list of sets to show one that holds a name. */
  setList: 10 * SECOND,
  /** For the accounts of a set that is to be deleted to become fewer. */
  setInUse: 30 * SECOND,
  /** For a request that AWS has accepted to be found by its ID. */
  request: MINUTE,
  /** For an account's list to show an assignment. */
  assignmentList: 2 * SECOND,
  /** For every list to show an assignment that a run has made. Until then, one that lacks it proves nothing. */
  newAssignment: 5 * MINUTE,
  /** For a principal, an account or an OU that the same run may have made. */
  name: 15 * SECOND,

  /** For a cluster's list to show the task of a run that was killed a moment ago. */
  taskList: 3 * SECOND,
  /** For a task that ECS has started to be found by its ARN. AWS advises allowing this long. */
  newTask: 5 * MINUTE,
  /** For an instance that the same run may have launched to boot and join its cluster. */
  firstInstance: 10 * MINUTE,

  /** For an ECS service that state or the program names, and for one that the same run may be making. */
  service: 15 * SECOND,
  newService: MINUTE,
  /** For a cluster or a task definition that the same run may have made. A mistyped name gets the same answer. */
  ecsName: 20 * SECOND,
  /** For an image, a secret or a log group that the same run may have made. */
  dependency: 15 * SECOND,
  /** Pauses for a stopped task's last lines, since the awslogs driver sends every five seconds. */
  logs: [2 * SECOND, 2 * SECOND, 2 * SECOND],
  /** For reads to show a write that ECS has accepted. AWS advises allowing this long. */
  ecsWrite: 5 * MINUTE,
  /** For reads to show an update that the service's own resource may have made a moment ago. */
  ownersUpdate: 10 * SECOND,
  /** For a read that contradicts an earlier, newer one to be corrected. */
  contradiction: 30 * SECOND,
  /** For CodeDeploy or an external controller to begin a deployment. */
  controller: MINUTE,
  /** For ECS to act on a request to roll back. */
  rollback: 2 * MINUTE,
  /** For ECS to try to launch a new deployment's first task. */
  firstLaunch: MINUTE,
  /** For a task without health checks to show that it cannot last. ECS counts it as healthy after this long. */
  uncheckedTask: 40 * SECOND,
  /** For a Classic Load Balancer with the default settings to find a task unhealthy. */
  classicHealthCheck: 90 * SECOND,
} as const;
