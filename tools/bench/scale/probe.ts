/*
 * Preloaded into every Node.js process that the engine starts. In the provider's, it puts the package on a virtual
 * clock, and keeps that clock's time and the process's peak memory in a file that the benchmark reads. The provider and
 * the program also put their processor time there.
 */
import { openSync, readSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Clock } from "../../../src/reconcile/time/clock.js";
import { VirtualClock } from "../../model/virtual-clock.js";

export interface ProbeSettings {
  /** Holds four doubles: the time, the provider's peak resident bytes and processor time, and the program's processor time. */
  gaugeFile: string;
  /** The compiled module whose `systemClock` the provider uses. */
  clockModule: string;
  callMs: number;
}

function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function watchProgram({ gaugeFile }: ProbeSettings): void {
  const { BYTES_PER_ELEMENT: size } = Float64Array;
  process.on("exit", () => writeSync(openSync(gaugeFile, "r+"), new Float64Array([processorMs()]), 0, size, 3 * size));
}

function watchProvider({ gaugeFile, clockModule, callMs }: ProbeSettings): void {
  const file = openSync(gaugeFile, "r+");
  const gauges = new Float64Array(3);
  readSync(file, gauges);
  const virtual = new VirtualClock();
  const offset = gauges[0]! - virtual.now();
  const now = (): number => virtual.now() + offset;

  let ticker: NodeJS.Timeout | undefined;
  function publish(): void {
    // The engine kills the provider, so there is no last moment to report at. It also starts one that stays idle.
    ticker ??= setInterval(publish, 50).unref();
    gauges.set([now(), process.resourceUsage().maxRSS * 1024, processorMs()]);
    writeSync(file, gauges, 0, gauges.byteLength, 0);
  }

  const clock: Clock = {
    now,
    sleep: (ms, signal) => virtual.sleep(ms, signal),
    // The clock stands still during a request, so the simulator sees the very time that is published here.
    async within(ms, work) {
      await virtual.sleep(callMs / 2);
      publish();
      return virtual.within(ms, work).finally(() => virtual.sleep(callMs / 2));
    },
  };
  Object.assign(createRequire(clockModule)(clockModule).systemClock, clock);
}

const settings: ProbeSettings = JSON.parse(process.env.BENCH_PROBE!);
if (process.argv[1]?.includes("dynamic-provider")) watchProvider(settings);
if (process.argv[1]?.includes(join("cmd", "run"))) watchProgram(settings);
