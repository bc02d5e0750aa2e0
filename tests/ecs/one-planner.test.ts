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

  test("a preview names the old and the new revision, and no deployment for a revert after a rollback", async () => {
    const { clock, ecs, stack, of, v1 } = await start({}, ROLLS_BACK);
    const broken = ecs.addTaskDefinition("web", { tasks: "missing image" });
    expect((await stack.preview(of(broken))).warnings).toMatch(/web:3 .*web:1/);
    expect((await stack.up(of(broken))).errors).toContain("rolled back");
    await clock.sleep(120_000);
    expect((await stack.preview(of(v1))).warnings).not.toMatch(/new deployment|deploy web/);
    await stack.deploy(of(v1));
    expect(ecs.deploymentCount("web")).toBe(2);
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

describe.each(READINGS)("under the %s readings", (_, readings) => {
  describe("a Rollout whose triggers change", () => {
    async function start() {
      const world = await startEcs(readings);
      const { clock, ecs, stack, newStack, args, v1 } = world;
      await newStack().deploy(web({ ...args, ...ROLLS_BACK }));
      const given = { service: ecs.service("web").serviceArn, taskDefinition: v1 };
      const rotated = (secret: string) => ({ web: resource("ecs:Rollout", { ...given, triggers: { secret } }) });
      await stack.deploy(rotated("1"));
      await clock.sleep(120_000);
      return { ...world, rotated };
    }

    test.each([true, false])("ends with one new deployment, if the service starts one: %s", async (restarts) => {
      const { ecs, stack, rotated } = await start();
      if (restarts) ecs.updateByHand("web", { forceNewDeployment: true });
      await stack.deploy(rotated("2"));
      expect([ecs.deploymentCount("web"), ecs.service("web").deployments]).toMatchObject([
        2,
        [{ rolloutState: "COMPLETED" }],
      ]);
      expect((await stack.deploy(rotated("2"), { refresh: true })).changes).toEqual({});
    });

    test.each([
      ["while it watches", 0],
      ["before it looks", 600_000],
    ])("is not green after a rollback %s, until it has deployed again", async (_, ms) => {
      const { clock, ecs, stack, rotated, v1 } = await start();
      ecs.changeTaskDefinition(v1, { tasks: "missing secret on EC2" });
      ecs.updateByHand("web", { forceNewDeployment: true });
      await clock.sleep(ms);
      for (const refresh of [false, true]) {
        // The rollback goes to the same revision, so it may have failed too by then.
        const { errors } = await stack.up(rotated("2"), { refresh });
        if (!refresh && ms === 0) expect(errors).toContain("rolled back");
        expect(errors).toMatch(/of web:1 failed[^]*circuit breaker[^]*invalid parameters/);
        await clock.sleep(120_000);
      }
      ecs.changeTaskDefinition(v1, { tasks: "healthy" });
      const failed = ecs.deploymentCount("web");
      // A rollback with a deployment of its own may have failed unseen, which one run reports before any deploys again.
      const { ok, errors } = await stack.up(rotated("2"));
      if (!ok) expect(errors).toContain(`Deployment ${ecs.service("web").deployments[0].id} of web:1 failed.`);
      await stack.deploy(rotated("2"));
      expect([ecs.deploymentCount("web"), (await stack.preview(rotated("2"))).changes]).toEqual([failed + 1, {}]);
    });
  });

  describe("a count that rises from 0", () => {
    test.each([{}, ROLLS_BACK])("is not green while the tasks crash, with %j", async (more) => {
      const { clock, ecs, stack, args } = await startEcs(readings);
      const declared = { ...args, ...more, taskDefinition: ecs.addTaskDefinition("web", { tasks: "exits" }) };
      await stack.deploy(web({ ...declared, desiredCount: 0 }));
      for (const refresh of [false, false, true]) {
        expect((await stack.up(web(declared), { refresh })).errors).toContain("Essential container in task exited");
        // The next run begins at a moment when all seems well.
        for (let n = 0; n < 600 && ecs.service("web").runningCount < 2; n++) await clock.sleep(1000);
      }
      ecs.changeTaskDefinition(declared.taskDefinition, { tasks: "healthy" });
      await stack.deploy(web(declared));
      expect(ecs.running("web")).toHaveLength(2);
    });

    test("is watched for 40 s, or until the tasks are healthy, and a further rise is not", async () => {
      const { ecs, stack, args, loadBalancers } = await startEcs(readings);
      const secondsTo = async (desiredCount: number, more = {}) =>
        (await stack.deploy(web({ ...args, ...more, desiredCount }))).ms / 1000;
      await secondsTo(0);
      expect(await secondsTo(2)).toBeGreaterThan(40);
      expect(await secondsTo(3)).toBeLessThan(20);
      await secondsTo(0, { loadBalancers });
      expect(await secondsTo(2, { loadBalancers })).toBeLessThan(25);
      expect(ecs.running("web")).toHaveLength(2);
    });
  });
});
