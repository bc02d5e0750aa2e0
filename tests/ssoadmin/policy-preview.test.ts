import { outputOf, resource, type Program } from "../../tools/model/world";
import { ADMIN, allow, BILLING, declare, furnishedWorlds, READ_ONLY } from "./fixture";

const start = furnishedWorlds();
const DENIED = { type: "AccessDeniedException", message: "No" };
const SHAPES = {
  attachment: (...arns: string[]) => Object.fromEntries(arns.map((arn) => [arn, declare.managed(arn)])),
  argument: (...arns: string[]) => ({ set: declare.set({ managedPolicyArns: arns }) }),
  exclusive: (...arns: string[]) => ({ all: declare.managedExclusive(arns) }),
};

describe.each(Object.entries(SHAPES))("a policy in an %s", (_, shape) => {
  test("that was detached by hand is named by each plain run, and comes back only with a refresh", async () => {
    const { stack, center, base, roles } = await start();
    await stack.deploy({ ...base, ...shape(ADMIN) });
    center.editSet("Team", { managedPolicyArns: [] });
    center.provision("Team");
    const named = /`pulumi up --refresh` to restore: [^]*AdministratorAccess/;
    expect(await stack.deploy({ ...base, ...shape(ADMIN) })).toMatchObject({
      changes: {},
      warnings: expect.stringMatching(named),
    });
    const more = { ...base, ...shape(ADMIN, BILLING) };
    for (let run = 0; run < 2; run++) expect((await stack.deploy(more)).warnings).toMatch(named);
    expect(roles()[0]!.managedPolicyArns).toEqual([BILLING]);
    await stack.deploy(more, { refresh: true });
    expect(roles()[0]!.managedPolicyArns.toSorted()).toEqual([ADMIN, BILLING]);
  });

  test("is previewed with whom it reaches", async () => {
    const { stack, base, group } = await start();
    await stack.deploy({ ...base, ...shape(READ_ONLY) });
    expect((await stack.preview({ ...base, ...shape(READ_ONLY, ADMIN) })).warnings).toContain(
      `Permission set "Team" gains administrator rights. That reaches 3 accounts, and in them group Developers (${group}).` +
        `\n  + the managed policy ${ADMIN}`,
    );
  });

  test("is named when `up` takes it away", async () => {
    const { stack, base } = await start();
    await stack.deploy({ ...base, ...shape(ADMIN) });
    expect((await stack.deploy({ ...base, ...shape() })).warnings).toContain(`- the managed policy ${ADMIN}`);
  });

  test("is not forgotten on an answer without a list", async () => {
    const { stack, aws, base, roles } = await start();
    await stack.deploy({ ...base, ...shape(ADMIN) });
    const fault = aws.faults.add({ operation: "ListManagedPoliciesInPermissionSet", kind: "empty", times: Infinity });
    await stack.deploy({ ...base, ...shape() }, { refresh: true });
    expect(fault.fired).toBeGreaterThan(0);
    expect(roles()[0]!.managedPolicyArns).toEqual([]);
  });
});

test("an inline policy's preview lists the actions that come and go, unless it is a secret", async () => {
  const { stack, base } = await start();
  await stack.deploy({ ...base, inline: declare.inline(allow("s3:GetObject")) });
  const { warnings } = await stack.preview({ ...base, inline: declare.inline(allow("iam:*")) });
  expect(warnings).toContain("~ the inline policy: allows iam:* on *; no longer allows s3:GetObject on *");
  const secret = await stack.preview({ ...base, inline: declare.inline(allow("iam:*"), { secret: ["inlinePolicy"] }) });
  expect(secret.warnings).toMatch(/~ the inline policy$/);
  expect(secret.warnings).not.toMatch(/iam:\*|s3:/);
});

