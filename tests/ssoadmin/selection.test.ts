import { ForeignOutput } from "../../tools/model/program";
import { declare } from "./fixture";
import { DENIED, developers, groupNamed, named, organizedWorlds } from "./organized";

const organized = organizedWorlds();

/** The OU "Team" holds two accounts in "East" and two in "West". */
async function start() {
  const world = await organized();
  const { organization, aws } = world;
  const team = organization.addOu("Team");
  const [east, west] = ["East", "West"].map((name) => organization.addOu(name, team)) as [string, string];
  const four = [east, west].flatMap((id) => organization.addAccounts(2, id)) as [string, string, string, string];
  const inTeam = (args = {}) => world.program({ organizationalUnitIds: [team], ...args });
  const moveOut = (...ids: string[]) => ids.forEach((id) => organization.moveAccount(id, organization.rootId));

  /** Runs `change` before each call of this kind is answered. */
  const during = (operation: string, change: (input: any) => void) =>
    aws.faults.add({ operation, kind: "500", match: (input) => (change(input), false) });
  /** The account is in the other OU whenever one of the two is listed. */
  const dodge = (id: string) =>
    during("ListAccountsForParent", ({ ParentId }) => {
      if (ParentId === east || ParentId === west) organization.moveAccount(id, ParentId === east ? west : east);
    });
  return { ...world, team, east, west, four, inTeam, moveOut, during, dodge };
}

describe("a listing that misses an account", () => {
  test("revokes nothing", async () => {
    const { stack, aws, four, inTeam, dodge, assigned, written } = await start();
    await stack.deploy(inTeam());
    aws.clearCalls();
    dodge(four[0]);
    expect((await stack.deploy(inTeam())).changes).toEqual({});
    expect([assigned(), written()]).toEqual([four, []]);
  });

  test("of an excluded OU grants nothing", async () => {
    const { stack, organization, accounts, team, four, program, dodge, assigned } = await start();
    for (const id of [accounts[0], four[0]]) organization.editAccount(id, { tags: { team: "pay" } });
    const declared = program({ accountTags: { team: "pay" }, excludeOrganizationalUnitIds: [team] });
    await stack.deploy(declared);
    dodge(four[0]);
    await stack.deploy(declared);
    expect(assigned()).toEqual([accounts[0]]);
  });

  test("is read a second time where `ListParents` is denied, and a real move goes through", async () => {
    const { stack, aws, organization, east, four, inTeam, moveOut, during, assigned } = await start();
    await stack.deploy(inTeam());
    moveOut(four[0], four[3]);
    during("ListParents", () => organization.moveAccount(four[0], east));
    aws.faults.add({ operation: "ListParents", ...DENIED });
    await stack.deploy(inTeam());
    expect(assigned()).toEqual(four.slice(0, 3));
  });

  test("or its tag for a moment changes nothing", async () => {
    const { stack, organization, team, four, inTeam, during, assigned } = await start();
    const declared = inTeam({ organizationalUnitIds: [team], excludeAccountTags: { env: "prod" } });
    organization.editAccount(four[0], { tags: { env: "prod" } });
    await stack.deploy(declared);
    let reads = 0;
    during("ListTagsForResource", ({ ResourceId }) => {
      if (ResourceId === four[0]) organization.editAccount(four[0], { tags: reads++ ? { env: "prod" } : {} });
    });
    await stack.deploy(declared);
    expect([assigned(), reads]).toEqual([four.slice(1), 2]);
  });

  test("is not looked for when the program's text makes the change, or nothing changes", async () => {
    const { stack, aws, east, four, inTeam, assigned } = await start();
    for (const declared of [inTeam(), inTeam(), inTeam({ organizationalUnitIds: [east] })])
      await stack.deploy(declared);
    expect([assigned(), aws.callsTo("ListParents")]).toEqual([four.slice(0, 2), []]);
  });
});

