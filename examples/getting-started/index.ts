import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { ecs, ssoadmin } from "pulumi-aws-converge";

const config = new pulumi.Config();

const auditors = new ssoadmin.PermissionSet("auditors", { name: "Auditors", sessionDuration: "PT4H" });

for (const accountId of config.requireObject<string[]>("accountIds")) {
  new ssoadmin.AccountAssignment(`auditors-${accountId}`, {
    permissionSetArn: auditors.arn,
    principalType: "GROUP",
    principalId: config.require("groupId"),
    targetType: "AWS_ACCOUNT",
    targetId: accountId,
  });
}

// Every account needs a policy of this name. If one lacks it, `pulumi up` fails until that account is healed.
const policyName = config.get("policyName");
if (policyName) {
  new ssoadmin.CustomerManagedPolicyAttachment("audit-policy", {
    permissionSetArn: auditors.arn,
    customerManagedPolicyReference: { name: policyName },
  });
}

// A change that deserves a second look, which `pulumi-aws-converge review` puts first.
const adminGroup = config.get("adminGroup");
if (adminGroup) {
  const admin = new ssoadmin.PermissionSet("admin", {
    name: "Admin",
    managedPolicyArns: ["arn:aws:iam::aws:policy/AdministratorAccess"],
  });
  new ssoadmin.AccountAssignments("admin", {
    permissionSetArn: admin.arn,
    principals: [{ type: "GROUP", name: adminGroup }],
    accountNames: ["payments-prod"],
  });
}

const role = new aws.iam.Role("web", {
  assumeRolePolicy: aws.iam.assumeRolePolicyForPrincipal({ Service: "ecs.amazonaws.com" }),
});
const rights = new aws.iam.RolePolicyAttachment("web", {
  role: role.name,
  policyArn: "arn:aws:iam::aws:policy/service-role/AmazonEC2ContainerServiceRole",
});

// ECS refuses a role that is seconds old. The service waits until IAM has spread it.
const web = new ecs.Service(
  "web",
  {
    cluster: config.require("cluster"),
    taskDefinition: config.require("taskDefinition"),
    desiredCount: 2,
    deploymentCircuitBreaker: { enable: true, rollback: true },
    iamRole: role.arn,
    loadBalancers: [{ targetGroupArn: config.require("targetGroupArn"), containerName: "app", containerPort: 80 }],
  },
  { dependsOn: rights },
);

export const staleAccounts = auditors.accountIdsNotProvisioned;
export const serviceArn = web.arn;
