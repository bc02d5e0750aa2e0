import { UNKNOWN } from "../../src/pulumi/engine-internals/protocol";
import { MANAGEMENT_ACCOUNT } from "../../tools/simulator";
import { declare, furnishedWorlds } from "./fixture";
import { DENIED, developers, groupNamed, named, organizedWorlds } from "./organized";

const start = organizedWorlds();
const startSignedIn = furnishedWorlds();
const byId = (id: string) => ({ type: "GROUP", id });

describe("the preview", () => {
  test("names a loser that the program gave by ID, and the roles that go", async () => {
    const { stack, aws, center, accounts, group, program } = await start();
    await stack.deploy(program({ principals: [byId(group)], accountIds: accounts }));
    center.assign("Team", accounts[1], aws.directory.addUser("eve"));
    const { warnings } = await stack.preview(program({ principals: [byId(group)], accountIds: [accounts[0]] }));
    expect(warnings).toContain(
      `2 assignments to remove for permission set "Team":\n  - group Developers (${group}) in ${named(...accounts.slice(1))}`,
    );
    expect(warnings).toContain(
      `delete the role of permission set "Team" in ${named(accounts[2])}, where no assignment is left`,
    );
  });

  test("falls back on IDs where names may not be read, and stops asking", async () => {
    const { stack, aws, inOu, group, program } = await start();
    const denials = ["organizations", "identitystore"].map((service) => aws.faults.add({ service, ...DENIED }));
    await stack.deploy(program({ principals: [byId(group)], accountIds: inOu }));
    const { ok, warnings } = await stack.preview(program({ principals: [byId(group)], accountIds: inOu.slice(1) }));
    expect([ok, warnings]).toEqual([true, expect.stringContaining(`- group ${group} in ${inOu[0]}`)]);
    expect(denials.map(({ fired }) => fired)).toEqual([2, 2]);
  });

  test("groups long lists, and keeps a name from forging a line", async () => {
    const { stack, aws, outer, inOu, group, program } = await start();
    const odd = aws.directory.addGroup("Odd\n  + admins");
    const { warnings } = await stack.preview(
      program({ principals: [developers, byId(odd)], organizationalUnitIds: [outer] }),
    );
    expect(warnings).toContain(
      `\n  + group Developers (${group}) in 25 accounts: ${named(...inOu)}\n  + group Odd\\u{a}  + admins (${odd}) in the same 25 accounts`,
    );
  });

  test("gives away nothing of a secret argument", async () => {
    const { stack, accounts, group, program } = await start();
    const secret = { secret: ["principals", "accountNames"] };
    const { warnings } = await stack.preview(
      program({ accountNames: [`account-${accounts[0]}`, "managment"] }, secret),
    );
    expect(warnings).toContain("+ group [secret] in [secret]");
    for (const text of [group, "Developers", accounts[0], "manag"]) expect(warnings).not.toContain(text);
  });

  test("shows the net effect of an adoption, or that it will be refused", async () => {
    const { stack, center, accounts, group, program } = await start();
    await stack.deploy({ set: declare.set() });
    center.assign("Team", accounts[0], group);
    const line = (sign: string, ...ids: string[]) => `${sign} group Developers (${group}) in ${named(...ids)}`;
    const { warnings } = await stack.preview(program({ accountIds: accounts, adoptExisting: true }));
    expect(warnings).toContain(`2 assignments to add for permission set "Team":\n  ${line("+", ...accounts.slice(1))}`);
    expect(warnings).toContain(
      `Adopting 1 assignment of permission set "Team", with no change of access:\n  ${line("=", accounts[0])}`,
    );
    expect((await stack.preview(program({ accountIds: accounts }))).warnings).toMatch(/is refused[^]*`aliases`/);

    const single = async (id: string, args = {}) =>
      (await stack.preview({ set: declare.set(), it: declare.assignment(group, id, args) })).warnings;
    expect(await single(accounts[0])).toContain("is refused: it already exists");
    expect(await single(accounts[0], { adoptExisting: true })).toMatch(/^Adopting [^+]*$/);
    expect(await single(accounts[1])).toContain(line("+", accounts[1]));
  });

  test("shows what a single assignment's replacement takes away", async () => {
    const { stack, accounts, group } = await start();
    const at = (id: string) => ({ set: declare.set(), it: declare.assignment(group, id) });
    await stack.deploy(at(accounts[0]));
    const { warnings } = await stack.preview(at(accounts[1]));
    expect(warnings).toContain(`- group Developers (${group}) in ${named(accounts[0])}`);
    expect(warnings).toContain(`delete the role of permission set "Team" in ${named(accounts[0])}`);
  });

  test("shows and checks what is known beside an unknown principal", async () => {
    const { stack, aws, accounts, group, program } = await start();
    const ops = aws.directory.addGroup("Ops");
    await stack.deploy(program({ principals: [developers, byId(ops)], accountIds: accounts.slice(0, 2) }));
    const next = (maxRemovals: number) =>
      program({ principals: [developers, byId(UNKNOWN)], accountIds: accounts.slice(1), maxRemovals });
    expect((await stack.preview(next(1))).errors).toContain("It would remove 2 assignments");
    const { ok, warnings } = await stack.preview(next(2));
    expect(ok).toBe(true);
    expect(warnings).toContain(`+ group Developers (${group}) in ${named(accounts[2])}`);
    expect(warnings).toContain("not known yet: `principals[1]`");
    expect(warnings).toContain(
      `may also remove 1 assignment of permission set "Team":\n  - group Ops (${ops}) in ${named(accounts[1])}\nIf that`,
    );
  });

  test.each([
    [{ accountIds: [UNKNOWN] }, "`accountIds[0]`"],
    [{ accountTags: { env: UNKNOWN } }, "`accountTags`"],
    [{ grants: UNKNOWN }, "`grants`"],
    [{ grants: [{ principals: [developers], organizationalUnitIds: UNKNOWN }] }, "`grants[0].organizationalUnitIds`"],
  ])("takes no removal for certain that an unknown may prevent (%#)", async (args, path) => {
    const { stack, accounts, program } = await start();
    await stack.deploy(program({ accountIds: accounts }));
    const { ok, warnings } = await stack.preview(program({ ...args, maxRemovals: 0 }));
    expect([ok, warnings]).toEqual([true, expect.stringContaining(`not known yet: ${path}`)]);
    expect(warnings).toContain("may also remove 3 assignments");
  });

  test("counts what renaming the set removes", async () => {
    const { stack, accounts, program, assigned } = await start();
    const renamed = (maxRemovals: number) => ({
      ...program({ accountIds: accounts, maxRemovals }),
      set: declare.set({ name: "New" }),
    });
    await stack.deploy(program({ accountIds: accounts }));
    expect((await stack.preview(renamed(3))).warnings).toContain('3 assignments to remove for permission set "Team"');
    for (const { errors } of [await stack.preview(renamed(0)), await stack.up(renamed(0))]) {
      expect(errors).toContain('Leaving permission set "Team" would remove 3 assignments, and `maxRemovals` is 0');
    }
    expect(assigned()).toEqual(accounts);
    await stack.deploy(renamed(3));
    expect(assigned()).toEqual([]);
  });

  test("warns of an idle exclusion, an empty OU and an account outside the organization", async () => {
    const { stack, organization, accounts, program } = await start();
    const empty = organization.addOu("Nothing");
    const args = { accountIds: ["999999999999"], organizationalUnitIds: [empty], excludeAccountIds: [accounts[0]] };
    const { warnings } = await stack.preview(program(args));
    expect(warnings).toContain(`Excluding account ${accounts[0]} changes nothing`);
    expect(warnings).toContain(`the OU ${empty}: it has no active member account`);
    expect(warnings).toContain("The organization has no account 999999999999");
    const careful = { organizationalUnitIds: [organization.rootId], excludeAccountIds: [MANAGEMENT_ACCOUNT] };
    expect((await stack.preview(program(careful))).warnings).not.toContain("Excluding");
  });
});

