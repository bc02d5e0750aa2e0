import { execFileSync } from "node:child_process";
import { availableParallelism, cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { findEngine } from "../engine/index.js";
import { cache } from "../engine/launchers.js";
import { QUOTA_READINGS, type QuotaReading } from "../simulator/index.js";
import { compare, CONTENDERS } from "./comparison.js";
import { FEATURE_PARTS, features } from "./features.js";
import { Report } from "./report.js";
import { scale, SCALE_PARTS } from "./scale/index.js";

const GROUPS = new Map([
  ["comparison", CONTENDERS],
  ["ours", CONTENDERS.filter((name) => name !== "terraform")],
  ["features", FEATURE_PARTS],
  ["scale", SCALE_PARTS],
]);
const PARTS = [...CONTENDERS, ...FEATURE_PARTS, ...SCALE_PARTS];

const USAGE = `Usage: npm run bench -- [--only NAME,...] [--quota NAME] [--small] [--heap MB] [--calls]
  --only   ${[...GROUPS].map(([group, parts]) => `${group} (${parts.join(", ")})`).join("\n           ")}
  --quota  runs the comparison on one reading of "20 a second" only: ${QUOTA_READINGS.join(" or ")}
  --small  runs each part at its smallest size only, and checks no floor
  --heap   limits the heap of the provider and the program in the scale scenarios
  --calls  lists each step's calls by operation`;

function readFlags(): { chosen: string[]; readings: QuotaReading[]; small: boolean; calls: boolean; heap?: string } {
  try {
    const flag = { type: "boolean", default: false } as const;
    const { only, quota, ...flags } = parseArgs({
      options: {
        only: { type: "string" },
        quota: { type: "string" },
        heap: { type: "string" },
        small: flag,
        calls: flag,
      },
    }).values;
    const chosen = only?.split(",").flatMap((name) => GROUPS.get(name) ?? name) ?? PARTS;
    const unknown = chosen.find((name) => !PARTS.includes(name));
    if (unknown !== undefined) throw new Error(`The benchmark has no part "${unknown}".`);
    if (chosen.includes("split") && !chosen.includes("single") && !chosen.includes("bulk")) {
      throw new Error("`split` needs `single` or `bulk`.");
    }
    const readings = QUOTA_READINGS.filter((reading) => reading === (quota ?? reading));
    if (readings.length === 0) throw new Error(`The quota has no reading "${quota}".`);
    return { chosen, readings, ...flags };
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

async function describeMachine(): Promise<string> {
  const env = { PULUMI_SKIP_UPDATE_CHECK: "true", PULUMI_HOME: cache };
  const engine = execFileSync(await findEngine(), ["version"], { env, encoding: "utf8" }).trim();
  const hardware = `${availableParallelism()} cores (${cpus()[0]?.model.trim()}), ${Math.round(totalmem() / 2 ** 30)} GB`;
  return `Measured on ${hardware}, with Node.js ${process.version} and Pulumi ${engine}.`;
}

async function main(): Promise<void> {
  const { chosen, readings, small, heap, calls } = readFlags();
  const report = new Report(calls);
  report.text(await describeMachine());
  if (CONTENDERS.some((name) => chosen.includes(name))) {
    for (const reading of readings) await compare(report, chosen, { reading, small });
  }
  await features(report, chosen, { small });
  await scale(report, chosen, { small, heap });
  for (const miss of report.misses) console.error(`Missed: ${miss}`);
  process.exitCode = report.misses.length > 0 ? 1 : 0;
}

void main();
