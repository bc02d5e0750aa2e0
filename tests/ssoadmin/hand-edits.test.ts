import { digestOf } from "../../src/ssoadmin/model/policy-document";
import { ForeignOutput, type Declaration } from "../../tools/model/program";
import type { Program } from "../../tools/model/world";
import { ADMIN, allow, BILLING, declare, furnishedWorlds, READ_ONLY, READINGS } from "./fixture";

const start = furnishedWorlds();
const STOP = "was changed outside the stack and not provisioned since";
const DENIED = { type: "AccessDeniedException", message: "No" };
const permissionsBoundary = { managedPolicyArn: READ_ONLY };
const deny = allow("iam:*").replace("Allow", "Deny");
const guard = { name: "guard", path: "/" };

const AS_ARGUMENTS = {
  set: declare.set({
    managedPolicyArns: [READ_ONLY],
    customerManagedPolicyReferences: [guard],
    inlinePolicy: deny,
    permissionsBoundary,
  }),
};
const AS_RESOURCES = {
  managed: declare.managedExclusive([READ_ONLY]),
  customer: declare.customer("guard"),
  inline: declare.inline(deny),
  boundary: declare.boundary(permissionsBoundary),
};
const AS_SECRETS = { ...AS_RESOURCES, inline: declare.inline(deny, { secret: ["inlinePolicy"] }) };

/** Deploys the set with those resources. `byHand` then edits it without provisioning. */
async function deployed(resources: Program = {}, options?: Parameters<typeof start>[0]) {
  const world = await start(options);
  const { stack, center, clock, aws } = world;
  const program = { ...world.base, ...resources };
  await stack.deploy(program);
  await clock.sleep(5000);
  async function byHand(edit: Parameters<typeof center.editSet>[1], { provision = false } = {}) {
    center.editSet("Team", edit);
    if (provision) center.provision("Team");
    await clock.sleep(5000);
    aws.clearCalls();
  }
  return { ...world, program, byHand, before: world.roles().map(({ revision, ...role }) => structuredClone(role)) };
}

describe.each(Object.entries({ AS_ARGUMENTS, AS_RESOURCES, AS_SECRETS }))("policies %s", (_, resources) => {
  test.each([
    [`gained the managed policy ${ADMIN}`, { managedPolicyArns: [READ_ONLY, ADMIN] }],
    ["had the inline policy added or changed", { inlinePolicy: allow("*") }],
    ["had the permissions boundary added or changed", { permissionsBoundary: { managedPolicyArn: ADMIN } }],
    ["lost the permissions boundary", { permissionsBoundary: undefined }],
    ["lost the inline policy", { inlinePolicy: undefined }],
    ['lost the customer managed policy "guard"', { customerManagedPolicyReferences: [] }],
  ])("a set that %s stops the run, and a refresh undoes that", async (what, edit) => {
    const { stack, program, byHand, roles, before, written, expectSettled } = await deployed(resources);
    await byHand(edit);
    expect((await stack.preview(program)).warnings).toContain(what);
    expect((await stack.up(program)).errors).toMatch(new RegExp(`${what}[^]*pulumi up --refresh`));
    expect(written()).toEqual([]);
    await stack.deploy(program, { refresh: true });
    expect(roles()).toMatchObject(before);
    await expectSettled(program);
  });
});

describe.each(READINGS)("a policy attached by hand, under the %s readings", (_, readings) => {
  async function edited() {
    const world = await deployed({ managed: declare.managed(READ_ONLY) }, { readings });
    await world.byHand({ managedPolicyArns: [READ_ONLY, ADMIN] });
    return { ...world, admins: () => world.roles().filter((role) => role?.managedPolicyArns.includes(ADMIN)).length };
  }

  test.each<[string, Program]>([
    ["healing", {}],
    ["a change of the set", { set: declare.set({ sessionDuration: "PT2H" }) }],
    ["a new attachment", { billing: declare.managed(BILLING) }],
  ])("is not spread by %s, however often it runs", async (_, edit) => {
    const { stack, center, program, byHand, admins, expectSettled } = await edited();
    for (const options of [{}, { continueOnError: true }, { refresh: true }, {}, {}]) {
      expect((await stack.up({ ...program, ...edit }, options)).errors).toContain(STOP);
    }
    expect([admins(), center.set("Team").managedPolicyArns]).toEqual([0, [READ_ONLY, ADMIN]]);
    await byHand({ managedPolicyArns: [READ_ONLY] });
    await stack.deploy({ ...program, ...edit });
    await expectSettled({ ...program, ...edit });
  });

  test.each<[string, Program]>([
    ["declared", { admin: declare.managed(ADMIN, { adoptExisting: true }) }],
    ["pushed by `Provisioning`", { push: declare.provisioning() }],
  ])("reaches the accounts once it is %s", async (_, edit) => {
    const { stack, program, admins } = await edited();
    await stack.deploy({ ...program, ...edit });
    expect(admins()).toBe(3);
  });

  test("is not spread with `heal: false` by a new attachment or a new role", async () => {
    const { stack, center, organization, group, program, admins } = await edited();
    stack.settings.heal = false;
    await stack.deploy(program);
    const account = organization.addAccount();
    for (const added of [declare.managed(BILLING), declare.assignment(group, account)]) {
      expect((await stack.up({ ...program, added })).errors).toContain(STOP);
    }
    expect([admins(), center.role("Team", account)]).toEqual([0, undefined]);
  });

  test("does not stop a destroy", async () => {
    const { stack, center } = await edited();
    await stack.deploy({});
    expect(center.sets()).toEqual([]);
  });
});

