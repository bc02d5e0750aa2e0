import { LAG } from "../../src/reconcile/time/lag";
import type { Program } from "../../tools/model/world";
import { declare, READINGS } from "./fixture";
import { developers, groupNamed, named, organizedWorlds } from "./organized";

const start = organizedWorlds();
const ops = groupNamed("Ops");

describe("when a successor's assignment fails", () => {
  async function arrange(leavers: number) {
    const world = await start();
    const { aws, stack, accounts, program } = world;
    const ids = Array.from({ length: leavers }, (_, at) => aws.directory.addGroup(`Leavers ${at}`));
    await stack.deploy(program({ principals: ids.map((id) => ({ type: "GROUP", id })), accountIds: [accounts[0]] }));
    const successor = { type: "GROUP", id: "00000000-0000-4000-8000-000000000000" };
    const swap = (...more: object[]) =>
      stack.up(program({ principals: [successor, ...more], accountIds: [accounts[0]] }));
    return { ...world, ids, swap, left: () => ids.flatMap((id) => world.assigned(id)).length };
  }

  test("one leaver stays to save the role, and the error names it", async () => {
    const { swap, left, accounts } = await arrange(3);
    const { errors } = await swap();
    expect(left()).toBe(1);
    expect(errors).toMatch(/Still to be revoked, 1 assignment of permission set "Team":\n +- group Leavers/);
    expect(errors).toContain(named(accounts[0]));
  });

  test.each(["stays", "is added", "is someone else's"])("none stays if another principal %s", async (how) => {
    const { swap, left, center, accounts, group, ids } = await arrange(2);
    const role = center.role("Team", accounts[0])!.name;
    if (how === "is someone else's") center.assign("Team", accounts[0], group);
    const more = { stays: [{ type: "GROUP", id: ids[0] }], "is added": [developers] }[how] ?? [];
    expect((await swap(...more)).ok).toBe(false);
    expect([left(), center.role("Team", accounts[0])!.name]).toEqual([how === "stays" ? 1 : 0, role]);
  });
});

