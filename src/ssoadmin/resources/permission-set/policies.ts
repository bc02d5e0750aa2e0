import type { Listing } from "../../../aws/client/aws";
import { checkDrift } from "../../../aws/client/reader";
import type { AwsOperation } from "../../../aws/resource";
import { planOf, warning, type Blocked, type Change, type Notice } from "../../../reconcile/plan";
import type { Claim } from "../../../reconcile/declarations";
import { ADOPTION_HINT } from "../../../reconcile/failure";
import type { ObserveOptions } from "../../../reconcile/resource";
import { claimKeys, exclusiveClaims } from "../../model/claims";
import { neededBy, POLICY_KINDS, samePolicies, type PolicyFields, type PolicyKind } from "../../model/policy-kinds";
import type { PermissionSetCoordinator } from "../../provisioning/coordinator";
import type { ObservedAccounts, SetProvisioning } from "../../provisioning/set-provisioning";
import { observePolicies, PolicyChanges, type ObservedPolicies, type PolicyWrite } from "../policy-changes";

type Field = keyof PolicyFields;
type Kind = PolicyKind<unknown>;

export interface PolicyState {
  /** For each argument that the set owns, the keys that it has declared. A refresh overwrites the argument itself. */
  declared?: Partial<Record<Field, string[]>>;
  /** Those that it left to another resource when the argument went. The engine may never have reached that one. */
  handedOver?: Partial<Record<Field, string[]>>;
}

export type LivePolicies = Partial<Record<Field, Listing<unknown>>>;

const listOf = (value: unknown): unknown[] => (value === undefined || value === false ? [] : [value].flat());

/** Leaving an argument out is never the same as giving an empty list. */
export const samePolicyFields = Object.fromEntries(
  POLICY_KINDS.map((kind) => [
    kind.field,
    (a: unknown, b: unknown) => a !== undefined && b !== undefined && samePolicies(kind, listOf(a), listOf(b)),
  ]),
);

/**
 * The policies that a `PermissionSet` has as arguments. One that is given is owned outright. One that was never given
 * is left to attachment resources. Removing one revokes what it declared, and nothing that was added beside it.
 */
export class PolicyArguments {
  private readonly changes: PolicyChanges;
  private readonly declared: NonNullable<PolicyState["declared"]>;
  private readonly handedOver: NonNullable<PolicyState["handedOver"]>;
  private readonly given: Kind[];
  /** Keys of the writes that may have landed, and the arguments that they were for. */
  private readonly sent = new Map<string, Field>();

  constructor(
    private readonly operation: AwsOperation<PolicyFields, PolicyState>,
    provisioning: SetProvisioning,
  ) {
    this.changes = new PolicyChanges(operation, provisioning);
    this.declared = operation.privateState.declared ?? {};
    this.given = POLICY_KINDS.filter(({ field }) => operation.args[field] !== undefined);
    this.handedOver = { ...operation.privateState.handedOver };
    for (const { field } of this.given) delete this.handedOver[field];
  }

  get areChanging(): boolean {
    return POLICY_KINDS.some(({ field }) => this.operation.changed.has(field));
  }

  get areGiven(): boolean {
    return this.given.length > 0;
  }

  get references(): string[] {
    return this.given.flatMap((kind) => neededBy(kind, this.wanted(kind)));
  }

  claims(setArn: string): Claim[] {
    return this.given.flatMap((kind) => exclusiveClaims(setArn, kind, this.wanted(kind)));
  }

  /** Reads the kinds that the set owns or is about to; `undefined` if the set is gone. */
  async observe(set: PermissionSetCoordinator, options: ObserveOptions): Promise<LivePolicies | undefined> {
    const { prior } = this.operation;
    if (options.purpose !== "delete") await this.forgetDetached(set);
    // In a refresh, an argument is missing because its policy was deleted by hand, not because the program dropped it.
    const kinds = POLICY_KINDS.filter(
      (kind) =>
        options.purpose === "delete" ||
        this.given.includes(kind) ||
        (options.purpose !== "refresh" && this.declared[kind.field]),
    );
    const lists = await Promise.all(
      kinds.map((kind) =>
        observePolicies(this.operation, { set, kind, recorded: listOf(prior?.[kind.field]) }, options),
      ),
    );
    return lists.includes(undefined) ? undefined : Object.fromEntries(kinds.map(({ field }, i) => [field, lists[i]]));
  }