describe("what all accounts were seen to have", () => {
  async function withForeign() {
    const world = await deployed();
    const foreign = { managedPolicyArns: [BILLING], inlinePolicy: allow("s3:*"), permissionsBoundary };
    await world.byHand(foreign, { provision: true });
    expect((await world.stack.deploy(world.program)).changes).toEqual({});
    return world;
  }

  test("is healed, and named", async () => {
    const { stack, program, byHand, expectSettled } = await withForeign();
    await byHand({ relayState: "https://example.com" });
    expect((await stack.deploy(program)).warnings).toMatch(/does not declare: .*Billing/);
    await expectSettled(program);
  });

  test("may not lose a limit", async () => {
    const { stack, program, byHand, roles } = await withForeign();
    await byHand({ permissionsBoundary: undefined });
    expect((await stack.up(program)).errors).toContain("lost the permissions boundary");
    expect(roles()[0]).toMatchObject({ permissionsBoundary });
  });

  test("is forgotten once they were seen without it", async () => {
    const { stack, program, byHand } = await withForeign();
    await byHand({ managedPolicyArns: [] }, { provision: true });
    await stack.deploy(program);
    await byHand({ managedPolicyArns: [BILLING] });
    expect((await stack.up(program)).errors).toContain(STOP);
  });
});

describe.each([1, 2])("a policy that the stack has revoked, and that comes back by hand after %d runs", (runs) => {
  test.each<[string, Program, Program, object]>([
    ["an attachment", { it: declare.managed(ADMIN) }, {}, { managedPolicyArns: [ADMIN] }],
    ["a reference", { it: declare.customer("guard") }, {}, { customerManagedPolicyReferences: [guard] }],
    [
      "a list",
      { it: declare.managedExclusive([ADMIN]) },
      { it: declare.managedExclusive([]) },
      { managedPolicyArns: [ADMIN] },
    ],
    ["an inline policy", { it: declare.inline(allow("*")) }, {}, { inlinePolicy: allow("*") }],
  ])("is not spread: %s", async (_, from, to, edit) => {
    const { stack, base, byHand, roles } = await deployed(from);
    for (let run = 0; run < runs; run++) await stack.deploy({ ...base, ...to });
    await byHand(edit);
    for (let run = 0; run < 2; run++) expect((await stack.up({ ...base, ...to })).ok).toBe(false);
    for (const role of roles()) expect(role).not.toMatchObject(edit);
  });
});

test("a dropped policy whose delete a failure skipped does not stop the next run", async () => {
  const { stack, organization, base, accounts, roles } = await deployed({ admin: declare.managed(ADMIN) });
  const next = { ...base, set: declare.set({ sessionDuration: "PT2H" }), late: declare.customer("late") };
  expect((await stack.up(next)).ok).toBe(false);
  organization.createPolicy(accounts, "late");
  await stack.deploy(next);
  expect(roles()[0]!.managedPolicyArns).toEqual([]);
});

test.each([
  ["a retained attachment", declare.managed(ADMIN, {}, { retainOnDelete: true })],
  ["an exclusive list", declare.managedExclusive([ADMIN])],
])("the policy that %s leaves on the set does not stop healing", async (_, it) => {
  const { stack, base, byHand, expectSettled } = await deployed({ it });
  for (let run = 0; run < 3; run++) {
    await byHand({ relayState: `https://example.com/${run}` });
    await stack.deploy(base);
  }
  await expectSettled(base);
});

const late = (arn: string) => declare.managed("", { managedPolicyArn: new ForeignOutput(arn, 1000) });

test.each([
  ["an inline policy", declare.inline(deny), declare.inline(allow("s3:*"))],
  ["a boundary", declare.boundary(permissionsBoundary), declare.boundary({ managedPolicyArn: BILLING })],
  ["a list", declare.customerExclusive("guard"), declare.customerExclusive("audit")],
  ["a late attachment", late(READ_ONLY), late(BILLING)],
])("a change of %s that failed twice is not taken for one by hand when it is reverted", async (_, from, to) => {
  const { stack, center, accounts, program, roles, before, expectSettled } = await deployed({ it: from });
  center.breakAccount(accounts[0], "Broken");
  for (let run = 0; run < 2; run++) expect((await stack.up({ ...program, it: to })).errors).toContain("Broken");
  center.fixAccount(accounts[0]);
  await stack.deploy(program);
  expect(roles()).toMatchObject(before);
  await stack.deploy(program);
  await expectSettled(program);
});

test("two new references do not wait for each other on a set that has gone stale since its check", async () => {
  const { stack, aws, center, organization, accounts, base, roles, expectSettled } = await deployed();
  organization.createPolicy(accounts, "audit");
  const set = declare.set({ tags: { stage: "green" } });
  const next = { ...base, set, guard: declare.customer("guard"), audit: declare.customer("audit") };
  aws.faults.add({ operation: "AttachCustomerManagedPolicyReferenceToPermissionSet", kind: DENIED, times: 2 });
  expect((await stack.up(next)).ok).toBe(false);
  center.editSet("Team", { relayState: "https://example.com" });
  await stack.deploy(next);
  expect(roles()[0]!.customerManagedPolicyReferences).toHaveLength(2);
  await expectSettled(next);
});

