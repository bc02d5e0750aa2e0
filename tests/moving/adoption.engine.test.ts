import { rmSync } from "node:fs";
import { join } from "node:path";
import { projects } from "../support/engine";
import { edits, everyKind } from "./every-kind";

const start = projects();

test("every resource can be imported and looked up, and a package that was uninstalled too early is asked for", async () => {
  const { aws, project, program, center } = await start();
  const { existing, arn, serviceArn, accounts, group, admins, v2 } = everyKind(aws);
  program(`
    for (const [name, { kind, id, args }] of Object.entries(${JSON.stringify(existing)})) {
      const [module, type] = kind.split(":");
      const Class = { ssoadmin, ecs }[module][type];
      new Class(name, args, { import: id });
      const got = Class.get("got-" + name, id);
      exports[name] = Object.fromEntries([...Object.keys(args), "id"].map((key) => [key, got[key]]));
    }`);
  await project.up().ok();
  expect(edits(aws)).toEqual([]);
  for (const [name, { id, args }] of Object.entries(existing)) {
    expect(project.resource(name).id).toBe(id);
    // An ID names the set, and says nothing of how its assignments were declared.
    const expected = name === "bulk" ? { permissionSetArn: arn } : args;
    expect(project.outputs()[name]).toMatchObject({
      ...expected,
      id,
      ...(name === "web" && { cluster: expect.stringMatching(/main$/) }),
    });
  }
  expect(project.resource("got-bulk").outputs.assignments).toEqual(
    expect.arrayContaining([
      { principalType: "GROUP", principalId: group, accountIds: [accounts[0]] },
      { principalType: "GROUP", principalId: admins, accountIds: accounts },
    ]),
  );

  const newcomer = aws.directory.addGroup("Newcomers");
  center.assign(arn, accounts[1], newcomer);
  center.unassign(arn, accounts[1], admins);
  center.editSet(arn, { sessionDuration: "PT9H" });
  aws.ecs.updateByHand(serviceArn, { taskDefinition: v2 });
  await project.refresh().ok();
  expect(project.state().filter(({ external }) => external)).toHaveLength(11);
  expect(project.resource("got-set").outputs.sessionDuration).toBe("PT9H");
  expect(project.resource("got-web").outputs.taskDefinition).toBe(v2);
  expect(project.resource("got-bulk").outputs.assignments.map(({ principalId }) => principalId)).toContain(newcomer);

  rmSync(join(project.dir, "node_modules/pulumi-aws-converge"));
  const { code, output } = await project.destroy();
  expect(code).not.toBe(0);
  expect(output).toMatch(/Cannot load pulumi-aws-converge\. Add it to the program's dependencies, and keep it until/);
  expect(edits(aws)).toEqual([]);
});