  read(
    set?: PermissionSetCoordinator,
    policies: LivePolicies = {},
  ): {
    args: PolicyFields;
    privateState: PolicyState;
    onFailure: PolicyState;
    isOutdated: boolean;
    unconfirmed: Field[];
  } {
    const args: Record<string, unknown> = {};
    const declared = { ...this.declared };
    const unconfirmed: Field[] = [];
    // The resource that is to take a policy over depends on the set, so after a failure it has not done so.
    const handedOver: typeof declared = {};
    let isOutdated = false;
    for (const observed of set ? each(set, policies) : []) {
      const { kind, live } = observed;
      if (!this.given.includes(kind)) {
        const isWanted = (key: string): boolean =>
          this.operation.claims.isWanted(claimKeys.policy(observed.set.arn, kind, key));
        const wanted = declared[kind.field]?.filter(isWanted) ?? [];
        if (wanted.length > 0) handedOver[kind.field] = wanted;
        if (this.release(observed).length === 0) delete declared[kind.field];
        isOutdated = true;
      } else if (!this.refusal(observed)) {
        const recorded = this.operation.prior?.[kind.field];
        const isUnconfirmed = live.mayBeIncomplete && listOf(recorded).length > 0;
        if (isUnconfirmed) unconfirmed.push(kind.field);
        const none = this.operation.args[kind.field] === false ? false : undefined;
        args[kind.field] = isUnconfirmed ? recorded : kind.isSingle ? (live[0] ?? none) : [...live];
        // What it declared earlier stays noted for as long as it is attached.
        const attached = live.map(kind.keyOf).filter((key) => this.declared[kind.field]?.includes(key));
        if (this.isToWrite(kind))
          declared[kind.field] = [...new Set([...this.wanted(kind).map(kind.keyOf), ...attached])];
      }
    }
    const ifAny = (keys: typeof declared): typeof declared | undefined =>
      Object.keys(keys).length > 0 ? keys : undefined;
    return {
      args,
      privateState: { declared: ifAny(declared), handedOver: ifAny({ ...this.handedOver, ...handedOver }) },
      onFailure: { declared: { ...handedOver, ...declared } },
      isOutdated,
      unconfirmed,
    };
  }

  plan(accounts: ObservedAccounts, policies: LivePolicies): Change[] {
    const changes = each(accounts.set, policies).flatMap((observed): (PolicyWrite | Notice | Blocked)[] => {
      const { kind } = observed;
      if (!this.given.includes(kind)) return this.release(observed);
      if (!this.isToWrite(kind)) return [];
      const refusal = this.refusal(observed);
      if (refusal) return [refusal];
      const recorded = this.declared[kind.field] && listOf(this.operation.prior?.[kind.field]);
      return this.changes
        .exactly(observed, this.wanted(kind), recorded)
        .map((change) => (change.kind === "write" ? this.tracked(kind, change) : change));
    });
    return planOf(this.changes.inOrder(accounts, changes), this.unclaimed(accounts.set));
  }

