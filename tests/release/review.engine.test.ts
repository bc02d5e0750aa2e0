import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import manifest from "../../package.json";
import { startCommand } from "../../tools/engine/command";
import { checkout } from "../../tools/engine/launchers";
import { ADMIN, allow, BILLING } from "../ssoadmin/fixture";
import { projects } from "../support/engine";
import { unpack } from "./unpacked";

jest.setTimeout(600_000);
const start = projects();
const scratch = mkdtempSync(join(tmpdir(), "converge-review-"));
const temporary = join(scratch, "tmp");
let modules: string;
beforeAll(async () => {
  modules = join(await unpack(scratch), "node_modules");
  symlinkSync(join(checkout, "node_modules/@pulumi"), join(modules, "@pulumi"));
  mkdirSync(temporary);
});
afterAll(() => rmSync(scratch, { recursive: true }));

/** A project in which both the provider and the command are the packed ones. */
async function installed() {
  const world = await start({ deadlineMs: 300_000 });
  const { project } = world;
  project.usePackage(join(modules, manifest.name));
  const env = { ...project.env, PATH: dirname(project.engine) + delimiter + project.env.PATH, TMPDIR: temporary };
  const review = (...options: string[]) =>
    startCommand(
      join(modules, ".bin", manifest.name),
      ["review", ...options, "--", "--stack", project.stack, "--refresh"],
      {
        cwd: project.dir,
        env,
        deadlineMs: 300_000,
      },
    );
  return { ...world, review };
}

test("ten routine sets and a dangerous one fit in 40 lines, and a refactoring is no change", async () => {
  const { aws, project, program, center, organization, review } = await installed();
  const production = organization.addAccount({ name: "payments-prod" });
  const accountIds = [production, ...organization.addAccounts(3)];
  const groups = ["Contractors", "Operators", ...Array.from({ length: 10 }, (_, n) => `Team ${n}`)].map((name) =>
    aws.directory.addGroup(name),
  );
  const write = (action: string, admins: string[], suffix = "") =>
    program(`
      const grant = (name, set, groups, accountIds) => new ssoadmin.AccountAssignments(name + "${suffix}", {
        permissionSetArn: set.arn,
        grants: groups.map((name) => ({ principals: [{ type: "GROUP", name }], accountIds })),
        adoptExisting: true,
      });
      for (let n = 0; n < 10; n++) {
        const set = new ssoadmin.PermissionSet("team" + n, {
          name: "Team" + n,
          inlinePolicy: ${JSON.stringify(allow(action))},
          tags: { action: "${action.length}" },
        });
        grant("team" + n, set, ["Team " + n], ${JSON.stringify(accountIds)});
      }
      const admin = new ssoadmin.PermissionSet("admin", { name: "Admin", managedPolicyArns: ["${ADMIN}"] });
      exports.principals = grant("admin", admin, ${JSON.stringify(admins)}, ["${production}"]).principals;
    `);
  write("s3:GetObject", ["Operators"]);
  await project.up().ok();
  expect(project.outputs().principals).toEqual([]);
  aws.clearCalls();

  write("s3:Get*", ["Operators", "Contractors"]);
  const { code, stdout } = await review("--fail-on", "admin");
  const lines = stdout.split("\n");
  expect([code, lines.length <= 40]).toEqual([2, true]);
  expect(lines.slice(0, 10).join()).toMatch(/Contractors` gains \*\*administrator rights.*payments-prod/);
  expect(stdout.match(/allows `s3:Get\*` on `\*`/g)).toHaveLength(1);
  const { output } = await project.preview("--diff").ok();
  expect(output.match(/warning: .*/g)).toEqual([expect.stringContaining("grants administrator rights")]);
  expect(output).not.toMatch(/resourceLabel|\\"/);

  write("s3:GetObject", ["Operators"], "-renamed");
  expect(await review("--fail-on", "gain")).toMatchObject({ code: 0, stdout: "## No change of access\n" });

  // The program is as it was deployed, and its refresh would bring back an administrator who was removed by hand.
  write("s3:GetObject", ["Operators"]);
  center.unassign("Admin", production, groups[1]!);
  expect(await review("--fail-on", "admin")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Operators` gains **admin"),
  });
  expect(aws.writes()).toEqual([]);
});

test("it shows deletes and replacements, hides secrets, and fails with the preview", async () => {
  const { aws, project, program, organization, review } = await installed();
  const [account, group] = [organization.addAccount({ name: "payments-prod" }), aws.directory.addGroup("Developers")];
  const hidden = aws.directory.addGroup("Mergers");
  aws.ecs.addCluster("main");
  const taskDefinition = aws.ecs.addTaskDefinition("web");
  const assign = (name: string, principal: string) => `new ssoadmin.AccountAssignment("${name}", {
    permissionSetArn: ${name}.arn, principalType: "GROUP", principalId: ${principal}, targetId: "${account}" });`;
  const sets = (name: string) => `
    const team = new ssoadmin.PermissionSet("team", { name: "Team" });
    const old = new ssoadmin.PermissionSet("old", { name: "${name}" });
    const deal = new ssoadmin.PermissionSet("deal", { name: pulumi.secret("Falcon") });
    ${assign("team", `"${group}"`)} ${assign("old", `"${group}"`)}`;
  const service = (name: string, count: number) => `new ecs.Service("${name}", {
    name: "${name}", cluster: "main", launchType: "FARGATE", networkConfiguration: { subnets: ["subnet-a"] }, taskDefinition: "${taskDefinition}", desiredCount: ${count} });`;
  program(`${sets("Old")} ${assign("deal", `pulumi.secret("${hidden}")`)} ${service("web", 0)} ${service("api", 0)}
    new ssoadmin.PermissionSetInlinePolicy("secret", { permissionSetArn: deal.arn, inlinePolicy: pulumi.secret('${allow("kms:Decrypt")}') });
    new ssoadmin.PermissionsBoundaryAttachment("limit", { permissionSetArn: team.arn, permissionsBoundary: { managedPolicyArn: "${BILLING}" } });`);
  await project.up().ok();

  program(sets("New") + service("api", 1));
  const { stdout, output } = await review().ok();
  const [danger, rest] = stdout.split("### Gains");
  expect(danger).toMatch(/`Team`: it loses the permissions boundary .*`group Developers` in `payments-prod/);
  expect(danger).toContain("deletes permission set `Old`, and with it **the role** in `payments-prod");
  expect(danger).toContain("ECS service `web` in cluster `main` is **deleted**");
  expect(rest).toMatch(/gains permission set `New`[^]*loses permission set `Old`[^]*### Deployments\n\n.*`api`/);
  expect(output).not.toMatch(new RegExp(`Falcon|Mergers|kms:|${hidden}`));

  program('throw new Error("A typo");');
  expect(await review()).toMatchObject({ code: 1, stdout: "", output: expect.stringContaining("A typo") });
  expect(readdirSync(temporary).filter((name) => name.startsWith(manifest.name))).toEqual([]);
});