describe.each(["single", "bulk"])("a %s assignment", (kind) => {
  async function deployed() {
    const world = await start();
    const program = kind === "bulk" ? world.program({ accountIds: world.accounts }) : world.base;
    await world.stack.deploy(program);
    return { ...world, program };
  }

  test("that is missing is named by a plain `up`, and restored only after a refresh", async () => {
    const { stack, center, accounts, group, program, assigned } = await deployed();
    center.unassign("Team", accounts[1], group);
    // This forces an update of every resource.
    stack.settings.ignoreAccountIds = ["999999999999"];
    const { warnings } = await stack.deploy(program);
    for (const text of [`group Developers (${group})`, named(accounts[1]), "--refresh"])
      expect(warnings).toContain(text);
    expect(assigned()).toEqual([accounts[0], accounts[2]]);
    await stack.deploy(program, { refresh: true });
    expect(assigned()).toEqual(accounts);
  });

  test("is not forgotten over an empty answer", async () => {
    const { stack, aws, accounts, program, assigned } = await deployed();
    for (const operation of ["ListAccountAssignments", "ListAccountAssignmentsForPrincipal"]) {
      aws.faults.add({ operation, kind: "empty", times: Infinity });
    }
    expect((await stack.preview(program)).warnings).toBe("");
    await stack.refresh();
    aws.faults.add({
      operation: "DeleteAccountAssignment",
      kind: { type: "ResourceNotFoundException", message: "" },
      times: 3,
    });
    expect((await stack.up({ set: declare.set() })).ok).toBe(false);
    expect(assigned()).toEqual(accounts);
    await stack.deploy({ set: declare.set() });
    expect(assigned()).toEqual([]);
  });

  test("names the loss when it is deleted, and both parties when that fails", async () => {
    const { stack, center, accounts, group } = await deployed();
    center.breakAccount(accounts[0], "Out of order");
    const { warnings, errors } = await stack.up({ set: declare.set() });
    expect(warnings).toContain(`for permission set "Team":\n  - group Developers (${group}) in ${named(accounts[0])}`);
    for (const text of [`group Developers (${group})`, '"Team"', named(accounts[0])]) expect(errors).toContain(text);
  });
});

