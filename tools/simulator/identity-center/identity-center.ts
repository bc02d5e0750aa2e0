import type { Environment, Service } from "../service.js";
import type { Directory } from "./directory.js";
import { IdentityStoreApi } from "./identity-store-api.js";
import type { Organization } from "./organization.js";
import { OrganizationsApi } from "./organizations-api.js";
import { type Assignment, PermissionSet, type Role, samePermissions, type Template } from "./permission-set.js";
import type { Readings } from "./readings.js";
import type { RequestKind } from "./requests.js";
import { Settings } from "./settings.js";
import { SsoAdminApi } from "./sso-admin-api.js";
import { type Instance, World } from "./world.js";

export type SetFields = Partial<Omit<Template, "name" | "revision">>;
export type SetView = Template & { arn: string };

/**
 * Arranges and inspects Identity Center without the wire. Changes made here are "by hand": they take effect at once,
 * pass no validation, are not in the call log, and no read lags behind them.
 */
export class IdentityCenter extends Settings {
  readonly organization: Organization;
  readonly directory: Directory;
  readonly services: Service[];
  /** The organization instance that exists from the start. */
  readonly instanceArn: string;
  readonly identityStoreId: string;

  private readonly world: World;
  private instancesMade = 0;

  constructor(
    { clock, quotas, partition }: Environment & { partition: string },
    private readonly region: string,
    readings: Partial<Readings> = {},
  ) {
    super();
    Object.assign(this.readings, readings);
    this.world = new World(clock, quotas, partition, this);
    this.organization = this.world.organization;
    this.directory = this.world.directory;
    this.services = [SsoAdminApi, OrganizationsApi, IdentityStoreApi].map((Api) => new Api(this.world));
    ({ arn: this.instanceArn, identityStoreId: this.identityStoreId } = this.addInstance());
  }

  addInstance(given: Partial<Instance> = {}): Instance {
    const serial = String(++this.instancesMade);
    const instance: Instance = {
      arn: `arn:${this.world.partition}:sso:::instance/ssoins-${serial.padStart(16, "0")}`,
      identityStoreId: `d-${serial.padStart(10, "0")}`,
      ownerAccountId: this.organization.managementAccountId,
      region: this.region,
      kind: "organization",
      ...given,
    };
    this.world.instances.set(instance.arn, instance);
    return instance;
  }

  addRegion(region: string, arn = this.instanceArn): void {
    (this.world.instances.get(arn)!.additionalRegions ??= []).push(region);
  }

  removeInstance(arn = this.instanceArn): void {
    this.world.instances.delete(arn);
  }

  /** Returns the set's ARN. */
  createSet(name: string, fields: SetFields = {}, instanceArn = this.instanceArn): string {
    const set = new PermissionSet(this.world.history, instanceArn, this.world.clock.now(), { name, ...fields });
    this.world.sets.set(set.arn, set);
    return set.arn;
  }

  sets(): SetView[] {
    return [...this.world.sets.values()].flatMap(({ arn, template: { value } }) => (value ? { arn, ...value } : []));
  }

  findSet(nameOrArn: string): SetView | undefined {
    return this.sets().find(({ name, arn }) => name === nameOrArn || arn === nameOrArn);
  }

  /** Like `findSet`, but throws when there is none. Every method below takes a name or an ARN too. */
  set(nameOrArn: string): SetView {
    const { arn, current } = this.model(nameOrArn);
    return { arn, ...current };
  }

  /** Replaces the given fields of the template, and provisions nothing. */
  editSet(set: string, changes: SetFields): void {
    this.model(set).edit(changes, this.readings);
  }

  /** Deletes the set with its assignments and roles. */
  deleteSet(set: string): void {
    this.model(set).delete();
  }

  /** Copies the template to the accounts, whether or not they have its policies. */
  provision(set: string, accountIds?: readonly string[]): void {
    const model = this.model(set);
    for (const id of accountIds ?? model.provisionedAccounts()) model.provision(id, model.current);
  }

  /** Creates the role where there is none. A principal that the directory lacks is taken for a group. */
  assign(set: string, accountIds: string | readonly string[], principalId: string): void {
    const model = this.model(set);
    const principalType = this.directory.typeOf(principalId) ?? "GROUP";
    for (const accountId of [accountIds].flat()) model.assign({ accountId, principalType, principalId });
  }

  unassign(set: string, accountIds: string | readonly string[], principalId: string): void {
    const model = this.model(set);
    for (const assignment of model.assignments()) {
      const isNamed = assignment.principalId === principalId && [accountIds].flat().includes(assignment.accountId);
      if (isNamed) model.unassign(assignment);
    }
  }

  /** Empty for a set that does not exist. Sorted by account. */
  assignments(set: string): Assignment[] {
    return this.findModel(set)?.assignments() ?? [];
  }

  /** The copy that people really get in the account. Its policies are sorted. */
  role(set: string, accountId: string): Role | undefined {
    return this.findModel(set)?.role(accountId);
  }

  /** Changes the role inside the account, which Identity Center does not notice. */
  editRole(set: string, accountId: string, changes: Partial<Role>): void {
    const role = this.role(set, accountId);
    if (!role) throw new Error(`${set} has no role in ${accountId}`);
    this.model(set).setRole(accountId, { ...role, ...changes });
  }

  provisionedAccounts(set: string): string[] {
    return this.findModel(set)?.provisionedAccounts() ?? [];
  }

  /** The accounts whose role really differs from the template, whatever AWS would list. */
  staleAccounts(set: string): string[] {
    const model = this.model(set);
    return model.provisionedAccounts().filter((id) => !samePermissions(model.role(id)!, model.current));
  }

  /** The accounts that AWS lists as not provisioned, once any lag has passed. */
  listedStaleAccounts(set: string): string[] {
    const model = this.model(set);
    return model.provisionedAccounts().filter((id) => model.isListedAsStale(id));
  }

  /** Every request that touches the account fails with this reason, until `fixAccount`. See `failureReasons`. */
  breakAccount(accountId: string, reason: string): void {
    this.world.history.catchUp();
    this.world.brokenAccounts.set(accountId, reason);
  }

  fixAccount(accountId: string): void {
    this.world.history.catchUp();
    this.world.brokenAccounts.delete(accountId);
  }

  /** The next request, or the next of this kind, ends as FAILED with this reason and has no effect. */
  failNextRequest(reason: string, kind?: RequestKind): void {
    this.world.requests.doomed.push({ kind, reason });
  }

  /** How many requests are still IN_PROGRESS. */
  openRequests(): number {
    this.world.history.catchUp();
    return this.world.requests.open.size;
  }

  private findModel(nameOrArn: string): PermissionSet | undefined {
    this.world.history.catchUp();
    return this.world.sets.get(this.world.sets.has(nameOrArn) ? nameOrArn : (this.findSet(nameOrArn)?.arn ?? ""));
  }

  private model(nameOrArn: string): PermissionSet {
    const model = this.findModel(nameOrArn);
    if (!model) throw new Error(`The simulator has no permission set ${nameOrArn}`);
    return model;
  }
}
