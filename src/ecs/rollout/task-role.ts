import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Wait } from "../../reconcile/plan";
import { formatDuration, MINUTE } from "../../reconcile/time/duration";
import { shortName } from "../names";
import type { Events } from "./events";

/** A task's role that ECS cannot assume shows only as an event, and ECS tries again by itself. */
export function refusedRole(
  iamPropagationTimeout: number,
  events: Events,
  service: Service,
  ours: Deployment,
): Wait | undefined {
  const tasks = (ours.runningCount ?? 0) + (ours.pendingCount ?? 0);
  const refusal = tasks < (service.desiredCount ?? 0) ? events.refusedRole(service, tasks === 0) : undefined;
  if (!refusal) return undefined;
  // An event from before this rollout may be long fixed, so ECS first gets time to launch a task.
  const ms = Math.max(iamPropagationTimeout, refusal.isNews ? 0 : MINUTE);
  const reason = `After ${formatDuration(ms)}, ECS still cannot assume the role ${refusal.role} for a task.`;
  return {
    kind: "wait",
    summary: `waiting for IAM to let ECS assume the role ${shortName(refusal.role)} for a task`,
    limit: { key: "role", ms, reason },
    hint:
      `Check that ${refusal.role} exists and that its trust policy allows ecs-tasks.amazonaws.com. ` +
      "If it only needs longer, raise `iamPropagationTimeout`.",
  };
}