test("a reference that was detached by hand stays in the role while a boundary's failure keeps it off the set", async () => {
  const set = declare.set({ permissionsBoundary });
  const { stack, aws, program, byHand, roles, before } = await deployed({ set, customer: declare.customer("guard") });
  await byHand({ customerManagedPolicyReferences: [] });
  expect((await stack.up(program)).errors).toContain(STOP);
  const boundary = { ...declare.boundary(permissionsBoundary), deletedWith: "set" };
  aws.faults.add({ operation: "PutPermissionsBoundaryToPermissionSet", kind: DENIED });
  stack.parallel = 1;
  const { errors } = await stack.up({ boundary, ...program, set: declare.set() }, { continueOnError: true });
  expect(errors).toContain("Attaching the permissions boundary has failed");
  expect(roles()).toMatchObject(before);
});

test.each([
  ["grant", allow("s3:*"), allow("ec2:*")],
  ["`Deny`", deny, deny.replace("iam", "kms")],
])("a %s that changes as it moves from the set to an attachment is no change by hand", async (_, old, policy) => {
  const set = declare.set({ inlinePolicy: old, permissionsBoundary });
  const { stack, center, accounts, base, roles, expectSettled } = await deployed({ set });
  const next = { ...base, boundary: declare.boundary(permissionsBoundary), inline: declare.inline(policy) };
  center.breakAccount(accounts[0], "Broken");
  for (let run = 0; run < 2; run++) expect((await stack.up(next)).errors).toContain("Broken");
  center.fixAccount(accounts[0]);
  await stack.deploy(next);
  expect(roles()[0]).toMatchObject({ inlinePolicy: policy, permissionsBoundary });
  await expectSettled(next);
});

describe("the set's inline policy that an attachment has replaced", () => {
  async function moved(old: string, policy: string, secret: string[] = []) {
    const world = await deployed({ set: { ...declare.set({ inlinePolicy: old }), secret } });
    const next = { ...world.base, inline: declare.inline(policy) };
    await world.stack.deploy(next);
    await world.clock.sleep(5000);
    return { ...world, next };
  }

  test("is not spread when it comes back by hand", async () => {
    const { stack, next, byHand, roles } = await moved(allow("*"), allow("s3:*"));
    await byHand({ inlinePolicy: allow("*") });
    expect((await stack.up(next)).errors).toContain(STOP);
    expect((await stack.up({ ...next, it: declare.managed(BILLING) }, { target: "it" })).errors).toContain(STOP);
    expect(roles()[0]!.inlinePolicy).toBe(allow("s3:*"));
  });

  test("is not missed when the attachment is dropped", async () => {
    const { stack, base, byHand, roles } = await moved(deny, deny.replace("iam", "kms"));
    await byHand({ relayState: "https://example.com" });
    await stack.deploy(base);
    expect(roles()[0]!.inlinePolicy).toBeUndefined();
  });

  test.each([
    [[], 1],
    [["inlinePolicy"], 0],
  ])("is in the record unless it was secret: %j", async (secret, times) => {
    const { stack } = await moved(allow("*"), allow("s3:*"), secret);
    const { declared } = stack.find("set").inputs.__converge.policies;
    expect(declared.filter((entry: string) => entry.endsWith(digestOf(allow("*"))))).toHaveLength(times);
  });
});

test.each<[string, Program]>([
  ["argument", { set: declare.set({ permissionsBoundary }) }],
  ["attachment", { boundary: declare.boundary(permissionsBoundary) }],
])("a `Deny` stays under --continue-on-error if the boundary %s that was to follow it fails", async (_, next) => {
  const { stack, aws, base, roles, before } = await deployed({ inline: declare.inline(deny) });
  aws.faults.add({ operation: "PutPermissionsBoundaryToPermissionSet", kind: DENIED });
  expect((await stack.up({ ...base, ...next }, { continueOnError: true })).ok).toBe(false);
  expect(roles()).toMatchObject(before);
  await stack.deploy({ ...base, ...next });
  expect(roles()[0]).toMatchObject({ permissionsBoundary, inlinePolicy: undefined });
});

test("a preview shows the policy that a list drops once another resource has undone a change by hand", async () => {
  const { stack, program, byHand, roles } = await deployed({
    ...AS_RESOURCES,
    managed: declare.managedExclusive([BILLING]),
  });
  await byHand({ permissionsBoundary: undefined });
  const next = { ...program, managed: declare.managedExclusive([]) };
  expect((await stack.preview(next, { refresh: true })).warnings).toContain(`- the managed policy ${BILLING}`);
  await stack.deploy(next, { refresh: true });
  expect(roles()[0]).toMatchObject({ managedPolicyArns: [], permissionsBoundary });
});

test("a dropped policy and a dropped limit hold up nothing, however many runs fail first", async () => {
  const { stack, center, base, accounts, byHand, roles } = await deployed({
    ...AS_SECRETS,
    managed: declare.managed(ADMIN),
  });
  await byHand({ relayState: "https://example.com" });
  center.breakAccount(accounts[0], "Broken");
  for (let run = 0; run < 5; run++) expect((await stack.up(base)).errors).toContain("Broken");
  center.fixAccount(accounts[0]);
  await stack.deploy(base);
  expect(roles()[0]).toMatchObject({ managedPolicyArns: [], inlinePolicy: undefined, permissionsBoundary: undefined });
});

test("a set that changes beside a lost boundary prints the command that restores it first", async () => {
  const { stack, program, byHand, roles } = await deployed(AS_RESOURCES);
  await byHand({ permissionsBoundary: undefined });
  const longer = { ...program, set: declare.set({ sessionDuration: "PT2H" }) };
  expect((await stack.up(longer)).errors).toContain("`pulumi up --refresh --target '**::boundary'`");
  await stack.deploy(longer, { refresh: true, target: "boundary" });
  await stack.deploy(longer);
  expect(roles()[0]).toMatchObject({ permissionsBoundary, sessionDuration: "PT2H" });
});

