import { ALL, type Claim, type Declared } from "../../reconcile/declarations";
import { changeOf, hasProvisioning, scopes, theSet } from "../model/declarations";
import { mayLimit } from "../model/policy-effects";
import { customer, includes, POLICY_KINDS, type LivePolicies, type PolicyKind } from "../model/policy-kinds";
import { droppedEntry, entryOf, parseEntry, recordOf, unknownEntry, type FullRecord } from "../model/policy-record";
import { logicalName } from "../model/targeting";
import type { Part } from "./goal";

/* What a set would carry into an account that neither the program nor the stack's record of its policies accounts for. */

export interface HandEdit {
  /** Reads after the set's name: `gained the managed policy ...`. */
  says: string;
  /** The program declares what should be there instead, so a refresh undoes it. */
  isOwned: boolean;
  /** The other resources that will undo it or stop over it, or that may turn out to declare it. */
  owners: Claim[];
  /**
   * - `in doubt`: it may be the work of an owner, which only that one can tell.
   * - `pending`: a limit that is not known ever to have been attached. Only healing is held back for that.
   */
  standing: "certain" | "in doubt" | "pending";
}

/** All that is known of one kind of a set's policies. */
interface Evidence extends FullRecord {
  kind: PolicyKind<unknown>;
  /** The entries that are on the set. */
  live: string[];
  /** Those that this resource or another declares. */
  known: string[];
  /** The policies that this resource has by its state, and is not about to attach again. */
  held: unknown[];
  claims: Claim[];
  /** The claims of the resources whose arguments are not known yet. */
  unresolved: Claim[];
  /** A resource owns all of the kind. */
  isOwned: boolean;
  /** Whether the stack is taking the policy with that key off. */
  isLeaving(key: string): boolean;
  /** Whether the claim's resource will still look at the set in this run. */
  isToCome(claim: Claim): boolean;
}

/**
 * `carried` is the set as it will be provisioned. With `isResuming`, an earlier run may have failed before a limit's
 * create, which this run will make unless it is targeted.
 */
export function handEdits(
  { setArn, parts }: { setArn: string; parts: Part[] },
  carried: LivePolicies,
  others: Declared,
  isResuming = false,
): HandEdit[] {
  const record = recordOf(setArn, others);
  if (!record || hasProvisioning(others, setArn)) return [];
  const [set] = others.others(setArn, theSet(setArn).key);

  return POLICY_KINDS.flatMap((kind) => {
    const [policies, scope] = [carried[kind.field], scopes.policies(setArn, kind)];
    const claims = others.others(scope);
    const part = parts.find((each) => each.kind === kind);
    // The set answers for a kind that it is changing, unless it is handing that over. Only a preview gets here before it has.
    const isChanging = others.others(setArn, changeOf(setArn, kind).key).some(({ stage }) => stage !== "failed");
    const isHandedOver = !claims.some(({ by }) => by === set?.by) && (claims.length > 0 || !!part);
    if (!policies || (isChanging && !isHandedOver)) return [];

    const { wanted = [], recorded = [], dropped = [], action } = part ?? {};
    const values = [...wanted, ...claims.flatMap(({ value }) => (value === undefined ? [] : [value]))];
    const evidence: Evidence = {
      ...record,
      expected: isResuming && !record.isTargeted ? [] : record.expected,
      kind,
      claims,
      held: action === "enforce" ? [] : wanted.filter((policy) => includes(kind, recorded, policy)),
      live: policies.map((policy) => entryOf(kind, policy)),
      known: values.map((policy) => entryOf(kind, policy)),
      unresolved: claims.filter(({ key, value }) => key !== ALL && value === undefined),
      isOwned: others.owner({ scope, key: ALL }) === "me" || claims.some(({ key }) => key === ALL),
      isLeaving: (key) =>
        others.owner({ scope: scopes.replaced(setArn, kind), key }) !== "nobody" ||
        (dropped.includes(key) && !claims.some((claim) => claim.key === key)),
      // The set comes before all its other resources, so by now it has done whatever it will.
      isToCome: ({ by, stage }) => by !== set?.by && stage !== "failed",
    };
    const gains = gained(evidence);
    if (policies.mayBeIncomplete || (kind.isSingle && gains.length > 0)) return gains;
    return [...gains, ...lostDeclared(evidence), ...lostUnresolved(evidence), ...lostUndeclared(evidence)];
  });
}

