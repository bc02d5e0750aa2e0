import { readFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../src/ssoadmin/model/policy-document";
import { reveal } from "../../tools/engine";
import { ADMIN, allow, BILLING, READ_ONLY } from "../ssoadmin/fixture";
import { projects } from "../support/engine";

const start = projects();

test("the record of a set's policies keeps a secret and a saved plan, and its stop names a command that works", async () => {
  const { aws, project, program, center, organization } = await start();
  project.env.PULUMI_EXPERIMENTAL = "true";
  const accounts = organization.addAccounts(2);
  const group = aws.directory.addGroup("Developers");
  const policy = allow("s3:hush");
  const declare = (sessionDuration: string, accountIds: string[]) =>
    program(`const set = new ssoadmin.PermissionSet("team", { name: "Team", sessionDuration: "${sessionDuration}" });
      new ssoadmin.PermissionSetInlinePolicy("team", { permissionSetArn: set.arn, inlinePolicy: pulumi.secret('${policy}') });
      new ssoadmin.AccountAssignments("team", {
        permissionSetArn: set.arn, principals: [{ type: "GROUP", id: "${group}" }], accountIds: ${JSON.stringify(accountIds)},
      });`);
  const plan = join(project.dir, "plan.json");
  async function asPlanned() {
    const { output } = await project.preview("--save-plan", plan).ok();
    await project.up("--plan", plan).ok();
    return output;
  }

  declare("PT1H", accounts);
  await asPlanned();
  await asPlanned();
  declare("PT2H", accounts);
  expect(await asPlanned()).not.toContain("__converge");
  expect(JSON.stringify(reveal(project.resource("team").inputs))).toContain(digestOf(policy));
  for (const file of [project.stateFile, plan]) expect(readFileSync(file, "utf8")).not.toContain(digestOf(policy));

  center.editSet("Team", { managedPolicyArns: [ADMIN] });
  declare("PT2H", accounts.slice(1));
  const { output } = await project.up();
  expect(output).toContain(`not provisioned since: it gained the managed policy ${ADMIN}.`);
  await project.up("--target", /--target '(.*)'/.exec(output)![1]!).ok();
  expect(accounts.map((id) => center.role("Team", id)?.managedPolicyArns)).toEqual([undefined, []]);
});

test("the record outlasts a failed update of the set, and reaches an attachment under `--target`", async () => {
  const { aws, project, program, center, organization } = await start();
  const [account] = organization.addAccounts(1) as [string];
  const group = aws.directory.addGroup("Developers");
  const policy = allow("s3:hush");
  const declare = (sessionDuration: string, more = "") =>
    program(`const set = new ssoadmin.PermissionSet("team", {
        name: "Team", sessionDuration: "${sessionDuration}", inlinePolicy: pulumi.secret('${policy}'),
      });
      const permissionSetArn = set.arn;
      new ssoadmin.AccountAssignment("access", { permissionSetArn, principalType: "GROUP", principalId: "${group}", targetId: "${account}" });
      ${more}`);
  declare("PT1H");
  await project.up().ok();

  // Only the run that fails sees this while the account is current.
  center.editSet("Team", { managedPolicyArns: [BILLING] });
  center.provision("Team");
  center.breakAccount(account, "Broken");
  declare("PT2H");
  expect((await project.up()).output).toContain("Broken");
  center.fixAccount(account);
  await project.up().ok();
  expect(center.role("Team", account)!.sessionDuration).toBe("PT2H");

  center.editSet("Team", { managedPolicyArns: [BILLING, ADMIN] });
  declare(
    "PT2H",
    `new ssoadmin.ManagedPolicyAttachment("read", { permissionSetArn, managedPolicyArn: "${READ_ONLY}" });`,
  );
  const { output } = await project.up("--target", "**::read");
  expect(output).toContain(`not provisioned since: it gained the managed policy ${ADMIN}.`);
  expect(center.role("Team", account)!.managedPolicyArns).toEqual([BILLING]);
  expect(readFileSync(project.stateFile, "utf8")).not.toContain(digestOf(policy));
});
