import { providerFor } from "../../src/pulumi/provider";
import { Run } from "../../src/pulumi/provider/run";
import type { Declaration } from "../../tools/model/program";
import { resource, worlds, type World } from "../../tools/model/world";
import { ecsWorlds, web } from "../ecs/arrange";
import { ADMIN, furnish, READ_ONLY } from "../ssoadmin/fixture";

// From 3.218 an `onError` hook can make the engine repeat a call with the same inputs, in the same provider process.
// It stores only the last answer.

const startWorld = worlds();
const startEcs = ecsWorlds();
const DENIED = { type: "AccessDeniedException", message: "Not today" };

/** Plans one resource as the engine does. `write` is its create or update, which may be called again. */
async function command({ stack, clock }: World, declaration: Declaration) {
  const provider = providerFor(new Run(clock, async () => undefined));
  const old = stack.find("it");
  const check = async (olds = {}) =>
    (await provider.check(olds, stack.inputsOf("it", declaration, declaration.args))).inputs;
  let inputs = await check(old?.inputs);
  const isReplaced = old && (await provider.diff(old.id, old.outputs, inputs)).replaces?.length;
  if (isReplaced) inputs = await check();
  const write = () => (old && !isReplaced ? provider.update(old.id, old.outputs, inputs) : provider.create(inputs));
  return {
    write,
    failure: () =>
      write().then(
        () => undefined,
        (error) => error,
      ),
    deleteOld: ({ id, outputs } = old) => provider.remove(id, outputs),
  };
}

async function start() {
  const world = furnish(await startWorld());
  const permissionSetArn = world.center.createSet("Team");
  world.center.assign(permissionSetArn, world.accounts, world.group);
  const attachment = (managedPolicyArn: string) =>
    resource("ssoadmin:ManagedPolicyAttachment", { permissionSetArn, managedPolicyArn });
  return { ...world, permissionSetArn, attachment };
}

test("a retried create carries on with its own object, and every failure on the way keeps it in state", async () => {
  const world = await start();
  const { aws, center, accounts } = world;
  const { write, failure } = await command(world, world.attachment(READ_ONLY));
  center.breakAccount(accounts[1], "No luck today");
  const { id } = await failure();
  expect(id).toContain(READ_ONLY);
  expect(await failure()).toMatchObject({ id, reasons: [expect.stringContaining("No luck today")] });

  const outage = aws.faults.add({ kind: DENIED, times: Infinity });
  expect(await failure()).toMatchObject({
    id,
    reasons: [expect.stringMatching(/Not today[^]*records what did happen/)],
  });
  outage.remove();

  center.fixAccount(accounts[1]);
  const { outs } = await write();
  expect(outs.__state.unfinished).toBeUndefined();
  expect(world.roles().map((role) => role.managedPolicyArns)).toEqual(Array(3).fill([READ_ONLY]));
});

test("a retry does not take an object that the first attempt was refused", async () => {
  const world = await start();
  world.center.editSet("Team", { managedPolicyArns: [READ_ONLY] });
  const { failure } = await command(world, world.attachment(READ_ONLY));
  for (const error of [await failure(), await failure()]) {
    expect([error.id, error.message]).toEqual([undefined, expect.stringContaining("already exists")]);
  }
});

test("a replacement that succeeds on its retry lets the old object be deleted", async () => {
  const world = await start();
  await world.stack.deploy({ it: world.attachment(READ_ONLY) });
  const { write, failure, deleteOld } = await command(world, world.attachment(ADMIN));
  world.aws.faults.add({ operation: "AttachManagedPolicyToPermissionSet", kind: DENIED });
  expect((await failure()).message).toContain("Not today");
  await expect(deleteOld()).rejects.toThrow("Its replacement has failed");
  await write();
  await deleteOld();
  expect(world.roles().map((role) => role.managedPolicyArns)).toEqual(Array(3).fill([ADMIN]));
});

test("an adoption that succeeds on its retry lets an assignment of the set be deleted", async () => {
  const world = await start();
  const { aws, center, stack, accounts, permissionSetArn } = world;
  const principals = [{ type: "GROUP", id: aws.directory.addGroup("Admins") }];
  const access = resource("ssoadmin:AccountAssignments", { permissionSetArn, principals, accountIds: [accounts[0]] });
  await stack.deploy({ access });
  const set = resource("ssoadmin:PermissionSet", { name: "Team", description: "New", adoptExisting: true });
  const { write, failure, deleteOld } = await command(world, set);
  aws.faults.add({ operation: "UpdatePermissionSet", kind: DENIED });
  expect((await failure()).reasons[0]).toContain("Not today");
  await expect(deleteOld(stack.find("access"))).rejects.toThrow("has failed to take over its set");
  await write();
  await deleteOld(stack.find("access"));
  expect(center.assignments("Team")).toHaveLength(3);
});

test("a retried update still owns the assignments that its first attempt made", async () => {
  const world = await start();
  const { center, accounts, permissionSetArn } = world;
  const principals = [{ type: "GROUP", id: world.aws.directory.addGroup("Admins") }];
  const bulk = (accountIds: string[]) =>
    resource("ssoadmin:AccountAssignments", { permissionSetArn, principals, accountIds });
  await world.stack.deploy({ it: bulk([accounts[0]]) });
  const { write, failure } = await command(world, bulk(accounts));
  center.breakAccount(accounts[2], "No luck today");
  expect((await failure()).reasons[0]).toContain("No luck today");
  center.fixAccount(accounts[2]);
  expect((await write()).outs.assignments).toMatchObject([{ accountIds: accounts }]);
  expect(center.assignments("Team")).toHaveLength(6);
});

test("a retried create of a service waits for the one that it made", async () => {
  const world = await startEcs();
  const { aws, args, v1 } = world;
  const { write, failure } = await command(world, web(args).web);
  const match = () => aws.callsTo("CreateService").length > 0;
  const outage = aws.faults.add({ operation: "DescribeServices", kind: DENIED, times: Infinity, match });
  expect((await failure()).id).toContain("service/main/web");
  outage.remove();
  await write();
  expect([aws.callsTo("CreateService").length, aws.ecs.running("web")]).toEqual([1, [v1, v1]]);
});
