import type { AwsOperation } from "../../aws/resource";
import { planOf, type Change } from "../../reconcile/plan";
import type { Claim } from "../../reconcile/declarations";
import type { ObserveOptions, Reconciler, Snapshot } from "../../reconcile/resource";
import { count } from "../../reconcile/text";
import { listAssignments } from "../api/assignments";
import { idOnSet } from "../model/arns";
import { accountsIn, AssignmentSet, byAccount, toGrants, type Assignment } from "../model/assignment";
import { OwnedAssignments, type AssignmentsState } from "../model/owned-assignments";
import { PermissionSetCoordinator } from "../provisioning/coordinator";
import { checkPolicies } from "../provisioning/policy-check";
import { missingSet } from "../resources/on-set";
import { accessDiff, accessList, deletionNotice, roleNotices } from "./access-diff";
import type { Args } from "./args";
import { labelsFor, type Labels } from "./assignment-labels";
import { Changes, type Work } from "./changes";
import { differenceOf, type Difference, type Scope } from "./difference";
import { driftLines, lookForDrift, NO_DRIFT, noteDrift, takeOver, type Drift } from "./drift";
import { Listed } from "./listing";
import { describe, guardRemovals, obstacles, unclearAccounts, unresolved } from "./notices";
import { Peers } from "./peers";
import { roleLosses } from "./roles";
import { resolveTargets, type Targets } from "./targets";

export interface Observed {
  /** For `.get()`, which owns nothing: all that the set has. */
  all?: Assignment[];
  labels?: Labels;
  difference?: Difference;
  /** What to tell the user, and what stands in the way. */
  remarks?: Change[];
  drift?: string[];
}

const NO_WORK: Work = { add: [], adopt: [], refuse: [], remove: [], handOver: [] };

/** The operations of an `AccountAssignments`. */
export class AssignmentsReconciler implements Reconciler<Args, AssignmentsState, Observed>, Scope {
  /** The status line counts assignments, instead of following each request. */
  readonly operation: AwsOperation<Args, AssignmentsState>;
  readonly set: PermissionSetCoordinator;
  readonly owned: OwnedAssignments;
  readonly peers: Peers;
  /** Missing in a preview that does not know the set yet. */
  private readonly setArn: string | undefined;

  constructor(operation: AwsOperation<Args, AssignmentsState>) {
    this.operation = { ...operation, aws: operation.aws.withoutStatus() };
    this.setArn = operation.args.permissionSetArn;
    this.set = PermissionSetCoordinator.of(operation.aws, this.setArn ?? "");
    this.owned = new OwnedAssignments(operation.privateState);
    if (!operation.args.exclusive) this.owned.foreign = new AssignmentSet();
    this.peers = new Peers(operation, this.set.arn);
  }

  async claims(): Promise<Claim[]> {
    return this.claimsOf(await resolveTargets(this.operation, this.owned, false));
  }

  async observe({ purpose, fresh }: ObserveOptions): Promise<Observed | undefined> {
    const { set, owned, operation } = this;
    const { aws } = operation;
    if (purpose === "preview") return this.preview();
    if (purpose === "delete")
      return { labels: await labelsFor(operation, set.arn, [...owned.all, ...owned.shared.all]) };
    if (!(await set.describe(aws, fresh))) return undefined;
    if (purpose === "get") return { all: await listAssignments(aws, set.arn, await set.accounts(aws, "all", fresh)) };
    return purpose === "refresh" ? this.refresh() : this.apply();
  }

  read(observed: Observed | undefined): Snapshot<Args, AssignmentsState> {
    const { owned, peers, operation, setArn } = this;
    const privateState = observed?.all ? { held: toGrants(observed.all) } : owned.toState((each) => peers.hold(each));
    return {
      id: setArn && idOnSet(setArn),
      // Whether something is already there is decided for each assignment.
      args: observed && !operation.isCreate ? operation.args : undefined,
      outputs: { assignments: privateState.held },
      privateState,
      drift: observed?.drift,
    };
  }

