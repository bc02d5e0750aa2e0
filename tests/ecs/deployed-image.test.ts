import type { Aws } from "../../src/aws/client/aws";
import { lastWorking } from "../../src/ecs/deployment/last-working";
import { ImageReader } from "../../src/pulumi/program/image-reader";
import { DENIED, ecsWorlds, READINGS, ROLLS_BACK } from "./arrange";

const startEcs = ecsWorlds();

async function start(readings = {}) {
  const world = await startEcs(readings);
  const { aws, ecs, clock, cluster } = world;
  Object.assign(process.env, { AWS_ENDPOINT_URL: aws.url, AWS_REGION: aws.region });

  /** Deploys that image as CI would, and lets some time pass. */
  async function deploy(image: string, ms: number, definition: object = {}, settings: object = {}) {
    const taskDefinition = ecs.addTaskDefinition("web", { containerMembers: { app: { image } }, ...definition });
    if (ecs.service("web")) ecs.updateByHand("web", { taskDefinition, ...settings });
    else ecs.createByHand({ cluster, serviceName: "web", taskDefinition, desiredCount: 2, ...settings });
    await clock.sleep(ms);
  }
  async function read(more: object = {}) {
    const warnings: string[] = [];
    const args = { cluster, service: "web", container: "app", fallback: "initial", ...more };
    const image = await new ImageReader(clock).read(args, {}, (text) => warnings.push(text));
    expect(aws.writes()).toEqual([]);
    return [image, ...warnings].join(" ");
  }
  return { ...world, deploy, read };
}

describe.each(READINGS)("under the %s readings", (_, readings) => {
  test("it follows each release, and warns of one that is under way", async () => {
    const { clock, deploy, read } = await start(readings);
    expect(await read()).toMatch(/^initial There is no ECS service "web"/);
    await deploy("one", 120_000);
    expect(await read()).toBe("one");
    await deploy("two", 4000);
    expect(await read()).toMatch(/^two web:4 is still being deployed/);
    await clock.sleep(120_000);
    expect(await read()).toBe("two");
  });

  describe.each([
    ["without a circuit breaker", {}],
    ["with one that stops", { deploymentCircuitBreaker: { enable: true, rollback: false } }],
    ["with one that rolls back", ROLLS_BACK],
  ])("%s", (_, deploymentConfiguration) => {
    test.each(["missing image", "exits"])("a release whose tasks fail with %s is never given", async (tasks) => {
      const { clock, deploy, read } = await start(readings);
      await deploy("one", 120_000, {}, { deploymentConfiguration });
      await deploy("bad", 20_000, { tasks });
      for (let looks = 0; looks < 12; looks++, await clock.sleep(7000)) expect(await read()).toMatch(/^one/);
      await deploy("worse", 20_000, { tasks });
      expect(await read()).toMatch(/^one/);
    });
  });

  test("the old release's healthy targets do not vouch for one that fails its health checks", async () => {
    const { clock, loadBalancers, deploy, read } = await start(readings);
    await deploy("one", 600_000, {}, { loadBalancers });
    await deploy("bad", 65_000, { tasks: "unhealthy" });
    for (let looks = 0; looks < 10; looks++, await clock.sleep(6000)) expect(await read()).toMatch(/^one/);
  });

  test("a service that has never worked gets the fallback, whatever a deleted one of its name ran", async () => {
    const { ecs, clock, deploy, read } = await start(readings);
    await deploy("old", 120_000);
    ecs.deleteByHand("web");
    await clock.sleep(120_000);
    for (const image of ["bad", "worse"]) {
      await deploy(image, 30_000, { tasks: "exits" });
      expect(await read()).toMatch(/^initial No deployment of .* has worked yet/);
    }
  });
});

test("where ECS does not say what last worked, it stops", async () => {
  const { classic, deploy, read } = await start({ recordsCover: "none" });
  const loadBalancers = classic.loadBalancers.map(({ elbName, ...rest }) => ({ ...rest, loadBalancerName: elbName }));
  await deploy("one", 120_000, {}, { loadBalancers });
  expect(await read()).toBe("one");
  await deploy("bad", 30_000, { tasks: "missing image" });
  await expect(read()).rejects.toThrow("ECS does not say which revision last worked");
});

test("task sets of which none is the primary one do not bring the fallback", async () => {
  const taskSets = [{ status: "ACTIVE", taskDefinition: "web:1", runningCount: 2 }];
  const service = { deploymentController: { type: "EXTERNAL" as const }, taskSets };
  await expect(lastWorking({} as Aws, { cluster: "main", name: "web" }, service)).rejects.toThrow("the primary one");
});

test("one read that misses the service does not bring the fallback", async () => {
  const { aws, deploy, read } = await start();
  await deploy("one", 120_000);
  aws.faults.add({ operation: "DescribeServices", kind: "stale" });
  expect(await read()).toBe("one");
});

test.each([
  ["DescribeServices", DENIED],
  ["DescribeServices", "empty"],
  ["ListTasks", DENIED],
  ["DescribeTaskDefinition", "empty"],
] as const)("%s that answers %j is an error", async (operation, kind) => {
  const { aws, deploy, read } = await start();
  await deploy("one", 3000);
  aws.faults.add({ operation, kind, times: Infinity });
  await expect(read()).rejects.toThrow();
});

test.each([
  [{ container: "ap" }, 'web:3 has no container "ap", only app.'],
  [{ service: "wbe", fallback: undefined }, 'There is no ECS service "wbe"'],
  [{ service: undefined }, "`service` is required."],
  [{ cluster: "arn:aws:ecs:us-east-1:111111111111:cluster/main" }, "is in account 111111111111"],
])("%j is an error", async (more, message) => {
  const { deploy, read } = await start();
  await deploy("one", 120_000);
  await expect(read(more)).rejects.toThrow(message);
});
