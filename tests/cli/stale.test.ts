import { failProvisioning, organizations } from "./arrange";

const start = organizations();

test("with every set up to date, it prints nothing, exits with 0, and makes one call for each set", async () => {
  const { run, aws } = await start();
  expect(await run("stale")).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("0 of 2") });
  expect(aws.calls.map(({ operation }) => operation)).toEqual([
    "GetCallerIdentity",
    "ListInstances",
    "ListPermissionSets",
    ...Array(2).fill("ListAccountsForProvisionedPermissionSet"),
  ]);
  expect((await run("stale", "--format", "json")).stdout).toBe("[]\n");
});

test("it names each stale set's accounts and its own latest failure, and exits with 2", async () => {
  const world = await start();
  const { run, json, center, sets, accounts } = world;
  await failProvisioning(world, "An earlier reason");
  await failProvisioning(world, "Received a 404 status error: Not supported policy");
  await failProvisioning(world, "Another set's reason", sets.develop);
  center.provision("Develop");

  const { code, stdout } = await run("stale");
  expect(code).toBe(2);
  expect(stdout).toMatch(/^Audit +ps-\S+ +payments-prod +111111111111\nAudit +ps-\S+ +sandbox +044444444444$/m);
  expect(stdout).toMatch(
    /Audit: last recorded failure, which may since have been fixed, at \S+ \(request [\w-]+\)\n {2}Received a 404 status error: Not supp/,
  );
  expect(stdout).not.toMatch(/earlier|Another|Develop/);
  expect(world.aws.callsTo("DescribePermissionSetProvisioningStatus")).toHaveLength(2);

  const rows = await json("stale");
  expect(rows.map(({ accountId }) => accountId).sort()).toEqual(center.staleAccounts("Audit").sort());
  expect(rows[0]).toEqual({
    permissionSetName: "Audit",
    permissionSetArn: sets.audit,
    accountName: "payments-prod",
    accountId: accounts.payments,
    lastFailureReason: "Received a 404 status error: Not supported policy",
    lastFailureDate: expect.stringMatching(/^\d{4}-.*Z$/),
    lastFailureRequestId: expect.any(String),
  });
});

test("a set that was edited and never provisioned is stale without a failure", async () => {
  const { run, center } = await start();
  center.editSet("Develop", { sessionDuration: "PT4H" });
  expect(await run("stale")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Develop: AWS lists no failure"),
  });
});

test("a closed account, which nothing can bring up to date, gets a warning and does not keep the exit code at 2", async () => {
  const { run, center, organization, accounts } = await start();
  center.editSet("Develop", { sessionDuration: "PT4H" });
  center.provision("Develop", [accounts.dev, accounts.search]);
  organization.closeAccount(accounts.sandbox);
  const { code, stderr } = await run("stale");
  expect(code).toBe(0);
  expect(stderr).toContain("Develop is out of date in sandbox (044444444444), which is CLOSED");
});
