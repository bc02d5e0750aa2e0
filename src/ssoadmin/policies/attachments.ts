import { ARN, parseId, PATTERN } from "../model/arns";
import { attachment } from "./attachment";
import * as fields from "../model/fields";
import { boundary, customer, inline, managed } from "../model/policy-kinds";

export const managedPolicyAttachment = attachment({
  kind: managed,
  argument: "managedPolicyArn",
  field: fields.managedPolicyArn,
  idParts: (arn) => [arn],
  parseId(id) {
    const { managedPolicyArn, ...set } = parseId(id, { managedPolicyArn: ARN.managedPolicy });
    return { ...set, policy: managedPolicyArn };
  },
  outputs: (arn) => ({ managedPolicyName: arn.split("/").at(-1) }),
});

export const customerPolicyAttachment = attachment({
  kind: customer,
  argument: "customerManagedPolicyReference",
  field: fields.policyReference,
  idParts: ({ name, path }) => [name, path],
  parseId(id) {
    const { name, path, ...set } = parseId(id, { name: PATTERN.policyName, path: PATTERN.policyPath });
    return { ...set, policy: { name, path } };
  },
});

export const inlinePolicyAttachment = attachment({
  kind: inline,
  argument: "inlinePolicy",
  field: fields.inlinePolicy,
  idParts: () => [],
  parseId: (id) => parseId(id, {}),
});

export const boundaryAttachment = attachment({
  kind: boundary,
  argument: "permissionsBoundary",
  field: fields.permissionsBoundary,
  idParts: () => [],
  parseId: (id) => parseId(id, {}),
});
