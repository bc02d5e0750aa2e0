import { arrangeEcs } from "../ecs/arrange";
import { projects } from "../support/engine";

const start = projects();

test("`waitUntil` leaves a bake to ECS, and a later rollback is deployed again", async () => {
  const { aws, project, program } = await start();
  const { args, loadBalancers, cluster, v1, v2 } = arrangeEcs(aws);
  const { ecs } = aws;
  const alarms = { alarmNames: ["errors"], enable: true, rollback: true };
  const api = ecs.createByHand({ cluster, serviceName: "api", taskDefinition: v1, desiredCount: 1 });
  const declare = (taskDefinition: string, more: object) =>
    program(`
      new ecs.Service("web", ${JSON.stringify({ ...args, loadBalancers, taskDefinition, ...more })});
      new ecs.Rollout("api", { service: "${api}", taskDefinition: "${v1}", triggers: { secret: pulumi.secret("${taskDefinition}") } });`);
  declare(v1, {});
  await project.up().ok();

  ecs.timing.minute = 600_000;
  declare(v2, { alarms, waitUntil: "healthy" });
  expect((await project.up().ok()).output).toContain("is healthy and has the traffic");
  expect([ecs.service("web").deployments[0].rolloutState, ecs.deploymentCount("api")]).toEqual(["IN_PROGRESS", 2]);
  await project.preview("--expect-no-changes").ok();

  ecs.rollBackByHand("web");
  expect((await project.up().ok()).output).toContain("was rolled back");
  expect(ecs.running("web").slice(-2)).toEqual([v2, v2]);
});
