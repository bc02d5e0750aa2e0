import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startCommand } from "../../tools/engine/command";
import { arrangeOrganization } from "../cli/arrange";
import { projects } from "../support/engine";
import { findActionlint } from "./actionlint";
import { installCommand, runWorkflow, WORKFLOW_FILES } from "./workflows";

const start = projects();
const ADMIN = "arn:aws:iam::aws:policy/AdministratorAccess";

test("actionlint accepts the workflows, and would not accept a broken one", async () => {
  const actionlint = await findActionlint();
  expect(WORKFLOW_FILES).toHaveLength(3);
  expect(spawnSync(actionlint, WORKFLOW_FILES, { encoding: "utf8" })).toMatchObject({ stdout: "", status: 0 });
  const input = readFileSync(WORKFLOW_FILES[0]!, "utf8").replace("vars.", "varz.");
  expect(spawnSync(actionlint, ["-"], { input, encoding: "utf8" }).stdout).toContain('undefined variable "varz"');
});

test("the workflows preview, deploy without a line per poll, and fail with the stale accounts as JSON", async () => {
  const env = { PULUMI_NODEJS_TRANSPILE_ONLY: "true" };
  const { aws, project, center, organization } = await start({ example: "examples/pipelines", env });
  installCommand(project, aws);
  const accountIds = organization.addAccounts(2);
  const instances = { arns: [center.instanceArn], identityStoreIds: [center.identityStoreId] };
  // With healing off, stale accounts are no diff, which is the hard case for a drift check.
  project.setConfig({ "pipelines:accountIds": accountIds, "aws-converge:heal": false });
  project.upstream({
    invokes: { "aws:ssoadmin/getInstances:getInstances": instances },
    resources: { "on-call": { outputs: { groupId: aws.directory.addGroup("On call") } } },
  });

  expect(await runWorkflow(project, "preview")).toMatchObject({
    failed: [],
    log: expect.stringMatching(/4 to create[^]*Posted:[^]*Investigate/),
  });
  expect(aws.writes()).toEqual([]);

  center.requestMs = 4000;
  const deploy = await runWorkflow(project, "deploy");
  expect(deploy).toMatchObject({ failed: [] });
  expect(center.assignments("Investigate")).toHaveLength(2);
  const polls = aws.callsTo("DescribeAccountAssignmentCreationStatus").length;
  expect(deploy.log.split(" left)").length - 1).toBeLessThan(polls / 2);
  expect(await runWorkflow(project, "drift")).toMatchObject({ failed: [], outputs: { json: "[]" } });

  // The set matches the program again, but its accounts were left with the edit.
  const { arn, managedPolicyArns } = center.sets()[0]!;
  const declared = [...managedPolicyArns];
  center.editSet(arn, { managedPolicyArns: [ADMIN] });
  center.provision(arn);
  center.editSet(arn, { managedPolicyArns: declared });
  aws.clearCalls();

  const stale = [{ permissionSetArn: arn, accountIds }];
  const drift = await runWorkflow(project, "drift");
  expect(drift.failed).toEqual(["List stale accounts"]);
  expect(JSON.parse(drift.outputs.json)).toEqual(stale);
  expect(JSON.parse(readFileSync(join(project.dir, "stale-accounts.json"), "utf8"))).toEqual(stale);
  expect(aws.writes()).toEqual([]);

  // Any merge would restore what was revoked by hand, so the review must show it.
  center.unassign(arn, accountIds[0]!, center.assignments(arn)[0]!.principalId);
  const { failed, log } = await runWorkflow(project, "preview");
  expect([failed, log.split("Posted:")[1]]).toEqual([[], expect.stringMatching(`On call.*${accountIds[0]}`)]);
});

test("after `import` and `up`, the nightly check catches each way to grant admin by hand", async () => {
  const env = { PULUMI_NODEJS_TRANSPILE_ONLY: "true" };
  const { aws, project } = await start({ runtime: { typescript: true }, env });
  const { center, organization, accounts, people } = arrangeOrganization(aws);
  center.createSet("Admin", { managedPolicyArns: [ADMIN] });
  center.assign("Admin", accounts.sandbox, people.ada);
  organization.createPolicy(Object.values(accounts), "everything");
  installCommand(project, aws);

  const generate = "npx --no pulumi-aws-converge import > index.ts";
  expect(readFileSync(join(__dirname, "../../docs/how-to.md"), "utf8")).toContain(`${generate}\npulumi up`);
  await startCommand("bash", ["-c", generate], { cwd: project.dir, env: project.env, deadlineMs: 120_000 }).ok();
  await project.up().ok();
  expect(aws.writes()).toEqual([]);
  expect(await runWorkflow(project, "drift")).toMatchObject({ failed: [] });

  const access = () => center.sets().map(({ revision, ...set }) => [set, center.assignments(set.arn)]);
  const declared = structuredClone(access());
  const inlinePolicy = JSON.stringify({ Statement: [{ Effect: "Allow", Action: "*", Resource: "*" }] });
  const customerManagedPolicyReferences = [{ name: "everything", path: "/" }];
  const grants = {
    "an assignment": () => center.assign("Admin", accounts.payments, people.grace),
    "an AWS managed policy": () => center.editSet("Develop", { managedPolicyArns: [ADMIN] }),
    "an inline policy": () => center.editSet("Develop", { inlinePolicy }),
    "a customer managed policy": () => center.editSet("Develop", { customerManagedPolicyReferences }),
  };
  for (const [kind, grant] of Object.entries(grants)) {
    grant();
    center.provision("Develop");
    expect([kind, (await runWorkflow(project, "drift")).failed]).toEqual([kind, ["Refresh"]]);
    // The refresh has recorded it, and the next night must fail all the same.
    expect([kind, (await runWorkflow(project, "drift")).failed]).not.toEqual([kind, []]);
    expect(await runWorkflow(project, "deploy")).toMatchObject({ failed: [] });
    expect(access()).toEqual(declared);
  }

  center.createSet("Backdoor", { inlinePolicy });
  center.assign("Backdoor", accounts.payments, people.grace);
  expect(await runWorkflow(project, "drift")).toMatchObject({
    failed: ["List administrators"],
    log: expect.stringMatching(/not in the stack: .*Backdoor/),
  });
  expect(JSON.parse(readFileSync(join(project.dir, "administrators.json"), "utf8"))).toMatchObject([
    { accountName: "payments-prod", permissionSetName: "Backdoor", principalName: "grace" },
    { accountName: "sandbox", permissionSetName: "Admin", principalName: "ada" },
  ]);
  project.env.OTHER_ADMIN_SETS = '["Backdoor"]';
  expect(await runWorkflow(project, "drift")).toMatchObject({ failed: [] });
}, 900_000);

test("a stale account fails the command that Pulumi Cloud's drift detection runs", async () => {
  const { aws, project, program, center, organization } = await start();
  program('new ssoadmin.PermissionSet("team", { name: "Team" });');
  await project.up().ok();
  center.assign("Team", organization.addAccount({ name: "payments-prod" }), aws.directory.addGroup("Team"));
  const detect = () => project.pulumi("refresh", "--preview-only", "--expect-no-changes");
  await detect().ok();

  center.editSet("Team", { managedPolicyArns: [ADMIN] });
  center.provision("Team");
  center.editSet("Team", { managedPolicyArns: [] });
  const { code, output } = await detect();
  expect([code !== 0, output]).toEqual([true, expect.stringMatching(/payments-prod[^]*no changes were expected/)]);
});
