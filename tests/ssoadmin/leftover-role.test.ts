import { ADMIN, declare, furnishedWorlds, READINGS } from "./fixture";

const start = furnishedWorlds();
const [, harsh] = READINGS[1]!;

describe.each(["single", "bulk"])("a %s assignment whose failure left an empty role", (style) => {
  async function failed() {
    const world = await start({ readings: harsh });
    const { stack, organization, center, clock, group, accounts } = world;
    const [account] = accounts;
    const program = {
      set: declare.set({ managedPolicyArns: [ADMIN], customerManagedPolicyReferences: [{ name: "new" }] }),
      access:
        style === "single"
          ? declare.assignment(group, account)
          : declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds: [account] }),
    };
    expect((await stack.up(program)).errors).toContain("Not supported policy");
    const policies = () => center.role("Team", account)!.managedPolicyArns;
    expect(policies()).toEqual([]);
    organization.createPolicy(account, "new");
    await clock.sleep(5000);
    return { ...world, program, policies };
  }

  test("completes that role once the cause is fixed", async () => {
    const { stack, program, policies, expectSettled } = await failed();
    await stack.deploy(program);
    expect(policies()).toEqual([ADMIN]);
    await expectSettled(program);
  });

  test("only warns if the caller may not provision", async () => {
    const { aws, stack, center, program } = await failed();
    const kind = { type: "AccessDeniedException", message: "Not today" };
    aws.faults.add({ operation: "ProvisionPermissionSet", kind, times: Infinity });
    expect((await stack.deploy(program)).warnings).toContain("could not be provisioned");
    expect(center.assignments("Team")).toHaveLength(1);
  });
});

test("a run is red if a request whose answer was lost left an empty role, and the next one succeeds", async () => {
  const { stack, aws, center, organization, clock, group, accounts } = await start({ readings: harsh });
  const [account] = accounts;
  const set = declare.set({ managedPolicyArns: [ADMIN], customerManagedPolicyReferences: [{ name: "new" }] });
  const elsewhere = declare.assignment(group, accounts[1]);
  organization.createPolicy(accounts[1], "new");
  await stack.deploy({ set, elsewhere });
  await clock.sleep(60_000);
  aws.faults.add({ operation: "CreateAccountAssignment", kind: "500", when: "after", times: 2 });
  const { ok } = await stack.up({ set, elsewhere, access: declare.assignment(group, account) });
  expect([ok, center.role("Team", account)!.managedPolicyArns]).toEqual([false, []]);
});

test("an assignment that was revoked by hand is not counted on to keep its role", async () => {
  const { aws, stack, center, group, accounts } = await start();
  const ops = aws.directory.addGroup("Ops");
  const program = (...ids: string[]) => ({
    set: declare.set(),
    access: declare.assignments({ principals: ids.map((id) => ({ type: "GROUP", id })), accountIds: [accounts[0]] }),
  });
  await stack.deploy(program(group, ops));
  center.unassign("Team", accounts[0], group);
  expect((await stack.preview(program(group))).warnings).toContain('AWS will delete the role of permission set "Team"');
});
