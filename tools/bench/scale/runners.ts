import { closeSync, mkdirSync, openSync, readFileSync, readSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Project } from "../../engine/index.js";
import { cache, checkout, compile } from "../../engine/launchers.js";
import { realClock, Simulator } from "../../simulator/index.js";
import { type Program, resolve } from "../../model/program.js";
import { startWorld } from "../../model/world.js";
import { CALL_MS, lifelike } from "../work.js";
import type { ProbeSettings } from "./probe.js";

/** A virtual clock stands still between commands, so each would find the quotas as drained as the last left them. */
export const BETWEEN_COMMANDS_MS = 60_000;

/** Runs `up --refresh` against a simulator of its own, throws if that fails, and gives what it is good at measuring. */
export interface Runner<Figures> {
  aws: Simulator;
  up(program: Program): Promise<Figures>;
  stop(): Promise<void>;
}

/** The model of the engine, in this process. It takes no time itself, so the virtual clock shows AWS's and ours. */
export async function onModel(): Promise<Runner<{ simulatedMs: number }>> {
  const { aws, clock, stack, stop } = await startWorld();
  async function up(program: Program): Promise<{ simulatedMs: number }> {
    await clock.sleep(BETWEEN_COMMANDS_MS);
    return { simulatedMs: (await stack.deploy(program, { refresh: true })).ms };
  }
  return { aws: lifelike(aws), up, stop };
}

interface EngineFigures {
  simulatedMs: number;
  stateBytes: number;
  providerBytes: number;
  /** Of the provider and the program, the two processes in which the package runs. */
  processorMs: number;
}

/** The real engine, whose provider is a process of its own. That runs on a virtual clock, which the simulator follows. */
export async function onEngine({ checkpoints = false }, heapMb?: string): Promise<Runner<EngineFigures>> {
  const gauges = new Float64Array([Date.now(), 0, 0, 0]);
  const gaugeFile = join(cache, `gauges-${process.pid}`);
  writeFileSync(gaugeFile, gauges);
  const file = openSync(gaugeFile, "r");
  const read = (): Float64Array => (readSync(file, gauges, 0, gauges.byteLength, 0), gauges);

  const aws = lifelike(await Simulator.start({ clock: { ...realClock, now: () => read()[0]! } }));
  // The probe adds each call's time, on the provider's side.
  aws.latencyMs = 0;
  const probe: ProbeSettings = {
    gaugeFile,
    clockModule: join(checkout, "dist/reconcile/time/clock.js"),
    callMs: CALL_MS,
  };
  const env = {
    NODE_OPTIONS: `--require ${JSON.stringify(compileProbe())}${heapMb ? ` --max-old-space-size=${heapMb}` : ""}`,
    BENCH_PROBE: JSON.stringify(probe),
    ...(!checkpoints && { PULUMI_EXPERIMENTAL: "true", PULUMI_SKIP_CHECKPOINTS: "true" }),
  };
  const project = await Project.create(aws, { env, deadlineMs: 1_800_000, quickStart: false });

  return {
    aws,
    async up(program) {
      project.program(sourceOf(program));
      const startedAt = read()[0]! + BETWEEN_COMMANDS_MS;
      writeFileSync(gaugeFile, new Float64Array([startedAt, 0, 0, 0]));
      await project.up("--refresh").ok();
      const [endedAt = 0, providerBytes = 0, providerMs = 0, programMs = 0] = read();
      if (providerMs === 0 || programMs === 0) throw new Error("The probe did not find the provider or the program.");
      const stateBytes = statSync(project.stateFile).size;
      return { simulatedMs: endedAt - startedAt, stateBytes, providerBytes, processorMs: providerMs + programMs };
    },
    async stop() {
      await project.cleanup();
      await aws.stop();
      closeSync(file);
      rmSync(gaugeFile);
    },
  };
}

/** Loading TypeScript in the provider's process would add to the memory that is being measured. */
function compileProbe(): string {
  const [, probe] = ["model/virtual-clock", "bench/scale/probe"].map((name) => {
    const code = compile(readFileSync(join(checkout, "tools", `${name}.ts`), "utf8"));
    const target = join(cache, "probe", `${name}.js`);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, code);
    return target;
  });
  return probe!;
}

function sourceOf(program: Program): string {
  const lines = Object.entries(program).map(([name, { kind, args }]) => {
    const marked = resolve(args, ({ resource, output }) => `<made['${resource}'].${output}>`);
    const literal = JSON.stringify(marked).replace(/"<(.*?)>"/g, "$1");
    return `made['${name}'] = new ${kind.replace(":", ".")}('${name}', ${literal});`;
  });
  return ['const { ssoadmin, ecs } = require("pulumi-aws-converge");', "const made = {};", ...lines].join("\n");
}
