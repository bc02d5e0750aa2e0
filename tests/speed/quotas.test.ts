import { ListInstancesCommand, SSOAdminClient } from "@aws-sdk/client-sso-admin";
import { QUOTA_READINGS } from "../../tools/simulator";
import { declare } from "../ssoadmin/fixture";
import { lifelikeWorlds, singleAssignments } from "./arrange";

const start = lifelikeWorlds();
const inBulk = (id: string, accountIds: string[], create?: number) =>
  declare.assignments({ principals: [{ type: "GROUP", id }], accountIds }, { timeouts: { create } });

test.each(QUOTA_READINGS)("resources share the quotas, and use them well, with a %s", async (reading) => {
  const { aws, stack, center, organization, group, throttled } = await start();
  aws.quotas.reading = reading;
  stack.parallel = 50;
  const { ms } = await stack.deploy({
    set: declare.set(),
    bulk: inBulk(aws.directory.addGroup("Auditors"), organization.addAccounts(30)),
    ...singleAssignments(group, organization.addAccounts(30)),
  });
  expect(center.assignments("Team")).toHaveLength(60);
  expect(throttled()).toEqual([]);
  // At 15 at a time, the requests alone take 8 s.
  expect(ms).toBeLessThan(13_000);
});

test("a run backs off while another client uses most of the quota", async () => {
  const { aws, clock, stack, center, organization, group, throttled } = await start();
  const other = new SSOAdminClient(aws.clientConfig);
  const call = () => clock.within(5000, () => other.send(new ListInstancesCommand())).catch(() => undefined);
  let isRunning = true;
  const crowding = (async () => {
    // With the 40 ms of a call, that is 14 calls a second.
    while (isRunning) await Promise.all([call(), call()]).then(() => clock.sleep(100));
  })();
  await stack
    .deploy({ set: declare.set(), bulk: inBulk(group, organization.addAccounts(45)) })
    .finally(() => (isRunning = false));
  await crowding;
  other.destroy();

  const isOurs = ({ operation }: { operation: string }) => operation !== "ListInstances";
  expect(center.assignments("Team")).toHaveLength(45);
  expect(throttled().filter(isOurs).length).toBeGreaterThan(0);
  expect(throttled().filter(isOurs).length / aws.calls.filter(isOurs).length).toBeLessThan(0.2);
});

describe("a deadline of 10 s", () => {
  test("outlasts the queue of one bulk resource", async () => {
    const { stack, center, organization, group } = await start();
    const { ms } = await stack.deploy({
      set: declare.set(),
      bulk: inBulk(group, organization.addAccounts(150), 10_000),
    });
    expect(ms).toBeGreaterThan(20_000);
    expect(center.assignments("Team")).toHaveLength(150);
  });

  test("outlasts a queue of single resources", async () => {
    const { stack, center, organization, group } = await start();
    stack.parallel = 120;
    const program = singleAssignments(group, organization.addAccounts(120));
    for (const each of Object.values(program)) each.timeouts = { create: 10_000 };
    expect((await stack.deploy({ set: declare.set(), ...program })).ms).toBeGreaterThan(16_000);
    expect(center.assignments("Team")).toHaveLength(120);
  });

  test.each(["never end", "get no answer", "are always throttled"])("ends a queue whose requests %s", async (fault) => {
    const { aws, stack, center, organization, group, given } = await start();
    await given({ set: declare.set() });
    const operation = "CreateAccountAssignment";
    if (fault === "never end") center.requestMs = 3_600_000;
    else aws.faults.add({ operation, times: Infinity, kind: fault === "get no answer" ? "hang" : "throttle" });
    const result = await stack.up({ set: declare.set(), bulk: inBulk(group, organization.addAccounts(100), 10_000) });
    expect(result).toMatchObject({ ok: false, errors: expect.stringContaining("0 succeeded") });
    expect(result.ms).toBeLessThan(60_000);
  });
});
