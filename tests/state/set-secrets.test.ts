import { allow, declare, READ_ONLY } from "../ssoadmin/fixture";
import { organizedWorlds } from "../ssoadmin/organized";

const start = organizedWorlds();
const named = (name: string, secret = ["name"]) => declare.set({ name }, { secret });

async function withMembers() {
  const world = await start();
  const { group, accounts, inOu, program, stack } = world;
  const members = {
    bulk: program({ accountIds: accounts }).access,
    single: declare.assignment(group, inOu[0]!),
    policy: declare.managed(READ_ONLY),
  };
  const stored = () => stack.resources.filter(({ name }) => name !== "set");
  return { ...world, members, stored };
}

describe("a set's secret name stays out of its other resources' messages and state", () => {
  test("through a create, drift, a rename and a failed destroy", async () => {
    const { stack, center, accounts, group, members, stored } = await withMembers();
    const seen: unknown[] = [await stack.deploy({ set: named("Hush1"), ...members }), structuredClone(stored())];
    center.unassign("Hush1", accounts[0], group);
    center.editSet("Hush1", { managedPolicyArns: [] });
    // The set itself is not read.
    seen.push(await stack.preview({ set: named("Hush1"), ...members }, { refresh: true, target: ["bulk", "policy"] }));
    seen.push(await stack.preview({ set: named("Hush2"), ...members }));
    seen.push(await stack.deploy({ set: named("Hush2"), ...members }), structuredClone(stored()));
    center.breakAccount(accounts[1], "AWSReservedSSO_Hush2_0123456789abcdef is in use");
    seen.push(await stack.destroy());
    expect(JSON.stringify(seen)).toContain('permission set \\"[secret]\\"');
    expect(JSON.stringify(seen)).toContain("AWSReservedSSO_[secret]_");
    expect(JSON.stringify(seen).match(/.{0,80}Hush.{0,80}/g)).toBeNull();
  });

  test("when `--target` leaves the set out", async () => {
    const { stack, members, stored } = await withMembers();
    await stack.deploy({ set: named("Hush") });
    const result = await stack.deploy({ set: named("Hush"), ...members }, { target: Object.keys(members) });
    expect(JSON.stringify([result, stored(), await stack.destroy()])).not.toContain("Hush");
  });

  test("when it becomes secret later, and shows again once it is not", async () => {
    const { stack, aws, members, stored } = await withMembers();
    await stack.deploy({ set: named("Hush", []), ...members });
    aws.clearCalls();
    await stack.deploy({ set: named("Hush"), ...members });
    expect([JSON.stringify(stored()).includes("Hush"), aws.writes()]).toEqual([false, []]);
    await stack.deploy({ set: named("Hush", []), ...members });
    expect((await stack.preview({ set: named("Hush", []), ...members })).changes).toEqual({});
    expect((await stack.deploy({ set: named("Hush", []) })).warnings).toContain('"Hush"');
  });
});

test("a label that an earlier release stored goes with the next run", async () => {
  const { stack, group, accounts } = await start();
  const program = { set: declare.set(), single: declare.assignment(group, accounts[0]) };
  await stack.deploy(program);
  stack.find("single")!.inputs.resourceLabel = "the assignment of group Developers";
  expect((await stack.deploy(program)).changes).toEqual({});
  expect(stack.find("single")!.inputs.resourceLabel).toBeUndefined();
});

describe.each(["in the same run", "a run later"])("a set's secret inline policy, taken over %s", (when) => {
  async function unfolding() {
    const world = await start();
    const set = declare.set({ inlinePolicy: allow("s3:hush") }, { secret: ["inlinePolicy"] });
    await world.stack.deploy({ ...world.base, set });
    const inline = declare.inline(allow("s3:GetObject"));
    const after = { ...world.base, inline: { ...inline, args: { ...inline.args, adoptExisting: true } } };
    if (when === "a run later") await world.stack.deploy(after, { target: "set" });
    return { ...world, after };
  }

  test("is not printed, and later changes are", async () => {
    const { stack, center, base, after } = await unfolding();
    expect(JSON.stringify([await stack.preview(after), await stack.deploy(after)])).not.toContain("hush");
    expect(center.set("Team").inlinePolicy).toContain("s3:GetObject");
    expect((await stack.preview({ ...base, inline: declare.inline(allow("s3:Put")) })).warnings).toContain("s3:Put");
  });

  test("stays secret in the state of a create that fails", async () => {
    const { stack, aws, after } = await unfolding();
    aws.faults.add({ operation: "PutInlinePolicyToPermissionSet", kind: { type: "ValidationException", message: "" } });
    expect((await stack.up(after)).ok).toBe(false);
    expect(stack.outputs("inline").__state.secret).toEqual(["inlinePolicy"]);
    expect(JSON.stringify([await stack.preview(after), await stack.deploy(after)])).not.toContain("hush");
  });
});
