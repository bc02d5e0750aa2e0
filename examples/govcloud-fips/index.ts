import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { ssoadmin } from "pulumi-aws-converge";

// Both packages sign in from the same `aws:*` settings in Pulumi.yaml.
const instances = aws.ssoadmin.getInstancesOutput();

const auditors = new aws.identitystore.Group("auditors", {
  identityStoreId: instances.identityStoreIds[0],
  displayName: "Auditors",
});

const audit = new ssoadmin.PermissionSet("audit", {
  name: "Audit",
  instanceArn: instances.arns[0],
  managedPolicyArns: ["arn:aws-us-gov:iam::aws:policy/SecurityAudit"],
});

new ssoadmin.AccountAssignment("auditors", {
  permissionSetArn: audit.arn,
  principalType: "GROUP",
  principalId: auditors.groupId,
  targetType: "AWS_ACCOUNT",
  targetId: new pulumi.Config().require("accountId"),
});

export const permissionSetArn = audit.arn;
