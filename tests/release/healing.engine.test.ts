import { projects } from "../support/engine";
import { ADMIN, allow, READ_ONLY } from "../ssoadmin/fixture";

const start = projects();

/* Each resource gets a set of its own, so that one run of the CLI tries them all and no failure covers for another. */

const KINDS = ["duration", "managed", "customer", "inline", "boundary"];

async function arranged() {
  const world = await start();
  const accounts = world.organization.addAccounts(2) as [string, string];
  const group = world.aws.directory.addGroup("Developers");
  for (const name of ["audit", "guard"]) world.organization.createPolicy(accounts, name);
  const sets = (names: string[], durationOf = "() => undefined") => `
    const sets = {};
    for (const name of ${JSON.stringify(names)}) {
      sets[name] = new ssoadmin.PermissionSet(name, { name, sessionDuration: (${durationOf})(name) });
      for (const targetId of ${JSON.stringify(accounts)}) {
        new ssoadmin.AccountAssignment(name + targetId, {
          permissionSetArn: sets[name].arn, instanceArn: sets[name].instanceArn,
          principalId: "${group}", principalType: "GROUP", targetId, targetType: "AWS_ACCOUNT",
        });
      }
    }
    const on = (name, args) => ({ permissionSetArn: sets[name].arn, ...args });`;
  return { ...world, accounts, sets };
}

test("a failed create, update and delete of each resource fails again, and converges once fixed", async () => {
  const { project, program, center, accounts, sets } = await arranged();
  const version = (hours: number, arn: string, name: string, action: string) => `
    ${sets(KINDS, `(name) => name === "duration" ? "PT${hours}H" : undefined`)}
    new ssoadmin.ManagedPolicyAttachment("p-managed", on("managed", { managedPolicyArn: "${arn}" }));
    new ssoadmin.CustomerManagedPolicyAttachment("p-customer", on("customer", { customerManagedPolicyReference: { name: "${name}" } }));
    new ssoadmin.PermissionSetInlinePolicy("p-inline", on("inline", { inlinePolicy: '${allow(action)}' }));
    new ssoadmin.PermissionsBoundaryAttachment("p-boundary", on("boundary", { permissionsBoundary: { managedPolicyArn: "${arn}" } }));`;
  const access = () => {
    const role = (name: string) => center.role(name, accounts[1])!;
    return [
      role("duration").sessionDuration,
      ...role("managed").managedPolicyArns,
      ...role("customer").customerManagedPolicyReferences.map(({ name }) => name),
      role("inline").inlinePolicy,
      role("boundary").permissionsBoundary?.managedPolicyArn,
    ].filter(Boolean);
  };
  program(sets(KINDS));
  await project.up().ok();

  for (const [source, expected] of [
    [version(2, ADMIN, "audit", "s3:*"), ["PT2H", ADMIN, "audit", allow("s3:*"), ADMIN]],
    [version(3, READ_ONLY, "guard", "s3:Get*"), ["PT3H", READ_ONLY, "guard", allow("s3:Get*"), READ_ONLY]],
    [sets(KINDS, `(name) => name === "duration" ? "PT3H" : undefined`), ["PT3H"]],
  ] as const) {
    const before = access();
    program(source);
    center.breakAccount(accounts[1], "No luck today");
    const failed = await project.up("--parallel", "32");
    expect(failed.code).not.toBe(0);
    expect(failed.output).toContain("No luck today");
    await project.refresh().ok();
    expect((await project.up()).code).not.toBe(0);
    expect(access()).toEqual(before);

    center.fixAccount(accounts[1]);
    await project.up().ok();
    expect(access()).toEqual(expected);
  }
  await project.preview("--expect-no-changes").ok();
});

