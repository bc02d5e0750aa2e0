import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { cache } from "../engine/launchers.js";
import { type QuotaReading, Simulator } from "../simulator/index.js";
import { pulumi, type Style } from "./pulumi.js";
import { count, type Report, seconds, type Tally, tally } from "./report.js";
import { installTerraform, terraform } from "./terraform.js";
import { type Contender, lifelike, organize, policyArns, REQUEST_MS, STEPS, verify } from "./work.js";

export const CONTENDERS = ["terraform", "single", "bulk", "typescript", "split"];

const TITLES = { single: "Ours, resource for resource", bulk: "Ours, in bulk" };
const READING_TITLES = { bucket: "If the quota is a token bucket", window: "If the quota counts any one second" };
/** How many resources the engine works on at once by default. */
const ENGINE_WIDTH = 4 * availableParallelism();
/** The most that a step may take beyond what AWS and the engine need. */
const MOST_OF_OURS_MS = 2000;

interface Measure extends Tally {
  ms: number;
  /** The least time in which the quotas allow what was asked of AWS. */
  awsMs: number;
  assignments: number;
}

interface Setting {
  reading: QuotaReading;
  /** One set in two accounts, which only shows that the benchmark works. */
  small: boolean;
}

/** Runs the three steps with each chosen contender, and prints the tables. */
export async function compare(report: Report, chosen: string[], setting: Setting): Promise<void> {
  report.text(`### ${READING_TITLES[setting.reading]}`);
  const run = (title: string, setUp: (aws: Simulator) => Promise<Contender>, check = verify): Promise<Measure[]> =>
    runSteps(report, setting, title, setUp, check);
  const baseline = await terraformBaseline(
    report,
    setting,
    chosen.includes("terraform") && (() => run("terraform", terraform)),
  );
  const ours: { style: Style; measures: Measure[]; typescript?: boolean; idle?: Measure[] }[] = [];
  for (const style of ["single", "bulk"] as const) {
    if (chosen.includes(style)) {
      const measures = await run(style, (aws) => pulumi(aws, style));
      const idle = chosen.includes("split")
        ? await run(
            `${style}, idle`,
            (aws) => pulumi(aws, style, { idle: true }),
            () => undefined,
          )
        : undefined;
      ours.push({ style, measures, idle });
    }
    if (chosen.includes("typescript")) {
      const measures = await run(`${style}, TypeScript`, (aws) => pulumi(aws, style, { typescript: true }));
      ours.push({ style, measures, typescript: true });
    }
  }

  const figures = ({ calls, provisionings, throttled }: Tally): string[] =>
    [calls, provisionings, throttled].map(count);
  report.table(
    ["Step", "Contender", "Time", "Faster by", "Floor", "Calls", "Provisioning calls", "Throttled"],
    STEPS.flatMap(({ name, floors }, step) => {
      const theirs = baseline?.[step];
      const rows = ours.map(({ style, measures, typescript }) => {
        const [measure, language] = [measures[step]!, typescript ? ", TypeScript" : ""];
        const floor = typescript || setting.small ? undefined : floors[style];
        const what = `${name} (${style}${language}, ${setting.reading})`;
        const ratio = theirs && theirs.ms / measure.ms;
        if (ratio && floor)
          report.require(ratio >= floor, `${what}: ${ratio.toFixed(2)}× is below the floor of ${floor}×.`);
        report.requireFewThrottled(what, measure);
        const faster = ratio ? `${ratio.toFixed(1)}×` : "";
        return [
          name,
          TITLES[style] + language,
          seconds(measure.ms),
          faster,
          floor ? `${floor}×` : "",
          ...figures(measure),
        ];
      });
      return theirs ? [[name, "Terraform", seconds(theirs.ms), "", "", ...figures(theirs)], ...rows] : rows;
    }),
  );

  const split = STEPS.flatMap(({ name }, step) =>
    ours.flatMap(({ style, measures, idle }) => {
      if (!idle) return [];
      const shares = splitOf(style, measures[step]!, idle[step]!);
      const rest = shares.at(-1)!;
      report.require(rest < MOST_OF_OURS_MS, `${name} (${style}, ${setting.reading}): the rest is ${seconds(rest)}.`);
      return [[name, TITLES[style], ...shares.map(seconds)]];
    }),
  );
  if (split.length > 0) {
    report.table(["Step", "Contender", "Time", "AWS", "Engine's work", "Engine's parallelism", "The rest"], split);
  }
}

function splitOf(style: Style, { ms, awsMs, assignments }: Measure, idle: Measure): number[] {
  // A single assignment occupies one of the engine's places for as long as its request is open.
  const narrowMs = style === "single" ? Math.max(0, inTurns(assignments, ENGINE_WIDTH) - awsMs) : 0;
  return [ms, awsMs, idle.ms, narrowMs, ms - awsMs - idle.ms - narrowMs];
}

const inTurns = (requests: number, atOnce: number): number => Math.ceil(requests / atOnce) * REQUEST_MS;

async function terraformBaseline(
  report: Report,
  { reading, small }: Setting,
  run: false | (() => Promise<Measure[]>),
): Promise<Measure[] | undefined> {
  const lastRun = join(cache, `terraform-${reading}${small ? "-small" : ""}.json`);
  if (run) {
    report.text(`Against ${installTerraform()}.`);
    writeFileSync(lastRun, JSON.stringify(await run()));
  } else if (existsSync(lastRun)) {
    report.text("Terraform's figures are from its last run in this checkout.");
  } else {
    return void report.text("Terraform has not run in this checkout, so the floors are not checked.");
  }
  return JSON.parse(readFileSync(lastRun, "utf8"));
}

async function runSteps(
  report: Report,
  { reading, small }: Setting,
  title: string,
  setUp: (aws: Simulator) => Promise<Contender>,
  check: typeof verify,
): Promise<Measure[]> {
  const aws = lifelike(await Simulator.start(), reading);
  let contender: Contender | undefined;
  try {
    const arranged = small ? organize(aws, 1, 2) : organize(aws, 4, 25);
    contender = await setUp(aws);
    const measures: Measure[] = [];
    for (const { name, policies } of STEPS) {
      const work = { ...arranged, policies: policyArns(policies) };
      aws.clearCalls();
      const startedAt = performance.now();
      await contender.apply(work);
      const ms = performance.now() - startedAt;
      check(aws, work);
      report.progress(`${name} (${title}, ${reading})`, ms, aws.calls);
      measures.push({ ms, ...tally(aws.calls), ...demandOn(aws) });
    }
    return measures;
  } finally {
    await contender?.cleanup();
    await aws.stop();
  }
}

/** Polls are left out of the calls, and a set counts as provisioned once, so that waste never counts as AWS's time. */
function demandOn(aws: Simulator): Pick<Measure, "awsMs" | "assignments"> {
  const { callsPerSecond, openAssignments, openProvisionings } = aws.identityCenter.limits;
  const served = aws.calls.filter(({ service, error }) => service === "ssoadmin" && !error);
  const to = (name: string): typeof served => served.filter(({ operation }) => operation === name);
  const assignments = to("CreateAccountAssignment").length;
  const sets = new Set(to("ProvisionPermissionSet").map(({ input }) => input.PermissionSetArn)).size;
  const calls = served.filter(({ operation }) => !operation.endsWith("Status")).length;
  // The first second's worth of calls is a burst.
  const callsMs = (calls / callsPerSecond - 1) * 1000;
  return {
    assignments,
    awsMs: Math.max(callsMs, inTurns(assignments, openAssignments), inTurns(sets, openProvisionings)),
  };
}
