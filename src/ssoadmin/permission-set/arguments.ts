import type { AwsGoal } from "../../aws/resource";
import type { Declared } from "../../reconcile/declarations";
import type { Blocked } from "../../reconcile/plan";
import { scopes } from "../model/declarations";
import {
  POLICY_KINDS,
  samePolicies,
  type LivePolicies,
  type PolicyField,
  type PolicyFields,
  type PolicyKind,
} from "../model/policy-kinds";
import { isByName, parseEntry, recordOf } from "../model/policy-record";
import { exclusivePart, policiesGoal, type Part, type PoliciesGoal } from "../policies/goal";

/*
 * The policies that a `PermissionSet` has as arguments. One that is given is owned outright. One that was never given
 * is left to attachment resources. Removing one revokes what it declared, and nothing that was added beside it.
 */

export type KeysByField = Partial<Record<PolicyField, string[]>>;

export interface ArgumentsState {
  /** For each argument that the set owns, the keys that it has declared. A refresh overwrites the argument itself. */
  declared?: KeysByField;
  /** Those that it left to another resource when the argument went. The engine may never have reached that one. */
  handedOver?: KeysByField;
  /** `takenOver`: the arguments that this operation has come to own. */
  progress?: { takenOver?: PolicyField[] };
}

type Goal = AwsGoal<PolicyFields>;

export function listOf(value: unknown): unknown[] {
  return value === undefined || value === false ? [] : [value].flat();
}

/** Leaving an argument out is never the same as giving an empty list. */
export const samePolicyFields = Object.fromEntries(
  POLICY_KINDS.map((kind) => [
    kind.field,
    (a: unknown, b: unknown) => a !== undefined && b !== undefined && samePolicies(kind, listOf(a), listOf(b)),
  ]),
);

export function givenKinds(args: PolicyFields): PolicyKind<unknown>[] {
  return POLICY_KINDS.filter(({ field }) => args[field] !== undefined);
}

/**
 * The goal for the planner of a set's policies. Without a program no argument has been dropped: one is then missing
 * because a refresh found its policy deleted by hand.
 */
export function goalOfArguments(goal: Goal, state: ArgumentsState, setArn: string, hasProgram = true): PoliciesGoal {
  const { intent, args, prior, secret } = goal;
  const parts = POLICY_KINDS.flatMap((kind): Part | [] => {
    const { field } = kind;
    const [declared, recorded] = [state.declared?.[field], listOf(prior?.[field])];
    if (intent !== "absent" && args[field] !== undefined) {
      const wasOwned = declared && !state.progress?.takenOver?.includes(field);
      return exclusivePart(goal, kind, listOf(args[field]), wasOwned ? recorded : undefined);
    }
    if (intent !== "absent" && !(declared && hasProgram)) return [];
    const dropped = declared ?? [];
    return { kind, wanted: [], recorded, dropped, isExclusive: false, action: "enforce", isSecret: secret.has(field) };
  });
  return policiesGoal(goal, setArn, parts);
}

/**
 * While a set that this one replaced waits for its delete, the engine skips the delete of every attachment that has
 * `deletedWith`, even of one on this set. So the set detaches what those have dropped, unless `live` shows it gone.
 */
export function withSkippedDeletes(
  goal: Goal,
  own: PoliciesGoal,
  others: Declared,
  live: LivePolicies = {},
): PoliciesGoal {
  const skipped = skippedEntries(goal, own.setArn, others);
  const parts = POLICY_KINDS.filter((kind) => !own.parts.some((part) => part.kind === kind)).flatMap((kind): Part[] => {
    const scope = scopes.policies(own.setArn, kind);
    const entries = skipped.filter((entry) => parseEntry(entry).kind === kind);
    const dropped = entries
      .flatMap((entry) => (isByName(entry) ? [] : parseEntry(entry).key))
      .filter((key) => others.others(scope, key).length === 0)
      .filter((key) => live[kind.field]?.map(kind.keyOf).includes(key) ?? true);
    if (dropped.length === 0 && !entries.some(isByName)) return [];
    // The attachment's policy may have been a secret.
    return [{ kind, wanted: [], dropped, isExclusive: false, action: "enforce", isSecret: true }];
  });
  return { ...own, parts: [...own.parts, ...parts] };
}

/** Where the record does not say which policy such an attachment had, any that nobody declares may be the one. */
export function stopOverSkippedDeletes(goal: Goal, setArn: string, others: Declared, live: LivePolicies): Blocked[] {
  return skippedEntries(goal, setArn, others)
    .filter(isByName)
    .map(parseEntry)
    .flatMap(({ kind, key: name }): Blocked[] => {
      const isUndeclared = (key: string): boolean => others.others(scopes.policies(setArn, kind), key).length === 0;
      if (!live[kind.field]?.mayBeIncomplete && !live[kind.field]?.map(kind.keyOf).some(isUndeclared)) return [];
      const summary =
        `The program has dropped "${name}", and its policy would stay on this set: Pulumi skips the delete of a ` +
        "resource with `deletedWith` while the set that this one replaced is still to be deleted.";
      const hint = `Put "${name}" back until \`pulumi up\` has deleted the old set, then drop it again.`;
      return [{ kind: "blocked", summary, hint, last: true }];
    });
}

function skippedEntries({ replaced }: Goal, setArn: string, others: Declared): string[] {
  const { declared = [], deletedWith = [] } = (replaced.length > 0 && recordOf(setArn, others)) || {};
  return deletedWith.filter((entry) => !(isByName(entry) && declared.includes(entry)));
}

/** What a newly given argument declares and the set has already. An attachment may hold that, and would later detach it. */
export function takenByArgument(
  { args, adopt, isCreate, changed }: Goal,
  { declared = {} }: ArgumentsState,
  kind: PolicyKind<unknown>,
  live: LivePolicies,
): string[] {
  if (declared[kind.field] || adopt || isCreate || !changed.has(kind.field)) return [];
  const attached = live[kind.field]?.map(kind.keyOf) ?? [];
  return listOf(args[kind.field])
    .map(kind.keyOf)
    .filter((key) => attached.includes(key));
}

/** The arguments as AWS has them, and those of them that its answer left open. */
export function readArguments(
  goal: Goal,
  state: ArgumentsState,
  live: LivePolicies,
): { args: PolicyFields; unconfirmed: PolicyField[] } {
  const owned = givenKinds(goal.args).filter((kind) => takenByArgument(goal, state, kind, live).length === 0);
  const recorded = (field: PolicyField): unknown => goal.prior?.[field];
  const unconfirmed = owned.flatMap(({ field }) =>
    live[field]?.mayBeIncomplete && listOf(recorded(field))[0] ? field : [],
  );
  const entries = owned.map(({ field, isSingle }) => {
    const found = live[field];
    if (!found || unconfirmed.includes(field)) return [field, recorded(field)];
    return [field, isSingle ? (found[0] ?? (goal.args[field] === false ? false : undefined)) : [...found]];
  });
  return { args: Object.fromEntries(entries), unconfirmed };
}