describe("a policy that is taken over", () => {
  const [old, next, adoptExisting] = [allow("kms:Decrypt"), allow("s3:GetObject"), true];
  const secret = { secret: ["inlinePolicy"] };
  const successor = (set: Program[string]) => {
    const it = declare.inline(next);
    return { set, successor: { ...it, args: { ...it.args, adoptExisting } } };
  };
  const TAKERS: [string, Program][] = [
    ["the set, which wants none", { set: declare.set({ inlinePolicy: false }) }],
    ["the set", { set: declare.set({ inlinePolicy: next, adoptExisting }) }],
    ["another attachment", successor(declare.set())],
  ];

  test.each(TAKERS)("from a secret attachment is not quoted by %s", async (_, taker) => {
    const { stack, base, roles } = await start();
    await stack.deploy({ ...base, inline: declare.inline(old, secret) });
    const previewed = await stack.preview({ ...base, ...taker });
    expect(previewed.warnings).toMatch(/may get wider[^]*[~-] the inline policy$/m);
    expect(JSON.stringify([previewed, await stack.deploy({ ...base, ...taker })])).not.toContain("kms:");
    expect(JSON.stringify(roles())).not.toContain("kms:");
  });

  test.each(TAKERS)("from a plain attachment is quoted by %s", async (_, taker) => {
    const { stack, base } = await start();
    await stack.deploy({ ...base, inline: declare.inline(old) });
    expect((await stack.preview({ ...base, ...taker })).warnings).toContain("no longer allows kms:Decrypt");
  });

  test("is not quoted after runs that failed", async () => {
    const { stack, aws, base } = await start();
    await stack.deploy({ ...base, inline: declare.inline(old, secret) });
    aws.faults.add({ operation: "DeleteInlinePolicyFromPermissionSet", kind: DENIED, times: Infinity });
    const program = { ...base, set: declare.set({ inlinePolicy: false }) };
    for (let run = 0; run < 3; run++) {
      const { errors, warnings, notices } = await stack.up(program);
      expect(errors).toContain("DeleteInlinePolicyFromPermissionSet");
      expect([errors, warnings, notices, (await stack.preview(program)).warnings].join()).not.toContain("kms:");
    }
  });

  test("is not quoted by a set under a new logical name", async () => {
    const { stack } = await start();
    await stack.deploy({ set: declare.set({ inlinePolicy: old }, secret) });
    const { warnings } = await stack.preview({ renamed: declare.set({ inlinePolicy: next, adoptExisting }) });
    expect(warnings).toContain("~ the inline policy");
    expect(warnings).not.toContain("kms:");
  });

  test("is not named if it is a secret boundary", async () => {
    const { stack, base } = await start();
    const args = { permissionSetArn: outputOf("set", "arn"), permissionsBoundary: { managedPolicyArn: BILLING } };
    const limit = resource("ssoadmin:PermissionsBoundaryAttachment", args, { secret: ["permissionsBoundary"] });
    await stack.deploy({ ...base, limit });
    const { warnings } = await stack.preview({ ...base, set: declare.set({ permissionsBoundary: false }) });
    expect(warnings).toContain("- the permissions boundary");
    expect(warnings).not.toContain(BILLING);
  });
});

test("a set's first inline policy is quoted", async () => {
  const { stack, base } = await start();
  await stack.deploy(base);
  const { warnings, notices } = await stack.preview({ ...base, set: declare.set({ inlinePolicy: allow("s3:*") }) });
  expect(warnings + notices).toContain("+ the inline policy: allows s3:*");
});

test("healing names each policy that the program does not declare", async () => {
  const { stack, center, base } = await start();
  const program = { ...base, read: declare.managed(READ_ONLY), inline: declare.inline(allow("s3:*")) };
  await stack.deploy(program);
  center.editSet("Team", { managedPolicyArns: [READ_ONLY, ADMIN], inlinePolicy: allow("*") });
  expect((await stack.preview({ ...program, push: declare.provisioning() })).warnings).toContain(
    `does not declare: the managed policy ${ADMIN} (unless an @pulumi/aws resource declares it), the inline policy as AWS has it now.`,
  );
});

