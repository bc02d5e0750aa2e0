import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Blocked, Wait } from "../../reconcile/plan";
import { formatDuration, SECOND } from "../../reconcile/time/duration";
import { LAG } from "../../reconcile/time/lag";
import { lackedPermission } from "../diagnosis/stop-reasons";
import { shortName } from "../names";
import { isLeaving, isRevived, othersWithTasks, primaryOf, primarySet, revisionOf } from "../services";
import { eventsSince, refusedRole } from "./watch/events";
import { isFailure, isOpen, isReplacement, isSuccessful } from "./watch/records";
import { bakeTime, isShifted, shiftsTraffic } from "./watch/stages";
import { statusOf, whatIsLeft } from "./watch/status";
import { failedTasks, isLater, isUnheardOf, oursIn, runsAlone, showsFailed, showsRollback } from "./watch/watch";
import type { Watch } from "./watch/watch";

const TRY_AGAIN = "Fix the cause, then run `pulumi up` again.";
const AFTER_PAUSE = "The deployment is waiting for that decision. The next `pulumi up` follows it from there.";

/** Why a rollout has failed, or what is left to wait for. `isStuck` marks a wait that a new run should not resume. */
export type Verdict = Blocked | (Wait & { isStuck?: true });

/**
 * Judges the watched deployment by one read. It has succeeded, and there is no verdict, when that shows all of this:
 *
 * - it is the primary deployment, and no other has a task left;
 * - it runs exactly the desired count, and that count is not a stale one from before the write;
 * - ECS calls it complete wherever ECS says anything: in `rolloutState`, and in the deployment's record.
 *
 * With `waitUntil: "healthy"` it is enough that it runs that count, is healthy and has the traffic. A service with early
 * success criteria has set its own bar, so there ECS's word is enough.
 *
 * It has failed when ECS says so, when another deployment has taken its place, or when its tasks keep failing.
 */
export function verdictOf(watch: Watch, service: Service, at: number): Verdict | undefined {
  if (!watch.deployment) return verdictOfTaskSets(watch, service, at);
  // The record is ahead of this read, which does not show yet what has replaced the deployment.
  if (isReplacement(watch.record) && !isLater(watch, primaryOf(service))) return whileUnlisted(watch, service);
  if (hasEnded(watch, service)) return failure(watch, service);
  const ours = oursIn(watch, service);
  if (!ours) return whileUnlisted(watch, service);

  const staleCount = doubtCount(watch, service, at);
  const isFarEnough =
    isComplete(watch, service, at) || (watch.limits.waitUntil === "healthy" && serves(watch, service));
  if (!staleCount && isFarEnough && !isOnTrial(watch, at)) return undefined;
  return (
    failingTasks(watch, service, at) ??
    unusableRole(watch, service, ours) ??
    staleCount ??
    progress(watch, service, ours)
  );
}

/** Names a deployment at the start of a sentence. */
export function nameOf(deployment: Deployment | undefined): string {
  return `Deployment ${deployment?.id} of ${revisionOf(deployment)}`;
}

/** What ECS still has to do about a deployment that has succeeded, if anything. */
export function remainderOf(watch: Watch, service: Service): string | undefined {
  const ours = oursIn(watch, service);
  if (!ours || (!watch.isProvisional && runsAlone(service, ours))) return undefined;
  const left = whatIsLeft(watch, service, ours);
  const tasks = `${ours.runningCount} of ${service.desiredCount} tasks running`;
  const how = watch.isProvisional ? "is healthy and has the traffic" : `has succeeded early, with ${tasks}`;
  return `${nameOf(ours)} ${how}. ECS goes on with it${left.length > 0 ? `: ${left.join("; ")}` : ""}.`;
}

/** Whether ECS is done with the watched deployment, which this read has to list. */
export function isComplete(watch: Watch, service: Service, at: number): boolean {
  const { record, aloneSince } = watch;
  const ours = oursIn(watch, service)!;
  if (hasSucceededEarly(watch, service, ours)) return true;
  if (ours.rolloutState) return ours.rolloutState === "COMPLETED" && runsAlone(service, ours) && !isOpen(record);

  // Behind a Classic Load Balancer there is no state, and a running task may yet fail its health checks.
  if (aloneSince === undefined) return false;
  const { desiredCount, schedulingStrategy, healthCheckGracePeriodSeconds: gracePeriod = 0 } = service;
  // A daemon's count is 0 until the scheduler has counted the instances.
  const needsNoTasks = desiredCount === 0 && schedulingStrategy !== "DAEMON";
  if (watch.isScalingOnly || needsNoTasks || isSuccessful(record)) return true;
  if (eventsSince(watch.earlierEvents, service).some((text) => text.includes("reached a steady state"))) return true;
  // ECS leaves that event out if it gave it in the last six hours. Then the tasks have to prove themselves by lasting.
  return watch.earlier !== undefined && at - aloneSince >= LAG.classicHealthCheck + gracePeriod * SECOND;
}

