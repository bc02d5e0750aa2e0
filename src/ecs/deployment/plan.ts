import type { Service } from "@aws-sdk/client-ecs";
import { info, planOf, steps, warning } from "../../reconcile/plan";
import type { Blocked, Note, Plan, Planned } from "../../reconcile/plan";
import { LAG } from "../../reconcile/time/lag";
import { familyOf, serviceLabel } from "../names";
import { hasTaskSets, isRevived, primaryOf, revisionOf } from "../services";
import { isOutdated, latestOf } from "./state";
import type { Check, History, Seen, Step, Update, Wanted } from "./types";
import { expectsRollback, nameOf, remainderOf, verdictOf } from "./verdict";

export type Next = "done" | "follow" | "deploy" | "restart" | "superseded";

/**
 * What has to happen before there is a deployment to judge. The first line that applies wins.
 *
 *   the program does not ask, and no deployment of its own has gone wrong   done
 *   ECS rolls back the owner's deployment, and no run has reported that     follow
 *   its own deployment gets nowhere                                         restart
 *   it needs new tasks of the revision that runs, and nothing brings them   restart
 *   its last attempt failed, and someone has deployed another revision      superseded
 *   the service differs from the program                                    deploy
 *   otherwise                                                               follow, if the program waits
 */
export function nextDeployment(wanted: Wanted, history: History, seen: Seen): Next {
  const service = latestOf(history, seen);
  const isOwn = service !== undefined && wanted.isPrimary;
  const asksForMore = history.provisional && wanted.waitUntil !== "healthy";
  const isOpen = isOwn && (asksForMore || isUnfinished(history, service));
  if (!wanted.isAsked && !seen.rolledBack && !isOpen) return "done";
  if (service && isOwnersAttempt(wanted, history, service, seen)) return "follow";
  if (isOwn && (isStalled(history, service) || lacksNewTasks(wanted, history, service, seen))) return "restart";
  if (service && !seen.rolledBack && isSuperseded(wanted, history, service)) return "superseded";
  if (wanted.update) return "deploy";
  return wanted.waits ? "follow" : "done";
}

/** All that is left of a deployment. `first` are the resource's own steps that have to succeed before the update. */
export function planDeployment<Own = never>(
  wanted: Wanted,
  history: History,
  seen: Seen,
  first: Planned<Own>[] = [],
): Plan<Own | Step> {
  const { reply, watch } = history.progress ?? {};
  if (watch) return whileWatching(wanted, history, seen);
  if (reply) return [];

  const next = nextDeployment(wanted, history, seen);
  const service = latestOf(history, seen);
  const before = preparation(wanted, history, seen, next);
  if (next === "superseded") return planOf<Step>(before, { ...superseded(wanted, service!), last: true });

  const after = first.map(({ key }) => key);
  const main = next === "done" ? [] : [{ ...stepFor(next, wanted, service), after }];
  return planOf<Own | Step>(
    service && standing(wanted, history, seen, next),
    before,
    steps<Own | Step>(
      undefined,
      [...first, ...main].map((step) => ({ ...step, last: true })),
    ),
  );
}

/** The check that comes before the deployment that is about to start, if one is. */
export function checkBefore(wanted: Wanted, next: Next): Check | undefined {
  return next === "restart" || (next === "deploy" && wanted.update?.deploys) ? wanted.check : undefined;
}

/**
 * The service's own resource may have made this deployment a moment ago, so its end is this run's verdict. Another would
 * put a bad revision on a service that has just recovered, or start the circuit breaker's count anew.
 */
function isOwnersAttempt(wanted: Wanted, { pending }: History, service: Service, { rolledBack }: Seen): boolean {
  const deployment = rolledBack ?? (wanted.isPrimary && expectsRollback(service) ? primaryOf(service) : undefined);
  if (!wanted.hasOwner || !wanted.isAsked || !deployment) return false;
  return deployment.id !== pending?.deployment;
}

function isUnfinished(history: History, service: Service): boolean {
  const primary = primaryOf(service);
  if (!primary || isOutdated(history, service)) return false;
  return primary.rolloutState === "FAILED" || isUnderWay(history, service);
}

/** A read that shows a deployment as unfinished after it was seen to succeed is stale, unless a rollback revived it. */
function isUnderWay({ succeeded }: History, service: Service): boolean {
  const primary = primaryOf(service);
  if (!primary || (primary.id === succeeded && !isRevived(primary))) return false;
  // Behind a Classic Load Balancer there is no state.
  return primary.rolloutState ? primary.rolloutState === "IN_PROGRESS" : service.deployments!.length > 1;
}

/** A failed deployment starts no more tasks, and one that keeps failing pauses for up to 15 minutes between tries. */
function isStalled({ pending }: History, service: Service): boolean {
  if (hasTaskSets(service)) return false;
  const { id, rolloutState, runningCount, failedTasks } = primaryOf(service) ?? {};
  if (rolloutState === "FAILED") return true;
  if (rolloutState !== "IN_PROGRESS" && runningCount === service.desiredCount) return false;
  return id === pending?.deployment ? pending?.stuck === true : !!failedTasks && runningCount === 0;
}

/** A restart that was rolled back, or never began, leaves the right revision running on the old tasks. */
function lacksNewTasks(
  { isTriggered }: Wanted,
  { succeeded }: History,
  service: Service,
  { rolledBack }: Seen,
): boolean {
  const primary = primaryOf(service);
  if (!primary) return false;
  if (isTriggered && (primary.id === succeeded || isRevived(primary))) return true;
  // The record of a deployment that has just begun can come late, so that an earlier rollback still looks like the latest.
  return rolledBack !== undefined && (primary.rolloutState !== "IN_PROGRESS" || isRevived(primary));
}

