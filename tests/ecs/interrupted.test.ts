import type { Program } from "../../tools/model/world";
import { ecsWorlds, READINGS, ROLLS_BACK, web } from "./arrange";

const startWorld = ecsWorlds();
const DENIED = { type: "AccessDeniedException", message: "not authorized" };
const BREAKER = { deploymentCircuitBreaker: { enable: true, rollback: false } };

async function start(...options: Parameters<typeof startWorld>) {
  const world = await startWorld(...options);
  const { aws, clock, stack } = world;
  /** Runs `up`, and kills it once ECS has accepted the operation, as a cancelled pipeline does. */
  async function cancel(program: Program, operation = "UpdateService") {
    for (let killAtCall = 1, before = aws.callsTo(operation).length; killAtCall < 30; killAtCall++) {
      expect((await stack.up(program, { killAtCall })).killed).toBe(true);
      if (
        aws
          .callsTo(operation)
          .slice(before)
          .some(({ error }) => !error)
      )
        return clock.sleep(3000);
    }
    throw new Error(`The run never got as far as ${operation}.`);
  }
  return { ...world, cancel };
}

describe.each(READINGS)("under the %s readings", (_, readings) => {
  describe.each([false, true])("with refresh: %s", (refresh) => {
    test("a cancelled deploy that has failed is not green until its cause is fixed", async () => {
      const { cancel, clock, ecs, stack, args } = await start(readings);
      await stack.deploy(web({ ...args, ...BREAKER }));
      const taskDefinition = ecs.addTaskDefinition("web", { tasks: "missing image" });
      const program = web({ ...args, ...BREAKER, taskDefinition });
      await cancel(program);
      await clock.sleep(600_000);
      expect(ecs.service("web").deployments[0].rolloutState).toBe("FAILED");

      expect((await stack.up(program, { refresh })).errors).toContain("CannotPullContainerError");
      ecs.changeTaskDefinition(taskDefinition, { tasks: "healthy" });
      await stack.deploy(program, { refresh });
      expect(ecs.running("web")).toEqual([taskDefinition, taskDefinition]);
      expect((await stack.deploy(program, { refresh })).changes).toEqual({});
    });

    test("a cancelled deploy that is still rolling out is followed, not started again", async () => {
      const { cancel, ecs, stack, args, v2 } = await start(readings);
      await stack.deploy(web(args));
      await cancel(web({ ...args, taskDefinition: v2 }));
      await stack.deploy(web({ ...args, taskDefinition: v2 }), { refresh });
      expect([ecs.running("web"), ecs.deploymentCount("web")]).toEqual([[v2, v2], 2]);
    });

    test("a cancelled scale-up is green only with its tasks", async () => {
      const { cancel, ecs, stack, args } = await start(readings);
      await stack.deploy(web(args));
      ecs.timing.start = 60_000;
      await cancel(web({ ...args, desiredCount: 4 }));
      await stack.deploy(web({ ...args, desiredCount: 4 }), { refresh });
      expect(ecs.service("web").runningCount).toBe(4);
    });
  });

  test.each(["web", undefined])("a cancelled create resumes by itself, with the name %s", async (name) => {
    const { cancel, ecs, stack, args } = await start(readings);
    const program = web({ ...args, name, tags: { a: "b" } });
    await cancel(program, "CreateService");
    expect((await stack.preview(program)).warnings).toContain("Resuming the interrupted create");
    await stack.deploy(program);
    expect(ecs.services()).toMatchObject([{ serviceArn: stack.find("web")!.id, runningCount: 2 }]);
    expect([ecs.services()[0].tags, stack.outputs("web").tagsAll]).toEqual([{ a: "b" }, { a: "b" }]);
  });
});

