import { projects } from "../support/engine";
import { ADMIN } from "./fixture";

const start = projects();

test("the preview refuses unknown arguments and bad values, also beside values that it does not know yet", async () => {
  const { aws, project, program } = await start();
  program(`
    const set = new ssoadmin.PermissionSet("set", {});
    new ssoadmin.PermissionSetInlinePolicy("policy", { permissionSetArn: set.arn, inlinePolicy: "{\\n oops }", colour: "red" });`);
  const { code, output } = await project.preview();
  expect(code).not.toBe(0);
  expect(output).toContain("`colour` is not an argument of this resource");
  expect(output).toContain("it is not valid JSON: invalid symbol at line 2, column 2");
  expect(aws.writes()).toEqual([]);
});

test("a taken name fails with the holder's ID, and customTimeouts ends a provisioning that does not", async () => {
  const { aws, project, program, center, organization } = await start();
  const taken = center.createSet("Taken");
  center.assign(taken, organization.addAccount(), aws.directory.addGroup("Others"));
  center.requestMs = 3_600_000;
  program(`
    new ssoadmin.PermissionSet("named", {});
    new ssoadmin.PermissionSet("taken", { name: "Taken" });
    const args = { permissionSetArn: "${taken}", managedPolicyArn: "${ADMIN}" };
    new ssoadmin.ManagedPolicyAttachment("slow", args, { customTimeouts: { create: "4s" } });`);
  const { code, output } = await project.up("--continue-on-error");
  expect(code).not.toBe(0);
  expect(output).toContain(`It already exists, with the ID ${taken},${center.instanceArn}`);
  expect(output).toMatch(/Gave up after \ds: still waiting for AWS to provision the set/);
  expect(project.resource("taken")).toBeUndefined();
  expect(project.resource("slow")!.id).toBe(`${ADMIN},${taken},${center.instanceArn}`);
  expect(center.set(project.resource("named")!.outputs.arn).name).toMatch(/^named-[0-9a-f]{7}$/);
});
