import type { Declaration } from "../../tools/model/program";
import { resource, type Program } from "../../tools/model/world";
import { DENIED, ecsWorlds, READINGS, web } from "./arrange";

const startEcs = ecsWorlds();
const MINUTE = 60_000;
const HEALTHY = { waitUntil: "healthy" };
const CHECKED = { containerMembers: { app: { healthCheck: { command: ["CMD", "true"] } } } };
const ALARMS = { alarms: { alarmNames: ["errors"], enable: true, rollback: true } };
const BAKES = { deploymentConfiguration: { strategy: "BLUE_GREEN", bakeTimeInMinutes: 30 } };
const pausesAt = (stage: string) => ({
  deploymentConfiguration: {
    ...{ strategy: "BLUE_GREEN", bakeTimeInMinutes: 0 },
    lifecycleHooks: [{ targetType: "PAUSE", lifecycleStages: [stage] }],
  },
});

describe.each(["ecs:Service", "ecs:Rollout"] as const)("%s", (kind) => {
  /** A healthy service of web:1 with these settings, and the program that asks for a revision of it. */
  async function start(settings: object = {}, { readings = {}, isBalanced = false } = {}) {
    const world = await startEcs(readings);
    const { clock, ecs, stack, newStack, loadBalancers, v1 } = world;
    const args = { ...world.args, ...(isBalanced && { loadBalancers }) };
    const owner = kind === "ecs:Service" ? stack : newStack();
    await owner.deploy(web(args));
    await owner.deploy(web({ ...args, ...settings, waitForSteadyState: false }));
    // Under the harsh readings, that has started a deployment.
    while (ecs.service("web").deployments[0].rolloutState !== "COMPLETED") await clock.sleep(MINUTE);
    const service = owner.find("web")!.id;
    const of = (taskDefinition: string, more: object = {}, options?: Partial<Declaration>): Program => ({
      web: resource(
        kind,
        { ...(kind === "ecs:Service" ? { ...args, ...settings } : { service }), taskDefinition, ...more },
        options,
      ),
    });
    await stack.deploy(of(v1));
    await clock.sleep(2 * MINUTE);
    ecs.timing.minute = MINUTE;
    return { ...world, of, primary: () => ecs.service("web").deployments[0] };
  }

  describe('`waitUntil: "healthy"`', () => {
    test.each([
      ["a bake", BAKES, {}, false, "in stage BAKE_TIME"],
      ["alarms", ALARMS, {}, false, "ECS watches the alarms"],
      ["a drain, by the load balancer's checks", {}, {}, true, "waiting for 2 tasks of web:1 to stop"],
      ["a drain, by the container's checks", {}, CHECKED, false, "waiting for 2 tasks of web:1 to stop"],
    ])("does not wait for %s, and the next preview is clean", async (_, settings, definition, isBalanced, left) => {
      const { clock, ecs, stack, of, primary } = await start(settings, { isBalanced });
      ecs.timing.drain = 10 * MINUTE;
      const next = ecs.addTaskDefinition("web", definition);
      const { warnings, ms } = await stack.deploy(of(next, HEALTHY));
      expect([warnings, ms < MINUTE]).toEqual([expect.stringContaining(left), true]);
      expect([primary().rolloutState, ecs.running("web").slice(-2)]).toEqual(["IN_PROGRESS", [next, next]]);
      for (const refresh of [false, true, false]) {
        expect(await stack.deploy(of(next, HEALTHY), { refresh })).toMatchObject({ changes: {}, warnings: "" });
        await clock.sleep(refresh ? 60 * MINUTE : 0);
      }
    });

    test("waits for the end of a rollback that the program goes back to", async () => {
      const { ecs, stack, of, primary } = await start({ deploymentCircuitBreaker: { enable: true, rollback: true } });
      const [good, broken] = [CHECKED, { tasks: "unhealthy" }].map((each) => ecs.addTaskDefinition("web", each));
      await stack.deploy(of(good));
      ecs.timing.drain = 10 * MINUTE;
      expect((await stack.up(of(broken, HEALTHY))).ok).toBe(false);
      await stack.deploy(of(good, HEALTHY));
      expect([primary().rolloutState, (await stack.preview(of(good, HEALTHY))).changes]).toEqual(["COMPLETED", {}]);
    });

    test("waits for a canary's traffic", async () => {
      const canary = { strategy: "CANARY", canaryConfiguration: { canaryBakeTimeInMinutes: 3 } };
      const { stack, of, v2 } = await start({ deploymentConfiguration: canary });
      const { ms } = await stack.deploy(of(v2, HEALTHY));
      expect(Math.floor(ms / MINUTE)).toBe(3);
    });

    test.each([
      ["exits", {}, false],
      ["exits", CHECKED, false],
      ["unhealthy", {}, true],
    ] as const)("is not green for tasks that run, and then: %s (%j)", async (tasks, definition, isBalanced) => {
      const { ecs, stack, of } = await start({}, { isBalanced });
      const broken = ecs.addTaskDefinition("web", { tasks, ...definition });
      expect((await stack.up(of(broken, HEALTHY))).errors).toContain("is failing");
    });

    test("waits for the end if it may not read the tasks' health", async () => {
      const { aws, stack, of, v2, primary } = await start(ALARMS, { isBalanced: true });
      aws.faults.add({ operation: "DescribeTargetHealth", kind: DENIED, times: Infinity });
      await stack.deploy(of(v2, HEALTHY));
      expect(primary().rolloutState).toBe("COMPLETED");
    });

    describe.each(READINGS)("under the %s readings", (_, readings) => {
      test.each(["another revision", "the same revision"])("a later rollback of %s is a diff", async (which) => {
        const { clock, ecs, stack, of, v1, v2, primary } = await start(BAKES, { readings });
        const restart = { triggers: { secret: "2" }, ...(kind === "ecs:Service" && { forceNewDeployment: true }) };
        const [wanted, more] = which === "the same revision" ? [v1, restart] : [v2, {}];
        const program = of(wanted, { ...HEALTHY, ...more });
        await stack.deploy(program);
        ecs.rollBackByHand("web");
        await clock.sleep(5 * MINUTE);
        const deployments = ecs.deploymentCount("web");
        expect(await stack.preview(program)).toMatchObject({
          changes: { web: "update" },
          warnings: expect.stringContaining("was rolled back"),
        });
        await stack.deploy(program);
        expect([primary().taskDefinition, ecs.deploymentCount("web")]).toEqual([wanted, deployments + 1]);
        expect((await stack.preview(program)).changes).toEqual({});
      });
    });

    test.each(READINGS)("so is one that comes hours into the bake, under the %s readings", async (_, readings) => {
      const long = { deploymentConfiguration: { strategy: "BLUE_GREEN", bakeTimeInMinutes: 240 } };
      const { clock, ecs, stack, of, v2 } = await start(long, { readings });
      await stack.deploy(of(v2, HEALTHY));
      await clock.sleep(120 * MINUTE);
      ecs.rollBackByHand("web");
      await clock.sleep(5 * MINUTE);
      expect((await stack.preview(of(v2, HEALTHY))).changes).toEqual({ web: "update" });
    });

    test("a run without it waits for the deployment that the last one left to ECS", async () => {
      const { ecs, stack, of, v2, primary } = await start(ALARMS);
      await stack.deploy(of(v2, HEALTHY));
      expect(primary().rolloutState).toBe("IN_PROGRESS");
      await stack.deploy(of(v2));
      expect([primary().rolloutState, ecs.deploymentCount("web")]).toEqual(["COMPLETED", 2]);
      expect((await stack.preview(of(v2))).changes).toEqual({});
    });

    test("reverting the program after a later rollback starts nothing", async () => {
      const { clock, ecs, stack, of, v1, v2 } = await start(BAKES);
      await stack.deploy(of(v2, HEALTHY));
      ecs.rollBackByHand("web");
      await clock.sleep(5 * MINUTE);
      expect((await stack.deploy(of(v1, HEALTHY))).warnings).not.toContain("rolled back");
      expect([ecs.running("web"), ecs.deploymentCount("web")]).toEqual([[v1, v1], 2]);
    });

    test("a later hotfix is no rollback", async () => {
      const { clock, ecs, stack, of, v2 } = await start(BAKES);
      await stack.deploy(of(v2, HEALTHY));
      ecs.updateByHand("web", { taskDefinition: ecs.addTaskDefinition("web") });
      await clock.sleep(5 * MINUTE);
      expect((await stack.preview(of(v2, HEALTHY))).changes).toEqual({});
    });
  });

  test("the default deadline grows by the bake time, and an explicit one stands", async () => {
    const { stack, of, v1, v2, primary } = await start({
      deploymentConfiguration: { strategy: "BLUE_GREEN", bakeTimeInMinutes: 20 },
    });
    await stack.deploy(of(v2));
    expect(primary().rolloutState).toBe("COMPLETED");
    const { errors } = await stack.up(of(v1, {}, { timeouts: { update: 2 * MINUTE } }));
    expect(errors).toMatch(/Gave up after 2m.*BAKE_TIME/);
  });

  describe("with `rollbackOnFailure`, running out of time", () => {
    const [undoes, soon] = [{ rollbackOnFailure: true }, { timeouts: { update: 2 * MINUTE } }];

    test.each([
      ["a bake", BAKES, "BAKE_TIME"],
      ["a drain", {}, "waiting for 2 tasks of web:1 to stop"],
      ["a pause", pausesAt("PRE_SCALE_UP"), "paused by the hook"],
    ])("leaves a deployment in %s", async (_, settings, left) => {
      const { ecs, stack, of, v2, primary } = await start(settings);
      ecs.timing.drain = 10 * MINUTE;
      const { errors } = await stack.up(of(v2, undoes, soon));
      expect([errors, primary().taskDefinition]).toEqual([expect.stringContaining(left), v2]);
      expect(errors).toContain("Nothing was rolled back");
    });

    test.each([
      ["a bake", BAKES, false],
      ["a drain", {}, false],
      ["a drain behind a load balancer", {}, true],
    ])("leaves one that an autoscaler has just scaled out in %s", async (_, settings, isBalanced) => {
      const { clock, ecs, stack, of, v2, primary } = await start(settings, { isBalanced });
      ecs.timing.drain = 10 * MINUTE;
      void clock.sleep(2 * MINUTE - 3000).then(() => ecs.updateByHand("web", { desiredCount: 6 }));
      const { errors } = await stack.up(of(v2, undoes, soon));
      expect([errors, primary().taskDefinition]).toEqual([expect.stringContaining("Nothing was rolled back"), v2]);
    });

    test("leaves one that lost tasks and has recovered, and the next run follows it", async () => {
      const { clock, ecs, stack, of } = await start();
      ecs.timing.drain = 4 * MINUTE;
      const flaky = ecs.addTaskDefinition("web", { tasks: "exits" });
      const recovery = (async () => {
        while (!ecs.service("web").deployments[0].failedTasks) await clock.sleep(1000);
        ecs.changeTaskDefinition(flaky, { tasks: "healthy" });
      })();
      expect((await stack.up(of(flaky, undoes, soon))).errors).toContain("Nothing was rolled back");
      await recovery;
      await stack.deploy(of(flaky, undoes));
      expect([ecs.running("web"), ecs.deploymentCount("web")]).toEqual([[flaky, flaky], 2]);
    });

    test("undoes one whose tasks run and fail their health checks", async () => {
      const { ecs, stack, of, v1, primary } = await start({}, { isBalanced: true });
      ecs.timing.health = 10 * MINUTE;
      const { errors } = await stack.up(of(ecs.addTaskDefinition("web", { tasks: "unhealthy" }), undoes, soon));
      expect([errors, primary().taskDefinition]).toEqual([expect.stringContaining("runs web:1 again"), v1]);
    });
  });

  test.each(["CONTINUE", "ROLLBACK"] as const)("a paused hook is named, and the next run sees a %s", async (action) => {
    const { clock, ecs, stack, of, v1, v2 } = await start(pausesAt("POST_TEST_TRAFFIC_SHIFT"));
    const { errors, statuses } = await stack.up(of(v2, HEALTHY, { timeouts: { update: 2 * MINUTE } }));
    const command =
      /until \d{4}-\S+Z, when it rolls back.*continue-service-deployment .* --hook-id (\S+) --action CONT/;
    expect(statuses.at(-1)).toMatch(command);
    expect(errors).not.toContain("Fix the cause");
    void clock.sleep(30_000).then(() => ecs.continueByHand("web", command.exec(errors)![1]!, action));
    const { ok } = await stack.up(of(v2));
    await clock.sleep(MINUTE);
    const running = action === "CONTINUE" ? v2 : v1;
    expect([ok, ecs.running("web"), ecs.deploymentCount("web")]).toEqual([running === v2, [running, running], 2]);
  });

  test("accepts ECS's early success", async () => {
    const { ecs, stack, of, v2 } = await start();
    const earlySuccessCriteria = { enable: true, healthyPercent: 100, sourceServiceRevisionCleanup: "DEFERRED" };
    ecs.updateByHand("web", { deploymentConfiguration: { earlySuccessCriteria } });
    ecs.timing.drain = 60 * MINUTE;
    expect((await stack.deploy(of(v2))).warnings).toMatch(/succeeded early.*2 tasks of web:1 to stop/);
    expect(await stack.preview(of(v2))).toMatchObject({ changes: {}, warnings: "" });
  });
});
