import { heldBack, type Declared } from "../../reconcile/declarations";
import { info, planOf, steps, warning, type Note, type Plan, type Planned, type Remark } from "../../reconcile/plan";
import { scopes, theSet } from "../model/declarations";
import { describeEffect, isLimit, policiesHeading, writeOrder, type PolicyChange } from "../model/policy-effects";
import {
  includes,
  kindOf,
  POLICY_KINDS,
  type LivePolicies,
  type PolicyField,
  type PolicyKind,
} from "../model/policy-kinds";
import { entryOf, recordOf, type FullRecord } from "../model/policy-record";
import type { BrokenReference } from "../model/references";
import { withoutLimit, type SetFacts } from "../model/set";
import { assignmentsHint } from "../model/targeting";
import { leaveHealing, planProvisioning, type ProvisioningStep, type SeenAccounts } from "../provisioning/plan";
import type { ProvisioningState } from "../provisioning/state";
import type { Part, PoliciesGoal } from "./goal";
import { hasAnyFailed, stopOver } from "./hand-edit-stop";
import { handEdits, type HandEdit } from "./hand-edits";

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

export type AttachStep = {
  op: "attach";
  setArn: string;
  field: PolicyField;
  policy: unknown;
  isClaiming: boolean;
  /** It brings the accounts nothing new, so the resource owes no provisioning for it. */
  isRestoring?: boolean;
};
export type DetachStep = { op: "detach"; setArn: string; field: PolicyField; key: string };
export type PoliciesStep = AttachStep | DetachStep | ProvisioningStep;

type Edit = Planned<AttachStep | DetachStep> & { order: number; change?: PolicyChange };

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
  const { provision, heading, detach, rest } = planProvisioning(goal, state, seen, others, edits.length > 0);

  // A delete goes on, unless another resource has just stopped: `--continue-on-error` must not undo that stop.
  const mayStop = goal.manner === "lenient" || (goal.manner === "delete" && hasAnyFailed(goal.setArn, others));
  if (provision && seen.carried && mayStop) {
    const before = { ...seen.carried, ...seen.live };
    // Other attachments come after a boundary or a `Deny`, so when that has failed they may never have been created.
    const isResuming =
      !!state.owed && others.owner(theSet(goal.setArn)) !== "me" && goal.parts.some(({ kind }) => kind.isSingle);
    const among = (policies: LivePolicies): HandEdit[] => handEdits(goal, policies, others, isResuming);
    const found = among(entries.reduce(afterEntry, before));
    const stop = stopOver(found, goal.setArn, seen.set.label, others, assignmentsHint(goal.setArn, others));
    const record = recordOf(goal.setArn, others);
    const restores = (edit: Planned<unknown>): boolean => isRestore(goal, edit, record);

    // The owners either provision or stop, which also settles a healing that has failed before.
    const owners =
      found.every((each) => each.owners[0]) && !record?.isTargeted ? found.flatMap((each) => each.owners) : [];
    const isOnlyHealing = provision.step.op === "provision" && provision.step.need === "heal";
    const hasNothingNew = goal.heal && state.owed !== "change" && edits.every(restores);
    // One that has not been reached may be waiting for this one to end, and will see its edits.
    const mayLeave = edits.length === 0 || owners.every(({ stage }) => stage === "announced");
    if (owners.length > 0 && (isOnlyHealing || (stop && hasNothingNew && mayLeave))) {
      const restoring = edits.map((edit) => ({ ...edit, step: { ...(edit.step as AttachStep), isRestoring: true } }));
      return planOf<PoliciesStep>(heading, steps(undefined, restoring), leaveHealing(state), rest);
    }
    if (stop) {
      // Two resources may each have a change by hand to undo, so neither waits for the other with that.
      const isUndoing = among(before).length > found.length || edits.some((edit) => !edit.satisfied && restores(edit));
      return planOf(isUndoing && steps<PoliciesStep | Own>(undefined, edits), stop);
    }
  }

  const changes = entries.flatMap((entry) => ("step" in entry && !entry.satisfied && entry.change) || []);
  const isNews = changes.length > 0 && !seen.set.isUnassigned && !hasEdited;
  const change = isNews ? policiesHeading(seen.set.label, changes, seen.reach) : undefined;
  // Either note says whom the provisioning reaches.
  const last = provision && (change || heading) ? { ...provision, shows: "" } : provision;
  return planOf<PoliciesStep | Own>(
    seen.checks,
    entries.filter((entry) => "kind" in entry),
    provision && heading,
    steps<PoliciesStep | Own>(change, edits, last),
    undeclared(goal, seen, others),
    clearTheWay(goal.setArn, seen.set, detach),
    rest,
  );
}

