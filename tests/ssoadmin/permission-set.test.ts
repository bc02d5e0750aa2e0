import { resource } from "../../tools/model/world";
import { ADMIN, allow, BILLING, declare, furnishedWorlds, READ_ONLY, READINGS } from "./fixture";

const start = furnishedWorlds();

test("has the IDs, defaults and outputs of @pulumi/aws", async () => {
  const { stack, center, accounts, group } = await start();
  await stack.deploy({
    set: resource("ssoadmin:PermissionSet", {}),
    managed: declare.managed(BILLING),
    customer: declare.customer("a,b"),
    inline: declare.inline(allow("s3:*")),
    boundary: declare.boundary({ managedPolicyArn: ADMIN }),
    exclusive: declare.managedExclusive([BILLING]),
  });
  const { arn, name } = center.sets()[0]!;
  const { instanceArn } = center;
  expect(name).toMatch(/^set-[0-9a-f]{7}$/);
  expect(stack.outputs("set")).toMatchObject({
    ...{ arn, name, instanceArn, region: "us-east-1", sessionDuration: "PT1H", tagsAll: {} },
    createdDate: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
    accountIdsNotProvisioned: [],
  });
  expect(stack.outputs("managed")).toMatchObject({ managedPolicyName: "Billing", instanceArn });
  expect(Object.fromEntries(stack.resources.map((each) => [each.name, each.id]))).toEqual({
    set: `${arn},${instanceArn}`,
    managed: `${BILLING},${arn},${instanceArn}`,
    customer: `a,b,/,${arn},${instanceArn}`,
    inline: `${arn},${instanceArn}`,
    boundary: `${arn},${instanceArn}`,
    exclusive: `${instanceArn},${arn}`,
  });

  const program = {
    set: resource("ssoadmin:PermissionSet", { instanceArn }),
    it: declare.assignment(group, accounts[0]),
  };
  await stack.deploy({ set: program.set });
  await stack.deploy(program);
  expect(center.sets().map((set) => set.name)).toEqual([name]);
  expect(stack.find("it")!.id).toBe(`${group},GROUP,${accounts[0]},AWS_ACCOUNT,${arn},${instanceArn}`);
});

test("asks for `instanceArn` only when it cannot be worked out", async () => {
  const { stack, center } = await start();
  const second = center.addInstance().arn;
  expect((await stack.preview({ set: declare.set() })).errors).toContain(`${center.instanceArn}, ${second}`);
  await stack.deploy({ set: declare.set({ instanceArn: second }) });
  expect((await stack.deploy({ set: declare.set() })).changes).toEqual({});

  for (const arn of [second, center.instanceArn]) center.removeInstance(arn);
  expect((await stack.preview({ other: declare.set() })).errors).toContain(
    "does not see an Identity Center instance in us-east-1",
  );
});

describe.each(READINGS)("under the %s readings", (_, readings) => {
  test("settings and tags change and clear, each leaving the others alone", async () => {
    const { stack, center, base, expectSettled } = await start({ readings });
    const first = {
      description: "One",
      relayState: "https://a.example",
      sessionDuration: "PT90M",
      tags: { a: "1", b: "2" },
    };
    const versions = [first, { ...first, description: "Two" }, { ...first, tags: { a: "3" } }, { description: "One" }];
    for (const args of versions as Partial<typeof first>[]) {
      const program = { ...base, set: declare.set(args) };
      await stack.deploy(program);
      const { description, relayState, sessionDuration, tags } = center.set("Team");
      expect({ description, relayState, tags }).toEqual({
        description: args.description,
        relayState: args.relayState,
        tags: args.tags ?? {},
      });
      expect(sessionDuration).toMatch(args.sessionDuration ? /^PT(90M|1H30M)$/ : /^PT1H$/);
      await stack.deploy(program, { refresh: true });
      await expectSettled(program);
    }
  });

  test("a taken name fails in seconds with the holder's ARN, and takes nothing over", async () => {
    const { stack, center } = await start({ readings });
    for (let index = 0; index < 12; index++) center.createSet(`other-${index}`);
    const arn = center.createSet("Team", { sessionDuration: "PT2H" });
    const { errors, ms } = await stack.up({ set: declare.set() });
    expect(errors).toContain(`It already exists, with the ID ${arn},${center.instanceArn}`);
    expect(errors).toContain("adoptExisting");
    expect(ms).toBeLessThan(10_000);
    expect(stack.resources).toEqual([]);
    expect(center.set(arn).sessionDuration).toBe("PT2H");
  });

  test("a lost reply never makes a stranger's set of that name ours", async () => {
    const { stack, aws, center } = await start({ readings });
    center.createSet("Team");
    aws.faults.add({ operation: "CreatePermissionSet", kind: "drop" });
    expect((await stack.up({ set: declare.set() })).errors).toContain("It already exists");
    expect(stack.resources).toEqual([]);
  });

  test("one destroy removes everything although nothing depends on anything", async () => {
    const { stack, center, accounts, group } = await start({ readings });
    await stack.deploy({ set: declare.set() });
    const permissionSetArn = center.set("Team").arn;
    await stack.deploy({
      set: declare.set(),
      ...Object.fromEntries([ADMIN, READ_ONLY].map((arn) => [arn, declare.managed(arn, { permissionSetArn })])),
      ...Object.fromEntries(accounts.map((id) => [id, declare.assignment(group, id, { permissionSetArn })])),
    });
    center.requestMs = 2000;
    await stack.deploy({});
    expect(center.sets()).toEqual([]);
  });

  test("an assignment made beside a policy change gets that change", async () => {
    const { stack, center, base, expectSettled } = await start({ readings, latencyMs: 40 });
    center.requestMs = 2000;
    const program = { ...base, a: declare.managed(ADMIN), b: declare.inline(allow("s3:*")) };
    await stack.deploy(program);
    await expectSettled(program);
  });
});

