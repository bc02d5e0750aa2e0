import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startCommand } from "../engine/command.js";
import { cache } from "../engine/launchers.js";
import type { Simulator } from "../simulator/index.js";
import type { Contender } from "./work.js";

const PREFIX = join(cache, "terraform");

/** Installs Terraform and its AWS provider from conda-forge if need be, and names their versions. */
export function installTerraform(): string {
  if (!existsSync(PREFIX)) {
    const scratch = mkdtempSync(join(cache, "installing-"));
    try {
      const args = ["create", "--yes", "--quiet", "--prefix", join(scratch, "prefix"), "--channel", "conda-forge"];
      execFileSync("micromamba", [...args, "terraform", "terraform-provider-aws"], { stdio: ["ignore", 2, 2] });
      renameSync(join(scratch, "prefix"), PREFIX);
    } catch (cause) {
      const hint = "Put `micromamba` on PATH, or leave Terraform out with `--only ours`.";
      throw new Error(`Could not install Terraform from conda-forge. ${hint}`, { cause });
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  const packages = readdirSync(join(PREFIX, "conda-meta")).filter((file) => file.startsWith("terraform"));
  return packages.map((file) => file.replace(/-([\d.]+)-[^-]+$/, " $1")).join(", ");
}

export async function terraform(aws: Simulator, program = "terraform"): Promise<Contender> {
  const root = mkdtempSync(join(tmpdir(), "converge-terraform-"));
  const [cwd, home] = [join(root, "project"), join(root, "home")];
  mkdirSync(home);
  cpSync(join(__dirname, "programs", program), cwd, { recursive: true });
  const env = {
    HOME: home,
    CHECKPOINT_DISABLE: "1",
    AWS_REGION: aws.region,
    // This covers every service, whichever the provider decides to call.
    AWS_ENDPOINT_URL: aws.url,
    AWS_ACCESS_KEY_ID: aws.keys.default.accessKeyId,
    AWS_SECRET_ACCESS_KEY: aws.keys.default.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: "true",
    TF_VAR_endpoint: aws.url,
  };

  async function run(...args: string[]): Promise<void> {
    const [binary, options] = [join(PREFIX, "bin", "terraform"), { cwd, env, deadlineMs: 600_000 }];
    const { code, output } = await startCommand(binary, [...args, "-input=false", "-no-color"], options);
    if (code !== 0) throw new Error(`\`terraform ${args.join(" ")}\` exited with ${code}:\n${output}`);
  }

  await run("init", `-plugin-dir=${join(PREFIX, "plugins")}`);
  return {
    apply(work) {
      writeFileSync(join(cwd, "work.json"), JSON.stringify(work));
      return run("apply", "-auto-approve");
    },
    cleanup: async () => rmSync(root, { recursive: true }),
  };
}
