import type { Aws } from "../../aws/client/aws";
import { Failure } from "../../reconcile/failure";
import { ensure } from "../../reconcile/memo";
import { Semaphore } from "../../reconcile/time/semaphore";
import { explainDenial } from "../api/management-account";
import { assignmentIn, principalKey, type Assignment, type Principal } from "../model/assignment";
import type { SetFacts } from "../model/set";
import type { SetActivity } from "./set-activity";

/** Batching: how long a read waits for edits that are under way, in milliseconds. */
const EDITS_BESIDE = 250;

/** Every write of a command to one permission set passes through here, so that a plan can go by what has been done. */
export class WriteLog {
  #isNew = false;
  #isEdited = false;
  #edits = 0;
  #openEdits = 0;
  #removals = 0;
  readonly #detached = new Set<string>();
  /** By the principal's key. */
  readonly #assigned = new Map<string, { principal: Principal; accountIds: Set<string> }>();
  /** The assignments that are under way, and the accounts in which one has failed. */
  readonly #assigning = new Map<Promise<void>, string>();
  readonly #failedIn = new Set<string>();
  readonly #unassignedIn = new Set<string>();
  readonly #roleLocks = new Map<string, Semaphore>();

  constructor(
    private readonly arn: string,
    private readonly activity: SetActivity,
  ) {}

  get facts(): Omit<SetFacts, "label"> {
    const isUnassigned = this.#isNew && this.#assigned.size === 0;
    return { isUnassigned, edits: this.#edits, detached: [...this.#detached] };
  }

  /** This command made the set, which therefore has no assignments but those in this log. */
  get isNew(): boolean {
    return this.#isNew;
  }

  /** This command has begun to change the set, which is then reason enough for an account to be out of date. */
  get isEdited(): boolean {
    return this.#isEdited;
  }

  /** Grows with each write that may have removed the cause of a failed provisioning. */
  get changes(): number {
    return this.#edits + this.#removals;
  }

  /** The accounts in which this command has made an assignment, or is making one. */
  get assignedAccounts(): string[] {
    return [...this.#assigned.values()].flatMap(({ accountIds }) => [...accountIds]);
  }

  /** Those that this command has made or is making there; `undefined` if there is none, and none has failed. */
  assignedIn(accountId: string): Assignment[] | undefined {
    const sent = [...this.#assigned.values()].filter(({ accountIds }) => accountIds.has(accountId));
    if (sent.length === 0 && !this.#failedIn.has(accountId)) return undefined;
    return sent.map(({ principal }) => assignmentIn(accountId, principal));
  }

  /** Whether this command has removed an assignment there, which may have been the last. */
  hasUnassignedIn(accountId: string): boolean {
    return this.#unassignedIn.has(accountId);
  }

  created(): void {
    this.#isNew = true;
  }

  /** A write that does not reach the accounts, such as one of tags. */
  write<T>(aws: Aws, work: () => Promise<T>, targetId?: string): Promise<T> {
    return this.activity.write(work).catch((error: unknown) => explainDenial(aws, this.arn, error, targetId));
  }

  /** A write that leaves the set's accounts out of date. `detaches` names the policy that it takes off. */
  async edit(aws: Aws, work: () => Promise<unknown>, detaches?: string): Promise<void> {
    this.#isEdited = true;
    this.#openEdits++;
    try {
      await this.write(aws, () => work().finally(() => this.#edits++));
      if (detaches) this.#detached.add(detaches);
    } catch (error) {
      if (detaches && Failure.from(error).mayHaveLanded) this.#detached.add(detaches);
      throw error;
    } finally {
      this.#openEdits--;
    }
  }

  /** Lets edits that are under way end, so that one read can confirm them all. */
  async afterEdits({ deadline }: Aws): Promise<void> {
    const until = deadline.clock.now() + EDITS_BESIDE;
    while (this.#openEdits > 0 && deadline.clock.now() < until) await deadline.clock.sleep(10);
  }

  async assign(aws: Aws, assignment: Assignment, work: () => Promise<void>): Promise<void> {
    const { accountId } = assignment;
    const sent = ensure(this.#assigned, principalKey(assignment), () => ({
      principal: assignment,
      accountIds: new Set<string>(),
    }));
    sent.accountIds.add(accountId);
    const request = this.write(aws, work, accountId).catch((error: unknown) => {
      this.failedIn(accountId);
      if (!Failure.from(error).mayHaveLanded) sent.accountIds.delete(accountId);
      throw error;
    });
    this.#assigning.set(request, accountId);
    await request.finally(() => this.#assigning.delete(request));
  }

  /** A request for an assignment there has failed, or may have. */
  failedIn(accountId: string): void {
    this.#failedIn.add(accountId);
  }

  /** Whether an assignment has failed there. AWS may have ended one that is under way, so it waits to hear of those. */
  async hasFailedIn(accountId: string): Promise<boolean> {
    await Promise.allSettled([...this.#assigning].flatMap(([request, id]) => (id === accountId ? [request] : [])));
    return this.#failedIn.has(accountId);
  }

  unassign<T>(aws: Aws, assignment: Assignment, work: () => Promise<T>): Promise<T> {
    const { accountId } = assignment;
    this.#unassignedIn.add(accountId);
    this.#assigned.get(principalKey(assignment))?.accountIds.delete(accountId);
    return this.write(aws, () => work().finally(() => this.#removals++), accountId);
  }

  /** For work that may delete the set's role in that account, or would bring a deleted one back. */
  withRoleLock<T>(aws: Aws, accountId: string, work: () => Promise<T>): Promise<T> {
    const make = (): Semaphore => new Semaphore(1, `waiting for other work in account ${accountId}`);
    return ensure(this.#roleLocks, accountId, make).run(aws, work);
  }
}
