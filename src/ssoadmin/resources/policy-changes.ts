import type { Listing } from "../../aws/client/aws";
import { checkDrift } from "../../aws/client/reader";
import { absent, AwsError } from "../../aws/errors";
import type { AwsOperation } from "../../aws/resource";
import { planOf, warning, type Change, type Notice, type Write } from "../../reconcile/plan";
import { AlreadyExistsError } from "../../reconcile/failure";
import type { ObserveOptions } from "../../reconcile/resource";
import { policyApi } from "../api/policies";
import { isAlreadyDone } from "../api/sets";
import { describeEffect, isLimit, mayLimit, writeOrder } from "../model/policy-effects";
import { includes, type PolicyKind } from "../model/policy-kinds";
import type { PermissionSetCoordinator } from "../provisioning/coordinator";
import type { ObservedAccounts, SetProvisioning } from "../provisioning/set-provisioning";
import { setsWithLiftedLimit } from "./lifted-limits";

/** The policies of one kind in one set, as they were observed. */
export interface ObservedPolicies<P> {
  set: PermissionSetCoordinator;
  kind: PolicyKind<P>;
  live: Listing<P>;
}

/** `undefined` if the set is gone. A preview goes by `recorded` where it cannot look, or where nobody would read it. */
export async function observePolicies<P>(
  { aws, isCreate, isDryRun }: AwsOperation,
  { set, kind, recorded }: { set: PermissionSetCoordinator; kind: PolicyKind<P>; recorded: P[] },
  { purpose, fresh }: ObserveOptions,
): Promise<Listing<P> | undefined> {
  if (purpose !== "preview") return set.policies(aws, kind, fresh);
  if (isCreate && !isDryRun) return recorded;
  const found = await checkDrift(aws, async (budgeted) => ({ live: await set.policies(budgeted, kind, fresh) }));
  return found ? found.live : recorded;
}

export interface PolicyWrite extends Write {
  order: number;
  /** What it does to access, for the user to read. */
  effect: string;
}

/** Plans one operation's writes to a set's policies. */
export class PolicyChanges {
  constructor(
    private readonly operation: AwsOperation,
    private readonly provisioning: SetProvisioning,
  ) {}

  /** With `isClaiming`, finding the policy already attached means that it is someone else's. */
  attach<P>(observed: ObservedPolicies<P>, policy: P, isClaiming = false): PolicyWrite {
    const { set, kind, live } = observed;
    const key = kind.keyOf(policy);
    const send = async (): Promise<void> => {
      if (!isLimit(kind, policy, "only")) set.refuseWithoutLimit();
      try {
        await policyApi(kind).put(this.operation.aws, set.arn, policy);
      } catch (error) {
        if (AwsError.is(error, "ServiceQuotaExceededException")) {
          error.hint = "The set is full. New policies are attached first, so remove one in a run of its own.";
        }
        if (!isAlreadyDone(error)) {
          if (isLimit(kind, policy, "partly")) set.missingLimit = kind.describe(key);
          throw error;
        }
        if (isClaiming && !this.provisioning.isPending && !error.mayHaveLanded) throw new AlreadyExistsError(error);
      }
      if (set.missingLimit === kind.describe(key)) set.missingLimit = undefined;
    };
    return {
      ...this.provisioning.editing(set, send),
      key: `attach ${kind.field} ${key}`,
      summary: `attach ${kind.describe(key)}`,
      satisfied: includes(kind, live, policy),
      order: writeOrder(kind, "attach"),
      effect: describeEffect(kind, find(observed, key), policy, this.operation.secret.has(kind.field)),
    };
  }

  detach<P>(observed: ObservedPolicies<P>, key: string): PolicyWrite {
    const { set, kind } = observed;
    const policy = find(observed, key);
    const { aws } = this.operation;
    const send = (): Promise<unknown> => {
      if (policy !== undefined && mayLimit(kind, policy)) setsWithLiftedLimit(aws).add(set.arn);
      return policyApi(kind).remove(aws, set.arn, key).catch(absent);
    };
    return {
      ...this.provisioning.editing(set, send, kind.describe(key)),
      key: `detach ${kind.field} ${key}`,
      summary: `detach ${kind.describe(key)}`,
      satisfied: policy === undefined,
      order: writeOrder(kind, "detach"),
      effect:
        policy === undefined ? "" : describeEffect(kind, policy, undefined, this.operation.secret.has(kind.field)),
    };
  }

  /**
   * Takes the policies of one kind from `recorded` to `wanted`, even where the observation shows no need, because that
   * may be stale. What else differs was changed by hand, and waits for a refresh, unless nothing is recorded or a write did not finish.
   */
  exactly<P>(
    observed: ObservedPolicies<P>,
    wanted: readonly P[],
    recorded: readonly P[] | undefined,
  ): (PolicyWrite | Notice)[] {
    const { kind, live } = observed;
    const keep = new Map(wanted.map((policy) => [kind.keyOf(policy), policy]));
    const isNew = (policy: P): boolean => recorded !== undefined && !includes(kind, recorded, policy);
    const missing = [...keep.values()].filter((policy) => !isNew(policy) && !includes(kind, live, policy));
    const dropped = (recorded ?? []).map(kind.keyOf).filter((key) => !keep.has(key));
    const extra = live.map(kind.keyOf).filter((key) => !keep.has(key) && !dropped.includes(key));

    const undoesDrift = recorded === undefined || this.operation.resumed;
    const drift = [
      ...missing.map((each) => `lost ${kind.describe(kind.keyOf(each))}`),
      ...extra.map((key) => `gained ${kind.describe(key)}`),
    ];
    return [
      ...[...[...keep.values()].filter(isNew), ...(undoesDrift ? missing : [])].map((each) =>
        this.attach(observed, each),
      ),
      ...[...new Set(dropped), ...(undoesDrift ? extra : [])].map((key) => this.detach(observed, key)),
      ...(undoesDrift || drift.length === 0
        ? []
        : [
            warning(
              `Changed outside Pulumi, for \`pulumi up --refresh\` to restore: permission set ${observed.set.label} ${drift.join(", ")}`,
            ),
          ]),
    ];
  }

  /** Puts the writes among the changes in a safe order, and says what they do to whom. */
  inOrder({ set, reach }: ObservedAccounts, changes: (PolicyWrite | Exclude<Change, Write>)[]): Change[] {
    const writes = changes.filter((change) => change.kind === "write").sort((a, b) => a.order - b.order);
    const effects = writes.flatMap(({ satisfied, effect }) => (satisfied ? [] : `\n  ${effect}`));
    const isWorthSaying = effects.length > 0 && !set.isUnassigned && !this.provisioning.hasEdited;
    return planOf(
      isWorthSaying &&
        warning(`The policies of permission set ${set.label} change:${effects.join("")}${reach ? `\n${reach}` : ""}`),
      changes.filter((change) => change.kind !== "write"),
      writes.map((write) => ({
        ...write,
        after: writes.filter(({ order }) => order < write.order).map(({ key }) => key),
      })),
    );
  }
}

function find<P>({ kind, live }: ObservedPolicies<P>, key: string): P | undefined {
  return live.find((policy) => kind.keyOf(policy) === key);
}
