import { UNKNOWN } from "../../src/pulumi/engine-internals/protocol";
import { ecsWorlds, ROLLS_BACK, web } from "./arrange";

const start = ecsWorlds();
const behind = (more: object) => ({ loadBalancers: [{ containerName: "app", containerPort: 80, ...more }] });
const DENIED = { type: "AccessDeniedException", message: "not authorized" };
const onEc2 = { launchType: "EC2", networkConfiguration: undefined };
const daemon = { ...onEc2, schedulingStrategy: "DAEMON" };
const on = (...capacityProviderStrategies: object[]) => ({ launchType: undefined, capacityProviderStrategies });
const balancerArn = "arn:aws:elasticloadbalancing:us-east-1:999900000000:loadbalancer/app/front/1";

test.each([
  [
    behind({ targetGroupArn: "front" }),
    '`loadBalancers[0].targetGroupArn` is "front": it must be a target group\'s ARN',
  ],
  [behind({ targetGroupArn: balancerArn }), "that is a load balancer's ARN"],
  [behind({}), "give either `targetGroupArn` or `elbName`"],
  [{ taskDefinition: undefined }, "`taskDefinition` is required"],
  [{ networkConfiguration: undefined }, "`networkConfiguration` is required on Fargate"],
  [{ networkConfiguration: { subnets: [] } }, "at least one subnet"],
  [{ capacityProviderStrategies: [{ capacityProvider: "a" }] }, "excludes `capacityProviderStrategies`"],
  [{ placementConstraints: [{ type: "distinctInstance" }] }, "`placementConstraints` cannot be used on Fargate"],
  [{ orderedPlacementStrategies: [{ type: "random" }] }, "`orderedPlacementStrategies` cannot be used on Fargate"],
  [{ ...onEc2, orderedPlacementStrategies: [{ type: "random", field: "cpu" }] }, "`random` takes no `field`"],
  [{ ...onEc2, iamRole: "balancer" }, "serves only to reach `loadBalancers`"],
  [{ ...behind({ elbName: "front" }), iamRole: "balancer" }, "ECS uses its service-linked role"],
  [{ schedulingStrategy: "DAEMON" }, "cannot be DAEMON on Fargate"],
  [{ ...daemon, deploymentController: { type: "EXTERNAL" } }, "cannot be DAEMON with the EXTERNAL controller"],
  [{ ...daemon, volumeConfiguration: { name: "a", managedEbsVolume: { roleArn: "r" } } }, "with `volumeConfiguration`"],
  [{ availabilityZoneRebalancing: "ENABLED", deploymentMaximumPercent: 100 }, "is above 100"],
  [{ deploymentMinimumHealthyPercent: 250 }, "cannot exceed `deploymentMaximumPercent`"],
  [{ ...daemon, orderedPlacementStrategies: [{ type: "random" }] }, "DAEMON with `orderedPlacementStrategies`"],
  [{ ...daemon, ...on({ capacityProvider: "a" }) }, "DAEMON with `capacityProviderStrategies`"],
  [{ ...on({ capacityProvider: "FARGATE_SPOT" }), networkConfiguration: undefined }, "is required on Fargate"],
  [on({ capacityProvider: "FARGATE", weight: 1 }, { capacityProvider: "a" }), "cannot mix Fargate"],
  [on({ capacityProvider: "a", base: 1, weight: 1 }, { capacityProvider: "b", base: 1 }), "only one provider a `base`"],
  [on({ capacityProvider: "a" }, { capacityProvider: "b" }), "a `weight` above 0"],
  [{ ...onEc2, platformVersion: "LATEST" }, "`platformVersion` cannot be used with the EC2 launch type"],
  [{ ...onEc2, networkConfiguration: { subnets: ["a"], assignPublicIp: true } }, "cannot have `assignPublicIp`"],
  [{ ...onEc2, placementConstraints: [{ type: "memberOf" }] }, "`memberOf` needs an `expression`"],
  [
    {
      ...onEc2,
      iamRole: "balancer",
      loadBalancers: ["a", "b"].flatMap((elbName) => behind({ elbName }).loadBalancers),
    },
    "several `loadBalancers`",
  ],
  [{ deploymentConfiguration: { lifecycleHooks: [{ lifecycleStages: [] }] } }, "needs a `hookTargetArn`"],
  [{ name: "my service" }, "letters, digits, hyphens and underscores"],
  [{ desiredCount: -1 }, "`desiredCount` is -1: it must be a whole number from 0 up"],
  [{ launchType: "fargate" }, "it must be one of EC2, FARGATE"],
  [{ iamPropagationTimeout: "5 minutes" }, "a duration such as 90s"],
  [{ deploymentConfiguration: { bakeTimeInMinutes: "soon" } }, "`deploymentConfiguration.bakeTimeInMinutes`"],
  [{ desiredCont: 2 }, "`desiredCont` is not an argument"],
  [{ networkConfiguration: { subnets: ["a"], groups: [] } }, "`networkConfiguration.groups` is not an argument"],
])("the preview refuses %j", async (mistake, error) => {
  const { stack, args } = await start();
  expect((await stack.preview(web({ ...args, ...mistake }))).errors).toContain(error);
});

