import type { PermissionSet } from "@aws-sdk/client-sso-admin";
import { perAccount } from "../../aws/client/shared";
import type { Aws, Listing } from "../../aws/client/aws";
import { absent } from "../../aws/errors";
import type { AwsEnv, AwsOperation } from "../../aws/resource";
import type { Tags } from "../../aws/tags";
import { skipReason, skips } from "../../organizations/skipped-accounts";
import { SECOND } from "../../reconcile/time/duration";
import { Failure } from "../../reconcile/failure";
import { inParallel } from "../../reconcile/time/in-parallel";
import { ensure } from "../../reconcile/memo";
import { retry } from "../../reconcile/time/retry";
import { Semaphore } from "../../reconcile/time/semaphore";
import { listAssignments } from "../api/assignments";
import { explainDenial } from "../api/management-account";
import { policyApi } from "../api/policies";
import { RequestFailedError, type RequestStatus } from "../api/request-failed-error";
import { requestProvisioning } from "../api/requests";
import { describeSet, listAccounts, listTags } from "../api/sets";
import type { Assignment } from "../model/assignment";
import type { PolicyKind } from "../model/policy-kinds";
import { SetActivity } from "./set-activity";

const OPEN_REQUESTS = 3;
const MOST_ACCOUNTS_IN_ONE_REQUEST = 3500;
/** Account by account, a cause that all accounts share should still fail the run in seconds. */
const ENOUGH_FAILURES = 10;
/** How long the set must have been left alone, in milliseconds. A provisioning goes before a first assignment. */
const QUIET = { beforeProvisioning: 100, beforeFirstAssignment: 200, withEditsDue: 400, afterFailure: SECOND };

/** One pass of provisioning over a set's accounts. */
export interface ProvisioningRun {
  /** Ticks of the coordinator. The run carries every edit that was made before it began. */
  began: number;
  ended: number;
  /** Whether it covered every account, or only those listed as stale. */
  scope: "all" | "stale";
  failures: RequestFailedError[];
  /** The set is new and in no account, so nothing was sent. */
  isEmpty?: true;
  /** When AWS received its last request, by AWS's clock. */
  sentAt?: number;
}

/**
 * Why a provisioning is needed, which decides whose run will do.
 * - `new change`: one over all accounts that begins from now on.
 * - `earlier change`, from a command before this one: also one that has succeeded with the set as it stands.
 * - `heal`: any that has yet to end.
 */
export type Need = "new change" | "earlier change" | "heal";

class Coordinators extends Map<string, PermissionSetCoordinator> {
  readonly openRequests = new Semaphore(OPEN_REQUESTS, "waiting for other provisioning to finish");
}

const coordinatorsOf = perAccount(() => new Coordinators());

/**
 * What all resources of a command do to one permission set goes through here. It shares their reads, orders their
 * writes, and provisions on behalf of them all, one run at a time:
 *
 *     IDLE ──asked, and no run will do──> COLLECTING ──the set's writes have ended──┐
 *      ^                                     ^                                      v
 *      │                                     │ raced a removal,        ┌───── ALL ACCOUNTS
 *      │                                     │ or the set has changed  │            │ a skipped account,
 *      ├───────────── conclusive ───────── FAILED <────────────────────┤            v or too many
 *      └────────────────────────────────── SUCCEEDED <─────────────────┴── ACCOUNT BY ACCOUNT
 */
export class PermissionSetCoordinator {
  /** Once it is known. It never changes. */
  name?: string;
  /** If this command made the set: the accounts that it has sent an assignment for. No other can have one yet. */
  assignedIn?: Set<string>;
  /** The accounts in which the command's latest read found no assignment of the set. */
  readonly foundUnassigned = new Set<string>();

  /** The policies that this command has detached, as they are named in a message. */
  readonly detached = new Set<string>();
  /** A boundary or a `Deny` that this command has failed to put on the set. */
  missingLimit?: string;

  /** This command has begun to change the set, which is then reason enough for an account to be out of date. */
  isEdited = false;
  /** The attachments that the engine has planned and has yet to start. It may have no room for them, or never start them. */
  readonly editsDue = new Set<string>();
  /** Assignments that wait for a broken reference to leave the set. Whoever provisions it next makes them. */
  readonly deferred: ((operation: AwsOperation) => Promise<void>)[] = [];

  /** Puts events in order, which a clock is too coarse for. */
  private ticks = 0;
  private editedAt = 0;
  private unassignedAt = 0;
  /** Accounts in which this command has removed an assignment, which may have been the last. */
  private readonly unassignedIn = new Set<string>();
  private readonly roleLocks = new Map<string, Semaphore>();
  private readonly turn = new Semaphore(1, "waiting for the set's earlier provisioning to finish");
  private lastRun?: ProvisioningRun;

