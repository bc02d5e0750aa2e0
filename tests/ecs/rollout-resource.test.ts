import type { Declaration } from "../../tools/model/program";
import { resource } from "../../tools/model/world";
import { DENIED, ecsWorlds, READINGS } from "./arrange";

const startEcs = ecsWorlds();
const breaker = (rollback: boolean) => ({
  deploymentConfiguration: { deploymentCircuitBreaker: { enable: true, rollback } },
});

/** A service that something else manages and has just created, and a `Rollout` beside it. */
async function start(readings = {}, settings: object = {}) {
  const world = await startEcs(readings);
  const { aws, clock, ecs, stack, cluster, v1 } = world;
  const service = ecs.createByHand({ cluster, serviceName: "web", taskDefinition: v1, desiredCount: 2, ...settings });
  const rollout = (taskDefinition: string, more: object = {}, options: Partial<Declaration> = {}) => ({
    web: resource("ecs:Rollout", { service, taskDefinition, ...more }, options),
  });
  await stack.deploy(rollout(v1));
  expect([aws.writes(), ecs.running("web")]).toEqual([[], [v1, v1]]);
  await clock.sleep(600_000);
  /** What the service's own resource does earlier in the run. */
  const release = (definition: object = {}) => {
    const taskDefinition = ecs.addTaskDefinition("web", definition);
    ecs.updateByHand("web", { taskDefinition });
    return taskDefinition;
  };
  return { ...world, service, rollout, release };
}

