import type { Deployment, Service } from "@aws-sdk/client-ecs";
import { formatDuration, MINUTE } from "../../../reconcile/time/duration";
import { revisionOf } from "../../services";
import { eventsSince } from "./events";
import { failedTasks, type Watch } from "./watch";

/** The status line of a rollout that is under way. `isFailing` says that more time is unlikely to help it. */
export function statusOf(watch: Watch, service: Service, ours: Deployment): { summary: string; isFailing: boolean } {
  const failed = Math.max(ours.failedTasks ?? 0, failedTasks(watch).length);
  const counts = `${ours.runningCount} of ${service.desiredCount} running, ${ours.pendingCount} pending, ${failed} failed`;
  const [event] = eventsSince(watch.earlierEvents, service);
  const latest = event && `latest event: ${event.replace(/(: \(task \w+\).*|\.)$/, "")}`;
  return {
    summary: `rolling out ${revisionOf(ours)}: ${[counts, stageOf(watch, service, ours), latest].filter(Boolean).join("; ")}`,
    isFailing: failed > 0 && watch.stage?.name !== "BAKE_TIME",
  };
}

/** Tells a bake, a traffic shift or a hook from a hang, which the counts of tasks cannot. */
function stageOf({ isRolling, stage }: Watch, service: Service, ours: Deployment): string | undefined {
  if (!isRolling || ours.rolloutState !== "IN_PROGRESS") return undefined;
  const { strategy = "ROLLING", bakeTimeInMinutes, alarms } = service.deploymentConfiguration ?? {};
  const bake = bakeTimeInMinutes ? `a bake time of ${formatDuration(bakeTimeInMinutes * MINUTE)}` : "a bake time";
  if (stage?.name === "BAKE_TIME") return `in stage BAKE_TIME, with ${bake}`;
  if (stage?.name) return `in stage ${stage.name}`;
  if (ours.runningCount !== service.desiredCount) return undefined;
  if (strategy !== "ROLLING") return `ECS shifts traffic, then waits out ${bake}`;
  return alarms?.enable ? `ECS watches the alarms for ${bake}` : undefined;
}
