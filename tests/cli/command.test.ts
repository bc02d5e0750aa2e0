import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SERVICES, type Service } from "../../src/aws/services";
import type { Call } from "../../tools/simulator";
import { DENIED, enlarge, failProvisioning, organizations } from "./arrange";

const start = organizations();
const EVERYTHING = [
  ["access", "--admin"],
  ["stale"],
  ["access", "--users", "--ou", "/", "--tag", "env=prod"],
  ["import", "--by-ou"],
];

test("help has examples that the parser accepts, and calls nobody", async () => {
  const { run, aws } = await start();
  const examples: string[] = [];
  for (const subcommand of [[], ["stale"], ["access"], ["import"]]) {
    const { code, stdout } = await run(...subcommand, "--help");
    expect({ code, calls: aws.calls }).toEqual({ code: 0, calls: [] });
    expect(stdout).toMatch(/--profile[^]*Examples:/);
    examples.push(
      ...[...stdout.matchAll(/\$ npx --no pulumi-aws-converge ([^>\n]*)/g)].map(([, words]) => words!.trim()),
    );
  }
  for (const example of examples) expect((await run(...example.split(" "))).stderr).not.toContain("Add --help");
});

test.each([
  [[], "Usage:"],
  [["stael"], "Did you mean stale?"],
  [["access", "--format", "xml"], "table, json, csv"],
  [["access", "sandbox"], "too many arguments"],
  [["stale", "--profile", "nobody"], "--profile"],
  [["stale", "--region", "eu-west-1"], "does not see an Identity Center instance in eu-west-1"],
])("%j exits with 1 and says why", async (argv, message) => {
  const { run } = await start();
  const result = await run(...argv);
  expect(result).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/`pulumi |`aws:/);
});

test("it signs in with a profile, and its hints name its own options", async () => {
  const { run, aws, home, center } = await start();
  const { accessKeyId, secretAccessKey } = aws.keys.add();
  mkdirSync(join(home, ".aws"));
  const profile = [`aws_access_key_id=${accessKeyId}`, `aws_secret_access_key=${secretAccessKey}`, "region=us-east-1"];
  writeFileSync(join(home, ".aws/config"), ["[profile audit]", ...profile].join("\n"));
  delete process.env.AWS_REGION;
  expect((await run("stale")).stderr).toContain("Set --region, AWS_REGION, or `region` in the profile.");
  expect((await run("stale", "--profile", "audit")).code).toBe(0);
  expect([...new Set(aws.calls.map((call) => call.accessKeyId))]).toEqual([accessKeyId]);

  center.addInstance({ kind: "account" });
  expect((await run("--profile", "audit", "stale")).stderr).toContain("Say which one with --instance-arn.");
  const { stdout } = await run("import", "--profile", "audit", "--instance-arn", center.instanceArn);
  expect(stdout).toContain(`instanceArn: "${center.instanceArn}"`);
});

test.each(EVERYTHING)("%s fails, and prints no result, whichever of its reads is denied", async (...argv) => {
  const world = await start();
  const { run, aws } = world;
  await failProvisioning(world, "Out of order");
  await run(...argv);
  const operations = aws.calls.map((call) => call.operation);
  for (const operation of new Set(operations)) {
    // Where these fail, `import` says that the sets will be provisioned, as `pulumi up` would decide.
    if (argv[0] === "import" && operation.endsWith("ProvisioningStatus")) continue;
    const skip = operations.filter((each) => each === operation).length - 1;
    const fault = aws.faults.add({ operation, kind: DENIED, skip });
    const result = await run(...argv);
    expect({ operation, ...result }).toEqual({
      operation,
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(operation),
    });
    fault.remove();
  }
});

test("an answer without its list is not passed over in silence", async () => {
  const { run, aws } = await start();
  aws.faults.add({ operation: "ListAccountAssignments", kind: "empty" });
  expect((await run("access")).stderr).toContain("warning: An answer from AWS came without its list");
  aws.faults.add({ operation: "ListGroups", kind: "empty" });
  expect(await run("access")).toMatchObject({ code: 1, stdout: "" });
});

test("it waits out throttling and lost replies, and an outage ends in an error", async () => {
  const { run, aws } = await start();
  const { stdout } = await run("access");
  aws.faults.add({ operation: "ListAccountAssignments", kind: "throttle", times: 12 });
  aws.faults.add({ operation: "ListGroups", kind: "drop", times: 2 });
  expect(await run("access")).toMatchObject({ code: 0, stdout });

  aws.faults.add({ operation: "ListPermissionSets", kind: "throttle", times: Infinity });
  const outage = await run("access");
  expect(outage).toMatchObject({ code: 1, stdout: "" });
  expect(outage.stderr).toMatch(/waiting for AWS's rate limit[^]*Gave up after 5m.*\nRun the command again\.\n$/);
});

test("names stay text in a spreadsheet, on a terminal and in JSON", async () => {
  const { run, json, directory, center, accounts } = await start();
  const formulas = ["=1+1", "+1", "-1", "@SUM(A1)"];
  const odd = 'a "b",\n\u001b[2J\u009b\u202e';
  for (const name of [...formulas, odd, "a;=1", "開発"]) center.assign("Audit", accounts.dev, directory.addGroup(name));

  const csv = (await run("access", "--format", "csv")).stdout;
  for (const name of formulas) expect(csv).toContain(`,'${name},`);
  expect(csv).toContain(',"a ""b"",\\u{a}\\u{1b}[2J\\u{9b}\\u{202e}",');
  expect(csv).toContain(',"a;=1",');
  for (const format of ["table", "json", "csv"]) {
    expect((await run("access", "--format", format)).stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  }
  expect((await json("access")).map((row) => row.principalName)).toEqual(expect.arrayContaining([...formulas, odd]));

  // Each of the two characters is two columns wide.
  const lines = (await run("access")).stdout.split("\n");
  expect(lines.find((line) => line.includes("開発"))!.length).toBe(lines[1]!.length - 2);
});

test("docs/iam/command.json is enough for all three subcommands, has nothing to spare, and only reads", async () => {
  const world = await start();
  const { run, aws } = world;
  const policy = JSON.parse(readFileSync(join(__dirname, "../../docs/iam/command.json"), "utf8"));
  const allowed: string[] = policy.Statement.flatMap(({ Action }: { Action: string[] }) => Action);
  const actionOf = ({ service, operation }: Call) => `${SERVICES[service as Service].iam}:${operation}`;
  const match = (_: unknown, call: Call) => call.service !== "sts" && !allowed.includes(actionOf(call));
  enlarge(world);
  await failProvisioning(world, "Out of order");
  const denials = aws.faults.add({ kind: DENIED, times: Infinity, match });

  const used = new Set<string>();
  for (const argv of [...EVERYTHING, ["access"], ["access", "--exhaustive"]]) {
    if (argv.includes("--exhaustive")) world.directory.source = "Active Directory";
    expect((await run(...argv)).code).toBe(argv[0] === "stale" ? 2 : 0);
    for (const call of aws.calls) if (call.service !== "sts") used.add(actionOf(call));
  }
  expect(denials.fired).toBe(0);
  expect([...used].sort()).toEqual(allowed.toSorted());
  expect(allowed.filter((action) => !/:(Describe|Get|List)/.test(action))).toEqual([]);
});