test("a set that a stranger's assignment holds is not deleted, and the error says where", async () => {
  const { stack, center, accounts, group } = await start();
  await stack.deploy({ set: declare.set() });
  center.assign("Team", accounts[1], group);
  const { errors, ms } = await stack.destroy();
  expect(errors).toContain(`It is still in account-${accounts[1]} (${accounts[1]})`);
  expect(ms).toBeLessThan(60_000);
  expect(stack.find("set")).toBeDefined();
});

test("removing a description warns once and leaves no diff", async () => {
  const { stack, aws, written } = await start();
  await stack.deploy({ set: declare.set({ description: "Old" }) });
  aws.clearCalls();
  expect((await stack.deploy({ set: declare.set() })).warnings).toContain("AWS cannot remove a description");
  expect(await stack.deploy({ set: declare.set() }, { refresh: true })).toEqual(
    expect.objectContaining({ changes: {}, warnings: "" }),
  );
  expect(written()).toEqual([]);
});

test.each([
  ["a managed policy", declare.managed(ADMIN), { managedPolicyArns: [ADMIN] }],
  ["a reference", declare.customer("audit"), { customerManagedPolicyReferences: [{ name: "audit", path: "/" }] }],
  ["an inline policy", declare.inline(allow("s3:*")), { inlinePolicy: allow("ec2:*") }],
  ["a boundary", declare.boundary({ managedPolicyArn: ADMIN }), { permissionsBoundary: { managedPolicyArn: BILLING } }],
])("a create that finds %s already there gives its ID and writes nothing", async (_, it, byHand) => {
  const { stack, aws, center, written } = await start();
  await stack.deploy({ set: declare.set() });
  center.editSet("Team", byHand);
  aws.clearCalls();
  const { errors } = await stack.up({ set: declare.set(), it });
  expect(errors).toMatch(
    new RegExp(`It already exists, with the ID .*${center.set("Team").arn},${center.instanceArn}`),
  );
  expect(errors).toContain("list index");
  expect(written()).toEqual([]);
  expect(stack.find("it")).toBeUndefined();
});

test("a policy that AWS does not have fails at once, and is not in state", async () => {
  const { stack, center, base } = await start();
  center.missingManagedPolicies.add(ADMIN);
  expect((await stack.up({ ...base, it: declare.managed(ADMIN) })).errors).toContain("Correct the policy's ARN");
  expect(stack.find("it")).toBeUndefined();
});

test("two resources for one object are refused in preview", async () => {
  const { stack } = await start();
  await stack.deploy({ set: declare.set() });
  const twice = { set: declare.set(), a: declare.inline(allow("s3:*")), b: declare.inline(allow("ec2:*")) };
  expect((await stack.preview(twice)).errors).toContain("both declare the inline policy");
});