describe("a failed deployment that state knows nothing of", () => {
  async function failed(more = {}, options = {}) {
    const world = await start();
    const { clock, ecs, stack, args, v1 } = world;
    const program = web({ ...args, ...BREAKER, ...more }, options);
    await stack.deploy(program);
    await clock.sleep(60_000);
    ecs.changeTaskDefinition(v1, { tasks: "missing image" });
    ecs.updateByHand("web", { forceNewDeployment: true });
    await clock.sleep(600_000);
    ecs.changeTaskDefinition(v1, { tasks: "healthy" });
    return { ...world, program };
  }

  test("is a diff in a plain preview and in a refresh, and `up` starts it again", async () => {
    const { ecs, stack, program } = await failed();
    const { changes, warnings } = await stack.preview(program);
    expect(changes).toEqual({ web: "update" });
    expect(warnings).toMatch(/deployment of web:1 .* has failed.\nWill start a new deployment \(/);
    expect((await stack.refresh()).changes).toEqual({ web: "update" });
    await stack.deploy(program);
    expect(ecs.service("web").deployments).toMatchObject([{ rolloutState: "COMPLETED" }]);
  });

  test.each([
    [{ waitForSteadyState: false }, {}],
    [{}, { ignoreChanges: ["taskDefinition"] }],
  ])("is left alone with %j %j", async (more, options) => {
    const { stack, program } = await failed(more, options);
    expect(await stack.up(program, { refresh: true })).toMatchObject({ ok: true, changes: {}, warnings: "" });
  });
});

test("behind a Classic Load Balancer, a cancelled deploy is followed too", async () => {
  const { cancel, ecs, stack, classic, v2 } = await start();
  await stack.deploy(web(classic));
  await cancel(web({ ...classic, taskDefinition: v2 }));
  await stack.deploy(web({ ...classic, taskDefinition: v2 }), { refresh: true });
  expect(ecs.running("web")).toEqual([v2, v2]);
});

test("after a cancelled deploy and a revert, a warning names the revision that runs, and its advice works", async () => {
  const { aws, cancel, clock, ecs, stack, args, v1, v2 } = await start();
  await stack.deploy(web(args));
  await cancel(web({ ...args, taskDefinition: v2 }));
  await clock.sleep(120_000);
  aws.clearCalls();
  const { warnings } = await stack.deploy(web(args));
  expect(warnings).toMatch(/--refresh[^]*taskDefinition is ".*web:2", and was ".*web:1"/);
  expect(aws.writes()).toEqual([]);
  await stack.deploy(web(args), { refresh: true });
  expect(ecs.running("web")).toEqual([v1, v1]);
});

test("a plain `up` warns of a service that someone deleted", async () => {
  const { ecs, stack, args } = await start();
  await stack.deploy(web(args));
  ecs.deleteByHand("web");
  expect(await stack.up(web(args))).toMatchObject({
    changes: {},
    warnings: expect.stringContaining("no longer there"),
  });
});

describe("the create marker", () => {
  test.each([
    ["may not tag", { operation: "CreateService", match: ({ tags }: any) => tags !== undefined }],
    ["may not untag", { operation: "UntagResource" }],
    ["may not list services", { operation: "ListServices" }],
  ])("does not fail the create of a caller who %s", async (_, fault) => {
    const { aws, ecs, stack, args } = await start();
    const denial = aws.faults.add({ ...fault, kind: DENIED, times: Infinity });
    await stack.deploy(web({ ...args, name: undefined }));
    expect([denial.fired, ecs.services().length]).toEqual([1, 1]);
    await stack.deploy(web({ ...args, name: undefined }));
    expect((await stack.refresh()).changes).toEqual({});
    expect(stack.outputs("web").tagsAll).toEqual({});
  });

  test.each([
    [1, 0],
    [Infinity, 1],
  ])("that %d denials leave is tried again, in one update that deploys nothing", async (times, left) => {
    const { aws, ecs, stack, args } = await start();
    aws.faults.add({ operation: "UntagResource", kind: DENIED, times });
    await stack.deploy(web(args));
    aws.clearCalls();
    expect((await stack.deploy(web(args))).changes).toEqual({ web: "update" });
    expect(aws.calls.filter(({ write }) => write).map(({ operation }) => operation)).toEqual(["UntagResource"]);
    expect(Object.keys(ecs.service("web").tags)).toHaveLength(left);
    expect((await stack.preview(web(args))).changes).toEqual({});
  });

  test("that two denials leave goes with the next change", async () => {
    const { aws, ecs, stack, args, v2 } = await start();
    aws.faults.add({ operation: "UntagResource", kind: DENIED, times: 2 });
    for (const taskDefinition of [args.taskDefinition, args.taskDefinition, v2])
      await stack.deploy(web({ ...args, taskDefinition }));
    expect(ecs.service("web").tags).toEqual({});
  });

  test("makes way for a 50th tag", async () => {
    const { ecs, stack, args } = await start();
    const tags = { ...Array<string>(50).fill("a") };
    await stack.deploy(web({ ...args, tags }));
    expect(ecs.service("web").tags).toEqual(tags);
  });

  test("proves nothing to another resource", async () => {
    const { cancel, stack, args } = await start();
    await cancel(web(args), "CreateService");
    expect((await stack.up({ shop: web(args).web })).errors).toContain("It already exists");
  });

  test("names a service that cannot be resumed", async () => {
    const { cancel, ecs, stack, args, base } = await start();
    await cancel(web({ ...base, name: undefined }), "CreateService");
    const [{ serviceName }] = ecs.services();
    const { warnings } = await stack.deploy(web({ ...args, name: undefined }));
    expect(warnings).toContain(`An interrupted create left the ECS service "${serviceName}"`);
  });
});

describe("a write that ECS refused is not remembered", () => {
  test("a tag", async () => {
    const { aws, ecs, stack, args, v2 } = await start();
    const tags = { team: "a" };
    await stack.deploy(web({ ...args, tags }));
    for (const operation of ["TagResource", "UntagResource"])
      aws.faults.add({ operation, kind: DENIED, times: Infinity });
    expect((await stack.up(web({ ...args, tags: { ...tags, cost: "b" } }))).errors).toContain("ecs:TagResource");
    await stack.deploy(web({ ...args, tags, taskDefinition: v2 }));
    expect(ecs.running("web")).toEqual([v2, v2]);
  });

  test.each([
    { desiredCount: 5 },
    { triggers: { at: "2" } },
    { capacityProviderStrategies: [{ capacityProvider: "fleet" }] },
    { serviceRegistries: { registryArn: "arn:a" } },
  ])("an update of %j", async (change) => {
    const { aws, stack, base } = await start();
    const declared = { ...base, forceNewDeployment: true, triggers: { at: "1" } };
    await stack.deploy(web(declared));
    const denial = aws.faults.add({ operation: "UpdateService", kind: DENIED, times: Infinity });
    for (let run = 0; run < 2; run++) expect((await stack.up(web({ ...declared, ...change }))).ok).toBe(false);
    await stack.deploy(web(declared));
    expect(denial.fired).toBe(2);
  });

  test.each([[[]], [undefined]])("a daemon's empty placement strategies, later %j", async (later) => {
    const { ecs, stack, base } = await start();
    const taskDefinition = ecs.addTaskDefinition("web", { tasks: "exits" });
    const daemon = { ...base, taskDefinition, schedulingStrategy: "DAEMON", capacityProviderStrategies: [] };
    expect((await stack.up(web({ ...daemon, orderedPlacementStrategies: [] }))).errors).toContain("exit code 1");
    ecs.changeTaskDefinition(taskDefinition, { tasks: "healthy" });
    await stack.deploy(web({ ...daemon, orderedPlacementStrategies: later }));
    expect(ecs.running("web")).toHaveLength(3);
  });
});

test("an empty answer fails the run by name, and the next run carries on", async () => {
  const { aws, ecs, stack, args, v1, v2 } = await start();
  const steps: [string, Program, string[]][] = [
    ["CreateService", web(args), [v1, v1]],
    ["UpdateService", web({ ...args, taskDefinition: v2 }), [v2, v2]],
    ["DeleteService", {}, []],
  ];
  for (const [operation, program, running] of steps) {
    aws.faults.add({ operation, kind: "empty" });
    expect((await stack.up(program)).errors).toContain(`AWS's answer to ${operation} has no service`);
    await stack.deploy(program);
    expect([ecs.running("web"), ecs.service("web")?.tags ?? {}]).toEqual([running, {}]);
  }
});

test.each(["status", "serviceArn", "desiredCount", "deployments"])(
  "a service described without its %s is a failed read",
  async (member) => {
    const { ecs, stack, args } = await start();
    await stack.deploy(web(args));
    const handle = ecs.api.handle.bind(ecs.api);
    jest.spyOn(ecs.api, "handle").mockImplementation((...call) => {
      const answer = handle(...call) as { services?: object[] };
      return { ...answer, services: answer.services?.map((service) => ({ ...service, [member]: undefined })) };
    });
    for (const { errors } of [await stack.refresh(), await stack.destroy()])
      expect(errors).toMatch(/answer to DescribeServices has no/);
    expect([stack.resources.length, ecs.service("web").status]).toEqual([1, "ACTIVE"]);
  },
);

test("a revert that meets ECS's rollback says that it has not finished, and waits for it", async () => {
  const { ecs, stack, args } = await start();
  await stack.deploy(web({ ...args, ...ROLLS_BACK }));
  await stack.up(web({ ...args, ...ROLLS_BACK, taskDefinition: ecs.addTaskDefinition("web", { tasks: "unhealthy" }) }));
  const { warnings } = await stack.deploy(web({ ...args, ...ROLLS_BACK }));
  expect([warnings, ecs.deploymentCount("web")]).toEqual([expect.stringMatching(/of web:1 .* has not finished/), 2]);
});
