import { outputOf, resource, type Program } from "../../tools/model/world";
import { ADMIN, BILLING, declare, furnishedWorlds, READ_ONLY, type Furnished } from "./fixture";

const start = furnishedWorlds();

describe("a policy that the set lists and an attachment has adopted", () => {
  async function shared() {
    const world = await start();
    const withSet = (args: object) => ({
      ...world.base,
      set: declare.set(args),
      it: declare.managed(ADMIN, { adoptExisting: true }),
    });
    await world.stack.deploy(withSet({ managedPolicyArns: [ADMIN, BILLING] }));
    world.aws.clearCalls();
    return { ...world, withSet };
  }

  test.each([undefined, "set"])("cannot be taken out of the list (--target %s)", async (target) => {
    const { stack, aws, withSet } = await shared();
    const { errors } = await stack.up(withSet({ managedPolicyArns: [BILLING] }), { target });
    expect(errors).toContain(`would remove the managed policy ${ADMIN}, which "it" declares`);
    expect(aws.writes()).toEqual([]);
  });

  test.each([undefined, "set"])("stays when the list goes (--target %s)", async (target) => {
    const { stack, roles, withSet, expectSettled } = await shared();
    await stack.deploy(withSet({}), { target });
    expect(roles()[0]!.managedPolicyArns).toEqual([ADMIN]);
    await expectSettled(withSet({}));
  });
});

test.each([undefined, "all"])(
  "an assignment that leaves a bulk resource stays for a single one (--target %s)",
  async (target) => {
    const { stack, center, group, accounts } = await start();
    const program = (accountIds: string[]) => ({
      set: declare.set(),
      all: declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds }),
      one: { ...declare.assignment(group, accounts[0], { adoptExisting: true }), dependsOn: ["all"] },
    });
    await stack.deploy(program(accounts));
    await stack.deploy(program(accounts.slice(1)), { target });
    expect(center.assignments("Team")).toHaveLength(3);
  },
);

test.each(["first", "last"])(
  "an exclusive resource that registers %s and omits an attachment's policy fails before any write",
  async (order) => {
    const { stack, aws } = await start();
    const [it, all] = [declare.managed(READ_ONLY), declare.managedExclusive([])];
    const both = { set: declare.set(), ...(order === "first" ? { all, it } : { it, all }) };
    expect((await stack.preview(both)).errors).toContain("would remove the managed policy");
    await stack.deploy({ set: declare.set(), it });
    aws.clearCalls();
    expect((await stack.preview(both)).errors).toContain("would remove the managed policy");
    expect((await stack.up(both)).ok).toBe(false);
    expect(aws.writes()).toEqual([]);
  },
);

test("a renamed assignment whose create is refused stays in state under --continue-on-error", async () => {
  const { stack, center, group, accounts } = await start();
  const [set, assignment] = [declare.set(), declare.assignment(group, accounts[0])];
  await stack.deploy({ set, old: assignment });
  const { errors } = await stack.up({ set, renamed: assignment }, { continueOnError: true });
  expect(errors).toContain("renamed declares the same, but has failed");
  expect(center.assignments("Team")).toHaveLength(1);
  await stack.deploy({ set });
  expect(center.assignments("Team")).toEqual([]);
});

test("a set that is renamed names the policy that `deletedWith` leaves behind", async () => {
  const { stack } = await start();
  await stack.deploy({ set: declare.set(), it: declare.managed(ADMIN, {}, { deletedWith: "set" }) });
  const { warnings } = await stack.deploy({ team: declare.set({ adoptExisting: true }) });
  expect(warnings).toContain(`No resource declares the managed policy ${ADMIN}`);
});

describe.each([
  ["a fixed name", declare.set({ tags: { team: "a" } })],
  ["a generated name", resource("ssoadmin:PermissionSet", { tags: { team: "a" } })],
])("a set with %s", (_, set) => {
  async function killed() {
    const world = await start();
    for (let killAtCall = 1; world.center.sets().length === 0; killAtCall++)
      await world.stack.up({ set }, { killAtCall });
    expect(world.stack.resources).toEqual([]);
    return world;
  }

  test("is resumed after a killed create", async () => {
    const { stack, center } = await killed();
    expect((await stack.preview({ set })).warnings).toContain("Resuming the interrupted create");
    await stack.deploy({ set });
    expect(center.sets()).toEqual([expect.objectContaining({ arn: stack.outputs("set").arn, tags: { team: "a" } })]);
    expect(stack.outputs("set").tagsAll).toEqual({ team: "a" });
  });

  test("is not resumed by another resource", async () => {
    const { stack, center } = await killed();
    const [{ arn }] = center.sets();
    await stack.up({ other: set });
    expect(stack.outputs("other")?.arn).not.toBe(arn);
  });
});

