import { readFileSync } from "node:fs";
import { join } from "node:path";
import { projects } from "../support/engine";

const start = projects();

test("grants preview by name beside an unknown, and an account that moves between resources keeps its role", async () => {
  const { aws, project, program, center, organization } = await start();
  const [payments, data] = ["Payments", "Data"].map((name) => organization.addOu(name)) as [string, string];
  const moving = organization.addAccount({ name: "ledger", parentId: payments });
  organization.addAccount({ name: "checkout", parentId: payments });
  const lake = organization.addAccount({ name: "lake", parentId: data });
  const [engineers, analysts] = ["Engineers", "Analysts"].map((name) => aws.directory.addGroup(name));
  const auditors = aws.directory.addGroup("Auditors");
  const set = `const set = new ssoadmin.PermissionSet("set", { name: "Team" });`;
  program(`${set}
    const late = set.arn.apply(() => "${auditors}");
    new ssoadmin.AccountAssignments("payments", {
      permissionSetArn: set.arn,
      grants: [
        { principals: [{ type: "GROUP", name: "Engineers" }], organizationalUnitPaths: ["Payments"] },
        { principals: [{ type: "GROUP", id: late }], accountNames: ["checkout"] },
      ],
    });
    new ssoadmin.AccountAssignment("one", {
      permissionSetArn: set.arn, principalType: "GROUP", principalId: "${auditors}", targetId: "${lake}",
    });
    new ssoadmin.AccountAssignments("data", {
      permissionSetArn: set.arn,
      principals: [{ type: "GROUP", name: "Analysts" }],
      organizationalUnitPaths: ["Data"],
    });`);
  const { output } = await project.preview().ok();
  expect(output).toContain(`+ group Engineers (${engineers}) in ledger (${moving}), checkout`);
  expect(output).toContain("not known yet: `grants[1].principals[0]`");
  await project.up().ok();

  const role = center.role("Team", moving)!.name;
  for (const [parentId, holder, parallel] of [
    [data, analysts, "1"],
    [payments, engineers, "8"],
  ] as const) {
    organization.moveAccount(moving, parentId);
    await project.up("--parallel", parallel).ok();
    const holders = center.assignments("Team").filter(({ accountId }) => accountId === moving);
    expect([holders.map(({ principalId }) => principalId), center.role("Team", moving)!.name]).toEqual([
      [holder],
      role,
    ]);
  }
  await project.preview("--expect-no-changes").ok();

  program(set);
  // The engine previews a delete by itself, from the old inputs.
  const { output: deleting } = await project.preview("--diff").ok();
  expect(deleting).toMatch(
    new RegExp(`AccountAssignment: \\(delete\\)[^]*?principalId\\s*: "${auditors}"[^]*?targetId\\s*: "${lake}"`),
  );
  expect((await project.up().ok()).output).toContain(`- group Analysts (${analysts}) in lake`);
  expect(center.assignments("Team")).toEqual([]);
});

test("secrets: a set's name stays out of state and output, and a preview does not know `assignments`", async () => {
  const { aws, project, program, organization } = await start();
  const accountIds = organization.addAccounts(2);
  const id = aws.directory.addGroup("Developers");
  const declare = (ids: string[]) =>
    program(`
      const set = new ssoadmin.PermissionSet("set", { name: pulumi.secret("HushTeam") });
      const permissionSetArn = set.arn;
      new ssoadmin.AccountAssignment("single", {
        permissionSetArn, principalType: "GROUP", principalId: "${id}", targetId: "${organization.managementAccountId}",
      });
      const bulk = new ssoadmin.AccountAssignments("bulk", {
        permissionSetArn, principals: [{ type: "GROUP", id: "${id}" }], accountIds: pulumi.secret(${JSON.stringify(ids)}),
      });
      bulk.assignments.apply((grants) => console.log("known in", grants.flatMap((each) => each.accountIds).length));`);

  declare(accountIds.slice(1));
  const outputs = [(await project.up().ok()).output, readFileSync(project.stateFile, "utf8")];
  const plan = join(project.dir, "plan.json");
  expect((await project.preview("--expect-no-changes", "--save-plan", plan).ok()).output).toContain("known in 1");
  await project.up("--plan", plan).ok();
  declare(accountIds);
  const { output } = await project.preview("--diff", "--save-plan", plan).ok();
  expect(output).not.toContain("known in");
  outputs.push(output, (await project.up("--plan", plan).ok()).output, (await project.destroy().ok()).output);
  expect(outputs.join().match(/.*HushTeam.*/g)).toBeNull();
});
