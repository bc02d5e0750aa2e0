import type { Service } from "@aws-sdk/client-ecs";
import { hasMarker, MARKER_KEY, type Markers } from "../../aws/create-marker";
import { taggedAfter } from "../../aws/tags";
import { mayHaveLanded, type Event, type Result } from "../../reconcile/resource";
import { afterSeeing, afterStep, afterSuccess, afterWrite } from "../deployment/state";
import type { History, Terms } from "../deployment/types";
import { isServiceLinkedRole, shortName } from "../names";
import { optionsOf } from "../options";
import { fromTagList } from "../plain";
import { hasOwnRole, type Args } from "./args";
import { isMidScaling } from "./capacity";
import { DEPLOYED, matches, type FieldName } from "./fields";
import type { Goal, Outcome, Seen, State, Step } from "./types";

export type Types = { args: Args; state: State; seen: Seen; step: Step; outcome: Outcome };

export function record(goal: Goal, state: State, event: Event<Types>): State {
  switch (event.kind) {
    case "saw":
      return saw(goal, state, event.seen);
    case "did":
      return event.results.reduce((before, result) => did(goal, before, result), state);
    case "finished":
      return { ...withHistory(state, afterSuccess(historyOf(state))), tagged: undefined };
  }
}

export function historyOf({ rollout, succeeded, since, provisional, progress }: State): History {
  return { pending: rollout, succeeded, since, provisional, progress };
}

export function withHistory(state: State, { pending, ...rest }: History): State {
  return { ...state, ...rest, rollout: pending };
}

export function termsOf(goal: Goal): Terms {
  const { args, prior } = goal;
  return {
    target: { cluster: args.cluster, name: args.name! },
    revision: shortName(args.taskDefinition ?? ""),
    recorded: { revision: shortName(prior?.taskDefinition ?? ""), desiredCount: prior?.desiredCount },
    waits: args.waitForSteadyState,
    waitUntil: args.waitUntil,
    failedTaskThreshold: args.failedTaskThreshold,
    iamPropagationTimeout: optionsOf(goal).iamPropagationTimeout,
  };
}

/** Whether the service has yet to be made, as far as the resource knows. */
export function isUnmade({ prior }: Goal, { creating, progress }: State): boolean {
  return creating ?? (!prior && !progress?.reply);
}

/** The settings of a deployment that the program answers for. */
export function deployedFields({ ignored }: Goal): FieldName[] {
  return DEPLOYED.filter((name) => !ignored.has(name));
}

export function deploysAsDeclared(goal: Goal, service: Service): boolean {
  return matches(service, goal.args, deployedFields(goal));
}

export function isMarkedBy(own: Markers, service: Service): boolean {
  return hasMarker(own, fromTagList(service.tags));
}

/** By anyone. Another resource's marker on an adopted service would let that one take it too. */
export function isMarked(service: Service | undefined): service is Service {
  return MARKER_KEY in fromTagList(service?.tags);
}

function saw(goal: Goal, before: State, seen: Seen): State {
  const { service, latestRevision = before.progress?.latestRevision } = seen;
  const state = withProgress(withHistory(before, afterSeeing(historyOf(before), seen)), { latestRevision });
  if (!service) return state;
  const roleSwapped = (hasOwnRole(goal.args) && isServiceLinkedRole(service.roleArn ?? "")) || undefined;
  if (state.progress?.reply) return { ...state, roleSwapped };
  const fromZero = goal.args.desiredCount === 0 || state.rollout?.fromZero;
  const rollout = isMidScaling(goal, seen) ? { ...state.rollout, unsent: undefined, fromZero } : state.rollout;
  return { ...state, ...identityOf(service), roleSwapped, rollout };
}

function did(goal: Goal, state: State, result: Result<Step, Outcome>): State {
  const { step, outcome } = result;
  switch (step.action) {
    case "create": {
      if (!mayHaveLanded(result)) return state;
      const { reply } = outcome ?? {};
      const sent = withHistory(state, afterWrite(termsOf(goal), historyOf(state), { reply }));
      if (reply) return withProgress({ ...sent, ...identityOf(reply) }, { isMarked: outcome?.isMarked });
      const isInherited = step.args.desiredCount !== goal.args.desiredCount;
      return { ...sent, creating: true, replacedCount: isInherited ? step.args.desiredCount : undefined };
    }
    case "delete":
      return withProgress(state, { isDeleted: outcome?.isDeleted, deletedCount: step.desiredCount });
    case "tag":
      return mayHaveLanded(result) ? { ...state, tagged: taggedAfter(goal, state, step.tags) } : state;
    case "unmark":
      return { ...state, hasRetriedUnmark: true };
    case "untag":
    case "forget":
      return state;
    default: {
      const movesCapacity = step.action === "update" && "capacityProviderStrategy" in step.change;
      const launchType = (movesCapacity && state.progress?.read?.launchType) || state.launchType;
      const history = afterStep(termsOf(goal), historyOf(state), { ...result, step });
      return noteIfAsDeclared(goal, withHistory({ ...state, launchType }, history));
    }
  }
}

function noteIfAsDeclared(goal: Goal, state: State): State {
  const { watch, confirmed } = state.progress ?? {};
  if (!watch?.deployment) return state;
  const asDeclared = [watch.start, confirmed].some((service) => service && deploysAsDeclared(goal, service));
  return { ...state, rollout: { ...state.rollout, asDeclared: asDeclared || undefined } };
}

/** What state says of the service once it is known to be the resource's. */
function identityOf(service: Service): State {
  return {
    arn: service.serviceArn,
    createdAt: service.createdAt?.getTime(),
    creating: undefined,
    replacedCount: undefined,
  };
}

function withProgress(state: State, learned: Partial<State["progress"]>): State {
  return { ...state, progress: { ...state.progress!, ...learned } };
}