function hasSucceededEarly({ record, isNew, scaledFrom }: Watch, service: Service, ours: Deployment): boolean {
  // A success from before a change of the count says nothing of that change.
  if (!service.deploymentConfiguration?.earlySuccessCriteria?.enable || (!isNew && scaledFrom.length > 0)) return false;
  return record ? isSuccessful(record) : isNew && ours.rolloutState === "COMPLETED";
}

/** Whether its healthy tasks take all the traffic. */
function serves(watch: Watch, service: Service): boolean {
  // Until it is complete, the next run could not tell this rollback from a later one.
  if (!watch.isHealthy || isRevived(oursIn(watch, service))) return false;
  if (shiftsTraffic(service)) return isShifted(watch.stage);
  return othersWithTasks(service, oursIn(watch, service)!).every(isLeaving);
}

/** ECS gives no verdict on the first tasks of a deployment that it completed at a count of 0. */
function isOnTrial({ isFromZero, isHealthy, health, fullSince }: Watch, at: number): boolean {
  if (!isFromZero || isHealthy) return false;
  return health === "unhealthy" || at - (fullSince ?? at) < LAG.uncheckedTask;
}

function hasEnded(watch: Watch, service: Service): boolean {
  const { deployment, record } = watch;
  if (deployment?.rolloutState === "FAILED" || showsFailed(watch, service) || isFailure(record)) return true;
  const ours = oursIn(watch, service);
  return ours ? ours.status !== "PRIMARY" : isSuccessful(record) && isUnheardOf(watch, primaryOf(service));
}

function failure(watch: Watch, service: Service): Verdict {
  const { deployment, record } = watch;
  const [ours, primary] = [oursIn(watch, service), primaryOf(service)];
  const isPrimary = primary === undefined || primary === ours;
  const isRolledBack = showsRollback(watch, service);
  if (!isPrimary && !isRolledBack && !showsFailed(watch, service)) return replaced(watch, primary);

  const outcome = isPrimary ? "" : `, and ECS rolled back to ${revisionOf(primary)}`;
  const reasons = [
    ours?.rolloutState === "FAILED" && ours.rolloutStateReason,
    isFailure(record) && record?.statusReason,
  ];
  const summary = [`${nameOf(deployment)} failed${outcome}.`, ...reasons.filter(Boolean)].join("\n");
  if (!isPrimary || !(isRolledBack || expectsRollback(service))) return { kind: "blocked", summary, hint: TRY_AGAIN };
  // State should hold what the rollback brings back, and this read does not show that yet.
  return {
    kind: "wait",
    summary: "waiting for ECS to roll back the failed deployment",
    hint: TRY_AGAIN,
    limit: { key: "rollback", ms: LAG.contradiction, reason: summary },
    isStuck: true,
  };
}

export function expectsRollback({ deploymentConfiguration = {}, deployments = [] }: Service): boolean {
  const { deploymentCircuitBreaker, alarms } = deploymentConfiguration;
  return deployments.length > 1 && [deploymentCircuitBreaker, alarms].some((each) => each?.enable && each.rollback);
}

function replaced({ deployment, isNew }: Watch, by: Deployment): Verdict {
  const reason = `${nameOf(deployment)} was replaced by ${by.id} of ${revisionOf(by)}, which this run did not start.`;
  const hint = "Find out who else deploys this service. `pulumi up` deploys the program's version again.";
  if (isNew) return { kind: "blocked", summary: reason, hint };
  // A deployment that a rollback revived was not the primary one for a while, and a stale read can still show that.
  const limit = { key: "replaced", ms: LAG.contradiction, reason };
  return { kind: "wait", summary: `waiting for ECS to show ${deployment?.id}`, hint, limit };
}

/** Either the read is from before the write, or the deployment has come and gone. Only time tells which. */
function whileUnlisted(watch: Watch, service: Service): Wait {
  const { deployment, record, wasListed } = watch;
  const primary = primaryOf(service);
  const isLikelyGone = !isOpen(record) && !isReplacement(record) && (wasListed || isUnheardOf(watch, primary));
  const reason = `${nameOf(deployment)} is gone: it was rolled back or replaced. The service runs ${revisionOf(primary)}.`;
  const limit = isLikelyGone ? { key: "gone", ms: LAG.contradiction } : { key: "unlisted", ms: LAG.ecsWrite };
  return {
    kind: "wait",
    summary: `waiting for ECS to show ${deployment?.id}`,
    hint: TRY_AGAIN,
    limit: { ...limit, reason },
  };
}

