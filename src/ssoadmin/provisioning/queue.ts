import type { Aws, Listing } from "../../aws/client/aws";
import { perAccount } from "../../aws/client/shared";
import { accountLabel } from "../../organizations/labels";
import { skippedAmong, skipReason } from "../../organizations/skipped-accounts";
import { SECOND } from "../../reconcile/time/duration";
import { inParallel } from "../../reconcile/time/in-parallel";
import { retry } from "../../reconcile/time/retry";
import { Semaphore } from "../../reconcile/time/semaphore";
import { listAssignmentsIn } from "../api/assignments";
import { RequestFailedError, type RequestStatus } from "../api/request-failed-error";
import { requestProvisioning } from "../api/requests";
import { listAccounts } from "../api/sets";
import { keepsOldCopy, leftOut } from "../model/set";
import type { Need, ProvisionStep } from "./plan";
import type { SetActivity } from "./set-activity";
import type { WriteLog } from "./write-log";

const OPEN_REQUESTS = 3;
const MOST_ACCOUNTS_IN_ONE_REQUEST = 3500;
/** Account by account, a cause that all accounts share should still fail the run in seconds. */
const ENOUGH_FAILURES = 10;
/** Batching: how long the set must have been left alone, in milliseconds. A provisioning goes before a first assignment. */
const QUIET = { beforeProvisioning: 100, beforeFirstAssignment: 200, withEditsDue: 400, afterFailure: SECOND };

const openRequestsOf = perAccount(() => new Semaphore(OPEN_REQUESTS, "waiting for other provisioning to finish"));

interface Verdict {
  /** Whether it covered every account, or only those listed as stale. */
  scope: "all" | "stale";
  failures: RequestFailedError[];
  /** When AWS received its last request, by AWS's clock. */
  sentAt?: number;
}

/** One pass of provisioning over a set's accounts. */
export interface ProvisioningRun extends Verdict {
  /** Ticks of the queue. */
  began: number;
  ended: number;
  /** The write log's counts when it began. It carries all those edits. */
  edits: number;
  changes: number;
}

/**
 * Provisions one set on behalf of all its resources, one run at a time:
 *
 *     IDLE ──asked, and no run will do──> COLLECTING ──the set's writes have ended──┐
 *      ^                                     ^                                      v
 *      │                                     │ raced a removal,        ┌───── ALL ACCOUNTS
 *      │                                     │ or the set has changed  │            │ a skipped account,
 *      ├───────────── conclusive ───────── FAILED <────────────────────┤            v or too many
 *      └────────────────────────────────── SUCCEEDED <─────────────────┴── ACCOUNT BY ACCOUNT
 */
export class ProvisioningQueue {
  /** Puts events in order, which a clock is too coarse for. */
  #ticks = 0;
  #lastRun?: ProvisioningRun;
  readonly #turn = new Semaphore(1, "waiting for the set's earlier provisioning to finish");

  constructor(
    private readonly arn: string,
    private readonly activity: SetActivity,
    private readonly writes: WriteLog,
  ) {}

  get hasSucceeded(): boolean {
    return this.#lastRun?.failures.length === 0;
  }

  get hasFailed(): boolean {
    return !!this.#lastRun?.failures.length;
  }

  /** Resolves to a conclusive run that serves the step. */
  provision(aws: Aws, step: ProvisionStep): Promise<ProvisioningRun> {
    let inconclusive: unknown;
    const attempt = async (number: number): Promise<ProvisioningRun> => {
      const run = await this.#joinOrStart(aws, step, number > 1 ? "new change" : step.need);
      const [failure] = run.failures;
      if (!failure) return run;
      if (step.besideDeletes) await this.activity.settle(aws.deadline, QUIET.afterFailure);
      if (failure.kind === "lost race" || this.writes.changes > run.changes) throw (inconclusive = failure);
      return run;
    };
    return retry(aws, attempt, (error) =>
      error === inconclusive ? { waitingFor: "waiting to provision again", longestPause: SECOND } : undefined,
    );
  }

  /** One provisioning request, for one account or for all. */
  request(aws: Aws, accountId?: string): Promise<RequestStatus> {
    return openRequestsOf(aws).run(aws, () =>
      this.writes.write(aws, () => requestProvisioning(aws, this.arn, accountId)),
    );
  }

  /** Holds back a new set's first assignment while policies are arriving: until then they need no provisioning. */
  beforeAssigning({ deadline }: Aws): Promise<void> {
    return this.activity.debounce(deadline, QUIET.beforeFirstAssignment, () => this.writes.facts.isUnassigned);
  }

