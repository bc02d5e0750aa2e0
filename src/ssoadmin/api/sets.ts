import type { PermissionSet, ProvisioningStatus } from "@aws-sdk/client-sso-admin";
import type { Aws, Listing } from "../../aws/client/aws";
import { absent, AwsError, required } from "../../aws/errors";
import type { Tags } from "../../aws/tags";
import { address, instanceOf } from "../model/arns";

export const FULL_PAGES = { MaxResults: 100 };

/** Nobody knows whether Identity Center leaves an empty list out of its answer. */
export const MAY_OMIT = { mayOmit: true };

export function isAlreadyDone(error: unknown): error is AwsError {
  return AwsError.is(error, "ConflictException", /already/);
}

export function listSets(aws: Aws, InstanceArn: string): Promise<Listing<string>> {
  return aws.list(
    "ssoadmin",
    "ListPermissionSets",
    { InstanceArn, ...FULL_PAGES },
    (page) => page.PermissionSets,
    MAY_OMIT,
  );
}

/** `undefined` if AWS says that there is no such set. */
export async function describeSet(aws: Aws, setArn: string): Promise<PermissionSet | undefined> {
  const answer = await aws.read("ssoadmin", "DescribePermissionSet", address(setArn)).catch(absent);
  return answer && required(answer.PermissionSet, "DescribePermissionSet", "PermissionSet");
}

/** The accounts that hold a copy of the set, or only those whose copy AWS knows to be out of date. */
export async function listAccounts(aws: Aws, setArn: string, which: "all" | "stale"): Promise<Listing<string>> {
  if (which === "all") return accountsWith(aws, setArn);
  const stale = await accountsWith(aws, setArn, "LATEST_PERMISSION_SET_NOT_PROVISIONED");
  if (!stale.mayBeIncomplete) return stale;
  // An answer without its list does not show that the accounts are up to date. The other two lists can.
  const all = await accountsWith(aws, setArn);
  if (all.length === 0) return all;
  const current = await accountsWith(aws, setArn, "LATEST_PERMISSION_SET_PROVISIONED");
  const isCurrent = new Set(current);
  return listingOf(
    all.filter((id) => !isCurrent.has(id)),
    all.mayBeIncomplete ?? current.mayBeIncomplete,
  );
}

async function accountsWith(
  aws: Aws,
  setArn: string,
  ProvisioningStatus?: ProvisioningStatus,
): Promise<Listing<string>> {
  const input = { ...address(setArn), ...FULL_PAGES, ProvisioningStatus };
  const ids = await aws.list(
    "ssoadmin",
    "ListAccountsForProvisionedPermissionSet",
    input,
    (page) => page.AccountIds,
    MAY_OMIT,
  );
  return listingOf([...new Set(ids)].sort(), ids.mayBeIncomplete);
}

function listingOf(ids: string[], mayBeIncomplete?: true): Listing<string> {
  return Object.assign(ids, mayBeIncomplete && { mayBeIncomplete });
}

/** `null` if AWS's answer leaves them open. */
export async function listTags(aws: Aws, setArn: string): Promise<Tags | null> {
  const tags = await aws.list("ssoadmin", "ListTagsForResource", tagTarget(setArn), (page) => page.Tags, MAY_OMIT);
  return tags.mayBeIncomplete ? null : Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]));
}

export function tagTarget(setArn: string): { InstanceArn: string; ResourceArn: string } {
  return { InstanceArn: instanceOf(setArn), ResourceArn: setArn };
}
