import { count, type Report, seconds, type Tally, tally } from "../report.js";
import { measureCommand } from "./command.js";
import { measureRoles } from "./roles.js";
import { onEngine, onModel, type Runner } from "./runners.js";
import { type Scenario, SCENARIOS } from "./scenarios.js";

export const SCALE_PARTS = [...Object.keys(SCENARIOS), "roles", "command"];

const MB = 1e6;
const MOST_MEMORY = 400 * MB;
/** Ten times the work may cost a little over ten times as much: a small run gains more from the quotas' bursts. */
const MOST_GROWTH = 12;
/** The quota's burst is a second's worth of calls that take no time. A step that fits into it would seem free. */
const BURST_MS = 1000;
const ROUGH_BELOW_MS = 300_000;

type Measured<Figures> = Figures & Tally & { step: string; wallMs: number };

/** Runs each chosen scenario on the model and on the real engine, and prints the tables. */
export async function scale(
  report: Report,
  chosen: string[],
  { small, heap }: { small: boolean; heap?: string },
): Promise<void> {
  const rows: string[][] = [];
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    if (!chosen.includes(name)) continue;
    const costsAtOneTenth = new Map<string, number>();
    for (const size of scenario.sizes.slice(0, small ? 1 : undefined)) {
      const title = scenario.title(count(size));
      const real = await runSteps(report, "engine", await onEngine(scenario, heap), scenario, size);
      const timed = scenario.engineOnly ? real : await runSteps(report, "model", await onModel(), scenario, size);

      for (const [index, { step, calls, throttled, simulatedMs }] of timed.entries()) {
        const { stateBytes, providerBytes, processorMs, wallMs } = real[index]!;
        const what = `${step} (${title})`;
        report.require(providerBytes < MOST_MEMORY, `${what}: the provider took ${count(providerBytes / MB)} MB.`);
        const mostState = scenario.mostStateBytes?.(size) ?? Infinity;
        report.require(stateBytes <= mostState, `${what}: the state took ${count(stateBytes / 1000)} kB.`);
        // The engine's delays vary, which only a step of minutes drowns out.
        const isRough = scenario.engineOnly && simulatedMs < ROUGH_BELOW_MS;
        const costs = {
          calls,
          state: stateBytes,
          "processor time": processorMs,
          ...(!isRough && { "simulated time": simulatedMs + BURST_MS }),
        };
        for (const [cost, value] of Object.entries(costs)) {
          const growth = value / (costsAtOneTenth.get(`${step} ${cost}`) ?? value);
          costsAtOneTenth.set(`${step} ${cost}`, value);
          report.require(growth <= MOST_GROWTH, `${what}: ${cost} grew ${growth.toFixed(1)}× for 10× the work.`);
        }
        const sizes = [`${count(stateBytes / 1000)} kB`, `${count(providerBytes / MB)} MB`];
        const time = `${scenario.engineOnly ? "≤ " : ""}${seconds(simulatedMs)}`;
        rows.push([title, step, count(calls), count(throttled), time, ...sizes, seconds(processorMs), seconds(wallMs)]);
      }
    }
  }
  if (rows.length > 0) {
    report.table(
      ["Work", "Step", "Calls", "Throttled", "Simulated time", "State", "Provider", "Processor", "Real time"],
      rows,
    );
  }
  if (chosen.includes("roles")) await measureRoles(report);
  if (chosen.includes("command")) await measureCommand(report, { small });
}

async function runSteps<Figures>(
  report: Report,
  runnerName: string,
  { aws, up, stop }: Runner<Figures>,
  scenario: Scenario,
  size: number,
): Promise<Measured<Figures>[]> {
  try {
    const measures: Measured<Figures>[] = [];
    for (const { name, program, verify } of scenario.arrange(aws, size)) {
      const what = `${name} (${scenario.title(count(size))}, ${runnerName})`;
      aws.clearCalls();
      const startedAt = performance.now();
      const figures = await up(program);
      const wallMs = performance.now() - startedAt;
      verify();
      report.progress(what, wallMs, aws.calls);
      report.requireFewThrottled(what, tally(aws.calls));
      measures.push({ ...figures, ...tally(aws.calls), step: name, wallMs });
    }
    return measures;
  } finally {
    await stop();
  }
}
