import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { REVIEW_FILE, type PlanRecord } from "../../pulumi/review-format";
import { Failure } from "../../reconcile/failure";
import type { Terminal } from "../terminal";

/** One of the steps that `pulumi preview --json` lists. The engine has put `[secret]` in place of each secret. */
export interface EngineStep {
  op: string;
  urn: string;
  oldState?: { type: string; outputs?: Record<string, unknown>; retainOnDelete?: boolean };
  newState?: { type: string };
}

export interface Preview {
  steps: EngineStep[];
  records: PlanRecord[];
}

interface Digest {
  steps?: EngineStep[];
  diagnostics?: { message: string; severity: string }[];
  changeSummary?: object;
}

/** Without the second flag, the engine leaves out the delete of a replaced object. */
const COMMAND = ["preview", "--json", "--show-replacement-steps", "--non-interactive"];
const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Runs `pulumi preview` in the current folder, and passes on its warnings and errors. */
export async function preview(args: string[], terminal: Terminal): Promise<Preview> {
  const folder = await mkdtemp(join(tmpdir(), "pulumi-aws-converge-"));
  try {
    const file = join(folder, "plans.jsonl");
    await writeFile(file, "", { mode: 0o600 });
    const { code, stdout, stderr } = await runPulumi([...COMMAND, ...args], file);
    const digest = digestIn(stdout);
    // A program that throws has its error reported as mere output.
    const told = digest?.diagnostics?.filter(({ severity }) => code !== 0 || severity === "warning") ?? [];
    for (const message of [...told.map((each) => each.message), stderr])
      for (const line of message.split(/\r?\n/).filter(Boolean)) terminal.info(line);
    if (code !== 0) {
      throw new Failure("`pulumi preview` failed, so there is no review.", {
        hint: "Fix the cause above, then run it again.",
      });
    }
    if (!digest?.changeSummary) {
      throw new Failure("`pulumi preview` did not print the JSON of a whole preview, so there is no review.", {
        hint: "After `--`, give only options that leave its output as it is.",
      });
    }
    return { steps: digest.steps ?? [], records: recordsIn(await readFile(file, "utf8")) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function recordsIn(lines: string): PlanRecord[] {
  const records = lines.split("\n").flatMap((line) => (line ? (JSON.parse(line) as PlanRecord) : []));
  return [...new Map(records.map((record) => [record.urn, record])).values()];
}

async function runPulumi(args: string[], file: string): Promise<{ code: unknown; stdout: string; stderr: string }> {
  const env = { ...process.env, [REVIEW_FILE]: file, PULUMI_ENABLE_STREAMING_JSON_PREVIEW: undefined };
  const child = spawn("pulumi", args, { env, stdio: ["ignore", "pipe", "pipe"] });
  // The engine ends first, so that the file can be removed.
  const passOn = (signal: NodeJS.Signals): boolean => child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, passOn);
  try {
    const [[code], stdout, stderr] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
    return { code, stdout, stderr };
  } catch (cause) {
    throw new Failure(`Could not run \`pulumi\`: ${(cause as Error).message}`, {
      hint: "Install the Pulumi CLI, and put it on the PATH.",
      cause,
    });
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
  }
}

/** The CLI may print a notice before it, such as that it has logged in. */
function digestIn(stdout: string): Digest | undefined {
  try {
    return JSON.parse(stdout.slice(stdout.search(/^\{/m), stdout.lastIndexOf("}") + 1)) as Digest;
  } catch {
    return undefined;
  }
}