  private constructor(
    readonly arn: string,
    private readonly activity: SetActivity,
    /** For the look-ups that explain a denial. */
    private readonly aws: Aws,
  ) {}

  static of(aws: Aws, arn: string): PermissionSetCoordinator {
    const { connection, deadline } = aws;
    const make = (): PermissionSetCoordinator =>
      new PermissionSetCoordinator(arn, new SetActivity(deadline.clock), aws.withoutStatus());
    return ensure(coordinatorsOf(aws), arn, make);
  }

  /** This command made the set and has not assigned it, so no account can hold a copy yet. */
  get isUnassigned(): boolean {
    return this.assignedIn?.size === 0;
  }

  async describe(aws: Aws, fresh = true): Promise<PermissionSet | undefined> {
    const set = await this.activity.read("set", fresh, () => describeSet(aws, this.arn));
    this.name ??= set?.Name;
    return set;
  }

  /** For a message, by what is known so far. */
  get label(): string {
    return this.name ? `"${this.name}"` : this.arn;
  }

  /** The set's name in quotes, for a message; its ARN if the name cannot be had. */
  async quotedName(aws: Aws): Promise<string> {
    if (!this.name) await this.describe(aws.withTimeout(5 * SECOND), false).catch(() => undefined);
    return this.label;
  }

  accounts(aws: Aws, which: "all" | "stale", fresh = true): Promise<Listing<string>> {
    return this.activity.read(which, fresh, () => listAccounts(aws, this.arn, which));
  }

  tags(aws: Aws, fresh: boolean): Promise<Tags | null> {
    return this.activity.read("tags", fresh, () => listTags(aws, this.arn));
  }

  assignments(aws: Aws, accountIds: string[]): Promise<Assignment[]> {
    return this.activity.read(`assignments ${accountIds}`, false, () => listAssignments(aws, this.arn, accountIds));
  }

  /** `undefined` if the set is gone. */
  policies<P>(aws: Aws, kind: PolicyKind<P>, fresh = true): Promise<Listing<P> | undefined> {
    return this.activity.read(kind.field, fresh, () => policyApi(kind).list(aws, this.arn).catch(absent));
  }

  /** A write that does not reach the accounts, such as one of tags. */
  write<T>(work: () => Promise<T>, targetId?: string): Promise<T> {
    return this.activity.write(work).catch((error: unknown) => explainDenial(this.aws, this.arn, error, targetId));
  }

  /** A write that leaves the set's accounts out of date. */
  edit<T>(work: () => Promise<T>): Promise<T> {
    this.isEdited = true;
    return this.write(() => work().finally(() => (this.editedAt = ++this.ticks)));
  }

  /** Marks a moment, for `editedSince`. */
  now(): Pick<ProvisioningRun, "began"> {
    return { began: ++this.ticks };
  }

  editedSince({ began }: Pick<ProvisioningRun, "began">): boolean {
    return this.editedAt > began;
  }

  /** Holds back a new set's first assignment while policies are arriving: until then they need no provisioning. */
  beforeAssigning({ deadline }: Aws): Promise<void> {
    return this.activity.debounce(deadline, QUIET.beforeFirstAssignment, () => this.isUnassigned);
  }

  /** Call before granting anything. With `--continue-on-error` the engine goes on after a limit has failed. */
  refuseWithoutLimit(): void {
    if (!this.missingLimit) return;
    throw new Failure(`Attaching ${this.missingLimit} has failed, so nothing more is granted through the set.`, {
      hint: "Fix that failure first.",
    });
  }

  async assigning<T>(accountId: string, work: () => Promise<T>): Promise<T> {
    this.refuseWithoutLimit();
    this.assignedIn?.add(accountId);
    return this.write(work, accountId);
  }

  unassigning<T>(accountId: string, work: () => Promise<T>): Promise<T> {
    this.unassignedIn.add(accountId);
    return this.write(() => work().finally(() => (this.unassignedAt = ++this.ticks)), accountId);
  }

  /** For work that may delete the set's role in that account, or would bring a deleted one back. */
  withRoleLock<T>(aws: Aws, accountId: string, work: () => Promise<T>): Promise<T> {
    const make = (): Semaphore => new Semaphore(1, `waiting for other work in account ${accountId}`);
    return ensure(this.roleLocks, accountId, make).run(aws, work);
  }

