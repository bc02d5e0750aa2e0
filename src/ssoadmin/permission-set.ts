import type { PermissionSet } from "@aws-sdk/client-sso-admin";
import { z } from "zod";
import { absent } from "../aws/errors";
import type { AwsJob, AwsResource } from "../aws/resource";
import { tagFields } from "../aws/tag-schema";
import { recordTags, sameTags, tagChanges, type Tagged, type Tags } from "../aws/tags";
import { changes } from "../lifecycle/compare";
import type { Gap, Step } from "../lifecycle/definition";
import { MINUTE } from "../lifecycle/duration";
import { AlreadyThere } from "../lifecycle/failure";
import { describeSet } from "./api";
import { address, idOnSet, instanceOf, parseId } from "./arns";
import { deliveryGaps, deliveryIsDue, deliveryOutputs, editSet, observeDelivery, type DeliveryNotes } from "./delivery";
import { onlyInstance } from "./directory";
import * as fields from "./fields";
import { missingSet, TIMEOUT } from "./on-set";
import { sameDuration } from "./session-duration";
import { SetActivity } from "./set-activity";
import { createSet, deleteSet } from "./set-existence";
import {
  hasFieldToGiveUp,
  observePolicies,
  policyClaims,
  policyGaps,
  recordPolicies,
  samePolicyFields,
} from "./set-policies";
import type { LivePolicies, PolicyFields, PolicyNotes } from "./set-policies";

interface Args extends Tagged, PolicyFields {
  name: string;
  instanceArn: string;
  description?: string;
  relayState?: string;
  sessionDuration: string;
}

interface Kept extends DeliveryNotes, PolicyNotes {
  arn?: string;
}

interface Seen {
  arn: string;
  set: PermissionSet;
  tags: Tags;
  policies: LivePolicies;
}

type Job = AwsJob<Args, Kept>;

const DEFAULT_DURATION = "PT1H";

export const permissionSet: AwsResource<Args, Kept, Seen> = {
  schema: z.object({
    name: fields.setName.optional(),
    instanceArn: fields.instanceArn.optional(),
    description: fields.description.optional(),
    relayState: fields.relayState.optional(),
    sessionDuration: fields.sessionDuration.default(DEFAULT_DURATION),
    ...tagFields,
    managedPolicyArns: fields.managedPolicyArns.optional(),
    customerManagedPolicyReferences: fields.policyReferences.optional(),
    inlinePolicy: fields.inlinePolicy.optional(),
    permissionsBoundary: fields.permissionsBoundary.optional(),
  }),
  conflicts: (args) => fields.policyCountProblems(args.managedPolicyArns, args.customerManagedPolicyReferences),
  identity: ["name", "instanceArn"],
  same: {
    instanceArn: (declared) => declared === undefined,
    sessionDuration: sameDuration,
    tags: sameTags,
    tagsAll: sameTags,
    ...samePolicyFields,
  },
  autoNameLength: 32,
  timeout: TIMEOUT,

  label: ({ name }) => (name ? `permission set "${name}"` : "the permission set"),
  id: ({ kept }) => kept.arn && idOnSet(kept.arn),
  fromId(id) {
    const { permissionSetArn, instanceArn } = parseId(id, {});
    return { args: { instanceArn }, kept: { arn: permissionSetArn } };
  },

  complete: async (job, previous) => ({
    instanceArn: job.args.instanceArn ?? previous.instanceArn ?? (await onlyInstance(job)),
  }),
  declare,
  due: async (job) => (await deliveryIsDue(job, job.kept.arn!)) || hasFieldToGiveUp(job),

  async observe(job) {
    const { arn } = job.kept;
    const set = arn && (await describeSet(job, arn));
    if (!arn || !set) return undefined;
    if (job.action === "delete") return { arn, set, tags: {}, policies: {} };
    const [tags, policies] = await Promise.all([
      tagsOf(job, arn),
      observePolicies(job, arn),
      observeDelivery(job, arn),
    ]);
    return tags && policies && { arn, set, tags, policies };
  },

  record: (job, { arn, set, tags, policies }) => ({
    name: set.Name!,
    instanceArn: instanceOf(arn),
    // AWS cannot clear a description, so one that the program does not give is no difference.
    ...(job.args.description !== undefined && { description: set.Description }),
    relayState: set.RelayState || undefined,
    sessionDuration: set.SessionDuration ?? DEFAULT_DURATION,
    ...recordTags(job.tagPolicy, tags, job.args),
    ...recordPolicies(job, policies),
  }),

  outputs: (job, seen) => ({
    arn: job.kept.arn,
    description: seen?.set.Description,
    createdDate: seen?.set.CreatedDate?.toISOString().replace(/\.\d+Z$/, "Z"),
    ...deliveryOutputs(job),
  }),

  gaps(job, seen) {
    const { arn } = job.kept;
    if (seen) {
      const always = job.action === "create";
      const policies = policyGaps(job, seen.arn, seen.policies);
      return [
        ...settingGaps(job, seen),
        ...tagGaps(job, seen),
        ...policies,
        ...deliveryGaps(job, seen.arn, { always }),
      ];
    }
    if (arn && SetActivity.of(job, arn).isUnassigned) return [missingSet(arn, 5 * MINUTE)];
    return arn && job.before ? [missingSet(arn)] : [creation(job)];
  },

  removal(job, seen) {
    if (job.peers.wanted(claimOf(job.args))) return [];
    return [{ next: "apply", summary: "delete the set", met: !seen, apply: () => deleteSet(job, job.kept.arn!) }];
  },
};

