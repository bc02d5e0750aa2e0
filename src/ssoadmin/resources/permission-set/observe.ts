import type { PermissionSet } from "@aws-sdk/client-sso-admin";
import type { Aws } from "../../../aws/client/aws";
import { checkDrift } from "../../../aws/client/reader";
import { absent } from "../../../aws/errors";
import type { AwsOperation } from "../../../aws/resource";
import type { Tagged, Tags } from "../../../aws/tags";
import type { ObserveOptions } from "../../../reconcile/resource";
import { PermissionSetCoordinator } from "../../provisioning/coordinator";
import { findSet } from "./existence";
import { toAws, type Settings } from "./settings";

export interface ObservedSet {
  set: PermissionSetCoordinator;
  described: PermissionSet;
  tags: Tags;
  /** AWS's answer left the tags open, so they are those in state. */
  areTagsAssumed?: boolean;
}

/** The set itself, without its policies and accounts. An adoption, and the preview of a create, look for it by name. */
export async function observeSet(
  {
    aws,
    args,
    prior,
    changed,
    isCreate,
    isDryRun,
    adopt,
    predecessor,
  }: AwsOperation<Settings & Tagged & { name: string; instanceArn: string }>,
  arn: string | undefined,
  { purpose, fresh }: ObserveOptions,
): Promise<ObservedSet | undefined> {
  const recorded = prior ?? args;

  async function read(client: Aws, setArn: string | undefined): Promise<ObservedSet | undefined> {
    if (!setArn) return undefined;
    const set = PermissionSetCoordinator.of(aws, setArn);
    const described = await set.describe(client, fresh);
    // A set that was just made has the tags that it was made with, and an update leaves unchanged tags alone.
    const mayWriteTags = isCreate ? prior !== undefined || !set.isUnassigned : changed.has("tagsAll");
    const readsTags = described && (purpose === "apply" ? mayWriteTags : purpose !== "delete");
    const tags = readsTags ? await set.tags(client, fresh).catch(absent) : (recorded.tagsAll ?? {});
    if (!described || tags === undefined) return undefined;
    if (tags) return { set, described, tags };
    const assumed = purpose === "apply" || isCreate ? {} : (recorded.tagsAll ?? {});
    return { set, described, tags: assumed, areTagsAssumed: Object.keys(assumed).length > 0 };
  }

  // An adoption sends no create. If the set cannot be looked for, the create's refusal shows it all the same.
  if (purpose === "apply" && isCreate && adopt && !predecessor) {
    arn ??= await findSet(aws, args.instanceArn, args.name).catch(() => undefined);
  }
  if (purpose !== "preview") return read(aws, arn);
  if (isCreate && !isDryRun) return undefined;
  const looked = await checkDrift(aws, async (client) => ({
    found: await read(client, arn ?? (await findSet(client, args.instanceArn, args.name))),
  }));
  if (looked || isCreate || !arn) return looked?.found;
  const set = Object.assign(PermissionSetCoordinator.of(aws, arn), { name: recorded.name });
  return { set, described: toAws(recorded), tags: recorded.tagsAll ?? {} };
}
