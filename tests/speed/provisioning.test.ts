import { policyArns } from "../../tools/bench/work";
import { declare, READ_ONLY } from "../ssoadmin/fixture";
import { outputOf, resource } from "../../tools/model/world";
import { attachments, lifelikeWorlds } from "./arrange";

const start = lifelikeWorlds();

test("changes that are in flight together share one request", async () => {
  const { aws, stack, base, given, roles } = await start();
  await given(base);
  await stack.deploy({ ...base, ...attachments(5) });
  expect(aws.callsTo("ProvisionPermissionSet")).toHaveLength(1);
  // The attachments share their reads too.
  expect(aws.callsTo("ListManagedPoliciesInPermissionSet").length).toBeLessThanOrEqual(3);
  for (const role of roles()) expect(role.managedPolicyArns).toEqual(policyArns(5));
});

test("one that the engine has planned, and has room for a moment later, shares it too", async () => {
  const { aws, stack, base, given, roles } = await start();
  // Few enough calls that none waits for the quota.
  const { access1, access2, ...small } = base;
  await given(small);
  stack.parallel = 2;
  const { instanceArn } = stack.outputs("set");
  const brief = declare.set({ name: "Other", instanceArn, managedPolicyArns: [READ_ONLY] });
  await stack.deploy({ ...small, brief, ...attachments(2) });
  expect(aws.callsTo("ProvisionPermissionSet")).toHaveLength(1);
  expect(roles()[0]!.managedPolicyArns).toEqual(policyArns(2));
});

test("attachments that wait for a place spend no calls on what earlier ones have made stale", async () => {
  const { aws, stack, base, given, roles } = await start();
  await given(base);
  expect(await stack.up({ ...base, ...attachments(20) })).toMatchObject({
    ok: true,
    warnings: expect.not.stringContaining("out of date"),
  });
  expect(aws.callsTo("ListAccounts")).toEqual([]);
  // For the record of the set's policies.
  expect(aws.callsTo("GetInlinePolicyForPermissionSet")).toHaveLength(1);
  for (const role of roles()) expect(role.managedPolicyArns).toEqual(policyArns(20).sort());
});

test("a change that arrives while a request is open gets one of its own", async () => {
  const { aws, stack, center, base, given, roles } = await start();
  await given(base);
  center.requestMs = 20_000;
  // The late attachment depends on another set, whose creation AWS holds up for some seconds.
  aws.faults.add({ operation: "CreatePermissionSet", kind: "conflict", times: 5 });
  const [early, late] = policyArns(2) as [string, string];
  await stack.deploy({
    ...base,
    early: declare.managed(early),
    other: declare.set({ name: "Other" }),
    late: declare.managed(late, { instanceArn: outputOf("other", "instanceArn") }),
  });

  const requests = aws.callsTo("ProvisionPermissionSet");
  const attachedAt = aws.callsTo("AttachManagedPolicyToPermissionSet").at(-1)!.at;
  expect(requests.map(({ at }) => at > attachedAt)).toEqual([false, true]);
  expect(attachedAt).toBeLessThan(requests[0]!.at + center.requestMs);
  for (const role of roles()) expect(role.managedPolicyArns).toEqual([early, late]);
});

test("a new set whose policies land before its first assignment needs no request", async () => {
  const { aws, stack, base, roles } = await start();
  await stack.deploy({ ...base, ...attachments(5) });
  expect(aws.callsTo("ProvisionPermissionSet")).toEqual([]);
  for (const role of roles()) expect(role.managedPolicyArns).toEqual(policyArns(5));
});

describe("a set at the limit of one request", () => {
  async function attachIn(accounts: number) {
    const world = await start();
    const { aws, center, organization, group, stack } = world;
    Object.assign(aws, { latencyMs: 0 }).quotas.enabled = false;
    const permissionSetArn = center.createSet("Team");
    const accountIds = organization.addAccounts(accounts);
    center.assign("Team", accountIds, group);
    const policy = resource("ssoadmin:ManagedPolicyAttachment", { permissionSetArn, managedPolicyArn: READ_ONLY });
    return { ...world, accountIds, up: () => stack.up({ policy }) };
  }

  test("is provisioned at once in 3,500 accounts", async () => {
    const { aws, center, up } = await attachIn(3500);
    expect(await up()).toMatchObject({ ok: true });
    expect(aws.callsTo("ProvisionPermissionSet").map(({ input }) => input.TargetType)).toEqual([
      "ALL_PROVISIONED_ACCOUNTS",
    ]);
    expect(center.staleAccounts("Team")).toEqual([]);
  });

  // The benchmark goes through all of them. Here a fault ends the run after the first 40.
  test("is provisioned account by account in 3,501", async () => {
    const { aws, center, accountIds, up } = await attachIn(3501);
    const kind = { type: "AccessDeniedException", message: "Enough." };
    aws.faults.add({ operation: "ProvisionPermissionSet", skip: 40, times: Infinity, kind });
    expect(await up()).toMatchObject({ ok: false, errors: expect.stringContaining("Enough.") });
    const served = aws.callsTo("ProvisionPermissionSet").filter(({ error }) => !error);
    expect(served.map(({ input }) => input.TargetId).sort()).toEqual(accountIds.slice(0, 40));
    expect(center.staleAccounts("Team")).toEqual(accountIds.slice(40));
  });
});
