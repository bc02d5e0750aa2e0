import type { Deadline } from "./deadline";
import { SECOND } from "./duration";

const POLL = { first: 250, step: 100, growth: 1.5, longest: 5 * SECOND };
/** How long a request waits for an earlier one to show how long they take. */
const SCOUTING = 3 * SECOND;
/** Requests take turns at these shares of the usual time. The early ones notice when requests get faster. */
const TURNS = [0.9, 1, 1, 0.5, 1, 1, 1, 0.97, 1, 1, 1, 1, 1, 1, 1, 1];

/**
 * Times the polls of requests that take about equally long. Polls use up the same quota as the work, so the first is
 * timed for when the quickest of the latest requests ended.
 */
export class AdaptivePoller {
  private readonly durations: number[] = [];
  private sent = 0;
  private open = 0;
  private roundTrip = Infinity;

  /** Follows a request that has just been sent, until `ask` gives a result or throws. */
  async poll<T>(deadline: Deadline, ask: () => Promise<T | undefined>): Promise<T> {
    const sentAt = deadline.clock.now();
    const age = (): number => deadline.clock.now() - sentAt;
    const isScout = ++this.open === 1;
    try {
      while (!isScout && this.durations.length === 0 && age() < SCOUTING && !deadline.expired) {
        await deadline.pause(POLL.step);
      }
      const usual = this.durations.length > 0 ? Math.min(...this.durations, POLL.longest) : undefined;
      let dueAt = usual === undefined ? POLL.first : usual * TURNS[this.sent++ % TURNS.length]!;

      for (let step = POLL.step; ; step *= POLL.growth) {
        await deadline.pause(Math.max(0, dueAt - age()));
        const queuedAt = age();
        const result = await ask();
        this.roundTrip = Math.min(this.roundTrip, age() - queuedAt);
        // A poll may wait for the rate limiter, so the time of its answer tells best when it was made.
        const askedAt = age() - this.roundTrip;
        if (result !== undefined) {
          if (this.durations.push(askedAt) > TURNS.length) this.durations.shift();
          return result;
        }
        // What the first request overshoots by, those that go by its time do too.
        const isTiming = isScout && usual === undefined && this.open > 1;
        const share = isTiming ? Math.max(2 * POLL.step, askedAt / 10) : Math.max(POLL.first, askedAt / 5);
        const pause = Math.min(step, share, POLL.longest);
        dueAt = usual !== undefined && dueAt < usual ? usual : age() + pause;
      }
    } finally {
      this.open -= 1;
    }
  }
}
