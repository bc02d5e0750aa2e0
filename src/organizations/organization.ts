import type { Account } from "@aws-sdk/client-organizations";
import { perIdentity } from "../aws/client/shared";
import type { Aws } from "../aws/client/aws";
import { AwsError, required } from "../aws/errors";
import type { Tags } from "../aws/tags";
import { SECOND } from "../reconcile/time/duration";
import { Failure } from "../reconcile/failure";
import { Memo } from "../reconcile/memo";

export interface Unit {
  id: string;
  name: string;
}

const FULL_PAGES = { MaxResults: 20 };
/** Beyond this many accounts, listing the whole organization takes fewer calls than describing each. */
const MOST_TO_DESCRIBE = 20;
/** Beyond this many accounts, asking for the parents of each takes too long. */
const MOST_TO_TRACE = 50;
const INACTIVE_STATES = ["PENDING_ACTIVATION", "SUSPENDED", "PENDING_CLOSURE", "CLOSED"];

/**
 * What AWS Organizations has told this run. Each thing is read once, so that all resources see the same organization.
 * `fresh` reads it again, for something that was not there and may have been made since.
 */
export class Organization {
  private readonly reads = new Memo();
  private readonly accounts = new Map<string, Account>();
  private readonly outsiders = new Set<string>();
  private described = 0;
  private mayDescribe = true;
  private mayTrace = true;
  private second?: Organization;

  static of(aws: Aws): Organization {
    return organizationOf(aws);
  }

  /** Reads everything a second time, also once for all resources. */
  get again(): Organization {
    return (this.second ??= new Organization());
  }

  nameOf(accountId: string): string | undefined {
    return this.accounts.get(accountId)?.Name;
  }

  /** The state of an account that is known not to be active. A state that is new to us does not show that. */
  inactiveState(accountId: string): string | undefined {
    // AWS is retiring `Status`.
    const { State, Status } = this.accounts.get(accountId) ?? {};
    return INACTIVE_STATES.find((state) => state === (State ?? Status));
  }

  /** Whether `describe` was told that the organization has no such account. */
  isOutside(accountId: string): boolean {
    return this.outsiders.has(accountId) && !this.accounts.has(accountId);
  }

  managementAccount(aws: Aws): Promise<string> {
    return this.reads.get("management account", async () => {
      const { Organization } = await aws.read("organizations", "DescribeOrganization", {});
      return required(Organization?.MasterAccountId, "DescribeOrganization", "MasterAccountId");
    });
  }

  root(aws: Aws): Promise<string> {
    return this.reads.get("root", async () => {
      const [root] = await aws.list("organizations", "ListRoots", {}, (page) => page.Roots);
      return required(root?.Id, "ListRoots", "root");
    });
  }

  allAccounts(aws: Aws, fresh = false): Promise<string[]> {
    return this.reads[fresh ? "renew" : "get"]("accounts", () => this.listAll(aws));
  }

  unitsIn(aws: Aws, ParentId: string, fresh = false): Promise<Unit[]> {
    const operation = "ListOrganizationalUnitsForParent";
    return this.reads[fresh ? "renew" : "get"](`units in ${ParentId}`, async () => {
      const input = { ParentId, ...FULL_PAGES };
      const units = await aws.list(
        "organizations",
        "ListOrganizationalUnitsForParent",
        input,
        (page) => page.OrganizationalUnits,
      );
      return units.map(({ Id, Name }) => ({ id: required(Id, operation, "Id"), name: Name ?? "" }));
    });
  }

  /** The accounts at any depth under an OU or the root, whatever their state. */
  async accountsUnder(aws: Aws, parentId: string, ancestors: readonly string[] = []): Promise<string[]> {
    if (ancestors.includes(parentId)) throw new Failure(`AWS Organizations lists ${parentId} inside itself.`);
    const [own, units] = await Promise.all([this.accountsIn(aws, parentId), this.unitsIn(aws, parentId)]);
    const inner = await Promise.all(units.map(({ id }) => this.accountsUnder(aws, id, [...ancestors, parentId])));
    return [...own, ...inner.flat()];
  }