test("a set that lost all its limits together is restored by a refresh, and no role is ever without one", async () => {
  const { stack, aws, program, byHand, roles, before, expectSettled } = await deployed(AS_RESOURCES);
  await byHand({ permissionsBoundary: undefined, inlinePolicy: undefined, customerManagedPolicyReferences: [] });
  await stack.deploy(program, { refresh: true });
  const sent = aws.writes().map(({ operation }) => operation);
  expect(sent.indexOf("ProvisionPermissionSet")).toBe(3);
  expect(roles()).toMatchObject(before);
  await expectSettled(program);
});

test("a failed delete of several limits is reverted by the refresh that its error asks for", async () => {
  const { stack, center, accounts, base, program, roles, before, expectSettled } = await deployed(AS_RESOURCES);
  center.breakAccount(accounts[0], "Broken");
  expect((await stack.up(base)).errors).toContain("restore it in the program and run `pulumi up --refresh`");
  center.fixAccount(accounts[0]);
  await stack.deploy(program, { refresh: true });
  expect(roles()).toMatchObject(before);
  await expectSettled(program);
});

describe("under `--target`", () => {
  test.each<[string, object]>([
    ["gained the managed policy", { managedPolicyArns: [READ_ONLY, ADMIN] }],
    ["lost the permissions boundary", { permissionsBoundary: undefined }],
    ["lost the inline policy", { inlinePolicy: undefined }],
  ])("a set that %s is neither provisioned nor given a new role", async (what, edit) => {
    const { stack, organization, group, base, byHand, written } = await deployed({
      set: declare.set({ permissionsBoundary }),
    });
    const program = { ...base, set: declare.set({ permissionsBoundary }), inline: declare.inline(deny) };
    await stack.deploy({ ...program, managed: declare.managed(READ_ONLY) });
    await byHand(edit);
    for (const it of [declare.managed(BILLING), declare.assignment(group, organization.addAccount())]) {
      const next = { ...program, managed: declare.managed(READ_ONLY), it };
      expect((await stack.up(next, { target: "it" })).errors).toContain(what);
    }
    expect(written()).toEqual([]);
  });

  test.each<[string, object]>([
    ["lost the permissions boundary", { permissionsBoundary: undefined }],
    ["lost the inline policy", { inlinePolicy: undefined }],
    ['lost the customer managed policy "guard"', { customerManagedPolicyReferences: [] }],
  ])("a set that %s after its update had failed is given no new role", async (what, edit) => {
    const { stack, center, accounts, organization, group, program, byHand, written } = await deployed(AS_ARGUMENTS);
    await byHand({ relayState: "https://example.com" });
    center.breakAccount(accounts[0], "Broken");
    expect((await stack.up(program)).errors).toContain("Broken");
    center.fixAccount(accounts[0]);
    await byHand(edit);
    const it = declare.assignment(group, organization.addAccount());
    expect((await stack.up({ ...program, it }, { target: "it" })).errors).toContain(what);
    expect(written()).toEqual([]);
  });

  test("a boundary that changes does not spread the loss of a reference", async () => {
    const { stack, program, byHand, roles, before } = await deployed(AS_RESOURCES);
    await byHand({ customerManagedPolicyReferences: [] });
    const next = { ...program, boundary: declare.boundary({ managedPolicyArn: BILLING }) };
    for (const target of ["boundary", "boundary", undefined])
      expect((await stack.up(next, { target })).errors).toContain("guard");
    expect(roles()).toMatchObject(before);
    await stack.up(next, { refresh: true, target: "customer" });
    await stack.deploy(next);
    expect(roles()[0]).toMatchObject({
      customerManagedPolicyReferences: [guard],
      permissionsBoundary: { managedPolicyArn: BILLING },
    });
  });

  test("a limit that a failed update has dropped stops nothing", async () => {
    const { stack, center, accounts, base, roles } = await deployed({ set: declare.set({ inlinePolicy: deny }) });
    center.breakAccount(accounts[0], "Broken");
    expect((await stack.up(base)).errors).toContain("Broken");
    center.fixAccount(accounts[0]);
    await stack.deploy({ ...base, it: declare.managed(BILLING) }, { target: "it" });
    expect(roles()[0]).toMatchObject({ managedPolicyArns: [BILLING], inlinePolicy: undefined });
  });

  test("a policy that was dropped since the set's last write is not spread when it comes back", async () => {
    const { stack, base, byHand } = await deployed({ admin: declare.managed(ADMIN) });
    await stack.deploy(base);
    await byHand({ managedPolicyArns: [ADMIN] });
    expect((await stack.up({ ...base, it: declare.managed(BILLING) }, { target: "it" })).errors).toContain(STOP);
  });

  test("the set does not leave a policy of its own to an attachment that never comes", async () => {
    const it = declare.inline(allow("s3:*"));
    const { stack, program, byHand } = await deployed({ set: declare.set({ managedPolicyArns: [] }), it });
    await byHand({ managedPolicyArns: [BILLING], inlinePolicy: allow("*") });
    const set = declare.set({ managedPolicyArns: [BILLING] });
    expect((await stack.up({ ...program, set }, { target: "set" })).errors).toContain(STOP);
  });

  test("the set's own policies, and those of newer attachments, stop nothing", async () => {
    const set = declare.set({ inlinePolicy: deny, permissionsBoundary });
    const { stack, program, byHand, roles } = await deployed({ set });
    const next = { ...program, customer: declare.customer("guard") };
    await stack.deploy(next);
    await byHand({ relayState: "https://example.com" });
    await stack.deploy({ ...next, it: declare.managed(BILLING) }, { target: "it" });
    expect(roles()[0]!.managedPolicyArns).toEqual([BILLING]);
  });
});

