import type { Deployment, Service, TaskSet } from "@aws-sdk/client-ecs";
import { shortName } from "./names";

/* What ECS's description of a service says. */

/** Which service is meant. */
export interface Target {
  cluster: string;
  name: string;
}

export function isActive(service: Service | undefined): service is Service & { status: "ACTIVE" } {
  return service?.status === "ACTIVE";
}

/** CodeDeploy and external controllers roll out with task sets, not with deployments. */
export function hasTaskSets({ deploymentController }: Service): boolean {
  return (deploymentController?.type ?? "ECS") !== "ECS";
}

export function primaryOf(service: Service): Deployment | undefined {
  return service.deployments?.find(({ status }) => status === "PRIMARY");
}

export function primarySet({ taskSets = [] }: Service): TaskSet | undefined {
  return taskSets.find(({ status }) => status === "PRIMARY");
}

/** Its task definition, as `family:revision`. */
export function revisionOf(deployment: Deployment | undefined): string {
  return shortName(deployment?.taskDefinition ?? "no task definition");
}

/** Whether ECS has made this deployment the primary one again, in place of one that failed. */
export function isRevived(deployment: Deployment | undefined): boolean {
  return deployment?.rolloutStateReason?.includes("rolling back") ?? false;
}

export function othersWithTasks({ deployments = [] }: Service, ours: Deployment): Deployment[] {
  return deployments.filter((other) => other !== ours && (other.runningCount || other.pendingCount));
}

/** Whether ECS is stopping all of an earlier deployment's tasks. */
export function isLeaving({ status, desiredCount }: Deployment): boolean {
  return status === "DRAINING" || desiredCount === 0;
}
