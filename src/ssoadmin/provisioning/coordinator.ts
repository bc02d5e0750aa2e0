import type { PermissionSet } from "@aws-sdk/client-sso-admin";
import type { Aws, Listing } from "../../aws/client/aws";
import { perAccount } from "../../aws/client/shared";
import { absent } from "../../aws/errors";
import type { Tags } from "../../aws/tags";
import { ensure } from "../../reconcile/memo";
import { SECOND } from "../../reconcile/time/duration";
import { inParallel } from "../../reconcile/time/in-parallel";
import { listAssignmentsIn } from "../api/assignments";
import { policyApi } from "../api/policies";
import { describeSet, listAccounts, listTags } from "../api/sets";
import type { Assignment } from "../model/assignment";
import type { PolicyKind } from "../model/policy-kinds";
import type { SetFacts } from "../model/set";
import { ProvisioningQueue } from "./queue";
import { SetActivity } from "./set-activity";
import { WriteLog } from "./write-log";

const coordinatorsOf = perAccount(() => new Map<string, Coordinator>());

export function coordinatorOf(aws: Aws, arn: string): Coordinator {
  return ensure(coordinatorsOf(aws), arn, () => new Coordinator(arn, new SetActivity(aws.deadline.clock)));
}

/** What all resources of a command share about one permission set: its reads, a log of its writes, and its queue. */
export class Coordinator {
  readonly writes: WriteLog;
  readonly queue: ProvisioningQueue;
  #name?: string;
  #wasStale = false;
  #earlierHolders?: Promise<string[]>;
  readonly #activity: SetActivity;

  constructor(
    readonly arn: string,
    activity: SetActivity,
  ) {
    this.#activity = activity;
    this.writes = new WriteLog(arn, activity);
    this.queue = new ProvisioningQueue(arn, activity, this.writes);
  }

  /** Once it is known. It never changes. */
  get name(): string | undefined {
    return this.#name;
  }

  get facts(): SetFacts {
    return { label: this.#name ? `"${this.#name}"` : this.arn, ...this.writes.facts };
  }

  /** Accounts were out of date before the command changed the set, and no provisioning has reached them since. */
  get isBehind(): boolean {
    return this.#wasStale && !this.queue.hasSucceeded;
  }

  sawStale(accountIds: string[]): void {
    if (!this.writes.isEdited) this.#wasStale = accountIds.length > 0;
  }

  isNamed(name: string): this {
    this.#name ??= name;
    return this;
  }

  async describe(aws: Aws): Promise<PermissionSet | undefined> {
    const set = await this.#activity.read("set", aws.fresh, () => describeSet(aws, this.arn));
    this.#name ??= set?.Name;
    return set;
  }

  /** The set's name in quotes, for a message; its ARN if the name cannot be had. */
  async quotedName(aws: Aws): Promise<string> {
    if (!this.#name) await this.describe(aws.cached().withTimeout(5 * SECOND)).catch(() => undefined);
    return this.facts.label;
  }

  /** Whether the caller is signed in through the set's role. */
  async isCallers(aws: Aws): Promise<boolean> {
    const name = /:assumed-role\/AWSReservedSSO_(.+)_[0-9a-f]{16}\//.exec(aws.connection.session.caller ?? "")?.[1];
    return name !== undefined && (await this.quotedName(aws)) === `"${name}"`;
  }

  accounts(aws: Aws, which: "all" | "stale"): Promise<Listing<string>> {
    return this.#activity.read(which, aws.fresh, () => listAccounts(aws, this.arn, which));
  }

  /** The accounts that held the set before the command's first assignment; none if that cannot be read. */
  earlierHolders(aws: Aws): Promise<string[]> {
    return (this.#earlierHolders ??= this.accounts(aws.cached(), "all").catch(() => []));
  }

  tags(aws: Aws): Promise<Tags | null> {
    return this.#activity.read("tags", aws.fresh, () => listTags(aws, this.arn));
  }

  /** It takes a call for each account that nobody has asked about yet. */
  async assignments(aws: Aws, accountIds: string[]): Promise<Assignment[]> {
    const found: Assignment[] = [];
    await inParallel(accountIds, 10, async (id) => {
      const list = (): Promise<Assignment[]> => listAssignmentsIn(aws, this.arn, id);
      found.push(...(await this.#activity.read(`assignments ${id}`, aws.fresh, list)));
    });
    return found;
  }

  /** `undefined` if the set is gone. */
  async policies<P>(aws: Aws, kind: PolicyKind<P>): Promise<Listing<P> | undefined> {
    if (this.writes.isNew && !this.writes.isEdited) return [];
    await this.writes.afterEdits(aws);
    return this.#activity.read(kind.field, aws.fresh, () =>
      policyApi(kind)
        .list(aws, this.arn, () => this.describe(aws))
        .catch(absent),
    );
  }
}
