import { projects } from "../support/engine";

const start = projects();

test("a Rollout beside an @pulumi/aws service deploys the revision again that the service's own diff has lost", async () => {
  const { aws, project, program } = await start();
  const { ecs } = aws;
  const [cluster, good] = [ecs.addCluster("main"), ecs.addTaskDefinition("web")];
  const broken = ecs.addTaskDefinition("web", { tasks: "missing image" });
  const deploymentConfiguration = { deploymentCircuitBreaker: { enable: true, rollback: true } };
  const id = ecs.createByHand({
    cluster,
    serviceName: "web",
    taskDefinition: good,
    desiredCount: 1,
    deploymentConfiguration,
  });
  project.upstream({ resources: { service: { id } } });
  const declare = (taskDefinition: string) =>
    program(`
      const service = new (require("@pulumi/aws/ecs/service").Service)("service", { taskDefinition: "${taskDefinition}" });
      exports.running = new ecs.Rollout("web", { service: service.id, taskDefinition: "${taskDefinition}" }).taskDefinition;
    `);

  declare(good);
  await project.up().ok();

  // The stand-in plugin calls no AWS, so its update is made here.
  declare(broken);
  ecs.updateByHand("web", { taskDefinition: broken });
  const { code, output } = await project.up();
  expect(code).not.toBe(0);
  expect(output).toMatch(/of web:2 failed, and ECS rolled back to web:1[^]*CannotPullContainerError/);
  expect(aws.writes()).toEqual([]);

  ecs.changeTaskDefinition(broken, { tasks: "healthy" });
  expect((await project.preview().ok()).output).toMatch(/was rolled back[^]*deploy web:2 over web:1[^]*1 to update/);
  await project.up().ok();
  expect([project.outputs().running, ...ecs.running("web")]).toEqual([broken, broken]);
  expect(project.upstreamCalls().map(({ operation }) => operation)).toEqual(["create", "update"]);
});
