import { createHash } from "node:crypto";
import { MARKER_KEY } from "../../src/aws/create-marker";
import type { Declaration } from "../../tools/model/program";
import { resource } from "../../tools/model/world";
import { ecsWorlds } from "../ecs/arrange";

const startEcs = ecsWorlds();

describe.each([
  ["ecs:Service", "CreateService"],
  ["ssoadmin:PermissionSet", "CreatePermissionSet"],
] as const)("a killed create of %s", (kind, create) => {
  async function start() {
    const { aws, clock, stack, newStack, args } = await startEcs();
    const declare = (given: object, options?: Partial<Declaration>) =>
      resource(kind, { ...(kind === "ecs:Service" && args), name: undefined, ...given }, options);
    const markers = () =>
      (kind === "ecs:Service" ? aws.ecs.services() : aws.identityCenter.sets()).map(({ tags }) => tags[MARKER_KEY]);
    async function kill(old: Declaration) {
      await stack.up({ old }, { killAtCall: (calls) => calls.some(({ operation }) => operation === create) });
      await clock.sleep(60_000);
      // As every release has written it.
      expect(markers()).toEqual([createHash("sha256").update("old").digest("hex").slice(0, 32)]);
    }
    return { stack, newStack, declare, markers, kill };
  }

  describe.each(["old", "new"])("is resumed under the logical name %s", (name) => {
    test.each([
      [{ name: "fixed" }, undefined],
      [{}, undefined],
      [{}, "${name}-${alphanum(6)}"],
      [{}, "${num(3)}-${name}-prod"],
      [{}, "${name}"],
    ])("with %j and the pattern %s", async (given, namePattern) => {
      const { stack, declare, markers, kill } = await start();
      await kill(declare(given, { namePattern }));
      const { warnings } = await stack.deploy({ [name]: declare(given, { namePattern, aliases: ["old"] }) });
      expect([warnings, markers()]).toEqual([expect.stringContaining("Resuming"), [undefined]]);
    });
  });

  test("is not another resource's to take, and an adoption takes the marker off", async () => {
    const { newStack, declare, markers, kill } = await start();
    await kill(declare({ name: "fixed" }));
    expect((await newStack().up({ other: declare({ name: "fixed" }) })).errors).toContain("already exists");
    await newStack().deploy({ other: declare({ name: "fixed", adoptExisting: true }) });
    expect(markers()).toEqual([undefined]);
  });
});

test.each(["was killed", "timed out"])("a renamed Task joins the task of a run that %s", async (how) => {
  const { clock, ecs, stack, cluster } = await startEcs();
  const args = { cluster, taskDefinition: ecs.addTaskDefinition("migrate", { runsMs: 120_000 }) };
  const old = resource("ecs:Task", args, { timeouts: { create: 30_000 } });
  const killAtCall = how === "was killed" ? () => ecs.standaloneTasks().length > 0 : undefined;
  expect((await stack.up({ old }, { killAtCall })).ok).toBe(false);
  await clock.sleep(10_000);
  await stack.deploy({ new: resource("ecs:Task", args, { aliases: ["old"] }) });
  expect(ecs.standaloneTasks()).toMatchObject([{ hasStopped: true }]);
});
