import { ADMIN, declare, furnishedWorlds, READINGS } from "./fixture";

const start = furnishedWorlds();

describe.each(READINGS)("a closed account, under the %s readings", (_, readings) => {
  async function withClosedAccount() {
    const world = await start({ readings });
    await world.stack.deploy(world.base);
    world.organization.closeAccount(world.accounts[0]);
    const policies = () => world.roles().map((role) => role.managedPolicyArns);
    return { ...world, closed: world.accounts[0], program: { ...world.base, it: declare.managed(ADMIN) }, policies };
  }

  test.each([["State"], ["Status"]] as const)("blocks nothing once Organizations confirms it by %s", async (field) => {
    const { stack, organization, closed, base, program, policies } = await withClosedAccount();
    organization.stateFields = [field];
    expect((await stack.deploy(program)).warnings).toContain(
      `Account account-${closed} (${closed}) is left out because AWS Organizations lists it as`,
    );
    expect(policies()).toEqual([[], [ADMIN], [ADMIN]]);
    expect((await stack.preview(program)).changes).toEqual({});
    expect((await stack.refresh()).changes).toEqual({});
    expect(stack.outputs("it").accountIdsNotProvisioned).toEqual([]);

    await stack.deploy(base);
    expect(policies()).toEqual([[], [], []]);
    await stack.deploy({});
    expect(stack.resources).toEqual([]);
  });

  test("that cannot be confirmed fails the run, until it is ignored as the error says", async () => {
    const { stack, aws, closed, program, policies } = await withClosedAccount();
    aws.faults.add({ service: "organizations", kind: { type: "AccessDeniedException", message: "" }, times: Infinity });
    const { errors } = await stack.up(program);
    expect(errors).toContain(`Most likely ${closed} is closed or suspended`);
    expect(errors).toContain("the stack setting `aws-converge:ignoreAccountIds`");

    stack.settings.ignoreAccountIds = [closed];
    expect((await stack.deploy(program)).warnings).toContain("it is in `aws-converge:ignoreAccountIds`");
    expect(policies()).toEqual([[], [ADMIN], [ADMIN]]);
    expect((await stack.preview(program)).changes).toEqual({});
  });

  test("does not hide a real failure in another account", async () => {
    const { stack, organization, accounts, base } = await withClosedAccount();
    organization.deletePolicy(accounts[2], "audit");
    const { errors } = await stack.up({ ...base, it: declare.customer("audit") });
    expect(errors).toContain(`Create the customer managed policy "audit" in ${accounts[2]}`);
  });

  test("does not bring back the role of an account that loses its last assignment in the same run", async () => {
    const { stack, center, accounts, program } = await withClosedAccount();
    await stack.deploy(program);
    center.requestMs = 2000;
    const { it, access2, ...rest } = program as Record<string, any>;
    await stack.deploy(rest);
    expect(center.role("Team", accounts[2])).toBeUndefined();
    expect(center.role("Team", accounts[1])!.managedPolicyArns).toEqual([]);
  });

  test("is left out of a single assignment as of a list", async () => {
    const { stack, aws, center, closed, base } = await withClosedAccount();
    const others = aws.directory.addGroup("Others");
    const program = { ...base, it: declare.assignment(others, closed) };
    for (const { changes, warnings } of [await stack.deploy(program), await stack.deploy(program, { refresh: true })]) {
      expect(warnings).toMatch(/is left out because .*: it gets no new assignment/);
      expect(changes.it).not.toBe("update");
    }
    expect(center.assignments("Team").map(({ principalId }) => principalId)).not.toContain(others);
  });
});

test.each(READINGS)("an account that is no longer ignored gets what it missed (%s readings)", async (_, readings) => {
  const { stack, center, base, accounts, roles, expectSettled } = await start({ readings });
  await stack.deploy({ ...base, it: declare.managed(ADMIN) });
  center.breakAccount(accounts[2], `Something is wrong in account ${accounts[2]}`);
  expect((await stack.up(base)).ok).toBe(false);
  stack.settings.ignoreAccountIds = [accounts[2]];
  await stack.deploy(base);

  center.fixAccount(accounts[2]);
  stack.settings.ignoreAccountIds = [];
  await stack.deploy(base);
  expect(roles().map((role) => role.managedPolicyArns)).toEqual([[], [], []]);
  await expectSettled(base);
});
