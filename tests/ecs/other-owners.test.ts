import { DENIED, ecsWorlds, READINGS, web } from "./arrange";

const start = ecsWorlds();

test("a deploy leaves an autoscaler's count alone", async () => {
  const { ecs, stack, args, v2, sent } = await start();
  await stack.deploy(web(args));
  ecs.updateByHand("web", { desiredCount: 20 });
  await stack.deploy(web({ ...args, taskDefinition: v2 }));
  expect([sent("UpdateService"), ecs.running("web").length]).toEqual([[{ taskDefinition: v2 }], 20]);
});

test("so does trying again after a failed one", async () => {
  const { ecs, stack, args, v2 } = await start();
  await stack.deploy(web(args));
  ecs.updateByHand("web", { desiredCount: 4 });
  expect((await stack.up(web({ ...args, taskDefinition: ecs.addTaskDefinition("web", { tasks: "exits" }) }))).ok).toBe(
    false,
  );
  await stack.deploy(web({ ...args, taskDefinition: v2 }));
  expect(ecs.running("web")).toEqual([v2, v2, v2, v2]);
});

test("a count that a failed deploy did set is not sent again over an autoscaler's", async () => {
  const { ecs, stack, args, v2 } = await start();
  await stack.deploy(web(args));
  const scaled = (taskDefinition: string) => web({ ...args, desiredCount: 3, taskDefinition });
  expect((await stack.up(scaled(ecs.addTaskDefinition("web", { tasks: "exits" })))).ok).toBe(false);
  ecs.updateByHand("web", { desiredCount: 5 });
  await stack.deploy(scaled(v2));
  expect(ecs.running("web")).toEqual([v2, v2, v2, v2, v2]);
});

test("trying again after a failed create undoes neither CI's revision nor an autoscaler's count", async () => {
  const { ecs, stack, args, v2 } = await start();
  const taskDefinition = ecs.addTaskDefinition("web", { tasks: "missing image" });
  const program = web({ ...args, taskDefinition }, { ignoreChanges: ["taskDefinition"] });
  expect((await stack.up(program)).ok).toBe(false);
  ecs.updateByHand("web", { taskDefinition: v2, desiredCount: 3 });
  await stack.deploy(program);
  expect(ecs.running("web")).toEqual([v2, v2, v2]);
});

test("a count that the program does not give is never drift", async () => {
  const { ecs, stack, args } = await start();
  const program = web({ ...args, desiredCount: undefined });
  await stack.deploy(program);
  ecs.updateByHand("web", { desiredCount: 7 });
  expect((await stack.deploy(program, { refresh: true })).changes).toEqual({});
  expect([stack.outputs("web").desiredCount, ecs.service("web").desiredCount]).toEqual([7, 7]);
});

test.each([
  ["a scalable target", 20, 20],
  ["a scalable target", 1, 1],
  ["not known", 20, 20],
  ["not known", 1, 2],
  ["no scalable target", 20, 2],
])("where the service is %s, `up --refresh` takes a count of %i to %i", async (what, live, expected) => {
  const { aws, ecs, stack, args, v2 } = await start();
  await stack.deploy(web(args));
  aws.autoScaling.addTarget(what === "a scalable target" ? "main/web" : "main/other");
  if (what === "not known") aws.faults.add({ operation: "DescribeScalableTargets", kind: DENIED, times: Infinity });
  // The first refresh finds the new tasks still starting.
  ecs.updateByHand("web", { desiredCount: live });
  const { warnings } = await stack.deploy(web(args), { refresh: true });
  expect(warnings.includes("whether an autoscaler set it")).toBe(what === "not known" && live === 20);
  await stack.deploy(web({ ...args, taskDefinition: v2 }), { refresh: true });
  expect(ecs.running("web")).toEqual(Array(expected).fill(v2));

  await stack.deploy(web({ ...args, taskDefinition: v2, desiredCount: 3 }), { refresh: true });
  expect(ecs.service("web").desiredCount).toBe(3);
});

test.each([
  ["another setting", { deploymentMaximumPercent: 150 }],
  ["the breaker", { deploymentCircuitBreaker: { enable: true, rollback: true } }],
])("what was tuned in the console, and no argument names, outlasts a change of %s", async (_, change) => {
  const { ecs, stack, args } = await start({ partialConfigurationResets: true });
  const breaker = { enable: true, rollback: false };
  const tuning = { resetOnHealthyTask: false, thresholdConfiguration: { type: "COUNT", value: 7 } };
  const earlySuccessCriteria = { enable: true, healthyPercent: 100, sourceServiceRevisionCleanup: "DEFERRED" };
  await stack.deploy(web({ ...args, deploymentCircuitBreaker: breaker }));
  ecs.updateByHand("web", {
    deploymentConfiguration: { earlySuccessCriteria, deploymentCircuitBreaker: { ...breaker, ...tuning } },
  });
  await stack.deploy(web({ ...args, deploymentCircuitBreaker: breaker, ...change }), { refresh: true });
  expect(ecs.service("web").deploymentConfiguration).toMatchObject({
    earlySuccessCriteria,
    deploymentCircuitBreaker: { ...tuning, rollback: "deploymentCircuitBreaker" in change },
  });
});

