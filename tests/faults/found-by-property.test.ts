/* Failures that the property test found, each shrunk to the steps that matter. */
import { ForeignOutput, type Program } from "../../tools/model/program";
import { declare, furnishedWorlds, READ_ONLY, READINGS } from "../ssoadmin/fixture";

const startFurnished = furnishedWorlds();
const { kind, harsh } = Object.fromEntries(READINGS);

/** `access` assigns a group in one account, which lacks the policy "late". */
async function start(readings = kind) {
  const world = await startFurnished({ readings });
  const [account] = world.accounts;
  const access = declare.assignments({ principals: [{ type: "GROUP", id: world.group }], accountIds: [account] });

  /** Runs `up` once any lag in AWS's reads has passed. */
  async function up(program: Program) {
    await world.clock.sleep(4000);
    return world.stack.up(program);
  }
  async function failTwice(program: Program, inBetween?: () => void) {
    expect((await up(program)).ok).toBe(false);
    inBetween?.();
    expect((await up(program)).ok).toBe(false);
  }
  const referencesInRole = (set: string) =>
    world.center.role(set, account)?.customerManagedPolicyReferences.map(({ name }) => name);
  return { ...world, account, access, up, failTwice, referencesInRole };
}

test("a set renamed beside a missing policy has a current role once green", async () => {
  const { stack, center, organization, account, access, up, failTwice, referencesInRole } = await start(harsh);
  await stack.deploy({ set: declare.set(), access });
  const renamed = { set: declare.set({ name: "Crew", customerManagedPolicyReferences: [{ name: "late" }] }), access };
  await failTwice(renamed);

  organization.createPolicy(account, "late");
  expect(await up(renamed)).toMatchObject({ ok: true, errors: "" });
  expect(center.sets().map(({ name }) => name)).toEqual(["Crew"]);
  expect(center.assignments("Crew")).toMatchObject([{ accountId: account }]);
  expect(referencesInRole("Crew")).toEqual(["late"]);
});

describe("after two failed runs, one `up` drops a broken reference from an exclusive list", () => {
  const lists = (...references: string[]) => ({
    set: declare.set(),
    managed: declare.managedExclusive([]),
    references: declare.customerExclusive(...references),
  });

  test("where the account already had the set", async () => {
    const { stack, center, access, up, failTwice, referencesInRole } = await start();
    await stack.deploy({ ...lists(), access });
    await failTwice({ ...lists("audit", "late"), access });

    expect(await up({ ...lists("audit"), access })).toMatchObject({ ok: true, errors: "" });
    expect(center.set("Team").customerManagedPolicyReferences).toMatchObject([{ name: "audit" }]);
    expect(referencesInRole("Team")).toEqual(["audit"]);
  });

  test("where it has blocked the first assignment, once a refresh undoes someone's edit of the set", async () => {
    const { stack, center, account, access, up, failTwice, referencesInRole } = await start(harsh);
    await stack.deploy(lists());
    const editByHand = () => center.editSet("Team", { managedPolicyArns: [READ_ONLY] });
    await failTwice({ ...lists("audit", "late"), access }, editByHand);

    expect((await up({ ...lists("audit"), access })).errors).toContain("To undo it, run `pulumi up --refresh`");
    await stack.deploy({ ...lists("audit"), access }, { refresh: true });
    expect(center.role("Team", account)!.managedPolicyArns).toEqual([]);
    expect(center.set("Team").customerManagedPolicyReferences).toMatchObject([{ name: "audit" }]);
    expect(center.assignments("Team")).toMatchObject([{ accountId: account }]);
    expect(referencesInRole("Team")).toEqual(["audit"]);
  });
});

test("under `--continue-on-error`, a delete does not push the edit by hand that has stopped the run", async () => {
  const { stack, center, clock, account, access } = await start();
  const admin = "arn:aws:iam::aws:policy/AdministratorAccess";
  await stack.deploy({ set: declare.set(), access, read: declare.managed(READ_ONLY) });
  center.editSet("Team", { managedPolicyArns: [READ_ONLY, admin] });
  await clock.sleep(60_000);

  const { errors } = await stack.up({ set: declare.set(), access }, { continueOnError: true });
  expect(errors).toContain("changed outside the stack");
  expect(center.role("Team", account)!.managedPolicyArns).toEqual([READ_ONLY]);
});

