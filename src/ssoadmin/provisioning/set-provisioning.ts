import type { Aws } from "../../aws/client/aws";
import { absent } from "../../aws/errors";
import type { AwsOperation } from "../../aws/resource";
import { accountLabels } from "../../organizations/labels";
import { skipNotice, skippedAmong, skipReason } from "../../organizations/skipped-accounts";
import { planOf, warning, type Change, type Notice, type Write } from "../../reconcile/plan";
import { SECOND } from "../../reconcile/time/duration";
import { Failure } from "../../reconcile/failure";
import { inParallel } from "../../reconcile/time/in-parallel";
import type { ObserveOptions, Snapshot } from "../../reconcile/resource";
import { count, firstFew } from "../../reconcile/text";
import { keepsOldCopy, type Need, type PermissionSetCoordinator, type ProvisioningRun } from "./coordinator";
import { mayHaveFailedSince } from "./failed-requests";
import { checkPolicies } from "./policy-check";
import { describeReach } from "./reach";
import { deferredOver, referencesOf } from "./references";
import { undeclaredPolicies } from "./undeclared";

/** What a resource keeps in state about provisioning. */
export interface ProvisioningState {
  /** The output `accountIdsNotProvisioned`. */
  stale?: string[];
  /** A provisioning is pending whatever the stale list says: for a change of this resource's own, or because one failed. */
  owed?: "change" | "repeat";
  /** The references over which it only warned. It keeps its diff for as long as the set has one of them. */
  blockedBy?: string[];
  /** The policies that it has detached and that an account may still have, as they are named in a message. */
  revoking?: string[];
  /** When AWS received the last provisioning that succeeded, by AWS's clock. */
  deliveredAt?: number;
  /** The setting `ignoreAccountIds` as of the last write. */
  ignored?: string[];
}

/** How the accounts of a set stand. */
export interface ObservedAccounts {
  set: PermissionSetCoordinator;
  /** Not read where a provisioning is due anyway. */
  stale?: string[];
  /** Stale too, but closed or ignored. */
  skipped?: string[];
  /** Where the user is to be told of stale accounts: their names, and the policies that no resource declares. */
  healing?: { accounts: string; undeclared: string[] };
  /** Whom a change of the set's policies reaches, as a sentence. */
  reach?: string;
  /** What `aws-converge:policyCheckRole` found. */
  missingPolicies?: Notice[];
  /** AWS's answer does not rule out further stale accounts. */
  mayBeIncomplete?: boolean;
  /** The set has none of the references in `blockedBy` any more. */
  isUnblocked?: boolean;
}

export interface ProvisioningOptions {
  /** Provision even if nothing was written and no account is listed as stale. */
  always?: boolean;
  /** Never settle for a warning. A delete also gives the deletes beside it a moment to remove the cause of a failure. */
  strict?: true | "delete";
  /** Keys of the customer managed policies that this resource is replacing. */
  replacing?: string[];
}

/**
 * One resource's part in bringing a set's accounts up to date. A change has reached them when a provisioning that
 * began after it has succeeded, and the list of stale accounts is empty afterwards.
 *
 *     UP TO DATE ──edit──> PENDING (`owed`) ──succeeded──> VERIFYING ──none listed──> UP TO DATE
 *          │                ^    │   │                         │
 *          └─> STALE ─heal──┘    │   └─failed: the run fails   └─some listed──> STALE
 *                                └─failed over a reference that may go──> BLOCKED (`blockedBy`) ──next run──> PENDING
 *
 * `deferredOver` says when a resource is only BLOCKED, and warns.
 */
export class SetProvisioning {
  private readonly state: ProvisioningState;
  private lastRun?: ProvisioningRun;
  hasEdited = false;

  constructor(private readonly operation: AwsOperation<unknown, ProvisioningState>) {
    const { stale, owed, blockedBy, deliveredAt, ignored, revoking } = operation.privateState;
    const { heal, ignoreAccountIds } = operation.settings;
    // An account that is no longer ignored may have missed changes, and AWS may not list one whose provisioning failed.
    const isUnignored = heal && ignored?.some((id) => !ignoreAccountIds.includes(id));
    this.state = {
      ...{ stale, blockedBy, deliveredAt, revoking },
      owed: owed ?? (isUnignored ? "repeat" : undefined),
      ignored: ignoreAccountIds.length > 0 ? [...ignoreAccountIds] : undefined,
    };
  }

  get isPending(): boolean {
    return this.state.owed !== undefined;
  }