/** Scaling starts no deployment, so a read from before it shows the same one, complete, at the old count. */
function doubtCount(watch: Watch, { desiredCount, schedulingStrategy }: Service, at: number): Wait | undefined {
  const { start, scaledFrom, countShownAt, startedAt = at } = watch;
  if (schedulingStrategy === "DAEMON" || desiredCount === start.desiredCount) return undefined;

  const wait: Wait = { kind: "wait", summary: `waiting for ECS to show the desired count of ${start.desiredCount}` };
  if (countShownAt === undefined && scaledFrom.includes(desiredCount)) {
    const reason = `ECS accepted the desired count of ${start.desiredCount}, but the service is still at ${desiredCount}.`;
    const hint = 'If an autoscaler owns the count, set `ignoreChanges: ["desiredCount"]`.';
    return { ...wait, hint, limit: { key: "count", ms: LAG.ecsWrite, reason } };
  }
  // An autoscaler has moved it since.
  return at - (countShownAt ?? startedAt) < LAG.contradiction ? wait : undefined;
}

/** Without a circuit breaker, ECS would go on starting them for ever. */
function failingTasks(watch: Watch, service: Service, at: number): Blocked | undefined {
  const { limits, deployment, startedAt = at } = watch;
  const mayStillSpread = at - startedAt < limits.iamPropagationTimeout;
  const count = failedTasks(watch).filter((task) => !(mayStillSpread && lackedPermission(task))).length;
  const threshold = limits.failedTaskThreshold ?? defaultThreshold(watch, service);
  if (threshold === 0 || count < threshold) return undefined;
  return {
    kind: "blocked",
    summary: `${nameOf(deployment)} is failing: ${count} of its tasks stopped, and ECS would keep retrying.`,
    hint: `${TRY_AGAIN} If tasks are expected to fail at first, raise \`failedTaskThreshold\` (now ${threshold}), or set it to 0.`,
  };
}

/** Failing before a circuit breaker does would hide its rollback. Twice the count takes more than one bad wave. */
function defaultThreshold(
  { isFromZero, isRolling }: Watch,
  { desiredCount = 0, deploymentConfiguration }: Service,
): number {
  // It does not act on a deployment that has completed.
  const hasBreaker = deploymentConfiguration?.deploymentCircuitBreaker?.enable && (isRolling || !isFromZero);
  return hasBreaker ? 0 : Math.max(3, 2 * desiredCount);
}

/** A task's role that ECS cannot assume shows only as an event, and ECS tries again by itself. */
function unusableRole({ earlierEvents, limits }: Watch, service: Service, ours: Deployment): Verdict | undefined {
  const tasks = (ours.runningCount ?? 0) + (ours.pendingCount ?? 0);
  const refusal = tasks < (service.desiredCount ?? 0) ? refusedRole(earlierEvents, service, tasks === 0) : undefined;
  if (!refusal) return undefined;
  // An event from before this rollout may be long fixed, so ECS first gets time to launch a task.
  const ms = Math.max(limits.iamPropagationTimeout, refusal.isNews ? 0 : LAG.firstLaunch);
  const reason = `After ${formatDuration(ms)}, ECS still cannot assume the role ${refusal.role} for a task.`;
  return {
    kind: "wait",
    summary: `waiting for IAM to let ECS assume the role ${shortName(refusal.role)} for a task`,
    limit: { key: "role", ms, reason },
    hint:
      `Check that ${refusal.role} exists and that its trust policy allows ecs-tasks.amazonaws.com. ` +
      "If it only needs longer, raise `iamPropagationTimeout`.",
    isStuck: true,
  };
}

/** CodeDeploy and external controllers roll out by themselves, so only the count is left to wait for. */
function verdictOfTaskSets(watch: Watch, service: Service, at: number): Verdict | undefined {
  const set = primarySet(service);
  if (!set) {
    const isExternal = service.deploymentController?.type === "EXTERNAL";
    return isExternal ? undefined : { kind: "wait", summary: "waiting for ECS to show the service's tasks" };
  }
  const share = Math.ceil(((service.desiredCount ?? 0) * (set.scale?.value ?? 100)) / 100);
  const isSteady = set.stabilityStatus === "STEADY_STATE" && set.runningCount === share;
  return doubtCount(watch, service, at) ?? (isSteady ? undefined : progress(watch, service, set));
}

function progress(watch: Watch, service: Service, ours: Deployment): Wait {
  const { summary, isFailing } = statusOf(watch, service, ours);
  const hint = watch.stage?.pause ? AFTER_PAUSE : isFailing ? TRY_AGAIN : undefined;
  // A deployment that cannot start its tasks gets no more time for a bake that it will not reach.
  const isUp = watch.isRolling && watch.fullSince !== undefined && !isFailing;
  const lasts = isUp ? bakeTime(service.deploymentConfiguration, watch.limits.waitUntil) : 0;
  return { kind: "wait", summary, ...(hint && { hint }), ...(lasts > 0 && { lasts }) };
}
