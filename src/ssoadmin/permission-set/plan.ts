import { MARKER_KEY, planUnmark } from "../../aws/create-marker";
import { sameTags, tagChanges, tagWrites } from "../../aws/tags";
import { ALL, heldBack, type Declared, type Thing } from "../../reconcile/declarations";
import { ADOPTION_HINT } from "../../reconcile/failure";
import { planOf, steps, warning, type Blocked, type Note, type Plan, type Planned } from "../../reconcile/plan";
import { LAG } from "../../reconcile/time/lag";
import { hasSet, scopes } from "../model/declarations";
import { POLICY_KINDS, type PolicyKind } from "../model/policy-kinds";
import { missingSet } from "../model/set";
import { planPolicies, type SeenPolicies } from "../policies/plan";
import { givenKinds, goalOfArguments, stopOverSkippedDeletes, takenByArgument, withSkippedDeletes } from "./arguments";
import { planSettings, toAws } from "./settings";
import type { Args, SeenSet, SetGoal, SetState, SetStep } from "./types";

/** Only one set of an instance can have a name. */
export function theName({ instanceArn, name }: Args): Thing {
  return { scope: scopes.setNames(instanceArn), key: name };
}

export function plan(goal: SetGoal, state: SetState, seen: SeenSet | undefined, others: Declared): Plan<SetStep> {
  if (goal.intent === "absent") return planDelete(goal, state, seen, others);
  const { args, prior } = goal;
  if (!seen?.policies) return whileAbsent(goal, state);

  const { arn, policies, tags, isOwnCreate } = seen;
  const own = goalOfArguments(goal, state, arn, others.hasProgram);
  const ofArguments = { ...withSkippedDeletes(goal, own, others, policies.live), always: !!isOwnCreate };
  return planOf<SetStep>(
    prior?.description !== undefined &&
      args.description === undefined &&
      warning(`AWS cannot remove a description, so "${args.name}" keeps its old one. Give it a new one to replace it.`),
    givenKinds(args).flatMap((kind) => refusal(kind, takenByArgument(goal, state, kind, policies.live))),
    steps<SetStep>(
      undefined,
      planTags(goal, state, seen),
      MARKER_KEY in tags && planUnmark<SetStep>(goal, !state.hasRetriedUnmark, { op: "unmark", setArn: arn }),
    ),
    planPolicies(ofArguments, state, policies, others, planSettings(goal, arn, seen.described)),
    stopOverSkippedDeletes(goal, arn, others, policies.live),
    unclaimed(state, seen, others),
  );
}

function whileAbsent({ args, prior, marker }: SetGoal, { arn, progress }: SetState): Plan<SetStep> {
  if (arn && progress?.isMarked !== undefined) return [missingSet(arn, LAG.newSet)];
  if (arn && prior) return [missingSet(arn)];
  const input = { ...toAws(args), InstanceArn: args.instanceArn };
  const step: SetStep = { op: "create", input, tags: args.tagsAll, marker };
  return planOf(steps(undefined, { key: "create", step, says: "create the set" }));
}

function refusal(kind: PolicyKind<unknown>, taken: string[]): Blocked[] {
  const summary = `\`${kind.field}\` is new, and the set already has ${taken.map(kind.describe).join(", ")}.`;
  return taken.length > 0 ? [{ kind: "blocked", summary, hint: ADOPTION_HINT }] : [];
}

/** Tags are not copied to the accounts, so writing them needs no provisioning. */
function planTags(goal: SetGoal, state: SetState, { arn: setArn, tags: live }: SeenSet): Planned<SetStep>[] {
  if (!goal.prior || !goal.changed.has("tagsAll")) return [];
  const { put, remove: keys } = tagWrites(goal, state);
  const behind = tagChanges(goal.tagPolicy, live, goal.args.tagsAll).put;
  const tags = { ...put, ...behind };
  const untag: Planned<SetStep> = {
    key: "untag",
    step: { op: "untag", setArn, keys },
    says: "remove tags",
    satisfied: !keys.some((key) => Object.hasOwn(live, key)),
  };
  const tag: Planned<SetStep> = {
    key: "tag",
    step: { op: "tag", setArn, tags },
    says: "set tags",
    // A set has room for only so many.
    after: ["untag"],
    satisfied: sameTags(behind, {}),
  };
  return [...(keys.length > 0 ? [untag] : []), ...(sameTags(tags, {}) ? [] : [tag])];
}

function unclaimed({ handedOver = {} }: SetState, seen: SeenSet, others: Declared): Note | undefined {
  const names = POLICY_KINDS.flatMap((kind) => {
    const live = seen.handedOver?.[kind.field];
    return (handedOver[kind.field] ?? [])
      .filter((key) => !live || live.mayBeIncomplete || live.map(kind.keyOf).includes(key))
      .filter((key) => others.owner({ scope: scopes.policies(seen.arn, kind), key }) === "nobody")
      .map(kind.describe);
  });
  if (names.length === 0 || !others.hasProgram) return undefined;
  return warning(
    `Permission set ${seen.policies?.set.label} left ${names.join(", ")} to a resource that is no longer declared. Unless this run ` +
      "deletes that resource, that stays attached: to remove it, list the set's policies in its arguments.",
  );
}

function planDelete(goal: SetGoal, state: SetState, seen: SeenSet | undefined, others: Declared): Plan<SetStep> {
  const setArn = state.arn!;
  const owner = others.owner(theName(goal.args));
  if (owner === "unknown") return [heldBack(others, theName(goal.args), "the set")];
  // Until the other resource has declared the ARN too, it has not said which policies it wants.
  if (owner === "other")
    return seen?.policies && hasSet(others, setArn) ? planHandover(goal, state, seen.policies, others) : [];
  if (seen?.isOutOfReach) {
    const where = state.progress?.heldBy?.named;
    return [warning(`${setArn} stays in AWS, outside the stack: it is still in ${where}, which cannot be reached.`)];
  }
  const step: SetStep = { op: "delete", setArn };
  return planOf(steps(undefined, { key: "delete", step, says: "delete the set", satisfied: !seen }));
}

/** For a set that another resource has taken over: revokes what the arguments declared and the program no longer does. */
function planHandover(goal: SetGoal, state: SetState, seen: SeenPolicies, others: Declared): Plan<SetStep> {
  const setArn = state.arn!;
  const isNobodys = (kind: PolicyKind<unknown>, key: string): boolean =>
    others.others(scopes.policies(setArn, kind), key).length === 0;
  const all = goalOfArguments(goal, state, setArn);
  const parts = all.parts.filter(({ kind }) => isNobodys(kind, ALL));
  // The engine drops a resource whose `deletedWith` names this one, and tells no provider.
  const strays = parts.flatMap(({ kind, dropped }) =>
    (seen.live[kind.field] ?? [])
      .map(kind.keyOf)
      .filter((key) => !dropped.includes(key) && isNobodys(kind, key))
      .map(kind.describe),
  );
  return planOf(
    warning(
      `Permission set ${seen.set.label} stays, since another resource now declares it. So does whatever had \`deletedWith\` this one, outside the stack. ` +
        (strays.length > 0
          ? `No resource declares ${strays.join(", ")}. To remove that, list the set's policies in its arguments.`
          : "Every policy that it has is still declared."),
    ),
    planPolicies({ ...all, parts }, state, seen, others),
  );
}