describe("policies as fields", () => {
  const fields = {
    managedPolicyArns: [READ_ONLY, BILLING],
    customerManagedPolicyReferences: [{ name: "audit" }],
    inlinePolicy: JSON.parse(allow("s3:*")),
    permissionsBoundary: { customerManagedPolicyReference: { name: "guard" } },
  };

  test.each(READINGS)("one change provisions once (%s readings)", async (_, readings) => {
    const { stack, aws, base, roles, expectSettled } = await start({ readings });
    await stack.deploy(base);
    aws.clearCalls();
    const program = { ...base, set: declare.set({ ...fields, sessionDuration: "PT2H" }) };
    await stack.deploy(program);
    expect(aws.callsTo("ProvisionPermissionSet")).toHaveLength(1);
    expect(roles()[2]).toMatchObject({ ...fields, inlinePolicy: expect.stringContaining("s3:*") });
    await expectSettled(program);
  });

  test("one that is never given is left to attachments", async () => {
    const { stack, center, base, expectSettled } = await start();
    const program = { ...base, set: declare.set({ inlinePolicy: allow("s3:*") }), it: declare.managed(ADMIN) };
    await stack.deploy(program);
    expect((await stack.deploy(program, { refresh: true })).changes).toEqual({});
    expect(center.set("Team").managedPolicyArns).toEqual([ADMIN]);
    await expectSettled(program);
  });

  test("an empty list owns the field too", async () => {
    const { stack, center, base } = await start();
    await stack.deploy(base);
    center.editSet("Team", { managedPolicyArns: [ADMIN] });
    await stack.deploy({ ...base, set: declare.set({ managedPolicyArns: [] }) });
    expect(center.set("Team").managedPolicyArns).toEqual([]);
  });

  test("removing one revokes what it declared, and not what a refresh saw beside it", async () => {
    const { stack, center, base, roles, expectSettled } = await start();
    await stack.deploy({ ...base, set: declare.set(fields) });
    center.editSet("Team", { managedPolicyArns: [READ_ONLY, BILLING, ADMIN] });
    center.provision("Team");
    await stack.deploy(base, { refresh: true });
    expect(roles()[0]).toMatchObject({
      managedPolicyArns: [ADMIN],
      customerManagedPolicyReferences: [],
      inlinePolicy: undefined,
      permissionsBoundary: undefined,
    });
    await expectSettled(base);
  });

  test("removing one after its policy was deleted by hand gives it up for good", async () => {
    const { stack, center, base } = await start();
    await stack.deploy({ ...base, set: declare.set({ inlinePolicy: allow("s3:*") }) });
    center.editSet("Team", { inlinePolicy: undefined });
    center.provision("Team");
    await stack.deploy(base, { refresh: true });
    const attached = { ...base, it: declare.inline(allow("ec2:*")) };
    await stack.deploy(attached);
    await stack.deploy({ ...attached, set: declare.set({ description: "Later" }) });
    expect(center.set("Team").inlinePolicy).toContain("ec2:*");
  });

  test("a new one does not take over what is attached, however often it is tried", async () => {
    const { stack, center, base } = await start();
    await stack.deploy({ ...base, it: declare.managed(READ_ONLY) });
    for (const refresh of [false, true, false]) {
      const { errors } = await stack.up({ ...base, set: declare.set({ managedPolicyArns: [READ_ONLY] }) }, { refresh });
      expect(errors).toContain("`managedPolicyArns` is new, and the set already has");
    }
    await stack.deploy({ ...base, it: declare.managed(READ_ONLY) });
    expect(center.set("Team").managedPolicyArns).toEqual([READ_ONLY]);
  });

  test("an attachment that the field would detach is refused in preview", async () => {
    const { stack } = await start();
    const set = declare.set({ managedPolicyArns: [READ_ONLY] });
    await stack.deploy({ set });
    expect((await stack.preview({ set, it: declare.managed(ADMIN) })).errors).toContain(
      "set owns the `managedPolicyArns`",
    );
  });
});

