import { DENIED, ecsWorlds, READINGS, web } from "./arrange";

const start = ecsWorlds();

const AUTOSCALED = { ignoreChanges: ["desiredCount"] };

describe.each(READINGS)("under the %s readings", (_, readings) => {
  async function scaledTo6() {
    const world = await start(readings);
    await world.stack.deploy(web(world.base, AUTOSCALED));
    world.ecs.updateByHand("web", { desiredCount: 6 });
    await world.clock.sleep(60_000);
    return world;
  }

  test("a move to another cluster creates first, so a refused create loses nothing", async () => {
    const { aws, ecs, stack, base } = await scaledTo6();
    const program = web({ ...base, cluster: ecs.addCluster("next") }, AUTOSCALED);
    expect((await stack.preview(program)).warnings).not.toContain("outage");
    aws.faults.add({ operation: "CreateService", kind: { type: "ClientException", message: "No." } });
    expect((await stack.up(program)).ok).toBe(false);
    expect(ecs.running("main/web")).toHaveLength(6);
    await stack.deploy(program);
    expect([ecs.running("next/web").length, ecs.services().length]).toEqual([6, 1]);
  });

  test("a create that is refused after the delete gives the count in its error", async () => {
    const { aws, stack, args } = await scaledTo6();
    aws.faults.add({ operation: "CreateService", kind: DENIED, times: Infinity });
    expect((await stack.up(web(args, AUTOSCALED))).errors).toContain("--cluster main --service web --desired-count 6");
  });

  test("a create that gets no answer after the delete keeps the count in state", async () => {
    const { aws, clock, ecs, stack, args } = await scaledTo6();
    aws.faults.add({ operation: "CreateService", kind: "drop", times: Infinity });
    expect((await stack.up(web(args, AUTOSCALED))).ok).toBe(false);
    aws.faults.clear();
    await clock.sleep(60_000);
    await stack.deploy(web(args, AUTOSCALED));
    expect(ecs.running("web")).toHaveLength(6);
  });

  test.each([
    ["at once", []],
    ["after a create that got no answer", ["CreateService"]],
    ["after a wait that failed", ["DescribeServices"]],
  ])("a replacement that succeeds %s records its count, so the program can take it back", async (_, failing) => {
    const { aws, clock, ecs, stack, base } = await scaledTo6();
    const moved = { ...base, cluster: ecs.addCluster("next") };
    for (const operation of failing) {
      const match = () => operation === "CreateService" || ecs.services().length > 1;
      aws.faults.add({ operation, match, kind: "drop", times: Infinity });
      expect((await stack.up(web(moved, AUTOSCALED))).ok).toBe(false);
      aws.faults.clear();
      await clock.sleep(60_000);
    }
    await stack.deploy(web(moved, AUTOSCALED));
    expect(ecs.running("next/web")).toHaveLength(6);
    expect((await stack.preview(web(moved, AUTOSCALED))).changes).toEqual({});

    expect((await stack.preview(web(moved))).changes).toEqual({ web: "update" });
    await stack.deploy(web(moved));
    expect(ecs.running("next/web")).toHaveLength(base.desiredCount);
  });
});

test("a launch type that ECS refuses is refused in the preview, and deletes nothing", async () => {
  const { aws, stack, base } = await start();
  await stack.deploy(web(base));
  aws.clearCalls();
  const program = web({ ...base, launchType: "MANAGED_INSTANCES" });
  expect((await stack.preview(program)).errors).toContain("in `capacityProviderStrategies`");
  expect([(await stack.up(program)).ok, aws.writes()]).toEqual([false, []]);
});

describe("a service with a role of its own", () => {
  async function withRole() {
    const world = await start();
    const own = { ...world.base, loadBalancers: world.loadBalancers, iamRole: "balancer" };
    const back = { ...world.loadBalancers[0], targetGroupArn: world.ecs.addTargetGroup("back") };
    await world.stack.deploy(web(own));
    return { ...world, own, back };
  }

  test.each([0, 1, 2])(
    "changes to %i load balancers in place, and ECS's swap of the role replaces nothing",
    async (n) => {
      const { aws, ecs, stack, own, back } = await withRole();
      const moved = { ...own, loadBalancers: [back, ...own.loadBalancers].slice(0, n) };
      expect((await stack.deploy(web(moved))).changes).toEqual({ web: "update" });
      const { roleArn, loadBalancers } = ecs.service("web");
      expect([roleArn, loadBalancers.length]).toEqual([expect.stringContaining("AWSServiceRoleForECS"), n]);
      expect(await stack.deploy(web(moved), { refresh: true })).toMatchObject({ changes: {}, warnings: "" });
      aws.clearCalls();
      await stack.deploy(web({ ...moved, iamRole: roleArn }));
      expect(aws.writes()).toEqual([]);
    },
  );

  test("is not deleted for a replacement that ECS would refuse that role", async () => {
    const { aws, stack, own, back } = await withRole();
    aws.clearCalls();
    const program = web({ ...own, launchType: "EXTERNAL", loadBalancers: [back, ...own.loadBalancers] });
    expect((await stack.preview(program)).errors).toContain("cannot be used with several `loadBalancers`");
    expect([(await stack.up(program)).ok, aws.writes()]).toEqual([false, []]);
  });
});

describe("a host that refuses connections", () => {
  type World = Awaited<ReturnType<typeof start>>;

  function refuseWhile({ stack }: World, isDown: (operation: string) => boolean) {
    const refusal = () => Promise.reject(Object.assign(new Error("connect ECONNREFUSED"), { code: "ECONNREFUSED" }));
    stack.reroute = (connection) => ({
      ...connection,
      client: (service) => ({
        send: (command: any, options) =>
          isDown(command.constructor.name) ? refusal() : connection.client(service).send(command, options),
        destroy: () => undefined,
      }),
    });
  }

  test("is waited out if it has just answered, so that a deleted service is made again", async () => {
    const world = await start();
    const { clock, ecs, stack, args, base, v1 } = world;
    await stack.deploy(web(base));
    let backAt: number | undefined;
    refuseWhile(world, (name) => name.startsWith("CreateService") && clock.now() < (backAt ??= clock.now() + 30_000));
    await stack.deploy(web(args));
    expect([backAt, ecs.service("web").launchType, ecs.running("web")]).toEqual([
      expect.any(Number),
      "FARGATE",
      [v1, v1],
    ]);
  });

  test("fails fast if it has never answered", async () => {
    const world = await start();
    refuseWhile(world, () => true);
    const { errors, ms } = await world.stack.up(web(world.args));
    expect(errors).toContain("ECONNREFUSED");
    expect(ms).toBeLessThan(10_000);
  });
});
