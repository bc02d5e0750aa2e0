import { isSecret, type Project } from "../../tools/engine";
import { checkout } from "../../tools/engine/launchers";
import { arrangeEcs, ROLLS_BACK } from "../ecs/arrange";
import { ADMIN, allow, READ_ONLY } from "../ssoadmin/fixture";
import { projects } from "../support/engine";
import { releasedBuild } from "./released-build";

const [FIRST, LATEST] = ["5abd93f", "78fc732"];
const ALWAYS_UNFINISHED = ["bulk", "late", "never-started", "rolled-back", "swapped"];

const start = projects();

/** Has the released build deploy a resource of every kind. Its `fail` then leaves more changes half done. */
async function deployedBy(release: string) {
  const isLatest = release === LATEST;
  const UNFINISHED = [...ALWAYS_UNFINISHED, ...(isLatest ? ["migrate", "rollout"] : [])].sort();
  const world = await start();
  const { aws, project, program, center, organization } = world;
  const [first, second, broken] = organization.addAccounts(3) as [string, string, string];
  const group = aws.directory.addGroup("Developers");
  organization.createPolicy([first, second], "audit");
  const [bulk, late, swapped] = ["Bulk", "Late", "Swapped"].map((name) => center.createSet(name));
  center.assign("Late", [first, second], group);
  center.assign("Swapped", [first, broken], group);
  const { args, v1 } = arrangeEcs(aws);
  const next = aws.ecs.addTaskDefinition("web", { tasks: "missing image" });

  const migration = aws.ecs.addTaskDefinition("migrate", { runsMs: 100 });
  const crashing = aws.ecs.addTaskDefinition("migrate", { runsMs: 100, tasks: "exits" });
  const { cluster, launchType, networkConfiguration } = args;
  const deploymentConfiguration = { deploymentCircuitBreaker: ROLLS_BACK.deploymentCircuitBreaker };
  const stock =
    isLatest &&
    aws.ecs.createByHand({
      cluster,
      serviceName: "stock",
      taskDefinition: v1,
      desiredCount: 1,
      deploymentConfiguration,
    });

  const source = (isEdited: boolean) => `
    const team = new ssoadmin.PermissionSet("team", { name: "Team", sessionDuration: "PT2H", tags: { team: "a" } });
    const on = (args) => ({ permissionSetArn: team.arn, ...args });
    const audit = { name: "audit" };
    new ssoadmin.ManagedPolicyAttachment("managed", on({ managedPolicyArn: "${READ_ONLY}" }));
    new ssoadmin.CustomerManagedPolicyAttachment("customer", on({ customerManagedPolicyReference: audit }));
    new ssoadmin.PermissionSetInlinePolicy("inline", on({ inlinePolicy: pulumi.secret('${allow("s3:*")}') }));
    new ssoadmin.PermissionsBoundaryAttachment("boundary", on({ permissionsBoundary: { managedPolicyArn: "${ADMIN}" } }));
    new ssoadmin.AccountAssignment("access", on({ principalType: "GROUP", principalId: "${group}", targetId: "${first}" }));
    new ssoadmin.Provisioning("provisioning", on({}));

    const listed = { permissionSetArn: new ssoadmin.PermissionSet("listed", {}).arn };
    new ssoadmin.ManagedPolicyAttachmentsExclusive("only-managed", { ...listed, managedPolicyArns: ["${READ_ONLY}"] });
    new ssoadmin.CustomerManagedPolicyAttachmentsExclusive("only-customer", { ...listed, customerManagedPolicyReferences: [audit] });
    const service = (name, taskDefinition) =>
      new ecs.Service(name, { ...${JSON.stringify({ ...args, ...ROLLS_BACK })}, name, taskDefinition });
    service("steady", "${v1}");

    new ssoadmin.AccountAssignments("bulk", {
      permissionSetArn: "${bulk}", principals: [{ type: "GROUP", name: "Developers" }],
      accountIds: ${JSON.stringify(isEdited ? [first, second, broken] : [first])},
    });
    new ssoadmin.ManagedPolicyAttachment("swapped", { permissionSetArn: "${swapped}", managedPolicyArn: "${isEdited ? READ_ONLY : ADMIN}" });
    service("rolled-back", "${isEdited ? next : v1}");
    if (${isLatest}) {
      new ecs.Rollout("rollout", { service: "${stock}", taskDefinition: "${isEdited ? next : v1}" });
      new ecs.Task("migrate", {
        ...${JSON.stringify({ cluster, launchType, networkConfiguration })}, taskDefinition: "${isEdited ? crashing : migration}",
      });
    }
    if (${isEdited}) {
      new ssoadmin.CustomerManagedPolicyAttachment("late", { permissionSetArn: "${late}", customerManagedPolicyReference: { name: "late" } });
      service("never-started", "${next}");
    }`;

  project.usePackage(await releasedBuild(release));
  program(source(false));
  await project.up().ok();

  return {
    ...world,
    accounts: [first, second, broken],
    next,
    UNFINISHED,
    async fail() {
      center.breakAccount(broken, "No luck today");
      organization.createPolicy(first, "late");
      program(source(true));
      expect((await project.up("--continue-on-error")).code).not.toBe(0);
      expect(UNFINISHED.filter((name) => project.resource(name)!.outputs.__state.unfinished)).toEqual(UNFINISHED);
      expect(center.assignments("Bulk").map(({ accountId }) => accountId)).toEqual([first, second]);
    },
    fix() {
      center.fixAccount(broken);
      organization.createPolicy(second, "late");
      aws.ecs.changeTaskDefinition(next, { tasks: "healthy" });
      aws.ecs.changeTaskDefinition(crashing, { tasks: "healthy" });
    },
    upgrade() {
      project.usePackage(checkout);
      aws.clearCalls();
    },
    async expectDestroyToWork() {
      await project.destroy().ok();
      expect(center.sets()).toMatchObject(
        ["Bulk", "Late", "Swapped"].map((name) => ({
          name,
          managedPolicyArns: [],
          customerManagedPolicyReferences: [],
        })),
      );
      expect(center.assignments("Bulk")).toEqual([]);
      expect(["Late", "Swapped"].flatMap((name) => center.staleAccounts(name))).toEqual([]);
      expect(aws.ecs.services()).toHaveLength(isLatest ? 1 : 0);
    },
  };
}