describe.each<[string, Declaration, object]>([
  [
    "secret",
    { ...declare.managed(READ_ONLY), secret: ["managedPolicyArn"] },
    { managedPolicyArns: [READ_ONLY, ADMIN] },
  ],
  ["late", late(READ_ONLY), { managedPolicyArns: [READ_ONLY, ADMIN] }],
  ["secret inline", AS_SECRETS.inline, { inlinePolicy: allow("*") }],
  ["secret `Deny`", AS_SECRETS.inline, { inlinePolicy: undefined }],
  [
    "secret customer",
    { ...declare.customer("guard"), secret: ["customerManagedPolicyReference"] },
    { customerManagedPolicyReferences: [] },
  ],
  ["new customer", declare.customer("guard"), { customerManagedPolicyReferences: [] }],
])("beside a %s attachment", (_, it, edit) => {
  const set = declare.set({ sessionDuration: "PT2H" });

  test("a change of the set does not spread a change by hand", async () => {
    const { stack, program, byHand, roles, before } = await deployed({ it });
    await byHand(edit);
    expect((await stack.up({ ...program, set })).errors).toContain("--refresh --target '**::it'`");
    expect(roles()).toMatchObject(before);
  });

  test("a change of the set that has failed is made by the next run", async () => {
    const { stack, center, accounts, program, roles, expectSettled } = await deployed({ it });
    center.breakAccount(accounts[0], "Broken");
    for (let run = 0; run < 2; run++) expect((await stack.up({ ...program, set })).errors).toContain("Broken");
    center.fixAccount(accounts[0]);
    await stack.deploy({ ...program, set });
    expect(roles()[0]!.sessionDuration).toBe("PT2H");
    await expectSettled({ ...program, set });
  });

  test("the command in the error lets a change of the set through, if the doubt was for nothing", async () => {
    const { stack, program, byHand, roles } = await deployed({ it });
    await byHand({ relayState: "https://example.com" });
    await stack.deploy({ ...program, set }, { refresh: true, target: "it" });
    await stack.deploy({ ...program, set });
    expect(roles()[0]!.sessionDuration).toBe("PT2H");
  });
});

test("a secret attachment that was dropped does not excuse a policy that is attached by hand", async () => {
  const it = { ...declare.managed(READ_ONLY), secret: ["managedPolicyArn"] };
  const { stack, base, byHand } = await deployed({ it });
  await stack.deploy(base);
  await byHand({ managedPolicyArns: [ADMIN] });
  expect((await stack.up(base)).errors).toContain(STOP);
});

describe("an inline policy and a boundary that move from the set to attachments", () => {
  const from = { set: declare.set({ inlinePolicy: allow("s3:*"), permissionsBoundary }) };
  const to = { inline: declare.inline(allow("ec2:*")), boundary: declare.boundary(permissionsBoundary) };

  test("overwrite a change by hand before anything is provisioned", async () => {
    const { stack, aws, base, byHand, roles, expectSettled } = await deployed(from);
    await byHand({ inlinePolicy: allow("*") });
    await stack.deploy({ ...base, ...to });
    const sent = aws.writes().map(({ operation }) => operation);
    expect(sent.indexOf("ProvisionPermissionSet")).toBeGreaterThan(sent.indexOf("PutInlinePolicyToPermissionSet"));
    expect(roles()[0]!.inlinePolicy).toBe(allow("ec2:*"));
    await expectSettled({ ...base, ...to });
  });

  test("are not taken for a change by hand when the set changes too", async () => {
    const { stack, base, byHand, roles } = await deployed(from);
    await byHand({ relayState: "https://example.com" });
    await stack.deploy({ ...base, ...to, set: declare.set({ sessionDuration: "PT2H" }) });
    expect(roles()[0]).toMatchObject({ inlinePolicy: allow("ec2:*"), sessionDuration: "PT2H" });
  });
});

test("a refresh that gets one empty answer about the inline policy still undoes a change by hand", async () => {
  const { stack, aws, program, byHand, roles } = await deployed({
    it: declare.inline(deny),
    push: declare.provisioning(),
  });
  await byHand({ inlinePolicy: allow("*") });
  aws.faults.add({ operation: "GetInlinePolicyForPermissionSet", kind: "empty" });
  await stack.deploy(program, { refresh: true });
  expect(roles()[0]!.inlinePolicy).toBe(deny);
});

test("an answer that leaves out the stale accounts does not let a change of the set spread one by hand", async () => {
  const { stack, aws, base, byHand, written } = await deployed();
  await byHand({ managedPolicyArns: [ADMIN] });
  const match = (input: any) => input.ProvisioningStatus === "LATEST_PERMISSION_SET_NOT_PROVISIONED";
  aws.faults.add({ match, kind: "empty", times: Infinity });
  expect((await stack.up({ ...base, set: declare.set({ sessionDuration: "PT2H" }) })).errors).toContain(STOP);
  expect(written()).toEqual([]);
});

