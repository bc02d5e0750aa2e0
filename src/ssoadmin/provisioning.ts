import { z } from "zod";
import type { AwsResource } from "../aws/resource";
import { idOnSet, instanceOf, parseId, setLabel, type OnSet } from "./arns";
import { deliveryGaps, deliveryIsDue, deliveryOutputs, observeDelivery, type DeliveryNotes } from "./delivery";
import { onSet } from "./fields";
import { belongsToSet, missingSet } from "./on-set";

/** Keeps the accounts of a set that something else manages up to date. It has no object in AWS, and deletes nothing. */
export const provisioning: AwsResource<OnSet, DeliveryNotes, true> = {
  ...belongsToSet,
  schema: z.object(onSet),
  identity: ["permissionSetArn"],
  overlays: true,

  label: (args) => `the provisioning of ${setLabel(args)}`,
  id: ({ args }) => idOnSet(args.permissionSetArn),
  fromId: (id) => ({ args: parseId(id, {}), kept: {} }),

  declare: () => undefined,
  due: (job) => deliveryIsDue(job, job.args.permissionSetArn),
  observe: async (job) =>
    (job.action !== "delete" && (await observeDelivery(job, job.args.permissionSetArn))) || undefined,
  record: ({ args }) => args,
  outputs: (job) => ({ instanceArn: instanceOf(job.args.permissionSetArn), ...deliveryOutputs(job) }),

  gaps(job, seen) {
    const setArn = job.args.permissionSetArn;
    // The references belong to resources that this package cannot see, so no later delete would give the verdict.
    return seen ? deliveryGaps(job, setArn, { strict: true }) : [missingSet(setArn)];
  },
  removal: () => [],
};
