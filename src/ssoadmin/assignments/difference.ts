import type { Declared } from "../../reconcile/declarations";
import { AssignmentSet, keyOf, principalKey, type Assignment } from "../model/assignment";
import { scopes, theAssignment, type AssignmentClaim } from "../model/declarations";
import { OwnedAssignments } from "../model/owned-assignments";
import type { Goal, Lists, Seen, State } from "./types";

/** The net effect of bringing the resource into line. Each assignment is in one list at most. */
export interface Difference {
  add: Assignment[];
  /** Declared ones that exist and are not its own: those that it may take, and those that it may not. */
  adopt: Assignment[];
  refuse: Assignment[];
  /** Declared ones in accounts that are closed or ignored. */
  skip: Assignment[];
  remove: Assignment[];
  /** Those that it would remove, and that AWS clearly has no longer. */
  gone: Assignment[];
  /** Its own that another resource declares instead. */
  leave: Assignment[];
  /** Those that it would remove, if it were known that no other resource declares them. */
  disputed: Assignment[];
  /** Those that it may or may not remove, depending on its own arguments that are not known yet. */
  undecided: Assignment[];
  /** Those of deleted principals, whose removal would take the run past `maxRemovals`. */
  postpone: Assignment[];
  /** Those that AWS has refused to remove in an account that is closed or ignored. */
  abandon: Assignment[];
  /** Those that it kept for a resource that the program no longer has. */
  unclaimed: Assignment[];
}

export type Known = Pick<Seen, "targets" | "listed" | "skipped" | "closed" | "sent" | "drift" | "takenOver" | "mayLag">;

export function differenceOf(goal: Goal, state: State, seen: Known, others: Declared): Difference {
  const owned = new OwnedAssignments(state);
  return { ...additions(goal, owned, seen, others), ...removals(goal, state, owned, seen, others) };
}

function additions(
  { args, adopt: mayAdopt, predecessor }: Goal,
  owned: OwnedAssignments,
  seen: Known,
  others: Declared,
): Pick<Difference, "add" | "adopt" | "refuse" | "skip"> {
  const { declared, frozen, withheld } = seen.targets;
  const wanted = declared.all.filter(
    (each) => !owned.exists(each) && !frozen.has(principalKey(each)) && !withheld?.losses.has(each),
  );
  const [skip, reachable] = split(wanted, ({ accountId }) => !!seen.skipped[accountId]);

  // AWS accepts the request for an assignment that exists, which gives a verdict on one that may still be under way.
  const isDeletedFirst = predecessor?.isDeletedFirst && predecessor.args.permissionSetArn === args.permissionSetArn;
  const ofThisRun = new AssignmentSet([
    ...(seen.sent ?? []),
    ...(isDeletedFirst ? new OwnedAssignments(predecessor.state).all : []),
  ]);
  const [existing, add] = split(
    reachable,
    (each) => !!isListed(seen, each) && !owned.owns(each) && !ofThisRun.has(each),
  );

  const isGivenUp = (each: Assignment): boolean =>
    [scopes.offers, scopes.leaving].some(
      (scope) => others.others(scope(args.permissionSetArn), keyOf(each)).length > 0,
    );
  const [adopt, refuse] = split(
    existing,
    (each) => mayAdopt || !!args.exclusive || owned.shared.has(each) || isGivenUp(each),
  );
  return { add, adopt, refuse, skip };
}

