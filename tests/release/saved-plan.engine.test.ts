import { join } from "node:path";
import { projects } from "../support/engine";

const start = projects();

test.each([
  ["plain", `["Dev"]`],
  ["secret", `pulumi.secret(["Dev"])`],
])("a saved plan binds the accounts and principals that %s selectors stand for", async (kind, paths) => {
  const { aws, project, program, center, organization } = await start();
  project.env.PULUMI_EXPERIMENTAL = "true";
  const dev = organization.addOu("Dev");
  const [first, second, production] = [...organization.addAccounts(1, dev), ...organization.addAccounts(2)];
  const group = aws.directory.addGroup("Engineers");
  program(`const set = new ssoadmin.PermissionSet("set", { name: "Team" });
    new ssoadmin.AccountAssignments("access", {
      permissionSetArn: set.arn, principals: [{ type: "GROUP", name: "Engineers" }], organizationalUnitPaths: ${paths},
    });`);
  const plan = join(project.dir, "plan.json");
  const save = () => project.preview("--save-plan", plan).ok();
  const refused = async () => expect((await project.up("--plan", plan)).output).toContain("violates plan");
  const access = () => center.assignments("Team").map(({ principalId, accountId }) => [principalId, accountId]);

  await save();
  await project.up("--plan", plan).ok();

  organization.moveAccount(second!, dev);
  await save();
  organization.moveAccount(production!, dev);
  await refused();
  organization.moveAccount(production!, organization.rootId);
  aws.directory.remove(group);
  const again = aws.directory.addGroup("Engineers");
  await refused();
  expect(access()).toEqual([[group, first]]);

  expect((await project.preview("--diff").ok()).output).not.toMatch(/resolvedTo|\([\da-f]{16}\)/);
  await save();
  await project.up("--plan", plan).ok();
  expect(access()).toEqual([first, second].map((id) => [again, id]));
  expect(/2 \([\da-f]{16}\)/.test(JSON.stringify(project.resource("access")))).toBe(kind === "plain");
});
