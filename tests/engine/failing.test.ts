import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { STUB } from "../../src/pulumi/engine-internals/stub";
import { providerFor } from "../../src/pulumi/provider";
import { Run } from "../../src/pulumi/provider/run";
import type { Declaration } from "../../tools/model/program";
import type { World } from "../../tools/model/world";
import { DENIED, ecsWorlds, web } from "../ecs/arrange";
import { lifelikeWorlds } from "../speed/arrange";
import { declare, furnishedWorlds, READ_ONLY } from "../ssoadmin/fixture";

const start = furnishedWorlds();
const startLifelike = lifelikeWorlds();
const startEcs = ecsWorlds();

test("keys that expire stop 400 assignments at once, that is said once, and new keys finish them", async () => {
  const { aws, clock, stack, center, organization, group } = await startLifelike();
  const principals = [{ type: "GROUP", id: group }];
  const all = declare.assignments({ principals, accountIds: organization.addAccounts(400) });
  const keys = aws.keys.get(aws.keys.default.accessKeyId)!;
  await stack.deploy({ set: declare.set() });
  keys.expiresAt = clock.now() + 24_000;
  const { errors, ms } = await stack.up({ set: declare.set(), all });
  const refused = aws.calls.filter(({ error }) => error === "ExpiredTokenException");
  expect(refused.length).toBeLessThanOrEqual(15);
  expect(errors.match(/ExpiredTokenException/g)).toHaveLength(1);
  expect(errors.length).toBeLessThan(1500);
  expect(ms).toBeLessThan(65_000);

  keys.expiresAt = undefined;
  aws.quotas.enabled = false;
  await stack.deploy({ set: declare.set(), all });
  expect(center.assignments("Team")).toHaveLength(400);
});

describe("the gRPC header that carries partial state stays under 8 kB", () => {
  /** As the SDK's host packs it: the message as text, then in base64 beside the ID, the outputs and the reasons. */
  async function headerOf({ stack, clock }: World, declaration: Declaration): Promise<number> {
    const provider = providerFor(new Run(clock, async () => undefined));
    const { inputs } = await provider.check({}, stack.inputsOf("it", declaration, declaration.args));
    const { id, message, properties, reasons } = await provider.create(inputs!).catch((error) => error);
    const outputs = Struct.fromJavaScript({ ...properties, __provider: STUB }).serializeBinary().length;
    return message.length + ((outputs + `${id}${message}${reasons}`.length) * 4) / 3;
  }

  test("for a service whose tasks crash", async () => {
    const world = await startEcs();
    const taskDefinition = world.ecs.addTaskDefinition("web", { tasks: "exits" });
    expect(await headerOf(world, web({ ...world.args, taskDefinition }).web)).toBeLessThan(8192);
  });

  test("for a set with a 2 kB policy", async () => {
    const world = await start();
    const Resource = Array.from({ length: 60 }, (_, index) => `arn:aws:s3:::some-team-bucket-${index}`);
    const inlinePolicy = JSON.stringify({ Statement: [{ Effect: "Allow", Action: "s3:*", Resource }] });
    world.aws.faults.add({ operation: "ListAccountsForProvisionedPermissionSet", kind: DENIED, times: Infinity });
    expect(await headerOf(world, declare.set({ inlinePolicy, managedPolicyArns: [READ_ONLY] }))).toBeLessThan(8192);
  });
});