  /**
   * Resolves to a conclusive run that serves the caller. With `waitsForPeers`, a failed one is conclusive only once
   * the set has been quiet for a moment, since a delete beside the caller's may be about to remove the cause.
   */
  provision(env: AwsEnv, need: Need, waitsForPeers: boolean): Promise<ProvisioningRun> {
    let inconclusive: unknown;
    const attempt = async (number: number): Promise<ProvisioningRun> => {
      const run = await this.joinOrStart(env, number > 1 ? "new change" : need);
      const [failure] = run.failures;
      if (!failure) return run;
      if (waitsForPeers) await this.activity.settle(env.aws.deadline, QUIET.afterFailure);
      const hasChanged = this.editedSince(run) || this.unassignedAt > run.began;
      if (failure.kind === "lost race" || hasChanged) throw (inconclusive = failure);
      return run;
    };
    return retry(env.aws, attempt, (error) =>
      error === inconclusive ? { waitingFor: "waiting to provision again", longestPause: SECOND } : undefined,
    );
  }

  private joinOrStart(env: AwsEnv, need: Need): Promise<ProvisioningRun> {
    const arrived = ++this.ticks;
    const serves = (run: ProvisioningRun): boolean => {
      if (need === "heal") return run.ended > arrived;
      const isCurrent = run.failures.length === 0 && !this.editedSince(run);
      return run.scope === "all" && (run.began > arrived || (need === "earlier change" && isCurrent));
    };
    return this.turn.run(env.aws, async () => {
      if (this.lastRun && serves(this.lastRun)) return this.lastRun;
      await this.activity.debounce(env.aws.deadline, QUIET.withEditsDue, () => this.editsDue.size > 0);
      // An assignment that is under way may give a new account the set as it was before the change.
      await this.activity.settle(env.aws.deadline, QUIET.beforeProvisioning);
      const began = ++this.ticks;
      const outcome = await this.allAccounts(env, need === "heal" ? "stale" : "all");
      return (this.lastRun = { ...outcome, began, ended: ++this.ticks });
    });
  }

  private async allAccounts(
    env: AwsEnv,
    scope: ProvisioningRun["scope"],
  ): Promise<Omit<ProvisioningRun, "began" | "ended">> {
    const accountIds = await this.accounts(env.aws, "all");
    // An empty list may lag behind an assignment, so it is believed only of a set that this command made.
    if (accountIds.length === 0 && this.isUnassigned) return { scope: "all", failures: [], isEmpty: true };

    if (accountIds.length <= MOST_ACCOUNTS_IN_ONE_REQUEST && !accountIds.some((id) => skipReason(env, id))) {
      const status = await this.request(env.aws);
      const failure = RequestFailedError.of(status);
      if (!failure || !(await this.skips(env, failure.accountId))) {
        return { scope: "all", failures: failure ? [failure] : [], sentAt: status.CreatedDate?.getTime() };
      }
    }
    // A request for all accounts may stop at the first bad one, and its one reason may hide others.
    const targets = scope === "all" ? accountIds : await this.accounts(env.aws, "stale");
    return { scope, ...(await this.accountByAccount(env, targets)) };
  }

  private async accountByAccount(
    env: AwsEnv,
    accountIds: string[],
  ): Promise<Pick<ProvisioningRun, "failures" | "sentAt">> {
    const { aws } = env;
    const failures: RequestFailedError[] = [];
    let sentAt: number | undefined;
    await inParallel(accountIds, 2 * OPEN_REQUESTS, async (accountId) => {
      if (failures.length >= ENOUGH_FAILURES) return;
      if (skipReason(env, accountId)) return void (await this.skips(env, accountId));
      const status = await this.withRoleLock(aws, accountId, async () => {
        // Provisioning an account that has lost its last assignment would bring its role back.
        const isEmpty =
          this.unassignedIn.has(accountId) && (await listAssignments(aws, this.arn, [accountId])).length === 0;
        return isEmpty ? undefined : this.request(aws, accountId);
      });
      sentAt = status?.CreatedDate?.getTime() ?? sentAt;
      const failure = RequestFailedError.of(status, accountId);
      if (failure && failure.kind !== "lost race" && !(await this.skips(env, accountId))) failures.push(failure);
    });
    return { failures, sentAt };
  }

  private async skips(env: AwsEnv, accountId: string | undefined): Promise<boolean> {
    return accountId !== undefined && skips(env, accountId, keepsOldCopy(this.arn));
  }

  /** One provisioning request, for one account or for all. */
  request(aws: Aws, accountId?: string): Promise<RequestStatus> {
    const { openRequests } = coordinatorsOf(aws);
    return openRequests.run(aws, () => this.write(() => requestProvisioning(aws, this.arn, accountId)));
  }
}

export function keepsOldCopy(setArn: string): string {
  return `it keeps its old copy of ${setArn}`;
}
