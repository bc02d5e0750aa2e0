import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { worlds } from "../../tools/model/world";

const startWorld = worlds();

/** Runs a script against the built package in a process of its own, and says what it printed and loaded. */
async function run(script: string) {
  const { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED, ...env } = process.env;
  const file = join(env.HOME!, "script.js");
  writeFileSync(
    file,
    `require = require("node:module").createRequire(process.cwd() + "/");
    const report = () => JSON.stringify({ loaded: Object.keys(require.cache), variables: Object.keys(process.env) });
    (async () => { ${script} })().then(() => process.once("beforeExit", () => console.log(report())));`,
  );
  const options = { cwd: join(__dirname, "../.."), env, timeout: 120_000 };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [file], options);
  const { loaded, variables } = JSON.parse(stdout);
  const packages = loaded.flatMap((path: string) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []);
  return { stderr, variables, packages: [...new Set<string>(packages)] };
}

test("plain keys load the STS client alone, and the SDK prints nothing", async () => {
  const { stack, aws } = await startWorld();
  const { stderr, packages, variables } = await run(`
    const { systemClock } = require("./dist/reconcile/time/clock");
    await require("./dist/aws/auth/session").openSession(${JSON.stringify(stack.provider)}, {}, systemClock);
  `);
  expect(aws.callsTo("GetCallerIdentity")).toHaveLength(1);
  expect(packages.filter((name) => /client-|proxy-agent|provider-(http|imds|sso|ini)/.test(name))).toEqual([
    "@aws-sdk/client-sts",
  ]);
  expect(stderr).toBe("");
  expect(variables).not.toContain("AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED");
});

test("under Pulumi's mocks, a program with an explicit provider ends, and loads no AWS SDK", async () => {
  await startWorld();
  const { stderr, packages } = await run(`
    const pulumi = require("@pulumi/pulumi");
    await pulumi.runtime.setMocks({ newResource: ({ name, inputs }) => ({ id: name, state: inputs }), call: () => ({}) });
    const provider = new (require("@pulumi/aws/provider").Provider)("sso", { defaultTags: { tags: { team: "a" } } });
    const parent = new pulumi.ComponentResource("test:index:Team", "team", {}, { providers: [provider] });
    new (require("./dist").ssoadmin.PermissionSet)("set", {}, { parent }).tagsAll.apply(console.error);
  `);
  expect(stderr).toBe("{ team: 'a' }\n");
  expect(packages.filter((name) => /^(@aws-sdk|@smithy|zod)/.test(name))).toEqual([]);
});
