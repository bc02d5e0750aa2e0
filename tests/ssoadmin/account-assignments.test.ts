import { MANAGEMENT_ACCOUNT } from "../../tools/simulator";
import { declare, READINGS } from "./fixture";
import { developers, named, organizedWorlds } from "./organized";

const organized = organizedWorlds();

test("expands the root to any depth, without inactive, excluded and management accounts", async () => {
  const { stack, organization, accounts, inOu, program, assigned, group } = await organized();
  organization.closeAccount(inOu[0]!, "SUSPENDED");
  organization.closeAccount(inOu[1]!, "PENDING_ACTIVATION");
  const all = { organizationalUnitIds: [organization.rootId], excludeAccountIds: [accounts[0]] };
  const expected = [...accounts.slice(1), ...inOu.slice(2)];
  expect((await stack.preview(program(all))).warnings).toContain(
    `+ group Developers (${group}) in 25 accounts: ${named(...expected)}`,
  );
  await stack.deploy(program(all));
  expect(assigned()).toEqual(expected);
  expect(stack.outputs("access").assignments).toEqual([
    { principalType: "GROUP", principalId: group, accountIds: expected },
  ]);

  await stack.deploy(program({ ...all, accountIds: [MANAGEMENT_ACCOUNT] }));
  expect(assigned()).toContain(MANAGEMENT_ACCOUNT);
});

test("finds users by name and by e-mail, and follows a group that was synced anew", async () => {
  const { stack, aws, accounts, group, program, assigned } = await organized();
  const users = [aws.directory.addUser("ada"), aws.directory.addUser("gh", { email: "grace@example.com" })];
  const principals = [developers, { type: "USER", name: "ada" }, { type: "USER", name: "grace@example.com" }];
  const declared = program({ principals, accountIds: accounts });
  await stack.deploy(declared);
  for (const id of users) expect(assigned(id)).toEqual(accounts);

  aws.directory.remove(group);
  const again = aws.directory.addGroup("Developers");
  expect((await stack.deploy(declared)).warnings).toContain(`"Developers" now has the ID ${again}, and had ${group}`);
  expect([assigned(), assigned(again)]).toEqual([[], accounts]);
});

test("an account that joins or leaves shows in the next preview and refresh, by name", async () => {
  const { group, stack, organization, accounts, outer, inner, inOu, program, assigned } = await organized();
  const declared = program({ organizationalUnitIds: [outer] });
  await stack.deploy(declared);
  organization.moveAccount(accounts[0], inner);
  organization.moveAccount(inOu[0]!, organization.rootId);
  for (const { changes, warnings } of [await stack.preview(declared), await stack.refresh()]) {
    expect(changes).toEqual({ access: "update" });
    expect(warnings).toContain(
      `for permission set "Team":\n  + group Developers (${group}) in ${named(accounts[0])}\n  - group Developers (${group}) in ${named(inOu[0]!)}`,
    );
  }
  await stack.deploy(declared);
  expect(assigned()).toEqual([accounts[0], ...inOu.slice(1)]);
  expect((await stack.preview(declared)).changes).toEqual({});
});

