// Never run. These classes are not in @pulumi/aws 6.
import type * as aws from "@pulumi/aws";
import { ssoadmin } from "pulumi-aws-converge";

declare const managed: aws.ssoadmin.ManagedPolicyAttachmentsExclusiveArgs;
declare const customer: aws.ssoadmin.CustomerManagedPolicyAttachmentsExclusiveArgs;

new ssoadmin.ManagedPolicyAttachmentsExclusive("it", managed);
new ssoadmin.CustomerManagedPolicyAttachmentsExclusive("it", customer);
