import { outputOf, resource } from "../../tools/model/world";
import type { Declaration } from "../../tools/model/program";
import { DENIED, ecsWorlds, READINGS, web } from "./arrange";

const startEcs = ecsWorlds();
const HOUR = 3_600_000;

async function start(readings = {}, definition: object = {}) {
  const world = await startEcs(readings);
  const { ecs, cluster, args } = world;
  const taskDefinition = ecs.addTaskDefinition("migrate", { runsMs: 60_000, ...definition });
  const base = { cluster, taskDefinition, launchType: "FARGATE", networkConfiguration: args.networkConfiguration };
  const migrate = (more: object = {}, options: Partial<Declaration> = {}) => ({
    migrate: resource("ecs:Task", { ...base, ...more }, options),
  });
  /** How many tasks have been launched. Fails if two ever ran side by side. */
  function runs() {
    const tasks = ecs.standaloneTasks();
    for (const [n, task] of tasks.slice(1).entries()) expect(task.createdAt).toBeGreaterThanOrEqual(tasks[n]!.stopsAt);
    return tasks.length;
  }
  return { ...world, taskDefinition, migrate, runs };
}

describe.each(READINGS)("under the %s readings", (_, readings) => {
  test("a service that depends on the task is made only after its end", async () => {
    const { aws, ecs, stack, args, migrate } = await start(readings);
    const tags = { migration: outputOf("migrate", "taskArn") };
    await stack.deploy({ ...migrate(), ...web({ ...args, tags }) });
    const [task, ...others] = ecs.standaloneTasks();
    expect(others).toEqual([]);
    expect(aws.callsTo("CreateService")[0]!.at).toBeGreaterThanOrEqual(task!.stopsAt);
    expect(ecs.service("web").tags.migration).toContain(task!.id);
  });

  test("a failure shows the exit code and the log, and each next run tries again", async () => {
    const output = ["connecting", "migrating", "column exists"];
    const world = await start(readings, { tasks: "exits", logGroup: "/ecs/migrate", output });
    const { aws, ecs, stack, args, migrate, runs, taskDefinition } = world;
    aws.logs.addGroup("/ecs/migrate");
    const program = { ...migrate({ logLines: 2 }), ...web(args, { dependsOn: ["migrate"] }) };
    for (const refresh of [false, true]) {
      expect((await stack.up(program, { refresh })).errors).toMatch(
        /The task \w{32} failed: .*\(container app: exit code 1\)\n.*aws logs tail.*\n +\| migrating\n +\| column exists\n/,
      );
    }
    expect([runs(), ecs.services()]).toEqual([2, []]);
    ecs.changeTaskDefinition(taskDefinition, { tasks: "healthy" });
    await stack.deploy(program);
    expect((await stack.deploy(program)).changes).toEqual({});
    expect(runs()).toBe(3);
  });

  test("at the deadline the task is left running, and the next run joins it", async () => {
    const { ecs, stack, migrate, runs } = await start(readings);
    const { errors } = await stack.up(migrate({}, { timeouts: { create: 20_000 } }));
    expect(errors).toMatch(/Gave up after 20s: still waiting for the task \w+ to end[^]*left running/);
    expect(ecs.standaloneTasks()).toMatchObject([{ hasStopped: false }]);
    expect((await stack.preview(migrate())).warnings).toContain("wait again for the task");
    await stack.deploy(migrate(), { refresh: true });
    expect([runs(), ecs.standaloneTasks()[0]!.hasStopped]).toEqual([1, true]);
  });

  test("a run that is killed at any call leaves a task that the next one joins", async () => {
    let joins = 0;
    for (let killAtCall = 2; killAtCall < 22; killAtCall++) {
      const { ecs, stack, migrate, runs } = await start(readings);
      expect(await stack.up(migrate(), { killAtCall })).toMatchObject({ killed: true });
      joins += ecs.standaloneTasks().length;
      await stack.deploy(migrate());
      expect([killAtCall, runs(), ecs.standaloneTasks()[0]!.hasStopped]).toEqual([killAtCall, 1, true]);
    }
    expect(joins).toBeGreaterThan(2);
  });

  test.each(["timed out", "was killed"])("new arguments wait for the task of a run that %s", async (how) => {
    const { aws, ecs, stack, migrate, runs } = await start(readings);
    const timeouts = { create: how === "timed out" ? 20_000 : HOUR };
    await stack.up(migrate({ triggers: [1] }, { timeouts }), how === "was killed" ? { killAtCall: 20 } : {});
    expect([aws.callsTo("RunTask").length, ecs.standaloneTasks()[0]!.hasStopped]).toEqual([1, false]);
    const { statuses } = await stack.deploy(migrate({ triggers: [2] }));
    expect(statuses.join()).toContain("which an earlier run started with other arguments");
    expect([runs(), ecs.standaloneTasks()[1]!.hasStopped]).toEqual([2, true]);
  });

  test("so does another family, which awsx gives each new image", async () => {
    const { ecs, stack, migrate, runs } = await start(readings);
    await stack.up(migrate(), { killAtCall: 20 });
    await stack.deploy(migrate({ taskDefinition: ecs.addTaskDefinition("migrate-5f1c9e2a") }));
    expect(runs()).toBe(2);
  });

  test("a lost reply starts no second task", async () => {
    const { aws, stack, migrate, runs } = await start(readings);
    aws.faults.add({ operation: "RunTask", kind: "drop", when: "after", times: 2 });
    await stack.deploy(migrate());
    expect([aws.callsTo("RunTask").length, runs()]).toEqual([3, 1]);
  });
});