test("`--continue-on-error` does not let a delete push what has stopped the set's change of the same kind", async () => {
  const { stack, base, byHand, roles } = await deployed({ set: declare.set({ managedPolicyArns: [READ_ONLY] }) });
  const both = {
    set: declare.set({ managedPolicyArns: [READ_ONLY] }),
    it: declare.managed(READ_ONLY, { adoptExisting: true }),
  };
  await stack.deploy({ ...base, ...both });
  await byHand({ managedPolicyArns: [READ_ONLY, ADMIN] });
  const { errors } = await stack.up(
    { ...base, set: declare.set({ managedPolicyArns: [] }) },
    { continueOnError: true },
  );
  expect([errors.includes(STOP), roles()[0]!.managedPolicyArns]).toEqual([true, [READ_ONLY]]);
});

test("a reference that a late list has lost is not pushed by another attachment", async () => {
  const references = [{ name: new ForeignOutput("guard", 1000) }];
  const it = declare.customerExclusive();
  it.args.customerManagedPolicyReferences = references;
  const { stack, program, byHand, roles, before } = await deployed({ it });
  await byHand({ customerManagedPolicyReferences: [] });
  expect((await stack.up({ set: declare.set(), other: declare.managed(BILLING), ...program })).errors).toContain(STOP);
  expect(roles()).toMatchObject(before);
});

test("a set that gets a boundary does not push the loss of a reference, however often it runs", async () => {
  const { stack, program, byHand, written } = await deployed({ it: declare.customer("guard") });
  await byHand({ customerManagedPolicyReferences: [] });
  const bounded = { ...program, set: declare.set({ permissionsBoundary }) };
  for (let run = 0; run < 2; run++) expect((await stack.up(bounded)).ok).toBe(false);
  expect(written()).toEqual([]);
});

test("an inline policy that is no longer secret does not excuse a change by hand", async () => {
  const { stack, base, byHand, written } = await deployed({ it: AS_SECRETS.inline });
  await byHand({ inlinePolicy: allow("*") });
  expect((await stack.up({ ...base, it: declare.inline(deny) })).errors).toContain(STOP);
  expect(written()).toEqual([]);
});

test("an attachment does not push the loss of a reference that the set has just left to it", async () => {
  const it = declare.customer("guard");
  it.args.adoptExisting = true;
  const { stack, base, byHand, written } = await deployed({
    set: declare.set({ customerManagedPolicyReferences: [guard] }),
    it,
  });
  await byHand({ customerManagedPolicyReferences: [] });
  expect([(await stack.up({ ...base, it })).errors.includes(STOP), written()]).toEqual([true, []]);
});

test("one answer that leaves out a stale set's policies does not let them be pushed", async () => {
  const { stack, aws, base, byHand } = await deployed();
  await byHand({ managedPolicyArns: [ADMIN] });
  aws.faults.add({ operation: "ListManagedPoliciesInPermissionSet", kind: "empty" });
  expect((await stack.up(base)).errors).toContain(STOP);
});

test("a policy that a set revoked as it left others to an attachment is not spread when it comes back", async () => {
  const { stack, base, byHand } = await deployed({ set: declare.set({ managedPolicyArns: [READ_ONLY, ADMIN] }) });
  const next = { ...base, it: declare.managed(READ_ONLY) };
  await stack.deploy(next);
  expect(JSON.stringify(stack.outputs("set").__state)).not.toContain(ADMIN);
  await byHand({ managedPolicyArns: [READ_ONLY, ADMIN] });
  expect((await stack.up(next)).errors).toContain(STOP);
});

test("a secret attachment that has failed does not keep the set from dropping a broken reference", async () => {
  const secret = (action: string) => declare.inline(allow(action), { secret: ["inlinePolicy"] });
  const referring = (...names: string[]) =>
    declare.set({ customerManagedPolicyReferences: names.map((name) => ({ name })) });
  const { stack, base, organization, accounts, roles } = await deployed({
    set: referring("audit"),
    it: secret("s3:*"),
  });
  organization.deletePolicy(accounts[0], "audit");
  expect((await stack.up({ ...base, set: referring("audit"), it: secret("ec2:*") })).ok).toBe(false);
  await stack.deploy({ ...base, set: referring(), it: secret("ec2:*") });
  expect(roles()[0]).toMatchObject({ inlinePolicy: allow("ec2:*"), customerManagedPolicyReferences: [] });
});

test("a stop in doubt does not name what may be in a secret list", async () => {
  const it = { ...declare.managedExclusive([BILLING]), secret: ["managedPolicyArns"] };
  const { stack, program, byHand } = await deployed({ it });
  await byHand({ relayState: "https://example.com" });
  const { errors } = await stack.up({ ...program, set: declare.set({ sessionDuration: "PT2H" }) });
  expect([errors.includes('Only "it" can tell'), errors.includes("Billing")]).toEqual([true, false]);
});

test("with `heal: false`, dropping a `Provisioning` that has failed pushes nothing", async () => {
  const { stack, base, center, accounts, byHand, roles } = await deployed();
  stack.settings.heal = false;
  await byHand({ managedPolicyArns: [ADMIN] });
  for (const id of accounts) center.breakAccount(id, "Broken");
  expect((await stack.up({ ...base, push: declare.provisioning() })).ok).toBe(false);
  for (const id of accounts) center.fixAccount(id);
  await stack.deploy(base);
  expect(roles()[0]!.managedPolicyArns).toEqual([]);
});