  /**
   * `undefined` if AWS says that the set is gone. With `tellsReach`, a change of its policies is to be announced, after
   * which it needs the customer managed policies in `references`.
   */
  async observe(
    set: PermissionSetCoordinator,
    options: ObserveOptions,
    tellsReach = false,
    references: string[] = [],
  ): Promise<ObservedAccounts | undefined> {
    const { aws, isDryRun } = this.operation;
    const isDelete = options.purpose === "delete";
    const accounts = await this.observeAccounts(set, options);
    if (!accounts || !(tellsReach || isDelete) || this.hasEdited) return accounts;
    await set.quotedName(aws);
    if (!tellsReach || !(isDryRun || isDelete)) return accounts;
    const missingPolicies = await checkPolicies(this.operation, set, { references });
    return { ...accounts, reach: await describeReach(aws, set), missingPolicies };
  }

  private async observeAccounts(
    set: PermissionSetCoordinator,
    { purpose, fresh }: ObserveOptions,
  ): Promise<ObservedAccounts | undefined> {
    const { operation, lastRun, state } = this;
    const { aws, isCreate } = operation;
    const isWriting = purpose === "apply" || purpose === "delete";
    // A provisioning is due anyway, or has just ended in a warning.
    if (isWriting && (state.owed || (lastRun && state.blockedBy))) return { set };
    // Accounts that a later edit has made stale are the business of the resource that made it. Whether a new set has
    // accounts after all is found out by the provisioning that its create goes on to ask for.
    if (lastRun ? set.editedSince(lastRun) : isCreate && set.isUnassigned) return { set, stale: [] };
    // A create provisions in any case, and what its neighbours have just made stale is nothing to warn of.
    if (purpose === "preview" && isCreate && set.isEdited) return { set };

    const listed = await set.accounts(aws, "stale", fresh).catch(absent);
    if (!listed) return undefined;
    const skipped = await skippedAmong(operation, listed);
    const stale = listed.filter((id) => !skipped.includes(id));
    // No preview comes before a delete, so it has to say itself what else its provisioning carries.
    if (isWriting && (purpose === "apply" || set.isEdited || stale.length === 0)) return { set, stale, skipped };

    const references = state.blockedBy && (await referencesOf(aws, set, fresh));
    const isUnblocked = references?.every((key) => !state.blockedBy?.includes(key));
    const accounts = { set, stale, skipped, isUnblocked, mayBeIncomplete: listed.mayBeIncomplete };
    if (stale.length === 0) return accounts;
    const [names, undeclared] = await Promise.all([
      listAccountsByName(aws, stale),
      purpose === "preview" || purpose === "delete" ? undeclaredPolicies(operation, set) : [],
      set.quotedName(aws),
    ]);
    return { ...accounts, healing: { accounts: names, undeclared } };
  }

  /** Whether a policy that has left the set may still be in an account. */
  async mayBeBehind({ set, stale = [], mayBeIncomplete }: ObservedAccounts): Promise<boolean> {
    return (
      this.isPending ||
      stale.length > 0 ||
      mayBeIncomplete ||
      mayHaveFailedSince(this.operation.aws, set.arn, this.state.deliveredAt)
    );
  }

  read(
    accounts: ObservedAccounts | undefined,
  ): Pick<Snapshot<never, ProvisioningState>, "outputs" | "privateState" | "isOutdated"> {
    const { state, lastRun } = this;
    const stale = (lastRun?.failures.length ? undefined : accounts?.stale) ?? state.stale ?? [];
    return {
      outputs: { accountIdsNotProvisioned: stale },
      privateState: { ...state, stale, blockedBy: accounts?.isUnblocked ? undefined : state.blockedBy },
      // Accounts that were healed by others leave the output through an update.
      isOutdated: !state.blockedBy && stale.length === 0 && (state.stale?.length ?? 0) > 0,
    };
  }

  /** Makes a write to the set one that leaves a provisioning pending. `detaches` names the policy that it takes off. */
  editing(
    set: PermissionSetCoordinator,
    write: () => Promise<unknown>,
    detaches?: string,
  ): Pick<Write, "kind" | "run" | "record"> {
    const record = (): void => {
      this.state.owed = "change";
      this.hasEdited = true;
      if (!detaches) return;
      set.detached.add(detaches);
      this.state.revoking = [...new Set([...(this.state.revoking ?? []), detaches])];
    };
    return { kind: "write", run: async () => void (await set.edit(write)), record };
  }

