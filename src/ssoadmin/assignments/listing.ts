import { perIdentity } from "../../aws/client/shared";
import type { Aws, Listing } from "../../aws/client/aws";
import { SECOND } from "../../reconcile/time/duration";
import { inParallel } from "../../reconcile/time/in-parallel";
import { LAG } from "../../reconcile/time/lag";
import { ensure, Memo } from "../../reconcile/memo";
import { listAssignmentsIn, readGroupAssignments } from "../api/assignments";
import { instanceOf } from "../model/arns";
import { accountsIn, assignmentIn, AssignmentSet, toGrants, type Assignment } from "../model/assignment";
import type { Coordinator } from "../provisioning/coordinator";
import type { Lists } from "./types";

/** A group may have far more assignments than the stack has, so a page of its list is read for this many asked about. */
const ASKED_PER_PAGE = 5;
/** How long the first to ask about fewer waits for others to share a page. Diffs come one by one, so none waits later. */
const GATHERING = 10;

/** The command's latest list of each set in each account. */
const accountListingsOf = perIdentity((): { lists: Memo; firstReadAt?: number } => ({ lists: new Memo() }));

const groupListingsOf = perIdentity(() => new Map<string, GroupListing>());

/**
 * A shortcut: a page of a group's own list confirms up to 100 assignments. It never shows that one is absent, so it
 * need not be read to its end, or be readable at all. Its pages are never renewed.
 */
class GroupListing {
  /** The accounts, by set. */
  private readonly listed = new Map<string | undefined, Set<string | undefined>>();
  private asked = 0;
  private next: { NextToken?: string } | undefined = {};
  private gathering?: Promise<void>;
  private reading = Promise.resolve();

  constructor(private readonly group: { InstanceArn: string; PrincipalId: string }) {}

  /** Those of the accounts in which the group is seen to have the set. */
  async confirm(aws: Aws, setArn: string, accountIds: string[]): Promise<string[]> {
    const isListed = (id: string): boolean => !!this.listed.get(setArn)?.has(id);
    this.asked += accountIds.length;
    if (this.asked < ASKED_PER_PAGE) await (this.gathering ??= aws.deadline.clock.sleep(GATHERING));
    await (this.reading = this.reading.then(async () => {
      for (; this.next && this.asked >= ASKED_PER_PAGE && !accountIds.every(isListed); this.asked -= ASKED_PER_PAGE) {
        const query = { ...this.group, ...this.next };
        const page = await readGroupAssignments(aws.withTimeout(5 * SECOND), query).catch(() => undefined);
        for (const each of page?.AccountAssignments ?? [])
          ensure(this.listed, each.PermissionSetArn, () => new Set()).add(each.AccountId);
        this.next = page?.NextToken ? { NextToken: page.NextToken } : undefined;
      }
    }));
    return accountIds.filter(isListed);
  }
}

/** Those of the assignments that their groups' own lists do not show. Not for use after a write. */
async function unconfirmed(aws: Aws, setArn: string, assignments: Assignment[]): Promise<Assignment[]> {
  const confirmed = new AssignmentSet();
  for (const { accountIds, ...principal } of toGrants(assignments)) {
    // A user's list also has what comes through groups, which is not the same thing.
    if (principal.principalType !== "GROUP") continue;
    const group = { InstanceArn: instanceOf(setArn), PrincipalId: principal.principalId };
    const listings = groupListingsOf(aws);
    const listing = ensure(listings, JSON.stringify(group), () => new GroupListing(group));
    for (const accountId of await listing.confirm(aws, setArn, accountIds))
      confirmed.add(assignmentIn(accountId, principal));
  }
  return assignments.filter((assignment) => !confirmed.has(assignment));
}

/** What has been read of one set's assignments, account by account. If a read fails, the others still count. */
export class Listed {
  private readonly byAccount = new Map<string, Assignment[]>();
  private readonly found = new AssignmentSet();
  private readonly asked = new Set<string>();
  /** Accounts whose list AWS left out of its answer, although they may hold the set. */
  readonly unclear = new Set<string>();
  /** `readAll` got an answer without the list of the set's accounts. */
  mayLackAccounts = false;

  constructor(private readonly set: Coordinator) {}

  get all(): Assignment[] {
    return [...this.byAccount.values()].flat();
  }

  get lists(): Lists {
    const listed = Object.fromEntries([...this.byAccount].filter(([id]) => !this.unclear.has(id)));
    return { listed, unanswered: [...this.asked].filter((id) => !listed[id]) };
  }

  /** `undefined` where it is not known. */
  has(assignment: Assignment): boolean | undefined {
    if (this.found.has(assignment)) return true;
    return this.in(assignment.accountId) ? false : undefined;
  }

  /** `undefined` where it is not known. */
  in(accountId: string): Assignment[] | undefined {
    return this.unclear.has(accountId) ? undefined : this.byAccount.get(accountId);
  }

  async read(aws: Aws, accountIds: readonly string[]): Promise<this> {
    const { set } = this;
    const listings = accountListingsOf(aws);
    for (const id of accountIds) this.asked.add(id);
    await inParallel(accountIds, 10, async (accountId) => {
      listings.firstReadAt ??= aws.deadline.clock.now();
      const load = (): Promise<Listing<Assignment>> => listAssignmentsIn(aws, set.arn, accountId);
      const found = await listings.lists[aws.fresh ? "renew" : "get"](`${set.arn} ${accountId}`, load);
      const holders = found.mayBeIncomplete && (await set.accounts(aws, "all"));
      this.unclear[holders && (holders.mayBeIncomplete || holders.includes(accountId)) ? "add" : "delete"](accountId);
      for (const earlier of this.byAccount.get(accountId) ?? []) this.found.delete(earlier);
      for (const assignment of found) this.found.add(assignment);
      this.byAccount.set(accountId, found);
    });
    return this;
  }

  /** Reads every account that holds the set. */
  async readAll(aws: Aws): Promise<this> {
    const accountIds = await this.set.accounts(aws, "all");
    this.mayLackAccounts = !!accountIds.mayBeIncomplete && !this.set.facts.isUnassigned;
    return this.read(aws, accountIds);
  }

  /** Reads once the removals that this command may have begun in the accounts are over. */
  async readSettled(aws: Aws, accountIds: readonly string[]): Promise<this> {
    for (const accountId of accountIds) await this.set.writes.withRoleLock(aws, accountId, async () => undefined);
    return this.read(aws, accountIds);
  }

  /** Reads enough to show which of these are missing, and looks twice for those. Not for use after a write. */
  async verify(aws: Aws, assignments: Assignment[]): Promise<void> {
    const unread = assignments.filter(({ accountId }) => !this.byAccount.has(accountId));
    await this.read(aws, accountsIn(await unconfirmed(aws, this.set.arn, unread)));
    const missing = assignments.filter((each) => this.has(each) === false);
    if (missing.length === 0) return;
    const sinceFirst = aws.deadline.clock.now() - accountListingsOf(aws).firstReadAt!;
    await aws.deadline.pause(Math.max(0, LAG.assignmentList - sinceFirst));
    await this.read(aws.cached(false), accountsIn(missing));
  }

  /** Whether it was looked for and not seen, be the answer clear or not. */
  lacks(assignment: Assignment): boolean {
    return this.byAccount.has(assignment.accountId) && !this.found.has(assignment);
  }
}

/** `undefined` if AWS's answer leaves it open. */
export async function readIsListed(aws: Aws, set: Coordinator, assignment: Assignment): Promise<boolean | undefined> {
  return (await new Listed(set).read(aws, [assignment.accountId])).has(assignment);
}
