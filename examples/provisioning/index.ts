import * as aws from "@pulumi/aws";
import { ssoadmin } from "pulumi-aws-converge";

const instanceArn = aws.ssoadmin.getInstancesOutput().arns[0];

const support = new aws.ssoadmin.PermissionSet("support", { name: "Support", instanceArn });

const readOnly = new aws.ssoadmin.ManagedPolicyAttachment("support-read-only", {
  instanceArn,
  permissionSetArn: support.arn,
  managedPolicyArn: "arn:aws:iam::aws:policy/ReadOnlyAccess",
});

// Accounts that missed a change now show as a diff, and `pulumi up` provisions them.
new ssoadmin.Provisioning("support", { permissionSetArn: support.arn }, { dependsOn: readOnly });