/** A refresh puts the revision that runs into state, which is how a user says that it may be replaced. */
function isSuperseded({ revision, recorded, update }: Wanted, { pending }: History, service: Service): boolean {
  if (update?.change.taskDefinition === undefined || pending?.revision !== revision) return false;
  const running = revisionOf(primaryOf(service));
  const isWanted = running === revision || familyOf(running) === revision;
  return !isWanted && running !== recorded.revision && !pending.known?.includes(running);
}

/** What holds the steps back, one thing at a time. None of it changes the service. */
function preparation(wanted: Wanted, history: History, seen: Seen, next: Next): Plan<Step> {
  const { firstSeenAt = seen.at, confirmed, isChecked } = history.progress ?? {};
  const { hasOwner, isAsked, isInDoubt, isPrimary, target } = wanted;

  // A stale read shows the time before the owner's update, or on a revert the last time that this revision ran.
  const showsUpdate = isPrimary && seen.service !== undefined && isUnderWay(history, seen.service);
  if (hasOwner && isAsked && !showsUpdate && seen.at - firstSeenAt < LAG.ownersUpdate) {
    return [{ kind: "wait", summary: "waiting for ECS to show the service's latest update" }];
  }
  // Forcing a deployment is not safe to repeat, so it never rests on a read that may be stale.
  if ((next === "restart" || isInDoubt) && !confirmed) {
    return unprinted("ask ECS how the service stands", { action: "confirm", target });
  }
  return checking(isChecked ? undefined : checkBefore(wanted, next));
}

function whileWatching({ check, isPrimary }: Wanted, { progress }: History, { service, at }: Seen): Plan<Step> {
  const { watch, reply, isChecked } = progress!;
  if (!service) return [{ kind: "wait", summary: "waiting for ECS to show the service" }];
  const verdict = verdictOf(watch!, service, at);
  // It is too late to keep someone else's deployment from the service, but not to spare the wait for its tasks to fail.
  const isWorthChecking = verdict && isPrimary && !reply && !isChecked && watch!.deployment?.runningCount === 0;
  const { deployment, inPlaceOf } = watch!;
  const remainder = verdict ? undefined : remainderOf(watch!, service);
  return planOf(
    inPlaceOf &&
      info(`${nameOf(inPlaceOf)} was replaced by ${deployment?.id} of the same revision. Following that one.`),
    verdict,
    remainder !== undefined && info(remainder),
    isWorthChecking && checking(check),
  );
}

function checking(check: Check | undefined): Plan<Step> {
  return check ? unprinted("check that the tasks can start", { action: "check", ...check }) : [];
}

function unprinted(says: string, step: Step): Plan<Step> {
  return planOf(steps(undefined, { key: step.action, step, says, satisfied: true }));
}

function stepFor(next: "follow" | "deploy" | "restart", wanted: Wanted, service: Service | undefined): Planned<Step> {
  if (next === "follow") {
    return { key: "follow", step: { action: "follow" }, says: "follow the rollout to its end" };
  }
  const { target, iamPropagationTimeout } = wanted;
  const { change, shows } = next === "restart" ? forced(wanted) : wanted.update!;
  const deployments = service?.deployments?.map(({ id }) => id) ?? [];
  return {
    key: "update",
    step: { action: "update", target, change, deployments, iamPropagationTimeout },
    says: "update the service",
    shows: shows.join("\n  "),
  };
}

function forced({ update, restartsWith }: Wanted): Update {
  const { change, shows = [], deploys } = update ?? {};
  return {
    change: { ...(restartsWith && { taskDefinition: restartsWith }), ...change, forceNewDeployment: true },
    shows: deploys ? shows : [...shows, "start a new deployment"],
    deploys: true,
  };
}

/** Says why there is work although the program may be unchanged. */
function standing(wanted: Wanted, history: History, seen: Seen, next: Next): Note | undefined {
  const service = latestOf(history, seen)!;
  const primary = primaryOf(service);
  const say = (revision: string, how: string): Note =>
    warning(`The deployment of ${revision} to the ${serviceLabel(wanted.target)} ${how}.`);

  if (seen.rolledBack) {
    const andThen = next === "follow" ? ". This `pulumi up` fails with the cause, and the next deploys it again" : "";
    return say(wanted.revision, `was rolled back${andThen}`);
  }
  if (next === "restart") {
    if (!isStalled(history, service)) return undefined;
    return say(revisionOf(primary), primary?.rolloutState === "FAILED" ? "has failed" : "cannot start its tasks");
  }
  // That the owner has just begun a deployment is no news.
  const isExpected = wanted.hasOwner && wanted.isAsked;
  const isLeftOver = wanted.isPrimary && !isExpected && isUnfinished(history, service);
  return isLeftOver ? say(revisionOf(primary), "has not finished") : undefined;
}

function superseded({ revision }: Wanted, service: Service): Blocked {
  const running = revisionOf(primaryOf(service));
  return {
    kind: "blocked",
    summary: `${revision} has not been rolled out, and someone has deployed ${running} since. That was left running.`,
    hint: `To keep it, name it in the program. \`pulumi up --refresh\` deploys ${revision} over it.`,
  };
}