test.each([
  ["an ARN", "web:1"],
  ["an ARN", "web"],
  ["web:1", "an ARN"],
  ["web", "web:2"],
  ["web", "an ARN"],
])("a move to CodeDeploy that respells the task definition from %s to %s sends only the move", async (from, to) => {
  const { ecs, stack, args, loadBalancers, v1, v2, sent } = await start();
  const running = from === "web" ? v2 : v1;
  const spelled = (as: string) => ({ ...args, loadBalancers, taskDefinition: as === "an ARN" ? running : as });
  const deploymentController = { type: "CODE_DEPLOY" };
  await stack.deploy(web(spelled(from)));
  await stack.deploy(web({ ...spelled(to), deploymentController }));
  expect((await stack.deploy(web({ ...spelled(to), deploymentController }), { refresh: true })).changes).toEqual({});
  await stack.deploy(web({ ...spelled(from), deploymentController }));
  expect([sent("UpdateService"), ecs.running("web")]).toEqual([[{ deploymentController }], [running, running]]);
});

test("ignoreChanges holds after a refresh", async () => {
  const { ecs, stack, args, v2, sent } = await start();
  const ignoreChanges = ["desiredCount", "taskDefinition"];
  await stack.deploy(web(args, { ignoreChanges }));
  ecs.updateByHand("web", { desiredCount: 9, taskDefinition: v2 });
  const { warnings } = await stack.deploy(web({ ...args, propagateTags: "SERVICE" }, { ignoreChanges }), {
    refresh: true,
  });
  expect([warnings, sent("UpdateService")]).toEqual(["", [{ propagateTags: "SERVICE" }]]);
  expect(ecs.service("web")).toMatchObject({ desiredCount: 9, taskDefinition: v2 });
});

describe.each(READINGS)("under the %s readings", (_, readings) => {
  test("a CodeDeploy service is created, scaled and tuned, and its deployments are left alone", async () => {
    const { clock, ecs, stack, args, loadBalancers, v2 } = await start(readings);
    const declared = {
      ...args,
      loadBalancers,
      platformVersion: "LATEST",
      deploymentController: { type: "CODE_DEPLOY" },
    };
    await stack.deploy(web(declared));
    expect([ecs.running("web").length, (await stack.refresh()).changes]).toEqual([2, {}]);

    const swapped = [{ ...loadBalancers[0], targetGroupArn: ecs.addTargetGroup("green") }];
    ecs.deployByController("web", { taskDefinition: v2, loadBalancers: swapped });
    await clock.sleep(300_000);
    const tuned = { ...declared, desiredCount: 3, deploymentMaximumPercent: 150, forceNewDeployment: true };
    await stack.deploy(web(tuned));
    expect(ecs.running("web")).toEqual([v2, v2, v2]);

    await stack.refresh();
    expect((await stack.preview(web(tuned))).errors).toContain('ignoreChanges: ["taskDefinition","loadBalancers"]');
    expect((await stack.deploy(web(tuned, { ignoreChanges: ["taskDefinition", "loadBalancers"] }))).changes).toEqual(
      {},
    );
  });

  test("a CodeDeploy service whose create ran out of time is carried on", async () => {
    const { ecs, stack, args, loadBalancers } = await start(readings);
    const declared = { ...args, loadBalancers, deploymentController: { type: "CODE_DEPLOY" } };
    expect((await stack.up(web(declared, { timeouts: { create: 3000 } }))).ok).toBe(false);
    await stack.deploy(web(declared));
    expect(ecs.running("web")).toHaveLength(2);
  });

  test("an external controller's service needs no task definition", async () => {
    const { ecs, stack, cluster, sent } = await start(readings);
    const declared = { name: "web", cluster, launchType: "FARGATE", deploymentController: { type: "EXTERNAL" } };
    await stack.deploy(web(declared));
    await stack.deploy(web({ ...declared, desiredCount: 3 }), { refresh: true });
    expect([ecs.service("web").desiredCount, sent("UpdateService")]).toEqual([3, [{ desiredCount: 3 }]]);
    expect(sent("CreateService")[0]).not.toHaveProperty("launchType");
  });

  test("a daemon runs on every instance, and has no count to drift", async () => {
    const { ecs, stack, base, v2 } = await start(readings);
    const daemon = { ...base, schedulingStrategy: "DAEMON" };
    expect((await stack.deploy(web(daemon))).warnings).toContain("`desiredCount` has no effect");
    expect([ecs.running("web").length, (await stack.refresh()).changes]).toEqual([3, {}]);
    await stack.deploy(
      web({ ...daemon, taskDefinition: v2, desiredCount: undefined, deploymentMinimumHealthyPercent: 50 }),
    );
    expect(ecs.running("web")).toEqual([v2, v2, v2]);
  });

  test("a daemon, or a service with its own role, recovers from a failed create", async () => {
    const { ecs, stack, classic } = await start(readings);
    const taskDefinition = ecs.addTaskDefinition("web", { tasks: "missing image" });
    const program = web({ ...classic, taskDefinition, iamRole: "balancer", schedulingStrategy: "DAEMON" });
    expect((await stack.up(program)).errors).toContain("CannotPullContainerError");
    ecs.changeTaskDefinition(taskDefinition, { tasks: "healthy" });
    await stack.deploy(program);
    expect(ecs.running("web")).toHaveLength(3);
  });
});
