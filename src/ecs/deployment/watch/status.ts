import type { Deployment, Service } from "@aws-sdk/client-ecs";
import { count } from "../../../reconcile/text";
import { formatDuration, MINUTE } from "../../../reconcile/time/duration";
import { isLeaving, othersWithTasks, revisionOf } from "../../services";
import { eventsSince } from "./events";
import { shiftsTraffic } from "./stages";
import { failedTasks, runsInFull, type Watch } from "./watch";

/** The status line of a rollout that is under way. `isFailing` says that more time is unlikely to help it. */
export function statusOf(watch: Watch, service: Service, ours: Deployment): { summary: string; isFailing: boolean } {
  const failed = Math.max(ours.failedTasks ?? 0, failedTasks(watch).length);
  const counts = `${ours.runningCount} of ${service.desiredCount} running, ${ours.pendingCount} pending, ${failed} failed`;
  const [event] = eventsSince(watch.earlierEvents, service);
  const latest = event && !watch.stage?.pause && `latest event: ${event.replace(/(: \(task \w+\).*|\.)$/, "")}`;
  const parts = [counts, ...whatIsLeft(watch, service, ours), latest];
  return {
    summary: `rolling out ${revisionOf(ours)}: ${parts.filter(Boolean).join("; ")}`,
    isFailing: failed > 0 && !watch.isHealthy,
  };
}

/** Tells a bake, a traffic shift, a hook or a drain from a hang, which the counts of tasks cannot. */
export function whatIsLeft(watch: Watch, service: Service, ours: Deployment): string[] {
  const leaving = runsInFull(service, ours) ? othersWithTasks(service, ours).filter(isLeaving) : [];
  const stops = leaving.map(
    (other) =>
      `waiting for ${count(other.runningCount! + (other.pendingCount ?? 0), "task")} of ${revisionOf(other)} to stop`,
  );
  const isUnderWay = watch.isRolling && ours.rolloutState === "IN_PROGRESS";
  const stage = isUnderWay ? (pauseOf(watch) ?? stageOf(watch, service, ours)) : undefined;
  return stage ? [stage, ...stops] : stops;
}

function pauseOf({ stage, record }: Watch): string | undefined {
  if (!stage?.pause) return undefined;
  const { hookId, expiresAt, timeoutAction } = stage.pause;
  const arn = record?.serviceDeploymentArn ?? "";
  const then = timeoutAction === "CONTINUE" ? "continues" : "rolls back";
  const expiry = expiresAt ? ` until ${expiresAt.toISOString().replace(/\.\d+/, "")}, when it ${then}` : "";
  return (
    `paused by the hook ${hookId}${stage.name ? ` in stage ${stage.name}` : ""}${expiry}. To continue, run ` +
    `\`aws ecs continue-service-deployment --region ${arn.split(":")[3]} --service-deployment-arn ${arn} ` +
    `--hook-id ${hookId} --action CONTINUE\`, or give \`--action ROLLBACK\` to roll back`
  );
}

function stageOf({ stage }: Watch, service: Service, ours: Deployment): string | undefined {
  const { bakeTimeInMinutes, alarms } = service.deploymentConfiguration ?? {};
  const bake = bakeTimeInMinutes ? `a bake time of ${formatDuration(bakeTimeInMinutes * MINUTE)}` : "a bake time";
  if (stage?.name === "BAKE_TIME") return `in stage BAKE_TIME, with ${bake}`;
  if (stage?.name) return `in stage ${stage.name}`;
  if (ours.runningCount !== service.desiredCount) return undefined;
  if (shiftsTraffic(service)) return `ECS shifts traffic, then waits out ${bake}`;
  return alarms?.enable ? `ECS watches the alarms for ${bake}` : undefined;
}
