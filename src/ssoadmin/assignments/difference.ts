import { checkDrift } from "../../aws/client/reader";
import type { AwsOperation } from "../../aws/resource";
import { Organization } from "../../organizations/organization";
import { skippedAmong, skipReason } from "../../organizations/skipped-accounts";
import { idOnSet } from "../model/arns";
import { accountsIn, principalKey, type Assignment } from "../model/assignment";
import type { OwnedAssignments } from "../model/owned-assignments";
import type { PermissionSetCoordinator } from "../provisioning/coordinator";
import type { Args } from "./args";
import type { Listed } from "./listing";
import type { Peers } from "./peers";
import type { Targets } from "./targets";

/** What the parts of one operation on an `AccountAssignments` work with. */
export interface Scope {
  operation: AwsOperation<Args>;
  set: PermissionSetCoordinator;
  owned: OwnedAssignments;
  peers: Peers;
}

/** The net effect of bringing the resource into line. Each assignment is in one list at most. */
export interface Difference {
  add: Assignment[];
  /** Declared ones that exist and are not its own: those that it may take, and those that it may not. */
  adopt: Assignment[];
  refuse: Assignment[];
  /** Declared ones in accounts that are closed or ignored. */
  skip: Assignment[];
  remove: Assignment[];
  /** Those that it may or may not remove, depending on what is not known yet. */
  undecided: Assignment[];
  /** Its own that another resource declares instead. */
  handOver: Assignment[];
  /** Those of deleted principals, whose removal would take the run past `maxRemovals`. */
  postpone: Assignment[];
  /** Those that it kept for another resource, of which nothing has been seen in this run. */
  unclaimed: Assignment[];
}

/**
 * `look` says how to find out whether an addition exists already: from a fresh read, as far as a preview can afford,
 * or not at all. `listed` holds what has been read so far, and gains what is read here.
 */
export async function differenceOf(
  scope: Scope,
  targets: Targets,
  listed: Listed,
  look: "fresh" | "budgeted" | "none",
): Promise<Difference> {
  const { operation, owned, peers } = scope;
  const { declared } = targets;
  const { exclusive, maxRemovals = Infinity } = operation.args;
  const isUndeclared = (each: Assignment): boolean => !declared.has(each);

  const [handOver, own] = split(owned.all.filter(isUndeclared), (each) => peers.declare(each));
  const [foreign, shared] = [owned.foreign, owned.shared].map(({ all }) =>
    all.filter((each) => isUndeclared(each) && !peers.declare(each) && !peers.hold(each) && !listed.lacks(each)),
  ) as [Assignment[], Assignment[]];
  // The resource that a shared one was meant for may only be late, unless the run has seen it and it has dropped it.
  const [dropped, unclaimed] = split(shared, (each) => !!exclusive || peers.declarePrincipal(each));
  const wanted = declared.all.filter((each) => !owned.exists(each) && !targets.frozen.has(principalKey(each)));

  const isOverLimit = own.length + dropped.length + foreign.length > maxRemovals;
  await skippedAmong(operation, accountsIn([...wanted, ...foreign, ...(isOverLimit ? [...own, ...dropped] : [])]));
  const isSkipped = ({ accountId }: Assignment): boolean => !!skipReason(operation, accountId);
  const [skip, toAdd] = split(wanted, isSkipped);
  const leaving = [...own, ...dropped, ...foreign.filter((each) => !isSkipped(each))];
  const [undecided, certain] = split(leaving, targets.mayDeclare);
  const isBlocked = revocations(operation, certain).length > maxRemovals;
  const [postpone, remove] = split(certain, (each) => isBlocked && targets.deleted.has(principalKey(each)));

  const existing = await existingAmong(scope, toAdd, listed, look);
  const [adopt, refuse] = split(existing, (each) => mayTake(scope, each));
  const found = new Set(existing);
  const add = toAdd.filter((each) => !found.has(each));
  return { add, adopt, refuse, skip, remove, undecided, handOver, postpone, unclaimed };
}

/** What is left in a closed account gives nobody access, so its removal does not count. */
export function revocations({ aws }: AwsOperation, remove: Assignment[]): Assignment[] {
  return remove.filter(({ accountId }) => !Organization.of(aws).inactiveState(accountId));
}

export function mayTake({ operation, set, owned, peers }: Scope, assignment: Assignment): boolean {
  const { adopt, args, isCreate, resumed, replaced } = operation;
  // The set's ID stays among the replaced ones for as long as the set exists, so it serves only the way back itself.
  const isComingBack = (isCreate || resumed) && replaced.includes(idOnSet(set.arn));
  return adopt || !!args.exclusive || isComingBack || owned.shared.has(assignment) || peers.offers(assignment);
}

async function existingAmong(
  { operation: { aws }, set, owned }: Scope,
  additions: Assignment[],
  listed: Listed,
  look: "fresh" | "budgeted" | "none",
): Promise<Assignment[]> {
  const unowned = additions.filter((each) => !owned.owns(each));
  const unread = accountsIn(additions).filter((id) => !listed.in(id));
  const amongHolders = async (client: typeof aws): Promise<string[]> => {
    const holders = await set.accounts(client, "all", look === "fresh");
    const ids = new Set(holders);
    return unread.filter((id) => holders.mayBeIncomplete || ids.has(id));
  };
  if (unread.length > 0 && look === "fresh") await listed.readSettled(aws, await amongHolders(aws));
  if (unread.length > 0 && look === "budgeted") {
    await checkDrift(aws, async (client) => listed.read(client, await amongHolders(client), false));
  }
  return unowned.filter((each) => listed.has(each));
}

function split<T>(items: T[], test: (item: T) => boolean): [passed: T[], others: T[]] {
  const parts: [T[], T[]] = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return parts;
}