  /** For a set that another resource has taken over: revokes what the arguments declared and the program no longer does. */
  planHandover(accounts: ObservedAccounts, policies: LivePolicies): Change[] {
    const { set } = accounts;
    const { claims } = this.operation;
    const unowned = each(set, policies).filter(({ kind }) => !claims.isWanted(claimKeys.allPolicies(set.arn, kind)));
    // The engine drops a resource whose `deletedWith` names this one, and tells no provider.
    const strays = unowned.flatMap(({ kind, live }) =>
      live
        .map(kind.keyOf)
        .filter(
          (key) => !this.declared[kind.field]?.includes(key) && !claims.isWanted(claimKeys.policy(set.arn, kind, key)),
        )
        .map(kind.describe),
    );
    return planOf(
      warning(
        `Permission set ${set.label} stays, since another resource now declares it. So does whatever had \`deletedWith\` this one, outside the stack. ` +
          (strays.length > 0
            ? `No resource declares ${strays.join(", ")}. To remove that, list the set's policies in its arguments.`
            : "Every policy that it has is still declared."),
      ),
      this.changes.inOrder(
        accounts,
        unowned.flatMap((observed) => this.release(observed)),
      ),
    );
  }

  private async forgetDetached(set: PermissionSetCoordinator): Promise<void> {
    for (const kind of POLICY_KINDS.filter(({ field }) => this.handedOver[field])) {
      const live = await checkDrift(this.operation.aws, (aws) => set.policies(aws, kind, false));
      if (!live || live.mayBeIncomplete) continue;
      const attached = live.map(kind.keyOf).filter((key) => this.handedOver[kind.field]?.includes(key));
      if (attached.length > 0) this.handedOver[kind.field] = attached;
      else delete this.handedOver[kind.field];
    }
  }

  /** Asking whether a policy is wanted also lets the resource that wants it take it. */
  private unclaimed({ arn, label }: PermissionSetCoordinator): Notice | false {
    const { claims } = this.operation;
    const names = POLICY_KINDS.flatMap((kind) =>
      (this.declared[kind.field] ? [] : (this.handedOver[kind.field] ?? []))
        .filter((key) => !claims.isWanted(claimKeys.policy(arn, kind, key)))
        .map(kind.describe),
    );
    return (
      names.length > 0 &&
      claims.isDeclared(arn) &&
      warning(
        `Permission set ${label} left ${names.join(", ")} to a resource that is no longer declared. Unless this run ` +
          "deletes that resource, that stays attached: to remove it, list the set's policies in its arguments.",
      )
    );
  }

  /** A key stays noted until its detach was sent and a read confirms it: a stale one must not leave access in place. */
  private release(observed: ObservedPolicies<unknown>): PolicyWrite[] {
    const { set, kind } = observed;
    return (this.declared[kind.field] ?? [])
      .filter((key) => !this.operation.claims.isWanted(claimKeys.policy(set.arn, kind, key)))
      .map((key) => this.tracked(kind, this.changes.detach(observed, key)))
      .filter((write) => !(write.satisfied && this.sent.has(write.key)));
  }

  /** An attachment resource may hold what a newly given argument declares, and its delete would then take that away. */
  private refusal({ kind, live }: ObservedPolicies<unknown>): Blocked | undefined {
    const { adopt, isCreate } = this.operation;
    const isOwned = this.declared[kind.field] !== undefined || [...this.sent.values()].includes(kind.field);
    if (isOwned || adopt || isCreate || !this.isToWrite(kind)) return undefined;
    const taken = this.wanted(kind)
      .map(kind.keyOf)
      .filter((key) => live.some((policy) => kind.keyOf(policy) === key));
    const summary = `\`${kind.field}\` is new, and the set already has ${taken.map(kind.describe).join(", ")}.`;
    return taken.length > 0 ? { kind: "blocked", summary, hint: ADOPTION_HINT } : undefined;
  }

  private tracked({ field }: Kind, write: PolicyWrite): PolicyWrite {
    return { ...write, record: () => (write.record?.(), this.sent.set(write.key, field)) };
  }

  private isToWrite({ field }: Kind): boolean {
    return this.operation.isCreate || this.operation.changed.has(field);
  }

  private wanted({ field }: Kind): unknown[] {
    return listOf(this.operation.args[field]);
  }
}

function each(set: PermissionSetCoordinator, policies: LivePolicies): ObservedPolicies<unknown>[] {
  return POLICY_KINDS.flatMap((kind) => {
    const live = policies[kind.field];
    return live ? { set, kind, live } : [];
  });
}
