import { ALL, UNRESOLVED, type Claim, type Declared } from "../../reconcile/declarations";
import { scopes } from "./declarations";
import { boundary, customer, includes, inline, type LivePolicies, type PolicyKind } from "./policy-kinds";

/*
 * A reference to a customer managed policy is broken when an account lacks that policy. Provisioning and assigning then
 * fail there. After a failure the engine runs no delete, so a program could never drop such a reference, unless the
 * resource that meets it clears the way.
 */

/** What a failed request said. AWS's reason may lack the policy's path, or the whole ARN. */
export interface Refusal {
  kind: string;
  policy?: string;
}

export interface BrokenReference {
  /** The path and name of the policy. */
  needs: string;
  /** How the set holds it. */
  kind: PolicyKind<unknown>;
  key: string;
  /**
   * - `declared`: by this resource, or by one that the engine has reached.
   * - `announced`: by one that the engine has yet to reach.
   * - `dropped`: the program had it lately, and no longer does.
   * - `foreign`: the program is not known to have had it.
   */
  standing: "declared" | "announced" | "dropped" | "foreign";
}

/** The kinds that may limit access, and so have to be read before a reference is detached. */
export const LIMITING_KINDS = [customer, inline, boundary] as PolicyKind<unknown>[];

/** The set's references that explain the refusals. Empty unless they explain them all. */
export function brokenReferences(
  setArn: string,
  live: LivePolicies,
  refusals: Refusal[],
  others: Declared,
): BrokenReference[] {
  const explains = (needs: string, { kind, policy = "" }: Refusal): boolean =>
    kind === "missing policy" && (policy.lastIndexOf("/") > 0 ? needs === policy : needs.endsWith(policy));
  const broken = referencesIn(live).filter(({ needs }) => refusals.some((refusal) => explains(needs, refusal)));
  if (!refusals.every((refusal) => broken.some(({ needs }) => explains(needs, refusal)))) return [];
  return broken.map((reference) => ({ ...reference, standing: standingOf(setArn, reference.needs, others) }));
}

export function referencesIn(live: LivePolicies): Omit<BrokenReference, "standing">[] {
  return LIMITING_KINDS.flatMap((kind) =>
    (live[kind.field] ?? []).flatMap((policy) => {
      const needs = kind.needs?.(policy);
      return needs ? { needs, kind, key: kind.keyOf(policy) } : [];
    }),
  );
}

/**
 * Whether another resource has yet to put on a policy that may limit access. A dropped reference may still work in the
 * other accounts, so it stays until whatever takes its place is there.
 */
export function isLimitPending(setArn: string, live: LivePolicies, others: Declared): boolean {
  return LIMITING_KINDS.some((kind) =>
    others
      .others(scopes.policies(setArn, kind))
      .some(({ key, value }) => key !== ALL && (value === undefined || !includes(kind, live[kind.field] ?? [], value))),
  );
}

/** The logical names of resources that this run has dropped, and whose references the program had only as outputs. */
export function droppedUnresolved(setArn: string, others: Declared): string[] {
  const names = others.others(scopes.formerReferences(setArn), UNRESOLVED).map(({ value }) => String(value));
  // One that has only been given plain values, or another name by an alias, is not deleted.
  return names.filter((name) => others.others(scopes.reached(setArn), name).length === 0);
}

function standingOf(setArn: string, key: string, others: Declared): BrokenReference["standing"] {
  const reference = { scope: scopes.references(setArn), key };
  const claims = others.others(reference.scope, key);
  if (others.owner(reference) === "me" || claims.some(({ stage }) => stage !== "announced")) return "declared";
  if (claims.length > 0) return "announced";

  const former = { scope: scopes.formerReferences(setArn), key };
  // The delete of an exclusive list detaches nothing, so its references are dropped only while the program has a list.
  const list = { scope: scopes.policies(setArn, customer), key: ALL };
  const counts = ({ value: wasListed }: Claim): boolean => !wasListed || others.owner(list) !== "nobody";
  return others.owner(former) === "me" || others.others(former.scope, key).some(counts) ? "dropped" : "foreign";
}