async function namesToChange(project: Project) {
  const { steps } = JSON.parse((await project.preview("--json").ok()).stdout);
  const names = steps.filter(({ op }) => op !== "same").map(({ urn }) => urn.split("::").at(-1));
  return [...new Set(names)].sort();
}

describe.each([FIRST, LATEST])("a stack that %s deployed", (release) => {
  test("has no diff and no drift, and is destroyed", async () => {
    const { aws, project, upgrade, expectDestroyToWork } = await deployedBy(release);
    expect(new Set(project.state().flatMap(({ type }) => (type.includes("aws-converge") ? type : []))).size).toBe(
      release === FIRST ? 11 : 13,
    );
    upgrade();
    await project.preview("--expect-no-changes").ok();
    await project.up("--expect-no-changes").ok();
    await project.refresh("--expect-no-changes").ok();
    expect(aws.writes()).toEqual([]);
    expect(isSecret(project.resource("inline")!.outputs.inlinePolicy)).toBe(true);
    await expectDestroyToWork();
  });

  test.each([release === FIRST ? "up --refresh" : "up"])(
    "finishes what was left half done in one `%s`, and nothing else",
    async (command) => {
      const { aws, project, center, accounts, next, UNFINISHED, ...stack } = await deployedBy(release);
      await stack.fail();
      stack.upgrade();
      expect(await namesToChange(project)).toEqual(UNFINISHED);

      stack.fix();
      await project.up(...command.split(" ").slice(1)).ok();
      expect(center.assignments("Bulk").map(({ accountId }) => accountId)).toEqual(accounts);
      expect(center.role("Late", accounts[1]!)!.customerManagedPolicyReferences).toMatchObject([{ name: "late" }]);
      expect(center.role("Swapped", accounts[2]!)!.managedPolicyArns).toEqual([READ_ONLY]);
      for (const name of ["rolled-back", "never-started"]) expect(aws.ecs.running(name)).toEqual([next, next]);
      if (release === LATEST) {
        expect(aws.ecs.running("stock")).toEqual([next]);
        expect(aws.callsTo("RunTask")).toHaveLength(1);
      }
      const written = JSON.stringify(aws.writes());
      for (const settled of [center.set("Team").arn, project.resource("listed")!.outputs.arn, "steady"]) {
        expect(written).not.toContain(settled);
      }
      await project.preview("--expect-no-changes").ok();
      await stack.expectDestroyToWork();
    },
  );
});

describe("a half-done stack", () => {
  test("still fails while the causes remain", async () => {
    const { project, fail, upgrade, UNFINISHED } = await deployedBy(LATEST);
    await fail();
    upgrade();
    const { code, output } = await project.up("--continue-on-error");
    expect(code).not.toBe(0);
    for (const cause of ["No luck today", '"late"', "CannotPullContainerError"]) expect(output).toContain(cause);
    expect(await namesToChange(project)).toEqual(expect.arrayContaining(UNFINISHED));
  });

  test("is destroyed straight from its half-done state", async () => {
    const { fail, fix, upgrade, expectDestroyToWork } = await deployedBy(FIRST);
    await fail();
    upgrade();
    fix();
    await expectDestroyToWork();
  });
});
