import { readFileSync } from "node:fs";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { ssoadmin } from "pulumi-aws-converge";

const config = new pulumi.Config();
const rootId = aws.organizations.getOrganizationOutput().roots[0].id;

// Auditors read everything, in every account that the organization has or gets.
const audit = new ssoadmin.PermissionSet("audit", {
  name: "Audit",
  managedPolicyArns: ["arn:aws:iam::aws:policy/SecurityAudit", "arn:aws:iam::aws:policy/job-function/ViewOnlyAccess"],
});

new ssoadmin.AccountAssignments("audit", {
  permissionSetArn: audit.arn,
  principals: [
    { type: "GROUP", name: "Auditors" },
    { type: "USER", name: "ciso@example.com" },
  ],
  organizationalUnitIds: [rootId],
});

// Developers work in the workload accounts, within a boundary that each of those accounts defines.
const develop = new ssoadmin.PermissionSet("develop", {
  name: "Develop",
  sessionDuration: "PT8H",
  managedPolicyArns: ["arn:aws:iam::aws:policy/PowerUserAccess"],
  inlinePolicy: readFileSync("protect-audit-trail.json", "utf8"),
  permissionsBoundary: { customerManagedPolicyReference: { name: "developer-boundary" } },
});

new ssoadmin.AccountAssignments("develop", {
  permissionSetArn: develop.arn,
  principals: [{ type: "GROUP", name: "Developers" }],
  organizationalUnitIds: [config.require("workloadsOuId")],
  excludeAccountIds: config.getObject<string[]>("sealedAccountIds"),
  // A reorganization that would lock developers out of more accounts than this needs a second look.
  maxRemovals: 2,
});
