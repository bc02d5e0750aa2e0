import { ADMIN, allow, declare, furnishedWorlds, READ_ONLY } from "./fixture";

const start = furnishedWorlds();
const DENIED = { type: "AccessDeniedException", message: "No" };
const permissionsBoundary = { managedPolicyArn: READ_ONLY };
const deny = allow("iam:*").replace("Allow", "Deny");

describe.each([
  ["boundary", declare.boundary(permissionsBoundary), "permissionsBoundary", "PutPermissionsBoundaryToPermissionSet"],
  ["Deny", declare.inline(deny), "inlinePolicy", "PutInlinePolicyToPermissionSet"],
] as const)("a %s", (_, limit, field, put) => {
  test("stays on when a destroy fails over someone else's assignment", async () => {
    const { stack, center, aws, accounts, base } = await start();
    const program = { ...base, set: declare.set({ managedPolicyArns: [ADMIN] }), limit };
    await stack.deploy(program);
    center.editSet("Team", { description: "By hand", sessionDuration: "PT2H" });
    expect((await stack.deploy(program, { target: "limit" })).changes).toEqual({ limit: "update" });
    const stranger = aws.directory.addUser("stranger");
    center.assign("Team", accounts[0], stranger);
    expect((await stack.destroy()).errors).toContain("It is still in");
    expect(center.role("Team", accounts[0])![field]).toBeDefined();
    center.unassign("Team", accounts[0], stranger);
    await stack.deploy({});
    expect(center.sets()).toEqual([]);
  });

  test("that is removed on purpose goes, and `up` names who is no longer limited", async () => {
    const { stack, base, roles, group } = await start();
    await stack.deploy({ ...base, limit });
    expect((await stack.deploy(base)).warnings).toContain(
      `That reaches 3 accounts, and in them group Developers (${group})`,
    );
    expect(roles()[0]![field]).toBeUndefined();
  });

  test("of a set that the stack does not have goes in a destroy", async () => {
    const { stack, center } = await start();
    const permissionSetArn = center.createSet("Team");
    await stack.deploy({ limit: { ...limit, args: { ...limit.args, permissionSetArn } } });
    await stack.deploy({});
    expect(center.set("Team")[field]).toBeUndefined();
  });

  test.each([1, 8])("goes on before any permission or assignment at --parallel %d", async (parallel) => {
    const { stack, aws, base } = await start();
    stack.parallel = parallel;
    await stack.deploy({ ...base, admin: declare.managed(ADMIN), limit });
    expect(aws.writes().find(({ operation }) => /^(Put|Attach|CreateAccount)/.test(operation))!.operation).toBe(put);
  });

  test("that fails lets nothing be granted, even with --continue-on-error", async () => {
    const { stack, aws, center, base } = await start();
    aws.faults.add({ operation: put, kind: DENIED });
    const program = { ...base, admin: declare.managed(ADMIN), limit };
    expect((await stack.up(program, { continueOnError: true })).errors).toContain("so nothing more is granted");
    expect([center.set("Team").managedPolicyArns, center.assignments("Team")]).toEqual([[], []]);
    await stack.deploy(program);
  });
});

test("a set's own limits go on first and come off last", async () => {
  const { stack, aws, center, base } = await start();
  const limited = {
    ...base,
    set: declare.set({ managedPolicyArns: [ADMIN], inlinePolicy: deny, permissionsBoundary }),
  };
  await stack.deploy(base);
  aws.faults.add({ operation: "PutPermissionsBoundaryToPermissionSet", kind: DENIED });
  expect((await stack.up(limited)).errors).toContain(
    `did not start: attach the inline policy; attach the managed policy`,
  );
  expect(center.set("Team").managedPolicyArns).toEqual([]);

  await stack.deploy(limited);
  aws.faults.add({ operation: "DetachManagedPolicyFromPermissionSet", kind: DENIED });
  expect((await stack.up(base)).ok).toBe(false);
  expect(center.set("Team")).toMatchObject({ permissionsBoundary, inlinePolicy: deny });
});

describe("a destroy that fails over someone else's assignment", () => {
  const mixed = { Statement: [allow("s3:*"), deny].flatMap((each) => JSON.parse(each).Statement) };

  test.each([
    ["the inline policy", declare.inline(mixed)],
    ['the customer managed policy "guard"', declare.customer("guard")],
  ])("says that %s is gone, and detaches nothing else", async (gone, limit) => {
    const { stack, center, aws, accounts, base } = await start();
    const program = { ...base, set: declare.set({ managedPolicyArns: [ADMIN] }), limit };
    await stack.deploy(program);
    center.assign("Team", accounts[0], aws.directory.addUser("stranger"));
    const { errors } = await stack.destroy();
    expect(errors).toMatch(new RegExp(`It is still in[^]*no longer has ${gone}`));
    expect(center.role("Team", accounts[0])!.managedPolicyArns).toEqual([ADMIN]);
    await stack.deploy(program, { refresh: true });
    expect(center.role("Team", accounts[0])!.managedPolicyArns).toEqual([ADMIN]);
  });
});

test("a policy that a failed limit kept off an assigned set is attached by the next run", async () => {
  const { stack, aws, base, roles } = await start();
  await stack.deploy(base);
  aws.faults.add({ operation: "PutPermissionsBoundaryToPermissionSet", kind: DENIED });
  const program = { ...base, limit: declare.boundary(permissionsBoundary), admin: declare.managed(ADMIN) };
  expect((await stack.up(program, { continueOnError: true })).errors).toContain("so nothing more is granted");
  await stack.deploy(program);
  expect(roles()[0]).toMatchObject({ permissionsBoundary, managedPolicyArns: [ADMIN] });
});
