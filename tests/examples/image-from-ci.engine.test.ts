import { projects } from "../support/engine";

const start = projects();

test("the image-from-ci example keeps CI's release through a change of memory", async () => {
  const { aws, project } = await start({
    example: "examples/image-from-ci",
    env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" },
  });
  const { ecs } = aws;
  const cluster = ecs.addCluster("cluster");
  const register = (image: string) => ecs.addTaskDefinition("web", { containerMembers: { app: { image } } });

  /** The stand-in plugin calls no AWS, so the revision that it should register is made here, and compared afterwards. */
  async function up(image: string) {
    const arn = register(image);
    project.upstream({
      invokes: { "aws:ec2/getVpc:getVpc": { id: "vpc-1" }, "aws:ec2/getSubnets:getSubnets": { ids: ["subnet-a"] } },
      resources: {
        cluster: { outputs: { arn: cluster } },
        "task-definition": { outputs: { arn }, replaceOn: ["containerDefinitions", "memory"] },
      },
    });
    await project.up().ok();
    expect(JSON.parse(project.resource("task-definition")!.inputs.containerDefinitions)).toEqual([
      { name: "app", image },
    ]);
    expect(ecs.running("web")).toEqual([arn, arn]);
  }

  await up("public.ecr.aws/nginx/nginx:stable");
  ecs.updateByHand("web", { taskDefinition: register("shop:2") });
  project.setConfig({ "image-from-ci:memory": "1024" });
  await up("shop:2");

  aws.faults.add({
    operation: "DescribeServices",
    kind: { type: "AccessDeniedException", message: "no" },
    times: Infinity,
  });
  const { code, output } = await project.preview();
  expect([code === 0, output]).toEqual([false, expect.stringContaining('Could not read the deployed image "web"')]);
  expect(output).not.toMatch(/^ +at /m);
});
