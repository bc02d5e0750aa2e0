import { dirname, join } from "node:path";
import { cache, compileStandIns, writeLauncher } from "./launchers.js";
import { fromCondaForge, onPath } from "./programs.js";

let engine: Promise<string> | undefined;

/** The path of a `pulumi` binary that can run Node.js programs. Installs one under `.cache` if need be. */
export function findEngine(): Promise<string> {
  return (engine ??= search());
}

/** See `stand-ins/readiness.ts`. */
export function needsProbeAnswered(binary: string): boolean {
  return dirname(binary) === join(cache, "conda-forge") && !process.version.startsWith("v20.");
}

async function search(): Promise<string> {
  compileStandIns();
  const failures: string[] = [];
  for (const source of [() => onPath("pulumi"), withStandIns, fromPulumiInstaller]) {
    try {
      return await source();
    } catch (error) {
      failures.push(`  ${(error as Error).message}`);
    }
  }
  throw new Error(`Found no Pulumi engine and could not install one. Put \`pulumi\` on PATH.\n${failures.join("\n")}`);
}

async function withStandIns(): Promise<string> {
  const binary = await fromCondaForge("pulumi-core", "pulumi");
  const directory = dirname(binary);
  writeLauncher(join(directory, "pulumi-language-nodejs"), "language-host");
  writeLauncher(join(directory, "pulumi-resource-pulumi-nodejs"), "dynamic-provider");
  return binary;
}

async function fromPulumiInstaller(): Promise<string> {
  const { PulumiCommand } = await import("@pulumi/pulumi/automation/index.js");
  return (await PulumiCommand.install({ root: join(cache, "pulumi") })).command;
}