  plan(observed: Observed | undefined): Change[] {
    if (!observed) return [missingSet(this.set.arn)];
    const { labels, difference, remarks = [] } = observed;
    if (!labels || !difference || remarks.some(({ kind }) => kind === "wait")) return remarks;
    const leaving = new AssignmentSet(difference.remove);
    const staying = this.owned.all.filter((each) => this.owned.exists(each) && !leaving.has(each));
    const safeAccounts = new Set(accountsIn([...staying, ...difference.adopt, ...difference.refuse]));
    return [...remarks, ...new Changes(this, difference, labels, safeAccounts).all];
  }

  planDelete(observed: Observed | undefined): Change[] {
    const { owned, peers } = this;
    const labels = observed!.labels!;
    const remove = [...owned.all, ...owned.shared.all];
    return planOf(
      deletionNotice(
        labels,
        remove.filter((each) => !peers.spare(each)),
      ),
      new Changes(this, { ...NO_WORK, remove }, labels).all,
    );
  }

  async diagnose({ labels, difference }: Observed): Promise<string[]> {
    const { owned } = this;
    const isPending = (each: Assignment): boolean =>
      owned.owns(each) || owned.foreign.has(each) || owned.shared.has(each);
    const pending = difference?.remove.filter(isPending) ?? [];
    if (!labels || pending.length === 0) return [];
    return [
      `Still to be revoked, ${count(pending.length, "assignment")} of ${labels.set}:${accessList(labels, "-", pending)}`,
    ];
  }

  private async preview(): Promise<Observed> {
    const { operation, owned, setArn } = this;
    const { isCreate, isDryRun, predecessor } = operation;
    const [targets, listed] = [await resolveTargets(operation, owned, false), new Listed(this.set)];
    const { declared } = targets;
    if (this.isTakingOver && isDryRun && setArn) await takeOver(this, declared, listed, false);
    const found = isCreate ? NO_DRIFT : await lookForDrift(this, declared, listed);
    const drift = this.isTakingOver ? { ...found, foreign: [] } : found;

    // In `up` the apply follows and says the same, but revocations are named now, in case it never starts.
    const isShown =
      isDryRun || [owned, owned.foreign, owned.shared].some(({ all }) => all.some((each) => !declared.has(each)));
    const mayExist = isShown && setArn && !predecessor?.isDeletedFirst;
    const difference = await differenceOf(this, targets, listed, mayExist ? "budgeted" : "none");
    const labels = await this.labelsFor(isShown ? difference : {}, drift);
    const remarks = planOf(
      isShown && describe(operation, labels, targets, difference),
      isShown && (await this.roleWarnings(targets, difference, labels, drift)),
      await this.replacement(),
      await checkPolicies(operation, this.set, { accountIds: accountsIn(difference.add) }),
      unclearAccounts(operation, labels, listed),
      this.publish(difference, obstacles(this, labels, targets, difference)),
    );
    return { labels, difference, remarks, drift: driftLines(labels, drift) };
  }

  private async apply(): Promise<Observed> {
    const { operation, owned } = this;
    const [targets, listed] = [await resolveTargets(operation, owned, true), new Listed(this.set)];
    // A name that was missing may have turned up since the claims were made.
    operation.claims.declare(this.claimsOf(targets));
    if (unresolved(targets).length > 0) owned.names ??= targets.names;
    else owned.names = targets.names.length > 0 ? targets.names : undefined;
    if (this.isTakingOver) await takeOver(this, targets.declared, listed, true);

    const difference = await differenceOf(this, targets, listed, "fresh");
    const labels = await this.labelsFor(difference, NO_DRIFT);
    const remarks = planOf(
      describe(operation, labels, targets, difference),
      this.isTakingOver && (await this.roleWarnings(targets, difference, labels, NO_DRIFT)),
      unclearAccounts(operation, labels, listed),
      this.publish(difference, obstacles(this, labels, targets, difference)),
    );
    return { labels, difference, remarks };
  }