test("a set that hands its inline policy to an attachment does not push an edit by hand on the way", async () => {
  const { stack, aws, center, clock, account, access } = await start();
  const allowing = (Action: string) =>
    JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", Action, Resource: "*" }] });
  await stack.deploy({ set: declare.set({ inlinePolicy: allowing("s3:*") }), access });
  center.editSet("Team", { inlinePolicy: allowing("*") });
  await clock.sleep(60_000);
  aws.clearCalls();

  await stack.deploy({ set: declare.set(), access, inline: declare.inline(allowing("s3:*")) });
  expect(aws.writes().map(({ operation }) => operation)).toEqual([
    "PutInlinePolicyToPermissionSet",
    "ProvisionPermissionSet",
  ]);
  expect(center.role("Team", account)!.inlinePolicy).toBe(allowing("s3:*"));
});

test("an assignment that follows a failed one in a new account does not settle for the role that it left", async () => {
  const { stack, aws, organization, account, access, up, referencesInRole } = await start(harsh);
  const second = declare.assignment(aws.directory.addGroup("Second"), account);
  const program = { set: declare.set({ customerManagedPolicyReferences: [{ name: "late" }] }), access, second };
  expect((await up(program)).ok).toBe(false);
  organization.createPolicy(account, "late");
  await stack.deploy(program);
  expect(referencesInRole("Team")).toEqual(["late"]);
});

test("dropping a `Provisioning` that has failed does not hide that from the one that stays", async () => {
  const { center, organization, account, group, up, referencesInRole } = await start(harsh);
  const push = declare.provisioning(center.createSet("Team"));
  center.assign("Team", account, group);
  await up({ push });
  center.editSet("Team", { customerManagedPolicyReferences: [{ name: "late", path: "/" }] });
  expect([(await up({ renamed: push })).ok, (await up({ push })).ok]).toEqual([false, false]);
  organization.createPolicy(account, "late");
  expect([(await up({ push })).ok, referencesInRole("Team")]).toEqual([true, ["late"]]);
});

test("the preview of a replacement keeps the secrets of what it replaces", async () => {
  const { stack, account } = await start();
  const grants = [{ principals: [{ type: "GROUP", name: "Developers" }], accountIds: [account] }];
  await stack.deploy({ set: declare.set(), access: declare.assignments({ grants }, { secret: ["grants"] }) });
  const { warnings } = await stack.preview({
    set: declare.set({ name: "Crew" }),
    access: declare.assignments({ grants: [] }),
  });
  expect([warnings.includes("- group [secret]"), warnings.includes("Developers")]).toEqual([true, false]);
});

test("principals that were secret stay so until their removal has succeeded", async () => {
  const { stack, center, account, up } = await start();
  const grants = [{ principals: [{ type: "GROUP", name: "Developers" }], accountIds: [account] }];
  await stack.deploy({ set: declare.set(), access: declare.assignments({ grants }, { secret: ["grants"] }) });
  center.breakAccount(account, "Broken");
  const emptied = { set: declare.set(), access: declare.assignments({ grants: [] }) };
  expect((await up(emptied)).ok).toBe(false);
  center.fixAccount(account);
  const { ok, warnings } = await up(emptied);
  expect([ok, warnings.includes("Developers")]).toEqual([true, false]);
});

test("a preview that waits for a boundary's return still shows the assignments that follow", async () => {
  const { stack, center, accounts, group, base } = await start();
  const boundary = declare.boundary({ managedPolicyArn: READ_ONLY });
  const inAccounts = (...accountIds: string[]) =>
    declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds });
  await stack.deploy({ set: base.set!, boundary, access: inAccounts(accounts[0]) });
  center.editSet("Team", { permissionsBoundary: undefined });
  const { warnings } = await stack.preview(
    { set: base.set!, boundary, access: inAccounts(accounts[0], accounts[1]) },
    { refresh: true },
  );
  expect(warnings).toMatch(new RegExp(`If the run goes on, 1 assignment to add.*\\n.*${accounts[1]}`));
});

