import { SERVICES } from "../../src/aws/services";
import policy from "../../docs/iam/rollout.json";
import { DENIED, ecsWorlds, READINGS, ROLLS_BACK } from "../ecs/arrange";
import { commandIn } from "./arrange";

const startEcs = ecsWorlds();
const ALLOWED = policy.Statement.flatMap(({ Action }) => Action);
const BREAKER = { deploymentConfiguration: ROLLS_BACK };

/** A service "web" that has run web:1 for a while. Each call of `rollout` must be one that its policy allows. */
async function start(readings = {}, settings: object = {}) {
  const world = await startEcs(readings);
  const { aws, ecs, clock, cluster, v1 } = world;
  const arn = ecs.createByHand({ cluster, serviceName: "web", taskDefinition: v1, desiredCount: 2, ...settings });
  await clock.sleep(120_000);
  const { run } = commandIn(world);
  async function rollout(...argv: string[]) {
    const result = await run("rollout", "--service", arn, ...argv);
    const actions = aws.calls
      .filter(({ service }) => service !== "sts")
      .map(({ service, operation }) => `${SERVICES[service as "ecs"].iam}:${operation}`);
    expect(ALLOWED).toEqual(expect.arrayContaining(actions));
    expect(result.stdout + result.stderr).not.toMatch(/pulumi up|customTimeouts|logLines|failedTaskThreshold/);
    return result;
  }
  function deploy(definition: object = {}) {
    const taskDefinition = ecs.addTaskDefinition("web", definition);
    ecs.updateByHand("web", { taskDefinition });
    return taskDefinition;
  }
  return { ...world, arn, run, rollout, deploy };
}

describe.each(READINGS)("under the %s readings", (_, readings) => {
  describe.each([[[]], [["--task-definition", "web:3"]]])("with %j", (argv) => {
    test("it exits with 0 only once the new revision runs", async () => {
      const { ecs, rollout, deploy } = await start(readings);
      const v3 = deploy();
      const { code, stdout, stderr } = await rollout(...argv);
      expect([code, ecs.running("web")]).toEqual([0, [v3, v3]]);
      expect(stdout).toMatch(/^Deployment ecs-svc\/\d+ of web:3 has succeeded\.\n$/);
      expect(stderr).toContain("rolling out web:3");
    });

    test.each([0, 3_600_000])("a rollback is a failure, for a command that starts %d ms later", async (ms) => {
      const { clock, rollout, deploy } = await start(readings, BREAKER);
      deploy({ tasks: "missing image" });
      await clock.sleep(ms);
      const { code, stdout } = await rollout(...argv);
      expect([code, stdout]).toEqual([2, expect.stringMatching(/of web:3 failed, and ECS rolled back to web:1/)]);
    });
  });

  test("so is a rollback that comes hours into a bake", async () => {
    const { clock, ecs, rollout, deploy } = await start(readings);
    ecs.timing.minute = 60_000;
    ecs.updateByHand("web", { deploymentConfiguration: { strategy: "BLUE_GREEN", bakeTimeInMinutes: 240 } });
    deploy();
    await clock.sleep(7_200_000);
    ecs.rollBackByHand("web");
    await clock.sleep(600_000);
    expect(await rollout()).toMatchObject({ code: 2, stdout: expect.stringContaining("rolled back to web:1") });
  });

  test.each([
    ["healthy", 0],
    ["exits", 2],
  ])("after a rise from 0, with tasks that are %j, it exits with %d", async (tasks, code) => {
    const { clock, ecs, rollout, deploy } = await start(readings, { desiredCount: 0 });
    deploy({ tasks });
    await clock.sleep(120_000);
    expect((await rollout()).code).toBe(0);
    ecs.updateByHand("web", { desiredCount: 2 });
    expect((await rollout()).code).toBe(code);
  });

  test("a good deployment just after a rollback is a success", async () => {
    const { clock, rollout, deploy } = await start(readings, BREAKER);
    deploy({ tasks: "missing image" });
    await clock.sleep(600_000);
    deploy();
    expect(await rollout()).toMatchObject({ code: 0, stdout: expect.stringContaining("web:4") });
  });
});

test("tasks that keep failing are explained, in JSON too", async () => {
  const { aws, arn, rollout, deploy } = await start();
  const taskDefinition = deploy({ tasks: "exits", logGroup: aws.logs.addGroup("/ecs/web"), output: ["no database"] });
  expect((await rollout()).stdout).toMatch(/exit code 1[^]*give --log-lines[^]*raise --failed-task-threshold/);
  const { code, stdout } = await rollout("--log-lines", "5", "--format", "json", "--failed-task-threshold", "1");
  expect([code, JSON.parse(stdout)]).toEqual([
    2,
    {
      ...{ status: "failed", service: arn, deployment: expect.stringMatching(/^ecs-svc\//), taskDefinition },
      summary: expect.stringContaining("web:3 is failing"),
      details: expect.arrayContaining([expect.stringContaining("| no database")]),
    },
  ]);
});

test("time runs out, unless a healthy revision is enough", async () => {
  const { ecs, rollout, deploy } = await start();
  ecs.timing.drain = 3_600_000;
  deploy();
  const late = await rollout("--timeout", "1m", "--format", "json");
  expect([late.code, JSON.parse(late.stdout).status]).toEqual([2, "timed out"]);
  expect(await rollout("--wait-until", "healthy")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("waiting for 2 tasks of web:1 to stop"),
  });
});

test("a revision that nobody deploys, or that another replaces, is a failure", async () => {
  const { clock, rollout, deploy } = await start();
  expect(await rollout("--task-definition", "web:2")).toMatchObject({
    code: 2,
    stdout: "The service is set to web:1, and is not deploying web:2.\n",
  });
  deploy();
  void clock.sleep(4000).then(() => deploy());
  expect(await rollout()).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/web:3 was replaced by .* of web:4\./),
  });
});

test("under CodeDeploy it needs the revision, and waits for its task set", async () => {
  const { ecs, v2, rollout } = await start({}, { deploymentController: { type: "CODE_DEPLOY" } });
  expect(await rollout()).toMatchObject({ code: 1, stderr: expect.stringContaining("Give --task-definition") });
  ecs.deployByController("web", { taskDefinition: v2 });
  expect([(await rollout("--task-definition", v2)).code, ecs.running("web")]).toEqual([0, [v2, v2]]);
});

test("a name and a cluster find the service too", async () => {
  const { run } = await start();
  expect((await run("rollout", "--service", "web", "--cluster", "main")).code).toBe(0);
});

test.each([
  [["--service", "wbe", "--cluster", "main"], 'There is no active ECS service "wbe"'],
  [["--service", "arn:aws:ecs:us-east-1:111111111111:service/main/web"], "is in account 111111111111"],
  [["--service", "main/web", "--cluster", "other"], "is in cluster main"],
  [["--service", "main/web", "--task-definition", "web"], "FAMILY:REVISION"],
  [["--service", "main/web", "--task-definition", ""], "FAMILY:REVISION"],
  [["--service", "main/web", "--timeout", "20"], "a duration such as"],
  [[], "--service"],
])("%j is an error", async (argv, message) => {
  const { run } = await start();
  expect(await run("rollout", ...argv)).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(message) });
});

test.each(["DescribeServices", "ListServiceDeployments"])(
  "a denial of %s is an error, not a verdict",
  async (operation) => {
    const { aws, rollout } = await start();
    aws.faults.add({ operation, kind: DENIED, times: Infinity });
    expect(await rollout()).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(operation) });
  },
);