  plan(accounts: ObservedAccounts, options: ProvisioningOptions = {}): Change[] {
    const { operation, state, lastRun } = this;
    const { settings, changed, isCreate } = operation;
    const { set, stale = [], skipped = [], healing, isUnblocked } = accounts;
    const isBlocked = state.blockedBy !== undefined && !isUnblocked;
    const mustSend = this.isPending || (!lastRun && (options.always || isBlocked));
    const mayHeal = settings.heal || lastRun !== undefined || changed.size > 0 || isCreate;
    const next = settings.heal
      ? "`pulumi up` provisions the set there, as it stands in AWS."
      : "`aws-converge:heal` is false, so only a change in the program provisions it.";

    return planOf(
      skipped.map((id) => skipNotice(operation, id, keepsOldCopy(set.arn))),
      accounts.missingPolicies,
      healing &&
        warning(
          `Permission set ${set.label} is out of date in ${count(stale.length, "account")}: ${healing.accounts}. ${next}` +
            (healing.undeclared.length > 0
              ? `\nThat includes what the program does not declare: ${healing.undeclared.join(", ")}.`
              : ""),
        ),
      (mustSend || (mayHeal && stale.length > 0)) && {
        kind: "write",
        key: "provision",
        summary: "bring every account of the set up to date",
        last: true,
        run: () => this.provision(set, !mustSend ? "heal" : this.hasEdited ? "new change" : "earlier change", options),
      },
    );
  }

  private async provision(
    set: PermissionSetCoordinator,
    need: Need,
    options: ProvisioningOptions,
  ): Promise<void | "final"> {
    const { operation, state } = this;
    const { always, strict } = options;
    state.owed ??= always ? "change" : "repeat";
    const run = await set.provision(operation, need, strict === "delete").catch(absent);
    // The set is gone, which the next observation shows.
    if (!run) return;
    this.lastRun = run;
    if (run.failures.length === 0) {
      Object.assign(state, {
        owed: undefined,
        blockedBy: undefined,
        revoking: undefined,
        stale: [],
        deliveredAt: run.sentAt ?? state.deliveredAt,
      });
      await inParallel(set.deferred.splice(0), 10, (assign) => assign(operation));
      return run.isEmpty ? "final" : undefined;
    }

    const failure = await this.describeFailure(set, run);
    const blockedBy = await deferredOver(operation, set, run.failures, {
      ...options,
      hasOwnChange: state.owed === "change",
      hasWarnedOf: state.blockedBy ?? [],
    });
    if (blockedBy.length === 0) throw failure;
    Object.assign(state, { owed: undefined, blockedBy });
    operation.report.warn(
      `${failure.message}\nThe resource that declares or removes that reference decides whether this run fails. ` +
        "If the stack has none, create the policy or detach the reference by hand, or the next run fails.",
    );
    return "final";
  }

  private async describeFailure(set: PermissionSetCoordinator, { failures }: ProvisioningRun): Promise<Failure> {
    // These reads only add detail, so the verdict stands without them.
    const aws = this.operation.aws.withTimeout(5 * SECOND);
    const [name, listed = [], all = []] = await Promise.all([
      set.quotedName(aws),
      set.accounts(aws, "stale").catch(() => undefined),
      set.accounts(aws, "all").catch(() => undefined),
    ]);
    const named = failures.flatMap(({ accountId }) => accountId ?? []);
    const stale = [...new Set([...listed, ...named])].filter((id) => !skipReason(this.operation, id)).sort();
    this.state.stale = stale;

    const share =
      all.length >= stale.length
        ? `${stale.length} of its ${count(all.length, "account")}`
        : count(stale.length, "account");
    const revoking = [...new Set([...(this.state.revoking ?? []), ...set.detached])];
    const lines = [
      `Provisioning permission set ${name} failed:`,
      ...failures.map(({ message }) => `  ${message}`),
      ...(stale.length > 0 ? [`It is out of date in ${share}: ${await listAccountsByName(aws, stale)}.`] : []),
      ...(revoking.length > 0 ? [`Still to be revoked there: ${revoking.join(", ")}.`] : []),
    ];
    return new Failure(lines.join("\n"), { hint: Failure.hintForAll(failures), cause: failures[0] });
  }
}

async function listAccountsByName(aws: Aws, accountIds: string[]): Promise<string> {
  return firstFew(accountIds.map(await accountLabels(aws, accountIds)), ", ", 50);
}