test("an account that this run has just assigned is provisioned, although the list of accounts lags", async () => {
  const { stack, aws, center, accounts, group, up } = await start(harsh);
  const first = { set: declare.set(), ignored: declare.assignment(group, accounts[1]) };
  await stack.deploy(first);
  stack.settings.ignoreAccountIds = [accounts[1]];
  aws.latencyMs = 30;
  // It lands after the assignment has begun.
  const policy = declare.managed("", { managedPolicyArn: new ForeignOutput(READ_ONLY, 300) });
  expect((await up({ ...first, added: declare.assignment(group, accounts[0]), policy })).ok).toBe(true);
  expect(aws.callsTo("ProvisionPermissionSet").map(({ input }) => input.TargetId)).toEqual([accounts[0]]);
  expect(center.role("Team", accounts[0])!.managedPolicyArns).toEqual([READ_ONLY]);
});

test("an attachment that is withheld because a boundary has failed provisions nothing", async () => {
  const { stack, aws, access } = await start();
  await stack.deploy({ set: declare.set(), access });
  aws.clearCalls();
  aws.faults.add({
    operation: "PutPermissionsBoundaryToPermissionSet",
    kind: { type: "ValidationException", message: "No" },
  });
  const boundary = declare.boundary({ managedPolicyArn: READ_ONLY });
  const { errors } = await stack.up(
    { set: declare.set(), access, boundary, it: declare.customer("guard") },
    { continueOnError: true },
  );
  expect([errors.includes("nothing more is granted"), aws.callsTo("ProvisionPermissionSet")]).toEqual([true, []]);
});

test("no verdict is left to the delete of a list whose references were outputs", async () => {
  const { stack, center, access, up } = await start();
  const list = declare.customerExclusive();
  list.args.customerManagedPolicyReferences = [{ name: new ForeignOutput("guard", 1000) }];
  await stack.deploy({ set: declare.set(), access, list });
  center.editSet("Team", { customerManagedPolicyReferences: ["guard", "late"].map((name) => ({ name, path: "/" })) });
  expect((await up({ set: declare.set(), access })).errors).toContain("policy/late");
});

describe("a reference that was detached by hand stays in the role", () => {
  const references = [{ name: "guard" }];
  const grant = declare.managed(READ_ONLY);

  test.each<[string, Program, Program]>([
    [
      "while it moves from the set to an attachment",
      { set: declare.set({ managedPolicyArns: [READ_ONLY], customerManagedPolicyReferences: references }) },
      { set: declare.set(), grant, limit: declare.customer("guard") },
    ],
    [
      "while its attachment is renamed",
      { set: declare.set(), limit: declare.customer("guard") },
      { set: declare.set(), grant, renamed: declare.customer("guard") },
    ],
  ])("%s", async (_, before, after) => {
    const { stack, aws, center, access, up, referencesInRole } = await start();
    await stack.deploy({ ...before, access });
    center.editSet("Team", { customerManagedPolicyReferences: [] });
    stack.parallel = 1;
    const seen = new Set<string>();
    aws.afterCall = () => void seen.add(`${referencesInRole("Team")}`);
    for (let run = 0; run < 2; run++) await up({ ...after, access });
    expect([...seen]).toEqual(["guard"]);
  });
});

test.each(["it", "renamed"])("no verdict is left to the delete of a late attachment that stays as %s", async (name) => {
  const { stack, center, access, up } = await start();
  const provisioning = declare.provisioning();
  const late = declare.customer(new ForeignOutput("guard", 120_000) as any);
  await stack.deploy({ set: declare.set(), access, it: late, provisioning });
  center.editSet("Team", { customerManagedPolicyReferences: ["guard", "late"].map((name) => ({ name, path: "/" })) });
  const plain = { ...declare.customer("guard"), aliases: ["it"] };
  expect((await up({ set: declare.set(), access, [name]: plain, provisioning })).errors).toContain("policy/late");
});

test("a refresh does not make a reference that was attached by hand pass for one that the set drops", async () => {
  const { stack, center, clock, access, referencesInRole } = await start();
  const guard = new ForeignOutput("guard", 5000) as any;
  await stack.deploy({ set: declare.set({ customerManagedPolicyReferences: [{ name: guard }] }), access });
  center.editSet("Team", { customerManagedPolicyReferences: ["guard", "audit"].map((name) => ({ name, path: "/" })) });
  await clock.sleep(4000);
  const result = await stack.up({ set: declare.set(), access, late: declare.customer(guard) }, { refresh: true });
  expect([result.ok, referencesInRole("Team")]).toEqual([false, ["guard"]]);
  expect(result.errors).toContain('gained the customer managed policy "audit"');
});
