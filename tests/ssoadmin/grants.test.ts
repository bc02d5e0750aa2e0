import { MANAGEMENT_ACCOUNT } from "../../tools/simulator";
import { declare, READINGS } from "./fixture";
import { DENIED, developers, groupNamed, named, organizedWorlds } from "./organized";

const start = organizedWorlds();

describe("`grants`", () => {
  test("may overlap, and an account that moves between them keeps its role", async () => {
    const { stack, aws, center, organization, accounts, outer, inner, inOu, program, assigned, expectSettled } =
      await start();
    const ops = aws.directory.addGroup("Ops");
    const declared = program({
      grants: [
        { principals: [developers], organizationalUnitIds: [outer], excludeOrganizationalUnitIds: [inner] },
        { principals: [developers], accountIds: [inOu[1], accounts[0]] },
        { principals: [groupNamed("Ops")], organizationalUnitIds: [inner] },
      ],
      excludeAccountIds: [inOu[2]],
    });
    expect((await stack.deploy(declared)).warnings).not.toContain("Excluding");
    expect([assigned(), assigned(ops)]).toEqual([[accounts[0], inOu[0], inOu[1]], inOu.slice(3)]);
    expect(aws.callsTo("CreateAccountAssignment")).toHaveLength(25);

    const role = center.role("Team", inOu[0]!)!.name;
    organization.moveAccount(inOu[0]!, inner);
    await stack.deploy(declared);
    expect([assigned().includes(inOu[0]!), assigned(ops)[0], center.role("Team", inOu[0]!)!.name]).toEqual([
      false,
      inOu[0],
      role,
    ]);
    await expectSettled(declared);
  });

  test("takes over from the one-grant form with no write, and its order means nothing", async () => {
    const { stack, aws, accounts, program, written } = await start();
    await stack.deploy(program({ accountIds: accounts }));
    aws.clearCalls();
    const grants = [accounts.slice(0, 2), accounts.slice(2)].map((accountIds) => ({
      principals: [developers],
      accountIds,
    }));
    await stack.deploy(program({ grants }));
    expect(written()).toEqual([]);
    const shuffled = grants.map((each) => ({ ...each, accountIds: each.accountIds.toReversed() })).toReversed();
    expect((await stack.preview(program({ grants: shuffled }))).changes).toEqual({});
  });

  test.each([
    [{ grants: [], principals: [developers] }, "`principals` cannot stand beside `grants`"],
    [{ grants: [{ accountIds: [] }] }, "`grants[0].principals` is required"],
    [{ grants: [{ principals: [] }] }, "Give at least one of `grants[0].accountIds`, `accountNames`"],
    [{ accountTags: {} }, "it would match every account"],
    [{ accountTags: { pci: true } }, "a tag's value is a string"],
    [{ organizationalUnitPaths: [" "] }, 'The root is "/"'],
    [{ accountIds: Array(10_001).fill("111122223333") }, "at most 10,000 entries"],
    [{ grants: Array(1001).fill({}) }, "at most 1,000 entries"],
  ])("bad arguments fail the preview (%#)", async (args, reason) => {
    const { stack, program } = await start();
    expect((await stack.preview(program(args))).errors).toContain(reason);
  });
});

