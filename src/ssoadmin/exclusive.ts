import { z } from "zod";
import type { AwsResource } from "../aws/resource";
import { ARN, instanceOf, malformedId, setLabel, type OnSet } from "./arns";
import { deliveryGaps, deliveryIsDue, deliveryOutputs, observeDelivery, type DeliveryNotes } from "./delivery";
import * as fields from "./fields";
import { belongsToSet, missingSet } from "./on-set";
import { claimsForAll } from "./policy-claims";
import { customer, managed, policiesOf, type PolicyKind } from "./policy-kinds";
import { exactly, samePolicies, type Holding } from "./policy-steps";

type Args<P> = OnSet & Partial<Record<PolicyKind<P>["field"], P[]>>;

/** Defines a resource that owns all of a set's policies of one kind. As in @pulumi/aws, its delete detaches nothing. */
function exclusive<P>(kind: PolicyKind<P>, list: z.ZodType): AwsResource<Args<P>, DeliveryNotes, Holding<P>> {
  const { field } = kind;
  return {
    ...belongsToSet,
    schema: z.object({ ...fields.onSet, [field]: list, timeouts: fields.timeouts.optional() }),
    identity: ["permissionSetArn"],
    same: { ...belongsToSet.same, [field]: (a: P[] = [], b: P[] = []) => samePolicies(kind, a, b) },
    overlays: true,

    label: (args) => `the \`${field}\` of ${setLabel(args)}`,
    // Unlike every other ID, this one has the instance first.
    id: ({ args }) => `${instanceOf(args.permissionSetArn)},${args.permissionSetArn}`,
    fromId(id) {
      const [, instanceArn, permissionSetArn] = new RegExp(`^(${ARN.instance}),(${ARN.set})$`).exec(id) ?? [];
      if (!permissionSetArn) throw malformedId(id, ["instanceArn", "permissionSetArn"]);
      return { args: { instanceArn, permissionSetArn }, kept: {} };
    },

    declare: (job) => job.peers.declare(claimsForAll(job, job.args.permissionSetArn, kind, job.args[field] ?? [])),
    due: (job) => deliveryIsDue(job, job.args.permissionSetArn),

    async observe(job) {
      if (job.action === "delete") return undefined;
      const setArn = job.args.permissionSetArn;
      const [live, hasSet] = await Promise.all([policiesOf(job, setArn, kind), observeDelivery(job, setArn)]);
      return live && hasSet ? { setArn, kind, live } : undefined;
    },
    record: ({ args }, { live }) => ({ ...args, [field]: live }),
    outputs: (job) => ({ instanceArn: instanceOf(job.args.permissionSetArn), ...deliveryOutputs(job) }),

    gaps(job, seen) {
      const { args, before, changed, action } = job;
      if (!seen) return [missingSet(args.permissionSetArn)];
      const isToWrite = action === "create" || changed.has(field);
      return [
        ...(isToWrite ? exactly(job, seen, args[field] ?? [], before && (before[field] ?? [])) : []),
        ...deliveryGaps(job, seen.setArn),
      ];
    },
    removal: () => [],
  };
}

export const managedPoliciesExclusive = exclusive(managed, fields.managedPolicyArns);
export const customerPoliciesExclusive = exclusive(customer, fields.policyReferences.optional());