describe("a user who is no longer found by name", () => {
  async function withAda(options = {}) {
    const world = await start(options);
    const { aws, stack, accounts } = world;
    const [ada, ops] = [aws.directory.addUser("ada"), aws.directory.addGroup("Ops")];
    const program = (others: object[], args = {}) =>
      world.program({
        principals: [{ type: "USER", name: "ada" }, ...others],
        accountIds: accounts.slice(0, 2),
        ...args,
      });
    await stack.deploy(program([developers, groupNamed("Ops")]));
    return { ...world, ada, ops, program };
  }

  test.each(["succeeds", "fails but removes"])(
    "is revoked once deleted, and holds nobody up (AWS %s)",
    async (reading) => {
      const { stack, aws, ada, ops, program, assigned, expectSettled } = await withAda({
        readings: { removalOfDeletedPrincipal: reading },
      });
      aws.directory.remove(ada);
      expect((await stack.deploy(program([developers]))).warnings).toContain(
        'no longer has a user named "ada". It was deleted',
      );
      expect([assigned(ada), assigned(ops)]).toEqual([[], []]);
      await expectSettled(program([developers]));
    },
  );

  test("stays in state while AWS still lists it after a failed removal", async () => {
    const { stack, aws, ada, ops, program, assigned } = await withAda({
      readings: { removalOfDeletedPrincipal: "fails" },
    });
    aws.directory.remove(ada);
    expect((await stack.up(program([developers]))).errors).toContain("but AWS still lists it");
    expect(assigned(ops)).toEqual([]);
    expect(JSON.stringify(stack.outputs("access").assignments)).toContain(ada);
  });

  test("does not stop the set's replacement", async () => {
    const { stack, aws, center, accounts, program } = await start();
    const ada = aws.directory.addUser("ada");
    const before = program({ principals: [developers, { type: "USER", name: "ada" }], accountIds: accounts });
    await stack.deploy(before);
    aws.directory.remove(ada);
    const after = { ...before, set: declare.set({ name: "Renamed" }) };
    expect((await stack.preview(after)).warnings).toContain("It was deleted");
    expect((await stack.deploy(after)).warnings).toContain("It was deleted");
    expect((await stack.deploy(after, { refresh: true })).changes).toEqual({});
    expect(center.assignments("Renamed")).toHaveLength(3);
    expect(center.findSet("Team")).toBeUndefined();
  });

  test("does not use up `maxRemovals`", async () => {
    const { stack, aws, ada, ops, program, assigned } = await withAda();
    aws.directory.remove(ada);
    expect((await stack.deploy(program([developers], { maxRemovals: 2 }))).warnings).toContain(
      "To stay within `maxRemovals`, 2 assignments",
    );
    expect([assigned(ada).length, assigned(ops)]).toEqual([2, []]);
  });

  describe.each(["recorded", "not recorded"])("with names %s in state", (state) => {
    test.each([
      ["renamed", 'It is now named "lovelace"'],
      ["unreadable", "could not be read with `identitystore:DescribeUser`"],
    ])("keeps what it has, and gets no more, if it is %s", async (how, text) => {
      const { stack, aws, accounts, ada, ops, program, assigned, expectSettled } = await withAda();
      if (state === "not recorded") delete stack.outputs("access").__state.kept.names;
      aws.directory.rename(ada, "lovelace");
      if (how === "unreadable") aws.faults.add({ operation: "DescribeUser", ...DENIED });
      const next = program([developers], { accountIds: accounts });
      expect(await stack.up(next, { refresh: true })).toMatchObject({
        warnings: expect.stringContaining(text),
        errors: expect.stringContaining("Correct the name in the program"),
      });
      expect([assigned(ada), assigned(), assigned(ops)]).toEqual([accounts.slice(0, 2), accounts, []]);
      await stack.deploy(program([developers]));
      await expectSettled(program([developers]));
    });
  });
});

test.each([
  ["in the management account", "no IAM policy can let it change access to the management account"],
  ["of a set that is in the management account", "a permission set that is provisioned in the management account"],
  ["by IAM", "Check that the caller is allowed `sso:CreateAccountAssignment`"],
])("a delegated administrator who is denied an assignment %s is told what helps", async (how, advice) => {
  const { stack, aws, center, organization, accounts, group } = await startSignedIn();
  organization.delegatedAdministrators.add(accounts[2]);
  const { accessKeyId: accessKey, secretAccessKey: secretKey } = aws.keys.add({ account: accounts[2] });
  Object.assign(stack.provider, { accessKey, secretKey });
  await stack.deploy({ set: declare.set() });
  if (how.startsWith("of")) center.assign("Team", MANAGEMENT_ACCOUNT, group);
  if (how === "by IAM") aws.faults.add({ operation: "CreateAccountAssignment", ...DENIED });
  const it = declare.assignment(group, how.startsWith("in") ? MANAGEMENT_ACCOUNT : accounts[0]);
  const { errors } = await stack.up({ set: declare.set(), it });
  expect(errors).toContain(advice);
});