describe.each(READINGS)("two resources on one set, under the %s readings", (_, readings) => {
  async function arrange(parallel: number) {
    const world = await start({ readings });
    const { aws, stack, accounts, center } = world;
    stack.parallel = parallel;
    const opsId = aws.directory.addGroup("Ops");
    const [a, b, moving] = accounts;
    const from = (ids: string[]) => declare.assignments({ principals: [developers], accountIds: ids });
    const to = (ids: string[], options = {}) => declare.assignments({ principals: [ops], accountIds: ids }, options);
    const before = { set: declare.set(), from: from([a, moving]), to: to([b]) };
    await stack.deploy(before);
    await world.clock.sleep(60_000);
    const after = { ...before, from: from([a]), to: to([b, moving]) };
    const role = center.role("Team", moving)!.name;
    const holders = () =>
      center.assignments("Team").flatMap((each) => (each.accountId === moving ? each.principalId : []));
    const keptRole = () => center.role("Team", moving)?.name === role;
    return { ...world, opsId, moving, before, after, to, holders, keptRole };
  }

  describe.each([1, 8])("at parallel %i", (parallel) => {
    test.each(["loser first", "winner first", "single winner"])(
      "an account that moves keeps its role (%s)",
      async (how) => {
        const { stack, opsId, moving, before, after, holders, keptRole, expectSettled } = await arrange(parallel);
        const program = {
          "loser first": after,
          "winner first": { set: after.set, to: after.to, from: after.from },
          "single winner": { ...after, to: before.to, one: declare.assignment(opsId, moving) },
        }[how] as Program;
        expect((await stack.preview(program)).warnings).not.toContain("delete the role");
        await stack.deploy(program);
        expect([holders(), keptRole()]).toEqual([[opsId], true]);
        await expectSettled(program);
        await stack.deploy({ set: declare.set() });
        expect(holders()).toEqual([]);
      },
    );

    test("it keeps its role if the resource that gains it has failed first", async () => {
      const { stack, aws, after, holders, keptRole, opsId } = await arrange(parallel);
      const denial = aws.faults.add({
        operation: "CreateAccountAssignment",
        kind: { type: "AccessDeniedException", message: "" },
        times: Infinity,
      });
      const program = { set: after.set, to: after.to, from: after.from } as Program;
      expect((await stack.up(program, { continueOnError: true })).ok).toBe(false);
      denial.remove();
      await stack.deploy(program);
      expect([holders(), keptRole()]).toEqual([[opsId], true]);
    });

    test("splitting one in two shows and makes no removal", async () => {
      const { stack, aws, clock, accounts, written, expectSettled, assigned, opsId } = await arrange(parallel);
      const both = {
        set: declare.set(),
        from: declare.assignments({ principals: [developers, ops], accountIds: accounts }),
      };
      await stack.deploy({ set: both.set });
      await stack.deploy(both);
      await clock.sleep(60_000);
      aws.clearCalls();
      const split = {
        set: both.set,
        from: declare.assignments({ principals: [developers], accountIds: accounts, maxRemovals: 0 }),
        to: declare.assignments({ principals: [ops], accountIds: accounts }),
      };
      expect(await stack.preview(split)).toMatchObject({
        ok: true,
        warnings: expect.not.stringMatching(/to (add|remove)|refuse/),
      });
      await stack.deploy(split);
      expect(written()).toEqual([]);
      await expectSettled(split);
      await stack.deploy({ set: both.set, to: split.to });
      expect([assigned(), assigned(opsId)]).toEqual([[], accounts]);
    });
  });

  describe("if the run fails after one has made the other's assignment", () => {
    async function interrupted() {
      const world = await arrange(1);
      const { stack, aws, after, moving, holders, opsId } = world;
      aws.faults.add({ operation: "DeleteAccountAssignment", kind: { type: "AccessDeniedException", message: "" } });
      expect((await stack.up(after)).ok).toBe(false);
      expect(holders()).toContain(opsId);
      expect(JSON.stringify(stack.outputs("to").assignments)).not.toContain(moving);
      await world.clock.sleep(60_000);
      return world;
    }

    test.each(["loser", "winner"])("the next run takes it over, with the %s first", async (first) => {
      const { stack, after, holders, keptRole, opsId, expectSettled } = await interrupted();
      await stack.deploy(first === "loser" ? after : { set: after.set, to: after.to, from: after.from });
      expect([holders(), keptRole()]).toEqual([[opsId], true]);
      await expectSettled(after);
    });

    test("going back revokes it", async () => {
      const { stack, clock, before, holders, group, expectSettled } = await interrupted();
      await stack.deploy(before);
      expect(holders()).toEqual([group]);
      // The resource that made it still has it in state, and does not believe it gone while it is new.
      await clock.sleep(LAG.newAssignment);
      await expectSettled(before);
    });

    test("a destroy removes it", async () => {
      const { stack, center } = await interrupted();
      await stack.deploy({});
      expect(center.sets()).toEqual([]);
    });
  });

  test("one that made the other's assignment does not revoke it past the other's `maxRemovals`", async () => {
    const { stack, before, after, holders, opsId } = await arrange(1);
    await stack.deploy(after);
    expect(stack.outputs("from").__state.kept.shared).toHaveLength(1);
    const guarded = { ...before.to, args: { ...before.to.args, maxRemovals: 0 } };
    expect((await stack.up({ ...after, to: guarded })).errors).toMatch(/^to: .*\n.*would remove 1 assignment/);
    expect(holders()).toEqual([opsId]);
  });

  test.each([undefined, 0])(
    "one that was left to a dependent, which drops it before it has held it, is not kept in silence (`maxRemovals` %s)",
    async (maxRemovals) => {
      const { stack, accounts, moving, assigned, opsId } = await arrange(8);
      const bulk = (args: object, options = {}) => declare.assignments({ accountIds: accounts, ...args }, options);
      await stack.deploy({ set: declare.set() });
      await stack.deploy({ set: declare.set(), from: bulk({ principals: [developers, ops] }) });
      const split = (args: object) => ({
        set: declare.set(),
        from: bulk({ principals: [developers] }),
        to: bulk({ principals: [ops], ...args }, { dependsOn: ["from"] }),
      });
      await stack.deploy(split({}), { target: "from" });
      const accountIds = accounts.filter((id) => id !== moving);
      const { errors } = await stack.up(split({ accountIds, maxRemovals }));
      if (maxRemovals === 0) {
        expect(errors).toContain("would remove 1 assignment");
        expect(assigned(opsId)).toEqual(accounts);
        await stack.deploy(split({ accountIds }));
      }
      expect(assigned(opsId)).toEqual(accountIds);
    },
  );

  test.each(["to", "from"])("a secret principal that keeps the role stays secret, with `%s` first", async (first) => {
    const { stack, opsId, accounts, moving, after, to, holders, keptRole } = await arrange(8);
    const winner = to([accounts[1], moving], { secret: ["principals"] });
    const program: Program = { set: after.set, [first]: winner, from: after.from, to: winner };
    const results = [await stack.preview(program), await stack.deploy(program)];
    expect(JSON.stringify([results, stack.outputs("from")])).not.toContain(opsId);
    expect([holders(), keptRole()]).toEqual([[opsId], true]);
  });

  test("if that secret one cannot go first, the run stops, and goes on as the error says", async () => {
    const { stack, group, opsId, accounts, moving, after, to, holders, keptRole } = await arrange(1);
    const winner = to([accounts[1], moving], { secret: ["principals"] });
    const program: Program = { set: after.set, from: after.from, to: winner };
    const { errors } = await stack.up(program);
    expect(errors).toMatch(/only once another resource has made its secret one there[^]*`--target` for that other/);
    expect([errors.includes(opsId), holders()]).toEqual([false, [group]]);
    await stack.deploy(program, { target: "to" });
    await stack.deploy(program);
    expect([holders(), keptRole()]).toEqual([[opsId], true]);
  });

  test("one waits for an offer that a slow plan holds up", async () => {
    const { stack, aws, center, before, after, accounts, holders, opsId } = await arrange(8);
    await stack.deploy({ set: before.set });
    await stack.deploy({
      set: before.set,
      from: declare.assignments({ principals: [developers, ops], accountIds: accounts }),
    });
    const slow = declare.provisioning(center.createSet("Other"));
    const operation = "ListAccountsForProvisionedPermissionSet";
    const match = ({ PermissionSetArn }: any) => PermissionSetArn === slow.args.permissionSetArn;
    const hang = aws.faults.add({ operation, match, kind: "throttle", times: 7 });
    const { ms } = await stack.deploy({
      set: after.set,
      to: after.to,
      slow: { ...slow, dependsOn: ["set"] },
      from: after.from,
    });
    expect([hang.fired, ms > 3000]).toEqual([7, true]);
    expect(holders()).toEqual([opsId]);
  });

  test("a peer that the engine reaches only afterwards keeps the role too, and accepts the assignment", async () => {
    const { stack, center, after, accounts, moving, to, holders, opsId, expectSettled } = await arrange(8);
    const program = { ...after, to: to([accounts[1], moving], { dependsOn: ["from"] }) };
    const role = center.role("Team", moving)!.name;
    expect((await stack.preview(program)).warnings).toContain(
      `that another resource declares:\n  + group Ops (${opsId}) in ${named(moving)}`,
    );
    expect((await stack.deploy(program)).warnings).not.toContain("delete the role");
    expect([holders(), center.role("Team", moving)!.name]).toEqual([[opsId], role]);
    await expectSettled(program);
  });

  test("a peer's assignment that was revoked by hand is not made to save a role", async () => {
    const { stack, center, before, after, moving, holders, opsId } = await arrange(8);
    await stack.deploy({ ...before, to: after.to });
    center.unassign("Team", moving, opsId);
    expect((await stack.deploy(after)).warnings).toContain("delete the role");
    expect(holders()).toEqual([]);
  });
});

test("one that adopts an assignment does not wait for an update that is queued behind it", async () => {
  const { stack, aws, accounts, group, program, expectSettled } = await start();
  stack.parallel = 1;
  await stack.deploy(program({ accountIds: accounts }));
  aws.clearCalls();
  const { set, access } = program({ accountIds: accounts.slice(1) });
  const split = { set, one: declare.assignment(group, accounts[0], { adoptExisting: true }), access };
  await stack.deploy(split);
  expect(aws.writes()).toEqual([]);
  await expectSettled(split);
});