  #joinOrStart(aws: Aws, step: ProvisionStep, need: Need): Promise<ProvisioningRun> {
    const arrived = ++this.#ticks;
    const serves = (run: ProvisioningRun): boolean => {
      if (need === "heal") return run.ended > arrived && [step.scope, "all"].includes(run.scope);
      const isCurrent = run.failures.length === 0 && run.edits === this.writes.facts.edits;
      return run.scope === "all" && (run.began > arrived || (need === "earlier change" && isCurrent));
    };
    return this.#turn.run(aws, async () => {
      if (this.#lastRun && serves(this.#lastRun)) return this.#lastRun;
      // A set that has no accounts yet needs no request, unless its first assignment gets ahead during this wait.
      const isWorthWaiting = (): boolean => step.besideCreates && !this.writes.facts.isUnassigned;
      await this.activity.debounce(aws.deadline, QUIET.withEditsDue, isWorthWaiting);
      // An assignment that is under way may give a new account the set as it was before the change.
      await this.activity.settle(aws.deadline, QUIET.beforeProvisioning);
      const start = { began: ++this.#ticks, edits: this.writes.facts.edits, changes: this.writes.changes };
      const verdict = await this.#allAccounts(aws, step.ignoreAccountIds, need === "heal" ? step.scope : "all");
      return (this.#lastRun = { ...verdict, ...start, ended: ++this.#ticks });
    });
  }

  async #allAccounts(aws: Aws, ignored: string[], scope: Verdict["scope"]): Promise<Verdict> {
    const accountIds = await this.#accounts(aws, "all");
    // An empty list may lag behind an assignment, so it is believed only of a set that this command made.
    if (accountIds.length === 0 && this.writes.facts.isUnassigned) return { scope: "all", failures: [] };

    if (accountIds.length <= MOST_ACCOUNTS_IN_ONE_REQUEST && !accountIds.some((id) => skipReason(aws, ignored, id))) {
      const status = await this.request(aws);
      const failure = RequestFailedError.of(status);
      if (!failure?.accountId || !(await this.#skips(aws, ignored, failure.accountId))) {
        return { scope: "all", failures: failure ? [failure] : [], sentAt: status.CreatedDate?.getTime() };
      }
    }
    // A request for all accounts may stop at the first bad one, and its one reason may hide others.
    const listed = scope === "all" ? accountIds : await this.#accounts(aws, "stale");
    // The list may lag behind this command's own assignments.
    const targets = scope === "all" ? [...new Set([...listed, ...this.writes.assignedAccounts])] : listed;
    return { scope, ...(await this.#accountByAccount(aws, ignored, targets)) };
  }

  async #accountByAccount(aws: Aws, ignored: string[], accountIds: string[]): Promise<Omit<Verdict, "scope">> {
    const failures: RequestFailedError[] = [];
    let sentAt: number | undefined;
    await inParallel(accountIds, 2 * OPEN_REQUESTS, async (accountId) => {
      if (failures.length >= ENOUGH_FAILURES) return;
      if (skipReason(aws, ignored, accountId)) return void (await this.#skips(aws, ignored, accountId));
      const status = await this.writes.withRoleLock(aws, accountId, async () => {
        // Provisioning an account that has lost its last assignment would bring its role back.
        const isEmpty =
          this.writes.hasUnassignedIn(accountId) && (await listAssignmentsIn(aws, this.arn, accountId)).length === 0;
        return isEmpty ? undefined : this.request(aws, accountId);
      });
      sentAt = status?.CreatedDate?.getTime() ?? sentAt;
      const failure = RequestFailedError.of(status, accountId);
      if (failure && failure.kind !== "lost race" && !(await this.#skips(aws, ignored, accountId)))
        failures.push(failure);
    });
    return { failures, sentAt };
  }

  #accounts(aws: Aws, which: "all" | "stale"): Promise<Listing<string>> {
    return this.activity.read(which, true, () => listAccounts(aws, this.arn, which));
  }

  /** Whether the account is closed or ignored. If so, warns that it is left out. */
  async #skips(aws: Aws, ignored: string[], accountId: string): Promise<boolean> {
    const { [accountId]: reason } = await skippedAmong(aws, ignored, [accountId]);
    if (reason) aws.report.warn(leftOut(accountLabel(aws, accountId), reason, keepsOldCopy(this.arn)).summary);
    return reason !== undefined;
  }
}