test("a set that leaves its references to a late attachment does not push one that was added by hand", async () => {
  const reference = { name: new ForeignOutput("guard", 1000) };
  const { stack, base, byHand, roles, before } = await deployed({
    set: declare.set({ customerManagedPolicyReferences: [reference] }),
  });
  await byHand({ customerManagedPolicyReferences: [guard, { name: "audit", path: "/" }] });
  const it = declare.customer("guard");
  it.args.customerManagedPolicyReference = reference;
  expect((await stack.up({ ...base, it })).ok).toBe(false);
  expect(roles()).toMatchObject(before);
});

test("a set that leaves healing to an attachment, and has a tag to write, needs no second update", async () => {
  const { stack, program, byHand, expectSettled } = await deployed({ it: declare.inline(deny) });
  await byHand({ inlinePolicy: allow("*") });
  const tagged = { ...program, set: declare.set({ tags: { a: "b" }, tagsAll: { a: "b" } }) };
  await stack.deploy(tagged, { refresh: true });
  await expectSettled(tagged);
});

describe("without a record", () => {
  test("old state is healed, and has a record from the first run that finds the accounts current", async () => {
    const { stack, program, byHand } = await deployed();
    delete stack.find("set")!.inputs.__converge.policies;
    await byHand({ managedPolicyArns: [BILLING] });
    expect((await stack.deploy(program)).warnings).toMatch(/does not declare: .*Billing/);
    await stack.deploy(program);
    await byHand({ managedPolicyArns: [BILLING, ADMIN] });
    expect((await stack.up(program)).errors).toContain(`it gained the managed policy ${ADMIN}.`);
  });

  test("a set that was made elsewhere gets one with its attachments", async () => {
    const { stack, center, accounts, group } = await start();
    const permissionSetArn = center.createSet("Team");
    center.editSet("Team", { managedPolicyArns: [BILLING] });
    center.assign("Team", accounts, group);
    const program = { it: declare.managed(READ_ONLY, { permissionSetArn }) };
    await stack.deploy(program);
    center.editSet("Team", { managedPolicyArns: [BILLING, READ_ONLY, ADMIN] });
    expect((await stack.up(program)).errors).toContain(`it gained the managed policy ${ADMIN}.`);
  });
});

describe("the record", () => {
  test("is as it was when only the set's arguments change", async () => {
    const { stack, program } = await deployed(AS_ARGUMENTS);
    const { __converge } = stack.find("set")!.inputs;
    const changed = { ...program, set: declare.set({ managedPolicyArns: [BILLING], inlinePolicy: allow("s3:*") }) };
    for (let run = 0; run < 2; run++) await stack.deploy(changed);
    expect(stack.find("set")!.inputs.__converge).toEqual(__converge);
  });

  test("holds the set's ARN in a large instance, so that its name is looked up once", async () => {
    const { stack, center, aws, program } = await deployed();
    for (let index = 0; index < 25; index++) center.createSet(`Other${index}`);
    await stack.deploy(program);
    aws.clearCalls();
    await stack.deploy(program);
    const described = aws.callsTo("DescribePermissionSet").map(({ input }) => input.PermissionSetArn);
    expect(new Set(described)).toEqual(new Set([center.set("Team").arn]));
  });
});

test.each([
  ["that fails stops the run", "500", false],
  ["that IAM denies only warns", DENIED, true],
] as const)("a read of a stale set's policies %s", async (_, kind, ok) => {
  const { stack, aws, program, byHand, written } = await deployed();
  await byHand({ relayState: "https://example.com" });
  aws.faults.add({ operation: "ListManagedPoliciesInPermissionSet", kind, times: Infinity });
  expect([(await stack.up(program)).ok, written().length > 0]).toEqual([ok, ok]);
});