describe.each(READINGS)("under the %s readings", (_, readings) => {
  test("adds before it removes, so roles keep their names, and leaves other assignments alone", async () => {
    const { stack, aws, center, accounts, program, assigned, roles } = await organized({ readings });
    const [next, stranger] = [aws.directory.addGroup("Next"), aws.directory.addGroup("Strangers")];
    await stack.deploy(program({ accountIds: accounts }));
    const names = roles().map(({ name }) => name);
    await stack.deploy(program({ accountIds: accounts, principals: [{ type: "GROUP", id: next }] }));
    expect(roles().map(({ name }) => name)).toEqual(names);
    expect([assigned(), assigned(next)]).toEqual([[], accounts]);

    center.assign("Team", accounts[0], stranger);
    await stack.deploy({ set: declare.set() }, { refresh: true });
    expect([assigned(next), assigned(stranger)]).toEqual([[], [accounts[0]]]);
  });

  test("finishes the rest when accounts fail, records what exists, and lists each failure", async () => {
    const { stack, aws, clock, center, accounts, program, assigned, group } = await organized({ readings });
    const next = aws.directory.addGroup("Next");
    await stack.deploy(program({ accountIds: accounts }));
    // While reads lag, the next run takes the create marker off again, and a tag write can make the accounts stale.
    await clock.sleep(5000);
    center.breakAccount(accounts[0], "First reason");
    center.breakAccount(accounts[2], "Second reason");
    const swapped = program({ accountIds: accounts, principals: [{ type: "GROUP", id: next }] });
    for (const refresh of [false, true]) {
      const { errors } = await stack.up(swapped, { refresh });
      expect(errors).toContain(`assign group Next (${next}) in ${named(accounts[0])}: First reason (request `);
      expect(errors).toContain(`assign group Next (${next}) in ${named(accounts[2])}: Second reason (request `);
      expect([assigned(), assigned(next)]).toEqual([[accounts[0], accounts[2]], [accounts[1]]]);
      const recorded = stack.outputs("access").assignments.map((each: any) => [each.principalId, each.accountIds]);
      expect(Object.fromEntries(recorded)).toEqual({ [group]: assigned(), [next]: assigned(next) });
    }
    for (const id of accounts) center.fixAccount(id);
    await stack.deploy(swapped);
    expect([assigned(), assigned(next)]).toEqual([[], accounts]);
  });

  test("an account that closes blocks nothing and does not count as a removal", async () => {
    const { stack, organization, accounts, outer, inOu, program, assigned } = await organized({ readings });
    const declared = program({ organizationalUnitIds: [outer], accountIds: [accounts[0]], maxRemovals: 0 });
    organization.closeAccount(accounts[0]);
    expect((await stack.deploy(declared)).warnings).toContain(`Account ${named(accounts[0])} is left out`);
    organization.closeAccount(inOu[0]!);
    await stack.deploy(declared);
    expect(assigned().filter((id) => id !== inOu[0])).toEqual(inOu.slice(1));
    expect((await stack.preview(declared)).changes).toEqual({});
  });
});

test("an ignored account keeps what it has", async () => {
  const { stack, accounts, program, assigned } = await organized();
  await stack.deploy(program({ accountIds: accounts }));
  stack.settings.ignoreAccountIds = [accounts[0]];
  await stack.deploy(program({ accountIds: accounts }));
  expect(assigned()).toEqual(accounts);
});

test.each([
  ["the first page", { operation: "ListAccountsForParent" }],
  ["a later page", { operation: "ListAccountsForParent", match: (input: any) => Boolean(input.NextToken) }],
  ["an inner OU", { operation: "ListOrganizationalUnitsForParent", skip: 2 }],
])("a listing that fails at %s removes nothing", async (_, fault) => {
  const { stack, aws, outer, inOu, program, assigned } = await organized();
  await stack.deploy(program({ organizationalUnitIds: [outer] }));
  aws.faults.add({ ...fault, kind: { type: "AccessDeniedException", message: "No" }, times: Infinity });
  expect((await stack.up(program({ organizationalUnitIds: [outer] }))).errors).toContain(
    `The accounts under ${outer} are not known`,
  );
  expect(assigned()).toEqual(inOu);
});

test("`maxRemovals` stops the preview and the run before anything changes", async () => {
  const { stack, aws, accounts, outer, inner, program, assigned, written } = await organized();
  await stack.deploy(program({ organizationalUnitIds: [outer] }));
  aws.clearCalls();
  const narrowed = (maxRemovals: number) =>
    program({ organizationalUnitIds: [inner], accountIds: accounts, maxRemovals });
  for (const { errors } of [await stack.preview(narrowed(1)), await stack.up(narrowed(1))]) {
    expect(errors).toContain("It would remove 2 assignments, and `maxRemovals` is 1");
  }
  expect(written()).toEqual([]);
  await stack.deploy(narrowed(2));
  expect(assigned()).toHaveLength(26);
});

test("two of them for one set and principal are refused, by name or by ID", async () => {
  const { stack, accounts, group, program } = await organized();
  await stack.deploy(program({ accountIds: [accounts[0]] }));
  const second = declare.assignments({
    principals: [{ type: "GROUP", id: group.toUpperCase() }],
    accountIds: [accounts[1]],
  });
  expect((await stack.preview({ ...program({ accountIds: [accounts[0]] }), second })).errors).toContain(
    "Merge the two",
  );
});