test("unknown values are not judged, but the known ones beside them are", async () => {
  const { aws, stack, args } = await start();
  const unknown = {
    ...behind({ targetGroupArn: UNKNOWN }),
    ...{ cluster: UNKNOWN, taskDefinition: UNKNOWN, desiredCount: UNKNOWN },
    networkConfiguration: { subnets: UNKNOWN },
  };
  expect(await stack.preview(web({ ...args, ...unknown }))).toMatchObject({ ok: true });
  const mistaken = behind({ targetGroupArn: "front", containerName: UNKNOWN });
  expect((await stack.preview(web({ ...args, ...unknown, ...mistaken }))).errors).toContain("a target group's ARN");
  expect(aws.calls.filter((call) => call.service === "ecs")).toEqual([]);
});

test("an unknown task definition previews as an update", async () => {
  const { stack, args } = await start();
  await stack.deploy(web(args));
  expect((await stack.preview(web({ ...args, taskDefinition: UNKNOWN }))).changes).toEqual({ web: "update" });
});

test.each([
  ["sigintRollback", { sigintRollback: true }],
  ["failedTaskThreshold", { failedTaskThreshold: 3, waitForSteadyState: false }],
  ["triggers", { triggers: { at: "2" } }],
  ["launchType", { deploymentController: { type: "EXTERNAL" } }],
  [
    "serviceConnectConfiguration.services",
    { serviceConnectConfiguration: { enabled: false, services: [{ portName: "a" }] } },
  ],
])("%s warns where it has no effect", async (name, more) => {
  const { stack, args } = await start();
  await stack.deploy(web({ ...args, waitForSteadyState: false }));
  expect((await stack.preview(web({ ...args, ...more }))).warnings).toContain(`\`${name}\` has no effect`);
});

test("a list or a map past its limit gets one message", async () => {
  const { stack, args } = await start();
  const many = Array.from({ length: 5000 }, (_, index) => index);
  const { errors } = await stack.preview(
    web({ ...args, networkConfiguration: { subnets: many }, triggers: { ...many } }),
  );
  expect(errors.trim().split("\n")).toEqual([
    expect.stringMatching(/`networkConfiguration.subnets`.*at most 100 items/),
    expect.stringMatching(/`triggers`.*at most 1,000 keys/),
  ]);
});

test.each([
  [{}, { deploymentMaximumPercent: 100 }, 'availabilityZoneRebalancing: "DISABLED"'],
  [
    { deploymentController: { type: "CODE_DEPLOY" } },
    { serviceRegistries: { registryArn: "a" } },
    "change serviceRegistries",
  ],
])("of a service with %j, the preview refuses the update %j", async (beside, change, error) => {
  const { stack, classic } = await start();
  const declared = { ...classic, ...beside, waitForSteadyState: false };
  await stack.deploy(web(declared));
  expect((await stack.preview(web({ ...declared, ...change }))).errors).toContain(error);
});

test("the preview refuses to tag a service whose ARN has the old form", async () => {
  const { ecs, stack, args } = await start();
  await stack.deploy(web(args));
  const handle = ecs.api.handle.bind(ecs.api);
  jest.spyOn(ecs.api, "handle").mockImplementation((...call) => {
    const answer = handle(...call) as { services?: { serviceArn: string }[] };
    for (const service of answer.services ?? []) service.serviceArn = service.serviceArn.replace("/main/", "/");
    return answer;
  });
  expect(await stack.preview(web({ ...args, desiredCount: 3 }))).toMatchObject({ ok: true });
  expect((await stack.preview(web({ ...args, tags: { a: "b" } }))).errors).toContain("has the old form");
});

test("the preview names each write of an update, and makes none", async () => {
  const { aws, stack, args, v2 } = await start();
  await stack.deploy(web({ ...args, tags: { a: "1" } }));
  aws.clearCalls();
  const { warnings } = await stack.preview(
    web({ ...args, taskDefinition: v2, deploymentMaximumPercent: 150, tags: { b: "2" } }),
  );
  expect(warnings.split("; ")).toEqual([
    "Will remove 1 tag",
    "set 1 tag",
    "set `deploymentMaximumPercent`, `taskDefinition`",
    "send the program's `deploymentMinimumHealthyPercent` along with that",
    'start a new deployment, of web:2 in place of web:1 (ECS service "web" in cluster "main")',
  ]);
  expect(aws.writes()).toEqual([]);
});

