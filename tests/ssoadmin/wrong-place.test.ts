import { resource } from "../../tools/model/world";
import { MANAGEMENT_ACCOUNT } from "../../tools/simulator";
import { commandIn } from "../cli/arrange";
import { allow, declare, furnishedWorlds, READ_ONLY, type Furnished } from "./fixture";
import { DENIED } from "./organized";

const start = furnishedWorlds();

function signInTo({ aws, stack }: Furnished, account: string): void {
  const { accessKeyId: accessKey, secretAccessKey: secretKey } = aws.keys.add({ account });
  Object.assign(stack.provider, { accessKey, secretKey });
  Object.assign(process.env, { AWS_ACCESS_KEY_ID: accessKey, AWS_SECRET_ACCESS_KEY: secretKey });
}

function goToAdditionalRegion({ center, stack }: Furnished): void {
  center.addRegion("eu-west-1");
  stack.provider.region = process.env.AWS_REGION = "eu-west-1";
}

describe.each<[string, (world: Furnished) => void, string]>([
  ["a member account", (world) => signInTo(world, world.accounts[0]), `Sign in to account ${MANAGEMENT_ACCOUNT}`],
  ["an additional region that denies", goToAdditionalRegion, "Set the region to us-east-1."],
  [
    "an additional region that finds nothing",
    (world) => {
      world.center.readings.foreignInstanceError = "not-found";
      goToAdditionalRegion(world);
    },
    "Set the region to us-east-1.",
  ],
])("in %s", (_, go, advice) => {
  test("every resource names the right place", async () => {
    const world = await start();
    const { stack, center, group, accounts, written } = world;
    const permissionSetArn = center.createSet("Team");
    go(world);
    const onSet = [
      declare.managed(READ_ONLY),
      declare.customer("audit"),
      declare.inline(allow("s3:GetObject")),
      declare.boundary({ managedPolicyArn: READ_ONLY }),
      declare.managedExclusive([READ_ONLY]),
      declare.customerExclusive("audit"),
      declare.assignment(group, accounts[0]),
      declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds: accounts }),
      declare.assignments({ principals: [{ type: "GROUP", name: "Developers" }], organizationalUnitPaths: ["/"] }),
      declare.provisioning(permissionSetArn),
    ].map(({ kind, args }) => resource(kind, { ...args, permissionSetArn }));
    for (const it of [declare.set({ name: "New" }), declare.set({ instanceArn: center.instanceArn }), ...onSet]) {
      expect([it.kind, (await stack.up({ it })).errors]).toEqual([it.kind, expect.stringContaining(advice)]);
    }
    expect([center.sets().length, center.assignments("Team"), written().includes("ProvisionPermissionSet")]).toEqual([
      1,
      [],
      false,
    ]);
  });

  test.each(["stale", "access", "import"])("`%s` names the right place", async (subcommand) => {
    const world = await start();
    const { run } = commandIn(world);
    go(world);
    expect(await run(subcommand)).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(advice) });
  });
});

test("a delegated administrator whom IAM denies an action is told of that action", async () => {
  const world = await start();
  world.organization.delegatedAdministrators.add(world.accounts[0]);
  signInTo(world, world.accounts[0]);
  world.aws.faults.add({ operation: "CreatePermissionSet", ...DENIED });
  const { errors } = await world.stack.up({ set: declare.set() });
  expect(errors).toContain("Check that the caller is allowed `sso:CreatePermissionSet`");
  expect(errors).not.toContain("Sign in");
});

test("a member account's own instance leads to the management account", async () => {
  const world = await start();
  const { arn } = world.center.addInstance({ kind: "account", ownerAccountId: world.accounts[0] });
  signInTo(world, world.accounts[0]);
  expect((await world.stack.up({ set: declare.set({ instanceArn: arn }) })).errors).toContain(
    `from the management account ${MANAGEMENT_ACCOUNT}`,
  );
});
