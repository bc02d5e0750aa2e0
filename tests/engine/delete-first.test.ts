import * as pulumi from "@pulumi/pulumi";
import { makesEngineDeleteFirst } from "../../src/pulumi/program/autonaming";
import type { Program } from "../../tools/model/world";
import { ecsWorlds, web } from "../ecs/arrange";
import { ADMIN, declare, furnishedWorlds, READ_ONLY } from "../ssoadmin/fixture";

const start = furnishedWorlds();
const startEcs = ecsWorlds();
const CURE = "providers: { pulumi-nodejs: { mode: default } }";
const TYPE = "pulumi-nodejs:dynamic/aws-converge/ecs:Service";

/** The program as the classes send it under `pulumi:autonaming` in `verbatim` mode. */
const verbatim = (program: Program): Program =>
  Object.fromEntries(
    Object.entries(program).map(([name, each]) => [
      name,
      { ...each, mustDeleteFirst: true, deleteBeforeReplace: true },
    ]),
  );

test.each([
  [{}, false],
  [{ mode: "default" }, false],
  [{ mode: "verbatim" }, true],
  [{ mode: "disabled" }, true],
  [{ pattern: "${stack}-${name}" }, true],
  [{ pattern: "${name}-${hex(4)}" }, false],
  [{ pattern: "${uuid}" }, false],
  [{ providers: { aws: { mode: "verbatim" } } }, false],
  [{ mode: "verbatim", providers: { aws: { mode: "default" } } }, true],
  [{ mode: "verbatim", providers: { "pulumi-nodejs": { mode: "default" } } }, false],
  [{ mode: "verbatim", providers: { "pulumi-nodejs": { resources: {} } } }, true],
  [{ providers: { "pulumi-nodejs": { resources: { [TYPE]: { mode: "disabled" } } } } }, true],
])("pulumi:autonaming %j makes the engine delete first: %s", (setting, expected) => {
  pulumi.runtime.setAllConfig({ "pulumi:autonaming": JSON.stringify(setting) });
  expect(makesEngineDeleteFirst(TYPE)).toBe(expected);
});

describe("where pulumi:autonaming makes the engine delete first", () => {
  test.each([undefined, "guard"])("a typo takes no limit off, with --replace %s", async (replace) => {
    const { aws, stack, base } = await start();
    await stack.deploy(verbatim({ ...base, guard: declare.customer("guard") }));
    aws.clearCalls();
    const typo = verbatim({ ...base, guard: declare.customer("gaurd") });
    if (!replace) expect((await stack.preview(typo)).errors).toContain(CURE);
    expect((await stack.up(typo, { replace })).errors).toContain(CURE);
    expect(aws.writes()).toEqual([]);
  });

  test("the cure lets the replacement of a limit go ahead, and a limit can still be removed", async () => {
    const { stack, base, center } = await start();
    await stack.deploy(verbatim({ ...base, guard: declare.customer("guard") }));
    await stack.deploy({ ...base, guard: declare.customer("audit") });
    expect(center.set("Team").customerManagedPolicyReferences).toMatchObject([{ name: "audit" }]);
    await stack.deploy(verbatim(base));
    expect(center.set("Team").customerManagedPolicyReferences).toEqual([]);
  });

  test("the preview names the loss of a grant, and the run goes ahead", async () => {
    const { stack, base, center } = await start();
    await stack.deploy(verbatim({ ...base, policy: declare.managed(ADMIN) }));
    const edited = verbatim({ ...base, policy: declare.managed(READ_ONLY) });
    const { warnings } = await stack.preview(edited);
    expect(warnings).toMatch(/This deletes .*AdministratorAccess.* before it makes the replacement/);
    expect(warnings).toContain(CURE);
    await stack.deploy(edited);
    expect(center.set("Team").managedPolicyArns).toEqual([READ_ONLY]);
  });

  test("a set is not deleted for a name that is taken", async () => {
    const { aws, stack, newStack } = await start();
    await newStack().deploy({ set: declare.set({ name: "Taken" }) });
    await stack.deploy(verbatim({ set: declare.set() }));
    aws.clearCalls();
    expect((await stack.up(verbatim({ set: declare.set({ name: "Taken" }) }))).errors).toContain("already exists");
    expect(aws.writes()).toEqual([]);
  });

  test("a renamed service is checked while the old one still runs", async () => {
    const { aws, stack, args, v1 } = await startEcs();
    await stack.deploy(verbatim(web(args)));
    expect((await stack.preview(verbatim(web({ ...args, name: "www" })))).warnings).toMatch(/outage[^]*autonaming/);
    aws.clearCalls();
    expect((await stack.up(verbatim(web({ ...args, name: "www", cluster: "typo" })))).ok).toBe(false);
    expect(aws.writes()).toEqual([]);
    expect(aws.ecs.running("web")).toEqual([v1, v1]);
  });
});
