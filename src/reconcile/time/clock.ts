import { setTimeout } from "node:timers/promises";

/** All time passes through a clock, so that tests can run a twenty-minute wait in milliseconds. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Rejects if `signal` is aborted first. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** Runs a piece of I/O, and aborts its signal after `ms`. */
  within<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  // Monotonic, so that a correction of the system's time moves no deadline.
  now: () => performance.timeOrigin + performance.now(),
  sleep: (ms, signal) => setTimeout(Math.min(Math.ceil(ms), LONGEST_TIMER), undefined, { signal }),
  within: (ms, work) => work(AbortSignal.timeout(Math.ceil(ms))),
};
