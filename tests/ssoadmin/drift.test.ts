import { LAG } from "../../src/reconcile/time/lag";
import { outputOf, resource, type Program } from "../../tools/model/world";
import { ADMIN, allow, BILLING, declare, furnishedWorlds, READ_ONLY, READINGS, type Furnished } from "./fixture";

const start = furnishedWorlds();

const settings = { description: "Ours", relayState: "https://a.example", sessionDuration: "PT2H", tags: { team: "a" } };
const SHAPES: Record<string, (world: Furnished) => Program> = {
  attachments: ({ base }) => ({
    ...base,
    set: declare.set(settings),
    managed: declare.managed(READ_ONLY),
    customer: declare.customer("audit"),
    inline: declare.inline(allow("s3:*")),
    boundary: declare.boundary({ managedPolicyArn: BILLING }),
  }),
  fields: ({ accounts, group }) => ({
    set: declare.set({
      ...settings,
      managedPolicyArns: [READ_ONLY],
      customerManagedPolicyReferences: [{ name: "audit" }],
      inlinePolicy: allow("s3:*"),
      permissionsBoundary: { managedPolicyArn: BILLING },
    }),
    access: declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds: accounts }),
  }),
  exclusives: ({ base }) => ({
    ...base,
    managed: declare.managedExclusive([READ_ONLY]),
    customer: declare.customerExclusive("audit"),
    provisioning: resource("ssoadmin:Provisioning", { permissionSetArn: outputOf("set", "arn") }),
  }),
};

const guard = { name: "guard", path: "/" };
const audit = { name: "audit", path: "/" };
/** The shapes that own it, the edit, and what the refresh must say. */
const EDITS: [string, object, RegExp][] = [
  ["attachments", { description: "Theirs" }, /description is "Theirs", and was "Ours"/],
  ["attachments", { relayState: undefined }, /relayState is unset/],
  ["attachments", { sessionDuration: "PT12H" }, /sessionDuration is "PT12H"/],
  ["attachments", { tags: { extra: "x" } }, /tags gained extra: "x", lost team: "a"/],
  ["attachments fields exclusives", { managedPolicyArns: [] }, /ReadOnlyAccess/],
  ["fields exclusives", { managedPolicyArns: [READ_ONLY, ADMIN] }, /gained "arn:.*AdministratorAccess"/],
  ["attachments fields exclusives", { customerManagedPolicyReferences: [] }, /"audit"/],
  ["fields exclusives", { customerManagedPolicyReferences: [audit, guard] }, /gained .*"guard"/],
  ["attachments fields", { inlinePolicy: allow("*") }, /inlinePolicy/],
  ["attachments fields", { inlinePolicy: undefined }, /inline ?policy/i],
  ["attachments fields", { permissionsBoundary: { managedPolicyArn: ADMIN } }, /permissionsBoundary gained/],
  ["attachments fields", { permissionsBoundary: undefined }, /boundary/i],
];

