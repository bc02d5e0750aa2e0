import { heldBack, type Declared } from "../../reconcile/declarations";
import { info, warning, type Planned, type Remark } from "../../reconcile/plan";
import { scopes } from "../model/declarations";
import { describeEffect, isLimit, writeOrder, type PolicyChange } from "../model/policy-effects";
import { includes, kindOf, type LivePolicies, type PolicyField, type PolicyKind } from "../model/policy-kinds";
import { withoutLimit, type SetFacts } from "../model/set";
import type { ProvisioningState } from "../provisioning/state";
import type { Part } from "./goal";

/* The steps that attach and detach a set's policies. */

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

export type Edit = Planned<AttachStep | DetachStep> & { order: number; change?: PolicyChange };

/** What the program has changed is sent even where no need for it was seen, since that read may be stale. */
export function planPart(
  setArn: string,
  part: Part,
  state: ProvisioningState,
  seen: { set: SetFacts; live: LivePolicies },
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
    // The limit that has failed may have been meant to take this one's place.
    if (unlimited && policy !== undefined && isLimit(kind, policy, "partly")) return unlimited;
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

export function detaching(setArn: string, kind: PolicyKind<unknown>, key: string): Planned<DetachStep> {
  const step: DetachStep = { op: "detach", setArn, field: kind.field, key };
  return { key: `detach ${kind.field} ${key}`, step, says: `detach ${kind.describe(key)}` };
}

export function inSafeOrder(edits: Edit[]): Planned<AttachStep | DetachStep>[] {
  const sorted = [...new Map(edits.map((edit) => [edit.key, edit])).values()].sort((a, b) => a.order - b.order);
  return sorted.map(({ order, change, ...edit }) => ({
    ...edit,
    after: sorted.filter((other) => other.order < order).map(({ key }) => key),
  }));
}

/** The set's policies once that step has been carried out. One of another kind changes none. */
export function afterStep(live: LivePolicies, planned: unknown): LivePolicies {
  const step = planned as AttachStep | DetachStep;
  if (!live[step.field]) return live;
  const kind = kindOf(step.field);
  const [key, added] = step.op === "attach" ? [kind.keyOf(step.policy), [step.policy]] : [step.key, []];
  return { ...live, [step.field]: [...live[step.field]!.filter((policy) => kind.keyOf(policy) !== key), ...added] };
}
