import { checkDrift } from "../../aws/client/reader";
import { absent } from "../../aws/errors";
import type { AwsOperation } from "../../aws/resource";
import { Organization } from "../../organizations/organization";
import { planOf, type Change } from "../../reconcile/plan";
import type { Claim } from "../../reconcile/declarations";
import type { ObserveOptions, Reconciler, Snapshot } from "../../reconcile/resource";
import { idOnSet, type OnSet } from "../model/arns";
import { AssignmentSet, byAccount, keyOf, type Assignment, type Principal } from "../model/assignment";
import { claimKeys } from "../model/claims";
import { PermissionSetCoordinator } from "../provisioning/coordinator";
import { checkPolicies } from "../provisioning/policy-check";
import { missingSet } from "../resources/on-set";
import { accessDiff, deletionNotice, outsideNotice, roleNotices } from "./access-diff";
import { labelsFor, NOT_KNOWN } from "./assignment-labels";
import { assignOrDefer } from "./deferral";
import { Listed, unconfirmed } from "./listing";
import { Peers } from "./peers";
import { roleLosses } from "./roles";
import { unassign } from "./writes";

export interface Args extends OnSet, Principal {
  targetId: string;
  targetType: "AWS_ACCOUNT";
}

export interface Private {
  /** Its create left the request to a later step of that run, which may not have come. */
  deferred?: true;
}

export interface Observed {
  /** `undefined` if AWS's answer leaves it open. */
  isAssigned: boolean | undefined;
  remarks?: Change[];
  /** A plain `up` leaves it missing, since it may have been revoked on purpose. */
  isLeftAlone?: boolean;
}

export function assignmentOf({ principalType, principalId = NOT_KNOWN, targetId = NOT_KNOWN }: Args): Assignment {
  return { principalType, principalId, accountId: targetId };
}

/** The operations of an `AccountAssignment`. */
export class SingleAssignmentReconciler implements Reconciler<Args, Private, Observed> {
  private readonly assignment: Assignment;
  private readonly set: PermissionSetCoordinator;
  private readonly peers: Peers;
  private isHeld: boolean;
  private deferred?: true;

  constructor(private readonly operation: AwsOperation<Args, Private>) {
    this.assignment = assignmentOf(operation.args);
    this.set = PermissionSetCoordinator.of(operation.aws, operation.args.permissionSetArn ?? "");
    this.peers = new Peers(operation, this.set.arn);
    this.isHeld = operation.prior !== undefined;
    this.deferred = operation.privateState.deferred;
  }

  claims(): Claim[] {
    const { assignment, peers, set, operation } = this;
    if (operation.prior || operation.isCreate) {
      peers.publish({
        holds: (other) => this.isHeld && keyOf(other) === keyOf(assignment),
        additions: byAccount(this.isHeld ? [] : [assignment]),
        removals: new AssignmentSet(),
      });
    }
    const own = claimKeys.assignment(set.arn, assignment);
    return peers
      .claims([assignment])
      .map((each) => (each.key === own ? { ...each, unique: { what: "this assignment" } } : each));
  }

  async observe({ purpose }: ObserveOptions): Promise<Observed | undefined> {
    const { assignment, set, peers, operation } = this;
    const { aws, isCreate, resumed, adopt } = operation;
    if (purpose === "delete") {
      const notice =
        !peers.spare(assignment) && deletionNotice(await labelsFor(operation, set.arn, [assignment]), [assignment]);
      return { isAssigned: true, remarks: planOf(notice) };
    }
    if (purpose === "preview" && !isCreate) return this.previewUpdate();
    if (purpose === "preview") {
      const observed = await this.previewCreate();
      const missing = await checkPolicies(operation, set, { accountIds: [assignment.accountId] });
      return { ...observed, remarks: planOf(observed.remarks, missing) };
    }
    if (purpose === "apply" && !isCreate && !resumed && !operation.privateState.deferred) return { isAssigned: true };
    if (isCreate && set.assignedIn?.has(assignment.accountId) === false) return { isAssigned: false };
    if (purpose === "refresh" && (await unconfirmed(aws, set.arn, [assignment])).length === 0)
      return { isAssigned: true };
    const listed = await new Listed(set).readSettled(aws, [assignment.accountId]).catch(absent);
    // AWS accepts the request for an assignment that exists, which is all it takes when another resource offers it.
    if (isCreate && !adopt && listed && peers.offers(assignment)) return { isAssigned: false };
    return listed && { isAssigned: purpose === "refresh" ? listed.has(assignment) : !!listed.has(assignment) };
  }

