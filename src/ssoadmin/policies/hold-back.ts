import type { Declared } from "../../reconcile/declarations";
import type { Blocked, Planned, Wait } from "../../reconcile/plan";
import { scopes, theSet } from "../model/declarations";
import { isLimit, mayLimit } from "../model/policy-effects";
import { includes, kindOf, neededBy, POLICY_KINDS, type LivePolicies } from "../model/policy-kinds";
import { entryOf, recordOf } from "../model/policy-record";
import { withoutLimit, type SetFacts } from "../model/set";
import { assignmentsHint } from "../model/targeting";
import type { ProvisioningStep } from "../provisioning/plan";
import type { ProvisioningState } from "../provisioning/state";
import { afterStep, type AttachStep } from "./edits";
import type { Part, PoliciesGoal } from "./goal";
import { stopOver } from "./hand-edit-stop";
import { handEdits, type HandEdit } from "./hand-edits";

/** A plan that is about to provision accounts which were stale before the command began. */
export interface Provisioning {
  goal: PoliciesGoal;
  state: ProvisioningState;
  set: SetFacts;
  /** Before `edits`. */
  policies: LivePolicies;
  edits: Planned<unknown>[];
  provision: Planned<ProvisioningStep>;
}

/**
 * - `leaves`: it makes these edits, and leaves the provisioning to the owners, who either provision or stop.
 * - `stop`: with `isUndoing` it makes its edits first. Two resources may each have a change by hand to undo.
 */
export type HeldBack = { leaves: Planned<AttachStep>[] } | { stop: Blocked | Wait; isUndoing: boolean };

/**
 * | The changes by hand that it would spread | The resource                       | It                |
 * | ---------------------------------------- | ---------------------------------- | ----------------- |
 * | None                                     |                                    | Goes on           |
 * | Each has an owner that is yet to come    | Brings the accounts nothing new    | Leaves it to them |
 * | Only pending ones                        |                                    | Goes on           |
 * | Only ones in doubt                       | Cannot wait, and drops a reference | Goes on           |
 * | Any other                                |                                    | Waits, or stops   |
 */
export function holdBack(
  { goal, state, set, policies, edits, provision }: Provisioning,
  others: Declared,
): HeldBack | undefined {
  const { setArn, manner, parts } = goal;
  // A delete goes on, unless another resource has just stopped: `--continue-on-error` must not undo that stop.
  if (manner === "strict" || (manner === "delete" && !hasAnyFailed(setArn, others))) return undefined;

  // The set's other resources come after the set, and after its boundary or `Deny`.
  const isSet = others.owner(theSet(setArn)) === "me";
  const goesFirst = !isSet && parts.some(holdsLimit);
  const mayCure = (isSet || goesFirst) && parts.some((part) => dropsReference(setArn, part, others));
  const among = (live: LivePolicies): HandEdit[] =>
    handEdits(goal, live, others, goesFirst && !!state.owed).filter(
      ({ standing }) => !mayCure || standing !== "in doubt",
    );
  const after = edits.reduce((live, { step }) => afterStep(live, step), policies);
  const found = among(after);
  const stop = stopOver(found, setArn, set.label, others, assignmentsHint(setArn, others));

  const { seen = [], expected = [], isTargeted } = recordOf(setArn, others) ?? {};
  const attaches = edits.filter((edit): edit is Planned<AttachStep> => (edit.step as AttachStep).op === "attach");
  // Under `--target` the record lacks the resource's own limits.
  const mayHaveHad = ({ field, policy }: AttachStep): boolean =>
    [...seen, ...expected].includes(entryOf(kindOf(field), policy)) ||
    (!!isTargeted && mayLimit(kindOf(field), policy));
  const missed = attaches.filter(({ step, satisfied }) => !satisfied && mayHaveHad(step));
  const restores = goal.isCreate ? [] : missed;
  // What an attachment finds attached was the set's own until now, or a killed run's.
  const isOld = (edit: Planned<AttachStep>): boolean => restores.includes(edit) || (!!edit.satisfied && !isSet);
  const hasNothingNew = goal.heal && state.owed !== "change" && attaches.filter(isOld).length === edits.length;
  const isOnlyHealing = provision.step.op === "provision" && provision.step.need === "heal";

  const owners = found.every((each) => each.owners[0]) && !isTargeted ? found.flatMap((each) => each.owners) : [];
  // One that has not been reached may be waiting for this one to end, and is sure to see its edits.
  const mayLeave = edits.length === 0 || owners.every(({ stage }) => stage === "announced");
  if (owners.length > 0 && (isOnlyHealing || (stop && hasNothingNew && mayLeave)))
    return { leaves: attaches.map((edit) => ({ ...edit, step: { ...edit.step, isRestoring: true } })) };
  if (!stop) {
    // A limit of its own that it may not attach in this run may be one that was removed by hand.
    const withheld = parts.some((part) => lacksLimit(part, after)) && withoutLimit(setArn, others);
    return withheld ? { stop: withheld, isUndoing: false } : undefined;
  }
  // Under `--target` its own change looks like an undoing, and the next run would resume that whatever else is missing.
  if (goesFirst && isTargeted) return { stop, isUndoing: false };
  // A new limit looks like a lost one too, so those that this resource waits for may be waiting for it.
  const isAwaited = stop.kind === "wait" && !goesFirst && missed.length > 0;
  return { stop, isUndoing: isAwaited || restores.length > 0 || among(policies).length > found.length };
}

function holdsLimit({ kind, wanted, recorded = [] }: Part): boolean {
  return [...wanted, ...recorded].some((policy) => isLimit(kind, policy, "partly"));
}

function lacksLimit({ kind, wanted }: Part, live: LivePolicies): boolean {
  return wanted.some((policy) => mayLimit(kind, policy) && !includes(kind, live[kind.field] ?? wanted, policy));
}

/** It may be the one that an account lacks. */
function dropsReference(setArn: string, { kind, wanted, recorded = [], dropped }: Part, others: Declared): boolean {
  const mayStay = (policy: unknown): boolean =>
    ["other", "unknown"].includes(others.owner({ scope: scopes.policies(setArn, kind), key: kind.keyOf(policy) }));
  // A refresh also records what was attached by hand, which an argument that is removed leaves on.
  const own = recorded.filter((policy) => wanted.length > 0 || dropped.includes(kind.keyOf(policy)));
  const going = own.filter((policy) => !includes(kind, wanted, policy) && !mayStay(policy));
  return neededBy(kind, going).length > 0;
}

/** Whether the set, or one of its policy resources, has failed in this command. */
function hasAnyFailed(setArn: string, others: Declared): boolean {
  const ofPolicies = POLICY_KINDS.flatMap((kind) => others.others(scopes.policies(setArn, kind)));
  return [...others.others(setArn, theSet(setArn).key), ...ofPolicies].some(({ stage }) => stage === "failed");
}
