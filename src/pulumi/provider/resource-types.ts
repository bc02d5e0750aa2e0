import type { AwsResource } from "../../aws/resource";
import { Failure } from "../../reconcile/failure";
import type { Kind } from "../format";

export type Args = Record<string, unknown>;
export type AnyTypes = { args: Args; state: object; seen: unknown; step: unknown; outcome: unknown };
export type AnyResource = AwsResource<AnyTypes>;

/* eslint-disable @typescript-eslint/no-require-imports -- a stack loads only the kinds that it has. */
const TYPES: Record<Kind, () => AnyResource> = {
  "ssoadmin:PermissionSet": () => require("../../ssoadmin/permission-set/index").permissionSet,
  "ssoadmin:ManagedPolicyAttachment": () => require("../../ssoadmin/policies/attachments").managedPolicyAttachment,
  "ssoadmin:CustomerManagedPolicyAttachment": () =>
    require("../../ssoadmin/policies/attachments").customerPolicyAttachment,
  "ssoadmin:PermissionSetInlinePolicy": () => require("../../ssoadmin/policies/attachments").inlinePolicyAttachment,
  "ssoadmin:PermissionsBoundaryAttachment": () => require("../../ssoadmin/policies/attachments").boundaryAttachment,
  "ssoadmin:ManagedPolicyAttachmentsExclusive": () =>
    require("../../ssoadmin/policies/exclusive").managedPoliciesExclusive,
  "ssoadmin:CustomerManagedPolicyAttachmentsExclusive": () =>
    require("../../ssoadmin/policies/exclusive").customerPoliciesExclusive,
  "ssoadmin:AccountAssignment": () => require("../../ssoadmin/assignments/single").accountAssignment,
  "ssoadmin:AccountAssignments": () => require("../../ssoadmin/assignments/bulk").accountAssignments,
  "ssoadmin:Provisioning": () => require("../../ssoadmin/policies/provisioning").provisioning,
  "ecs:Service": () => require("../../ecs/service/index").service,
  "ecs:Rollout": () => require("../../ecs/rollout/index").rollout,
  "ecs:Task": () => require("../../ecs/task/index").task,
};

export function resourceTypeOf(kind: Kind): AnyResource {
  if (Object.hasOwn(TYPES, kind)) return TYPES[kind]();
  throw new Failure(`This version of pulumi-aws-converge has no ${kind}.`, { hint: "Upgrade the package." });
}