/** Whether the edit attaches what the set has already, or a limit that all accounts had and that was taken off since. */
function isRestore({ isCreate }: PoliciesGoal, edit: Planned<unknown>, record?: FullRecord): boolean {
  const step = edit.step as AttachStep | DetachStep;
  if (step.op !== "attach") return false;
  const entry = entryOf(kindOf(step.field), step.policy);
  return !!edit.satisfied || (!isCreate && !!record && [...record.seen, ...record.expected].includes(entry));
}

/** The set's policies once that entry of a plan has been carried out. */
function afterEntry(live: LivePolicies, entry: Edit | Remark): LivePolicies {
  if (!("step" in entry) || !live[entry.step.field]) return live;
  const { step } = entry;
  const kind = kindOf(step.field);
  const [key, added] = step.op === "attach" ? [kind.keyOf(step.policy), [step.policy]] : [step.key, []];
  return { ...live, [step.field]: [...live[step.field]!.filter((policy) => kind.keyOf(policy) !== key), ...added] };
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

/** What the program has changed is sent even where no need for it was seen, since that read may be stale. */
function planPart(
  setArn: string,
  part: Part,
  state: ProvisioningState,
  seen: SeenPolicies,
  others: Declared,
): (Edit | Remark)[] {
  const { kind, wanted, recorded, dropped, action } = part;
  if (action === "keep") return [];
  const [{ label }, unlimited] = [seen.set, withoutLimit(setArn, others)];
  const live = seen.live[kind.field] ?? recorded ?? [];
  const find = (key: string): unknown => live.find((policy) => kind.keyOf(policy) === key);

  const added = wanted.filter((policy) => recorded && !includes(kind, recorded, policy));
  const missing = wanted.filter((policy) => !added.includes(policy) && !includes(kind, live, policy));
  const known = [...wanted.map(kind.keyOf), ...dropped];
  const extra = part.isExclusive ? live.map(kind.keyOf).filter((key) => !known.includes(key)) : [];

  function attach(policy: unknown): Edit | Remark {
    const [key, satisfied] = [kind.keyOf(policy), includes(kind, live, policy)];
    if (unlimited && !satisfied && !isLimit(kind, policy, "partly")) return unlimited;
    const change = { kind, from: find(key), to: policy, isSecret: part.isSecret };
    return {
      key: `attach ${kind.field} ${key}`,
      step: { op: "attach", setArn, field: kind.field, policy, isClaiming: !!part.isClaiming && !state.owed },
      says: `attach ${kind.describe(key)}`,
      shows: describeEffect(change),
      change,
      satisfied,
      order: writeOrder(kind, "attach"),
    };
  }

  function detach(key: string): Edit | Remark {
    const thing = { scope: scopes.policies(setArn, kind), key };
    const [owner, policy] = [others.owner(thing), find(key)];
    if (owner === "unknown") return heldBack(others, thing, kind.describe(key));
    if (owner === "other")
      return info(`Permission set ${label} keeps ${kind.describe(key)}, which another resource declares.`);
    const change = { kind, from: policy, isSecret: part.isSecret };
    const shown = policy === undefined ? { satisfied: true } : { shows: describeEffect(change), change };
    return { ...detaching(setArn, kind, key), ...shown, order: writeOrder(kind, "detach") };
  }

  if (action === "enforce") return [...[...added, ...missing].map(attach), ...[...dropped, ...extra].map(detach)];
  const drift = [
    ...missing.map((policy) => `lost ${kind.describe(kind.keyOf(policy))}`),
    ...extra.map((key) => `gained ${kind.describe(key)}`),
  ];
  const byHand = `Changed outside Pulumi, for \`pulumi up --refresh\` to restore: permission set ${label} ${drift.join(", ")}`;
  return [...added.map(attach), ...dropped.map(detach), ...(drift.length > 0 ? [warning(byHand)] : [])];
}

function detaching(setArn: string, kind: PolicyKind<unknown>, key: string): Planned<DetachStep> {
  const step: DetachStep = { op: "detach", setArn, field: kind.field, key };
  return { key: `detach ${kind.field} ${key}`, step, says: `detach ${kind.describe(key)}` };
}

function inSafeOrder(edits: Edit[]): Planned<AttachStep | DetachStep>[] {
  const sorted = [...new Map(edits.map((edit) => [edit.key, edit])).values()].sort((a, b) => a.order - b.order);
  return sorted.map(({ order, change, ...edit }) => ({
    ...edit,
    after: sorted.filter((other) => other.order < order).map(({ key }) => key),
  }));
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
