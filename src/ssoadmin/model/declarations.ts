import { ALL, UNRESOLVED, type Declaration, type Declared, type Thing } from "../../reconcile/declarations";
import { boundary, customer, inline, managed, type PolicyKind } from "./policy-kinds";

/* What the resources of a run declare about a permission set. */

export const scopes = {
  /** By the policy's key. The value is the policy. */
  policies: (setArn: string, { field }: Pick<PolicyKind<never>, "field">): string => `${setArn} ${field}`,
  /** The customer managed policies that the program wants in use, as a policy or as the boundary. */
  references: (setArn: string): string => `${setArn} references`,
  /** Those that the program had lately, by the history in checked inputs. */
  formerReferences: (setArn: string): string => `${setArn} former references`,
  /** By the assignment's key. */
  assignments: (setArn: string): string => `${setArn} assignments`,
  /** Those that a resource has made for another one, or left to it, and that the other may therefore take. */
  offers: (setArn: string): string => `${setArn} offers`,
  /** The principals that an `AccountAssignments` names. */
  principals: (setArn: string): string => `${setArn} principals`,
};

/** The set itself, which only a `PermissionSet` declares. */
export function theSet(setArn: string): Thing {
  return { scope: setArn, key: "set" };
}

/** Whether the program has the set itself. */
export function hasSet(others: Declared, setArn: string): boolean {
  return others.owner(theSet(setArn)) === "me" || others.others(setArn, "set").length > 0;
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
  return className === "PermissionSet" ? [theSet(setArn)] : [];
}
