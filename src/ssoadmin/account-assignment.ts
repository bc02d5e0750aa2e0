import { z } from "zod";
import { absent } from "../aws/errors";
import type { AwsResource } from "../aws/resource";
import { idOnSet, instanceOf, parseId, setLabel, type OnSet } from "./arns";
import { assign, claimOn, isAssigned, unassign, type Assignment, type Principal } from "./assignments";
import * as fields from "./fields";
import { GroupListing } from "./group-listing";
import { belongsToSet, missingSet } from "./on-set";
import { SetActivity } from "./set-activity";

interface Args extends OnSet, Principal {
  targetId: string;
  targetType: "AWS_ACCOUNT";
}

const assignmentOf = ({ principalType, principalId, targetId }: Args): Assignment => ({
  principalType,
  principalId,
  accountId: targetId,
});

export const accountAssignment: AwsResource<Args, object, { isAssigned: boolean }> = {
  ...belongsToSet,
  schema: z.object({
    ...fields.onSet,
    principalId: fields.principalId,
    principalType: fields.principalType,
    targetId: fields.accountId,
    targetType: z
      .literal("AWS_ACCOUNT", 'it must be "AWS_ACCOUNT". For an OU, use AccountAssignments.')
      .default("AWS_ACCOUNT"),
  }),
  identity: ["permissionSetArn", "principalId", "principalType", "targetId"],
  same: { ...belongsToSet.same, principalId: (a, b) => a?.toLowerCase() === b?.toLowerCase() },

  label: ({ principalType = "", principalId = "", targetId = "an account", ...set }) =>
    `the assignment of ${principalType} ${principalId} to ${setLabel(set)} in ${targetId}`.replace(/ +/g, " "),
  id: ({ args }) =>
    idOnSet(args.permissionSetArn, args.principalId, args.principalType, args.targetId, args.targetType),
  fromId(id) {
    const { principalId, accountId } = fields.PATTERN;
    const parts = { principalId, principalType: "GROUP|USER", targetId: accountId, targetType: "AWS_ACCOUNT" };
    return { args: parseId(id, parts) as Args, kept: {} };
  },

  declare({ args, peers }) {
    const claim = claimOn(args.permissionSetArn, assignmentOf(args));
    peers.reserve(claim, "this assignment");
    peers.declare([claim]);
  },

  async observe(job) {
    const [setArn, assignment] = [job.args.permissionSetArn, assignmentOf(job.args)];
    const { assignedIn } = SetActivity.of(job, setArn);
    if (job.action === "create" && assignedIn?.has(assignment.accountId) === false) return { isAssigned: false };
    // `.get()` has no `before`, and may run after a write.
    const isRefresh = job.action === "refresh" && job.before !== undefined;
    if (isRefresh && (await GroupListing.shows(job, setArn, assignment))) return { isAssigned: true };
    const found = await isAssigned(job, setArn, assignment).catch(absent);
    return found === undefined ? undefined : { isAssigned: found };
  },
  exists: (_, seen) => seen.isAssigned,
  record: ({ args }) => args,
  outputs: ({ args }) => ({ instanceArn: instanceOf(args.permissionSetArn) }),

  gaps(job, seen) {
    const { permissionSetArn } = job.args;
    if (!seen) return [missingSet(permissionSetArn)];
    if (seen.isAssigned) return [];
    const apply = async (): Promise<"final"> => {
      await SetActivity.of(job, permissionSetArn).takeShape(job);
      await assign(job, permissionSetArn, assignmentOf(job.args));
      return "final";
    };
    return [{ next: "apply", summary: "assign", apply }];
  },

  // The request is sent whatever the look shows: a stale one must not leave access in place.
  removal: (job) => [
    {
      next: "apply",
      summary: "remove the assignment",
      apply: () => unassign(job, job.args.permissionSetArn, assignmentOf(job.args)).then(() => "final" as const),
    },
  ],
};