describe("a change in the organization", () => {
  test("that takes most accounts stops every run, until `maxRemovals` allows it", async () => {
    const { stack, organization, east, four, inTeam, moveOut, assigned, expectSettled } = await start();
    await stack.deploy(inTeam());
    moveOut(...four.slice(1));
    const joined = organization.addAccount({ parentId: east });
    expect((await stack.preview(inTeam())).warnings).toContain("takes away 3 of the 4 open accounts");
    for (const refresh of [false, true, false]) {
      const { errors } = await stack.up(inTeam(), { refresh });
      expect(errors).toContain(`in ${named(...four.slice(1))}`);
      expect(errors).toContain("set `maxRemovals: 3`");
      expect(assigned()).toEqual(four);
    }
    await stack.deploy(inTeam({ maxRemovals: 3 }));
    expect(assigned()).toEqual([four[0], joined]);
    await expectSettled(inTeam({ maxRemovals: 3 }));
  });

  test("that is withheld does not bring back, to keep a role, an assignment that was revoked by hand", async () => {
    const { stack, aws, center, group, four, inTeam, moveOut } = await start();
    const admins = aws.directory.addGroup("Admins");
    const withAdminsIn = (id: string) => ({
      ...inTeam(),
      admins: declare.assignments({ principals: [{ type: "GROUP", id: admins }], accountIds: [id] }),
    });
    await stack.deploy(withAdminsIn(four[1]));
    moveOut(...four.slice(1));
    center.unassign("Team", four[1], group);
    expect((await stack.up(withAdminsIn(four[0]), { refresh: true })).errors).toContain("`maxRemovals: ");
    expect(center.assignments("Team").filter(({ accountId }) => accountId === four[1])).toEqual([]);
  });

  test("that is withheld does not make `exclusive` revoke an account that has joined and has the set", async () => {
    const { stack, center, organization, group, east, four, inTeam, moveOut, assigned } = await start();
    await stack.deploy(inTeam({ exclusive: true }));
    moveOut(...four.slice(1));
    const joined = organization.addAccount({ parentId: east });
    center.assign("Team", joined, group);
    expect((await stack.up(inTeam({ exclusive: true }), { refresh: true })).errors).toContain("`maxRemovals: 3`");
    expect(assigned()).toEqual([...four, joined]);
  });

  test("goes ahead if it takes half, only one, or closed accounts", async () => {
    const { stack, organization, four, inTeam, moveOut, assigned } = await start();
    await stack.deploy(inTeam());
    moveOut(four[0], four[1]);
    await stack.deploy(inTeam());
    organization.closeAccount(four[2]);
    moveOut(four[3]);
    await stack.deploy(inTeam());
    expect(assigned()).toEqual([]);
  });

  test("does not hold up the removals that the text asks for", async () => {
    const { stack, aws, four, inTeam, moveOut, assigned } = await start();
    const ops = aws.directory.addGroup("Ops");
    await stack.deploy(inTeam({ principals: [developers, groupNamed("Ops")] }));
    moveOut(...four);
    const edited = (args = {}) => inTeam({ excludeAccountIds: [four[0]], ...args });
    expect((await stack.preview(edited())).warnings).toContain("`maxRemovals: 8`");
    expect((await stack.up(edited())).errors).toContain("`maxRemovals: 3`");
    expect([assigned(), assigned(ops)]).toEqual([four.slice(1), []]);
    await stack.deploy(edited({ maxRemovals: 3 }));
    expect(assigned()).toEqual([]);
  });

  test("is not outweighed by accounts that the text adds", async () => {
    const { stack, accounts, four, inTeam, moveOut, assigned } = await start();
    await stack.deploy(inTeam());
    moveOut(...four.slice(1));
    expect((await stack.up(inTeam({ accountIds: accounts }))).errors).toContain("`maxRemovals: 3`");
    expect(assigned()).toEqual(four);
    await stack.deploy(inTeam({ accountIds: accounts, maxRemovals: 3 }));
    expect(assigned()).toEqual([...accounts, four[0]]);
  });

  test("is not blamed for what a failed run left of the program's change", async () => {
    const { stack, center, accounts, organization, four, inTeam, assigned } = await start();
    await stack.deploy(inTeam());
    const other = organization.addOu("Other");
    organization.moveAccount(accounts[0], other);
    const edited = inTeam({ organizationalUnitIds: [other] });
    for (const id of four) center.breakAccount(id, "Out of order");
    for (const refresh of [false, true]) expect((await stack.up(edited, { refresh })).errors).toContain("Out of order");
    for (const id of four) center.fixAccount(id);
    await stack.deploy(edited);
    expect([assigned(), stack.outputs("access").__state.kept.dropped]).toEqual([[accounts[0]], undefined]);
  });

  test("stops a move to another set, which would hide it", async () => {
    const { stack, center, four, inTeam, moveOut, assigned } = await start();
    await stack.deploy(inTeam());
    moveOut(...four.slice(1));
    const permissionSetArn = center.createSet("Next");
    expect((await stack.up(inTeam({ permissionSetArn }))).errors).toContain("`maxRemovals: 4`");
    expect([assigned(), center.assignments("Next")]).toEqual([four, []]);
    await stack.deploy(inTeam({ permissionSetArn, maxRemovals: 4 }));
    expect([assigned(), center.assignments("Next").length]).toEqual([[], 1]);
  });
});

