import type { DeploymentConfiguration, DeploymentLifecycleHookDetail, Service } from "@aws-sdk/client-ecs";
import type { ServiceDeployment } from "@aws-sdk/client-ecs";
import { MINUTE } from "../../../reconcile/time/duration";

/* Blue/green, linear and canary deployments go through stages, and a hook can pause any deployment. */

/** Where a deployment's record says that it stands. */
export interface Stage {
  name?: string;
  /** The hook that waits for someone to continue it. */
  pause?: DeploymentLifecycleHookDetail;
}

export type WaitUntil = "complete" | "healthy";

export function stageOf(record: ServiceDeployment | undefined): Stage {
  const pause = record?.lifecycleHookDetails?.find(({ status }) => status === "AWAITING_ACTION");
  return { name: record?.lifecycleStage, pause };
}

export function shiftsTraffic({ deploymentConfiguration }: Service): boolean {
  return (deploymentConfiguration?.strategy ?? "ROLLING") !== "ROLLING";
}

/** ECS leaves `SCALE_UP` only once the new tasks are healthy. */
export function isScaledUp(stage: Stage | undefined): boolean {
  return isShifted(stage) || /^POST_SCALE_UP$|TRAFFIC_SHIFT$/.test(stage?.name ?? "");
}

export function isShifted(stage: Stage | undefined): boolean {
  return ["POST_PRODUCTION_TRAFFIC_SHIFT", "BAKE_TIME", "CLEAN_UP"].includes(stage?.name ?? "");
}

/** For how many milliseconds ECS holds each deployment back on purpose, before it is as far as `until`. */
export function bakeTime(configuration: DeploymentConfiguration = {}, until: WaitUntil = "complete"): number {
  const { strategy = "ROLLING", bakeTimeInMinutes = 0, alarms } = configuration;
  const { stepPercent = 100, stepBakeTimeInMinutes = 0 } = configuration.linearConfiguration ?? {};
  // The step that reaches 100% has no bake of its own.
  const linear = strategy === "LINEAR" ? (Math.ceil(100 / stepPercent) - 1) * stepBakeTimeInMinutes : 0;
  const canary = strategy === "CANARY" ? (configuration.canaryConfiguration?.canaryBakeTimeInMinutes ?? 0) : 0;
  const bakes = until === "complete" && (strategy !== "ROLLING" || alarms?.enable);
  return (linear + canary + (bakes ? bakeTimeInMinutes : 0)) * MINUTE;
}
