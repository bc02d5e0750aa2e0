import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { parse } from "yaml";
import { startCommand } from "../../tools/engine/command";
import type { Project } from "../../tools/engine";
import { checkout } from "../../tools/engine/launchers";
import type { Simulator } from "../../tools/simulator";

const directory = join(checkout, "examples/pipelines/.github/workflows");

export const WORKFLOW_FILES = readdirSync(directory).map((file) => join(directory, file));

interface Step {
  name?: string;
  run?: string;
  shell?: string;
  if?: string;
}

/** Does what `npm ci` and the sign-in would do for the command. */
export function installCommand(project: Project, aws: Simulator): void {
  const bin = join(project.dir, "node_modules/.bin/pulumi-aws-converge");
  project.write(bin, `#!/bin/sh\nexec node "${join(checkout, "dist/cli/bin.js")}" "$@"\n`);
  chmodSync(bin, 0o755);
  Object.assign(project.env, { AWS_ENDPOINT_URL: aws.url, AWS_REGION: aws.region, npm_config_offline: "true" });
}

/**
 * Runs a workflow's named shell steps as GitHub's runner does. The unnamed ones install and sign in, which the project
 * has done. After a failure, only steps with `!cancelled()` run.
 */
export async function runWorkflow(project: Project, job: string) {
  const workflow = parse(readFileSync(join(directory, `${job}.yml`), "utf8"));
  const { steps }: { steps: Step[] } = workflow.jobs[job];
  const GITHUB_OUTPUT = join(project.home, "step-outputs");
  const PATH = [dirname(project.engine), project.home, project.env.PATH].join(delimiter);
  const env = { ...workflow.env, ...project.env, PATH, GITHUB_OUTPUT, STACK: project.stack, CI: "true" };
  // In place of GitHub's CLI, this prints the comment that it was to post.
  writeFileSync(join(project.home, "gh"), '#!/bin/sh\necho "Posted:"; cat "$5"\n', { mode: 0o755 });
  writeFileSync(GITHUB_OUTPUT, "");

  const failed: string[] = [];
  let log = "";
  for (const { name, run, shell, if: condition } of steps) {
    if (!name || !run || (failed.length > 0 && !condition?.includes("!cancelled()"))) continue;
    const flags = shell === "bash" ? ["--noprofile", "--norc", "-eo", "pipefail"] : ["-e"];
    const step = await startCommand("bash", [...flags, "-c", run], { cwd: project.dir, env, deadlineMs: 120_000 });
    if (step.code !== 0) failed.push(name);
    log += step.output;
  }
  const outputs = [...readFileSync(GITHUB_OUTPUT, "utf8").matchAll(/^(\w+)=(.*)$/gm)];
  return { failed, log, outputs: Object.fromEntries(outputs.map(([, key, value]) => [key, value])) };
}
