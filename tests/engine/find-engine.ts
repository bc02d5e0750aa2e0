import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import { cache, compileStandIns, writeLauncher } from "./launchers.js";

let engine: Promise<string> | undefined;

/** The path of a `pulumi` binary that can run Node.js programs. Installs one under `.cache` if need be. */
export function findEngine(): Promise<string> {
  return (engine ??= search());
}

async function search(): Promise<string> {
  compileStandIns();
  const failures: string[] = [];
  for (const source of [() => onPath("pulumi"), fromCondaForge, fromPulumiInstaller]) {
    try {
      return await source();
    } catch (error) {
      failures.push(`  ${(error as Error).message}`);
    }
  }
  throw new Error(`Found no Pulumi engine and could not install one. Put \`pulumi\` on PATH.\n${failures.join("\n")}`);
}

function onPath(program: string): string {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((directory) => resolve(directory, program));
  const found = candidates.find((path) => existsSync(path));
  if (!found) throw new Error(`${program} is not on PATH`);
  return found;
}

async function fromCondaForge(): Promise<string> {
  const directory = join(cache, "conda-forge");
  const binary = join(directory, "pulumi");
  if (!existsSync(binary)) {
    const micromamba = onPath("micromamba");
    // Installing to one side and moving the binary in leaves nothing half done if this is interrupted.
    const scratch = mkdtempSync(join(cache, "installing-"));
    try {
      const prefix = join(scratch, "prefix");
      const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", "pulumi-core"];
      await promisify(execFile)(micromamba, args, { timeout: 600_000 });
      mkdirSync(directory, { recursive: true });
      renameSync(join(prefix, "bin", "pulumi"), binary);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  writeLauncher(join(directory, "pulumi-language-nodejs"), "language-host");
  writeLauncher(join(directory, "pulumi-resource-pulumi-nodejs"), "dynamic-provider");
  return binary;
}

async function fromPulumiInstaller(): Promise<string> {
  const { PulumiCommand } = await import("@pulumi/pulumi/automation/index.js");
  return (await PulumiCommand.install({ root: join(cache, "pulumi") })).command;
}
