import { Aws, type Listing } from "../aws/client/aws";
import type { Cloud } from "../aws/client/cloud";
import { required } from "../aws/errors";
import { describePrincipal, listGroups, listMembers, listUsers, type NamedPrincipal } from "../identitystore/listings";
import { principalKey, type Principal, type PrincipalType } from "../identitystore/principals";
import { Organization } from "../organizations/organization";
import { Deadline } from "../reconcile/time/deadline";
import { MINUTE } from "../reconcile/time/duration";
import { Failure } from "../reconcile/failure";
import { inParallel } from "../reconcile/time/in-parallel";
import { Memo } from "../reconcile/memo";
import { identityStoreOf, listInstances, onlyInstance } from "../ssoadmin/api/instances";
import { policyApi } from "../ssoadmin/api/policies";
import { describeSet, listSets } from "../ssoadmin/api/sets";
import type { PolicyKind } from "../ssoadmin/model/policy-kinds";
import type { Terminal } from "./terminal";

export interface SignInOptions {
  profile?: string;
  region?: string;
  instanceArn?: string;
}

export interface Account {
  id: string;
  /** An account that has left the organization has none. */
  name: string | undefined;
  /** Such as `CLOSED`; `undefined` for an active account. */
  inactiveState: string | undefined;
}

export interface PermissionSet {
  arn: string;
  /** The end of its ARN: `ps-1234567890abcdef`. */
  id: string;
  name: string;
  description?: string;
  relayState?: string;
  sessionDuration?: string;
}

export interface Instance {
  arn: string;
  identityStoreId: string;
  isOwnedByCaller: boolean;
  /** The caller sees no other. */
  isOnly: boolean;
}

/** For one read or one list. The command as a whole takes as long as the organization's size demands. */
const TIMEOUT = 5 * MINUTE;
const PARALLEL = 10;

/** An instance's sets, accounts and principals. Each is read when it is first needed, and a failed read throws. */
export class Inventory {
  private readonly reads = new Memo();
  private readonly inDoubt = new Set<string | undefined>();

  private constructor(
    private readonly client: Aws,
    readonly instance: Instance,
    readonly terminal: Terminal,
  ) {}

  static async open(cloud: Cloud, terminal: Terminal, options: SignInOptions): Promise<Inventory> {
    const { profile, region, instanceArn } = options;
    const connection = await cloud.connect({ profile, region }, undefined, "ssoadmin");
    const aws = new Aws(connection, { deadline: new Deadline(cloud.clock, TIMEOUT), report: terminal });
    const arn = instanceArn ?? (await onlyInstance(aws));
    const identityStoreId = await identityStoreOf(aws, arn);
    const all = await listInstances(aws);
    const { account } = connection.session;
    const isOwnedByCaller = all.some((each) => each.InstanceArn === arn && each.OwnerAccountId === account);
    terminal.info(`Reading ${arn} in ${connection.region} as account ${account}.`);
    return new Inventory(aws, { arn, identityStoreId, isOwnedByCaller, isOnly: all.length === 1 }, terminal);
  }

  /** A client whose deadline starts now. */
  get aws(): Aws {
    return this.client.withTimeout(TIMEOUT);
  }

  /** Reads something for each item, several at a time, and shows how far it has come. `what` names the items. */
  async map<Item, Result>(what: string, items: Item[], read: (item: Item) => Promise<Result>): Promise<Result[]> {
    const results: Result[] = [];
    let done = 0;
    await inParallel(items.entries(), PARALLEL, async ([index, item]) => {
      results[index] = await read(item);
      this.terminal.status(`read ${++done} of ${items.length} ${what}`);
    });
    return results;
  }

  /** A page without its list may be how AWS says "none", so it is no error. The reader is told all the same. */
  async list<Item>(read: (aws: Aws) => Promise<Listing<Item>>, about?: string): Promise<Listing<Item>> {
    const items = await read(this.aws);
    if (!items.mayBeIncomplete) return items;
    if (this.inDoubt.size === 0) {
      this.terminal.warn("An answer from AWS came without its list, and was taken to mean an empty one.");
    }
    this.inDoubt.add(about);
    return items;
  }