test("a caller who may neither tag nor untag still creates a set", async () => {
  const { stack, aws, center } = await start();
  const kind = { type: "AccessDeniedException", message: "not authorized to perform: sso:TagResource" };
  const fault = aws.faults.add({
    operation: "CreatePermissionSet",
    match: ({ Tags }) => !!Tags,
    kind,
    times: Infinity,
  });
  await stack.deploy({ set: declare.set() });
  expect(center.set("Team").tags).toEqual({});
  fault.remove();
  aws.faults.add({ operation: "UntagResource", kind, times: Infinity });
  const program = { set: declare.set(), other: declare.set({ name: "Other" }) };
  await stack.deploy(program);
  expect(await stack.refresh()).toMatchObject({ changes: {}, warnings: "" });
  expect(stack.outputs("other").tagsAll).toEqual({});
});

test.each(["goes on", "drops the policy"])(
  "after an unfolding that failed in the set, the program %s",
  async (next) => {
    const { stack, aws, base, roles } = await start();
    await stack.deploy({ ...base, set: declare.set({ managedPolicyArns: [ADMIN] }) });
    const without = { ...base, set: declare.set({ sessionDuration: "PT2H" }) };
    const unfolded = { ...without, it: declare.managed(ADMIN) };
    aws.faults.add({ operation: "UpdatePermissionSet", kind: { type: "AccessDeniedException", message: "" } });
    expect((await stack.up(unfolded)).ok).toBe(false);
    await stack.deploy(next === "goes on" ? unfolded : without);
    expect(roles()[0]!.managedPolicyArns).toEqual(next === "goes on" ? [ADMIN] : []);
  },
);

describe("after an unfolding that never reached the attachment", () => {
  async function interrupted() {
    const world = await start();
    const unfolded = { ...world.base, it: declare.managed(ADMIN) };
    await world.stack.deploy({ ...world.base, set: declare.set({ managedPolicyArns: [ADMIN] }) });
    await world.stack.deploy(unfolded, { target: "set" });
    return { ...world, unfolded };
  }

  test("the next run takes the policy over, and owns it", async () => {
    const { stack, base, roles, unfolded, expectSettled } = await interrupted();
    await stack.deploy(unfolded);
    await expectSettled(unfolded);
    expect(await stack.refresh()).toMatchObject({ changes: {}, warnings: "" });
    await stack.deploy(base);
    expect(roles()[0]!.managedPolicyArns).toEqual([]);
    expect(await stack.preview(base)).toMatchObject({ changes: {}, warnings: "" });
  });

  test("a program that drops it is told what stays attached, and how to remove that", async () => {
    const { stack, base, roles } = await interrupted();
    expect((await stack.deploy(base)).warnings).toContain(`left the managed policy ${ADMIN} to a resource`);
    await stack.deploy({ ...base, set: declare.set({ managedPolicyArns: [] }) });
    expect(roles()[0]!.managedPolicyArns).toEqual([]);
  });
});

test("a policy that a refused, renamed set declares survives --continue-on-error", async () => {
  const { stack, center } = await start();
  await stack.deploy({ set: declare.set(), it: declare.managed(ADMIN) });
  const { errors } = await stack.up({ team: declare.set({ managedPolicyArns: [ADMIN] }) }, { continueOnError: true });
  expect(errors).toContain("It already exists");
  expect(center.set("Team").managedPolicyArns).toEqual([ADMIN]);
});

