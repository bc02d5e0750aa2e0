import { ALL, UNRESOLVED, type Claim, type Declared } from "../../reconcile/declarations";
import type { Blocked, Wait } from "../../reconcile/plan";
import { LAG } from "../../reconcile/time/lag";
import { changeOf, hasProvisioning, scopes, theSet } from "../model/declarations";
import { mayLimit } from "../model/policy-effects";
import { customer, POLICY_KINDS, type LivePolicies, type PolicyKind } from "../model/policy-kinds";
import { entryOf, parseEntry, recordOf, unknownEntry, type FullRecord } from "../model/policy-record";
import type { SetFacts } from "../model/set";
import { logicalName, targeting } from "../model/targeting";
import type { Part } from "./goal";

/* What a set would carry into an account that neither the program nor the stack's record of its policies accounts for. */

export interface HandEdit {
  /** Reads after the set's name: `gained the managed policy ...`. */
  says: string;
  /** The program declares what should be there instead, so a refresh undoes it. */
  isOwned: boolean;
  /** Another resource that will undo it or stop over it, or that may turn out to declare it. */
  owner?: Claim;
  /** It may just as well be that resource's own work, done or yet to come. */
  isInDoubt?: boolean;
}

/** `carried` is the set as it will be provisioned. With `isResuming`, an earlier run may have failed before a limit's create. */
export function handEdits(
  { setArn, parts }: { setArn: string; parts: Part[] },
  carried: LivePolicies,
  others: Declared,
  isResuming = false,
): HandEdit[] {
  const record = recordOf(setArn, others);
  if (!record || hasProvisioning(others, setArn)) return [];
  const trusted = isResuming ? { ...record, expected: [] } : record;
  return POLICY_KINDS.flatMap((kind) => {
    const [live, part] = [carried[kind.field], parts.find((each) => each.kind === kind)];
    // The set answers for a kind that it is changing. Only a preview gets here before it has.
    const isChanging = others.others(setArn, changeOf(setArn, kind).key).length > 0;
    return live && !isChanging ? editsOfKind(setArn, kind, live, part, trusted, others) : [];
  });
}

function editsOfKind(
  setArn: string,
  kind: PolicyKind<unknown>,
  live: NonNullable<LivePolicies[keyof LivePolicies]>,
  part: Part | undefined,
  { declared, expected, seen }: FullRecord,
  others: Declared,
): HandEdit[] {
  const scope = scopes.policies(setArn, kind);
  const claims = others.others(scope);
  // The set comes before all its other resources, so by now it has done whatever it will.
  const [set] = others.others(setArn, theSet(setArn).key);
  const toCome = (claim: Claim | undefined): Claim | undefined =>
    claim?.by === set?.by || claim?.stage === "failed" ? undefined : claim;
  const unresolved = claims.find(({ key, value }) => key !== ALL && value === undefined);
  // The record does not say what a resource with late arguments had before. Its state will.
  const isLate = ({ by, stage }: Claim): boolean =>
    stage === "announced" && declared.includes(unknownEntry(kind, logicalName(by)));
  const mayAccount = unresolved ?? claims.find(isLate);
  const isOwned = others.owner({ scope, key: ALL }) === "me" || claims.some(({ key }) => key === ALL);
  const resolved = claims.filter(({ value }) => value !== undefined);
  const { wanted = [], dropped = [] } = part ?? {};
  const entries = live.map((policy) => entryOf(kind, policy));
  const isReplaced = (key: string): boolean =>
    others.owner({ scope: scopes.replaced(setArn, kind), key }) !== "nobody" || dropped.includes(key);

  const known = [...wanted, ...resolved.map(({ value }) => value)].map((policy) => entryOf(kind, policy));
  const accepted = new Set([...known, ...declared, ...seen]);
  // An inline policy or boundary that is handed to another resource stays as it is until that one writes its own.
  const successor = kind.isSingle && dropped.length > 0 ? toCome(resolved[0]) : undefined;
  const gained = entries
    .filter((entry) => !accepted.has(entry) && !accepted.has(unknownEntry(kind)))
    .filter((entry) => successor || !isReplaced(parseEntry(entry).key))
    .map((entry): HandEdit => {
      const what = kind.describe(parseEntry(entry).key);
      const says = kind.isSingle ? `had ${what} added or changed` : `gained ${what}`;
      const owner = mayAccount ?? successor ?? toCome(claims.find(({ key }) => key === ALL));
      return { says, isOwned, owner, isInDoubt: !!(mayAccount ?? successor) };
    });
  if (live.mayBeIncomplete || (kind.isSingle && gained.length > 0)) return gained;

  const lost = (key: string): string => `lost ${kind.describe(key)}`;
  const isMissing = (policy: unknown): boolean => mayLimit(kind, policy) && !entries.includes(entryOf(kind, policy));
  const own = part?.action === "enforce" ? [] : wanted.filter(isMissing);
  const theirs = resolved
    .filter(({ value }) => isMissing(value))
    .map((claim): HandEdit => {
      const entry = entryOf(kind, claim.value);
      // Only a boundary or a `Deny` is sure to have been created before the set's other resources.
      const wasOn = claim.by === set?.by || seen.includes(entry) || (kind.isSingle && expected.includes(entry));
      const isInDoubt = !wasOn || claim.stage === "planned";
      return { says: lost(claim.key), isOwned: true, owner: toCome(claim), isInDoubt };
    });
  const mayHaveRemoved = isOwned || declared.some((entry) => entry.startsWith(unknownEntry(kind)));
  const foreign = seen
    .filter((entry) => !mayHaveRemoved && ![entries, known, declared].some((list) => list.includes(entry)))
    .map(parseEntry)
    .filter((each) => each.kind === kind && each.effect === "limit" && !isReplaced(each.key));
  const mayBeMissing = unresolved && (kind === customer || (kind.isSingle && live.length === 0));
  return [
    ...gained,
    ...own.map((policy) => ({ says: lost(kind.keyOf(policy)), isOwned: true })),
    ...theirs,
    ...foreign.map(({ key }) => ({ says: lost(key), isOwned: false })),
    ...(mayBeMissing ? [{ says: lost(UNRESOLVED), isOwned: true, owner: unresolved, isInDoubt: true }] : []),
  ];
}

