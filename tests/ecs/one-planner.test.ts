import { resource, type Program } from "../../tools/model/world";
import { DENIED, ecsWorlds, READINGS, ROLLS_BACK, web } from "./arrange";

const startEcs = ecsWorlds();

describe.each(["ecs:Service", "ecs:Rollout"] as const)("%s", (kind) => {
  /** A healthy service of web:1, and the program that asks for a revision of it. */
  async function start(readings = {}, more = {}) {
    const world = await startEcs(readings);
    const { clock, stack, newStack, args, v1 } = world;
    const owner = kind === "ecs:Service" ? stack : newStack();
    await owner.deploy(web({ ...args, ...more }));
    const service = owner.find("web")!.id;
    const of = (taskDefinition: string): Program =>
      kind === "ecs:Service"
        ? web({ ...args, ...more, taskDefinition })
        : { web: resource(kind, { service, taskDefinition }) };
    await stack.deploy(of(v1));
    await clock.sleep(120_000);
    return { ...world, of };
  }

  describe.each(READINGS)("under the %s readings", (_, readings) => {
    test.each([
      ["was rolled back", ROLLS_BACK],
      ["keeps failing", {}],
    ])("leaves a hotfix for a revision that %s, until a refresh", async (_, more) => {
      const { clock, ecs, stack, of, v2: hotfix } = await start(readings, more);
      const broken = ecs.addTaskDefinition("web", { tasks: "exits" });
      expect((await stack.up(of(broken))).ok).toBe(false);
      ecs.updateByHand("web", { taskDefinition: hotfix });
      await clock.sleep(120_000);
      const deployments = ecs.deploymentCount("web");
      for (let run = 0; run < 2; run++) {
        expect((await stack.up(of(broken))).errors).toContain("someone has deployed web:2 since");
      }
      expect([ecs.running("web"), ecs.deploymentCount("web")]).toEqual([[hotfix, hotfix], deployments]);

      ecs.changeTaskDefinition(broken, { tasks: "healthy" });
      await stack.deploy(of(broken), { refresh: true });
      expect(ecs.running("web")).toEqual([broken, broken]);
    });

    test("keeps a hotfix once the program names it", async () => {
      const { clock, ecs, stack, of, v2: hotfix } = await start(readings);
      await stack.up(of(ecs.addTaskDefinition("web", { tasks: "exits" })));
      ecs.updateByHand("web", { taskDefinition: hotfix });
      await clock.sleep(120_000);
      await stack.deploy(of(hotfix));
      expect([ecs.running("web"), ecs.deploymentCount("web")]).toEqual([[hotfix, hotfix], 3]);
    });
  });

  test("follows a deployment that lost tasks and has recovered", async () => {
    const { clock, ecs, stack, of } = await start();
    const taskDefinition = ecs.addTaskDefinition("web", { tasks: "exits" });
    const primary = () => ecs.service("web").deployments[0];
    ecs.timing.drain = 600_000;
    ecs.updateByHand("web", { taskDefinition });
    while (!primary().failedTasks) await clock.sleep(1000);
    ecs.changeTaskDefinition(taskDefinition, { tasks: "healthy" });
    await clock.sleep(120_000);
    expect(primary()).toMatchObject({ rolloutState: "IN_PROGRESS", runningCount: 2 });
    await stack.deploy(of(taskDefinition));
    expect([ecs.running("web"), ecs.deploymentCount("web")]).toEqual([[taskDefinition, taskDefinition], 2]);
  });

  test("a restart that ECS's rollback overtakes is not green on the old revision", async () => {
    const { aws, clock, ecs, stack, of, v1 } = await start({}, ROLLS_BACK);
    const broken = ecs.addTaskDefinition("web", { tasks: "missing image" });
    const primary = () => ecs.service("web").deployments[0];
    ecs.updateByHand("web", { taskDefinition: broken });
    await stack.refresh();
    while (!primary().failedTasks) await clock.sleep(200);
    const match = ({ forceNewDeployment }: any) => {
      if (forceNewDeployment) ecs.updateByHand("web", { taskDefinition: v1 });
      return false;
    };
    aws.faults.add({ operation: "UpdateService", kind: DENIED, match });
    expect((await stack.up(of(broken))).errors).toContain("of web:3 failed");
  });

  test("a rollback of a deployment that the run only followed is not green in the next run", async () => {
    const { clock, ecs, stack, of } = await start({}, ROLLS_BACK);
    const broken = ecs.addTaskDefinition("web", { tasks: "missing image" });
    ecs.updateByHand("web", { taskDefinition: broken });
    expect((await stack.up(of(broken), { refresh: true })).errors).toContain("rolled back to web:1");
    await clock.sleep(120_000);
    ecs.changeTaskDefinition(broken, { tasks: "healthy" });
    await stack.deploy(of(broken));
    expect(ecs.running("web")).toEqual([broken, broken]);
  });

  test("finds a failed deployment although the budget for comparing with AWS is spent", async () => {
    const { aws, clock, ecs, stack, of, args, v1 } = await start(undefined, {
      deploymentCircuitBreaker: { enable: true, rollback: false },
    });
    ecs.changeTaskDefinition(v1, { tasks: "missing image" });
    ecs.updateByHand("web", { forceNewDeployment: true });
    await clock.sleep(600_000);
    // A comparison that times out spends all that is left.
    aws.faults.add({ kind: "hang", times: Infinity, match: ({ services = [] }: any) => services.includes("other") });
    const other = resource("ecs:Service", { ...args, name: "other" });
    stack.parallel = 1;
    const { changes, warnings } = await stack.preview({ other, ...of(v1) });
    expect([changes.web, warnings]).toEqual(["update", expect.stringMatching(/cut short[^]*has failed/)]);
  });

  test("goes by state in a preview that may not read the service, but not in an update", async () => {
    const { aws, stack, of, v1, v2 } = await start();
    aws.faults.add({ operation: "DescribeServices", kind: DENIED, times: Infinity });
    expect(await stack.preview(of(v1))).toMatchObject({ ok: true, warnings: expect.stringContaining("cut short") });
    expect((await stack.up(of(v2))).errors).toContain("ecs:DescribeServices");
  });
});

