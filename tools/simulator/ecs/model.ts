/** What becomes of a task definition's tasks. */
export type Behaviour =
  | "healthy"
  | "missing image"
  | "missing image on EC2"
  | "no route to registry"
  | "wrong architecture"
  | "secret denied"
  | "secret denied on EC2"
  | "missing secret on EC2"
  | "empty capacity provider"
  | "no network interface"
  | "exits"
  | "out of memory"
  | "unhealthy"
  | "spot interruption"
  | "no capacity"
  | "fires alarm";

export interface TaskDefinition {
  arn: string;
  family: string;
  revision: number;
  /** Read at each launch, so that a test can fix or break it at any time. */
  tasks: Behaviour;
  active: boolean;
  containers: string[];
  /** The task role or execution role. */
  role?: string;
  logGroup?: string;
  /** What the first container prints. */
  output?: string[];
  /** How long a task from RunTask runs. Unless `tasks` says otherwise, it then exits with 0. */
  runsMs?: number;
  /** How DescribeTasks shows the containers of a task from RunTask, by name, where they differ from the usual. */
  containerStates?: { running?: Record<string, object>; stopped?: Record<string, object> };
  /** More members for DescribeTaskDefinition, such as `networkMode`. It gives none that a test has not arranged. */
  members?: object;
  /** The same for containers, by name: `image`, `portMappings`, `secrets`, `essential`. */
  containerMembers?: Record<string, { image?: string; [member: string]: unknown }>;
}

export interface Cluster {
  arn: string;
  name: string;
  /** How many container instances a DAEMON service has to cover. */
  instances: number;
  defaultStrategy?: object[];
  services: Map<string, EcsService>;
  tokens: Map<string, EcsService | Error>;
  tasks: StandaloneTask[];
}

/** A service's settings under the API's names, with ECS's defaults filled in. */
export type Settings = Record<string, any>;

export interface Deployment {
  id: string;
  status: "PRIMARY" | "ACTIVE" | "DRAINING";
  state: "IN_PROGRESS" | "COMPLETED" | "FAILED";
  reason: string;
  /** The settings that its tasks run with. */
  revision: Settings;
  desiredCount: number;
  failedTasks: number;
  createdAt: number;
  nextLaunchAt: number;
  launchFailures: number;
  /** When its production traffic has shifted in full, and when its bake ends. */
  shiftedAt?: number;
  bakedAt?: number;
  record?: DeploymentRecord;
  /** For a rollback: the record of the deployment that failed. */
  undoes?: DeploymentRecord;
}

export interface DeploymentRecord {
  arn: string;
  revisionArn: string;
  taskDefinition: string;
  createdAt: number;
  finishedAt?: number;
  lifecycleStage?: string;
  status: string;
  statusReason?: string;
  triggeredAlarmNames?: string[];
  pauses?: Pause[];
}

/** One run of a `PAUSE` hook. */
export interface Pause {
  hookId: string;
  stage: string;
  status: "AWAITING_ACTION" | "SUCCEEDED" | "FAILED" | "TIMED_OUT";
  expiresAt: number;
  timeoutAction: "CONTINUE" | "ROLLBACK";
}

export interface Task {
  id: string;
  startedBy: string;
  definition: TaskDefinition;
  status: "PENDING" | "RUNNING" | "STOPPED";
  healthy: boolean;
  stop?: Stop;
}

/** `exitCode` and `reason` are the first container's. */
export interface Stop {
  stopCode: string;
  stoppedReason: string;
  exitCode?: number;
  reason?: string;
}

/** A task from RunTask. Its whole life is settled when it is launched. */
export interface StandaloneTask {
  id: string;
  definition: TaskDefinition;
  request: any;
  clientToken: string;
  createdAt: number;
  startsAt: number;
  stopsAt: number;
  stop: Stop;
}

export interface TargetGroup {
  targetType: "ip" | "instance";
  healthCheckPath: string;
}

export interface EcsService {
  arn: string;
  name: string;
  cluster: Cluster;
  status: "ACTIVE" | "DRAINING" | "INACTIVE" | "MISSING";
  createdAt: number;
  settings: Settings;
  tags: Record<string, string>;
  /** The primary one comes first. */
  deployments: Deployment[];
  lastCompleted?: Deployment;
  /** The ID of every deployment that a create or an update has started. */
  started: string[];
  records: DeploymentRecord[];
  tasks: Task[];
  events: { id: string; at: number; message: string }[];
}

/** How long things take, in milliseconds. */
export interface Timing {
  /** From a write until the scheduler acts on it. */
  schedule: number;
  /** From a task's launch until it runs or fails to. */
  start: number;
  /** From running until it counts as healthy, or stops. */
  health: number;
  /** How long old tasks and deleted services drain. */
  drain: number;
  /** The pause after a failed launch. It doubles up to 15 minutes when tasks keep failing. */
  relaunch: number;
  /** How long one minute of bake time lasts. */
  minute: number;
}

/** Short enough for real time. */
export const quickTiming: Timing = { schedule: 20, start: 100, health: 100, drain: 100, relaunch: 200, minute: 500 };

/** About what Fargate takes, for a virtual clock. */
export const lifelikeTiming: Timing = {
  schedule: 3_000,
  start: 25_000,
  health: 30_000,
  drain: 45_000,
  relaunch: 15_000,
  minute: 60_000,
};

export const lastPart = (arn: string) => arn.slice(arn.lastIndexOf("/") + 1);
export const controllerOf = (settings: Settings): string => settings.deploymentController?.type ?? "ECS";
export const isClassic = (settings: Settings): boolean =>
  settings.loadBalancers.some((each: any) => each.loadBalancerName);