  read(observed: Observed | undefined): Snapshot<Args, Private> {
    const { args, unknown } = this.operation;
    const { principalId, principalType, targetId, targetType } = args;
    return {
      id: unknown.size > 0 ? undefined : idOnSet(this.set.arn, principalId, principalType, targetId, targetType),
      args: observed && observed.isAssigned !== false ? args : undefined,
      outputs: {},
      privateState: observed?.isAssigned ? {} : { deferred: this.deferred },
      isOutdated: this.deferred,
      unconfirmed: observed && observed.isAssigned === undefined ? ["targetType"] : undefined,
    };
  }

  plan(observed: Observed | undefined): Change[] {
    const { operation, set, assignment } = this;
    if (!observed) return [missingSet(set.arn)];
    if (observed.isAssigned || observed.isLeftAlone) return [];
    const run = async (): Promise<"final"> => {
      await set.beforeAssigning(operation.aws);
      this.deferred = (await assignOrDefer(operation, set, assignment)) === "deferred" || undefined;
      this.isHeld = true;
      return "final";
    };
    return planOf(observed.remarks, { kind: "write", key: "assign", summary: "assign", run });
  }

  /** The request is sent without a read: a stale one must not leave access in place. */
  planDelete(observed: Observed | undefined): Change[] {
    const run = (): Promise<"final"> => unassign(this.operation, this.set, this.assignment).then(() => "final");
    return planOf(observed?.remarks, { kind: "write", key: "remove", summary: "remove the assignment", run });
  }

  private async previewUpdate(): Promise<Observed> {
    const { assignment, operation } = this;
    if (operation.resumed || this.deferred) return { isAssigned: true };
    const listed = new Listed(this.set);
    await checkDrift(operation.aws, (aws) => listed.verify(aws, [assignment]));
    return { isAssigned: listed.has(assignment) ?? true, isLeftAlone: true };
  }

  private async previewCreate(): Promise<Observed> {
    const { assignment, peers, operation } = this;
    const { aws, args, unknown, isDryRun, predecessor } = operation;
    if (!isDryRun) return { isAssigned: false };
    const listed = new Listed(this.set);
    if (unknown.size === 0) await checkDrift(aws, (client) => listed.read(client, [assignment.accountId], false));
    const exists = !!listed.has(assignment);
    const labels = await labelsFor(operation, args.permissionSetArn, [assignment]);
    const outside = [assignment.accountId].filter((id) => Organization.of(aws).isOutside(id));
    const remarks = planOf(!exists && accessDiff(labels, [assignment], []), outsideNotice(labels, outside));
    if (predecessor) remarks.push(...(await this.losses(predecessor.args, predecessor.isDeletedFirst)));
    return { isAssigned: exists && !peers.offers(assignment), remarks };
  }

  /** The engine deletes what a replacement replaces without asking for a plan, so this is the place to show that. */
  private async losses(old: Args, isDeletedFirst: boolean): Promise<Change[]> {
    const { operation } = this;
    const [lost, from] = [assignmentOf(old), old.permissionSetArn];
    if (new Peers(operation, from).declare(lost)) return [];
    const labels = await labelsFor(operation, from, [lost]);
    const kept = new Set(from === this.set.arn && !isDeletedFirst ? [this.assignment.accountId] : []);
    // A final delete comes after every other resource's create.
    const { contingent, ...roles } = await roleLosses(operation, from, [lost], kept);
    return planOf(
      accessDiff(labels, [], [lost]),
      roleNotices(labels, isDeletedFirst ? { contingent, ...roles } : roles),
    );
  }
}