test("an assignment that is someone else's is neither taken over nor removed", async () => {
  const { stack, center, accounts, group, program, assigned } = await organized();
  await stack.deploy({ set: declare.set() });
  center.assign("Team", accounts[1], group);
  expect((await stack.up(program({ accountIds: accounts }))).errors).toContain(
    `it already exists, made elsewhere or by a run that was killed:\n    = group Developers (${group}) in ${named(accounts[1])}`,
  );
  await stack.deploy({ set: declare.set() });
  expect(assigned()).toEqual([accounts[1]]);
});

test("a delegated administrator, who may not list by principal, sees drift all the same", async () => {
  const { stack, aws, center, inOu, outer, group, program } = await organized();
  await stack.deploy(program({ organizationalUnitIds: [outer] }));
  center.unassign("Team", inOu[7]!, group);
  const kind = { type: "AccessDeniedException", message: "" };
  const denial = aws.faults.add({ operation: "ListAccountAssignmentsForPrincipal", kind, times: Infinity });
  expect((await stack.refresh()).warnings).toContain(
    `no longer assigned: group Developers (${group}) in ${named(inOu[7]!)}`,
  );
  expect(denial.fired).toBe(1);
});

test("requests that outlast the deadline stay its own, to finish or remove", async () => {
  const { stack, clock, center, accounts, program, assigned } = await organized();
  center.requestMs = 15 * 60_000;
  expect((await stack.up(program({ accountIds: accounts }))).errors).toContain("Gave up after 10m");
  await clock.sleep(center.requestMs);
  expect(assigned()).toEqual(accounts);
  center.requestMs = 50;
  await stack.deploy(program({ accountIds: [accounts[0]] }));
  expect(assigned()).toEqual([accounts[0]]);
});

test.each(["group", "OU"])("`up --refresh` works once the program drops a deleted %s", async (gone) => {
  const { stack, aws, accounts, group, outer, program, assigned } = await organized();
  const next = aws.directory.addGroup("Engineers");
  await stack.deploy(program({ organizationalUnitIds: [outer] }));
  const kind = { type: "ParentNotFoundException", message: "We can't find a root or OU with that ParentId." };
  if (gone === "group") aws.directory.remove(group);
  else aws.faults.add({ match: ({ ParentId }) => ParentId === outer, kind, times: Infinity });
  expect((await stack.up(program({ organizationalUnitIds: [outer] }), { refresh: true })).ok).toBe(gone === "group");

  const fixed = program({ principals: [{ type: "GROUP", name: "Engineers" }], accountIds: accounts });
  await stack.deploy(fixed, { refresh: true });
  expect([assigned(), assigned(next)]).toEqual([[], accounts]);
});

test("having once left a set and come back gives no right to someone else's assignment there", async () => {
  const { stack, center, accounts, group } = await organized();
  const [a, b] = ["Team", "Other"].map((name) => center.createSet(name));
  const on = (permissionSetArn: unknown, accountIds = [accounts[0]]) => ({
    access: declare.assignments({ permissionSetArn, principals: [developers], accountIds }),
  });
  for (const arn of [a, b, a]) await stack.deploy(on(arn));
  center.assign("Team", accounts[1], group);
  expect((await stack.up(on(a, accounts))).errors).toContain("it already exists");
});

test("a removal that AWS answers with 'not found' is not believed while the assignment is listed", async () => {
  const { stack, aws, accounts, program, assigned } = await organized();
  await stack.deploy(program({ accountIds: [accounts[0]] }));
  const kind = { type: "ResourceNotFoundException", message: "Not found" };
  aws.faults.add({ operation: "DeleteAccountAssignment", kind });
  expect((await stack.up(program({ accountIds: [] }))).ok).toBe(false);
  await stack.deploy(program({ accountIds: [] }));
  expect(assigned()).toEqual([]);
});

test("more assignments than the limit are refused at once, although each list is within its own", async () => {
  const { stack, aws, program } = await organized();
  const numbers = (length: number) => Array.from({ length }, (_, at) => String(500_000_000_000 + at));
  const principals = numbers(5000).map((end) => ({ type: "USER", id: `00000000-0000-4000-8000-${end}` }));
  const { errors } = await stack.preview(program({ principals, accountIds: numbers(10_000) }));
  expect(errors).toContain("come to 50,000,000 assignments, and the limit is 100,000");
  expect(aws.calls.length).toBeLessThan(10);
});
