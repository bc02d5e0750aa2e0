import { join } from "node:path";
import { arrangeEcs } from "../ecs/arrange";
import { allow, READ_ONLY } from "../ssoadmin/fixture";
import { projects } from "../support/engine";

const start = projects();

test("a saved plan holds for creates and replacements, whose preview shows no internals, and state stays small", async () => {
  const { aws, project, program, center, organization } = await start({ config: { "aws:endpoints": undefined } });
  // Endpoints in config would be stored, and real stacks have none.
  Object.assign(project.env, { AWS_ENDPOINT_URL: aws.url, PULUMI_EXPERIMENTAL: "true" });
  const [account] = organization.addAccounts(1);
  organization.createPolicy([account!], "audit");
  const group = aws.directory.addGroup("Developers");
  const { args } = arrangeEcs(aws);
  const declare = (setArgs: object) =>
    program(`
      const other = new ssoadmin.PermissionSet("other", { name: "Other" });
      const set = new ssoadmin.PermissionSet("set", ${JSON.stringify(setArgs)}, { dependsOn: other });
      const permissionSetArn = set.arn;
      new ssoadmin.ManagedPolicyAttachment("managed", { permissionSetArn, managedPolicyArn: "${READ_ONLY}" });
      new ssoadmin.CustomerManagedPolicyAttachment("customer", { permissionSetArn, customerManagedPolicyReference: { name: "audit" } });
      new ssoadmin.CustomerManagedPolicyAttachment("late", {
        permissionSetArn: other.arn, customerManagedPolicyReference: { name: other.arn.apply(() => "audit") },
      });
      new ssoadmin.PermissionSetInlinePolicy("inline", {
        permissionSetArn, inlinePolicy: { Statement: [{ Effect: "Allow", Action: "sso:Describe*", Resource: set.arn }] },
      });
      new ssoadmin.AccountAssignment("access", {
        permissionSetArn, principalId: "${group}", principalType: "GROUP", targetId: "${account}",
      });
      new ecs.Service("web", { ...${JSON.stringify({ ...args, name: undefined })}, tags: { set: set.name, cost: 1 } });`);
  const plan = join(project.dir, "plan.json");
  async function previewAndUp() {
    const { output } = await project.preview("--save-plan", plan).ok();
    await project.up("--plan", plan).ok();
    return output;
  }

  declare({});
  await previewAndUp();
  expect(center.sets()).toMatchObject([{ name: "Other" }, { name: expect.stringMatching(/^set-[\da-f]{7}$/) }]);
  for (const name of ["set", "managed", "inline", "access"]) {
    expect(JSON.stringify(project.resource(name)).length).toBeLessThanOrEqual(4000);
  }

  declare({ name: "Team" });
  expect((await project.preview("--diff").ok()).output).not.toContain("__");
  const rows = await previewAndUp();
  // The new set's record of its policies is not known yet, and the engine's row names the input that holds it.
  expect(rows).toContain("set replace [diff: ~__converge,name]");
  expect(rows.replaceAll("[diff: ~__converge,name]", "")).not.toContain("__");
  expect(center.sets()).toMatchObject([{ name: "Other" }, { name: "Team", managedPolicyArns: [READ_ONLY] }]);
});

test("where pulumi:autonaming makes the engine delete first, no limit comes off", async () => {
  const { aws, project, program, organization } = await start({
    config: { "pulumi:autonaming": { mode: "verbatim" } },
  });
  organization.createPolicy(organization.addAccounts(1), "guard");
  // The option does what engines from 3.146 do by themselves. A transform would lose the properties' dependencies.
  const declare = (set: string, name: string) =>
    program(`
      const opts = { deleteBeforeReplace: true };
      const set = new ssoadmin.PermissionSet("set", { name: "${set}" }, opts);
      const args = { permissionSetArn: set.arn, customerManagedPolicyReference: { name: "${name}" } };
      new ssoadmin.CustomerManagedPolicyAttachment("guard", args, opts);`);
  declare("Team", "guard");
  await project.up().ok();
  aws.clearCalls();
  for (const [set, name] of [
    ["Team", "gaurd"],
    ["Renamed", "guard"],
  ] as const) {
    declare(set, name);
    expect((await project.up()).output).toMatch(
      /policy "g\w{4}" of [^]*would come off before its replacement is attached/,
    );
  }
  expect(aws.writes()).toEqual([]);
});

test("what depends on a set or a service from get() previews as unchanged", async () => {
  const { aws, project, program, center } = await start();
  const { args } = arrangeEcs(aws);
  program(`
    const made = new ssoadmin.PermissionSet("made", { name: "Team" });
    const web = new ecs.Service("web", ${JSON.stringify(args)});
    const set = ssoadmin.PermissionSet.get("set", made.id);
    const service = ecs.Service.get("service", web.id);
    new ssoadmin.ManagedPolicyAttachment("managed", { permissionSetArn: set.arn, managedPolicyArn: "${READ_ONLY}" });
    new ssoadmin.PermissionSet("named", { name: service.name, description: service.arn });`);
  await project.up().ok();
  expect(center.set("Team").managedPolicyArns).toEqual([READ_ONLY]);
  await project.preview("--expect-no-changes").ok();
});

test("options count when a transformation sets them, names follow pulumi:autonaming, and a bad secret stays secret", async () => {
  const resources = { "aws:ecs/service:Service": { mode: "verbatim" } };
  const autonaming = {
    mode: "disabled",
    providers: { aws: { pattern: "${config.org}-${stack}-${name}-${num(2)}", resources } },
  };
  const { aws, project, program, center } = await start({
    config: { "pulumi:autonaming": autonaming, "project:org": "acme" },
  });
  const { args } = arrangeEcs(aws);
  const endpoints = [{ ssoadmin: aws.url, ecs: aws.url, sts: aws.url, organizations: aws.url }];
  const declare = (setArgs: string) =>
    program(`
      const aws = require("@pulumi/aws");
      const settings = ${JSON.stringify({ region: aws.region, endpoints, defaultTags: { tags: { via: "explicit" } } })};
      const provider = new aws.Provider("explicit", settings);
      pulumi.runtime.registerStackTransformation(({ props, opts }) => ({
        props: { ...props, tags: { code: pulumi.secret("hush-tag") } },
        opts: { ...opts, provider, replaceOnChanges: ["description"], version: "7.0.0" },
      }));
      const parent = new ssoadmin.PermissionSet("set", { ${setArgs} });
      new ecs.Service("web", ${JSON.stringify({ ...args, name: undefined })}, { parent });`);

  declare('description: "a"');
  expect((await project.up().ok()).output.match(/`version` and `pluginDownloadURL` have no effect/g)).not.toBeNull();
  const tags = { via: "explicit", code: "hush-tag" };
  const [first] = center.sets();
  expect(first).toMatchObject({ name: expect.stringMatching(/^acme-test-set-\d\d$/), tags });
  expect(aws.ecs.services()).toMatchObject([{ serviceName: "web" }]);
  expect(JSON.stringify(project.state())).not.toContain("hush");

  declare('description: "b"');
  expect((await project.preview().ok()).output).toContain("1 to replace");

  declare(`inlinePolicy: pulumi.secret('${allow("s3:hush").replace("Allow", "allow")}')`);
  const { output } = await project.preview();
  expect(output).toContain('statement 1 needs an `Effect` of "Allow"');
  expect(output).not.toContain("hush");
});
