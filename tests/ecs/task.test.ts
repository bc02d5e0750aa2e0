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
  [true, /container proxy: exit code 143[^]*If proxy only runs beside the work, give it `essential: false`/],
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
