import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { existsSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { declare, furnishedWorlds } from "../ssoadmin/fixture";
import { resource } from "../../tools/model/world";

const start = furnishedWorlds();
const checkout = join(__dirname, "../..");

/** The packages that a script loads when it runs against the built package, in a process of its own. */
async function packagesLoadedBy(script: string) {
  const report = `process.once("beforeExit", () => console.log(JSON.stringify(Object.keys(require.cache))))`;
  const source = `(async () => { ${script} })().then(() => ${report});`;
  const options = { cwd: checkout, env: { ...process.env }, timeout: 120_000 };
  const { stdout } = await promisify(execFile)(process.execPath, ["--eval", source], options);
  const paths: string[] = JSON.parse(stdout);
  return [...new Set(paths.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []))].sort();
}

test("a program loads no AWS SDK, no zod and no @pulumi/aws", async () => {
  await start();
  const packages = await packagesLoadedBy(`
    const pulumi = require("@pulumi/pulumi");
    await pulumi.runtime.setMocks({ newResource: ({ name, inputs }) => ({ id: name, state: inputs }), call: () => ({}) });
    const { ssoadmin, ecs } = require("pulumi-aws-converge");
    const made = [new ssoadmin.PermissionSet("set", {}), new ecs.Service("web", {})];
    await new Promise((resolve) => pulumi.all(made.map(({ id }) => id)).apply(resolve));
  `);
  expect(packages).toContain("@pulumi/pulumi");
  expect(packages.filter((name) => /^(@aws-sdk|@smithy|zod|@pulumi\/aws)/.test(name))).toEqual([]);
});

test("the command starts without zod, Pulumi or any client but STS's", async () => {
  const packages = await packagesLoadedBy('require("./dist/cli/main")');
  expect(packages.filter((name) => /^(@aws-sdk\/client-|zod|@pulumi)/.test(name))).toEqual(["@aws-sdk/client-sts"]);
});

test("the types that Pulumi checks in each run name no AWS SDK, and only single files of @pulumi/aws", () => {
  const files = new Set([join(checkout, "dist/index")]);
  const packages = new Set<string>();
  for (const file of files) {
    const isFolder = !existsSync(`${file}.d.ts`);
    const path = isFolder ? join(file, "index.d.ts") : `${file}.d.ts`;
    for (const [, name] of readFileSync(path, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)) {
      if (name!.startsWith(".")) files.add(join(dirname(path), name!));
      else packages.add(name!);
    }
  }
  expect([...packages].filter((name) => !/^@pulumi\/aws\/(ecs|ssoadmin)\/\w+$/.test(name))).toEqual(["@pulumi/pulumi"]);
});

test.each(["sso-admin", "ecs"])("the provider of a stack that needs %s loads that client and STS's", async (client) => {
  const { aws, stack } = await start();
  const service = { cluster: aws.ecs.addCluster("main"), taskDefinition: aws.ecs.addTaskDefinition("web") };
  const declaration =
    client === "ecs" ? resource("ecs:Service", { ...service, waitForSteadyState: false }) : declare.set();
  const packages = await packagesLoadedBy(`
    const { check, create } = require("pulumi-aws-converge/runtime");
    await create((await check({}, ${JSON.stringify(stack.inputsOf("web", declaration, declaration.args))})).inputs);
  `);
  const create = client === "ecs" ? "CreateService" : "CreatePermissionSet";
  // The second write takes the create's marker off.
  expect(aws.writes().map(({ operation }) => operation)).toEqual([create, "UntagResource"]);
  expect(packages.filter((name) => name.startsWith("@aws-sdk/client-"))).toEqual([
    `@aws-sdk/client-${client}`,
    "@aws-sdk/client-sts",
  ]);
});
