import { setImmediate } from "node:timers/promises";
import { main } from "../../src/cli/main";
import { delegate, DENIED, enlarge, organizations, type Arranged } from "./arrange";

const start = organizations();

async function brief({ json }: Arranged, ...flags: string[]): Promise<string[]> {
  return (await json("access", ...flags)).map((row) =>
    [row.accountName, row.permissionSetName, row.principalName, row.viaGroupName].filter(Boolean).join(" "),
  );
}

async function expectAllAssignments({ json, center }: Arranged, ...flags: string[]): Promise<void> {
  const rows = await json("access", ...flags);
  const real = center
    .sets()
    .flatMap(({ arn }) =>
      center.assignments(arn).map((each) => [arn, each.accountId, each.principalType, each.principalId]),
    );
  expect(rows.map((row) => [row.permissionSetArn, row.accountId, row.principalType, row.principalId]).sort()).toEqual(
    real.sort(),
  );
}

test("it has a row for each assignment, with names and IDs, in order", async () => {
  const world = await start();
  await expectAllAssignments(world);
  expect(await brief(world)).toEqual([
    "payments-dev Audit Auditors",
    "payments-dev Develop Developers",
    "payments-prod Audit Auditors",
    "sandbox Audit Auditors",
    "sandbox Develop Developers",
    "search-prod Audit Auditors",
    "search-prod Develop grace",
  ]);
  const [head, first] = (await world.run("access")).stdout.split("\n");
  expect(head).toMatch(/^ACCOUNT +ACCOUNT ID +PERMISSION SET +SET ID +TYPE +PRINCIPAL +PRINCIPAL ID$/);
  expect(first!.indexOf(world.people.auditors)).toBe(head!.indexOf("PRINCIPAL ID"));
});

test("filters take a name or an ID as people type it, and combine", async () => {
  const world = await start();
  const { sets, people } = world;
  for (const value of ["sandbox", " Sandbox ", "044444444444", "0444-4444-4444"]) {
    expect(await brief(world, "--account", value)).toEqual(["sandbox Audit Auditors", "sandbox Develop Developers"]);
    expect(world.aws.callsTo("ListAccountAssignments", "ListAccountsForProvisionedPermissionSet")).toHaveLength(2);
  }
  for (const value of ["develop", sets.develop, sets.develop.replace(/.*\//, "")]) {
    expect(await brief(world, "--permission-set", value, "--account", "sandbox", "--account", "search-prod")).toEqual([
      "sandbox Develop Developers",
      "search-prod Develop grace",
    ]);
  }
  for (const value of ["grace", people.grace.toUpperCase()]) {
    expect(await brief(world, "--principal", value)).toEqual(["search-prod Develop grace"]);
  }
});

test.each([
  ["--ou Workloads", "payments-dev payments-prod search-prod"],
  ["--ou root/workloads/prod", "payments-prod search-prod"],
  ["--ou ou-sim0-00000003 --ou /Workloads/Prod", "payments-dev payments-prod search-prod"],
  ["--ou /", "management payments-dev payments-prod sandbox search-prod"],
  ["--ou */Dev", "payments-dev"],
  ["--account Payments-*", "payments-dev payments-prod"],
  ["--account *-prod --ou Workloads/Dev", ""],
  ["--tag env=prod", "management payments-prod search-prod"],
  ["--tag env=prod --tag env=dev --ou Workloads", "payments-dev payments-prod search-prod"],
  ["--tag env=prod --tag team=a=b", "management"],
])("%s selects %j", async (flags, expected) => {
  const world = await start();
  const { organization, center, accounts, people } = world;
  organization.editAccount(organization.managementAccountId, { tags: { env: "prod", team: "a=b" } });
  organization.editAccount(accounts.dev, { tags: { env: "dev", team: "a=b" } });
  center.assign("Audit", organization.managementAccountId, people.auditors);
  const rows = await world.json("access", "--permission-set", "Aud*", "--principal", "*ors", ...flags.split(" "));
  expect(rows.map((row) => row.accountName).join(" ")).toBe(expected);
});

test("a disabled user is marked, since enabling them brings the access back", async () => {
  const { directory, people, run, json } = await start();
  directory.addMembers(people.auditors, directory.addUser("linus", { isDisabled: true }));
  expect((await run("access", "--users")).stdout).toMatch(/^sandbox .* linus \(disabled\) .* Auditors$/m);
  expect(await json("access", "--users", "--account", "sandbox", "--permission-set", "Audit")).toMatchObject([
    { principalName: "ada", principalStatus: "ENABLED" },
    { principalName: "linus", principalStatus: "DISABLED" },
  ]);
});

test.each(["table", "json", "csv"])("a long %s goes out in pieces, at the reader's pace", async (format) => {
  const world = await start();
  const { aws, clock, directory, people } = world;
  enlarge(world);
  directory.addMembers(people.auditors, ...Array.from({ length: 30 }, (_, n) => directory.addUser(`user${n}`)));
  const pieces: { text: string; calls: number; wasReading: boolean }[] = [];
  let isReading = false;
  const stdout = async (text: string) => {
    pieces.push({ text, calls: aws.calls.length, wasReading: isReading });
    isReading = true;
    await setImmediate();
    isReading = false;
  };
  expect(await main(["access", "--users", "--format", format], { clock, stdout, stderr() {} })).toBe(0);
  expect(pieces.length).toBeGreaterThan(5);
  expect(pieces.filter(({ calls, wasReading }) => wasReading || calls < aws.calls.length)).toEqual([]);
  expect(pieces.flatMap(({ text }) => text.match(/user\d+/g) ?? [])).toHaveLength(30 * 114);
});

test("a name that two accounts have shows both", async () => {
  const world = await start();
  world.organization.editAccount(world.accounts.payments, { name: "sandbox" });
  expect(await brief(world, "--account", "sandbox", "--permission-set", "Audit")).toHaveLength(2);
});

test.each([
  ["--account", "paymnets-prod", 'The nearest name is "payments-prod"'],
  ["--permission-set", "Audti", 'The nearest name is "Audit"'],
  ["--principal", "Developer", 'The nearest name is "Developers"'],
  ["--principal", "00000000-0000-0000-0000-000000000000", "No group or user has the name or ID"],
  ["--ou", "Workloads/Prd", 'The nearest name is "Workloads/Prod"'],
  ["--account", "1111*", "No account has the name or ID"],
  ["--account", "payments.*", "No account has the name or ID"],
  ["--tag", "env=Prod", 'None of the accounts has the tag "env=Prod"'],
  ["--tag", "env", "KEY=VALUE"],
  ["--account", "", "It is empty"],
])("%s %j is an error, not an empty report", async (flag, value, message) => {
  const { run } = await start();
  expect(await run("access", flag, value)).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(message) });
});

