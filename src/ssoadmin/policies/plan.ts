import type { Declared } from "../../reconcile/declarations";
import { planOf, steps, warning, type Note, type Plan, type Planned } from "../../reconcile/plan";
import { indented } from "../../reconcile/print";
import { scopes } from "../model/declarations";
import { describeEffect, policiesHeading, type PolicyChange } from "../model/policy-effects";
import { POLICY_KINDS, type LivePolicies } from "../model/policy-kinds";
import type { BrokenReference } from "../model/references";
import type { SetFacts } from "../model/set";
import { leaveHealing, planProvisioning, type ProvisioningStep, type SeenAccounts } from "../provisioning/plan";
import type { ProvisioningState } from "../provisioning/state";
import { detaching, inSafeOrder, planPart, type AttachStep, type DetachStep } from "./edits";
import type { PoliciesGoal } from "./goal";
import { holdBack } from "./hold-back";

/* The one planner for a set's policies. The set's arguments, an attachment and an exclusive list differ only in their goals. */

export interface SeenPolicies extends SeenAccounts {
  /** The kinds that were read. */
  live: LivePolicies;
  /** All kinds, where stale accounts are about to get the set as it stands. */
  carried?: LivePolicies;
  /** Whom a change reaches, as a sentence. */
  reach?: string;
  /** What `aws-converge:policyCheckRole` found. */
  checks?: Note[];
}

export type PoliciesStep = AttachStep | DetachStep | ProvisioningStep;

/** `settings` is a write of the resource's own that has to reach the accounts as well. */
export function planPolicies<Own = never>(
  goal: PoliciesGoal,
  state: ProvisioningState,
  seen: SeenPolicies,
  others: Declared,
  settings?: Planned<Own>,
): Plan<PoliciesStep | Own> {
  const { hasEdited, attempt } = state.progress ?? {};
  // Once it has provisioned, all that can be left to do is what was held back until then.
  const entries = goal.parts
    .flatMap((part) => planPart(goal.setArn, part, state, seen, others))
    .filter((entry) => !(attempt && "step" in entry && entry.satisfied));
  const edits = [
    ...(settings && !attempt ? [settings] : []),
    ...inSafeOrder(entries.filter((entry) => "step" in entry)),
  ];
  const remarks = entries.filter((entry) => "kind" in entry);
  // A create whose policy is withheld has nothing to bring the accounts.
  if (goal.isCreate && edits.length === 0 && !state.owed && remarks.some(({ kind }) => kind === "blocked"))
    return remarks;
  const { provision, heading, detach, rest } = planProvisioning(goal, state, seen, others, edits.length > 0);

  const policies = seen.carried && { ...seen.carried, ...seen.live };
  const held = provision && policies && holdBack({ goal, state, set: seen.set, policies, edits, provision }, others);
  if (held && "leaves" in held)
    return planOf<PoliciesStep>(heading, steps(undefined, held.leaves), leaveHealing(state), rest);

  const changes = entries.flatMap((entry) => ("step" in entry && !entry.satisfied && entry.change) || []);
  if (held?.isUndoing) return planOf(steps<PoliciesStep | Own>(undefined, edits), held.stop);
  if (held) return planOf(held.stop.kind === "wait" && heldUp(seen.set, changes), held.stop);

  const isNews = changes.length > 0 && !seen.set.isUnassigned && !hasEdited;
  const change = isNews ? policiesHeading(seen.set.label, changes, seen.reach) : undefined;
  // Either note says whom the provisioning reaches.
  const last = provision && (change || heading) ? { ...provision, shows: "" } : provision;
  return planOf<PoliciesStep | Own>(
    seen.checks,
    remarks,
    provision && heading,
    steps<PoliciesStep | Own>(change, edits, last),
    undeclared(goal, seen, others),
    clearTheWay(goal.setArn, seen.set, detach),
    rest,
  );
}

/** For changes that wait for another resource, which a preview cannot see to its end. */
function heldUp({ label }: SetFacts, changes: PolicyChange[]): Note | undefined {
  if (changes.length === 0) return undefined;
  return warning(`If the run goes on, permission set ${label} changes:${indented(changes.map(describeEffect))}`);
}

/** Detaches broken references that the program has dropped, ahead of the step that they block. */
export function clearTheWay(setArn: string, set: SetFacts, dropped: BrokenReference[]): Plan<DetachStep> {
  const heading = warning(
    `Permission set ${set.label} has a broken reference that the program has dropped. That goes first:`,
  );
  return planOf(
    steps(
      heading,
      dropped.map(({ kind, key }) => ({ ...detaching(setArn, kind, key), shows: `- ${kind.describe(key)}` })),
    ),
  );
}

/** Names the set's policies that no resource is known to declare as they stand. A provisioning carries them too. */
function undeclared(
  { setArn, parts }: PoliciesGoal,
  { set, carried }: SeenPolicies,
  others: Declared,
): Note | undefined {
  const names = POLICY_KINDS.flatMap((kind) =>
    (carried?.[kind.field] ?? []).flatMap((policy) => {
      const key = kind.keyOf(policy);
      const own = parts
        .flatMap((part) => (part.kind === kind ? part.wanted : []))
        .filter((each) => kind.keyOf(each) === key);
      const declared = [...own, ...others.others(scopes.policies(setArn, kind), key).map(({ value }) => value)];
      if (declared.some((value) => value !== undefined && kind.same(value, policy))) return [];
      // Only this package's resources are known here.
      const doubt = declared.length > 0 ? "as AWS has it now" : "(unless an @pulumi/aws resource declares it)";
      return `${kind.describe(key)} ${doubt}`;
    }),
  );
  if (names.length === 0) return undefined;
  return warning(`Provisioning ${set.label} includes what the program does not declare: ${names.join(", ")}.`);
}