function claimOf({ instanceArn, name }: Args): string {
  return `${instanceArn} set ${name}`;
}

function declare(job: Job): void {
  const { args, kept, peers } = job;
  if (args.name === undefined) return;
  peers.reserve(claimOf(args), `the permission set "${args.name}"`);
  peers.declare([claimOf(args), ...(kept.arn ? policyClaims(job, kept.arn) : [])]);
}

function creation(job: Job): Step {
  const { args, kept } = job;
  async function apply(): Promise<void> {
    delete kept.arn;
    const { arn, isOurs } = await createSet(job, {
      InstanceArn: args.instanceArn,
      Name: args.name,
      Description: args.description,
      RelayState: args.relayState,
      SessionDuration: args.sessionDuration,
      Tags: sameTags(args.tagsAll, {}) ? undefined : tagList(args.tagsAll!),
    });
    kept.arn = arn;
    declare(job);
    if (!isOurs) throw new AlreadyThere();
  }
  return { next: "apply", summary: "create the set", apply };
}

function settingGaps(job: Job, seen: Seen): Gap[] {
  const { args, before = args, changed, report } = job;
  if (before.description !== undefined && args.description === undefined) {
    report.warn(
      `AWS cannot remove a description, so "${args.name}" keeps its old one. Give it a new one to replace it.`,
    );
  }
  const live = permissionSet.record(job, seen);
  const differ = (other: Args): boolean =>
    changes(permissionSet, args, other).some(
      (name) =>
        changed.has(name) && (/^(relayState|sessionDuration)$/.test(name) || (name === "description" && args[name])),
    );
  if (!differ(live) && !differ(before)) return [];

  // A relay state that is left out is cleared, and a duration may be, so those are always sent.
  const input = {
    ...address(seen.arn),
    Description: changed.has("description") ? args.description : undefined,
    RelayState: (changed.has("relayState") ? args : live).relayState,
    SessionDuration: (changed.has("sessionDuration") ? args : live).sessionDuration,
  };
  const apply = (): Promise<void> =>
    editSet(job, seen.arn, () => job.aws.call("ssoadmin", "UpdatePermissionSet", input));
  return [{ next: "apply", summary: "update the set's settings", met: !differ(live), apply }];
}

function tagGaps(job: Job, { arn, tags }: Seen): Gap[] {
  const { args, before, changed, tagPolicy } = job;
  if (!before || !changed.has("tagsAll")) return [];
  const planned = tagChanges(tagPolicy, before.tagsAll, args.tagsAll);
  const behind = tagChanges(tagPolicy, tags, args.tagsAll);
  const put = { ...planned.put, ...behind.put };
  const target = { InstanceArn: instanceOf(arn), ResourceArn: arn };
  const step = (summary: string, met: boolean, send: () => Promise<unknown>): Step => ({
    next: "apply",
    summary,
    met,
    apply: async () => void (await SetActivity.of(job, arn).write(send)),
  });

  const untag = step("remove tags", !planned.remove.some((key) => key in tags), () =>
    job.aws.call("ssoadmin", "UntagResource", { ...target, TagKeys: planned.remove }),
  );
  const tag = step("set tags", sameTags(behind.put, {}), () =>
    job.aws.call("ssoadmin", "TagResource", { ...target, Tags: tagList(put) }),
  );
  return [...(planned.remove.length > 0 ? [untag] : []), ...(sameTags(put, {}) ? [] : [tag])];
}

async function tagsOf({ aws }: Job, arn: string): Promise<Tags | undefined> {
  const input = { InstanceArn: instanceOf(arn), ResourceArn: arn };
  const tags = await aws.list("ssoadmin", "ListTagsForResource", input, (page) => page.Tags).catch(absent);
  return tags && Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]));
}

function tagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}
