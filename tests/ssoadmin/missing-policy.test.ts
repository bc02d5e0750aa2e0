import type { Program } from "../../tools/model/world";
import { ADMIN, allow, declare, furnishedWorlds, READ_ONLY, READINGS } from "./fixture";

const start = furnishedWorlds();
const WAY_OUT = "once with `--target '**::NAME'`";

describe.each(READINGS)("a reference to a policy that an account lacks, under the %s readings", (_, readings) => {
  /** A working set with siblings, to which a reference was added that fails in the last account. */
  async function broken(refresh: boolean, reference = declare.customer("new")) {
    const world = await start({ readings });
    const { stack, organization, accounts } = world;
    const working: Program = { ...world.base, managed: declare.managed(ADMIN), inline: declare.inline(allow("s3:*")) };
    await stack.deploy(working);
    organization.createPolicy(accounts.slice(0, 2), "new");
    const program = { ...working, reference };
    const first = await stack.up(program);
    const second = await stack.up(program);
    expect([first.ok, second.ok]).toEqual([false, false]);
    if (refresh) await stack.refresh();
    const names = () => world.roles().map((role) => role.customerManagedPolicyReferences.map(({ name }) => name));
    return { ...world, working, program, first, names };
  }

  test("names the set, the account, AWS's reason and the next step", async () => {
    const { first, accounts, stack } = await broken(false);
    expect(first.errors).toContain('permission set "Team"');
    expect(first.errors).toContain(`Not supported policy arn:aws:iam::${accounts[2]}:policy/new`);
    expect(first.errors).toContain(`Create the customer managed policy "new" in ${accounts[2]}`);
    expect(first.errors).toMatch(/\nCreate the customer .*\nTo skip an account.*aws-converge:ignoreAccountIds.*\n$/);
    expect(stack.outputs("reference").accountIdsNotProvisioned).toContain(accounts[2]);
  });

  describe.each([false, true])("with a refresh in between: %s", (refresh) => {
    test("is fixed by creating the policy", async () => {
      const { stack, organization, accounts, program, names, expectSettled } = await broken(refresh);
      organization.createPolicy(accounts[2], "new");
      await stack.deploy(program);
      expect(names()).toEqual([["new"], ["new"], ["new"]]);
      await expectSettled(program);
    });

    test("is fixed by renaming the reference", async () => {
      const { stack, working, names, expectSettled } = await broken(refresh);
      const program = { ...working, reference: declare.customer("audit") };
      await stack.deploy(program);
      expect(names()).toEqual([["audit"], ["audit"], ["audit"]]);
      await expectSettled(program);
    });

    test("is fixed by removing the attachment", async () => {
      const { stack, working, names, expectSettled } = await broken(refresh);
      await stack.deploy(working);
      expect(names()).toEqual([[], [], []]);
      await expectSettled(working);
    });

    test("does not stop a destroy", async () => {
      const { stack, center } = await broken(refresh);
      await stack.deploy({});
      expect(center.sets()).toEqual([]);
    });
  });

  test("is fixed by correcting only its path", async () => {
    const { stack, working, names, expectSettled } = await broken(false, declare.customer("audit", "/wrong/"));
    const program = { ...working, reference: declare.customer("audit") };
    await stack.deploy(program);
    expect(names()).toEqual([["audit"], ["audit"], ["audit"]]);
    await expectSettled(program);
  });

  test("as a boundary, is fixed in place", async () => {
    const named = (name: string) => declare.boundary({ customerManagedPolicyReference: { name } });
    const { stack, working, written, expectSettled } = await broken(false, named("new"));
    const program = { ...working, reference: named("guard") };
    await stack.deploy(program);
    expect(written()).not.toContain("DeletePermissionsBoundaryFromPermissionSet");
    await expectSettled(program);
  });

  test("a typo in a rename takes no working policy away, and reverting it converges", async () => {
    const { stack, center, base, roles, expectSettled } = await start({ readings });
    const good = { ...base, reference: declare.customer("guard") };
    const guard = [{ name: "guard", path: "/" }];
    await stack.deploy(good);
    for (let attempt = 0; attempt < 2; attempt++) {
      expect((await stack.up({ ...base, reference: declare.customer("gaurd") })).ok).toBe(false);
      expect(center.set("Team").customerManagedPolicyReferences).toContainEqual(guard[0]);
    }
    await stack.deploy(good);
    for (const role of roles()) expect(role.customerManagedPolicyReferences).toEqual(guard);
    expect(stack.resources.filter(({ name }) => name === "reference")).toHaveLength(1);
    await expectSettled(good);
  });

  test("that several accounts lack takes one failed run", async () => {
    const { stack, organization, accounts, base, expectSettled } = await start({ readings });
    await stack.deploy(base);
    const program = { ...base, reference: declare.customer("new") };
    const { errors } = await stack.up(program);
    expect(errors).toMatch(/every account that is out of date may lack the policy.*aws-converge:policyCheckRole/);
    for (const id of accounts) expect(errors).toContain(`account-${id} (${id})`);
    expect(errors).not.toContain("--target");
    organization.createPolicy(accounts, "new");
    await stack.deploy(program);
    await expectSettled(program);
  });

  test("that nothing declares fails every `Provisioning` run until it is fixed", async () => {
    const { stack, center, organization, accounts, base, clock, expectSettled } = await start({ readings });
    const program = { ...base, managed: declare.managed(ADMIN), push: declare.provisioning() };
    await stack.deploy(program);
    center.editSet("Team", { customerManagedPolicyReferences: [{ name: "by-hand", path: "/" }] });
    await clock.sleep(5000);
    for (let run = 0; run < 2; run++) expect((await stack.up(program)).errors).toContain("Not supported policy");
    expect((await stack.up(program, { refresh: true })).errors).toContain("Not supported policy");
    organization.createPolicy(accounts, "by-hand");
    await stack.deploy(program);
    await expectSettled(program);
  });

  test.each([
    ["a replacement", { managed: declare.managed(READ_ONLY) }],
    ["a delete", {}],
  ])("that nothing declares never hides %s", async (_, edit) => {
    const { stack, center, base } = await start({ readings });
    await stack.deploy({ ...base, managed: declare.managed(ADMIN) });
    center.editSet("Team", { customerManagedPolicyReferences: [{ name: "by-hand", path: "/" }] });
    for (let run = 0; run < 2; run++) expect((await stack.up({ ...base, ...edit })).ok).toBe(false);
  });

  test.each([1, 8, 64])("leaves together with 18 attachments at --parallel %d", async (parallel) => {
    const { stack, organization, accounts, base, roles, expectSettled } = await start({ readings });
    const names = Array.from({ length: 18 }, (_, index) => `policy${index}`);
    for (const name of names) organization.createPolicy(accounts, name);
    const many = { ...base, ...Object.fromEntries(names.map((name) => [name, declare.customer(name)])) };
    await stack.deploy(many);
    expect((await stack.up({ ...many, reference: declare.customer("new") })).ok).toBe(false);
    stack.parallel = parallel;
    await stack.deploy(base);
    for (const role of roles()) expect(role.customerManagedPolicyReferences).toEqual([]);
    await expectSettled(base);
  });

  test("leaves together with a change to the set itself, even after a run that failed for another reason", async () => {
    const { stack, aws, working, roles, expectSettled } = await broken(false);
    const fixed = { ...working, set: declare.set({ sessionDuration: "PT5H" }) };
    aws.faults.add({ operation: "UpdatePermissionSet", kind: { type: "AccessDeniedException", message: "" } });
    expect((await stack.up(fixed)).ok).toBe(false);
    await stack.deploy(fixed);
    for (const role of roles())
      expect(role).toMatchObject({ sessionDuration: "PT5H", customerManagedPolicyReferences: [] });
    await expectSettled(fixed);
  });

  describe.each([1, 8, 64])(
    "leaves in the run that makes an assignment which it blocks, at --parallel %d",
    (parallel) => {
      test.each(["single", "bulk"])("in a %s resource", async (form) => {
        const { stack, center, organization, aws, base, expectSettled } = await start({ readings });
        await stack.deploy({ ...base, a: declare.customer("audit"), b: declare.customer("guard") });
        const [account, id] = [organization.addAccount(), aws.directory.addGroup("Late")];
        const late =
          form === "single"
            ? declare.assignment(id, account)
            : declare.assignments({ principals: [{ type: "GROUP", id }], accountIds: [account] });
        stack.parallel = parallel;
        await stack.deploy({ ...base, late });
        expect(center.assignments("Team")).toHaveLength(4);
        await stack.deploy({ ...base, late });
        await expectSettled({ ...base, late });
      });
    },
  );

  describe.each([1, 8])("leaves in the run that gives an account to another group, at --parallel %d", (parallel) => {
    test.each(["the same", "another"])("through %s resource", async (which) => {
      const { stack, aws, center, accounts, group, expectSettled } = await start({ readings });
      const [[moving, staying], successor] = [accounts, aws.directory.addGroup("Ops")];
      const grant = (id: string, ...accountIds: string[]) => ({ principals: [{ type: "GROUP", id }], accountIds });
      const before = { set: declare.set(), access: declare.assignments(grant(group, moving, staying)) };
      await stack.deploy(before);
      expect((await stack.up({ ...before, reference: declare.customer("typo") })).ok).toBe(false);
      const role = center.role("Team", moving)!.name;

      const [kept, moved] = [grant(group, staying), grant(successor, moving)];
      const after =
        which === "another"
          ? { ...before, access: declare.assignments(kept), next: declare.assignments(moved) }
          : { ...before, access: declare.assignments({ grants: [kept, moved] }) };
      stack.parallel = parallel;
      for (let run = 0; run < 2; run++) {
        await stack.deploy(after);
        expect(center.assignments("Team").map(({ principalId }) => principalId)).toEqual([successor, group]);
        expect(center.role("Team", moving)!.name).toBe(role);
      }
      await expectSettled(after);
    });
  });

  test("is detached ahead of the assignment that it blocks, even if its own delete does not come", async () => {
    const { stack, center, organization, group, base } = await start({ readings });
    await stack.deploy({ ...base, reference: declare.customer("audit") });
    const fixed = { ...base, late: declare.assignment(group, organization.addAccount()) };
    const { warnings } = await stack.deploy(fixed, { target: ["set", "late"] });
    expect(warnings).toContain('That goes first:\n  - the customer managed policy "audit"');
    expect(center.assignments("Team")).toHaveLength(4);
  });

  test("is never detached if the program is not known to have had it", async () => {
    const { stack, center, organization, group, base } = await start({ readings });
    await stack.deploy(base);
    center.editSet("Team", { customerManagedPolicyReferences: [{ name: "audit", path: "/" }] });
    center.provision("Team");
    const { errors } = await stack.up({ ...base, late: declare.assignment(group, organization.addAccount()) });
    expect(errors).toContain("Not supported policy");
    expect(center.set("Team").customerManagedPolicyReferences).toHaveLength(1);
  });

  test("says which revocations it holds up", async () => {
    const { stack, center, base } = await start({ readings });
    await stack.deploy({ ...base, set: declare.set({ managedPolicyArns: [ADMIN] }) });
    center.editSet("Team", { customerManagedPolicyReferences: [{ name: "by-hand", path: "/" }] });
    for (let run = 0; run < 2; run++) {
      const { errors } = await stack.up({
        ...base,
        set: declare.set({ managedPolicyArns: [] }),
        push: declare.provisioning(),
      });
      expect(errors).toContain(`Still to be revoked there: the managed policy ${ADMIN}`);
    }
  });

  describe("where the failure blocks its own fix, the printed way out works", () => {
    test("for a destroy, in which no resource is checked", async () => {
      const { stack, center, group, accounts } = await broken(false);
      center.assign("Team", accounts[2], group);
      stack.parallel = 1;
      stack.resources.sort((a, b) => Number(b.name === "managed") - Number(a.name === "managed"));
      expect((await stack.destroy()).errors).toContain(WAY_OUT);
      await stack.destroy({ target: "reference" });
      await stack.deploy({});
      expect(center.sets()).toEqual([]);
    });
  });
});

test("a replaced object is no longer the resource's to take back once it has been deleted", async () => {
  const { stack, center, base } = await start();
  for (const arn of [ADMIN, READ_ONLY, READ_ONLY]) await stack.deploy({ ...base, it: declare.managed(arn) });
  center.editSet("Team", { managedPolicyArns: [ADMIN, READ_ONLY] });
  expect((await stack.up({ ...base, it: declare.managed(ADMIN) })).errors).toContain("It already exists");
});