describe("tags", () => {
  test.each([{ env: "Prod" }, { Env: "prod" }, { env: " prod " }])("%j is excluded as `env: prod`", async (tags) => {
    const { stack, organization, four, inTeam, assigned } = await start();
    const declared = inTeam({ excludeAccountTags: { env: "prod" } });
    organization.editAccount(four[0], { tags: { env: "prod" } });
    expect((await stack.deploy(declared)).warnings).not.toContain("leaves out");
    organization.editAccount(four[0], { tags });
    expect((await stack.deploy(declared)).warnings).toContain(`also leaves out ${named(four[0])}, whose tags differ`);
    expect(assigned()).toEqual(four.slice(1));
  });

  test("`match` says how they combine, a list means any of its values, and a near miss selects nothing", async () => {
    const { stack, organization, accounts, four, inTeam, assigned } = await start();
    [...four, accounts[0]].forEach((id, at) =>
      organization.editAccount(id, { tags: { team: ["pay", "data", "Pay", "web", "pay"][at]! } }),
    );
    const accountTags = { team: ["pay", "data"] };
    expect((await stack.preview(inTeam({ accountTags }))).errors).toContain(
      "`accountTags` beside `organizationalUnitIds` needs `match`",
    );
    await stack.deploy(inTeam({ accountTags, match: "all" }));
    expect(assigned()).toEqual(four.slice(0, 2));
    await stack.deploy(inTeam({ accountTags, match: "any" }));
    expect(assigned()).toEqual([accounts[0], ...four]);
  });

  test.each(["accountTags", "organizationalUnitIds"])("under `all`, an unknown %s previews no gain", async (key) => {
    const { stack, organization, accounts, team, four, inTeam, assigned } = await start();
    for (const id of [accounts[0], four[0]]) organization.editAccount(id, { tags: { team: "pay" } });
    const late = key === "accountTags" ? { team: new ForeignOutput("pay", 0) } : [new ForeignOutput(team, 0)];
    const declared = inTeam({ accountTags: { team: "pay" }, match: "all", [key]: late });
    expect(JSON.stringify(await stack.preview(declared))).not.toContain("to add");
    await stack.deploy(declared);
    expect(assigned()).toEqual([four[0]]);
  });

  test.each([
    [{ accountTags: { team: [] } }, "no account would match an empty list"],
    [{ accountIds: [], match: "all" }, "`match` applies only to `accountTags`"],
    [{ accountTags: { team: "pay" }, match: "both" }, 'it must be "all" or "any"'],
    [{ grants: [], match: "all" }, "`match` cannot stand beside `grants`"],
    [{ grants: [{ principals: [], accountIds: [], accountTags: { a: "b" } }] }, "`grants[0].accountTags` beside"],
  ])("bad arguments fail the preview (%#)", async (args, reason) => {
    const { stack, program } = await start();
    expect((await stack.preview(program(args))).errors).toContain(reason);
  });
});

test("a name that two accounts swap for a moment moves nothing", async () => {
  const { stack, organization, accounts, program, during, assigned } = await start();
  const give = (to: string, from: string) => {
    organization.editAccount(to, { name: "payments" });
    organization.editAccount(from, { name: "other" });
  };
  give(accounts[0], accounts[1]);
  await stack.deploy(program({ accountNames: ["payments"] }));
  give(accounts[1], accounts[0]);
  during("DescribeAccount", () => give(accounts[0], accounts[1]));
  await stack.deploy(program({ accountNames: ["payments"] }));
  expect(assigned()).toEqual([accounts[0]]);
});