test("--users shows each way in which a user gets in, and keeps a group that has no members", async () => {
  const world = await start();
  const { center, directory, accounts, people, run } = world;
  center.assign("Develop", accounts.sandbox, people.grace);
  center.assign("Audit", accounts.sandbox, directory.addGroup("Interns"));
  expect(await brief(world, "--users", "--account", "sandbox")).toEqual([
    "sandbox Audit Interns",
    "sandbox Audit ada Auditors",
    "sandbox Develop ada Developers",
    "sandbox Develop grace",
    "sandbox Develop grace Developers",
  ]);
  expect(await brief(world, "--users", "--principal", "ada@example.com", "--account", "sandbox")).toEqual([
    "sandbox Audit ada Auditors",
    "sandbox Develop ada Developers",
  ]);
  expect(await brief(world, "--users", "--principal", "Developers", "--account", "sandbox")).toEqual([
    "sandbox Develop ada Developers",
    "sandbox Develop grace Developers",
  ]);
  expect((await run("access", "--principal", "ada")).stderr).toContain("Add --users");
});

test("what a deleted principal or a closed account left behind is shown as such", async () => {
  const world = await start();
  world.directory.remove(world.people.developers);
  world.organization.closeAccount(world.accounts.sandbox);
  await expectAllAssignments(
    world,
    "--principal",
    world.people.developers,
    "--principal",
    "Auditors",
    "--principal",
    "grace",
  );
  expect((await world.run("access", "--users")).stdout).toMatch(
    /^sandbox \(CLOSED\) .* Develop .* GROUP +\(deleted\)/m,
  );
});