function removals(
  goal: Goal,
  { progress }: State,
  owned: OwnedAssignments,
  seen: Known,
  others: Declared,
): Omit<Difference, "add" | "adopt" | "refuse" | "skip"> {
  const { permissionSetArn: setArn, exclusive, maxRemovals = Infinity } = goal.args;
  const { targets, skipped } = seen;
  const unlisted = new AssignmentSet(seen.mayLag ? [] : seen.drift?.unlisted);
  const isUndeclared = (each: Assignment): boolean => !targets.declared.has(each) && !targets.withheld?.gains.has(each);
  const isAnothers = (each: Assignment): boolean => others.owner(theAssignment(setArn, each)) === "other";
  const isStray = (each: Assignment): boolean => isUndeclared(each) && !isAnothers(each) && !unlisted.has(each);

  const [leave, own] = split(owned.all.filter(isUndeclared), isAnothers);
  const foreign = (exclusive && goal.intent !== "absent" ? (seen.takenOver ?? owned.foreign.all) : []).filter(
    (each) => isStray(each) && !skipped[each.accountId] && isListed(seen, each) !== false,
  );
  const { dropped, unclaimed } = fateOfShared(goal, sharedWith(goal, owned, others).filter(isStray), others);

  const [undecided, decided] = split([...own, ...dropped, ...foreign], targets.mayDeclare);
  const isNobodys = (each: Assignment): boolean => others.owner(theAssignment(setArn, each)) !== "unknown";
  const refused = new AssignmentSet(progress?.refusals?.flatMap(({ assignment }) => assignment ?? []));
  const isGone = (each: Assignment): boolean => !seen.mayLag && isListed(seen, each) === false && !refused.has(each);
  const [gone, certain] = split(decided, (each) => isGone(each) && isNobodys(each));
  const isOverLimit = goal.intent !== "absent" && revocations(seen, certain).length > maxRemovals;
  const [postpone, due] = split(certain, (each) => isOverLimit && targets.deleted.has(principalKey(each)));
  const [nobodys, disputed] = split(due, isNobodys);
  const [abandon, remove] = split(nobodys, (each) => refused.has(each) && !!skipped[each.accountId]);
  return { remove, gone, leave, disputed, undecided, postpone, abandon, unclaimed };
}

/**
 * Those that one resource kept for another, and that nobody declares any more. The one that names the principal has then
 * dropped them before it came to hold them. Whichever of the two the engine reaches last knows that, and removes them.
 */
function fateOfShared(
  { intent, args }: Goal,
  shared: Assignment[],
  others: Declared,
): Record<"dropped" | "unclaimed", Assignment[]> {
  if (intent === "absent" || args.exclusive) return { dropped: shared, unclaimed: [] };
  const setArn = args.permissionSetArn;
  const dropped = (each: Assignment): boolean => {
    const principal = { scope: scopes.principals(setArn), key: principalKey(each) };
    return others.owner(principal) === "me" || others.others(principal.scope, principal.key)[0]!.stage !== "announced";
  };
  const unheld = shared.filter((each) => others.hasProgram && !others.others(scopes.leaving(setArn), keyOf(each))[0]);
  const [named, unclaimed] = split(unheld, (each) => isNamed(setArn, each, others));
  return { dropped: named.filter(dropped), unclaimed };
}

function isNamed(setArn: string, principal: Assignment, others: Declared): boolean {
  return others.owner({ scope: scopes.principals(setArn), key: principalKey(principal) }) !== "nobody";
}

/** What the resource keeps for others, and what others keep of the principals that it names. */
export function sharedWith({ args }: Goal, owned: OwnedAssignments, others: Declared): Assignment[] {
  const setArn = args.permissionSetArn;
  const offered = others
    .others(scopes.offers(setArn))
    .map(({ value }) => (value as AssignmentClaim).assignment)
    .filter(
      (each) =>
        !owned.owns(each) && others.owner({ scope: scopes.principals(setArn), key: principalKey(each) }) === "me",
    );
  return [...owned.shared.all, ...offered];
}

/** What is left in a closed account gives nobody access, so its removal does not count. */
export function revocations({ closed }: Pick<Seen, "closed">, assignments: Assignment[]): Assignment[] {
  return assignments.filter(({ accountId }) => !closed.includes(accountId));
}

/** `undefined` where it is not known. */
export function isListed({ listed }: Pick<Lists, "listed">, assignment: Assignment): boolean | undefined {
  const key = keyOf(assignment);
  return listed[assignment.accountId]?.some((each) => keyOf(each) === key);
}

export function split<T>(items: T[], test: (item: T) => boolean): [passed: T[], others: T[]] {
  const parts: [T[], T[]] = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return parts;
}
