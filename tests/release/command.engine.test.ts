import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import manifest from "../../package.json";
import { startCommand } from "../../tools/engine/command";
import { checkout } from "../../tools/engine/launchers";
import { arrangeAwkward } from "../cli/programs";
import { run } from "../package/publishing";
import { projects } from "../support/engine";
import { linkDependencies, unpack } from "./unpacked";

const start = projects();
const scratch = mkdtempSync(join(tmpdir(), "converge-command-"));
afterAll(() => rmSync(scratch, { recursive: true }));

let unpacked: Promise<string> | undefined;

/** Runs the packed command against the simulator, with a user's environment and none of the tests' own settings. */
async function packedCommand({ aws, project }: Awaited<ReturnType<typeof start>>) {
  const cwd = await (unpacked ??= unpack(scratch));
  const { NODE_OPTIONS, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED, ...isolated } = project.env;
  const env = { ...isolated, AWS_ENDPOINT_URL: aws.url, AWS_REGION: aws.region, npm_config_update_notifier: "false" };
  const npx = (...args: string[]) =>
    startCommand("npx", ["--offline", "--no", manifest.name, ...args], { cwd, env, deadlineMs: 120_000 });
  return { cwd, env, npx };
}

test("the packed command runs without Pulumi, and its program type-checks and adopts with no write but healing", async () => {
  const world = await start({
    runtime: { typescript: true },
    env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" },
    deadlineMs: 300_000,
  });
  const { aws, project, center } = world;
  const { cwd, env, npx } = await packedCommand(world);
  const { directory, people } = arrangeAwkward(aws);
  center.editSet("Develop", { sessionDuration: "PT4H" });
  const assignments = () => center.sets().flatMap(({ arn }) => center.assignments(arn));
  const before = [center.sets(), assignments()];

  const stale = await npx("stale");
  expect(stale).toMatchObject({ code: 2, stdout: expect.stringMatching(/^Develop .* sandbox /m) });
  expect(stale.output).not.toMatch(/warn/i);
  expect(JSON.parse((await npx("access", "--format", "json").ok()).stdout)).toHaveLength(assignments().length);
  const unheard = `set -o pipefail; npx --offline --no ${manifest.name} stale 2>&1 | true`;
  expect((await startCommand("bash", ["-c", unheard], { cwd, env, deadlineMs: 120_000 })).code).toBe(2);

  directory.addMembers(people.auditors, directory.addUser("linus", { isDisabled: true }));
  const filters = ["--ou", "Workloads", "--tag", "env=prod", "--account", "pay*", "--permission-set", "Aud*"];
  expect((await npx("access", "--users", ...filters).ok()).stdout.trim().split("\n").slice(1)).toEqual([
    expect.stringMatching(/^payments-prod .* Audit .* ada /),
    expect.stringMatching(/^payments-prod .* Audit .* linus \(disabled\) /),
  ]);
  const admins = await npx("access", "--admin", "--format", "json").ok();
  expect(JSON.parse(admins.stdout).map((row: any) => row.permissionSetName)).toEqual(["class", "class", "class"]);
  expect(admins.output).toContain("2nd-line is not listed, but could make an administrator");
  directory.source = "Active Directory";
  expect((await npx("access", "--users", ...filters).ok()).stdout).toMatch(/ GROUP +Auditors /);
  directory.source = "Identity Center";

  const pattern = 'export const pattern = auditSet.roleArnPattern("111111111111");';
  project.write("index.ts", (await npx("import", "--by-ou").ok()).stdout + pattern);

  const compilerOptions = {
    strict: true,
    noUnusedLocals: true,
    skipLibCheck: true,
    module: "node16",
    target: "es2022",
  };
  project.write("tsconfig.json", JSON.stringify({ compilerOptions, files: ["index.ts"] }));
  await run(project.dir, join(checkout, "node_modules/.bin/tsc"), "--noEmit");

  await project.up().ok();
  expect(aws.writes().map(({ operation }) => operation)).toEqual(["ProvisionPermissionSet"]);
  expect([center.sets(), assignments()]).toEqual(before);
  const held = project.state().flatMap(({ outputs }) => outputs?.assignments ?? []);
  expect(held.flatMap(({ accountIds }) => accountIds)).toHaveLength(assignments().length);
  await project.preview("--refresh", "--expect-no-changes").ok();
  expect(await npx("stale")).toMatchObject({ code: 0, stdout: "" });

  const expected = `arn:aws:iam::111111111111:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Audit_${"?".repeat(16)}`;
  expect(project.outputs().pattern).toBe(expected);
  // The pattern stays known while the set is updated, so that a policy that has it shows no diff.
  center.editSet("Audit", { sessionDuration: "PT4H" });
  expect((await project.preview("--refresh").ok()).output).not.toContain("pattern");
});