test("a restart whose network a rollback has just taken away fails, and the next run deploys it", async () => {
  const { aws, clock, ecs, stack, args, v1 } = await startEcs();
  const moveTo = (subnets: string[]) =>
    ecs.updateByHand("web", { networkConfiguration: { awsvpcConfiguration: { subnets } } });
  const program = web({ ...args, networkConfiguration: { subnets: ["subnet-c"] } });
  await stack.deploy(web(args));
  ecs.changeTaskDefinition(v1, { tasks: "missing image" });
  moveTo(["subnet-c"]);
  await stack.refresh();
  await clock.sleep(60_000);
  ecs.changeTaskDefinition(v1, { tasks: "healthy" });
  const match = ({ forceNewDeployment }: any) => {
    if (forceNewDeployment) moveTo(args.networkConfiguration.subnets);
    return false;
  };
  aws.faults.add({ operation: "UpdateService", kind: DENIED, match });
  expect((await stack.up(program)).errors).toContain("lost some of the program's settings");
  aws.faults.clear();
  await stack.deploy(program);
  expect(ecs.service("web").networkConfiguration.awsvpcConfiguration.subnets).toEqual(["subnet-c"]);
});

test("adopting a service that matches does not wait with `waitForSteadyState: false`", async () => {
  const { ecs, stack, base } = await startEcs();
  ecs.createByHand({ ...base, serviceName: "web" });
  expect((await stack.deploy(web({ ...base, adoptExisting: true, waitForSteadyState: false }))).ms).toBeLessThan(1000);
});
