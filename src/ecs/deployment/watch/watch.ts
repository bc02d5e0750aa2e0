import type { Deployment, Service, ServiceDeploymentBrief, Task } from "@aws-sdk/client-ecs";
import { hasFailed } from "../../diagnosis/stop-reasons";
import { isRevived, othersWithTasks, primaryOf, primarySet } from "../../services";
import { eventsSince } from "./events";
import type { Health } from "./health";
import { isRollback } from "./records";
import type { Stage, WaitUntil } from "./stages";

export interface Limits {
  /** How many failed tasks end the wait. 0 means no limit. */
  failedTaskThreshold?: number;
  iamPropagationTimeout: number;
  /** How far a deployment has to get. `complete` unless given. */
  waitUntil?: WaitUntil;
}

/** All that is known of the one deployment that is being followed, besides the latest read. */
export interface Watch {
  limits: Limits;
  /** The service when the watch began: ECS's answer to the write, if there was one. */
  start: Service;
  /** A read from before that. Absent for a new service. */
  earlier?: Service;
  /** The IDs of the events that are not about this rollout. */
  earlierEvents: (string | undefined)[];
  /** If the write changed the desired count: what a stale read would show instead. */
  scaledFrom: (number | undefined)[];

  /** As it was at the start. Absent under a controller that uses task sets. */
  deployment?: Deployment;
  /** The deployment of the same settings that this one is followed in place of. */
  inPlaceOf?: Deployment;
  /** The service did not have it before. */
  isNew: boolean;
  /** It was still rolling out. Otherwise its record says nothing about this run, and there is nothing to roll back. */
  isRolling: boolean;
  /** Only the count has changed, of tasks that have proved themselves before. */
  isScalingOnly: boolean;
  /** The count has risen from 0 with no new deployment, so ECS calls it complete although no task may ever have run. */
  isFromZero?: boolean;

  /** Times, by the run's own clock, of the first read and of the latest that showed the count that was asked for. */
  startedAt?: number;
  countShownAt?: number;
  /** Since when it has been the only deployment, with all its tasks running. */
  aloneSince?: number;
  /** Since when all its tasks have been running, with none failing. */
  fullSince?: number;
  /** They have all run at once, even if the count has moved since. */
  wasFull?: boolean;
  /** What their health checks said in the latest read, if that was due. */
  health?: Health;
  /** As far as that read shows, its tasks have proved themselves. */
  isHealthy?: boolean;
  wasListed?: boolean;
  record?: ServiceDeploymentBrief;
  stage?: Stage & { readAt: number };
  /** The service's stopped tasks, and when they were last asked for. */
  stopped: Task[];
  stoppedReadAt?: number;
  /** The ARNs of those that had stopped before the watch. Not known until they are read, unless the deployment is new. */
  stoppedBefore?: (string | undefined)[];
  /** What the caller may not read, and is not asked for again. */
  refused: { records?: boolean; stopped?: boolean; health?: boolean };

  /** It has failed, or cannot start its tasks, so trying again takes a new deployment. */
  isStuck?: boolean;
  /** It is as far as the run waits for, but ECS has yet to complete it, and may still roll it back. */
  isProvisional?: boolean;
  /** The run has given up on it, whatever later reads show. */
  isClosed?: boolean;
}

/** What was read beside the service. A member that is absent was not due. */
export interface Evidence {
  records?: Answer<ServiceDeploymentBrief[]>;
  stopped?: Answer<Task[]>;
  stage?: Stage;
  health?: Answer<Health>;
}

export type Answer<T> = T | "refused" | "failed";

/** The watched deployment, as this read shows it. */
export function oursIn({ deployment }: Watch, service: Service): Deployment | undefined {
  return service.deployments?.find(({ id }) => id === deployment?.id);
}

/** The deployments that the service had around the start, the newest first. */
export function predecessorsOf({ start, earlier }: Watch): Deployment[] {
  return [...(start.deployments ?? []), ...(earlier?.deployments ?? [])];
}

export function isUnheardOf(watch: Watch, deployment: Deployment | undefined): boolean {
  return deployment !== undefined && !predecessorsOf(watch).some(({ id }) => id === deployment.id);
}

/** Both timestamps are ECS's. A stale read can show a deployment that this run never heard of, but an older one. */
export function isLater(watch: Watch, other: Deployment | undefined): boolean {
  const { id, createdAt } = watch.deployment ?? {};
  return isUnheardOf(watch, other) && other?.id !== id && Number(other?.createdAt) >= Number(createdAt);
}

export function showsFailed(watch: Watch, service: Service): boolean {
  const event = `${watch.deployment?.id}) deployment failed`;
  const hasEvent = eventsSince(watch.earlierEvents, service).some((text) => text.includes(event));
  return hasEvent || oursIn(watch, service)?.rolloutState === "FAILED";
}

export function showsRollback({ record, earlierEvents }: Watch, service: Service): boolean {
  const hasEvent = eventsSince(earlierEvents, service).some((text) => text.startsWith("rolling back"));
  return hasEvent || isRollback(record) || isRevived(primaryOf(service));
}

/** Whether the deployment runs exactly the desired count. */
export function runsInFull({ desiredCount }: Service, ours: Deployment): boolean {
  return ours.desiredCount === desiredCount && ours.runningCount === desiredCount && !ours.pendingCount;
}

/** Whether it does, and no other has a task left. */
export function runsAlone(service: Service, ours: Deployment): boolean {
  return runsInFull(service, ours) && othersWithTasks(service, ours).length === 0;
}

/** The tasks among these that the watched deployment started. */
export function ownTasks({ deployment, start }: Watch, tasks: Task[]): Task[] {
  return tasks.filter(({ startedBy }) => startedBy === (deployment ?? primarySet(start))?.id);
}

/** Its tasks that have failed during the watch. */
export function failedTasks(watch: Watch): Task[] {
  const { stopped, stoppedBefore } = watch;
  if (!stoppedBefore) return [];
  return ownTasks(watch, stopped).filter((task) => hasFailed(task) && !stoppedBefore.includes(task.taskArn));
}