describe("what the skipped resources of a refused set declare survives --continue-on-error", () => {
  const boundary = { managedPolicyArn: ADMIN };
  function program({ group, accounts }: Furnished, set: string, name: string, prefix = "") {
    const permissionSetArn = outputOf(set, "arn");
    return {
      [set]: declare.set({ name }),
      [`${prefix}boundary`]: resource("ssoadmin:PermissionsBoundaryAttachment", {
        permissionSetArn,
        permissionsBoundary: boundary,
      }),
      [`${prefix}access`]: declare.assignment(group, accounts[0], { permissionSetArn }),
    };
  }
  async function expectNothingRemoved({ stack, aws }: Furnished, next: Program, cause = "It already exists") {
    aws.clearCalls();
    expect((await stack.up(next, { continueOnError: true })).errors).toContain(cause);
    expect(new Set(aws.writes().map(({ operation }) => operation))).toEqual(new Set(["CreatePermissionSet"]));
  }

  test("if they are renamed with it", async () => {
    const world = await start();
    await world.stack.deploy(program(world, "set", "Team"));
    await expectNothingRemoved(world, program(world, "renamed", "Team", "new-"));
  });

  async function withPredecessorsToDelete() {
    const world = await start();
    const { stack, center, accounts } = world;
    await stack.deploy(program(world, "set", "Team"));
    center.breakAccount(accounts[0], "Out of order");
    expect((await stack.up(program(world, "renamed", "Other"))).ok).toBe(false);
    center.fixAccount(accounts[0]);
    return world;
  }

  test("if an earlier run has left their predecessors to delete", async () => {
    const world = await withPredecessorsToDelete();
    await expectNothingRemoved(world, program(world, "renamed", "Team"));
  });

  test.each(["CreatePermissionSet", "ListTagsForResource"])("if the set's create fails at %s", async (operation) => {
    const world = await withPredecessorsToDelete();
    world.aws.faults.add({ operation, kind: { type: "AccessDeniedException", message: "Not today" }, times: Infinity });
    await expectNothingRemoved(world, program(world, "renamed", "Team"), "Not today");
    expect(world.stack.resources.filter(({ name }) => name === "boundary")).toHaveLength(2);
  });

  test("if AWS says once that their set is not there", async () => {
    const world = await withPredecessorsToDelete();
    const { aws, center, stack } = world;
    const kind = { type: "AccessDeniedException", message: "Not today" };
    aws.faults.add({ operation: "CreatePermissionSet", kind, times: Infinity });
    aws.faults.add({
      operation: "DescribePermissionSet",
      match: (input: any) => input.PermissionSetArn === center.set("Team").arn,
      kind: { type: "ResourceNotFoundException", message: "Not found" },
    });
    await expectNothingRemoved(world, program(world, "renamed", "Team"), "Not today");
    expect(stack.resources.filter(({ name }) => name === "boundary")).toHaveLength(2);
  });
});

describe("a set's failed update holds up no revocation under --continue-on-error", () => {
  test("of an assignment or a policy", async () => {
    const { stack, aws, center, group, accounts } = await start();
    await stack.deploy({
      set: declare.set(),
      access: declare.assignment(group, accounts[0]),
      it: declare.managed(ADMIN),
    });
    const kind = { type: "AccessDeniedException", message: "Not today" };
    aws.faults.add({ operation: "UpdatePermissionSet", kind, times: Infinity });
    const { errors } = await stack.up({ set: declare.set({ description: "New" }) }, { continueOnError: true });
    expect(errors).toContain("Not today");
    expect([center.assignments("Team"), center.set("Team").managedPolicyArns]).toEqual([[], []]);
  });

  test("of the account in which it fails", async () => {
    const { stack, center, organization, group, accounts } = await start();
    organization.createPolicy(accounts[0], "new");
    const [kept, dropped] = accounts.map((account) => declare.assignment(group, account));
    await stack.deploy({ set: declare.set(), kept, dropped });
    const next = { set: declare.set({ customerManagedPolicyReferences: [{ name: "new" }] }), kept };
    await stack.up(next, { continueOnError: true });
    expect(center.assignments("Team").map(({ accountId }) => accountId)).toEqual([accounts[0]]);
    await stack.deploy(next);
  });
});

test("a set that returns to the one that it replaced, and fails, keeps its assignments under --continue-on-error", async () => {
  const { stack, center, organization, group, accounts } = await start();
  const access = declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds: accounts });
  const broken = (name: string) => declare.set({ name, customerManagedPolicyReferences: [{ name: "new" }] });
  organization.createPolicy(accounts.slice(0, 2), "new");
  await stack.deploy({ set: declare.set(), access });
  expect((await stack.up({ set: broken("Other"), access })).ok).toBe(false);
  // In the first run the set's create fails, and in the second its update.
  for (let run = 0; run < 2; run++) {
    const { errors } = await stack.up({ set: broken("Team"), access }, { continueOnError: true });
    expect(errors).toContain("Not supported policy");
    expect(center.assignments("Team")).toHaveLength(3);
  }
  organization.createPolicy(accounts[2], "new");
  await stack.deploy({ set: broken("Team"), access });
  expect([center.assignments("Team").length, center.findSet("Other")]).toEqual([3, undefined]);
});
