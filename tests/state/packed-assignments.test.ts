import { declare, furnishedWorlds } from "../ssoadmin/fixture";

const start = furnishedWorlds();

/** A group in 102 accounts, beside an assignment of the same set that is not the resource's own. */
async function arrange() {
  const world = await start();
  const { stack, center, organization, group, accounts } = world;
  const accountIds = organization.addAccounts(102);
  const program = (ids: string[]) => ({
    set: declare.set(),
    access: declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds: ids }),
  });
  await stack.deploy(program(accountIds));
  center.assign("Team", accounts[0], group);
  const grant = (ids: string[] | string) => [{ principalType: "GROUP", principalId: group, accountIds: ids }];
  const assigned = () => center.assignments("Team").map(({ accountId }) => accountId);
  return { ...world, accountIds, program, grant, assigned };
}

test("a long list is stored once, in format 2, and a short one in format 1 again", async () => {
  const { stack, accountIds, program, grant, assigned, accounts } = await arrange();
  expect(stack.outputs("access")).toMatchObject({ assignments: grant(accountIds.join(" ")), __state: { version: 2 } });
  expect(stack.outputs("access").accountIds).toBe(accountIds.join(" "));
  expect(stack.outputs("access").__state.kept).toEqual({ assignedAt: expect.any(Number) });
  expect(stack.outputs("set").__state.version).toBe(1);
  expect((await stack.up(program(accountIds), { refresh: true })).changes).toEqual({});

  const fewer = accountIds.slice(2);
  await stack.deploy(program(fewer));
  expect(assigned()).toEqual([accounts[0], ...fewer]);
  expect(stack.outputs("access")).toMatchObject({
    assignments: grant(fewer),
    __state: { version: 1, kept: { held: grant(fewer) } },
  });
});

test("a long list in format 1 causes no diff, and moves to format 2 with all that it owns", async () => {
  const { aws, stack, accountIds, program, grant, assigned, accounts } = await arrange();
  Object.assign(stack.outputs("access"), { accountIds, assignments: grant(accountIds) });
  Object.assign(stack.outputs("access").__state, { version: 1, kept: { held: grant(accountIds) } });
  aws.clearCalls();
  expect(await stack.preview(program(accountIds))).toMatchObject({ ok: true, warnings: "" });
  expect((await stack.up(program(accountIds))).changes).toEqual({});

  expect((await stack.refresh()).changes).toEqual({});
  expect(stack.outputs("access").__state.version).toBe(2);
  expect(aws.writes()).toEqual([]);

  await stack.deploy({ set: declare.set() });
  expect(assigned()).toEqual([accounts[0]]);
});

test("what a refresh misses is kept beside the packed list, and restored", async () => {
  const { stack, center, group, accountIds, program, grant, assigned, accounts } = await arrange();
  const [lost, ...rest] = accountIds as [string, ...string[]];
  center.unassign("Team", lost, group);
  await stack.refresh();
  expect(stack.outputs("access")).toMatchObject({
    assignments: grant(rest.join(" ")),
    __state: { version: 2, kept: { doubtful: grant([lost]) } },
  });
  await stack.deploy(program(accountIds));
  expect(assigned()).toEqual([accounts[0], ...accountIds]);
});
