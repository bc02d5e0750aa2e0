import { worlds } from "../../tools/model/world";
import { commandIn, enlarge, failProvisioning, organizations, type Arranged } from "./arrange";
import { arrangeAwkward, evaluate } from "./programs";

const start = organizations();
const startBare = worlds();

/** The first `up` makes only these writes and leaves the assignments as they are, and nothing is left to do after it. */
async function expectAdoption(world: Pick<Arranged, "aws" | "stack">, source: string, writes: string[] = []) {
  const { aws, stack } = world;
  const center = aws.identityCenter;
  const everything = () => center.sets().map((set) => [set, center.assignments(set.arn)]);
  const [before, program] = [everything(), evaluate(source)];
  await stack.deploy(program);
  expect(aws.writes().map(({ operation }) => operation)).toEqual(writes);
  expect(everything()).toEqual(before);
  await stack.refresh();
  expect((await stack.preview(program)).changes).toEqual({});
  return program;
}

test("the program reads as a person would write it", async () => {
  const { run } = await start();
  const { stdout } = await run("import");
  expect(stdout.slice(stdout.indexOf("import {"))).toBe(`import { ssoadmin } from "pulumi-aws-converge";

const auditSet = new ssoadmin.PermissionSet("Audit", {
  name: "Audit",
  managedPolicyArns: ["arn:aws:iam::aws:policy/ReadOnlyAccess"],
  customerManagedPolicyReferences: [],
  inlinePolicy: false,
  permissionsBoundary: false,
  adoptExisting: true,
});

new ssoadmin.AccountAssignments("Audit", {
  permissionSetArn: auditSet.arn,
  principals: [{ type: "GROUP", name: "Auditors" }],
  accountNames: ["payments-dev", "payments-prod", "sandbox", "search-prod"],
  exclusive: true,
  adoptExisting: true,
});

const developSet = new ssoadmin.PermissionSet("Develop", {
  name: "Develop",
  sessionDuration: "PT8H",
  managedPolicyArns: [],
  customerManagedPolicyReferences: [],
  inlinePolicy: false,
  permissionsBoundary: false,
  adoptExisting: true,
});

new ssoadmin.AccountAssignments("Develop", {
  permissionSetArn: developSet.arn,
  grants: [
    { principals: [{ type: "GROUP", name: "Developers" }], accountNames: ["payments-dev", "sandbox"] },
    { principals: [{ type: "USER", name: "grace" }], accountNames: ["search-prod"] },
  ],
  exclusive: true,
  adoptExisting: true,
});
`);
});

test.each([[[]], [["--by-ou"]]])(
  "with %j, awkward names and policies are adopted whole, with no write",
  async (flags) => {
    const world = await startBare();
    const { center } = arrangeAwkward(world.aws);
    const { stdout } = await commandIn(world).run("import", ...flags);
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Zl}]/u);
    expect(stdout).toContain('Resource: "arn:aws:s3:::home/${aws:username}/*"');
    const program = await expectAdoption(world, stdout);
    expect(program["PermissionSet 2nd-line"]!.args.tags).toEqual({ "cost center": "42", team: "ops" });

    // What was not adopted would stay behind, and keep its set from being deleted.
    expect((await world.stack.destroy()).errors).toBe("");
    expect(center.sets()).toEqual([]);
  },
);

test("it names a stale set, and healing that is the only write", async () => {
  const world = await start();
  world.center.editSet("Develop", { sessionDuration: "PT4H" });
  const { stdout, stderr } = await world.run("import");
  for (const text of [stdout, stderr]) expect(text).toContain("Develop is out of date in payments-dev (333333333333)");
  await expectAdoption(world, stdout, ["ProvisionPermissionSet"]);
  expect(world.center.staleAccounts("Develop")).toEqual([]);
});

test("it names a set whose provisioning once failed, which the first up provisions again", async () => {
  const world = await start();
  await failProvisioning(world, "Out of order");
  world.center.provision("Audit");
  const { stdout } = await world.run("import");
  expect(stdout).toContain("The first `pulumi up` also provisions Audit,");
  await expectAdoption(world, stdout, ["ProvisionPermissionSet"]);
});

test("--by-ou names the innermost OUs that are covered whole, and lists the other accounts", async () => {
  const world = await start();
  const { center, organization, directory, accounts, units } = world;
  const slashed = organization.addOu("A/B", units.dev);
  const extra = organization.addAccount({ name: "extra", parentId: slashed });
  center.createSet("Other");
  center.assign("Other", [accounts.payments, accounts.search, extra, accounts.sandbox], directory.addGroup("Others"));
  center.assign("Audit", [extra, organization.managementAccountId], world.people.auditors);

  const program = await expectAdoption(world, (await world.run("import", "--by-ou")).stdout);
  expect(program["AccountAssignments Audit"]!.args).toMatchObject({
    organizationalUnitIds: [organization.rootId],
    accountNames: ["management"],
  });
  expect(program["AccountAssignments Other"]!.args).toMatchObject({
    organizationalUnitPaths: ["Workloads/Prod"],
    organizationalUnitIds: [slashed],
    accountNames: ["sandbox"],
  });
  expect(JSON.stringify(program["AccountAssignments Develop"])).not.toContain("organizationalUnit");
});