describe("accounts", () => {
  test("by name, tags and path add up, and each way can exclude", async () => {
    const { stack, organization, accounts, inOu, program, assigned, expectSettled } = await start();
    organization.editAccount(accounts[0], { name: "payments prod" });
    organization.editAccount(accounts[1], { tags: { env: "prod", team: "a" } });
    organization.editAccount(accounts[2], { tags: { env: "prod" } });
    organization.editAccount(MANAGEMENT_ACCOUNT, { tags: { env: "prod", team: "a" } });
    organization.editAccount(inOu[3]!, { tags: { frozen: "yes" } });
    const declared = program({
      accountNames: ["payments prod"],
      accountTags: { env: "prod", team: "a" },
      organizationalUnitPaths: ["Workloads/Empty/Production"],
      match: "any",
      excludeAccountNames: [`account-${inOu[2]}`],
      excludeAccountTags: { frozen: "yes" },
    });
    await stack.deploy(declared);
    expect(assigned()).toEqual([accounts[0], accounts[1], ...inOu.slice(4)]);
    await expectSettled(declared);
  });

  test.each(["Workloads/Empty", "/Workloads/Empty/", "Root/Workloads/Empty", "Workloads / Empty"])(
    "in the root but for %s",
    async (path) => {
      const { stack, accounts, inOu, program, assigned } = await start();
      await stack.deploy(program({ organizationalUnitPaths: ["/"], excludeOrganizationalUnitPaths: [path] }));
      expect(assigned()).toEqual([...accounts, ...inOu.slice(0, 2)]);
    },
  );

  test("in an OU whose name holds a slash", async () => {
    const { stack, organization, outer, program, assigned } = await start();
    const ids = organization.addAccounts(1, organization.addOu("Dev/Test", outer));
    await stack.deploy(program({ organizationalUnitPaths: ["Workloads/Dev/Test"] }));
    expect(assigned()).toEqual(ids);
  });

  test.each([
    [{ accountNames: ["Management"] }, 'no account named "Management". The nearest: "management"'],
    [{ excludeAccountNames: ["managment"] }, 'no account named "managment". The nearest: "management"'],
    [{ excludeOrganizationalUnitPaths: ["Workloads/Emty"] }, 'no OU "Workloads/Emty". The nearest: "Workloads/Empty"'],
    [{ organizationalUnitIds: ["ou-sim0-99999999"] }, "no OU ou-sim0-99999999"],
    [{ principals: [groupNamed("Devs")] }, 'has no group named "Devs"'],
  ])("what does not exist warns in the preview, and fails `up` before any write (%#)", async (args, reason) => {
    const { stack, aws, accounts, program, written } = await start();
    await stack.deploy(program({ accountIds: [accounts[0]] }));
    aws.clearCalls();
    const declared = program({ accountIds: [accounts[1]], ...args });
    expect(await stack.preview(declared)).toMatchObject({ ok: true, warnings: expect.stringContaining(reason) });
    for (const refresh of [false, true]) expect((await stack.up(declared, { refresh })).errors).toContain(reason);
    expect(written()).toEqual([]);
  });

  test.each([
    [{ principals: [groupNamed("Devs")] }, 'no group named "Devs"', ", wait for the directory to sync, or"],
    [{ accountIds: [], accountNames: ["stagign"] }, 'no account named "stagign"', " or"],
  ])("a typo is told first, with advice that fits, and undoing it is no drift (%#)", async (typo, cause, or) => {
    const { stack, accounts, program } = await start();
    const [good, bad] = [program({ accountIds: accounts }), program({ accountIds: accounts, ...typo })];
    await stack.deploy(good);

    const { warnings } = await stack.preview(bad);
    const [first, advice, next] = warnings.split("\n");
    expect([first, advice, next]).toEqual([
      expect.stringContaining(cause),
      expect.stringContaining(`Correct the name${or} take it out`),
      'Once every name is found, `pulumi up` may remove 3 assignments of permission set "Team":',
    ]);
    expect(warnings.split(cause)).toHaveLength(2);

    const failed = await stack.up(bad);
    expect(failed.errors).toContain(`Correct the name${or} take it out of the program.`);

    expect((await stack.preview(good)).warnings).toBe("");
    await stack.refresh();
    expect((await stack.preview(good)).warnings).toBe("");
  });

  test("what the same run makes is waited for", async () => {
    const { stack, aws, clock, organization, program, center } = await start();
    const declared = program({
      principals: [groupNamed("New")],
      accountNames: ["new"],
      organizationalUnitPaths: ["New"],
    });
    expect((await stack.preview(declared)).ok).toBe(true);
    const making = clock.sleep(5000).then(() => {
      aws.directory.addGroup("New");
      return [organization.addAccount({ name: "new" }), ...organization.addAccounts(1, organization.addOu("New"))];
    });
    await stack.deploy(declared);
    expect(center.assignments("Team").map(({ accountId }) => accountId)).toEqual(await making);
  });

  test("that share a name fail the preview", async () => {
    const { stack, organization, accounts, program } = await start();
    for (const id of accounts.slice(1)) organization.editAccount(id, { name: "twin" });
    expect((await stack.preview(program({ accountNames: ["twin"] }))).errors).toContain(
      `named "twin": ${accounts.slice(1).join(", ")}`,
    );
  });

  test.each([
    "ListAccountsForParent",
    "ListOrganizationalUnitsForParent",
    "DescribeOrganization",
    "ListRoots",
    "ListAccounts",
    "ListTagsForResource",
    "GetGroupId",
  ])("an empty answer to %s fails the run, and changes nothing", async (operation) => {
    const { stack, aws, organization, accounts, program, written } = await start();
    organization.editAccount(accounts[0], { tags: { env: "prod" } });
    const declared = program({ organizationalUnitPaths: ["Workloads"], accountTags: { env: "prod" }, match: "any" });
    await stack.deploy(declared);
    aws.clearCalls();
    aws.faults.add({ operation, kind: "empty", times: Infinity });
    expect((await stack.up(declared)).errors).toContain(`AWS's answer to ${operation} has no`);
    expect(written()).toEqual([]);
  });

  test("in a state that is new to us keep their access, and count as removals", async () => {
    const { stack, organization, outer, inner, inOu, program, assigned } = await start();
    await stack.deploy(program({ organizationalUnitIds: [outer] }));
    organization.closeAccount(inOu[0]!, "UNDER_REVIEW" as never);
    await stack.deploy(program({ organizationalUnitIds: [outer] }));
    expect(assigned()).toEqual(inOu);
    expect((await stack.up(program({ organizationalUnitIds: [inner], maxRemovals: 1 }))).errors).toContain(
      "would remove 2",
    );
  });

  test("under an OU that lists itself are not known", async () => {
    const { stack, organization, outer, inner, program } = await start();
    organization.units.get(outer)!.parentId = inner;
    expect((await stack.preview(program({ organizationalUnitIds: [outer, inner] }))).errors).toContain("inside itself");
  });
});

