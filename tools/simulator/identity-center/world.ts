import type { Clock } from "../clock.js";
import type { Quotas } from "../quotas.js";
import type { Context } from "../service.js";
import { Directory } from "./directory.js";
import { History } from "./history.js";
import { Organization } from "./organization.js";
import type { PermissionSet } from "./permission-set.js";
import { Requests } from "./requests.js";
import type { Settings } from "./settings.js";

export interface Instance {
  arn: string;
  identityStoreId: string;
  ownerAccountId: string;
  region: string;
  /** They list the instance, and know nothing of its permission sets. */
  additionalRegions?: string[];
  /** An account instance has no permission sets. */
  kind: "organization" | "account";
}

/** The state behind Identity Center, Organizations and Identity Store. */
export class World {
  readonly history: History;
  readonly organization: Organization;
  readonly directory: Directory;
  readonly requests: Requests;
  readonly instances = new Map<string, Instance>();
  /** Deleted sets stay here, for reads that lag. */
  readonly sets = new Map<string, PermissionSet>();
  /** The `FailureReason` of every request that touches the account. */
  readonly brokenAccounts = new Map<string, string>();

  constructor(
    readonly clock: Clock,
    readonly quotas: Quotas,
    readonly partition: string,
    readonly settings: Settings,
  ) {
    this.history = new History(clock);
    this.organization = new Organization(this.history);
    this.directory = new Directory(this.history);
    this.requests = new Requests(this.history, quotas, settings);
  }

  /** Every account of the organization finds its instance in the list, whether or not it may use it. */
  instancesListedTo({ account, region }: Context): Instance[] {
    return [...this.instances.values()].filter(
      (instance) =>
        (instance.region === region || instance.additionalRegions?.includes(region)) &&
        (instance.ownerAccountId === account ||
          (instance.kind === "organization" &&
            (this.organization.accounts.has(account) || this.organization.isAdministrator(account)))),
    );
  }

  instancesSeenBy({ account, region }: Context): Instance[] {
    const isAdministrator = this.organization.isAdministrator(account);
    return [...this.instances.values()].filter(
      (instance) =>
        instance.region === region &&
        (instance.ownerAccountId === account || (instance.kind === "organization" && isAdministrator)),
    );
  }

  setsOf(instanceArn: string): PermissionSet[] {
    return [...this.sets.values()].filter((set) => set.instanceArn === instanceArn);
  }
}
