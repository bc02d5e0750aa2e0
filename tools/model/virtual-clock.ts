import { operation, type RetryOperation } from "retry";
import type { Clock } from "../../src/reconcile/time/clock";

// async-retry goes through a real timer of no length between two attempts. Node makes that a millisecond, in which the
// clock would take the process for idle and jump ahead. So that one timer is made to fire before the clock looks again.
const retrying: RetryOperation = Object.getPrototypeOf(operation());
retrying.retry = new Proxy(retrying.retry, {
  apply(retry, self, args) {
    const { setTimeout } = globalThis;
    Object.assign(globalThis, { setTimeout: (callback: () => void) => queueMicrotask(callback) });
    try {
      return Reflect.apply(retry, self, args);
    } finally {
      globalThis.setTimeout = setTimeout;
    }
  },
});

interface Sleeper {
  at: number;
  wake?: () => void;
}

/**
 * A clock that jumps to the next sleeper whenever nothing else can happen. It stands still while a real request is on
 * its way, so tests give the same result on a busy machine as on an idle one.
 */
export class VirtualClock implements Clock {
  private time = Date.now();
  /** The latest first. */
  private readonly sleepers: Sleeper[] = [];
  private requests = 0;
  private requestsAsleepInServer = 0;
  private events = 0;
  private isWatching = false;

  /** The same time for the simulator. A request that sleeps there does not hold the clock. */
  readonly forServer = {
    now: () => this.time,
    sleep: (ms: number, signal?: AbortSignal) => {
      this.requestsAsleepInServer++;
      return this.sleep(ms, signal).finally(() => this.after(() => this.requestsAsleepInServer--));
    },
  };

  now() {
    return this.time;
  }

  sleep(ms: number, signal?: AbortSignal) {
    return new Promise<void>((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => this.after(() => ((sleeper.wake = undefined), reject(signal!.reason)));
      const sleeper = this.schedule(ms, () => (signal?.removeEventListener("abort", abort), resolve()));
      signal?.addEventListener("abort", abort, { once: true });
    });
  }

  async within<T>(ms: number, work: (signal: AbortSignal) => Promise<T>) {
    const timeout = new AbortController();
    // Counted first, or an idle clock would set off towards this very timeout.
    this.requests++;
    const sleeper = this.schedule(ms, () => timeout.abort());
    try {
      return await work(timeout.signal);
    } finally {
      sleeper.wake = undefined;
      this.after(() => this.requests--);
    }
  }

  private schedule(ms: number, wake: () => void) {
    const sleeper: Sleeper = { at: this.time + Math.ceil(ms), wake };
    let [low, high] = [0, this.sleepers.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.sleepers[middle]!.at > sleeper.at) low = middle + 1;
      else high = middle;
    }
    this.after(() => this.sleepers.splice(low, 0, sleeper));
    return sleeper;
  }

  private after(change: () => unknown) {
    change();
    this.events++;
    if (!this.isWatching) void this.watch();
  }

  private async watch() {
    this.isWatching = true;
    for (let next; (next = this.next()) && this.requests === this.requestsAsleepInServer;) {
      const events = this.events;
      await new Promise(setImmediate);
      if (events !== this.events) continue;
      this.time = Math.max(this.time, next.at);
      while ((this.next()?.at ?? Infinity) <= this.time) this.sleepers.pop()!.wake!();
      await new Promise(setImmediate);
    }
    this.isWatching = false;
  }

  private next() {
    while (this.sleepers.length > 0 && !this.sleepers.at(-1)!.wake) this.sleepers.pop();
    return this.sleepers.at(-1);
  }
}
