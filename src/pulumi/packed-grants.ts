import type { Grant } from "../ssoadmin/model/assignment";

/*
 * The engine stores each item of a list on an indented line of its own, which takes four times the room of an account's
 * ID. So format 2 holds the long lists of accounts among the outputs as one string each.
 */

export type StoredIds = string[] | string;
export type StoredGrant = Omit<Grant, "accountIds"> & { accountIds: StoredIds };

/** Up to this many assignments, the lists stay as people can read them in an export of the stack. */
const MOST_UNPACKED = 100;

export function isWorthPacking(grants: Grant[]): boolean {
  return grants.reduce((sum, { accountIds }) => sum + accountIds.length, 0) > MOST_UNPACKED;
}

export function packIds(accountIds: string[] | undefined): StoredIds | undefined {
  return accountIds?.length ? accountIds.join(" ") : accountIds;
}

export function pack(grant: Grant): StoredGrant {
  return { ...grant, accountIds: grant.accountIds.join(" ") };
}

export function unpackIds<T>(accountIds: T | string): T | string[] {
  return typeof accountIds === "string" ? accountIds.split(" ") : accountIds;
}

export function unpack({ accountIds, ...principal }: StoredGrant): Grant {
  return { ...principal, accountIds: unpackIds(accountIds) };
}