describe("in a large organization", () => {
  test("it asks each principal instead of each role, and finds the same", async () => {
    const world = await start();
    enlarge(world);
    await expectAllAssignments(world);
    expect(world.aws.calls.length).toBeLessThan(30);
    expect(await brief(world, "--principal", "grace")).toEqual(["search-prod Develop grace"]);
    expect(await brief(world, "--principal", "grace", "--users")).toHaveLength(113);
    expect(world.aws.calls.length).toBeLessThan(30);
  });

  test("it says that deleted principals may be missing, and --exhaustive finds them", async () => {
    const world = await start();
    const { center, directory, accounts, run } = world;
    enlarge(world);
    const gone = directory.addUser("gone");
    center.assign("Develop", [accounts.payments, accounts.dev], gone);
    directory.remove(gone);
    const { stdout, stderr } = await run("access");
    expect(stderr).toContain("`access --exhaustive` finds them");
    // Nobody else has that role, which gives the assignment away.
    expect(stdout).toMatch(/^payments-prod .* Develop .*\(deleted\)/m);
    await expectAllAssignments(world, "--exhaustive");
  });

  test("a delegated administrator, and a caller who is denied the shortcut, read each role", async () => {
    const world = await start();
    enlarge(world);
    world.aws.faults.add({ operation: "ListAccountAssignmentsForPrincipal", kind: DENIED, times: Infinity });
    await expectAllAssignments(world);
    delegate(world);
    await expectAllAssignments(world);
    expect(world.aws.callsTo("ListAccountAssignmentsForPrincipal")).toEqual([]);
  });

  test("with more users than roles, it reads each role", async () => {
    const world = await start();
    enlarge(world);
    for (let index = 0; index < 250; index++) world.directory.addUser(`user${index}`);
    await expectAllAssignments(world);
    expect(world.aws.callsTo("ListAccountAssignmentsForPrincipal")).toEqual([]);
  });

  test("it gives up on principals whose own lists cost more than the roles", async () => {
    const world = await start();
    const accountIds = enlarge(world);
    for (let index = 0; index < 60; index++)
      world.center.assign("Audit", accountIds, world.directory.addUser(`u${index}`));
    await expectAllAssignments(world);
    expect(world.aws.callsTo("ListAccountAssignmentsForPrincipal").length).toBeLessThanOrEqual(227 / 2);
  });
});

test("--admin finds AdministratorAccess and an inline `*`, and names what it could not read", async () => {
  const world = await start();
  const { center, organization, accounts, people } = world;
  const inline = (Effect: string, Action: string, Resource: string) => ({
    inlinePolicy: JSON.stringify({ Statement: { Effect, Action, Resource } }),
  });
  organization.createPolicy([accounts.dev], "team");
  const customerManagedPolicyReferences = [{ name: "team", path: "/" }];
  const sets = {
    Managed: { managedPolicyArns: ["arn:aws:iam::aws:policy/AdministratorAccess"], customerManagedPolicyReferences },
    Inline: inline("Allow", "*", "*"),
    Denied: inline("Deny", "*", "*"),
    Storage: inline("Allow", "s3:*", "*"),
    Unread: { customerManagedPolicyReferences },
  };
  for (const [name, fields] of Object.entries(sets)) {
    center.assign(center.createSet(name, fields), accounts.dev, people.auditors);
  }
  expect(await brief(world, "--admin", "--users")).toEqual([
    "payments-dev Inline ada Auditors",
    "payments-dev Managed ada Auditors",
  ]);
  expect((await world.run("access", "--admin")).stderr.match(/^warning.*/gm)).toEqual([
    expect.stringMatching(/Unread .* could make an administrator: .* not read \(\/team\)/),
  ]);
});

test("with Active Directory it has every assignment, and says that members are missing", async () => {
  const world = await start();
  const { aws, directory, people, run } = world;
  directory.source = "Active Directory";
  expect(await brief(world, "--principal", "dev*", "--principal", people.grace, "--users")).toEqual([
    "payments-dev Develop Developers",
    "sandbox Develop Developers",
    "search-prod Develop grace",
  ]);
  expect(await run("access", "--principal", "ada", "--users")).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/through groups is missing[^]*No directly assigned group or user has the name/),
  });

  enlarge(world);
  aws.faults.add({
    operation: "DescribeGroup",
    kind: { type: "UnknownOperationException", message: "" },
    times: Infinity,
  });
  await expectAllAssignments(world, "--users");
  expect((await world.json("access"))[0]).toMatchObject({ principalName: null, principalId: people.auditors });
  expect((await run("access")).stdout).not.toContain("deleted");
  expect((await run("stale")).code).toBe(0);
});
