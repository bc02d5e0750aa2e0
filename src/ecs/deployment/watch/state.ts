import type { Deployment, Service } from "@aws-sdk/client-ecs";
import { LAG } from "../../../reconcile/time/lag";
import { hasTaskSets, primaryOf } from "../../services";
import { isComplete, verdictOf } from "../verdict";
import { isOpen, recordOf } from "./records";
import { deploysTheSame } from "./settings";
import { isScaledUp, shiftsTraffic } from "./stages";
import { failedTasks, isLater, oursIn, runsAlone, runsInFull, showsFailed, showsRollback } from "./watch";
import type { Evidence, Limits, Watch } from "./watch";

/** Watches the deployment that ECS answered a write with. `isResumed` says that an earlier run did not see it end. */
export function watchOfWrite(
  reply: Service,
  earlier: Service | undefined,
  { failedTaskThreshold, iamPropagationTimeout, waitUntil }: Limits,
  { scaledFrom = [], isResumed }: { scaledFrom?: Watch["scaledFrom"]; isResumed: boolean },
): Watch {
  const deployment = hasTaskSets(reply) ? undefined : primaryOf(reply);
  const isNew = !earlier?.deployments?.some(({ id }) => id === deployment?.id);
  const isRolling = isNew || (reply.deployments?.length ?? 0) > 1 || deployment?.rolloutState === "IN_PROGRESS";
  const { events = [] } = earlier ? (reply.events?.length ? reply : earlier) : {};
  return {
    limits: { failedTaskThreshold, iamPropagationTimeout, waitUntil },
    start: reply,
    earlier,
    earlierEvents: events.map(({ id }) => id),
    scaledFrom,
    deployment,
    isNew,
    isRolling: isRolling && deployment !== undefined,
    isScalingOnly: !isRolling && !isResumed,
    isFromZero: !isNew && deployment !== undefined && scaledFrom.includes(0) && reply.desiredCount !== 0,
    stopped: [],
    stoppedBefore: isNew ? [] : undefined,
    refused: {},
  };
}

/**
 * Watches the primary deployment, which someone else or an earlier run began. The tasks that it has lost so far do not
 * count against it. Its events do count, unless an earlier run has reported them.
 */
export function watchOfDeployment(service: Service, limits: Limits, isResumed: boolean): Watch {
  const watch = watchOfWrite(service, service, limits, { isResumed: true });
  if (isResumed || !watch.deployment) return watch;
  return { ...watch, earlierEvents: eventsBefore(watch.deployment, service) };
}

/** Watches a deployment that has failed already, for its verdict and its diagnosis. */
export function watchOfRolledBack(service: Service, deployment: Deployment, limits: Limits): Watch {
  const watch = watchOfWrite(service, service, limits, { isResumed: true });
  return { ...watch, deployment, isNew: true, isRolling: true, earlierEvents: eventsBefore(deployment, service) };
}

function eventsBefore(deployment: Deployment, { events = [] }: Service): Watch["earlierEvents"] {
  return events.filter(({ createdAt }) => Number(createdAt) < Number(deployment.createdAt)).map(({ id }) => id);
}

/** The watch, with what one more read has shown. */
export function watchAfter(before: Watch, service: Service, at: number, evidence: Evidence = {}): Watch {
  if (before.isClosed) return before;
  const known = withRecord({ ...before, startedAt: before.startedAt ?? at }, evidence);
  const successor = successorOf(known, service);
  const followed = successor ? withRecord(followInstead(known, successor, at), evidence) : known;
  const counted = withCounts(withStoppedTasks(followed, evidence, at), service, at);
  const watch = withHealth(counted, service, at, successor ? {} : evidence);

  const verdict = verdictOf(watch, service, at);
  const isStruggling = !watch.isHealthy && (watch.isStuck || failedTasks(watch).length > 0);
  return {
    ...watch,
    isStuck: verdict !== undefined && (verdict.kind === "blocked" || verdict.isStuck || isStruggling),
    isProvisional: !verdict && watch.deployment !== undefined && !isComplete(watch, service, at),
  };
}

/** A later deployment of the very same settings, as when someone forces one, stands for the one that it replaced. */
function successorOf(watch: Watch, service: Service): Deployment | undefined {
  const primary = primaryOf(service);
  if (!watch.deployment || watch.deployment.rolloutState === "FAILED" || !isLater(watch, primary)) return undefined;
  const hasFailed = showsFailed(watch, service) || showsRollback(watch, service);
  return !hasFailed && deploysTheSame(service, watch.start) ? primary : undefined;
}

function followInstead(watch: Watch, deployment: Deployment, at: number): Watch {
  const { record, stage, aloneSince, fullSince, wasFull, isFromZero, isStuck, stoppedReadAt, ...kept } = watch;
  const anew = { isNew: true, isRolling: true, isScalingOnly: false, stoppedBefore: [], startedAt: at };
  return { ...kept, ...anew, deployment, inPlaceOf: watch.deployment };
}

function withRecord(watch: Watch, { records }: Evidence): Watch {
  if (records === "refused") return { ...watch, record: undefined, refused: { ...watch.refused, records: true } };
  if (!records || records === "failed" || !watch.isRolling) return watch;
  return { ...watch, record: recordOf(records, watch.deployment!) ?? watch.record };
}

function withStoppedTasks(watch: Watch, { stopped }: Evidence, at: number): Watch {
  if (!stopped) return watch;
  if (stopped === "refused") return { ...watch, refused: { ...watch.refused, stopped: true } };
  if (stopped === "failed") return { ...watch, stoppedReadAt: at };
  const stoppedBefore = watch.stoppedBefore ?? stopped.map(({ taskArn }) => taskArn);
  const next = { ...watch, stopped, stoppedBefore, stoppedReadAt: at };
  return failedTasks(next).length > failedTasks(watch).length ? { ...next, fullSince: undefined } : next;
}

function withCounts(watch: Watch, service: Service, at: number): Watch {
  const ours = oursIn(watch, service);
  const isAlone = ours && service.deployments?.length === 1 && runsAlone(service, ours) && !isOpen(watch.record);
  const isFull = ours && runsInFull(service, ours);
  return {
    ...watch,
    wasListed: watch.wasListed || ours !== undefined,
    countShownAt: service.desiredCount === watch.start.desiredCount ? at : watch.countShownAt,
    aloneSince: isAlone ? (watch.aloneSince ?? at) : undefined,
    fullSince: isFull ? (watch.fullSince ?? at) : undefined,
    wasFull: watch.wasFull || isFull,
  };
}

function withHealth(watch: Watch, service: Service, at: number, evidence: Evidence): Watch {
  const { fullSince, isRolling, refused } = watch;
  const stage = evidence.stage ? { ...evidence.stage, readAt: at } : watch.stage;
  const health = evidence.health === "refused" || evidence.health === "failed" ? undefined : evidence.health;
  const hasLasted = health === "unchecked" && at - (fullSince ?? at) >= LAG.uncheckedTask;
  const hasPassed = isRolling && shiftsTraffic(service) ? isScaledUp(stage) : health === "healthy" || hasLasted;
  return {
    ...watch,
    stage,
    health,
    isHealthy: fullSince !== undefined && hasPassed,
    refused: evidence.health === "refused" ? { ...refused, health: true } : refused,
  };
}
