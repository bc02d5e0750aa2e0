import { UNKNOWN } from "../../src/pulumi/engine-internals/protocol";
import { ecsWorlds, READINGS, web } from "./arrange";

const start = ecsWorlds();
const AUTOSCALED = { ignoreChanges: ["desiredCount"] };
const on = (capacityProvider: string) => ({
  launchType: undefined,
  capacityProviderStrategies: [{ capacityProvider, weight: 1 }],
});

test("deleting the desiredCount line leaves the count, and starts no deployment", async () => {
  const { aws, ecs, stack, args } = await start();
  const declared = { ...args, forceNewDeployment: true };
  await stack.deploy(web(declared));
  ecs.updateByHand("web", { desiredCount: 9 });
  aws.clearCalls();
  await stack.deploy(web({ ...declared, desiredCount: undefined }));
  expect([aws.writes(), ecs.service("web").desiredCount]).toEqual([[], 9]);
  expect(await stack.refresh()).toMatchObject({ changes: {}, warnings: "" });
});

test("a new service without a count warns, unless it is a daemon", async () => {
  const { stack, base } = await start();
  const uncounted = { ...base, desiredCount: undefined };
  expect((await stack.preview(web(uncounted))).warnings).toContain("has no `desiredCount`, so it runs no tasks");
  expect((await stack.preview(web({ ...uncounted, schedulingStrategy: "DAEMON" }))).warnings).toBe("");
  expect((await stack.preview(web({ ...base, desiredCount: UNKNOWN }))).warnings).toBe("");
});

test("a plain preview names a count that has moved, unless the program leaves it to others", async () => {
  const { ecs, stack, args } = await start();
  await stack.deploy(web(args));
  ecs.updateByHand("web", { desiredCount: 20 });
  const { changes, warnings } = await stack.preview(web(args));
  expect(changes).toEqual({});
  expect(warnings).toContain("desiredCount is 20, and was 2");
  expect((await stack.preview(web({ ...args, desiredCount: undefined }))).warnings).toBe("");
  expect((await stack.preview(web({ ...args, desiredCount: 3 }))).warnings).toContain("scaled down from 20 to 3");
  ecs.updateByHand("web", { desiredCount: 0 });
  expect((await stack.preview(web(args))).warnings).toContain("desiredCount is 0, and was 2");
  expect((await stack.preview(web(args, AUTOSCALED))).warnings).toBe("");
});

test("an adoption never scales down, and the next `up --refresh` does", async () => {
  const { ecs, stack, args } = await start();
  await stack.deploy(web(args));
  ecs.updateByHand("web", { desiredCount: 4 });
  const program = { shop: web({ ...args, adoptExisting: true }).web };
  expect((await stack.deploy(program, { refresh: true })).warnings).toContain("with its desired count of 4");
  expect(ecs.service("web").desiredCount).toBe(4);
  expect((await stack.deploy(program, { refresh: true })).warnings).toContain("desiredCount is 4, and was 2");
  expect(ecs.running("web")).toHaveLength(2);
});

test("a delete that fails leaves the tasks running", async () => {
  const { aws, ecs, stack, args, v1 } = await start();
  await stack.deploy(web(args, AUTOSCALED));
  aws.faults.add({ operation: "DeleteService", kind: { type: "AccessDeniedException", message: "not authorized" } });
  expect((await stack.destroy()).errors).toContain("ecs:DeleteService");
  await stack.deploy(web(args, AUTOSCALED), { refresh: true });
  expect([ecs.service("web").desiredCount, ecs.running("web")]).toEqual([2, [v1, v1]]);
});

describe.each(READINGS)("under the %s readings", (_, readings) => {
  test.each([
    ["deletes first", {}, AUTOSCALED],
    ["creates first", { name: undefined }, AUTOSCALED],
    ["has no count", { desiredCount: undefined }, {}],
  ])("a replacement that %s starts at the live count", async (_, more, options) => {
    const { clock, ecs, stack, args, base, sent } = await start(readings);
    await stack.deploy(web({ ...base, ...more }, options));
    ecs.updateByHand(stack.outputs("web").name, { desiredCount: 6 });
    await clock.sleep(60_000);
    const program = web({ ...args, ...more }, options);
    expect((await stack.preview(program)).warnings).toContain("starts with 6 tasks");
    await stack.deploy(program);
    expect(sent("CreateService").at(-1)).toMatchObject({ desiredCount: 6 });
    expect(ecs.services()).toMatchObject([{ launchType: "FARGATE", runningCount: 6 }]);
  });
});