describe("a set that exists", () => {
  async function existing() {
    const world = await start();
    const fields = { sessionDuration: "PT8H", managedPolicyArns: [ADMIN], tags: { team: "a" } };
    return { ...world, fields, arn: world.center.createSet("Team", fields) };
  }

  test.each(["adoptExisting", "import"])(
    "is previewed under `%s` with each old value, as `up` says too",
    async (how) => {
      const { stack, center, arn, aws } = await existing();
      const args = { managedPolicyArns: [] };
      const set =
        how === "import"
          ? declare.set(args, { importId: `${arn},${center.instanceArn}` })
          : declare.set({ ...args, adoptExisting: true });
      const preview = await stack.preview({ set });
      expect(aws.writes()).toEqual([]);
      for (const { warnings } of [preview, await stack.deploy({ set })]) {
        expect(warnings).toContain('Adopting permission set "Team", which already exists. This will change:');
        expect(warnings).toContain('sessionDuration goes from "PT8H" to "PT1H"');
        expect(warnings).toContain(`managedPolicyArns loses "${ADMIN}"`);
        expect(warnings).toContain('tags loses team: "a"');
      }
    },
  );

  test("and matches is previewed as such", async () => {
    const { stack, fields } = await existing();
    const { warnings } = await stack.preview({ set: declare.set({ ...fields, adoptExisting: true }) });
    expect(warnings).toBe('Adopting permission set "Team", which already exists. None of its settings will change.');
  });

  test("makes the preview of a plain create, and of its attachment, say that it will be refused", async () => {
    const { stack, arn } = await existing();
    const admin = resource("ssoadmin:ManagedPolicyAttachment", { permissionSetArn: arn, managedPolicyArn: ADMIN });
    const { warnings } = await stack.preview({ set: declare.set(), admin });
    expect(warnings.match(/will be refused: it already exists.\n.*`aliases`/g)).toHaveLength(2);
  });
});

describe("the comparison with AWS in a plain preview", () => {
  test("says once that it was denied, and fails nothing", async () => {
    const { stack, aws, base } = await start();
    const program = { ...base, a: declare.managed(ADMIN), b: declare.managed(BILLING) };
    await stack.deploy(program);
    aws.faults.add({ operation: "ListManagedPoliciesInPermissionSet", kind: DENIED, times: Infinity });
    const { warnings, changes } = await stack.deploy(program);
    expect(changes).toEqual({});
    expect(warnings.match(/was cut short.*AccessDeniedException/g)).toHaveLength(1);
  });

  /** Sets that each own their assignments, which costs a call for each account. */
  async function exclusiveSets(sets: number, accounts: number) {
    const { stack, aws } = await start();
    const [accountIds, id] = [aws.organization.addAccounts(accounts), aws.directory.addGroup("Everyone")];
    const entries = Array.from({ length: sets }, (_, n) => {
      const permissionSetArn = aws.identityCenter.createSet(`Set${n}`);
      aws.identityCenter.assign(permissionSetArn, accountIds, id);
      const args = { permissionSetArn, principals: [{ type: "GROUP", id }], accountIds, exclusive: true };
      return [`set${n}`, resource("ssoadmin:AccountAssignments", args)];
    });
    const program = Object.fromEntries(entries);
    await stack.deploy(program);
    aws.clearCalls();
    return { aws, preview: await stack.preview(program) };
  }

  test("has a budget that grows with the stack", async () => {
    const { aws, preview } = await exclusiveSets(12, 39);
    expect(preview.warnings).toBe("");
    expect(aws.callsTo("ListAccountAssignments")).toHaveLength(12 * 39);
  });

  test("stops at its budget, and names each resource that it skipped", async () => {
    const { aws, preview } = await exclusiveSets(2, 310);
    expect(preview.warnings).toMatch(/cut short at ssoadmin:AccountAssignments set\d\. It has made the \d+ calls/);
    expect(preview.warnings.match(/AccountAssignments set\d/g)!.sort()).toEqual([
      "AccountAssignments set0",
      "AccountAssignments set1",
    ]);
    expect(aws.callsTo("ListAccountAssignments").length).toBeLessThanOrEqual(300);
  });
});

test.each([
  ["inlinePolicy", allow("*")],
  ["permissionsBoundary", { managedPolicyArn: ADMIN }],
])("`%s: false` removes one that is there, and one that is added later", async (field, value) => {
  const { stack, center, base, roles, expectSettled } = await start();
  await stack.deploy(base);
  const program = { ...base, set: declare.set({ [field]: false }) };
  for (const refresh of [false, true]) {
    center.editSet("Team", { [field]: value });
    center.provision("Team");
    await stack.deploy({ ...base, set: declare.set({ [field]: refresh ? false : null }) });
    expect(roles()[0]![field]).toBeDefined();
    await stack.deploy(program, { refresh });
    expect(roles()[0]![field]).toBeUndefined();
    await expectSettled(program);
  }
  expect((await stack.refresh()).changes).toEqual({});
});