describe("the exclusive resources", () => {
  test("attach, then detach, then provision once, and their delete detaches nothing", async () => {
    const { stack, aws, center, base, roles } = await start();
    await stack.deploy(base);
    center.editSet("Team", {
      managedPolicyArns: [ADMIN, BILLING],
      customerManagedPolicyReferences: [{ name: "guard", path: "/" }],
    });
    center.provision("Team");
    aws.clearCalls();
    const managed = declare.managedExclusive([BILLING, READ_ONLY]);
    await stack.deploy({ ...base, managed });
    expect(aws.writes().map(({ operation }) => operation)).toEqual([
      "AttachManagedPolicyToPermissionSet",
      "DetachManagedPolicyFromPermissionSet",
      "ProvisionPermissionSet",
    ]);
    await stack.deploy({ ...base, managed, customer: declare.customerExclusive("audit") });
    await stack.deploy(base);
    expect(roles()[0]).toMatchObject({
      managedPolicyArns: [READ_ONLY, BILLING],
      customerManagedPolicyReferences: [{ name: "audit" }],
    });
  });

  test("honour the `timeouts` argument", async () => {
    const { stack, center, base } = await start();
    await stack.deploy(base);
    center.requestMs = 3_600_000;
    const { errors } = await stack.up({
      ...base,
      it: declare.managedExclusive([ADMIN], { timeouts: { create: "1m" } }),
    });
    expect(errors).toContain("Gave up after 1m");
  });
});

test("every list is read to its last page", async () => {
  const { stack, aws, center, organization, group } = await start();
  const accounts = organization.addAccounts(130);
  const tags = Object.fromEntries(Array.from({ length: 23 }, (_, index) => [`key${index}`, "value"]));
  const program = { set: declare.set({ tags }) };
  await stack.deploy(program);
  center.assign("Team", accounts, group);
  center.editSet("Team", { managedPolicyArns: [ADMIN] });
  await stack.refresh();
  expect(stack.outputs("set")).toMatchObject({ tags, accountIdsNotProvisioned: accounts });
  expect(aws.callsTo("ListAccountsForProvisionedPermissionSet").some(({ input }) => input.NextToken)).toBe(true);
});

test("a policy that shows only after the set did is still someone else's", async () => {
  const { stack, aws, center } = await start();
  const permissionSetArn = center.createSet("Team", { managedPolicyArns: [ADMIN] });
  const kind = { type: "ResourceNotFoundException", message: "Could not find PermissionSet" };
  aws.faults.add({ operation: "ListManagedPoliciesInPermissionSet", kind });
  expect((await stack.up({ it: declare.managed(ADMIN, { permissionSetArn }) })).errors).toContain("It already exists");
});

test("a revert removes the tag that a failed update had set", async () => {
  const { stack, aws, center } = await start();
  await stack.deploy({ set: declare.set() });
  const kind = { type: "AccessDeniedException", message: "" };
  aws.faults.add({ operation: "AttachManagedPolicyToPermissionSet", kind });
  const broken = declare.set({ tags: { team: "a" }, managedPolicyArns: [ADMIN] });
  expect((await stack.up({ set: broken })).ok).toBe(false);
  expect(center.set("Team").tags).toEqual({ team: "a" });
  await stack.deploy({ set: declare.set() });
  expect(center.set("Team").tags).toEqual({});
});

test("a policy argument that is removed is revoked although a stale look misses its policy", async () => {
  const { stack, aws, center } = await start();
  await stack.deploy({ set: declare.set({ managedPolicyArns: [ADMIN] }) });
  aws.faults.add({ operation: "ListManagedPoliciesInPermissionSet", kind: "stale" });
  await stack.deploy({ set: declare.set() });
  expect(center.set("Team").managedPolicyArns).toEqual([]);
});

test("an adoption removes a tag that three answers in a row leave out", async () => {
  const { stack, aws, center } = await start();
  await stack.deploy({ set: declare.set({ tags: { team: "a" } }) });
  aws.faults.add({ operation: "ListTagsForResource", kind: "empty", times: 3 });
  await stack.deploy({ renamed: declare.set({ adoptExisting: true }) });
  expect(center.set("Team").tags).toEqual({});
});

test.each([
  ["is not taken for its own", "before", false],
  ["is its own by the create marker", "after", true],
] as const)("after an unclear list and a lost reply, a set of the name %s", async (_, when, isOwn) => {
  const { stack, aws, center } = await start();
  if (!isOwn) center.createSet("Team");
  aws.faults.add({ operation: "ListPermissionSets", kind: "empty" });
  aws.faults.add({ operation: "CreatePermissionSet", kind: "drop", when });
  const { ok, errors } = await stack.up({ set: declare.set() });
  expect([ok, errors.includes("It already exists")]).toEqual([isOwn, !isOwn]);
});
