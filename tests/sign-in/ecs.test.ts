import { serviceArn } from "../../src/ecs/names";
import { MINUTE } from "../../src/reconcile/time/duration";
import { ModelStack } from "../../tools/model/model-stack";
import { resource } from "../../tools/model/world";
import { desks } from "./desk";

const [WEST, EAST] = ["us-gov-west-1", "us-gov-east-1"];
const startDesk = desks();

/** A service whose arguments are the same in both regions, so that only the region tells the two apart. */
const web = (args = {}) => ({
  web: resource("ecs:Service", { name: "web", cluster: "main", taskDefinition: "web:1", desiredCount: 1, ...args }),
});

async function start() {
  const desk = await startDesk({ partition: "aws-us-gov" });
  for (const region of [WEST, EAST]) {
    desk.aws.ecs.addCluster("main", { region });
    desk.aws.ecs.addTaskDefinition("web", { region });
  }
  const stack = new ModelStack(desk.clock, { region: WEST, useFipsEndpoint: true, ...desk.user("alice").settings });
  return { ...desk, stack };
}

test("a service that changes region is made there and deleted here, at the FIPS hosts", async () => {
  const { aws, stack } = await start();
  await stack.deploy(web());
  aws.clearCalls();
  await stack.deploy(web({ region: EAST }));
  expect(aws.callsTo("CreateService", "DeleteService").map(({ operation, host }) => `${operation} ${host}`)).toEqual([
    `CreateService ecs-fips.${EAST}.amazonaws.com`,
    `DeleteService ecs-fips.${WEST}.amazonaws.com`,
  ]);
});

test("new credentials alone do not redeploy a service", async () => {
  const { aws, stack, user } = await start();
  await stack.deploy(web());
  aws.clearCalls();
  Object.assign(stack.provider, user("bob").settings);
  expect((await stack.deploy(web())).changes).toEqual({ web: "update" });
  expect(aws.writes()).toEqual([]);
});

test("a rollout outlasts the role's first session", async () => {
  const { aws, stack } = await start();
  stack.provider.assumeRoles = [{ roleArn: aws.sts.addRole("deploy", { trusts: /alice/ }) }];
  aws.ecs.timing.start = 17 * MINUTE;
  const { ms } = await stack.deploy(web({ waitForSteadyState: true }));
  expect(ms).toBeGreaterThan(15 * MINUTE);
  expect(aws.callsTo("AssumeRole")).toHaveLength(2);
  expect(aws.calls.filter(({ error }) => error?.includes("Expired"))).toEqual([]);
});

test("a ClientException is waited out only if it says that ECS was throttled", async () => {
  const { aws, stack } = await start();
  const fail = (operation: string, message: string) =>
    aws.faults.add({ operation, kind: { type: "ClientException", message }, times: 3 });
  const throttling = fail("CreateService", "Received throttling error when describing target group arn:tg");
  await stack.deploy(web());
  expect([throttling.fired, aws.callsTo("CreateService").length]).toEqual([3, 4]);
  const refusal = fail("UpdateService", "TaskDefinition is inactive");
  expect((await stack.up(web({ desiredCount: 2 }))).errors).toContain("TaskDefinition is inactive");
  expect(refusal.fired).toBe(1);
});

test.each([
  ["eusc-de-east-1", "aws-eusc"],
  ["cn-north-1", "aws-cn"],
  [WEST, "aws-us-gov"],
])("the ID of a service in %s, before ECS has given one, is in %s", (region, partition) => {
  expect(serviceArn(region, "111122223333", "main", "web")).toMatch(`arn:${partition}:ecs:${region}:`);
});
