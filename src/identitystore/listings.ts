import type { Aws } from "../aws/client/aws";
import { required } from "../aws/errors";
import type { Principal } from "./principals";

const FULL_PAGES = { MaxResults: 100 };

export interface NamedPrincipal extends Principal {
  /** A group's display name, or a user's user name. One that the directory no longer has, has none. */
  name: string | undefined;
  emails?: string[];
  /** A user's `ENABLED` or `DISABLED`. A disabled user keeps their assignments and groups. */
  status?: string;
}

export async function listGroups(aws: Aws, IdentityStoreId: string): Promise<NamedPrincipal[]> {
  const groups = await aws.list("identitystore", "ListGroups", { IdentityStoreId, ...FULL_PAGES }, (p) => p.Groups);
  return groups.map(({ GroupId, DisplayName }) => ({
    principalType: "GROUP",
    principalId: required(GroupId, "ListGroups", "GroupId"),
    name: DisplayName ?? "",
  }));
}

export async function listUsers(aws: Aws, IdentityStoreId: string): Promise<NamedPrincipal[]> {
  const users = await aws.list("identitystore", "ListUsers", { IdentityStoreId, ...FULL_PAGES }, (p) => p.Users);
  return users.map(({ UserId, UserName, Emails, UserStatus }) => ({
    principalType: "USER",
    principalId: required(UserId, "ListUsers", "UserId"),
    name: UserName ?? "",
    emails: Emails?.flatMap(({ Value }) => Value ?? []),
    status: UserStatus,
  }));
}

/** A group's members are all users: groups do not nest. */
export async function listMembers(aws: Aws, IdentityStoreId: string, GroupId: string): Promise<Principal[]> {
  const input = { IdentityStoreId, GroupId, ...FULL_PAGES };
  const memberships = await aws.list("identitystore", "ListGroupMemberships", input, (page) => page.GroupMemberships);
  return memberships.map(({ MemberId }) => ({
    principalType: "USER",
    principalId: required(MemberId?.UserId, "ListGroupMemberships", "UserId"),
  }));
}
