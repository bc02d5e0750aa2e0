import { createHash, createHmac, randomBytes } from "node:crypto";
import { hidesAccounts, hidesPrincipals } from "../assignments/labels";
import type { Assignment } from "../model/assignment";
import type { Effect } from "../model/policy-comparison";
import { effectsOf, makesAdmin, type PolicyChange } from "../model/policy-effects";
import { customer, POLICY_KINDS, type PolicyField, type PolicyKind } from "../model/policy-kinds";
import { listOf } from "../permission-set/arguments";

/* What one resource does to one permission set, as plain JSON with no secret in it. */

export const SECRET = "[secret]";

export interface SetChange {
  /** The same for all resources of the set: `keyOfSet`, or for a new set its ID as a peer. */
  set: string;
  /** For the resource that is the set itself. */
  own?: { name: string; fate: "created" | "kept" | "deleted" };
  /** The names of the secret arguments of this resource, and of others that it knows of on the set. */
  secret: string[];
  /** What it has after the run, which no other resource's delete removes. */
  keeps: { policies: Policy[]; assignments: Assignment[] };
  edits: Edit[];
  assigns: Assignment[];
  removes: Assignment[];
  /** Principals that do not exist yet, with the accounts that they are to get. */
  awaited: { who: string; accountIds: string[] }[];
  provisions: boolean;
  /** For people to read, by `principalKey` and by account ID. */
  names: Record<string, string>;
}

export interface Policy {
  field: PolicyField;
  key: string;
  /** Left out where the content is secret, or was not read. */
  isAdmin?: boolean;
}

/** A write to the set. One that changes a setting has no policy. */
export interface Edit {
  attaches?: Policy;
  detaches?: Policy;
  effects: Effect[];
}

export function keyOfSet(arn: string): string {
  return createHash("sha256").update(arn).digest("hex");
}

/** The set has its policies in lists, and an attachment has one under the singular name. */
function argumentsOf({ field }: Pick<PolicyKind<unknown>, "field">): string[] {
  return [...new Set([field, field.replace(/s$/, "")])];
}

export function hidesPolicies(kind: Pick<PolicyKind<unknown>, "field">, secret: ReadonlySet<string>): boolean {
  return argumentsOf(kind).some((name) => secret.has(name));
}

/** The policies among any resource's arguments. */
export function policiesIn(args: Record<string, unknown>): { kind: PolicyKind<unknown>; policy: unknown }[] {
  return POLICY_KINDS.flatMap((kind) =>
    argumentsOf(kind).flatMap((name) => listOf(args[name] ?? undefined).map((policy) => ({ kind, policy }))),
  );
}

export function policyOf(kind: PolicyKind<unknown>, policy: unknown, isSecret: boolean): Policy {
  if (isSecret) return { field: kind.field, key: kind.isSingle ? kind.keyOf(policy) : SECRET };
  return {
    field: kind.field,
    key: kind.keyOf(policy),
    ...(kind !== customer && { isAdmin: makesAdmin(kind, policy) }),
  };
}

export function editOf(change: PolicyChange): Edit {
  const { kind, from, to, isSecret } = change;
  return {
    [to === undefined ? "detaches" : "attaches"]: policyOf(kind, to ?? from, isSecret),
    effects: effectsOf(change),
  };
}

const SALT = randomBytes(32);

/** Stands for a secret ID, so that it can be counted and compared, but not guessed. */
export function masked(id: string): string {
  return `${SECRET} ${createHmac("sha256", SALT).update(id).digest("hex").slice(0, 16)}`;
}

export function maskedAssignment(assignment: Assignment, secret: ReadonlySet<string>): Assignment {
  const { principalType, principalId, accountId } = assignment;
  return {
    principalType,
    principalId: hidesPrincipals(secret) ? masked(principalId) : principalId,
    accountId: hidesAccounts(secret) ? masked(accountId) : accountId,
  };
}
