import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { ssoadmin } from "pulumi-aws-converge";

const instances = aws.ssoadmin.getInstancesOutput();

const onCall = new aws.identitystore.Group("on-call", {
  identityStoreId: instances.identityStoreIds[0],
  displayName: "On call",
});

const investigate = new ssoadmin.PermissionSet("investigate", {
  name: "Investigate",
  instanceArn: instances.arns[0],
  managedPolicyArns: ["arn:aws:iam::aws:policy/ReadOnlyAccess"],
  // The set owns each kind of policy that it names, so one that is added by hand is drift.
  customerManagedPolicyReferences: [],
  inlinePolicy: false,
  permissionsBoundary: false,
});

new ssoadmin.AccountAssignments("investigate", {
  permissionSetArn: investigate.arn,
  principals: [{ type: "GROUP", id: onCall.groupId }],
  accountIds: new pulumi.Config().requireObject<string[]>("accountIds"),
  exclusive: true,
});
