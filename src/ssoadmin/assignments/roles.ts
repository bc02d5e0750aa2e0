import type { Declared } from "../../reconcile/declarations";
import { accountsIn, AssignmentSet, byAccount, keyOf, type Assignment } from "../model/assignment";
import { assignmentsOfOthers, scopes, theSet, type AssignmentClaim } from "../model/declarations";
import { OwnedAssignments } from "../model/owned-assignments";
import { isListed, type Difference } from "./difference";
import type { Lists, Seen, State } from "./types";

/*
 * An account that loses its last assignment loses the set's role, and gets it back under another ARN. So that assignment
 * is removed only after a new one is there: one of the resource's own, or else one that another resource declares.
 */

export interface Roles {
  /** Where a new assignment keeps the role: that one, and the removal that has to wait for it. */
  kept: { by: Assignment; isForOther: boolean; last: Assignment }[];
  /** The removals that wait for another resource to make a secret assignment itself. */
  waiting: Assignment[];
  /** Accounts that lose the role, and those that may, because their assignments could not be read. */
  lost: string[];
  unchecked: string[];
}

/** The accounts that lose an assignment, and keep none that the resource has. */
export function accountsAtRisk(
  state: State,
  seen: Pick<Seen, "listed" | "skipped" | "drift">,
  difference: Difference,
): string[] {
  const { remove, disputed, adopt, refuse } = difference;
  if (remove.length + disputed.length === 0) return [];
  const owned = new OwnedAssignments(state);
  const going = new AssignmentSet([...remove, ...disputed, ...(seen.drift?.lost ?? [])]);
  const staying = owned.all.filter((each) => owned.exists(each) && !going.has(each) && isListed(seen, each) !== false);
  const safe = new Set(accountsIn([...staying, ...adopt, ...refuse]));
  return accountsIn([...remove, ...disputed]).filter((id) => !safe.has(id) && !seen.skipped[id]);
}

/**
 * Those of the accounts whose role only an assignment would keep that has failed, or that was skipped because the set
 * failed. A removal meets that if it was under way by then, or under `--continue-on-error`.
 */
export function accountsWithoutSuccessor(setArn: string, accountIds: string[], others: Declared): string[] {
  if (accountIds.length === 0) return [];
  const hasSetFailed = others.others(setArn, theSet(setArn).key).some(({ stage }) => stage === "failed");
  const [missed, held] = [new Set<string>(), new Set<string>()];
  for (const { value, stage } of others.others(scopes.assignments(setArn))) {
    const claim = value as AssignmentClaim | undefined;
    if (claim?.isHeld) held.add(claim.assignment.accountId);
    else if (claim && (hasSetFailed || stage === "failed")) missed.add(claim.assignment.accountId);
  }
  return accountIds.filter((id) => missed.has(id) && !held.has(id));
}

/** `remove` is all that is to go from the accounts that are `atRisk`, and `add` is what the resource assigns. */
export function rolesAfter(
  setArn: string,
  atRisk: string[],
  { add, remove }: Pick<Difference, "add" | "remove">,
  lists: Lists,
  others: Declared,
): Roles {
  const roles: Roles = { kept: [], waiting: [], lost: [], unchecked: [] };
  if (atRisk.length === 0) return roles;
  const [additions, removals, theirs] = [byAccount(add), byAccount(remove), assignmentsOfOthers(others, setArn)];
  const going = new AssignmentSet(remove);
  const stays = (each: Assignment): boolean =>
    !going.has(each) && !others.others(scopes.leaving(setArn), keyOf(each))[0];

  for (const accountId of atRisk.toSorted()) {
    const [there, declared = []] = [lists.listed[accountId], theirs.get(accountId)];
    const last = removals.get(accountId)?.find((each) => isListed(lists, each) !== false);
    if (!last || (there ? there.some(stays) : declared.some(({ isHeld }) => isHeld))) continue;
    // One that its resource holds and AWS does not list was revoked by hand, and stays so.
    const coming = declared.filter(({ isHeld }) => !isHeld);
    const [own, other] = [additions.get(accountId)?.[0], coming.find(({ isSecret }) => !isSecret)?.assignment];
    if (own ?? other) roles.kept.push({ by: (own ?? other)!, isForOther: !own, last });
    else if (coming.length > 0) roles.waiting.push(last);
    else if (there) roles.lost.push(accountId);
    else if (lists.unanswered.includes(accountId)) roles.unchecked.push(accountId);
  }
  return roles;
}