describe.each(READINGS)("under the %s readings", (_, readings) => {
  test.each([0, 1])("waits for a revert that read number %i does not show yet", async (skip) => {
    const { aws, clock, ecs, stack, rollout, release, v1 } = await start(readings);
    release();
    await clock.sleep(600_000);
    ecs.updateByHand("web", { taskDefinition: v1 });
    aws.faults.add({ operation: "DescribeServices", kind: "stale", skip });
    await stack.deploy(rollout(v1));
    expect([aws.writes(), ecs.running("web")]).toEqual([[], [v1, v1]]);
  });

  test.each([
    ["a service", {}],
    [
      "a service behind a Classic Load Balancer",
      { loadBalancers: [{ loadBalancerName: "front", containerName: "app" }] },
    ],
  ])("is green only once the revision alone runs on %s, and writes nothing", async (_, settings) => {
    const { aws, ecs, stack, rollout, release } = await start(readings, settings);
    const good = release();
    await stack.deploy(rollout(good));
    expect(ecs.running("web")).toEqual([good, good]);
    expect((await stack.deploy(rollout(good), { refresh: true })).changes).toEqual({});
    expect((await stack.up(rollout(release({ tasks: "unhealthy" })))).errors).toContain(
      "Task failed ELB health checks",
    );
    await stack.destroy();
    expect([aws.writes(), ecs.service("web").status]).toEqual([[], "ACTIVE"]);
  });

  test.each([
    ["rolls back", breaker(true), /of web:3 failed, and ECS rolled back to web:1/],
    ["gives up", breaker(false), /of web:3 failed\./],
    ["never gives up", {}, /of web:3 is failing/],
  ])("stays a diff and deploys again until it is fixed, where ECS %s", async (_, settings, report) => {
    const { clock, ecs, stack, rollout, release, sent } = await start(readings, settings);
    const broken = release({ tasks: "missing image" });
    for (const deployments of [2, 3]) {
      const { errors } = await stack.up(rollout(broken));
      expect(errors).toMatch(report);
      expect(errors).toContain("tasks stopped: CannotPullContainerError");
      expect(ecs.deploymentCount("web")).toBe(deployments);
      await clock.sleep(5000);
      expect((await stack.preview(rollout(broken))).changes).toEqual({ web: "update" });
    }
    ecs.changeTaskDefinition(broken, { tasks: "healthy" });
    await stack.deploy(rollout(broken));
    expect(ecs.running("web")).toEqual([broken, broken]);
    expect((await stack.preview(rollout(broken))).changes).toEqual({});
    expect(
      sent("UpdateService")
        .flatMap(Object.keys)
        .filter((key) => !/^(taskDefinition|forceNewDeployment)$/.test(key)),
    ).toEqual([]);
  });

  test("a rollback that the service's own resource has waited through fails with no write, and the next run deploys", async () => {
    const { aws, clock, ecs, stack, rollout, release, v1 } = await start(readings, breaker(true));
    const broken = release({ tasks: "exits" });
    await clock.sleep(60_000);
    const { errors } = await stack.up(rollout(broken));
    expect(errors).toMatch(/of web:3 failed, and ECS rolled back to web:1[^]*tasks stopped: .*exit code 1/);
    expect([aws.writes(), stack.outputs("web").taskDefinition]).toEqual([[], v1]);
    ecs.changeTaskDefinition(broken, { tasks: "healthy" });
    await stack.deploy(rollout(broken));
    expect(ecs.running("web")).toEqual([broken, broken]);
  });

  test("a failing deployment that the circuit breaker will roll back is not started anew", async () => {
    const { aws, clock, ecs, stack, rollout, release } = await start(readings, breaker(true));
    const broken = release({ tasks: "missing image" });
    while (!ecs.service("web").deployments[0].failedTasks) await clock.sleep(200);
    expect((await stack.up(rollout(broken))).errors).toContain("of web:3 failed, and ECS rolled back to web:1");
    expect(aws.writes()).toEqual([]);
  });

  test.each([
    ["failed", breaker(false)],
    ["keeps failing", {}],
  ])("one run is enough after a cancelled one whose deployment %s", async (_, settings) => {
    const { clock, ecs, stack, rollout, release } = await start(readings, settings);
    const broken = release({ tasks: "missing image" });
    await clock.sleep(600_000);
    ecs.changeTaskDefinition(broken, { tasks: "healthy" });
    const { ms } = await stack.deploy(rollout(broken));
    expect(ecs.running("web")).toEqual([broken, broken]);
    expect(ms).toBeLessThan(60_000);
  });

  test("a hotfix is named, and replaced only after a refresh or a new revision", async () => {
    const { aws, clock, ecs, stack, rollout, release, v1, v2 } = await start(readings);
    for (const [taskDefinition, refresh] of [
      [v1, true],
      [v2, false],
    ] as const) {
      const hotfix = release();
      await clock.sleep(120_000);
      aws.clearCalls();
      const { changes, warnings } = await stack.deploy(rollout(v1));
      expect(warnings).toContain(hotfix);
      expect(warnings).toContain("--refresh");
      await stack.deploy(rollout(v1, { logLines: 3 }));
      expect([changes, aws.writes()]).toEqual([{}, []]);
      await stack.deploy(rollout(taskDefinition), { refresh });
      expect(ecs.running("web")).toEqual([taskDefinition, taskDefinition]);
    }
  });

  test("a hotfix after a failure is not replaced by the broken revision", async () => {
    const { aws, clock, ecs, stack, rollout, release } = await start(readings, breaker(true));
    const broken = release({ tasks: "exits" });
    await stack.up(rollout(broken));
    const hotfix = release();
    await clock.sleep(120_000);
    for (let run = 0; run < 2; run++) {
      expect((await stack.up(rollout(broken))).errors).toContain("someone has deployed web:4 since");
    }
    expect([aws.writes(), ecs.running("web")]).toEqual([[], [hotfix, hotfix]]);
    ecs.changeTaskDefinition(broken, { tasks: "healthy" });
    await stack.deploy(rollout(broken), { refresh: true });
    expect(ecs.running("web")).toEqual([broken, broken]);
  });

  test("a revert after a rollback is green without a deployment", async () => {
    const { aws, ecs, stack, rollout, release, v1 } = await start(readings, breaker(true));
    await stack.up(rollout(release({ tasks: "exits" })));
    await stack.deploy(rollout(v1));
    expect([aws.writes(), ecs.running("web")]).toEqual([[], [v1, v1]]);
    expect((await stack.preview(rollout(v1))).changes).toEqual({});
  });

  test("rollbackOnFailure leaves the last good revision running", async () => {
    const { clock, ecs, stack, rollout, release, v1 } = await start(readings);
    const broken = release({ tasks: "exits" });
    const program = rollout(broken, { rollbackOnFailure: true });
    for (let run = 0; run < 2; run++) {
      expect((await stack.up(program)).errors).toMatch(/of web:3 is failing[^]*the service runs web:1 again/);
      expect(ecs.service("web")).toMatchObject({ deployments: [{ taskDefinition: v1, rolloutState: "COMPLETED" }] });
      await clock.sleep(5000);
    }
    ecs.changeTaskDefinition(broken, { tasks: "healthy" });
    await stack.deploy(program);
    expect(ecs.running("web")).toEqual([broken, broken]);
  });
});

