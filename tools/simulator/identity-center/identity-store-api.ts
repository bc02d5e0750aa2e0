import { AwsError } from "../aws-error.js";
import { jsonProtocol } from "../json-protocol.js";
import type { Context, Service } from "../service.js";
import type { Directory, Entry } from "./directory.js";
import { invalid, kmsError, notFound, passingErrors, unknownOperation } from "./errors.js";
import { page } from "./paging.js";
import { validate } from "./validation.js";
import type { World } from "./world.js";

interface Call {
  input: any;
  directory: Directory;
  page(field: string, items: object[]): object;
}

/** Each operation's required members, and its answer. Every object in an answer also names the identity store. */
const operations: Record<string, [required: string[], run: (call: Call) => object]> = {
  GetGroupId: [["AlternateIdentifier"], (call) => ({ GroupId: lookUp(call, "GROUP", /^displayName$/i) })],
  GetUserId: [["AlternateIdentifier"], (call) => ({ UserId: lookUp(call, "USER", /^(userName|emails\.value)$/i) })],
  DescribeGroup: [["GroupId"], (call) => groupOnWire(entry(call, "GROUP", call.input.GroupId))],
  DescribeUser: [["UserId"], (call) => userOnWire(entry(call, "USER", call.input.UserId))],
  ListGroups: [[], (call) => call.page("Groups", filtered(call, "GROUP", "DisplayName").map(groupOnWire))],
  ListUsers: [[], (call) => call.page("Users", filtered(call, "USER", "UserName").map(userOnWire))],
  ListGroupMemberships: [
    ["GroupId"],
    (call) => {
      const { id: GroupId, members } = entry(call, "GROUP", call.input.GroupId);
      const memberships = [...members].map(([UserId, MembershipId]) => ({
        MembershipId,
        GroupId,
        MemberId: { UserId },
      }));
      return call.page("GroupMemberships", call.directory.source === "Active Directory" ? [] : memberships);
    },
  ],
};

export class IdentityStoreApi implements Service {
  readonly name = "identitystore";
  readonly protocol = jsonProtocol("AWSIdentityStore", "Message");
  readonly errors = passingErrors;

  constructor(private readonly world: World) {}

  handle(operation: string, input: any, context: Context): unknown {
    const { quotas, directory, settings } = this.world;
    if (!operations[operation]) throw unknownOperation(operation);
    const [required, run] = operations[operation];
    const bucket = `identitystore ${context.account} ${context.region} ${operation}`;
    if (!quotas.take(bucket, { perSecond: 20 })) throw this.errors.throttle;
    validate(input, ["IdentityStoreId", ...required]);

    const { IdentityStoreId } = input;
    if (!this.world.instancesSeenBy(context).some((instance) => instance.identityStoreId === IdentityStoreId)) {
      throw notFound("IdentityStore not present", { ResourceType: "IDENTITY_STORE", ResourceId: IdentityStoreId });
    }
    if (settings.kmsFailure) throw kmsError(settings.kmsFailure);

    const inStore = (item: object) => ({ ...item, IdentityStoreId });
    const answer = run({
      input,
      directory,
      page: (field, items) => page(field, items.map(inStore), input, settings.pageSize),
    });
    return operation.startsWith("List") ? answer : inStore(answer);
  }
}

function lookUp({ input, directory }: Call, type: Entry["type"], paths: RegExp): string {
  if (directory.source === "Active Directory") throw new AwsError("UnknownOperationException", "");
  const { AttributePath, AttributeValue } = input.AlternateIdentifier.UniqueAttribute ?? {};
  if (!paths.test(AttributePath) || !AttributeValue) throw invalid(`Invalid unique attribute ${AttributePath}`);
  const attribute = /^emails/i.test(AttributePath) ? "email" : "name";
  const found = directory.all(type).find((each) => each[attribute] === AttributeValue);
  if (!found) throw notFound(`${type} not found.`, { ResourceType: type });
  return found.id;
}

function filtered({ input, directory }: Call, type: Entry["type"], path: string): Entry[] {
  const [filter] = input.Filters ?? [];
  if (!filter && directory.source === "Active Directory") throw invalid("Filter is required");
  if (filter && filter.AttributePath !== path) throw invalid(`Invalid filter attribute ${filter.AttributePath}`);
  return directory.all(type).filter(({ name }) => !filter || name === filter.AttributeValue);
}

function entry({ directory }: Call, type: Entry["type"], id: string): Entry {
  const found = directory.get(id);
  if (found?.type !== type) throw notFound(`${type} not found.`, { ResourceType: type, ResourceId: id });
  return found;
}

function groupOnWire({ id, name }: Entry): object {
  return { GroupId: id, DisplayName: name };
}

function userOnWire({ id, name, email, displayName, isDisabled }: Entry): object {
  const Emails = email && [{ Value: email, Type: "work", Primary: true }];
  return {
    UserId: id,
    UserName: name,
    DisplayName: displayName,
    Emails,
    UserStatus: isDisabled ? "DISABLED" : "ENABLED",
  };
}
