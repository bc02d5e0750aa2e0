import type { Clock } from "./clock";
import { SECOND } from "./duration";

export interface Rate {
  perSecond: number;
  /** Without one, the server may have a bucket of one second's worth, or may count the calls in any one second. */
  burst?: number;
}

/** Calls do not arrive as evenly as they leave, so a little of each bucket stays unused. */
const HEADROOM = { perSecond: 0.97, burst: 0.75 };
const SLOWEST = 0.5;
/** How long it takes to win the whole rate back. */
const RECOVERY = 6 * SECOND;

/**
 * A token bucket that serves callers in order. Other clients draw on the same quota, so it halves its rate and its
 * burst when the server refuses, and wins them back while calls succeed.
 */
export class RateLimiter {
  private readonly full: Required<Rate>;
  private readonly window?: Window;
  private perSecond: number;
  private tokens: number;
  private filledAt: number;
  private slowedAt = -Infinity;
  private adjustedAt = -Infinity;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly clock: Clock,
    { perSecond, burst }: Rate,
  ) {
    this.window = burst ? undefined : new Window(clock, perSecond);
    this.full = burst
      ? { perSecond: perSecond * HEADROOM.perSecond, burst: Math.max(1, burst * HEADROOM.burst) }
      : { perSecond, burst: perSecond };
    this.perSecond = this.full.perSecond;
    this.tokens = this.full.burst;
    this.filledAt = clock.now();
  }

  /** Resolves when it is the caller's turn, to a function to call once the server has answered. */
  take(): Promise<() => void> {
    const turn = this.queue.then(async () => {
      await this.window?.untilFree();
      this.fill();
      if (this.tokens < 1) await this.clock.sleep(((1 - this.tokens) / this.perSecond) * SECOND);
      this.fill();
      this.tokens -= 1;
      return this.window?.add() ?? (() => undefined);
    });
    this.queue = turn;
    return turn;
  }

  accepted(): void {
    const { perSecond: most } = this.full;
    this.adjust(Math.min(most, this.perSecond + (most * (this.clock.now() - this.adjustedAt)) / RECOVERY));
  }

  refused(): void {
    // Calls that were in flight together are refused together, which is one signal.
    if (this.clock.now() - this.slowedAt < SECOND) return;
    this.slowedAt = this.clock.now();
    this.adjust(Math.max(SLOWEST, this.perSecond / 2));
    this.tokens = Math.min(this.tokens, 0);
  }

  private adjust(perSecond: number): void {
    this.fill();
    this.perSecond = perSecond;
    this.adjustedAt = this.clock.now();
  }

  private fill(): void {
    const now = this.clock.now();
    const capacity = Math.max(1, (this.full.burst * this.perSecond) / this.full.perSecond);
    this.tokens = Math.min(capacity, this.tokens + ((now - this.filledAt) / SECOND) * this.perSecond);
    this.filledAt = now;
  }
}

/** In milliseconds: how much later than usual a call is taken to reach the server at worst, and a margin for all. */
const LATE = { atWorst: 250, always: 10 };

/**
 * Lets no more than `size` calls reach the server in any one second, which also suits a bucket of that size. A call
 * that was slow to be answered, as on a new connection, may have been slow to arrive, so its second starts later.
 */
class Window {
  private readonly calls: { sentAt: number; took?: number }[] = [];
  private quickest = Infinity;

  constructor(
    private readonly clock: Clock,
    private readonly size: number,
  ) {}

  async untilFree(): Promise<void> {
    while (this.calls.length >= this.size) {
      const now = this.clock.now();
      const ends = this.calls.map(({ sentAt, took = now - sentAt }) => {
        return sentAt + Math.min(Math.max(0, took - this.quickest), LATE.atWorst) + LATE.always + SECOND;
      });
      const first = Math.min(...ends);
      if (first > now) await this.clock.sleep(first - now);
      else this.calls.splice(ends.indexOf(first), 1);
    }
  }

  add(): () => void {
    const call: Window["calls"][number] = { sentAt: this.clock.now() };
    this.calls.push(call);
    return () => {
      call.took = this.clock.now() - call.sentAt;
      this.quickest = Math.min(this.quickest, call.took);
    };
  }
}