test("a forced replacement starts at the live count too", async () => {
  const { ecs, stack, args } = await start();
  const program = web(args, { ...AUTOSCALED, deleteBeforeReplace: true });
  await stack.deploy(program);
  ecs.updateByHand("web", { desiredCount: 6 });
  await stack.deploy(program, { replace: "web" });
  expect(ecs.running("web")).toHaveLength(6);
});

test("a move to another region does not ask the new one about the old cluster", async () => {
  const { aws, ecs, stack, args } = await start();
  await stack.deploy(web({ ...args, desiredCount: 3 }, AUTOSCALED));
  const region = "eu-west-1";
  const there = { cluster: ecs.addCluster("eu", { region }), taskDefinition: ecs.addTaskDefinition("web", { region }) };
  aws.clearCalls();
  await stack.deploy(web({ ...args, ...there, region }, AUTOSCALED));
  expect(aws.calls.filter((call) => call.region === region && call.input.cluster === args.cluster)).toEqual([]);
  expect(ecs.running("eu/web")).toHaveLength(3);
});

test("a replacement that deletes first waits until its cluster is there", async () => {
  const { aws, clock, ecs, stack, args, v1 } = await start();
  await stack.deploy(web(args));
  aws.clearCalls();
  const program = web({ ...args, cluster: "next" }, { deleteBeforeReplace: true });
  expect((await stack.up(program)).errors).toContain('The cluster "next" does not exist in us-east-1.');
  expect([aws.writes(), ecs.running("main/web")]).toEqual([[], [v1, v1]]);
  void clock.sleep(10_000).then(() => ecs.addCluster("next"));
  await stack.deploy(program);
  expect(ecs.running("next/web")).toEqual([v1, v1]);
});

test("a replacement warns of its outage, and of starting with fewer tasks", async () => {
  const { ecs, stack, args, base } = await start();
  await stack.deploy(web(base));
  ecs.updateByHand("web", { desiredCount: 20 });
  const { warnings } = await stack.preview(web({ ...args, taskDefinition: UNKNOWN }));
  expect(warnings).toContain("That is an outage");
  expect(warnings).toContain("starts with 2 tasks, and the one that it replaces has 20");
  expect((await stack.preview(web({ ...args, cluster: UNKNOWN }))).warnings).toContain("That is an outage");
  expect((await stack.preview(web({ ...args, name: "shop" }))).warnings).not.toContain("outage");
});

test("a replacement that ECS would refuse deletes nothing", async () => {
  const { aws, stack, base } = await start();
  const spread = { ...base, orderedPlacementStrategies: [{ type: "random" }] };
  await stack.deploy(web(spread));
  aws.clearCalls();
  expect((await stack.up(web({ ...spread, schedulingStrategy: "DAEMON" }))).errors).toContain("cannot be DAEMON");
  expect(aws.writes()).toEqual([]);
});

describe("going from capacity providers to a launch type", () => {
  test.each([
    ["FARGATE", "FARGATE_SPOT", "FARGATE", "update"],
    ["EC2", "FARGATE_SPOT", "EC2", "update"],
    ["EC2", "FARGATE_SPOT", "FARGATE", "replace"],
    [undefined, "FARGATE_SPOT", "FARGATE", "update"],
    [undefined, "fleet", "FARGATE", "replace"],
  ])("%s, then %s, then %s: %s", async (first, provider, launchType, change) => {
    const { ecs, stack, args } = await start();
    if (first) await stack.deploy(web({ ...args, launchType: first }));
    await stack.deploy(web({ ...args, ...on(provider) }));
    expect((await stack.deploy(web({ ...args, launchType }), { refresh: true })).changes).toEqual({ web: change });
    expect(ecs.service("web")).toMatchObject({ launchType, capacityProviderStrategy: undefined, runningCount: 2 });
    expect((await stack.refresh()).changes).toEqual({});
  });

  test("is never green if ECS picks another one", async () => {
    const { ecs, stack, newStack, args } = await start();
    await newStack().deploy(web({ ...args, launchType: "EC2" }));
    await stack.deploy(web({ ...args, ...on("FARGATE_SPOT"), adoptExisting: true }));
    const moved = stack.outputs("web").__state.kept;
    // As the state of a move that an earlier release made.
    delete moved.launchType;
    for (let run = 0; run < 2; run++)
      expect((await stack.up(web(args))).errors).toContain("launch type EC2, not FARGATE");
    await stack.deploy(web(args), { refresh: true });
    expect(ecs.service("web").launchType).toBe("FARGATE");
  });
});