test("it leaves out what Control Tower owns unless asked, but not one's own groups in its sets", async () => {
  const world = await start();
  const { run, center, directory, accounts, people } = world;
  const admin = center.createSet("AWSAdministratorAccess");
  center.createSet("AWSReadOnlyAccess");
  center.assign("AWSReadOnlyAccess", accounts.dev, directory.addGroup("AWSSecurityAuditors"));
  for (const id of [directory.addGroup("AWSControlTowerAdmins"), people.ada, people.developers]) {
    center.assign(admin, accounts.dev, id);
  }
  const towers = (program: object) => Object.keys(program).filter((name) => name.includes("AWS"));

  const { stdout } = await run("import");
  expect(stdout).toContain("AWS Control Tower owns AWSAdministratorAccess, AWSReadOnlyAccess.");
  const program = await expectAdoption(world, stdout);
  expect(towers(program)).toEqual(["AccountAssignments AWSAdministratorAccess"]);
  expect(program[towers(program)[0]!]!.args).toMatchObject({
    permissionSetArn: admin,
    principals: [{ type: "GROUP", name: "Developers" }],
  });
  expect(towers(await expectAdoption(world, (await run("import", "--include-control-tower")).stdout))).toHaveLength(4);
});

test("what a program cannot declare is named, and stays as it is", async () => {
  const world = await start();
  const { center, directory, organization, accounts, people } = world;
  center.editSet("Audit", { inlinePolicy: '{"Statement":{"Effect":"Allow","Action":"a:b","Action":"c:d"}}' });
  center.provision("Audit");
  directory.remove(people.grace);
  organization.closeAccount(accounts.sandbox);
  const { stdout } = await world.run("import");
  expect(stdout).toContain("// The inline policy of Audit is left out");
  expect(stdout).toContain(`// Left out of Develop: 1 assignment of the deleted user ${people.grace}.`);
  expect(stdout).toContain("// Left out of Audit: 1 assignment in sandbox (044444444444), which is CLOSED.");
  expect(stdout).toContain("// Assignments of Develop are not `exclusive`");
  const program = await expectAdoption(world, stdout);
  expect(program["PermissionSet Audit"]!.args).not.toHaveProperty("inlinePolicy");
  expect(program["AccountAssignments Audit"]!.args.exclusive).toBe(true);
  expect(program["AccountAssignments Develop"]!.args).not.toHaveProperty("exclusive");
});

test("in a large organization too, the first up keeps what a deleted user left beside a group", async () => {
  const world = await start();
  const gone = world.directory.addUser("gone");
  world.center.assign("Audit", enlarge(world)[0]!, gone);
  world.directory.remove(gone);
  await expectAdoption(world, (await world.run("import")).stdout);
});

test.each(["ListManagedPoliciesInPermissionSet", "ListAccountAssignments", "ListAccountsForProvisionedPermissionSet"])(
  "an answer to %s without its list leaves that part open, so the first up removes nothing",
  async (operation) => {
    const world = await start();
    world.aws.faults.add({ operation, kind: "empty" });
    const { stdout } = await world.run("import", "--permission-set", "Audit");
    expect(stdout).toMatch(/Audit.* is not drift/);
    await expectAdoption(world, stdout);
  },
);

const ADMIN = "arn:aws:iam::aws:policy/AdministratorAccess";
const EVERYTHING = JSON.stringify({ Statement: [{ Effect: "Allow", Action: "*", Resource: "*" }] });

test.each<[string, (world: Arranged) => void]>([
  ["an assignment", ({ center, accounts, people }) => center.assign("Audit", accounts.payments, people.grace)],
  ["the first assignment", ({ center, accounts, people }) => center.assign("Unused", accounts.dev, people.grace)],
  ["an AWS managed policy", ({ center }) => center.editSet("Develop", { managedPolicyArns: [ADMIN] })],
  ["an inline policy", ({ center }) => center.editSet("Develop", { inlinePolicy: EVERYTHING })],
  ["a boundary", ({ center }) => center.editSet("Develop", { permissionsBoundary: { managedPolicyArn: ADMIN } })],
  [
    "a customer managed policy",
    ({ center, organization, accounts }) => {
      organization.createPolicy(Object.values(accounts), "all");
      center.editSet("Develop", { customerManagedPolicyReferences: [{ name: "all", path: "/" }] });
    },
  ],
])("%s that is added by hand after the import is drift, and a refreshing up removes it", async (_, byHand) => {
  const world = await start();
  const { center, stack } = world;
  center.createSet("Unused");
  const program = await expectAdoption(world, (await world.run("import")).stdout);
  const access = () => center.sets().map(({ revision, ...set }) => [set, center.assignments(set.arn)]);
  const before = structuredClone(access());
  byHand(world);
  center.provision("Develop");

  await stack.refresh();
  expect(Object.values((await stack.preview(program)).changes)).toContain("update");
  await stack.deploy(program);
  expect(access()).toEqual(before);
});

test("a list of accounts that several grants have is written once, and --permission-set picks sets", async () => {
  const world = await start();
  const accountIds = enlarge(world);
  world.center.assign("Develop", accountIds, world.people.ada);
  world.center.assign("Audit", accountIds, world.directory.addGroup("Support"));
  const { stdout } = await world.run("import");
  expect(stdout).toContain("// The accounts of Audit, Develop.\nconst auditAccounts = [");
  expect(stdout.match(/accountNames: auditAccounts/g)).toHaveLength(2);
  await expectAdoption(world, stdout);

  const { stdout: one } = await world.run("import", "--permission-set", "Develop");
  expect(Object.keys(evaluate(one))).toEqual(["PermissionSet Develop", "AccountAssignments Develop"]);
});

test("with Active Directory, the program has the principals' IDs, and their names in comments", async () => {
  const world = await start();
  world.directory.source = "Active Directory";
  const { stdout } = await world.run("import");
  expect(stdout).toContain(`{ type: "GROUP", id: "${world.people.auditors}" }, // Auditors`);
  expect((await expectAdoption(world, stdout))["AccountAssignments Develop"]!.args.exclusive).toBe(true);
});
