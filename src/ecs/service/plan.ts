import type { Service } from "@aws-sdk/client-ecs";
import { planUnmark } from "../../aws/create-marker";
import { tagWrites } from "../../aws/tags";
import { heldBack, type Declared, type Thing } from "../../reconcile/declarations";
import { info, planOf, steps, warning, type Plan, type Planned } from "../../reconcile/plan";
import { count } from "../../reconcile/text";
import { LAG } from "../../reconcile/time/lag";
import { nextDeployment, planDeployment } from "../deployment/plan";
import { serviceLabel, shortName } from "../names";
import { fromTagList } from "../plain";
import { isActive } from "../services";
import { isDaemon } from "./args";
import { capacityOfCreate, capacityOfUpdate, outage, startingCount, unknownScaling } from "./capacity";
import { idleArguments, keptByEcs, longBake, newerRevision } from "./notices";
import { refusals, refusalsOfCreate, unmetByReply } from "./refusals";
import { historyOf, isMarked, isUnmade, termsOf } from "./state";
import type { CreateStep, Goal, Seen, State, Step } from "./types";
import { checkOf, wantedOf } from "./wanted";

export function plan(goal: Goal, state: State, seen: Seen, others: Declared): Plan<Step> {
  if (goal.intent === "absent") return planDelete(goal, state, seen, others);
  return planOf(idleArguments(goal), unknownScaling(goal, seen), seen.forecast, planPresence(goal, state, seen));
}

export function thingOf({ account, region, args }: Goal): Thing {
  return { scope: `ecs services ${account} ${region} ${shortName(args.cluster ?? "")}`, key: args.name! };
}

export function creationOf(goal: Goal, { replacedCount }: Seen): CreateStep {
  const desiredCount = startingCount(goal, replacedCount);
  return {
    action: "create",
    args: { ...goal.args, desiredCount },
    // A new daemon may have no task to start, since its cluster may have no instances.
    check: checkOf(goal, isDaemon(goal.args) ? 0 : desiredCount),
    marker: goal.isCreate ? goal.marker : undefined,
    iamPropagationTimeout: termsOf(goal).iamPropagationTimeout,
  };
}

function planPresence(goal: Goal, state: State, seen: Seen): Plan<Step> {
  const { reply, watch, confirmed } = state.progress ?? {};
  if (!goal.prior && !reply) return planCreate(goal, seen);
  if (!seen.service && !seen.isUnread && (watch || !reply)) return whileAbsent(goal, state, seen);
  if (!reply && !watch) return planUpdate(goal, state, seen);
  return planOf<Step>(
    reply && unmetByReply(goal, reply, confirmed),
    planDeployment(wantedOf(goal, state, seen), historyOf(state), seen),
  );
}

function planCreate(goal: Goal, seen: Seen): Plan<Step> {
  // Unless it has looked, or there is nothing to look for yet, a create may turn out to be an adoption.
  const isCertain = !seen.isUnread || goal.unknown.has("name") || goal.unknown.has("cluster");
  return planOf<Step>(
    (isCertain || goal.predecessor !== undefined) && refusalsOfCreate(goal),
    outage(goal),
    isCertain && capacityOfCreate(goal, seen.replacedCount),
    isCertain && longBake(goal),
    seen.named?.status === "DRAINING"
      ? { kind: "wait", summary: "waiting for the previous service of this name to drain" }
      : steps(undefined, { key: "create", step: creationOf(goal, seen), says: "create the service" }),
  );
}

function planUpdate(goal: Goal, state: State, seen: Seen): Plan<Step> {
  const { service } = seen;
  const [wanted, history] = [wantedOf(goal, state, seen), historyOf(state)];
  const deploys = wanted.update?.deploys || nextDeployment(wanted, history, seen) === "restart";
  const tagging = planTags(goal, state, service);
  const unmarking = isMarked(service)
    ? planUnmark<Step>(goal, state.failedUnmarks === 1, { action: "unmark", arn: service!.serviceArn! })
    : [];
  const kept = keptByEcs(goal);
  return planOf<Step>(
    refusals(goal, service, wanted.fields, tagging.length > 0),
    kept,
    newerRevision(goal, seen),
    deploys && longBake(goal),
    service && capacityOfUpdate(goal, state, service, wanted.fields),
    // Tags go first, since new tasks may inherit them.
    planDeployment<Step>(wanted, history, seen, [...tagging, ...unmarking]),
    kept.length > 0 &&
      steps(undefined, { key: "forget", step: { action: "forget" }, says: "update state", satisfied: true }),
  );
}

