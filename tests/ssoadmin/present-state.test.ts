import { MINUTE } from "../../src/reconcile/time/duration";
import { MANAGEMENT_ACCOUNT } from "../../tools/simulator";
import { declare, furnishedWorlds, READ_ONLY } from "./fixture";
import { named, organizedWorlds } from "./organized";

const start = organizedWorlds();
const startWithSignIn = furnishedWorlds();
const set = declare.set();

describe("what a run has just made, and lagging lists hide from a refresh", () => {
  test.each(["single", "bulk", "policy"] as const)("is removed once it is dropped: %s", async (kind) => {
    const { stack, center, group, accounts, program } = await start();
    await stack.deploy({ set });
    await stack.clock.sleep(MINUTE);
    center.readings.readLagMs = 15_000;
    const made = {
      single: declare.assignment(group, accounts[0]),
      bulk: program({ accountIds: accounts }).access,
      policy: declare.managed(READ_ONLY),
    }[kind];
    await stack.deploy({ set, made });
    await stack.refresh();
    await stack.deploy({ set }, { refresh: true });
    expect([center.assignments("Team"), center.set("Team").managedPolicyArns]).toEqual([[], []]);
  });

  test("still counts towards `maxRemovals`", async () => {
    const { stack, center, accounts, program, assigned } = await start();
    await stack.deploy({ set });
    await stack.clock.sleep(MINUTE);
    center.readings.readLagMs = 15_000;
    await stack.deploy(program({ accountIds: accounts }));
    const { errors } = await stack.up(program({ accountIds: [], maxRemovals: 1 }), { refresh: true });
    expect(errors).toContain("would remove 3 assignments");
    expect(assigned()).toEqual(accounts);
  });

  test("is believed gone some minutes later", async () => {
    const { stack, center, clock, group, accounts } = await start();
    await stack.deploy({ set, made: declare.assignment(group, accounts[0]) });
    center.unassign("Team", accounts[0], group);
    await clock.sleep(5 * MINUTE);
    expect((await stack.refresh()).changes).toEqual({ made: "delete" });
  });
});

describe("a run goes by what AWS shows now", () => {
  async function settled(args = {}) {
    const world = await start();
    await world.stack.deploy(world.program({ accountIds: world.accounts, ...args }));
    await world.clock.sleep(5 * MINUTE);
    return world;
  }

  test.each([false, true])("assignments that are gone are no loss (refreshed: %s)", async (isRefreshed) => {
    const { stack, center, group, accounts, program, assigned, expectSettled } = await settled();
    for (const id of accounts.slice(1)) center.unassign("Team", id, group);
    if (isRefreshed) await stack.refresh();
    const none = program({ accountIds: [], maxRemovals: 1 });
    expect((await stack.preview(none)).warnings).toContain("1 assignment to remove");
    await stack.deploy(none);
    expect([assigned(), stack.outputs("access").assignments]).toEqual([[], []]);
    await expectSettled(none);
  });

  test("nor when the resource moves to another set", async () => {
    const { stack, center, group, accounts, program, assigned } = await settled();
    for (const id of accounts.slice(1)) center.unassign("Team", id, group);
    await stack.deploy(program({ accountIds: accounts, maxRemovals: 1, permissionSetArn: center.createSet("New") }));
    expect([assigned(), center.assignments("New").length]).toEqual([[], 3]);
  });

  test("one that a refresh missed, and that is back, is no gain, and counts when it is dropped", async () => {
    const { stack, center, group, accounts, program, expectSettled } = await settled();
    center.unassign("Team", accounts[0], group);
    await stack.refresh();
    center.assign("Team", accounts[0], group);
    const fewer = program({ accountIds: accounts.slice(1), maxRemovals: 0 });
    expect((await stack.up(fewer)).errors).toContain("would remove 1 assignment");
    expect((await stack.deploy(program({ accountIds: accounts }))).warnings).not.toContain("to add");
    await expectSettled(program({ accountIds: accounts }));
  });

  test("a stranger that a refresh found, and that has left since, is not revoked", async () => {
    const { stack, aws, center, accounts, inOu, program } = await settled({ exclusive: true });
    const eve = aws.directory.addUser("eve");
    center.assign("Team", inOu[0]!, eve);
    await stack.refresh();
    center.unassign("Team", inOu[0]!, eve);
    aws.clearCalls();
    const { warnings } = await stack.deploy(program({ accountIds: accounts, exclusive: true, maxRemovals: 0 }));
    expect([warnings, aws.writes()]).toEqual(["", []]);
  });
});

