import { mkdtempSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import manifest from "../../package.json";
import { reveal, type Project } from "../../tools/engine";
import { cache, checkout } from "../../tools/engine/launchers";
import { projects } from "../support/engine";
import { pack, run, snapshot } from "./publishing";

// Two installs cover every way of using the package, since an install is what takes time.

jest.setTimeout(900_000);
const start = projects();
const tool = (name: string) => join(checkout, "node_modules/.bin", name);
const tested = (name: string) =>
  JSON.parse(readFileSync(join(checkout, "node_modules", name, "package.json"), "utf8")).version;

const scratch = mkdtempSync(join(tmpdir(), "converge-package-"));
const repository = join(scratch, "repository");
let tarball: Awaited<ReturnType<typeof pack>>;
beforeAll(async () => {
  tarball = await pack(await snapshot(repository));
});
afterAll(() => rmSync(scratch, { recursive: true }));

const IMPORT = 'import { ssoadmin } from "pulumi-aws-converge";';
const REQUIRE = 'const { ssoadmin } = require("pulumi-aws-converge");';
const SET = 'new ssoadmin.PermissionSet("team", { name: "Team", sessionDuration: "PT2H" });';

/** A project with none of the links into the checkout. */
async function bareProject() {
  const world = await start({ runtime: {}, deadlineMs: 300_000, quickStart: false });
  rmSync(join(world.project.dir, "node_modules"), { recursive: true });
  const json = (path: string, content: object) => world.project.write(path, JSON.stringify(content));
  return { ...world, json };
}

/** Runs `up`, then a preview of the program in its other language, then `refresh` and `destroy`. */
async function live({ project, center }: Awaited<ReturnType<typeof bareProject>>, switchLanguage: () => void) {
  await project.up().ok();
  expect(center.sets()).toMatchObject([{ name: "Team", sessionDuration: "PT2H" }]);
  expectPortableState(project);

  switchLanguage();
  await project.preview("--expect-no-changes").ok();

  center.editSet("Team", { sessionDuration: "PT3H" });
  await project.refresh().ok();
  expect(project.resource("team")!.outputs.sessionDuration).toBe("PT3H");
  await project.destroy().ok();
  expect(center.sets()).toEqual([]);
}

function expectPortableState(project: Project) {
  const { inputs, outputs } = project.resource("team")!;
  const stored = JSON.stringify(reveal({ inputs, outputs }));
  expect(stored).toContain("pulumi-aws-converge/runtime");
  const local = [dirname(project.dir), scratch, checkout, "node_modules", manifest.version, process.versions.node];
  expect(local.filter((text) => stored.includes(text))).toEqual([]);
}

test("the tarball is small, and holds the build of today's source, the manual and nothing else", async () => {
  const tracked = await run(
    repository,
    "git",
    "ls-files",
    "LICENSE",
    "package.json",
    ":(glob)*.md",
    "docs",
    "examples",
  );
  const built = tarball.files.filter((file) => file.startsWith("dist/"));
  expect(tarball.files.filter((file) => !built.includes(file)).sort()).toEqual(tracked.trim().split("\n").sort());
  expect(built.filter((file) => !/^dist\/.*\.(js|d\.ts)$/.test(file))).toEqual([]);
  expect(built).toEqual(expect.arrayContaining(["dist/index.js", "dist/index.d.ts"]));
  expect(built).not.toContain("dist/stale.js");
  expect(tarball.files).toContain("docs/getting-started-ecs.md");
  expect(tarball.size).toBeLessThan(600_000);
});

test("`prepare`, which npm runs twice in an install from a git URL, does not compile again", async () => {
  const builtAt = () => statSync(join(repository, "dist/index.js")).mtimeMs;
  const before = builtAt();
  await run(repository, "npm", "run", "prepare");
  expect(builtAt()).toBe(before);
});

test("the build, for which an install from a git URL fetches packages, needs none of the test tools", async () => {
  // A dry run lists only what is not installed, and `repository` has a link to the checkout's packages.
  await run(scratch, "git", "clone", repository, "clone");
  const listed = await run(
    join(scratch, "clone"),
    "npm",
    "ci",
    "--dry-run",
    "--ignore-scripts",
    "--include=dev",
    "--no-audit",
  );
  expect(listed).toMatch(/^add typescript /m);
  expect(listed).not.toMatch(/^add (jest|eslint|@pulumi\/awsx) /m);
});

test("publint and Are the Types Wrong find nothing in the tarball", async () => {
  const [publint, types] = await Promise.all([
    run(scratch, tool("publint"), "--strict", tarball.path),
    run(scratch, tool("attw"), "--no-definitely-typed", tarball.path),
  ]);
  expect(publint).not.toMatch(/Warnings|Errors/);
  expect(types).toContain("No problems found");
});

test("from a git URL, hoisted in an npm workspace: CommonJS in TypeScript as `pulumi new` sets it up, and in JavaScript", async () => {
  const world = await bareProject();
  const { project, json } = world;
  const dependencies = {
    "pulumi-aws-converge": `git+file://${repository}`,
    ...Object.fromEntries(
      ["@pulumi/aws", "@pulumi/pulumi", "@types/node", "typescript"].map((name) => [name, tested(name)]),
    ),
  };
  json("../package.json", { private: true, workspaces: ["project"] });
  json("package.json", { name: "project", main: "index.ts", dependencies });
  json("tsconfig.json", {
    compilerOptions: {
      strict: true,
      outDir: "bin",
      target: "es2020",
      module: "commonjs",
      moduleResolution: "node",
      sourceMap: true,
      experimentalDecorators: true,
      noFallthroughCasesInSwitch: true,
      noImplicitReturns: true,
    },
  });
  // The directive is itself an error unless the package's types were found and checked.
  const mistake = "// @ts-expect-error\nconst wrong: ssoadmin.PermissionSetArgs = { sessionDuration: 2 };";
  project.write("index.ts", [IMPORT, SET, mistake].join("\n"));
  const workspace = dirname(project.dir);
  await run(workspace, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund");
  const installed = join(workspace, "node_modules/pulumi-aws-converge");
  expect(realpathSync(installed)).toBe(installed);

  await live(world, () => {
    json("package.json", { name: "project", main: "program.js", dependencies });
    project.write("program.js", [REQUIRE, SET].join("\n"));
  });
});

test("from the tarball with pnpm, beside the oldest Pulumi SDK and @pulumi/aws 6: ESM in JavaScript and in TypeScript", async () => {
  const world = await bareProject();
  const { project, json } = world;
  const dependencies = {
    "pulumi-aws-converge": `file:${tarball.path}`,
    "@pulumi/pulumi": manifest.peerDependencies["@pulumi/pulumi"].replace("^", ""),
    "@pulumi/aws": tested("pulumi-aws-6"),
    "@types/node": tested("@types/node"),
    "ts-node": "10.9.2",
    typescript: tested("typescript"),
  };
  json("package.json", { name: "project", type: "module", main: "program.js", dependencies });
  project.write("program.js", [IMPORT, SET].join("\n"));
  await run(project.dir, tool("pnpm"), "install", "--prefer-offline", "--store-dir", join(cache, "pnpm"));

  await live(world, () => {
    const runtime = { name: "nodejs", options: { nodeargs: "--loader ts-node/esm --no-warnings" } };
    json("Pulumi.yaml", { name: project.name, runtime, main: "index.ts" });
    json("tsconfig.json", {
      compilerOptions: { strict: true, target: "es2022", module: "nodenext", moduleResolution: "nodenext" },
    });
    project.write("index.ts", [IMPORT, `const set: ssoadmin.PermissionSet = ${SET}`].join("\n"));
  });
});