/** Reads of tags can be stale, so each write is sent once and believed. */
function planTags(goal: Goal, state: State, service: Service | undefined): Planned<Step>[] {
  const { args, changed, resumed, unknown } = goal;
  if (!changed.has("tagsAll") || unknown.has("tagsAll") || unknown.has("tags")) return [];
  const { put, remove: keys } = tagWrites(goal, state);
  const live = fromTagList(service?.tags);
  const inDoubt = Object.entries(args.tagsAll ?? {}).filter(
    ([key, value]) => resumed && (live[key] !== value || state.tagged?.includes(key)),
  );
  const tags = { ...Object.fromEntries(inDoubt), ...put };
  const [arn, added] = [service?.serviceArn ?? state.arn!, Object.keys(tags).length];

  const planned: Planned<Step>[] = [];
  if (keys.length > 0) {
    const says = `remove ${count(keys.length, "tag")}`;
    planned.push({ key: "untag", step: { action: "untag", arn, keys }, says, final: true });
  }
  if (added > 0) {
    const says = `set ${count(added, "tag")}`;
    planned.push({ key: "tag", step: { action: "tag", arn, tags }, says, after: ["untag"], final: true });
  }
  return planned;
}

function whileAbsent(goal: Goal, state: State, seen: Seen): Plan<Step> {
  // A plain `up` leaves a service that someone deleted alone, and the life cycle warns of it.
  const isAsked = goal.isCreate || goal.resumed || goal.changed.size > 0;
  if (!isAsked && !state.progress?.read) return [];
  const isStrangers = !seen.isOurs && isActive(seen.named);
  if (isUnmade(goal, state) && !isStrangers) return planCreate(goal, seen);

  const reason = isStrangers
    ? "The service that has this name now is not the one that this stack made."
    : "The service no longer exists.";
  const hint = `Run \`pulumi up --refresh\`${isStrangers ? " with another `name`, or with `adoptExisting` to take it over" : " to make it anew"}.`;
  if (seen.isOurs) return [{ kind: "blocked", summary: reason, hint }];
  const limit = { key: "absent", ms: state.progress?.reply ? LAG.ecsWrite : LAG.service, reason };
  return [{ kind: "wait", summary: "waiting for ECS to show the service", hint, limit }];
}

function planDelete(goal: Goal, state: State, { named, isOurs }: Seen, others: Declared): Plan<Step> {
  const [thing, label] = [thingOf(goal), `the ${serviceLabel(goal.args)}`];
  const owner = others.owner(thing);
  if (owner === "other") return [info(`The ${serviceLabel(goal.args)} stays, since another resource now declares it.`)];
  if (owner === "unknown") return [heldBack(others, thing, label)];

  const { target } = termsOf(goal);
  const isDeleted = state.progress?.isDeleted;
  if (named && isOurs) {
    if (named.status === "INACTIVE") return [];
    if (isDeleted || !isActive(named)) {
      // If time runs out in a replacement, the error is all that tells of the count.
      const was = state.progress?.deletedCount ? `, from a desired count of ${state.progress.deletedCount}` : "";
      return [{ kind: "wait", summary: `waiting for the service to drain: ${named.runningCount} running${was}` }];
    }
    // Forced, so that one call does it all. Scaling to 0 first would leave no tasks behind a delete that fails or is killed.
    const step: Step = { action: "delete", target, force: true, desiredCount: named.desiredCount };
    return planOf(steps(undefined, { key: "delete", step, says: "delete the service" }));
  }
  if (isDeleted) return [];
  // A service from before this resource's own can only come from a stale read.
  const isOlder = (named?.createdAt?.getTime() ?? Infinity) < (state.createdAt ?? -Infinity);
  if (isActive(named) && !isOlder) {
    return [warning(`The service that is now named ${target.name} is not the one that this stack made, so it stays.`)];
  }
  // The read may be stale. A write is not, and this one can do no harm to a service that has tasks.
  const step: Step = { action: "delete", target, force: false };
  return planOf(steps(undefined, { key: "confirm", step, says: "make sure that the service is gone" }));
}
