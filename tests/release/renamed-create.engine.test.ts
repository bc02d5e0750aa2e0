import { setTimeout } from "node:timers/promises";
import { arrangeEcs } from "../ecs/arrange";
import { projects } from "../support/engine";

const start = projects();

test("killed creates are resumed through their own aliases, and through an ancestor's", async () => {
  const { aws, project, program } = await start();
  const args = JSON.stringify({ ...arrangeEcs(aws).args, name: undefined });
  const declare = (name: string, aliases: object[]) =>
    program(`
      const aliases = ${JSON.stringify(aliases)};
      new ecs.Service("${name}", ${args}, { aliases });
      const outer = new pulumi.ComponentResource("test:index:Outer", "${name}", {}, { aliases });
      const inner = new pulumi.ComponentResource("test:index:Inner", "${name}-app", {}, { parent: outer });
      new ecs.Service("${name}-app-web", ${args}, { parent: inner });`);
  const names = () => aws.ecs.services().map(({ serviceName }) => serviceName);

  declare("old", []);
  const hang = aws.faults.add({ operation: "CreateService", kind: "hang", when: "after", times: 2 });
  const up = project.up("--parallel", "8");
  let hasEnded = false;
  void up.catch(() => undefined).then(() => (hasEnded = true));
  while (!hasEnded && hang.fired < 2) await setTimeout(20);
  await up.kill();
  const made = names();
  expect(made).toHaveLength(2);

  await project.pulumi("cancel", "--yes").ok();
  await project.refresh("--clear-pending-creates").ok();
  declare("new", [{ name: "old" }]);
  await project.up().ok();
  expect(names()).toEqual(made);
  expect(project.resource("new-app-web").outputs.name).toMatch(/^old-app-web-/);
});