describe("nothing stays, or goes, in silence", () => {
  test("a destroy leaves another's policy on, and names the limit that is gone and who has the set", async () => {
    const { stack, center, aws, accounts, byHand } = await deployed({ limit: declare.customer("guard") });
    await byHand({ managedPolicyArns: [ADMIN] }, { provision: true });
    center.assign("Team", accounts[0], aws.directory.addUser("stranger"));
    expect((await stack.destroy()).errors).toMatch(/assigned there to user stranger.*\n.*no longer has .*"guard"/);
    expect(center.role("Team", accounts[0])!.managedPolicyArns).toEqual([ADMIN]);
  });

  describe.each(["single", "bulk"])("a %s assignment's principal changes", (form) => {
    async function arrange() {
      const world = await start();
      const { aws, accounts, center } = world;
      const to = (id: string): Program => ({
        set: declare.set(),
        access:
          form === "single"
            ? declare.assignment(id, accounts[0])
            : declare.assignments({ principals: [{ type: "GROUP", id }], accountIds: [accounts[0]] }),
      });
      const holders = () => center.assignments("Team").map(({ principalId }) => principalId);
      return { ...world, to, holders, next: aws.directory.addGroup("Next") };
    }

    test.each([0, 1, 4])(
      "or the run is red, %d runs after dropping a reference that is back and broken",
      async (runs) => {
        const { stack, center, organization, accounts, group, next, to, holders } = await arrange();
        await stack.deploy({ ...to(group), reference: declare.customer("audit") });
        for (let run = 0; run <= runs; run++) await stack.deploy(to(group));
        organization.deletePolicy(accounts[0], "audit");
        center.editSet("Team", { customerManagedPolicyReferences: [{ name: "audit", path: "/" }] });
        const { ok } = await stack.up(to(next));
        expect([ok, holders()]).toEqual([false, [group]]);
      },
    );

    test("and the role is kept, if `--continue-on-error` deletes before the successor is made", async () => {
      const { stack, center, roles, group, next, to, holders } = await arrange();
      await stack.deploy(to(group));
      const { name } = roles()[0]!;
      center.editSet("Team", { managedPolicyArns: [ADMIN] });
      const renamed = { set: declare.set(), successor: to(next).access! };
      expect((await stack.up(renamed, { continueOnError: true })).errors).toContain("so that the role does");
      center.editSet("Team", { managedPolicyArns: [] });
      await stack.deploy(renamed);
      expect([holders(), roles()[0]!.name]).toEqual([[next], name]);
    });

    test("and the role is kept, while a broken reference is dropped", async () => {
      const { stack, roles, group, next, to, holders } = await arrange();
      await stack.deploy(to(group));
      const { name } = roles()[0]!;
      expect((await stack.up({ ...to(group), reference: declare.customer("typo") })).ok).toBe(false);
      await stack.deploy(to(next));
      expect([holders(), roles()[0]!.name]).toEqual([[next], name]);
    });
  });

  test("a revocation that a stale account holds up is made by the command in the error", async () => {
    const { stack, center, accounts, group } = await start();
    const inAccounts = (accountIds: string[]) => ({
      set: declare.set(),
      access: declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds }),
    });
    await stack.deploy(inAccounts(accounts));
    center.editSet("Team", { relayState: "https://example.com" });
    center.breakAccount(accounts[0], "Broken");
    const fewer = inAccounts(accounts.slice(0, 2));
    expect((await stack.up(fewer)).errors).toContain("`pulumi up --target '**:AccountAssignments::access'`");
    await stack.deploy(fewer, { target: "access" });
    expect(center.assignments("Team").map(({ accountId }) => accountId)).toEqual(accounts.slice(0, 2));
  });

  test.each([
    ["managedPolicyArns", declare.managed(ADMIN)],
    ["inlinePolicy", declare.inline(allow("*"), { secret: ["inlinePolicy"] })],
  ] as const)("the %s that `deletedWith` skips after a failed rename is detached", async (field, attachment) => {
    const it = { ...attachment, deletedWith: "set" };
    const { stack, center, aws, accounts, base, program } = await deployed({ it });
    const set = declare.set({ name: "Team2" });
    aws.faults.add({ operation: "DeleteAccountAssignment", kind: DENIED });
    expect((await stack.up({ ...program, set })).ok).toBe(false);
    expect(center.set("Team2")[field]).toEqual(center.set("Team")[field]);
    await stack.deploy({ ...base, set });
    expect(center.role("Team2", accounts[0])![field] ?? []).toEqual([]);
    expect((await stack.preview({ ...base, set })).changes).toEqual({});
  });

  test.each([
    ["managedPolicyArns", { ...declare.managed(ADMIN), secret: ["managedPolicyArn"] }],
    ["customerManagedPolicyReferences", { ...declare.customer("guard"), secret: ["customerManagedPolicyReference"] }],
  ] as const)("a secret one of the %s that `deletedWith` would skip stops the run by name", async (field, given) => {
    const it = { ...given, secret: [...given.secret], deletedWith: "set" };
    const { stack, center, aws, accounts, base, program } = await deployed({ it });
    const set = declare.set({ name: "Team2" });
    aws.faults.add({ operation: "DeleteAccountAssignment", kind: DENIED });
    expect((await stack.up({ ...program, set })).ok).toBe(false);
    for (let run = 0; run < 2; run++) {
      const { errors } = await stack.up({ ...base, set });
      expect(errors).toContain('The program has dropped "it"');
      expect(errors).not.toMatch(/guard|Administrator/);
    }
    await stack.deploy({ ...program, set });
    await stack.deploy({ ...base, set });
    expect(center.role("Team2", accounts[0])![field]).toEqual([]);
  });

  test.each([
    [1, 0],
    [Infinity, 1],
  ])("a create marker that %d denials leave is tried again, in one update", async (times, left) => {
    const { stack, center, aws, base } = await start();
    aws.faults.add({ operation: "UntagResource", kind: DENIED, times });
    await stack.deploy(base);
    expect((await stack.deploy(base)).changes).toEqual({ set: "update" });
    expect(Object.keys(center.set("Team").tags)).toHaveLength(left);
    expect((await stack.preview(base)).changes).toEqual({});
  });
});

test.each<[string, object, object, (args: object) => Program]>([
  ["a setting", { sessionDuration: "PT1H" }, { sessionDuration: "PT2H" }, (args) => ({ set: declare.set(args) })],
  ["a new policy", { managedPolicyArns: [] }, { managedPolicyArns: [ADMIN] }, (args) => ({ set: declare.set(args) })],
  [
    "a dropped policy",
    { managedPolicyArns: [ADMIN] },
    { managedPolicyArns: [] },
    (args) => ({ it: declare.managedExclusive([], args) }),
  ],
  [
    "an inline policy",
    { inlinePolicy: allow("*") },
    { inlinePolicy: allow("s3:*") },
    ({ inlinePolicy }: any) => ({ it: declare.inline(inlinePolicy) }),
  ],
])("%s that a refresh once found in AWS is written if it is no longer there", async (_, from, to, declaring) => {
  const { stack, base, byHand, roles } = await deployed(declaring(from));
  await byHand(to, { provision: true });
  await stack.refresh();
  expect((await stack.preview({ ...base, ...declaring(to) })).changes).toEqual({});
  await byHand(from, { provision: true });
  await stack.deploy({ ...base, ...declaring(to) });
  expect(roles()[0]).toMatchObject(to);
});