describe.each(READINGS)("`exclusive`, under the %s readings", (_, readings) => {
  async function withStrangers() {
    const world = await start({ readings });
    const { stack, aws, center, accounts, group } = world;
    await stack.deploy({ set: declare.set() });
    const [eve, left] = [aws.directory.addUser("eve"), aws.directory.addUser("left")];
    center.assign("Team", accounts[0], group);
    center.assign("Team", accounts[0], left);
    center.assign("Team", accounts[2], eve);
    aws.directory.remove(left);
    aws.clearCalls();
    const written = () => world.written().filter((operation) => operation.endsWith("Assignment"));
    const exclusive = (args = {}) => world.program({ accountIds: accounts.slice(0, 2), exclusive: true, ...args });
    return { ...world, written, eve, left, exclusive };
  }

  test("a create lists each revocation, and stays within `maxRemovals`", async () => {
    const { stack, center, accounts, eve, left, exclusive, assigned, written, expectSettled } = await withStrangers();
    for (const { errors } of [
      await stack.preview(exclusive({ maxRemovals: 1 })),
      await stack.up(exclusive({ maxRemovals: 1 })),
    ]) {
      expect(errors).toContain("It would remove 2 assignments, and `maxRemovals` is 1");
    }
    expect(written()).toEqual([]);

    const { warnings } = await stack.preview(exclusive());
    expect(warnings).toContain("1 assignment to add and 2 assignments to remove");
    expect(warnings).toContain(`- user eve (${eve}) in ${named(accounts[2])}`);
    expect(warnings).toContain(`- user ${left} (not in the directory) in ${named(accounts[0])}`);
    expect(warnings).toContain(`delete the role of permission set "Team" in ${named(accounts[2])}, where`);
    await stack.deploy(exclusive());
    expect([center.assignments("Team").length, assigned()]).toEqual([2, accounts.slice(0, 2)]);
    await expectSettled(exclusive());
  });

  test("says so if an answer without the set's accounts hides the others", async () => {
    const { stack, aws, accounts, program } = await start();
    await stack.deploy(program({ accountIds: accounts }));
    aws.faults.add({ operation: "ListAccountsForProvisionedPermissionSet", kind: "empty", times: Infinity });
    const { warnings } = await stack.deploy(program({ accountIds: accounts, exclusive: true }));
    expect(warnings).toContain("no other assignment was looked for");
  });

  test("turning it on names what was revoked by hand", async () => {
    const { stack, center, clock, group, accounts, program } = await start();
    await stack.deploy(program({ accountIds: accounts }));
    center.unassign("Team", accounts[1], group);
    await clock.sleep(5000);
    const { warnings } = await stack.deploy(program({ accountIds: accounts, exclusive: true }));
    expect(warnings).toContain(`no longer assigned: group Developers (${group}) in ${named(accounts[1])}`);
  });

  test("turning it on revokes in a plain `up`, also after a failure", async () => {
    const { stack, center, accounts, eve, exclusive, assigned } = await withStrangers();
    await stack.deploy(exclusive({ exclusive: false, adoptExisting: true }));
    center.breakAccount(accounts[2], "Out of order");
    expect((await stack.up(exclusive())).errors).toMatch(/Still to be revoked, 1 assignment.*\n.*- user eve/);
    center.fixAccount(accounts[2]);
    await stack.deploy(exclusive());
    expect(assigned(eve)).toEqual([]);
  });

  test("one made by hand later is named by a plain `up`, and revoked after a refresh", async () => {
    const { stack, center, clock, inOu, eve, exclusive, assigned, expectSettled } = await withStrangers();
    await stack.deploy(exclusive());
    await clock.sleep(5000);
    center.assign("Team", inOu[0]!, eve);
    const drift = `assigned, but not declared: user eve (${eve}) in ${named(inOu[0]!)}`;
    expect(await stack.up(exclusive())).toMatchObject({
      ok: true,
      changes: {},
      warnings: expect.stringContaining(drift),
    });
    expect(await stack.refresh()).toMatchObject({
      changes: { access: "update" },
      warnings: expect.stringContaining(drift),
    });
    expect((await stack.up(exclusive({ maxRemovals: 0 }))).errors).toContain("would remove 1 assignment");
    expect(assigned(eve)).toEqual([inOu[0]]);
    await stack.deploy(exclusive());
    expect(assigned(eve)).toEqual([]);
    await expectSettled(exclusive());
  });

  test.each(["turned off", "deleted"])("once %s, it leaves alone what a refresh found", async (how) => {
    const { stack, center, inOu, eve, exclusive, assigned } = await withStrangers();
    await stack.deploy(exclusive());
    center.assign("Team", inOu[0]!, eve);
    await stack.deploy(how === "deleted" ? { set: declare.set() } : exclusive({ exclusive: false }), { refresh: true });
    expect(assigned(eve)).toEqual([inOu[0]]);
  });

  test("revokes nothing while another resource's assignments cannot be known", async () => {
    const { stack, accounts, eve, exclusive, written } = await withStrangers();
    const other = declare.assignment(eve, accounts[2], { principalType: "USER", adoptExisting: true });
    const program = { ...exclusive(), other: { ...other, secret: ["principalId"], dependsOn: ["access"] } };
    expect((await stack.up(program)).errors).toContain('The arguments of "other" are not known yet');
    expect(written()).not.toContain("DeleteAccountAssignment");
  });

  test.each(["first", "last"])("is refused beside a resource that declares another, registered %s", async (order) => {
    const { stack, accounts, eve, exclusive, written } = await withStrangers();
    const other = { other: declare.assignment(eve, accounts[2], { principalType: "USER", adoptExisting: true }) };
    const { set, access } = exclusive();
    const program = order === "first" ? { set, ...other, access } : { set, access, ...other };
    for (const { errors } of [await stack.preview(program), await stack.up(program)]) {
      expect(errors).toContain(`owns all assignments of the set, and would remove the assignment of user ${eve}`);
    }
    expect(written()).toEqual([]);
  });
});

