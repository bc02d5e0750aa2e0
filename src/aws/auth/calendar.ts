import type { Clock } from "../../reconcile/time/clock";
import { MINUTE } from "../../reconcile/time/duration";

/** A `Date` header has whole seconds and takes time to arrive, so a smaller difference means nothing. */
const SMALLEST_SKEW = MINUTE;

/** The time to judge an expiry by: this machine's, or AWS's, which differ when the machine's clock is wrong. */
export class Calendar {
  /** How far AWS's clock is ahead, in milliseconds. Zero until AWS has answered. */
  skew = 0;

  constructor(private readonly clock: Clock) {}

  /** A monotonic clock stands still while a laptop sleeps; AWS's does not. */
  localTime(): number {
    return Math.max(this.clock.now(), Date.now());
  }

  awsTime(): number {
    return this.localTime() + this.skew;
  }

  /** Takes AWS's time from the `Date` header of a reply. */
  synchronize(date: string | undefined): void {
    const skew = Date.parse(date ?? "") - Date.now();
    if (!Number.isNaN(skew)) this.skew = Math.abs(skew) < SMALLEST_SKEW ? 0 : skew;
  }
}