  /** Those of these accounts that are under an OU or the root. It asks for their parents, or else lists the OU. */
  async amongThoseUnder(aws: Aws, parentId: string, accountIds: readonly string[]): Promise<string[]> {
    if (this.mayTrace && accountIds.length <= MOST_TO_TRACE) {
      try {
        const ancestors = await Promise.all(accountIds.map((id) => this.ancestorsOf(aws, id)));
        return accountIds.filter((_, at) => ancestors[at]!.includes(parentId));
      } catch (error) {
        if (!AwsError.is(error, "AccessDeniedException")) throw error;
        this.mayTrace = false;
      }
    }
    const under = new Set(await this.accountsUnder(aws, parentId));
    return accountIds.filter((id) => under.has(id));
  }

  tagsOf(aws: Aws, ResourceId: string): Promise<Tags> {
    return this.reads.get(`tags of ${ResourceId}`, async () => {
      const tags = await aws.list("organizations", "ListTagsForResource", { ResourceId }, (page) => page.Tags);
      return Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]));
    });
  }

  /** Finds out what it can about these accounts. Many callers may not read the organization, so this never fails. */
  async describe(client: Aws, accountIds: readonly string[]): Promise<void> {
    const aws = client.withTimeout(10 * SECOND);
    const unknown = (): string[] => [...new Set(accountIds)].filter((id) => !this.accounts.has(id));
    if (unknown().length === 0) return;
    if (unknown().length + this.described > MOST_TO_DESCRIBE) {
      const all = await this.reads.get("describe all", () => this.listAll(aws).catch(() => undefined));
      if (unknown().length > MOST_TO_DESCRIBE) return all && unknown().forEach((id) => this.outsiders.add(id));
    }
    await Promise.all(unknown().map((id) => this.reads.get(`describe ${id}`, () => this.describeOne(aws, id))));
  }

  private async describeOne(aws: Aws, AccountId: string): Promise<void> {
    if (!this.mayDescribe) return;
    this.described += 1;
    try {
      const { Account } = await aws.read("organizations", "DescribeAccount", { AccountId });
      if (Account) this.accounts.set(AccountId, Account);
    } catch (error) {
      if (AwsError.is(error, "AccountNotFoundException")) this.outsiders.add(AccountId);
      else if (error instanceof AwsError && /^(refused|unreachable)$/.test(error.kind)) this.mayDescribe = false;
    }
  }

  private async listAll(aws: Aws): Promise<string[]> {
    const accounts = await aws.list("organizations", "ListAccounts", FULL_PAGES, (page) => page.Accounts);
    return this.remember(accounts, "ListAccounts");
  }

  /** An account that has left the organization has none. */
  private async ancestorsOf(aws: Aws, childId: string): Promise<string[]> {
    const ancestors: string[] = [];
    for (let id: string | undefined = childId; !id.startsWith("r-"); ancestors.push(id)) {
      id = await this.parentOf(aws, id);
      if (id === undefined) break;
      if (ancestors.includes(id)) throw new Failure(`AWS Organizations lists ${id} inside itself.`);
    }
    return ancestors;
  }

  private parentOf(aws: Aws, ChildId: string): Promise<string | undefined> {
    return this.reads.get(`parent of ${ChildId}`, async () => {
      try {
        const [parent] = await aws.list("organizations", "ListParents", { ChildId }, (page) => page.Parents);
        return required(parent?.Id, "ListParents", "parent");
      } catch (error) {
        // An OU that is not found was deleted a moment ago, which does not tell where the account is now.
        if (AwsError.is(error, "ChildNotFoundException") && !ChildId.startsWith("ou-")) return undefined;
        throw error;
      }
    });
  }

  private accountsIn(aws: Aws, ParentId: string): Promise<string[]> {
    return this.reads.get(`accounts in ${ParentId}`, async () => {
      const input = { ParentId, ...FULL_PAGES };
      const accounts = await aws.list("organizations", "ListAccountsForParent", input, (page) => page.Accounts);
      return this.remember(accounts, "ListAccountsForParent");
    });
  }

  private remember(accounts: Account[], operation: string): string[] {
    return accounts.map((account) => {
      const id = required(account.Id, operation, "Id");
      this.accounts.set(id, account);
      return id;
    });
  }
}

const organizationOf = perIdentity(() => new Organization());