test("tags that may not be read select nothing and revoke nothing", async () => {
  const { stack, aws, organization, accounts, program, assigned } = await start();
  organization.editAccount(accounts[0], { tags: { env: "prod" } });
  await stack.deploy(program({ accountTags: { env: "prod" } }));
  aws.faults.add({ service: "organizations", operation: "ListTagsForResource", ...DENIED });
  expect((await stack.up(program({ accountTags: { env: "prod" } }))).errors).toContain(
    "`organizations:ListTagsForResource`",
  );
  expect(assigned()).toEqual([accounts[0]]);
});

test("one account's 'not found' does not take the resource out of state", async () => {
  const { stack, aws, accounts, program } = await start();
  await stack.deploy(
    program({ principals: [{ type: "USER", id: aws.directory.addUser("ann") }], accountIds: accounts }),
  );
  aws.faults.add({
    operation: "ListAccountAssignments",
    match: ({ AccountId }) => AccountId === accounts[0],
    kind: { type: "ResourceNotFoundException", message: "Not found" },
    times: Infinity,
  });
  expect((await stack.refresh()).ok).toBe(false);
  expect(stack.find("access")).toBeDefined();
});

test("one empty answer does not let a resource take an assignment that exists", async () => {
  const { stack, aws, center, clock, accounts, group, written } = await start();
  await stack.deploy({ set: declare.set() });
  center.assign("Team", accounts[0], group);
  await clock.sleep(60_000);
  aws.clearCalls();
  aws.faults.add({ operation: "ListAccountAssignments", kind: "empty" });
  const { errors } = await stack.up({ set: declare.set(), one: declare.assignment(group, accounts[0]) });
  expect(errors).toContain("adoptExisting");
  expect(written()).toEqual([]);
});
