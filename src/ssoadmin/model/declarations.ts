import { ALL, UNRESOLVED, type Declaration, type Declared, type Thing } from "../../reconcile/declarations";
import { ensure } from "../../reconcile/memo";
import { keyOf, type Assignment } from "./assignment";
import { boundary, customer, inline, managed, POLICY_KINDS, type PolicyKind } from "./policy-kinds";

/* What the resources of a run declare about a permission set. */

export const scopes = {
  /** The sets of an instance, by their names. */
  setNames: (instanceArn: string): string => `${instanceArn} sets`,
  /** By the policy's key. The value is the policy. */
  policies: (setArn: string, { field }: Pick<PolicyKind<never>, "field">): string => `${setArn} ${field}`,
  /** The customer managed policies that the program wants in use, as a policy or as the boundary. */
  references: (setArn: string): string => `${setArn} references`,
  /** Those that the program had lately, by the history in checked inputs. */
  formerReferences: (setArn: string): string => `${setArn} former references`,
  /** The logical names, as of the last run, of the set's resources that the engine has reached in this one. */
  reached: (setArn: string): string => `${setArn} reached`,
  /** The policies that an attachment has replaced, and that wait for their delete. */
  replaced: (setArn: string, { field }: Pick<PolicyKind<never>, "field">): string => `${setArn} replaced ${field}`,
  /** The value is a `PolicyRecord`. */
  record: (setArn: string): string => `${setArn} record`,
  /** The set's `AccountAssignments`, by their logical names. */
  assigners: (setArn: string): string => `${setArn} assigners`,
  /** By the assignment's key. The value is an `AssignmentClaim`. */
  assignments: (setArn: string): string => `${setArn} assignments`,
  /** The assignments and policies that a resource has made for another one, or left to it, and that the other may therefore take. */
  offers: (setArn: string): string => `${setArn} offers`,
  /** Those that a resource has in its state and no longer declares. */
  leaving: (setArn: string): string => `${setArn} leaving`,
  /** The principals that an `AccountAssignments` names. */
  principals: (setArn: string): string => `${setArn} principals`,
};

/** The set itself, which only a `PermissionSet` declares. */
export function theSet(setArn: string): Thing {
  return { scope: setArn, key: "set" };
}

/** A set that has yet to be made. Its policies are declared under a made-up ARN. */
export interface NewSet {
  arn: string;
  name: string;
}

/** In a preview, the `NewSet` of the resource with that create marker. */
export function theNewSet(marker: string): Thing {
  return { scope: "new sets", key: marker };
}

export function newSetOf(others: Declared, marker: string): NewSet | undefined {
  const { scope, key } = theNewSet(marker);
  return others.others(scope, key)[0]?.value as NewSet | undefined;
}

/** Whether the program has the set itself. */
export function hasSet(others: Declared, setArn: string): boolean {
  return others.owner(theSet(setArn)) === "me" || others.others(setArn, "set").length > 0;
}

/** What a set declares when this run writes its argument of that kind. */
export function changeOf(setArn: string, { field }: Pick<PolicyKind<never>, "field">): Thing {
  return { scope: setArn, key: `change of ${field}` };
}

/** What a `Provisioning` declares: that the set is to be pushed as it stands. */
export function theProvisioning(setArn: string): Thing {
  return { scope: setArn, key: "provisioning" };
}

export function hasProvisioning(others: Declared, setArn: string): boolean {
  return others.owner(theProvisioning(setArn)) !== "nobody";
}

/** Whether the program gives the set policies through resources other than the set. */
export function hasAttachments(others: Declared, setArn: string): boolean {
  const [set] = others.others(setArn, "set");
  return POLICY_KINDS.some((kind) => others.others(scopes.policies(setArn, kind)).some(({ by }) => by !== set?.by));
}

/** A policy that the set's own argument has let go of. */
export function offerOf(setArn: string, { field }: Pick<PolicyKind<never>, "field">, key: string): Thing {
  return { scope: `${scopes.offers(setArn)} of ${field}`, key };
}

export function theAssignment(setArn: string, assignment: Assignment): Thing {
  return { scope: scopes.assignments(setArn), key: keyOf(assignment) };
}

export interface AssignmentClaim {
  assignment: Assignment;
  /** The resource's state says that it exists. */
  isHeld: boolean;
  /** Its principal or account is a secret, which no other resource may print or store. */
  isSecret?: boolean;
}

/** By account, what the other resources declare, unless they have failed without making it. */
export function assignmentsOfOthers(others: Declared, setArn: string): Map<string, AssignmentClaim[]> {
  const byAccount = new Map<string, AssignmentClaim[]>();
  for (const { value, stage } of others.others(scopes.assignments(setArn))) {
    const claim = value as AssignmentClaim | undefined;
    if (claim && (claim.isHeld || stage !== "failed"))
      ensure(byAccount, claim.assignment.accountId, () => []).push(claim);
  }
  return byAccount;
}

/** With `isExclusive`, the set is to have no other policy of that kind. */
export function policyDeclarations<P>(
  setArn: string,
  kind: PolicyKind<P>,
  policies: readonly P[],
  isExclusive: boolean,
): Declaration[] {
  const scope = scopes.policies(setArn, kind);
  const own = policies.flatMap((policy): Declaration[] => {
    const [key, needed] = [kind.keyOf(policy), kind.needs?.(policy)];
    const what = kind.describe(key);
    const single = !isExclusive && !kind.isSingle && { unique: { what: `${what} of ${setArn}` }, member: what };
    return [
      { scope, key, value: policy, ...single },
      ...(needed ? [{ scope: scopes.references(setArn), key: needed }] : []),
    ];
  });
  const all = isExclusive ? `the \`${kind.field}\`` : kind.isSingle && kind.describe("");
  return all ? [{ scope, key: ALL, unique: { what: `${all} of ${setArn}` } }, ...own] : own;
}

/** What a resource's class alone says of what it declares. */
export function unresolvedDeclarations(setArn: string, className: string): Declaration[] {
  const someOf = (scope: string): Thing => ({ scope, key: UNRESOLVED });
  const references = someOf(scopes.references(setArn));
  if (className.startsWith("ManagedPolicy")) return [someOf(scopes.policies(setArn, managed))];
  if (className.startsWith("CustomerManagedPolicy")) return [someOf(scopes.policies(setArn, customer)), references];
  if (className.startsWith("AccountAssignment")) return [someOf(scopes.assignments(setArn))];
  // A set has room for one of these, so it is clear which one the resource stands for.
  if (className === "PermissionSetInlinePolicy") return [{ scope: scopes.policies(setArn, inline), key: "inline" }];
  if (className === "PermissionsBoundaryAttachment")
    return [{ scope: scopes.policies(setArn, boundary), key: "boundary" }, references];
  if (className === "Provisioning") return [theProvisioning(setArn)];
  return className === "PermissionSet" ? [theSet(setArn)] : [];
}
