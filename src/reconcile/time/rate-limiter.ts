import type { Clock } from "./clock";
import { SECOND } from "./duration";

export interface Rate {
  perSecond: number;
  burst: number;
}

/** Calls do not arrive as evenly as they leave, so a little of each quota stays unused. */
const HEADROOM = { perSecond: 0.97, burst: 0.75 };
const SLOWEST = 0.5;

/**
 * A token bucket that serves callers in order. Other clients draw on the same quota, so it halves its rate when the
 * server refuses, and wins it back call by call.
 */
export class RateLimiter {
  private readonly ceiling: number;
  private readonly capacity: number;
  private perSecond: number;
  private tokens: number;
  private filledAt: number;
  private slowedAt = -Infinity;
  private queue: Promise<void> = Promise.resolve();

  constructor(
    private readonly clock: Clock,
    quota: Rate,
  ) {
    this.perSecond = this.ceiling = quota.perSecond * HEADROOM.perSecond;
    this.tokens = this.capacity = Math.max(1, quota.burst * HEADROOM.burst);
    this.filledAt = clock.now();
  }

  /** Resolves when it is the caller's turn. */
  take(): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      this.fill();
      if (this.tokens < 1) await this.clock.sleep(((1 - this.tokens) / this.perSecond) * SECOND);
      this.fill();
      this.tokens -= 1;
    }));
  }

  accepted(): void {
    this.perSecond = Math.min(this.ceiling, this.perSecond + this.ceiling / 100);
  }

  refused(): void {
    // Calls that were in flight together are refused together, which is one signal.
    if (this.clock.now() - this.slowedAt < SECOND) return;
    this.fill();
    this.slowedAt = this.clock.now();
    this.perSecond = Math.max(SLOWEST, this.perSecond / 2);
    this.tokens = Math.min(this.tokens, 0);
  }

  private fill(): void {
    const now = this.clock.now();
    this.tokens = Math.min(this.capacity, this.tokens + ((now - this.filledAt) / SECOND) * this.perSecond);
    this.filledAt = now;
  }
}