describe("the preview of an adoption", () => {
  async function existing() {
    const world = await start();
    const { args, loadBalancers, newStack } = world;
    await newStack().deploy(web({ ...args, loadBalancers, ...ROLLS_BACK, desiredCount: 1, tags: { team: "a" } }));
    return { ...world, short: { ...args, adoptExisting: true } };
  }

  test("lists each change with its old value, and `up` makes just those", async () => {
    const { aws, ecs, stack, short, sent } = await existing();
    aws.clearCalls();
    const previewed = await stack.preview(web(short));
    expect(aws.writes()).toEqual([]);
    for (const { warnings } of [previewed, await stack.deploy(web(short), { refresh: true })]) {
      expect(warnings).toMatch(/loadBalancers loses .*targetgroup\/front/);
      expect(warnings).toContain("deploymentCircuitBreaker loses enable: true");
      expect(warnings).toContain('tags loses team: "a"');
      expect(warnings).toContain("desiredCount goes from 1 to 2");
    }
    expect(sent("UpdateService").map(Object.keys)).toEqual([expect.arrayContaining(["desiredCount", "loadBalancers"])]);
    expect(ecs.service("web")).toMatchObject({ runningCount: 2, loadBalancers: [] });
  });

  test("does so beside a value that is not known yet", async () => {
    const { stack, short, v1 } = await existing();
    const { warnings } = await stack.preview(web({ ...short, taskDefinition: UNKNOWN }));
    expect(warnings).toContain(`taskDefinition goes from "${v1}" to a value that is not known yet`);
    expect(warnings).toContain("loadBalancers loses");
  });

  test("calls out a create that will be refused", async () => {
    const { stack, args } = await existing();
    expect((await stack.preview(web(args))).warnings).toContain("will be refused");
  });
});

test.each([
  [{ strategy: "BLUE_GREEN", bakeTimeInMinutes: "60" }, "bakes for 1h"],
  [{ strategy: "CANARY" }, "bakes for 25m"],
  [{ strategy: "LINEAR", linearConfiguration: { stepPercent: 25 }, bakeTimeInMinutes: "5" }, "bakes for 23m"],
])("the preview warns that %j outlasts the timeout that the program sets", async (deploymentConfiguration, warning) => {
  const { stack, args } = await start();
  const baking = { ...args, deploymentConfiguration };
  await stack.deploy(web({ ...baking, waitForSteadyState: false }));
  const deploy = { ...baking, taskDefinition: UNKNOWN };
  const short = { timeouts: { update: 900_000 } };
  expect((await stack.preview(web(deploy, short))).warnings).toContain(warning);
  expect((await stack.preview(web(deploy))).warnings).not.toContain("bakes");
  expect((await stack.preview(web(deploy, { timeouts: { update: 7_200_000 } }))).warnings).not.toContain("bakes");
  expect((await stack.preview(web({ ...baking, desiredCount: 3 }, short))).warnings).not.toContain("bakes");
});

test("a preview that may not read the service goes by state, and says so", async () => {
  const { aws, stack, args } = await start();
  await stack.deploy(web(args));
  aws.faults.add({ operation: "DescribeServices", kind: DENIED });
  const { ok, changes, warnings } = await stack.preview(web(args));
  expect([ok, changes, warnings]).toEqual([true, {}, expect.stringContaining("was cut short")]);
  expect(warnings).not.toContain("no longer there");
});

test("a task definition that is named before it exists fails only `up`, after a short wait", async () => {
  const { aws, ecs, stack, args } = await start();
  const program = web({ ...args, taskDefinition: "shop" });
  expect(await stack.preview(program)).toMatchObject({ ok: true });
  expect((await stack.up(program)).errors).toContain("shop");
  expect(ecs.services()).toEqual([]);

  let calls = 0;
  aws.faults.add({
    kind: "500",
    match: ({ taskDefinition }) => (taskDefinition && ++calls === 3 && ecs.addTaskDefinition("shop"), false),
  });
  await stack.deploy(program);
  expect(ecs.running("web")).toHaveLength(2);
});

test.each([{}, { name: undefined }, { taskDefinition: UNKNOWN }, { verify: false }])(
  "the preview of %j warns of a cluster that is not there yet",
  async (more) => {
    const { stack, args } = await start();
    expect((await stack.preview(web({ ...args, ...more }))).warnings).toBe("");
    expect(await stack.preview(web({ ...args, ...more, cluster: "next" }))).toMatchObject({
      ok: true,
      warnings: 'The cluster "next" is not there yet in us-east-1. `pulumi up` fails unless it is made first.',
    });
  },
);