test("the packed command follows an ECS deployment to its verdict", async () => {
  const world = await start();
  const { aws } = world;
  const { ecs } = aws;
  const { npx } = await packedCommand(world);
  ecs.timing.health = 3000;
  const [good, bad] = [ecs.addTaskDefinition("web"), ecs.addTaskDefinition("web", { tasks: "missing image" })];
  const cluster = ecs.addCluster("main");
  const service = ecs.createByHand({ cluster, serviceName: "web", taskDefinition: good, desiredCount: 1 });
  await npx("rollout", "--service", service).ok();
  expect(ecs.running("web")).toEqual([good]);

  ecs.updateByHand("web", { taskDefinition: bad });
  const { code, stdout } = await npx(
    "rollout",
    "--service",
    service,
    "--failed-task-threshold",
    "1",
    "--format",
    "json",
  );
  expect([code, JSON.parse(stdout)]).toMatchObject([2, { status: "failed", taskDefinition: bad }]);
  expect([stdout, aws.writes()]).toEqual([expect.stringContaining("CannotPullContainerError"), []]);
});

test("the packed `deployedImage` signs in as its provider, and is secret only if an argument is", async () => {
  const { aws, project, program } = await start();
  const installed = join(project.dir, "node_modules", manifest.name);
  rmSync(installed);
  cpSync(join(await (unpacked ??= unpack(scratch)), "node_modules", manifest.name), installed, { recursive: true });
  linkDependencies(project.dir);

  const taskDefinition = aws.ecs.addTaskDefinition("web", { containerMembers: { app: { image: "shop:7" } } });
  aws.ecs.createByHand({ cluster: aws.ecs.addCluster("main"), serviceName: "web", taskDefinition, desiredCount: 1 });
  const { accessKeyId: accessKey, secretAccessKey: secretKey } = aws.keys.add({});
  const endpoints = [{ sts: aws.url, ecs: aws.url }];
  program(`
    const { Provider } = require("@pulumi/aws/provider");
    const provider = new Provider("keys", ${JSON.stringify({ region: aws.region, accessKey, secretKey, endpoints })});
    const args = { cluster: "main", container: "app", fallback: "shop:initial" };
    const images = ["web", pulumi.secret("unreleased")].map((service) => ecs.deployedImage("web", { ...args, service }, { provider }));
    exports.image = images[0];
    exports.secret = images.map((image) => pulumi.isSecret(image));
  `);
  const { output } = await project.up().ok();
  expect(project.outputs()).toEqual({ image: "shop:7", secret: [false, true] });
  expect(output).toContain('There is no ECS service "[secret]"');
  expect(new Set(aws.callsTo("DescribeServices").map((call) => call.accessKeyId))).toEqual(new Set([accessKey]));
});

test("on the real engine, `aws-converge:policyCheckRole` names the account that lacks a policy", async () => {
  const { aws, project, program, center, organization } = await start({
    config: { "aws-converge:policyCheckRole": "PolicyCheck" },
  });
  const account = organization.addAccount({ name: "payments-prod" });
  aws.sts.addRole("PolicyCheck", { account, trusts: /deployer/ });
  const permissionSetArn = center.createSet("Team");
  center.assign("Team", account, aws.directory.addGroup("Developers"));
  const args = { permissionSetArn, customerManagedPolicyReference: { name: "logs" } };
  program(`new ssoadmin.CustomerManagedPolicyAttachment("logs", ${JSON.stringify(args)});`);
  expect((await project.preview().ok()).output).toContain(`does not exist in 1 account: payments-prod (${account})`);
});
