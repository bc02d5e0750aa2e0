import { skipReason, skips } from "../../organizations/skipped-accounts";
import type { Write } from "../../reconcile/plan";
import { SECOND } from "../../reconcile/time/duration";
import { ADOPTION_HINT, Failure } from "../../reconcile/failure";
import { ensure } from "../../reconcile/memo";
import { RequestFailedError } from "../api/request-failed-error";
import { AssignmentSet, byAccount, keyOf, type Assignment } from "../model/assignment";
import { roleNotices } from "./access-diff";
import type { Labels } from "./assignment-labels";
import { assignOrDefer, deferRemoval } from "./deferral";
import { mayTake, type Difference, type Scope } from "./difference";
import { Listed } from "./listing";
import type { Patience } from "./peers";
import { unassign } from "./writes";

export const GETS_NONE = "it gets no new assignment";

/** The engine plans one resource at a time, and the run fails if this wait is in vain, so it can be long. */
const BEFORE_REFUSING = 30 * SECOND;

export type Work = Pick<Difference, "add" | "adopt" | "refuse" | "remove" | "handOver">;

/**
 * The writes of an `AccountAssignments`, each of which notes its outcome in what the resource owns.
 *
 * An account that loses its last assignment loses the role, and gets it back under another name. So a removal first
 * sees to it that something else is there: an addition of its own, or one that another resource is about to make.
 */
export class Changes {
  private readonly additions: Map<string, Assignment[]>;
  private readonly removals: AssignmentSet;
  private readonly attempts = new Map<string, Promise<void>>();
  private readonly heldBack = new Map<string, Promise<Assignment | undefined>>();
  /** By account, an addition that a later step of the run is to make. */
  private readonly deferred = new Map<string, Assignment>();
  private readonly waitForPeers: Patience;
  private readonly waitForOffer: Patience;

  /** `safeAccounts` keep an assignment in any case. A delete has none: it comes after all that could save a role. */
  constructor(
    private readonly scope: Scope,
    private readonly work: Work,
    private readonly labels: Labels,
    private readonly safeAccounts?: ReadonlySet<string>,
  ) {
    this.additions = byAccount(work.add);
    this.removals = new AssignmentSet(work.remove);
    this.waitForPeers = scope.peers.patience();
    this.waitForOffer = scope.peers.patience(BEFORE_REFUSING);
  }

  get all(): Write[] {
    const { add, adopt, refuse, remove, handOver } = this.work;
    const { owned } = this.scope;
    return [
      ...adopt.map((each) => this.write("adopt the assignment of", each, async () => owned.set(each, true))),
      ...add.map((each) => this.write("assign", each, () => this.add(each))),
      ...refuse.map((each) => this.write("assign", each, () => this.refuse(each))),
      ...remove.map((each) => ({
        ...this.write("remove", each, () => this.remove(each)),
        record: () => owned.owns(each) && owned.set(each, false),
      })),
      ...handOver.map((each) => this.write("hand over the assignment of", each, () => this.handOver(each))),
    ];
  }

  private write(verb: string, assignment: Assignment, work: () => Promise<void>): Write {
    const summary = `${verb} ${this.labels.assignment(assignment)}`;
    const { add, adopt, refuse, remove, handOver } = this.work;
    // Among several, the loop says which write each failure belongs to.
    const isAlone = add.length + adopt.length + refuse.length + remove.length + handOver.length === 1;
    const run = async (): Promise<"final"> => {
      await work().catch((error: unknown) => {
        const failure = Failure.from(error);
        throw isAlone
          ? new Failure(`Could not ${summary}: ${failure.message}`, { hint: failure.hint, cause: failure })
          : failure;
      });
      return "final";
    };
    return { kind: "write", key: keyOf(assignment), summary, run };
  }

  private add(assignment: Assignment): Promise<void> {
    const { operation, owned } = this.scope;
    return ensure(this.attempts, keyOf(assignment), async () => {
      try {
        owned.set(assignment, await this.assign(assignment));
      } catch (error) {
        if (Failure.from(error).mayHaveLanded) owned.set(assignment, false);
        if (!(
          error instanceof RequestFailedError &&
          (await skips(operation, assignment.accountId, GETS_NONE, this.labels.account(assignment.accountId)))
        ))
          throw error;
      }
    });
  }

  /** False if it is deferred. */
  private async assign(assignment: Assignment): Promise<boolean> {
    const outcome = await assignOrDefer(this.scope.operation, this.scope.set, assignment);
    if (outcome === "deferred") this.deferred.set(assignment.accountId, assignment);
    return outcome === "assigned";
  }