test.each([
  ["the same", {}],
  ["other", { defaultTags: { team: "data" } }],
])("a task whose reply no run got is not run again after its end, with %s default tags", async (_, provider) => {
  const { aws, clock, stack, migrate, runs } = await start();
  aws.faults.add({ operation: "RunTask", kind: "empty" });
  expect((await stack.up(migrate())).errors).toContain("AWS's answer to RunTask has no task");
  await clock.sleep(300_000);
  await stack.deploy(migrate({}, { provider }));
  expect(runs()).toBe(1);
});

test("it runs for a change to RunTask's arguments or the triggers, and for nothing else", async () => {
  const { aws, clock, stack, migrate, runs } = await start();
  await stack.deploy(migrate());
  await clock.sleep(2 * HOUR);
  aws.clearCalls();
  expect((await stack.refresh()).changes).toEqual({});
  const respelled = {
    cluster: "main",
    taskDefinition: "migrate:1",
    networkConfiguration: { subnets: ["subnet-b", "subnet-a"] },
  };
  for (const same of [
    respelled,
    { enableExecuteCommand: false, triggers: {} },
    { logLines: 5, verify: false, iamPropagationTimeout: "1m" },
  ]) {
    await stack.deploy(migrate(same), { refresh: true });
  }
  const provider = { maxRetries: 9, defaultTags: { team: "data" } };
  expect((await stack.deploy(migrate({}, { provider }))).changes).toEqual({ migrate: "update" });
  expect(aws.calls.filter(({ service }) => service === "ecs")).toEqual([]);

  const overrides = { containerOverrides: [{ name: "app", command: ["migrate"] }] };
  for (const [index, change] of [{ triggers: { schema: 2 } }, { overrides }].entries()) {
    expect((await stack.preview(migrate(change))).warnings).toContain(
      "Will check that the task can start; run a task of migrate:1 to its end",
    );
    expect(runs()).toBe(index + 1);
    await stack.deploy(migrate(change));
  }
  aws.clearCalls();
  await stack.destroy();
  expect([runs(), aws.writes()]).toEqual([3, []]);
});

test("each change of a trigger runs it, also between values that are empty", async () => {
  const { stack, migrate, runs } = await start();
  const values = [[null, "a"], ["a", null], ["a"], [[], "a"], ["a", []], [0], [false], [""], { a: [] }, { b: [] }];
  for (const [index, triggers] of values.entries()) {
    await stack.deploy(migrate({ triggers }));
    await stack.deploy(migrate({ triggers }), { refresh: true });
    expect([triggers, runs()]).toEqual([triggers, index + 1]);
  }
});

