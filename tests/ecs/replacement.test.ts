import { ecsWorlds, web } from "./arrange";

const start = ecsWorlds();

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