test("a rollback that no run saw is a diff, and so is a deployment under way", async () => {
  const { clock, ecs, stack, rollout, release, v1 } = await start({}, breaker(true));
  release();
  await clock.sleep(120_000);
  ecs.changeTaskDefinition(v1, { tasks: "exits" });
  ecs.updateByHand("web", { taskDefinition: v1 });
  expect((await stack.preview(rollout(v1))).changes).toEqual({ web: "update" });
  await clock.sleep(600_000);
  expect(await stack.preview(rollout(v1))).toMatchObject({
    changes: { web: "update" },
    warnings: expect.stringMatching(/of web:1 .* was rolled back.\nWill deploy web:1 over web:3 \(/),
  });
});

test("a hotfix that stopped an earlier release, which recorded it as the revision, is still left running", async () => {
  const { aws, clock, stack, rollout, release } = await start({}, breaker(true));
  const broken = release({ tasks: "exits" });
  await stack.up(rollout(broken));
  stack.outputs("web").taskDefinition = release();
  await clock.sleep(120_000);
  for (let run = 0; run < 2; run++) {
    expect((await stack.up(rollout(broken))).errors).toContain("someone has deployed web:4 since");
  }
  expect(aws.writes()).toEqual([]);
});

test("without the optional permissions it still fails after a rollback, and converges", async () => {
  const { aws, clock, ecs, stack, rollout, release } = await start({}, breaker(true));
  const match = (_: unknown, { operation }: { operation: string }) =>
    !/^(DescribeServices|UpdateService|GetCallerIdentity)$/.test(operation);
  aws.faults.add({ kind: DENIED, times: Infinity, match });
  const broken = release({ tasks: "exits" });
  await clock.sleep(60_000);
  expect((await stack.up(rollout(broken))).errors).toContain("ECS rolled back to web:1");
  ecs.changeTaskDefinition(broken, { tasks: "healthy" });
  await stack.deploy(rollout(broken));
  expect(ecs.running("web")).toEqual([broken, broken]);
});

test("a failed check ends the wait in seconds, and keeps the revision from being deployed again", async () => {
  const { aws, clock, ecs, stack, rollout, release, v1 } = await start();
  const image = aws.ecr.uri("web:2");
  aws.ecr.push("web:1");
  const broken = release({ tasks: "missing image", containerMembers: { app: { image } } });
  const program = rollout(broken, { rollbackOnFailure: true, failedTaskThreshold: 0 });
  expect((await stack.up(program)).errors).toMatch(/web:2: the repository has no such tag[^]*runs web:1 again/);
  await clock.sleep(5000);
  aws.clearCalls();
  expect((await stack.preview(program)).warnings).toContain("no such tag");
  expect((await stack.up(program)).errors).toContain("no such tag");
  expect([aws.writes(), ecs.running("web")]).toEqual([[], [v1, v1]]);
  aws.ecr.push("web:2");
  ecs.changeTaskDefinition(broken, { tasks: "healthy" });
  await stack.deploy(program);
  expect(ecs.running("web")).toEqual([broken, broken]);
});

test("under CodeDeploy it waits for the controller, and never deploys", async () => {
  const { aws, clock, ecs, stack, rollout, v2 } = await start({}, { deploymentController: { type: "CODE_DEPLOY" } });
  for (const refresh of [false, true]) {
    expect((await stack.up(rollout(v2), { refresh })).errors).toContain(
      "its CODE_DEPLOY controller is not deploying web:2",
    );
  }
  void clock.sleep(20_000).then(() => ecs.deployByController("web", { taskDefinition: v2 }));
  await stack.deploy(rollout(v2));
  expect([aws.writes(), ecs.running("web")]).toEqual([[], [v2, v2]]);
});

test("under an external controller that has deployed nothing, it fails", async () => {
  const { aws, ecs, stack, cluster, v1 } = await startEcs();
  const service = ecs.createByHand({
    cluster,
    serviceName: "web",
    desiredCount: 1,
    deploymentController: { type: "EXTERNAL" },
  });
  const program = { web: resource("ecs:Rollout", { service, taskDefinition: v1 }) };
  for (const refresh of [false, false, true]) {
    expect((await stack.up(program, { refresh })).errors).toContain("its EXTERNAL controller is not deploying");
  }
  expect([aws.writes(), ecs.running("web")]).toEqual([[], []]);
});

test("a controller that goes back to the old revision fails each run", async () => {
  const { clock, ecs, stack, rollout, v1 } = await start({}, { deploymentController: { type: "CODE_DEPLOY" } });
  const broken = ecs.addTaskDefinition("web", { tasks: "missing image" });
  ecs.deployByController("web", { taskDefinition: broken });
  void clock.sleep(30_000).then(() => ecs.deployByController("web", { taskDefinition: v1 }));
  for (let run = 0; run < 2; run++) {
    expect((await stack.up(rollout(broken))).errors).toContain("runs web:1, and its CODE_DEPLOY controller is not");
  }
  expect(ecs.running("web")).toEqual([v1, v1]);
});

test("a create whose read fails before it has seen the rollout leaves that to the next run", async () => {
  const { aws, clock, ecs, stack, cluster, v1 } = await startEcs();
  ecs.changeTaskDefinition(v1, { tasks: "missing image" });
  const loadBalancers = [{ loadBalancerName: "front", containerName: "app" }];
  const service = ecs.createByHand({ cluster, serviceName: "web", taskDefinition: v1, desiredCount: 2, loadBalancers });
  const program = { web: resource("ecs:Rollout", { service, taskDefinition: v1 }) };
  void clock.sleep(3000).then(() => aws.faults.add({ operation: "DescribeServices", kind: DENIED }));
  expect((await stack.up(program)).errors).toContain("AccessDenied");
  aws.faults.clear();
  expect([(await stack.up(program)).ok, ecs.running("web")]).toEqual([false, []]);
});

test("the preview names a revision that `up` deploys over, and a service that is not there yet", async () => {
  const { ecs, newStack, stack, rollout, release, v1, v2 } = await start();
  release();
  for (const each of [stack, newStack()]) {
    expect((await each.preview(rollout(v2))).warnings).toContain("Will deploy web:2 over web:3");
  }
  ecs.deleteByHand("web");
  expect((await newStack().preview(rollout(v1))).warnings).toContain('"web" in cluster "main" is not there yet');
});

test("a deleted service is a warning, then a failure, and leaves state in a refresh", async () => {
  const { ecs, stack, rollout, v1, v2 } = await start();
  ecs.deleteByHand("web");
  expect((await stack.deploy(rollout(v1))).warnings).toContain("no longer there");
  await stack.deploy(rollout(v1, { logLines: 3 }));
  expect((await stack.up(rollout(v2))).errors).toContain("The service does not exist.");
  expect((await stack.refresh()).changes).toEqual({ web: "delete" });
});

test("bad arguments fail the preview, and `get` reads the revision", async () => {
  const { stack, rollout, service, v1 } = await start();
  const errorsOf = async (more: object) => (await stack.preview(rollout(v1, more))).errors;
  expect(await errorsOf({ service: "web" })).toContain("it must be an ECS service's ARN");
  expect(await errorsOf({ taskDefinition: "web" })).toContain("it names no revision");
  expect(await errorsOf({ service: service.replace("main/", "") })).toContain("`cluster` is required");
  expect(await errorsOf({ service: service.replace("us-east-1", "eu-west-1") })).toContain(
    "Give it the service's `region`",
  );
  expect((await stack.preview({ ...rollout(v1), twin: rollout(v1).web })).errors).toContain("both declare the rollout");
  expect(await stack.get("ecs:Rollout", service)).toMatchObject({ service, taskDefinition: v1 });
});