  private async refresh(): Promise<Observed> {
    const { operation, owned } = this;
    this.publish(NO_WORK, []);
    const [targets, listed] = [await resolveTargets(operation, owned, false), new Listed(this.set)];
    const drift = await noteDrift(this, targets.declared, listed);
    const all = await differenceOf(this, targets, listed, "none");
    // The drift names what was changed by hand. And without the program, no other resource's claims can be seen.
    const difference = {
      ...all,
      add: all.add.filter((each) => !owned.owns(each)),
      remove: all.remove.filter((each) => owned.owns(each)),
      unclaimed: [],
    };
    const labels = await this.labelsFor(difference, drift);
    const remarks = planOf(
      describe(operation, labels, targets, difference),
      unclearAccounts(operation, labels, listed),
      unresolved(targets),
    );
    return { labels, difference, remarks, drift: driftLines(labels, drift) };
  }

  private get isTakingOver(): boolean {
    return !!this.operation.args.exclusive && this.operation.changed.has("exclusive");
  }

  private labelsFor(difference: Partial<Difference>, drift: Drift): Promise<Labels> {
    return labelsFor(this.operation, this.setArn, Object.values({ ...difference, ...drift }).flat());
  }

  private claimsOf({ declared, names }: Targets): Claim[] {
    const { peers, operation } = this;
    const nameOf = new Map(names.map(({ principalId, name }) => [principalId, name]));
    const isLimited = operation.args.maxRemovals !== undefined;
    const principals = toGrants(declared.all).flatMap((each) =>
      peers.principalClaims(each, isLimited, nameOf.get(each.principalId)),
    );
    return [...principals, ...peers.claims(declared.all, operation.args.exclusive)];
  }

  private async roleWarnings(
    { declared }: Targets,
    difference: Difference,
    labels: Labels,
    drift: Drift,
  ): Promise<Change[]> {
    const { remove, undecided, postpone } = difference;
    if (remove.length === 0) return [];
    // One that was revoked by hand stays so, and keeps no role.
    const lost = new AssignmentSet(drift.lost);
    const kept = new Set(accountsIn([...declared.all.filter((each) => !lost.has(each)), ...undecided, ...postpone]));
    return roleNotices(labels, await roleLosses(this.operation, this.set.arn, remove, kept));
  }

  /** The engine deletes what a replacement replaces without asking for a plan, so this is the place to show that. */
  private async replacement(): Promise<Change[]> {
    const { operation, setArn } = this;
    const { predecessor, isDryRun } = operation;
    // What goes first may be gone already, and then refusing the create would only keep people out.
    if (!predecessor || (predecessor.isDeletedFirst && !isDryRun)) return [];
    const from = predecessor.args.permissionSetArn;
    const peers = new Peers(operation, from);
    const remove = new OwnedAssignments(predecessor.privateState).all.filter((each) => !peers.declare(each));
    if (from === setArn && !predecessor.isDeletedFirst) return [];
    const labels = await labelsFor(operation, from, remove);
    return planOf(
      isDryRun && accessDiff(labels, [], remove),
      isDryRun && roleNotices(labels, await roleLosses(operation, from, remove, new Set())),
      guardRemovals(operation, labels, remove, `Leaving ${labels.set}`),
    );
  }

  /** Tells the set's other resources what this one is about to do, which is nothing while anything is in the way. */
  private publish(work: Work, inTheWay: Change[]): Change[] {
    const { owned, peers } = this;
    const { add, remove, handOver } = inTheWay.length > 0 ? NO_WORK : work;
    for (const assignment of [...owned.shared.all, ...handOver]) peers.offer(assignment);
    peers.publish({
      holds: (each) => owned.owns(each),
      additions: byAccount(add),
      removals: new AssignmentSet(remove),
    });
    return inTheWay;
  }
}