  /** The resource whose state vouches for it may be a moment behind. */
  private async refuse(assignment: Assignment): Promise<void> {
    const { scope } = this;
    await this.waitForOffer(() => mayTake(scope, assignment) || scope.peers.havePlanned);
    if (!mayTake(scope, assignment))
      throw new Failure("It already exists, made elsewhere or by a run that was killed.", { hint: ADOPTION_HINT });
    scope.owned.set(assignment, true);
  }

  private async remove(assignment: Assignment): Promise<void> {
    const { operation, set, owned } = this.scope;
    const { accountId } = assignment;
    if (this.safeAccounts && !(await this.isOursToRemove(assignment))) return;
    const heldBack = await ensure(this.heldBack, accountId, () => this.saveRole(accountId));
    if (heldBack && keyOf(heldBack) === keyOf(assignment)) {
      const [successor, label] = [this.deferred.get(accountId), this.labels.assignment(assignment)];
      if (!successor)
        throw new Failure("It was held back, since the account would lose its role until the new assignment is made.");
      deferRemoval(set, assignment, successor, label);
      return operation.report.warn(
        `To keep the role, ${label} is revoked only once that step has made the assignment.`,
      );
    }
    const outcome = await unassign(operation, set, assignment);
    if (outcome === "spared" && this.safeAccounts) await this.handOver(assignment);
    else owned.delete(assignment);
  }

  /** One that it kept for another resource may have become that one's, which shows once the engine has reached it. */
  private async isOursToRemove(assignment: Assignment): Promise<boolean> {
    const { operation, owned, peers } = this.scope;
    await this.waitForPeers(() => !peers.areUnknown);
    if (!owned.shared.has(assignment) || operation.args.exclusive) return true;
    await this.waitForPeers(() => peers.havePlannedFor(assignment));
    if (peers.havePlannedFor(assignment)) return !peers.hold(assignment);
    if (!peers.limitRemovalsOf(assignment)) return true;
    operation.report.warn(
      `The removal of ${this.labels.assignment(assignment)} is left to the resource that names this principal, because ` +
        "of its `maxRemovals`. If that resource does not list the removal, take its `maxRemovals` out for one run.",
    );
    return false;
  }

  /** It stays in this resource's state until the other one has it, since the engine may never get to that one. */
  private async handOver(assignment: Assignment): Promise<void> {
    const { owned, peers } = this.scope;
    owned.delete(assignment);
    owned.shared.add(assignment);
    peers.offer(assignment);
    await this.waitForPeers(() => peers.hold(assignment));
  }

  /** Resolves to the one removal that has to be held back in the account, if any. */
  private async saveRole(accountId: string): Promise<Assignment | undefined> {
    const { operation, set, owned, peers } = this.scope;
    if (this.safeAccounts?.has(accountId) ?? true) return undefined;
    const own = this.additions.get(accountId) ?? [];
    await Promise.any(own.map((each) => this.add(each))).catch(() => undefined);
    if (own.some((each) => owned.exists(each)) || skipReason(operation, accountId)) return undefined;
    if (own.length === 0 && !peers.needRole(accountId)) return undefined;

    const there = (await new Listed(set).read(operation.aws, [accountId])).in(accountId);
    const staying = there?.filter((each) => !this.removals.has(each) && !peers.remove(each)) ?? [];
    if (staying.some((each) => peers.declare(each))) return undefined;
    if (peers.needRole(accountId)) await this.waitForPeers(() => peers.additionsIn(accountId).length > 0);
    const theirs = peers.additionsIn(accountId);
    for (const assignment of theirs) if (await this.addForPeer(assignment)) return undefined;

    const last = (there ?? this.work.remove).find((each) => each.accountId === accountId && this.removals.has(each));
    if (staying.length > 0 || !last) return undefined;
    if (own.length + theirs.length > 0) return last;
    for (const { summary } of roleNotices(this.labels, { certain: [accountId] })) operation.report.warn(summary);
    return undefined;
  }

  /** The other resource may not start before this one has ended. If this fails, it will report that itself. */
  private async addForPeer(assignment: Assignment): Promise<boolean> {
    const { operation, owned, peers } = this.scope;
    peers.offer(assignment);
    try {
      const isMade = await this.assign(assignment);
      owned.shared.add(assignment);
      await this.waitForPeers(() => peers.hold(assignment));
      return isMade;
    } catch (error) {
      const { message, mayHaveLanded } = Failure.from(error);
      if (mayHaveLanded) owned.shared.add(assignment);
      operation.report.warn(`Another resource's assignment, which keeps the role, failed: ${message}`);
      return false;
    }
  }
}