test("an empty answer about the set is a failed read", async () => {
  const { stack, aws, base } = await start();
  await stack.deploy(base);
  aws.faults.add({ operation: "DescribePermissionSet", kind: "empty", times: Infinity });
  expect((await stack.refresh()).errors).toContain("AWS's answer to DescribePermissionSet has no PermissionSet");
  expect(stack.find("set")).toBeDefined();
});

test("a cause that several resources share is printed once", async () => {
  const { stack, center, base, accounts } = await start();
  await stack.deploy(base);
  center.breakAccount(accounts[0], "Out of order");
  const { errors } = await stack.up({ ...base, ...SHAPES.attachment(ADMIN, BILLING, READ_ONLY) });
  expect(errors.match(/Out of order/g)).toHaveLength(1);
  expect(errors.match(/The cause, and what to do, is under "arn:/g)).toHaveLength(2);
});

test("a delete names the policy by hand that its provisioning carries", async () => {
  const { stack, center, base } = await start();
  await stack.deploy({ ...base, read: declare.managed(READ_ONLY) });
  center.editSet("Team", { managedPolicyArns: [READ_ONLY, ADMIN] });
  expect((await stack.deploy(base, { target: "read" })).warnings).toMatch(/does not declare: .*AdministratorAccess/);
});

test("a tag is not forgotten on an answer without a list", async () => {
  const { stack, aws, center } = await start();
  await stack.deploy({ set: declare.set({ tags: { stage: "a" } }) });
  aws.faults.add({ operation: "ListTagsForResource", kind: "empty" });
  await stack.deploy({ set: declare.set() }, { refresh: true });
  expect(center.set("Team").tags).toEqual({});
});

test("a preview names what it restores after an earlier refresh", async () => {
  const { aws, stack, center } = await start();
  await stack.deploy({ set: declare.set() });
  center.editSet("Team", { sessionDuration: "PT12H" });
  for (let refreshes = 1; refreshes <= 2; refreshes++) {
    await stack.refresh();
    expect((await stack.preview({ set: declare.set() })).warnings).toContain(
      'sessionDuration goes from "PT12H" to "PT1H"',
    );
  }
  aws.faults.add({ operation: "UpdatePermissionSet", kind: { type: "AccessDeniedException", message: "No" } });
  expect((await stack.up({ set: declare.set() })).ok).toBe(false);
  expect((await stack.preview({ set: declare.set() }, { refresh: true })).warnings).toContain('from "PT12H" to "PT1H"');
});

test("a preview names a value set by hand that a change of the program overwrites", async () => {
  const { stack, center } = await start();
  await stack.deploy({ set: declare.set() });
  const program = { set: declare.set({ sessionDuration: "PT2H" }) };
  const warned = async () => (await stack.preview(program)).notices.filter(({ severity }) => severity === "warning");
  expect(await warned()).toEqual([]);
  center.editSet("Team", { sessionDuration: "PT12H" });
  expect((await warned())[0]!.text).toContain('sessionDuration goes from "PT12H" to "PT2H"');
});

test("an inline policy that was changed by hand is told by what it allows", async () => {
  const { stack, center } = await start();
  const program = { set: declare.set({ inlinePolicy: allow("s3:*") }) };
  await stack.deploy(program);
  center.editSet("Team", { inlinePolicy: allow("*") });
  const { warnings } = await stack.preview(program, { refresh: true });
  expect(warnings).toContain("inlinePolicy allows * on *");
  expect(warnings).not.toContain("Statement");
});

test("a plain gain is no warning, and is the message that the resource's row keeps", async () => {
  const { stack, base } = await start();
  await stack.deploy(base);
  const { notices } = await stack.preview({
    ...base,
    set: declare.set({ managedPolicyArns: [BILLING], tags: { a: "b" } }),
  });
  expect(notices).toMatchObject([
    { severity: "info", text: 'Will set tags (permission set "Team")' },
    { severity: "info", text: expect.stringMatching(/^Permission set "Team" gets wider/) },
  ]);
});