describe("in an ignored account", () => {
  test.each([false, true])("`exclusive` names a stranger, and leaves it (refresh: %s)", async (refresh) => {
    const { stack, aws, center, accounts, program, assigned } = await start();
    const exclusive = program({ accountIds: accounts.slice(1), exclusive: true });
    await stack.deploy(exclusive);
    const eve = aws.directory.addUser("eve");
    center.assign("Team", accounts[0], eve);
    stack.settings.ignoreAccountIds = [accounts[0]];
    const { warnings } = await stack.deploy(exclusive, { refresh });
    expect(warnings).toContain(`that nothing declares:\n  = user eve (${eve}) in ${named(accounts[0])}`);
    expect(assigned(eve)).toEqual([accounts[0]]);

    stack.settings.ignoreAccountIds = [];
    await stack.deploy(exclusive);
    await stack.deploy(exclusive, { refresh: true });
    expect(assigned(eve)).toEqual([]);
  });

  test.each(["single", "bulk"] as const)("a %s assignment waits, and a removal does not", async (kind) => {
    const { stack, group, accounts, program, assigned } = await start();
    const [id] = accounts;
    const access = kind === "bulk" ? program({ accountIds: [id] }).access : declare.assignment(group, id);
    stack.settings.ignoreAccountIds = [id];
    expect((await stack.deploy({ set, access })).warnings).toContain("it gets no new assignment");
    expect(assigned()).toEqual([]);
    stack.settings.ignoreAccountIds = [];
    await stack.deploy({ set, access });
    expect(assigned()).toEqual([id]);
    stack.settings.ignoreAccountIds = [id];
    await stack.deploy({ set });
    expect(assigned()).toEqual([]);
  });
});

describe("the assignment of the role that the run is signed in with", () => {
  const WARNING = 'This run is signed in through permission set "Team", and may remove its own access';

  async function signedIn(name: string) {
    const world = await startWithSignIn();
    const { stack, aws, organization, group } = world;
    const bulk = (accountIds: string[], args = {}) => ({
      set,
      access: declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds, ...args }),
    });
    const all = [MANAGEMENT_ACCOUNT, ...organization.addAccounts(20)];
    await stack.deploy(bulk(all));
    const arn = `arn:aws:sts::${MANAGEMENT_ACCOUNT}:assumed-role/AWSReservedSSO_${name}_0123456789abcdef/ada`;
    aws.keys.add({ ...aws.keys.default, arn });
    aws.clearCalls();
    return { ...world, bulk, all };
  }

  test.each(["update", "destroy"])("goes last, with a warning (%s)", async (how) => {
    const { stack, aws, center, bulk } = await signedIn("Team");
    if (how === "update") expect((await stack.preview(bulk([]))).warnings).toContain(WARNING);
    expect((await stack.deploy(how === "update" ? bulk([]) : { set })).warnings).toContain(WARNING);
    expect(aws.writes().findIndex(({ input }) => input.TargetId === MANAGEMENT_ACCOUNT)).toBe(aws.writes().length - 1);
    expect(center.assignments("Team")).toEqual([]);
  });

  test("stays while another removal fails", async () => {
    const { stack, center, bulk, all } = await signedIn("Team");
    center.breakAccount(all[5]!, "Out of order");
    expect((await stack.up(bulk([]))).ok).toBe(false);
    expect(
      center
        .assignments("Team")
        .map(({ accountId }) => accountId)
        .sort(),
    ).toEqual([all[0], all[5]].sort());
  });

  test.each([
    ["Team", true],
    ["Team_Other", false],
  ])("is warned of before a replacement, if the role is the set's: %s", async (name, isWarned) => {
    const { stack, center, bulk, all } = await signedIn(name);
    const { warnings } = await stack.preview(bulk(all, { permissionSetArn: center.createSet("New") }));
    expect(warnings.includes(WARNING)).toBe(isWarned);
  });
});
