/* In the harsh readings an account whose provisioning failed is listed as up to date, so only the request tells. */
import { ADMIN, declare, furnishedWorlds, READINGS } from "./fixture";

const start = furnishedWorlds();
const { harsh } = Object.fromEntries(READINGS);
const LIST = "ListPermissionSetProvisioningStatus";
const killAtCall = (calls: { operation: string }[]) => calls.at(-1)?.operation === "ProvisionPermissionSet";

/** A run that was healing a change by hand is killed, and its provisioning then fails in one account. */
async function killedBeforeFailure(reasonFor: (account: string) => string, index = 2) {
  const world = await start({ readings: harsh });
  const { stack, aws, center, clock, accounts, base } = world;
  const program = { ...base, provisioning: declare.provisioning() };
  await stack.deploy(program);
  center.editSet("Team", { managedPolicyArns: [ADMIN] });
  const broken = accounts[index]!;
  center.breakAccount(broken, reasonFor(broken));
  await clock.sleep(5000);
  expect((await stack.up(program, { killAtCall })).killed).toBe(true);
  await clock.sleep(60_000);
  expect(center.staleAccounts("Team")).toContain(broken);
  expect(center.listedStaleAccounts("Team")).not.toContain(broken);
  aws.clearCalls();
  return { ...world, program };
}
const naming = (account: string) => `Something is wrong in account ${account}`;

test.each([
  ["names the account", naming],
  ["names none", () => "Out of order"],
])("a failure that no run saw, and that %s, is a diff until it is healed", async (_, reason) => {
  const { stack, center, clock, accounts, program, roles, expectSettled } = await killedBeforeFailure(reason);
  expect((await stack.preview(program)).warnings).toMatch(new RegExp(`is out of date in .*${accounts[2]}`));
  expect((await stack.up(program)).ok).toBe(false);

  center.fixAccount(accounts[2]);
  await stack.deploy(program);
  expect(roles().map((role) => role.managedPolicyArns)).toEqual([[ADMIN], [ADMIN], [ADMIN]]);
  await clock.sleep(5000);
  await expectSettled(program);
});

test("the account is healed where the set is provisioned account by account", async () => {
  const { stack, center, accounts, program, roles } = await killedBeforeFailure(naming);
  center.fixAccount(accounts[2]);
  stack.settings.ignoreAccountIds = [accounts[0]];
  await stack.deploy(program);
  expect(roles()[2]!.managedPolicyArns).toEqual([ADMIN]);
});

test("a later success settles it, although no run saw that either", async () => {
  const { stack, aws, center, clock, accounts, program } = await killedBeforeFailure(naming);
  center.fixAccount(accounts[2]);
  expect((await stack.up(program, { killAtCall })).killed).toBe(true);
  await clock.sleep(60_000);
  aws.clearCalls();
  expect([(await stack.deploy(program)).changes, aws.writes()]).toEqual([{}, []]);
});

test("a caller who may not list the requests asks once, and goes by the stale list", async () => {
  const { stack, aws, program } = await killedBeforeFailure(naming);
  aws.faults.add({ operation: LIST, kind: { type: "AccessDeniedException", message: "No" }, times: Infinity });
  expect((await stack.deploy(program)).changes).toEqual({});
  expect(aws.callsTo(LIST)).toHaveLength(1);
});

test.each([
  ["is not implemented", { type: "UnknownOperationException", message: "Not implemented" }],
  ["is down", "500"],
  ["is throttled", "throttle"],
] as const)("a list of requests that %s is a warning, and fails no command", async (_, kind) => {
  const { stack, aws, base } = await start();
  await stack.deploy(base);
  aws.faults.add({ operation: LIST, kind, times: Infinity });
  for (const result of [await stack.preview(base), await stack.up(base), await stack.refresh()]) {
    expect(result).toMatchObject({ ok: true, warnings: expect.stringContaining("were not checked for failures") });
  }
});

test("a failure that names no account is healed although AWS lists others, and one of those is ignored", async () => {
  const { stack, center, accounts, program } = await killedBeforeFailure(() => "Out of order", 0);
  center.fixAccount(accounts[0]);
  stack.settings.ignoreAccountIds = [accounts[2]];
  await stack.deploy(program);
  expect(center.staleAccounts("Team")).not.toContain(accounts[0]);
});

test("a provisioning that lost a race with a removal is no account's failure", async () => {
  const { stack, center, accounts, program } = await killedBeforeFailure(() => "Assignment not found.");
  center.fixAccount(accounts[2]);
  center.provision("Team");
  expect(await stack.preview(program)).toMatchObject({
    changes: {},
    warnings: expect.not.stringContaining("out of date"),
  });
});