test.each(["taskDefinition", "cluster", "networkConfiguration", "tags"])("a preview may not know %s", async (name) => {
  const { stack, args, migrate, runs } = await start();
  const later = { ...web(args), ...migrate({ [name]: outputOf("web", name) }) };
  expect(await stack.preview(later)).toMatchObject({ ok: true, warnings: expect.stringMatching(/to its end \(/) });
  await stack.deploy(migrate());
  expect(await stack.preview(later)).toMatchObject({
    ok: true,
    warnings: expect.stringContaining("to its end, if the"),
  });
  expect(runs()).toBe(1);
});

test("a new resource runs although an earlier one of its name has just succeeded", async () => {
  const { stack, migrate, runs } = await start();
  await stack.deploy(migrate());
  await stack.destroy();
  await stack.deploy(migrate());
  await stack.deploy(migrate(), { replace: "migrate" });
  expect(runs()).toBe(3);
});

test("every argument reaches RunTask in the API's form", async () => {
  const { stack, migrate, sent, taskDefinition } = await start();
  const same = {
    enableExecuteCommand: true,
    group: "jobs",
    placementConstraints: [{ type: "distinctInstance" }],
    platformVersion: "1.4.0",
    propagateTags: "TASK_DEFINITION",
  };
  const container = { name: "app", command: ["run", ""], environment: [{ name: "A", value: "" }], memory: 512 };
  const volume = { roleArn: "arn:aws:iam::111122223333:role/ebs", sizeInGiB: 30 };
  const [providers, strategies] = [[{ capacityProvider: "spot", weight: 1 }], [{ type: "random" }]];
  const more = {
    ...same,
    launchType: undefined,
    capacityProviderStrategies: providers,
    enableEcsManagedTags: true,
    overrides: { cpu: 256, containerOverrides: [container] },
    placementStrategies: strategies,
    tags: { job: "migrate" },
    volumeConfigurations: [{ name: "scratch", managedEbsVolume: volume }],
  };
  await stack.deploy(migrate(more, { provider: { defaultTags: { team: "data" } } }));
  expect(sent("RunTask")).toEqual([
    {
      ...same,
      taskDefinition,
      capacityProviderStrategy: providers,
      enableECSManagedTags: true,
      networkConfiguration: { awsvpcConfiguration: { subnets: ["subnet-a", "subnet-b"], assignPublicIp: "DISABLED" } },
      overrides: { cpu: "256", containerOverrides: [container] },
      placementStrategy: strategies,
      tags: expect.arrayContaining([
        { key: "job", value: "migrate" },
        { key: "team", value: "data" },
      ]),
      volumeConfigurations: [{ name: "scratch", managedEBSVolume: volume }],
      startedBy: expect.stringMatching(/^pulumi\//),
      clientToken: expect.any(String),
    },
  ]);
});

test.each([
  [{ networkConfiguration: undefined }, "`networkConfiguration` is required on Fargate."],
  [{ capacityProviderStrategies: [{ capacityProvider: "spot" }] }, "`launchType` excludes"],
  [{ placementStrategies: [{ type: "random" }] }, "`placementStrategies` cannot be used on Fargate."],
  [{ propagateTags: "SERVICE" }, "it must be one of TASK_DEFINITION, NONE."],
  [{ overrides: { containerOverrides: [{ name: "app", commands: ["x"] }] } }, "commands"],
  [{ logLines: 5000 }, "from 0 to 1000"],
])("%j fails the preview", async (more, message) => {
  const { stack, migrate } = await start();
  expect((await stack.preview(migrate(more))).errors).toContain(message);
});

test.each([
  [false, /^$/],
  [true, /container proxy: exit code 143[^]*A sidecar that ECS ends after the work needs `essential: false`/],
])("a sidecar that ECS ends, with essential: %s", async (essential, errors) => {
  const { stack, migrate } = await start(
    {},
    { containers: ["app", "proxy"], containerMembers: { proxy: { essential } } },
  );
  expect((await stack.up(migrate())).errors).toMatch(errors);
});

test("a task that someone stops has failed, even if it shuts down with 0", async () => {
  const { clock, ecs, stack, migrate } = await start();
  void clock.sleep(30_000).then(() => ecs.stopTaskByHand(0));
  expect((await stack.up(migrate())).errors).toContain("failed: Task stopped by user");
});

test.each([
  ["missing image on EC2", "CannotPullImageManifestError"],
  ["out of memory", "Raise `memory`"],
  ["spot interruption", "Your Spot Task was interrupted."],
])("%s fails the run, with no second try", async (tasks, message) => {
  const { stack, migrate, runs } = await start({}, { tasks });
  expect((await stack.up(migrate())).errors).toContain(message);
  expect(runs()).toBe(1);
});

test("the next run takes the result of a task that ended in between, or runs it again if ECS forgot it", async () => {
  const { clock, stack, migrate, runs } = await start();
  const hurried = { timeouts: { create: 20_000, update: 20_000 } };
  await stack.up(migrate({}, hurried));
  await clock.sleep(600_000);
  await stack.deploy(migrate());
  expect(runs()).toBe(1);

  await stack.up(migrate({ triggers: [2] }, hurried));
  await clock.sleep(2 * HOUR);
  expect((await stack.deploy(migrate({ triggers: [2] }))).warnings).toContain("ECS no longer knows how the task");
  expect(runs()).toBe(3);
});

test("a new role is waited out, and one that never works is named", async () => {
  const { ecs, stack, migrate, runs, taskDefinition } = await start();
  const role = ecs.addRole("task", { usableAfterMs: Infinity });
  ecs.changeTaskDefinition(taskDefinition, { role });
  const { errors, ms } = await stack.up(migrate({ iamPropagationTimeout: "30s" }));
  expect(errors).toContain(`Check that the role ${role} exists`);
  expect(ms).toBeLessThan(40_000);
  ecs.addRole("task", { usableAfterMs: 20_000 });
  await stack.deploy(migrate());
  expect(runs()).toBe(1);
});

test.each([
  [
    "secret denied",
    { iamPropagationTimeout: "1m" },
    {},
    /failed: ResourceInitializationError[^]*execution role must be/,
  ],
  ["no capacity", {}, { create: 60_000 }, /Gave up after 1m.*RESOURCE:MEMORY[^]*The task has not run/],
  ["no network interface", {}, { create: 60_000 }, /Gave up after 1m/],
  ["empty capacity provider", {}, { create: 60_000 }, /Gave up after 1m/],
])("%s is tried again for a while", async (tasks, more, timeouts, error) => {
  const { clock, ecs, stack, migrate, runs, taskDefinition } = await start({}, { tasks });
  expect((await stack.up(migrate(more, { timeouts }))).errors).toMatch(error);
  void clock.sleep(30_000).then(() => ecs.changeTaskDefinition(taskDefinition, { tasks: "healthy" }));
  await stack.deploy(migrate(more));
  expect(ecs.standaloneTasks().filter(({ stop }) => stop.exitCode !== undefined)).toHaveLength(1);
  expect(runs()).toBeGreaterThan(0);
});

test("a preview and a refresh of an unfinished task need no permission to read tasks", async () => {
  const { aws, stack, migrate } = await start();
  await stack.up(migrate({}, { timeouts: { create: 20_000 } }));
  aws.clearCalls();
  expect([(await stack.refresh()).errors, (await stack.preview(migrate())).errors]).toEqual(["", ""]);
  expect([...aws.callsTo("ListTasks"), ...aws.callsTo("DescribeTasks")]).toEqual([]);
});

test("a failed check stops the run before anything is launched", async () => {
  const { stack, migrate, runs } = await start({}, { logGroup: "/ecs/absent" });
  expect(await stack.preview(migrate())).toMatchObject({ ok: true, warnings: expect.stringContaining("/ecs/absent") });
  expect((await stack.up(migrate())).errors).toContain("log group /ecs/absent: it does not exist");
  expect(runs()).toBe(0);
  await stack.deploy(migrate({ verify: false }));
});

test.each([
  ["ListTasks", DENIED, 0],
  ["ListTasks", "empty", 0],
  ["DescribeTasks", "empty", 1],
  ["DescribeTaskDefinition", "empty", 1],
] as const)("%s that answers %j fails the run, and the task still runs once", async (operation, kind, launched) => {
  const { aws, stack, migrate, runs } = await start();
  aws.faults.add({ operation, kind, times: Infinity });
  expect([(await stack.up(migrate())).ok, runs()]).toEqual([false, launched]);
  aws.faults.clear();
  await stack.deploy(migrate());
  expect(runs()).toBe(1);
});

describe.each(READINGS)("after an update that was killed, under the %s readings", (_, readings) => {
  /** Leaves the second task running, and state with the first. */
  async function killed() {
    const world = await start(readings);
    const { clock, stack, migrate, runs } = world;
    await stack.deploy(migrate({ triggers: [1] }));
    await clock.sleep(10_000);
    for (let killAtCall = 2; runs() < 2; killAtCall++) await stack.up(migrate({ triggers: [2] }), { killAtCall });
    return world;
  }

  test.each([0, 120_000, 600_000])("the run that comes %d ms later takes its task's success", async (ms) => {
    const { clock, ecs, stack, migrate, runs } = await killed();
    await clock.sleep(ms);
    await stack.deploy(migrate({ triggers: [2] }));
    expect([runs(), ecs.standaloneTasks()[1]!.hasStopped]).toEqual([2, true]);
    await stack.deploy(migrate({ triggers: [1] }));
    await stack.deploy(migrate({ triggers: [2] }));
    expect(runs()).toBe(4);
  });

  test.each([0, 120_000])("other arguments, %d ms later, run after it", async (ms) => {
    const { clock, ecs, stack, migrate, runs } = await killed();
    await clock.sleep(ms);
    await stack.deploy(migrate({ triggers: [3] }));
    expect([runs(), ecs.standaloneTasks()[2]!.hasStopped]).toEqual([3, true]);
  });

  test("its success does not count once another task has run after it", async () => {
    const { clock, stack, migrate, runs } = await killed();
    await clock.sleep(120_000);
    await stack.up(migrate({ triggers: [3] }, { timeouts: { update: 20_000 } }));
    await clock.sleep(120_000);
    await stack.deploy(migrate({ triggers: [2] }));
    expect(runs()).toBe(4);
  });

  test("a task that has failed since is named, and run again", async () => {
    const { clock, ecs, stack, migrate, runs } = await killed();
    ecs.stopTaskByHand(143);
    await clock.sleep(10_000);
    expect((await stack.deploy(migrate({ triggers: [2] }))).warnings).toContain("failed: Task stopped by user");
    expect(runs()).toBe(3);
  });
});

test("an update starts its task without a wait", async () => {
  const { clock, ecs, stack, migrate } = await start();
  await stack.deploy(migrate());
  const before = clock.now();
  await stack.deploy(migrate({ triggers: [2] }));
  expect(ecs.standaloneTasks()[1]!.createdAt - before).toBeLessThan(500);
});

test("one run is enough after a task whose reply was lost has failed", async () => {
  const { aws, clock, ecs, stack, migrate, runs, taskDefinition } = await start({}, { tasks: "exits" });
  aws.faults.add({ operation: "RunTask", kind: "empty" });
  await stack.up(migrate());
  await clock.sleep(120_000);
  ecs.changeTaskDefinition(taskDefinition, { tasks: "healthy" });
  expect((await stack.deploy(migrate())).warnings).toContain("exit code 1");
  expect(runs()).toBe(2);
});

test("the cluster's first instance is waited for, but not for ever", async () => {
  const { clock, ecs, stack, migrate, runs } = await start();
  const cluster = ecs.addCluster("empty", { instances: 0 });
  const program = (create: number) => migrate({ cluster, launchType: "EC2" }, { timeouts: { create } });
  expect((await stack.up(program(20_000))).errors).toMatch(/instance to join the cluster[^]*set `launchType`/);
  void clock.sleep(30_000).then(() => ecs.addInstance(cluster));
  await stack.deploy(program(HOUR));
  expect(runs()).toBe(1);
});

test("a bare family's new revision warns, and runs after a refresh, before the service gets it", async () => {
  const { ecs, stack, args, migrate, runs } = await start();
  const taskDefinition = "migrate";
  const program = { ...migrate({ taskDefinition }), ...web({ ...args, taskDefinition }, { dependsOn: ["migrate"] }) };
  await stack.deploy(program);
  await stack.deploy(program, { refresh: true });
  const newer = ecs.addTaskDefinition("migrate");
  expect((await stack.deploy(program)).warnings).toContain("last ran migrate:1, and the latest revision is migrate:2");
  expect(runs()).toBe(1);
  await stack.deploy(program, { refresh: true });
  await stack.deploy(program, { refresh: true });
  expect([runs(), ecs.standaloneTasks()[1]!.definition.arn, ecs.running("web")[0]]).toEqual([2, newer, newer]);
});

test.each([
  ["hang", false],
  [DENIED, true],
] as const)("a refresh whose read of a bare family answers %j succeeds: %s", async (kind, ok) => {
  const { aws, stack, migrate } = await start();
  const program = migrate({ taskDefinition: "migrate" });
  await stack.deploy(program);
  aws.faults.add({ operation: "DescribeTaskDefinition", kind, times: Infinity });
  expect([(await stack.preview(program)).ok, (await stack.refresh()).ok]).toEqual([true, ok]);
});

test("setting `runOn` does not repeat a task that is still running", async () => {
  const { stack, migrate, runs } = await start();
  await stack.up(migrate({ triggers: [1] }, { timeouts: { create: 20_000 } }));
  await stack.deploy(migrate({ triggers: [1], runOn: "triggers" }));
  expect(runs()).toBe(1);
});

test("an earlier run's task does not stand for a bare family's newer revision", async () => {
  const { ecs, stack, migrate } = await start();
  await stack.up(migrate({ taskDefinition: "migrate" }, { timeouts: { create: 20_000 } }));
  ecs.addTaskDefinition("migrate");
  await stack.deploy(migrate({ taskDefinition: "migrate" }));
  expect(ecs.standaloneTasks().map(({ definition }) => definition.revision)).toEqual([1, 2]);
});

test('with runOn: "triggers", nothing else runs it, except a failure', async () => {
  const { ecs, stack, migrate, runs } = await start();
  const broken = ecs.addTaskDefinition("migrate", { tasks: "exits" });
  const program = (schema: number, more = {}) => migrate({ runOn: "triggers", triggers: { schema }, ...more });
  await stack.deploy(migrate({ triggers: { schema: 1 } }));
  await stack.deploy(program(1, { taskDefinition: "migrate", networkConfiguration: { subnets: ["subnet-c"] } }));
  await stack.deploy(program(1, { taskDefinition: "migrate" }), { refresh: true });
  expect(runs()).toBe(1);
  expect((await stack.up(program(2, { taskDefinition: broken }))).ok).toBe(false);
  await stack.deploy(program(2));
  expect(runs()).toBe(3);
});

test.each([
  [{}, /\| waiting for a lock\n/],
  [
    { app: { lastStatus: "PENDING" }, init: { lastStatus: "STOPPED", exitCode: 3 } },
    /Container app waits for init to reach SUCCESS, and that one has exited with 3\.\n.*container init: aws logs/,
  ],
  [{ init: { lastStatus: "STOPPED", exitCode: 0 } }, /init has exited with 0\. The task ends when app does/],
])("the deadline shows what holds up a task whose containers are %j", async (running, holdUp) => {
  const { aws, ecs, stack, migrate } = await start(
    {},
    {
      ...{ runsMs: HOUR, logGroup: "/ecs/migrate", output: ["waiting for a lock"], containers: ["app", "init"] },
      containerMembers: {
        app: { dependsOn: [{ containerName: "init", condition: "SUCCESS" }] },
        init: { essential: false },
      },
      containerStates: { running },
    },
  );
  aws.logs.addGroup("/ecs/migrate");
  aws.logs.emptyPages = 2;
  // The second run has other arguments, and is held up by the task of the first.
  for (const triggers of [[1], [2]]) {
    const { errors } = await stack.up(
      migrate({ triggers, logLines: 5 }, { timeouts: { create: 20_000, update: 20_000 } }),
    );
    expect(errors).toMatch(holdUp);
    expect(errors).toContain(
      `aws ecs stop-task --cluster main --task ${ecs.standaloneTasks()[0]!.id} --region us-east-1`,
    );
  }
});

test.each([1, 137])("work that exits with %d beside a log router is not called a sidecar", async (exitCode) => {
  const { stack, migrate } = await start(
    {},
    {
      containers: ["app", "router"],
      containerMembers: { router: { firelensConfiguration: { type: "fluentbit" } } },
      containerStates: { stopped: { app: { exitCode }, router: { exitCode: 0 } } },
    },
  );
  const { errors } = await stack.up(migrate());
  expect(errors).toContain(`container app: exit code ${exitCode}`);
  expect(errors).not.toContain("essential: false");
});

test.each([
  [undefined, true],
  ["blocking", false],
])("on EC2, a missing log group in the mode %s lets the task run: %s", async (mode, ok) => {
  const logConfiguration = { logDriver: "awslogs", options: { "awslogs-group": "/ecs/absent", mode } };
  const { stack, migrate, runs } = await start({}, { containerMembers: { app: { logConfiguration } } });
  const { errors, warnings } = await stack.up(migrate({ launchType: "EC2" }));
  expect(ok ? warnings : errors).toContain("log group /ecs/absent: it does not exist");
  expect(runs()).toBe(Number(ok));
});

test("a secret's ARN that needs its suffix is told from a secret that does not exist", async () => {
  const { aws, ecs, stack, migrate, taskDefinition } = await start();
  const arn = aws.secrets.add("db-secret");
  const secrets = [{ name: "DB", valueFrom: arn.slice(0, -7) }];
  ecs.changeTaskDefinition(taskDefinition, { containerMembers: { app: { secrets } } });
  expect((await stack.up(migrate())).errors).toMatch(new RegExp(`lacks its six-character suffix.* Use ${arn}`));
});
