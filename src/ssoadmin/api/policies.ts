import type { CustomerManagedPolicyReference } from "@aws-sdk/client-sso-admin";
import type { Aws, Listing } from "../../aws/client/aws";
import { absent, isNotFound } from "../../aws/errors";
import { Failure } from "../../reconcile/failure";
import { address } from "../model/arns";
import type { Boundary, PolicyFields, PolicyKind, PolicyReference } from "../model/policy-kinds";
import { describeSet, FULL_PAGES, MAY_OMIT } from "./sets";

export interface PolicyApi<Policy> {
  /** `undefined`, or AWS's "not found", if the set itself is gone. `describe` may answer from a cache whether it is. */
  list(aws: Aws, setArn: string, describe?: () => Promise<object | undefined>): Promise<Listing<Policy> | undefined>;
  put(aws: Aws, setArn: string, policy: Policy): Promise<unknown>;
  remove(aws: Aws, setArn: string, key: string): Promise<unknown>;
}

/** The calls for one kind of policy. */
export function policyApi<P>({ field }: PolicyKind<P>): PolicyApi<P> {
  return APIS[field] as PolicyApi<P>;
}

const managed: PolicyApi<string> = {
  list: (aws, set) =>
    aws.list(
      "ssoadmin",
      "ListManagedPoliciesInPermissionSet",
      { ...address(set), ...FULL_PAGES },
      (page) => page.AttachedManagedPolicies?.map((policy) => policy.Arn!),
      MAY_OMIT,
    ),
  put: (aws, set, ManagedPolicyArn) =>
    aws
      .write("ssoadmin", "AttachManagedPolicyToPermissionSet", { ...address(set), ManagedPolicyArn })
      .catch(noSuchPolicy),
  remove: (aws, set, ManagedPolicyArn) =>
    aws.write("ssoadmin", "DetachManagedPolicyFromPermissionSet", { ...address(set), ManagedPolicyArn }),
};

const customer: PolicyApi<PolicyReference> = {
  list: (aws, set) =>
    aws.list(
      "ssoadmin",
      "ListCustomerManagedPolicyReferencesInPermissionSet",
      { ...address(set), ...FULL_PAGES },
      (page) => page.CustomerManagedPolicyReferences?.map(fromAws),
      MAY_OMIT,
    ),
  put: (aws, set, reference) =>
    aws.write("ssoadmin", "AttachCustomerManagedPolicyReferenceToPermissionSet", {
      ...address(set),
      CustomerManagedPolicyReference: toAws(reference),
    }),
  remove: (aws, set, key) =>
    aws.write("ssoadmin", "DetachCustomerManagedPolicyReferenceFromPermissionSet", {
      ...address(set),
      CustomerManagedPolicyReference: { Name: key.replace(/.*\//, ""), Path: key.replace(/[^/]*$/, "") },
    }),
};

const inline: PolicyApi<string> = {
  async list(aws, set) {
    const { InlinePolicy } = await aws.read("ssoadmin", "GetInlinePolicyForPermissionSet", address(set));
    if (InlinePolicy === undefined) return Object.assign([], { mayBeIncomplete: true as const });
    return InlinePolicy ? [InlinePolicy] : [];
  },
  put: (aws, set, InlinePolicy) =>
    aws.write("ssoadmin", "PutInlinePolicyToPermissionSet", { ...address(set), InlinePolicy }),
  remove: (aws, set) => aws.write("ssoadmin", "DeleteInlinePolicyFromPermissionSet", address(set)),
};

const boundary: PolicyApi<Boundary> = {
  async list(aws, set, describe = () => describeSet(aws, set)) {
    // AWS gives the same error for a set that has no boundary and for one that is gone.
    const answer = await aws.read("ssoadmin", "GetPermissionsBoundaryForPermissionSet", address(set)).catch(absent);
    if (!answer) return (await describe()) && [];
    const { ManagedPolicyArn, CustomerManagedPolicyReference: reference } = answer.PermissionsBoundary ?? {};
    if (reference) return [{ customerManagedPolicyReference: fromAws(reference) }];
    if (ManagedPolicyArn) return [{ managedPolicyArn: ManagedPolicyArn }];
    return Object.assign([], { mayBeIncomplete: true as const });
  },
  put: (aws, set, { managedPolicyArn, customerManagedPolicyReference: reference }) =>
    aws
      .write("ssoadmin", "PutPermissionsBoundaryToPermissionSet", {
        ...address(set),
        PermissionsBoundary: {
          ManagedPolicyArn: managedPolicyArn,
          CustomerManagedPolicyReference: reference && toAws(reference),
        },
      })
      .catch(noSuchPolicy),
  remove: (aws, set) => aws.write("ssoadmin", "DeletePermissionsBoundaryFromPermissionSet", address(set)),
};

const APIS: Record<keyof PolicyFields, PolicyApi<unknown>> = {
  managedPolicyArns: managed,
  customerManagedPolicyReferences: customer,
  inlinePolicy: inline,
  permissionsBoundary: boundary,
};

function fromAws({ Name, Path }: CustomerManagedPolicyReference): PolicyReference {
  return { name: Name!, path: Path ?? "/" };
}

function toAws({ name, path }: PolicyReference): CustomerManagedPolicyReference {
  return { Name: name, Path: path };
}

function noSuchPolicy(cause: unknown): never {
  if (!isNotFound(cause) || !/Policy does not exist/.test(cause.text)) throw cause;
  const hint = "Correct the policy's ARN. Some have a path, as in arn:aws:iam::aws:policy/job-function/ViewOnlyAccess";
  throw new Failure(cause.message, { hint, cause });
}