describe.each(Object.keys(SHAPES))("with %s", (shape) => {
  async function deployed(options = {}) {
    const world = await start(options);
    const program = SHAPES[shape]!(world);
    await world.stack.deploy(program);
    const snapshot = () => {
      const { arn, revision, ...template } = world.center.set("Team");
      return { template, stale: world.center.staleAccounts("Team"), assignments: world.center.assignments("Team") };
    };
    const wanted = snapshot();
    async function expectRestored(named: RegExp) {
      const refresh = await world.stack.refresh();
      expect(refresh.warnings).toMatch(named);
      expect(refresh.changes).not.toEqual({});
      await world.stack.deploy(program);
      expect(snapshot()).toEqual(wanted);
      expect(await world.stack.refresh()).toEqual(expect.objectContaining({ changes: {}, warnings: "" }));
    }
    return { ...world, program, expectRestored };
  }

  test.each([true, false])("each edit by hand is named and restored (provisioned by hand: %s)", async (provision) => {
    const { center, expectRestored } = await deployed();
    for (const [, edit, named] of EDITS.filter(([shapes]) => shapes.includes(shape))) {
      center.editSet("Team", edit);
      if (provision) center.provision("Team");
      await expectRestored(named);
    }
  });

  test("a removed assignment, and a deleted set, are named and restored", async () => {
    const { center, accounts, group, expectRestored } = await deployed();
    center.unassign("Team", accounts[1], group);
    await expectRestored(new RegExp(accounts[1]));
    center.deleteSet("Team");
    await expectRestored(/permission set "Team" no longer exists/);
  });

  test("a refresh that follows another finds nothing new, and still shows access that is missing", async () => {
    const { stack, center, accounts, group } = await deployed();
    await stack.clock.sleep(LAG.newAssignment);
    center.editSet("Team", { managedPolicyArns: [], sessionDuration: "PT7H" });
    center.provision("Team");
    center.unassign("Team", accounts[1], group);
    expect((await stack.refresh()).changes).not.toEqual({});
    const { changes, warnings } = await stack.refresh();
    // A single assignment that is gone has left the state.
    expect(changes).toEqual(shape === "fields" ? { access: "update" } : {});
    expect(warnings).not.toContain("Changed outside Pulumi");
  });

  test.each(READINGS)("AWS's own spelling is no drift (%s readings)", async (_, readings) => {
    const { stack, center } = await deployed({ readings });
    if (shape !== "exclusives") {
      const inlinePolicy =
        '{\n "Statement": {"Resource": ["*"], "Action": ["s3:*"], "Sid": "", "Effect": "Allow"}, "Version": "2012-10-17"}';
      center.editSet("Team", { sessionDuration: "PT120M", inlinePolicy });
      center.provision("Team");
    }
    expect(await stack.refresh()).toEqual(expect.objectContaining({ changes: {}, warnings: "" }));
  });

  test.each([
    ["a missing KMS key", { type: "ResourceNotFoundException", message: "Not found", Reason: "KMS_NotFoundException" }],
    ["a denial", { type: "AccessDeniedException", message: "" }],
    ["a lasting server error", "500"],
  ] as const)("%s fails a refresh and a destroy, and nothing leaves the state", async (_, kind) => {
    const { stack, aws, program } = await deployed();
    stack.parallel = 32;
    aws.faults.add({ service: "ssoadmin", kind, times: Infinity });
    const { errors } = await stack.refresh();
    for (const name of Object.keys(program)) expect(errors).toContain(`${name}: Could not read`);
    await stack.destroy({ continueOnError: true });
    const writesNothing = shape === "exclusives" ? ["managed", "customer", "provisioning"] : [];
    expect(Object.keys(program).filter((name) => !stack.find(name))).toEqual(writesNothing);
  });
});

test("`ignoreChanges` holds after a refresh, down to one tag", async () => {
  const { stack, center } = await start();
  const ignoring = (args: object) => ({ set: declare.set(args, { ignoreChanges: ["relayState", 'tags["by.ci"]'] }) });
  await stack.deploy(ignoring(settings));
  center.editSet("Team", { relayState: "https://b.example", tags: { team: "a", "by.ci": "7" } });
  expect((await stack.refresh()).changes).toEqual({});
  await stack.deploy(ignoring({ ...settings, sessionDuration: "PT3H", tags: { team: "b" } }));
  expect(center.set("Team")).toMatchObject({
    relayState: "https://b.example",
    sessionDuration: "PT3H",
    tags: { team: "b", "by.ci": "7" },
  });
});

test("without a refresh, a set that was deleted by hand fails the run and says what to do", async () => {
  const { stack, center, base } = await start();
  await stack.deploy(base);
  center.deleteSet("Team");
  expect((await stack.up(base)).errors).toContain("run `pulumi up --refresh`");
  await stack.deploy(base, { refresh: true });
  expect(center.assignments("Team")).toHaveLength(3);
});
