import { LAG } from "../../src/reconcile/time/lag";
import { SetActivity } from "../../src/ssoadmin/provisioning/set-activity";
import { declare, READ_ONLY } from "../ssoadmin/fixture";
import { outputOf, resource } from "../../tools/model/world";
import { VirtualClock } from "../../tools/model/virtual-clock";
import { attachments, lifelikeWorlds, singleAssignments } from "./arrange";

const start = lifelikeWorlds();

test("a preview with no change reads each list of a set once, however many attachments it has", async () => {
  const { aws, stack, base, given } = await start();
  const program = { ...base, ...attachments(10), other: declare.set({ name: "Other" }) };
  for (const name of ["set", "other"] as const)
    Object.assign(program[name]!.args, { instanceArn: aws.identityCenter.instanceArn });
  await given(program);
  expect(await stack.preview(program)).toMatchObject({ ok: true, changes: {} });
  for (const operation of [
    "ListManagedPoliciesInPermissionSet",
    "ListAccountsForProvisionedPermissionSet",
    "DescribePermissionSet",
    "ListTagsForResource",
  ]) {
    expect(aws.callsTo(operation)).toHaveLength(2);
  }
});

test("a set's attachments share one list in a refresh", async () => {
  const { aws, stack, base, given } = await start();
  await given({ ...base, ...attachments(10) });
  expect((await stack.refresh()).changes).toEqual({});
  expect(aws.callsTo("ListManagedPoliciesInPermissionSet")).toHaveLength(1);
});

test("attachments that a refresh finds detached read each failed request once between them", async () => {
  const { aws, stack, center, organization, group, given } = await start();
  const account = organization.addAccount();
  const names = ["A", "B", "C", "D"];
  const program = (arns: string[]) => ({
    ...Object.fromEntries(names.map((name) => [name, declare.set({ name })])),
    broken: declare.set({ name: "Broken", managedPolicyArns: arns }),
    ...Object.fromEntries(
      names.map((name) => {
        const args = { permissionSetArn: outputOf(name, "arn"), managedPolicyArn: READ_ONLY };
        return [`policy${name}`, resource("ssoadmin:ManagedPolicyAttachment", args)];
      }),
    ),
  });
  await given(program([]));
  center.assign("Broken", account, group);
  center.breakAccount(account, "No luck");
  for (let run = 0; run < 3; run++) expect((await stack.up(program([READ_ONLY]))).ok).toBe(false);
  for (const name of names) center.editSet(name, { managedPolicyArns: [] });
  aws.clearCalls();

  expect((await stack.refresh()).changes).toMatchObject({ policyA: "delete", policyD: "delete" });
  const listed = aws.callsTo("ListPermissionSetProvisioningStatus").map(({ input }) => input.Filter.Status);
  expect(listed).toEqual(["FAILED", "SUCCEEDED"]);
  expect(aws.callsTo("DescribePermissionSetProvisioningStatus").filter(({ error }) => !error)).toHaveLength(3);
});

describe("a refresh of a group's single assignments", () => {
  async function arrange() {
    const world = await start();
    const accountIds = world.organization.addAccounts(20);
    await world.given({ set: declare.set(), ...singleAssignments(world.group, accountIds) });
    const lost = accountIds[12]!;
    world.center.unassign("Team", lost, world.group);
    await world.clock.sleep(LAG.newAssignment);
    const expectLossFound = async () =>
      expect(await world.stack.refresh()).toEqual(
        expect.objectContaining({ ok: true, changes: { [`access${lost}`]: "delete" } }),
      );
    return { ...world, lost, expectLossFound };
  }

  test("takes them from the group's list, and finds the one that is gone", async () => {
    const { aws, lost, expectLossFound } = await arrange();
    await expectLossFound();
    expect(aws.callsTo("ListAccountAssignmentsForPrincipal")).toHaveLength(1);
    expect(aws.callsTo("ListAccountAssignments").length).toBeLessThan(10);
    expect(new Set(aws.callsTo("ListAccountAssignments").map(({ input }) => input.AccountId))).toEqual(new Set([lost]));
  });

  test("reads no more of a long list than its own size warrants", async () => {
    const { aws, center, organization, group, expectLossFound } = await arrange();
    center.assign(center.createSet("Everywhere"), organization.addAccounts(1000), group);
    await expectLossFound();
    expect(aws.callsTo("ListAccountAssignmentsForPrincipal")).toHaveLength(4);
  });

  test("does without a list that it may not read", async () => {
    const { aws, expectLossFound } = await arrange();
    const kind = { type: "AccessDeniedException", message: "" };
    const fault = aws.faults.add({ operation: "ListAccountAssignmentsForPrincipal", times: Infinity, kind });
    await expectLossFound();
    expect(fault.fired).toBe(1);
  });
});

describe("a shared read", () => {
  function arrange() {
    const clock = new VirtualClock();
    const activity = new SetActivity(clock);
    const aws = { value: "old", reads: 0 };
    const read = (ms = 10) =>
      activity.read("key", false, async () => {
        const { value } = aws;
        aws.reads++;
        await clock.sleep(ms);
        return value;
      });
    return { clock, activity, aws, read };
  }

  test.each(["succeeds", "seems to fail"])("does not outlive a write that %s", async (outcome) => {
    const { activity, aws, read } = arrange();
    expect([await read(), await read(), aws.reads]).toEqual(["old", "old", 1]);
    const write = async () => {
      aws.value = "new";
      if (outcome !== "succeeds") throw new Error("No answer.");
    };
    await activity.write(write).catch(() => undefined);
    expect(await read()).toBe("new");
  });

  test("does not outlive a write during which it began", async () => {
    const { clock, activity, aws, read } = arrange();
    const write = activity.write(() => clock.sleep(100).then(() => (aws.value = "new")));
    const slow = read(500);
    await write;
    expect([await read(), await slow, await read()]).toEqual(["new", "old", "new"]);
  });
});
