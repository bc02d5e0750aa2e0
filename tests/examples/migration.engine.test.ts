import { projects } from "../support/engine";

const start = projects();

test("the migration example deploys a release only after its migration has succeeded", async () => {
  const { aws, project } = await start({
    example: "examples/migration",
    env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" },
  });
  const { ecs } = aws;
  const cluster = ecs.addCluster("cluster");
  const logGroup = aws.logs.addGroup("/ecs/shop");
  const role = ecs.addRole("execution-role", { usableAfterMs: 1000, from: "first use" });

  /** The stand-in plugin calls no AWS, so the revision that it would register is made here. */
  function release(tag: string, definition: object = {}) {
    const image = aws.ecr.push(`shop:${tag}`);
    const arn = ecs.addTaskDefinition("shop", { role, logGroup, containerMembers: { app: { image } }, ...definition });
    project.setConfig({ "migration:image": image });
    project.upstream({
      invokes: { "aws:ec2/getVpc:getVpc": { id: "vpc-1" }, "aws:ec2/getSubnets:getSubnets": { ids: ["subnet-a"] } },
      resources: {
        cluster: { outputs: { arn: cluster } },
        "task-definition": { outputs: { arn }, replaceOn: ["containerDefinitions"] },
      },
    });
    return arn;
  }
  const running = () => ecs.running(project.resource("shop")!.id!);
  const migrations = () => ecs.standaloneTasks();

  const first = release("1");
  await project.up().ok();
  expect(migrations()).toMatchObject([
    { request: { overrides: { containerOverrides: [{ command: ["npm", "run", "migrate"] }] } } },
  ]);
  expect(aws.callsTo("CreateService")[0]!.at).toBeGreaterThanOrEqual(migrations()[0]!.stopsAt);
  expect(running()).toEqual([first, first]);

  const second = release("2", { tasks: "exits", output: ["relation orders is locked"] });
  expect((await project.preview().ok()).output).toContain("run the task to its end");
  const { code, output } = await project.up();
  expect(code).not.toBe(0);
  expect(output).toMatch(/exit code 1[^]*\| relation orders is locked/);
  expect([aws.callsTo("UpdateService"), running()]).toEqual([[], [first, first]]);

  ecs.changeTaskDefinition(second, { tasks: "healthy" });
  await project.up("--refresh").ok();
  expect(project.outputs()).toEqual({ migratedBy: expect.stringContaining(migrations()[2]!.id), running: second });
  expect(running()).toEqual([second, second]);

  await project.up("--refresh", "--expect-no-changes").ok();
  await project.destroy().ok();
  expect(migrations()).toHaveLength(3);
});
