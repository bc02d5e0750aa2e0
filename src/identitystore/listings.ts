import type { Filter, Group, User } from "@aws-sdk/client-identitystore";
import type { Aws } from "../aws/client/aws";
import { AwsError, isNotFound, required } from "../aws/errors";
import { Failure } from "../reconcile/failure";
import { printable } from "../reconcile/text";

/*
 * With Active Directory as the identity source, AWS lists no groups, users or members. Each list is then `undefined`,
 * never empty. `describePrincipal` still has the name for an ID there, and `findPrincipal` the ID for a name.
 */

const FULL_PAGES = { MaxResults: 100 };

export type PrincipalType = "GROUP" | "USER";

export interface Principal {
  principalType: PrincipalType;
  principalId: string;
}

export interface NamedPrincipal extends Principal {
  /** A group's display name, or a user's user name. One that the directory no longer has, has none. */
  name: string | undefined;
  emails?: string[];
  /** A user's `ENABLED` or `DISABLED`. A disabled user keeps their assignments and groups. */
  status?: string;
}

export function listGroups(aws: Aws, IdentityStoreId: string): Promise<NamedPrincipal[] | undefined> {
  return list(aws, IdentityStoreId, "GROUP").catch(unlistable);
}

export function listUsers(aws: Aws, IdentityStoreId: string): Promise<NamedPrincipal[] | undefined> {
  return list(aws, IdentityStoreId, "USER").catch(unlistable);
}

/** A group's members are all users: groups do not nest. Where `listGroups` gives no list, an empty one means nothing. */
export async function listMembers(
  aws: Aws,
  IdentityStoreId: string,
  GroupId: string,
): Promise<Principal[] | undefined> {
  const input = { IdentityStoreId, GroupId, ...FULL_PAGES };
  const memberships = await aws
    .list("identitystore", "ListGroupMemberships", input, (page) => page.GroupMemberships)
    .catch(unlistable);
  return memberships?.map(({ MemberId }) => ({
    principalType: "USER",
    principalId: required(MemberId?.UserId, "ListGroupMemberships", "UserId"),
  }));
}

/** One principal, as a list would have it. Its name is empty if the directory does not give names. */
export async function describePrincipal(
  aws: Aws,
  IdentityStoreId: string,
  { principalType, principalId }: Principal,
): Promise<NamedPrincipal> {
  try {
    return principalType === "GROUP"
      ? namedGroup(
          await aws.read("identitystore", "DescribeGroup", { IdentityStoreId, GroupId: principalId }),
          "DescribeGroup",
        )
      : namedUser(
          await aws.read("identitystore", "DescribeUser", { IdentityStoreId, UserId: principalId }),
          "DescribeUser",
        );
  } catch (error) {
    if (isNoSuchPrincipal(error)) return { principalType, principalId, name: undefined };
    if (isUnsupported(error)) return { principalType, principalId, name: "" };
    throw error;
  }
}

/** The ID of the group with this display name, or of the user with this user name or e-mail address. */
export async function findPrincipal(
  aws: Aws,
  IdentityStoreId: string,
  type: PrincipalType,
  AttributeValue: string,
): Promise<string | undefined> {
  const userPaths = AttributeValue.includes("@") ? ["userName", "emails.value"] : ["userName"];
  for (const AttributePath of type === "GROUP" ? ["displayName"] : userPaths) {
    const input = { IdentityStoreId, AlternateIdentifier: { UniqueAttribute: { AttributePath, AttributeValue } } };
    try {
      return type === "GROUP"
        ? required((await aws.read("identitystore", "GetGroupId", input)).GroupId, "GetGroupId", "GroupId")
        : required((await aws.read("identitystore", "GetUserId", input)).UserId, "GetUserId", "UserId");
    } catch (error) {
      if (isUnsupported(error)) return findByFilter(aws, IdentityStoreId, type, AttributeValue);
      if (!isNoSuchPrincipal(error)) throw error;
    }
  }
  return undefined;
}

/** The filters are deprecated, and all that Active Directory answers. Only the very name counts, in any case. */
async function findByFilter(
  aws: Aws,
  IdentityStoreId: string,
  type: PrincipalType,
  AttributeValue: string,
): Promise<string | undefined> {
  const AttributePath = type === "GROUP" ? "DisplayName" : "UserName";
  const found = await list(aws, IdentityStoreId, type, [{ AttributePath, AttributeValue }]);
  const [first, second] = found.filter(({ name }) => name?.toLowerCase() === AttributeValue.toLowerCase());
  if (!second) return first?.principalId;
  throw new Failure(`The directory has several ${type.toLowerCase()}s named "${printable(AttributeValue)}".`, {
    hint: "Give the ID instead.",
  });
}

async function list(
  aws: Aws,
  IdentityStoreId: string,
  type: PrincipalType,
  Filters?: Filter[],
): Promise<NamedPrincipal[]> {
  const input = { IdentityStoreId, Filters, ...FULL_PAGES };
  if (type === "GROUP") {
    const groups = await aws.list("identitystore", "ListGroups", input, (page) => page.Groups);
    return groups.map((group) => namedGroup(group, "ListGroups"));
  }
  const users = await aws.list("identitystore", "ListUsers", input, (page) => page.Users);
  return users.map((user) => namedUser(user, "ListUsers"));
}

function namedGroup({ GroupId, DisplayName }: Group, operation: string): NamedPrincipal {
  return { principalType: "GROUP", principalId: required(GroupId, operation, "GroupId"), name: DisplayName ?? "" };
}

function namedUser({ UserId, UserName, Emails, UserStatus }: User, operation: string): NamedPrincipal {
  return {
    principalType: "USER",
    principalId: required(UserId, operation, "UserId"),
    name: UserName ?? "",
    emails: Emails?.flatMap(({ Value }) => Value ?? []),
    status: UserStatus,
  };
}

function unlistable(error: unknown): undefined {
  if (!isUnsupported(error) && !AwsError.is(error, "ValidationException", /Filter is required/i)) throw error;
}

function isUnsupported(error: unknown): boolean {
  return AwsError.is(error, "UnknownOperationException");
}

/** The same error about the identity store itself says nothing about the principal. */
function isNoSuchPrincipal(error: unknown): boolean {
  return isNotFound(error) && (error.cause as { ResourceType?: string }).ResourceType !== "IDENTITY_STORE";
}