  /** Whether a list that was read `about` this came without its items. */
  isInDoubt(about: string): boolean {
    return this.inDoubt.has(about);
  }

  policies<P>(kind: PolicyKind<P>, setArn: string): Promise<Listing<P>> {
    return this.list(async (aws) => (await policyApi(kind).list(aws, setArn)) ?? deletedMeanwhile(setArn));
  }

  setArns(): Promise<string[]> {
    return this.reads.get("sets", async () => [...new Set(await this.list((aws) => listSets(aws, this.instance.arn)))]);
  }

  /** These sets, by default all, in the order of their names. */
  async sets(arns?: string[]): Promise<PermissionSet[]> {
    const sets = await this.map("permission sets", arns ?? (await this.setArns()), (arn) => this.set(arn));
    return sets.sort((a, b) => compare(a.name, b.name));
  }

  set(arn: string): Promise<PermissionSet> {
    return this.reads.get(arn, async () => {
      const set = (await describeSet(this.aws, arn)) ?? deletedMeanwhile(arn);
      return {
        arn,
        id: arn.replace(/.*\//, ""),
        name: required(set.Name, "DescribePermissionSet", "Name"),
        description: set.Description || undefined,
        relayState: set.RelayState || undefined,
        sessionDuration: set.SessionDuration,
      };
    });
  }

  async accounts(): Promise<Account[]> {
    const ids = await Organization.of(this.client).allAccounts(this.aws);
    return Promise.all([...new Set(ids)].map((id) => this.account(id)));
  }

  account(id: string): Promise<Account> {
    return this.reads.get(id, async () => {
      const organization = Organization.of(this.client);
      await organization.allAccounts(this.aws);
      return { id, name: organization.nameOf(id), inactiveState: organization.inactiveState(id) };
    });
  }

  /** All that the directory has of these types. AWS does not list those of an Active Directory. */
  async principals(...types: PrincipalType[]): Promise<NamedPrincipal[] | undefined> {
    const all = await Promise.all(types.map((type) => this.directory(type)));
    return all.every((byKey) => !!byKey) ? all.flatMap((byKey) => [...byKey.values()]) : undefined;
  }

  async principal({ principalType, principalId }: Principal): Promise<NamedPrincipal> {
    const deleted = { principalType, principalId, name: undefined };
    const [all, key] = [await this.directory(principalType), principalKey(deleted)];
    if (all) return all.get(key) ?? deleted;
    return this.reads.get(key, () => describePrincipal(this.aws, this.instance.identityStoreId, deleted));
  }

  /** A user and a deleted group have none. */
  async members({ principalType, principalId, name }: NamedPrincipal): Promise<NamedPrincipal[]> {
    if (principalType !== "GROUP" || name === undefined) return [];
    const users = await listMembers(this.aws, this.instance.identityStoreId, principalId);
    if (!users) this.terminal.warn(`AWS does not list the members of ${name || principalId}.`);
    return Promise.all((users ?? []).map((user) => this.principal(user)));
  }

  private directory(type: PrincipalType): Promise<Map<string, NamedPrincipal> | undefined> {
    return this.reads.get(type, async () => {
      const all = await (type === "GROUP" ? listGroups : listUsers)(this.aws, this.instance.identityStoreId);
      return all && new Map(all.map((each) => [principalKey(each), each]));
    });
  }
}

function deletedMeanwhile(setArn: string): never {
  throw new Failure(`The permission set ${setArn} was deleted while it was being read.`, {
    hint: "Run the command again.",
  });
}

/** The order of names in every result, whatever the machine's locale. */
export const { compare } = new Intl.Collator("en", { numeric: true });

export function compareAccounts(a: Account, b: Account): number {
  return compare(a.name ?? "", b.name ?? "") || compare(a.id, b.id);
}

/** Groups come first. */
export function comparePrincipals(a: NamedPrincipal, b: NamedPrincipal): number {
  return (
    compare(a.principalType, b.principalType) ||
    compare(a.name ?? "", b.name ?? "") ||
    compare(a.principalId, b.principalId)
  );
}

export function accountLabel({ id, name }: Account): string {
  return name ? `${name} (${id})` : id;
}