test("a name that a closed account has too means the active one", async () => {
  const { stack, organization, accounts, program, assigned } = await start();
  for (const id of accounts.slice(0, 2)) organization.editAccount(id, { name: "twin" });
  organization.closeAccount(accounts[0]);
  await stack.deploy(program({ accountNames: ["twin"] }));
  expect(assigned()).toEqual([accounts[1]]);
});

describe.each(["Identity Center", "Active Directory"] as const)("with %s as the directory", (source) => {
  async function withAda() {
    const world = await start();
    const { directory } = world.aws;
    directory.source = source;
    const ada = directory.addUser("ada");
    const declared = (args = {}) => world.inTeam({ principals: [developers, { type: "USER", name: "ada" }], ...args });
    await world.stack.deploy(declared());
    return { ...world, directory, ada, declared };
  }

  test("a group that is not found for a second keeps its access", async () => {
    const { stack, clock, directory, group, four, declared, assigned } = await withAda();
    directory.remove(group);
    const back = clock.sleep(1000).then(() => directory.addGroup("Developers", group));
    expect((await stack.deploy(declared())).warnings).toBe("");
    await back;
    expect(assigned()).toEqual(four);
  });

  test("a newcomer with a deleted user's name gets nothing, until the program gives their ID", async () => {
    const { stack, center, directory, ada, four, declared, assigned } = await withAda();
    directory.remove(ada);
    await stack.deploy(declared());
    const newcomer = directory.addUser("ada");
    for (const refresh of [false, true]) {
      expect((await stack.deploy(declared(), { refresh })).warnings).toContain(`a new user named "ada", ${newcomer}`);
    }
    await stack.deploy({ ...declared(), set: declare.set({ name: "Next" }) });
    expect(center.assignments("Next").filter(({ principalType }) => principalType === "USER")).toEqual([]);
    await stack.deploy(declared({ principals: [{ type: "USER", id: newcomer }] }));
    expect([assigned(ada), assigned(newcomer)]).toEqual([[], four]);
  });

  test("a group that was synced again is followed", async () => {
    const { stack, directory, group, four, declared, assigned } = await withAda();
    directory.remove(group);
    const again = directory.addGroup("Developers");
    expect((await stack.deploy(declared())).warnings).toContain("Its access moves to the new one");
    expect([assigned(), assigned(again)]).toEqual([[], four]);
  });

  test("another group that takes a renamed one's name gets nothing", async () => {
    const { stack, directory, group, four, declared, assigned } = await withAda();
    directory.rename(group, "Engineers");
    const other = directory.addGroup("Developers");
    expect((await stack.deploy(declared())).warnings).toContain('It is now named "Engineers"');
    expect([assigned(), assigned(other)]).toEqual([four, []]);
  });

  test("a renamed group stops a move to another set before it begins", async () => {
    const { stack, center, directory, group, four, declared, assigned } = await withAda();
    directory.rename(group, "Engineers");
    expect((await stack.up(declared({ permissionSetArn: center.createSet("Next") }))).errors).toContain(
      "Correct the name",
    );
    expect([assigned(), center.assignments("Next")]).toEqual([four, []]);
  });

  test("a change of accounts for a renamed group is made whole or not at all", async () => {
    const { stack, directory, accounts, ada, group, four, declared, program, assigned } = await withAda();
    directory.rename(group, "Engineers");
    await stack.deploy(declared());
    for (const refresh of [false, true, false]) {
      expect((await stack.up(program({ accountIds: accounts }), { refresh })).errors).toContain(
        "Its access stays as it was",
      );
      expect([assigned(), assigned(ada)]).toEqual([four, []]);
    }
    await stack.deploy(program({ principals: [groupNamed("Engineers")], accountIds: accounts }));
    expect(assigned()).toEqual(accounts);
  });
});

test("IDs serve where the directory answers nothing", async () => {
  const { stack, aws, group, accounts, four, inTeam, assigned } = await start();
  aws.faults.add({
    service: "identitystore",
    kind: { type: "UnknownOperationException", message: "" },
    times: Infinity,
  });
  await stack.deploy({
    ...inTeam({ principals: [{ type: "GROUP", id: group }] }),
    one: declare.assignment(group, accounts[0]),
  });
  expect(assigned()).toEqual([accounts[0], ...four]);
  expect((await stack.up({ set: declare.set() })).warnings).toContain(`- group ${group} in`);
  expect(assigned()).toEqual([]);
});