/**
 * Stands in place of the step that would spread them. If each is another resource's to undo, this waits for that,
 * except in the set itself, on which those resources depend.
 */
export function stopOver(
  edits: HandEdit[],
  setArn: string,
  label: string,
  others: Declared,
  hints: string[] = [],
): Blocked | Wait {
  const summary =
    `Permission set ${label} was changed outside the stack and not provisioned since: it ` +
    `${edits.map(({ says }) => says).join(", and ")}. Going on would copy that to its accounts.`;
  const owners = edits.every(({ owner }) => owner) ? edits.map(({ owner }) => owner!.by) : [];
  const refresh = `pulumi up --refresh${owners.length > 0 ? ` ${targeting(owners)}` : ""}`;
  const undo = edits.every(({ isOwned }) => isOwned)
    ? `To undo it, run \`${refresh}\`.`
    : "To undo it, change the set back in AWS, then run `pulumi up` again.";
  const keep = "To keep it, change the program to match, or add a `Provisioning`, which pushes the set as it stands.";
  const hint = [`${undo} ${keep}`, ...hints].join("\n");
  if (owners.length === 0 || others.owner(theSet(setArn)) === "me")
    return { kind: "blocked", summary, hint, last: true };
  const limit = { key: "hand edits", ms: LAG.engine, reason: summary };
  return { kind: "wait", summary: "waiting for another resource to undo a change by hand", limit, hint, last: true };
}

/** Whether the set, or one of its policy resources, has failed in this command. */
export function hasAnyFailed(setArn: string, others: Declared): boolean {
  const ofPolicies = POLICY_KINDS.flatMap((kind) => others.others(scopes.policies(setArn, kind)));
  return [...others.others(setArn, theSet(setArn).key), ...ofPolicies].some(({ stage }) => stage === "failed");
}

/** For a resource that only assigns. A new role is a copy of the set as it stands, so that would spread them too. */
export function stopOverNewRoles(
  setArn: string,
  { set, carried = {} }: { set: SetFacts; carried?: LivePolicies },
  others: Declared,
): Blocked | Wait | undefined {
  const edits = handEdits({ setArn, parts: [] }, carried, others).filter(({ isInDoubt }) => !isInDoubt);
  return edits.length > 0 ? stopOver(edits, setArn, set.label, others) : undefined;
}