function gained(evidence: Evidence): HandEdit[] {
  const { kind, live, known, declared, seen, claims, unresolved, isOwned, isLeaving, isToCome } = evidence;
  const accepted = new Set([...known, ...declared, ...seen]);
  if (accepted.has(unknownEntry(kind))) return [];
  // The record does not say what a resource with late arguments had before. Its state will.
  const isLate = ({ by, stage }: Claim): boolean =>
    stage === "announced" && declared.includes(unknownEntry(kind, logicalName(by)));
  const mayExplain = [...unresolved, ...claims.filter(isLate)];
  const owners = mayExplain.length > 0 ? mayExplain : claims.filter(({ key }) => key === ALL).filter(isToCome);
  // It may be a secret of theirs.
  const named = (key: string): string => (unresolved.length > 0 ? "a policy" : kind.describe(key));
  return live
    .filter((entry) => !accepted.has(entry))
    .map((entry) => parseEntry(entry).key)
    .filter((key) => !isLeaving(key))
    .map((key) => ({
      says: kind.isSingle ? `had ${kind.describe(key)} added or changed` : `gained ${named(key)}`,
      isOwned,
      owners,
      standing: mayExplain.length > 0 ? "in doubt" : "certain",
    }));
}

function lostDeclared({ kind, live, held, claims, seen, expected, isToCome }: Evidence): HandEdit[] {
  const isMissing = (policy: unknown): boolean =>
    policy !== undefined && mayLimit(kind, policy) && !live.includes(entryOf(kind, policy));
  const lost = (key: string) => ({ says: `lost ${kind.describe(key)}`, isOwned: true });
  function standingOf(claim: Claim): HandEdit["standing"] {
    const entry = entryOf(kind, claim.value);
    if (!isToCome(claim) || seen.includes(entry)) return "certain";
    // Only a boundary or a `Deny` that is in state is sure to have been created before the set's other resources.
    if (expected.includes(entry)) return kind.isSingle && claim.stage !== "planned" ? "certain" : "in doubt";
    return expected.includes(unknownEntry(kind, logicalName(claim.by))) ? "in doubt" : "pending";
  }
  return [
    ...held
      .filter(isMissing)
      .map((policy): HandEdit => ({ ...lost(kind.keyOf(policy)), owners: [], standing: "certain" })),
    ...claims
      .filter(({ value }) => isMissing(value))
      .map((claim) => ({ ...lost(claim.key), owners: [claim].filter(isToCome), standing: standingOf(claim) })),
  ];
}

/** Which limit such a resource declares is not known. It is missing if one in the record is, or if none is left for it. */
function lostUnresolved(evidence: Evidence): HandEdit[] {
  const { kind, live, known, declared, seen, expected, unresolved: owners } = evidence;
  if (owners.length === 0 || !(kind === customer || (kind.isSingle && live.length === 0))) return [];
  const hadOne = owners.filter(({ by }) => expected.includes(unknownEntry(kind, logicalName(by))));
  const isShort = live.filter((entry) => !known.includes(entry)).length < hadOne.length;
  const standing = isShort || goneOf([...seen, ...declared], evidence).length > 0 ? "in doubt" : "pending";
  return [
    {
      says: `lost ${kind.isSingle ? kind.describe("") : "a customer managed policy"}`,
      isOwned: true,
      owners,
      standing,
    },
  ];
}

function lostUndeclared(evidence: Evidence): HandEdit[] {
  const { kind, declared, seen, isOwned } = evidence;
  const mayHaveRemoved = (entry: string): boolean =>
    entry.startsWith(unknownEntry(kind)) || entry === droppedEntry(kind);
  if (isOwned || declared.some(mayHaveRemoved)) return [];
  const undeclared = seen.filter((entry) => !declared.includes(entry));
  return goneOf(undeclared, evidence).map((key) => ({
    says: `lost ${kind.describe(key)}`,
    isOwned,
    owners: [],
    standing: "certain",
  }));
}

/** The keys of the limits among the entries that the set lacks, and that no resource is known to declare or to remove. */
function goneOf(entries: string[], { kind, live, known, isLeaving }: Evidence): string[] {
  return entries
    .filter((entry) => !live.includes(entry) && !known.includes(entry))
    .map(parseEntry)
    .filter((each) => each.kind === kind && each.effect === "limit" && !isLeaving(each.key))
    .map(({ key }) => key);
}