test("stale accounts are printed, fail --expect-no-changes, fill the output, and are healed by provisioning alone", async () => {
  const { aws, project, program, center, accounts, sets } = await arranged();
  const foreign = center.createSet("foreign");
  center.assign(foreign, accounts, aws.directory.addGroup("Others"));
  program(`
    ${sets(["own"])}
    const permissionSetArn = "${foreign}";
    new ssoadmin.ManagedPolicyAttachment("managed", { permissionSetArn, managedPolicyArn: "${READ_ONLY}" });
    new ssoadmin.PermissionSetInlinePolicy("inline", { permissionSetArn, inlinePolicy: ${allow("s3:*")} });`);
  await project.up().ok();
  for (const set of ["own", "foreign"]) {
    center.editSet(set, { customerManagedPolicyReferences: [{ name: "audit", path: "/" }] });
    center.provision(set);
    center.editSet(set, { customerManagedPolicyReferences: [] });
    center.provision(set, [accounts[0]]);
  }
  const stale = () =>
    ["own", "managed", "inline"].map((name) => project.resource(name)!.outputs.accountIdsNotProvisioned);

  const preview = await project.preview("--expect-no-changes");
  const refresh = await project.refresh("--expect-no-changes");
  expect(stale()).toEqual([[accounts[1]], [accounts[1]], [accounts[1]]]);
  expect([preview.code, refresh.code]).not.toContain(0);
  // The assignments depend on the set's `arn`, which must stay known while the set is to be updated.
  expect(preview.output).toContain("3 to update");
  expect(preview.output).not.toContain("replace");

  aws.clearCalls();
  const up = await project.up().ok();
  for (const { output } of [preview, refresh, up]) {
    expect(output).toContain(`"own" is out of date in 1 account: account-${accounts[1]} (${accounts[1]})`);
    expect(output).toContain(`"foreign" is out of date in 1 account: account-${accounts[1]} (${accounts[1]})`);
  }
  expect(aws.writes().map(({ operation }) => operation)).toEqual(["ProvisionPermissionSet", "ProvisionPermissionSet"]);
  expect(stale()).toEqual([[], [], []]);
  await project.refresh("--expect-no-changes").ok();
});

test("each correction of a missing policy takes one plain up, and destroy works while it is broken", async () => {
  const { project, program, center, organization, accounts, sets } = await arranged();
  const NAMES = ["created", "renamed", "removed", "reverted"];
  const referring = (references: Record<string, string>) => `
    ${sets(NAMES)}
    for (const name of Object.keys(sets)) {
      new ssoadmin.ManagedPolicyAttachment(name + "-sibling", on(name, { managedPolicyArn: "${READ_ONLY}" }));
    }
    for (const [set, name] of Object.entries(${JSON.stringify(references)})) {
      new ssoadmin.CustomerManagedPolicyAttachment(set + "-ref", on(set, { customerManagedPolicyReference: { name } }));
    }`;
  const inRoles = () =>
    NAMES.map((set) => center.role(set, accounts[1])!.customerManagedPolicyReferences.map((r) => r.name));
  program(referring({ reverted: "guard" }));
  await project.up().ok();

  program(referring({ created: "late", renamed: "typo", removed: "typo", reverted: "gaurd" }));
  const failed = await project.up("--continue-on-error");
  expect(failed.code).not.toBe(0);
  for (const set of NAMES) expect(failed.output).toContain(`Provisioning permission set "${set}" failed`);
  expect(failed.output).toContain(`Create the customer managed policy "late" in ${accounts[0]}`);
  expect(center.set("reverted").customerManagedPolicyReferences.map(({ name }) => name)).toContain("guard");

  organization.createPolicy(accounts, "late");
  program(referring({ created: "late", renamed: "audit", reverted: "guard" }));
  await project.up().ok();
  expect(inRoles()).toEqual([["late"], ["audit"], [], ["guard"]]);
  await project.preview("--expect-no-changes").ok();

  program(referring({ created: "late", renamed: "audit", removed: "typo", reverted: "guard" }));
  expect((await project.up()).code).not.toBe(0);
  await project.destroy().ok();
  expect(center.sets()).toEqual([]);
});

test("a broken reference that leaves the program holds up nothing before its delete", async () => {
  const { aws, project, program, center, organization, accounts } = await arranged();
  const [bare, group] = [organization.addAccount(), aws.directory.addGroup("Others")];
  const version = (hours: number, name: string | undefined, targetIds: string[]) => `
    const set = new ssoadmin.PermissionSet("set", { name: "Team", sessionDuration: "PT${hours}H" });
    const permissionSetArn = set.arn;
    if (${name !== undefined}) {
      new ssoadmin.CustomerManagedPolicyAttachment("ref", { permissionSetArn, customerManagedPolicyReference: { name: "${name}" } });
    }
    for (const targetId of ${JSON.stringify(targetIds)}) {
      new ssoadmin.AccountAssignment(targetId, { permissionSetArn, principalId: "${group}", principalType: "GROUP", targetId, targetType: "AWS_ACCOUNT" });
    }`;
  program(version(1, "audit", accounts));
  await project.up().ok();

  // The set's own provisioning fails over the reference that its dependent is about to rename.
  organization.deletePolicy(accounts[1], "audit");
  program(version(2, "guard", accounts));
  await project.up().ok();
  expect(center.role("Team", accounts[1])).toMatchObject({
    sessionDuration: "PT2H",
    customerManagedPolicyReferences: [{ name: "guard" }],
  });

  // A new assignment fails over the reference that the run would delete at its end.
  program(version(2, undefined, [...accounts, bare]));
  await project.up().ok();
  expect(center.role("Team", bare)).toMatchObject({ customerManagedPolicyReferences: [] });
  expect(center.staleAccounts("Team")).toEqual([]);
});
