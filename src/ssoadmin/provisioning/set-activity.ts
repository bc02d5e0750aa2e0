import type { Clock } from "../../reconcile/time/clock";
import type { Deadline } from "../../reconcile/time/deadline";
import { SECOND } from "../../reconcile/time/duration";
import { Memo } from "../../reconcile/memo";

/** A read this young serves also those who need a fresh one. It is shorter than any pause between two observations. */
const AS_GOOD_AS_NEW = 100;
/** How long to hold work back for the sake of others that may join in. */
const LONGEST_DEBOUNCE = 2 * SECOND;

/** The calls that are under way for one permission set. Reads are shared until the next write. */
export class SetActivity {
  private readonly reads = new Memo();
  private readonly readAt = new Map<string, number>();
  private readonly openWrites = new Set<object>();
  private openReads = 0;
  private busyAt = -Infinity;

  constructor(private readonly clock: Clock) {}

  async read<T>(key: string, fresh: boolean, load: () => Promise<T>): Promise<T> {
    const isOld = fresh && this.clock.now() - (this.readAt.get(key) ?? -Infinity) >= AS_GOOD_AS_NEW;
    const timed = (): Promise<T> => (this.readAt.set(key, this.clock.now()), load());
    this.openReads += 1;
    try {
      return await (isOld ? this.reads.renew(key, timed) : this.reads.get(key, timed));
    } finally {
      this.openReads -= 1;
      this.busyAt = this.clock.now();
    }
  }

  async write<T>(work: () => Promise<T>): Promise<T> {
    const token = {};
    this.openWrites.add(token);
    try {
      return await work();
    } finally {
      this.openWrites.delete(token);
      this.reads.clear();
      this.busyAt = this.clock.now();
    }
  }

  /** Waits for the writes that are under way, and debounces. */
  async settle(deadline: Deadline, quiet: number): Promise<void> {
    const underWay = [...this.openWrites];
    const until = this.clock.now() + quiet + LONGEST_DEBOUNCE;
    for (let pause = 25; !deadline.expired; pause = Math.min(pause * 1.1, SECOND)) {
      const mustWait = underWay.some((write) => this.openWrites.has(write));
      if (!mustWait && !(this.isBusy(quiet) && this.clock.now() < until)) return;
      await deadline.pause(pause);
    }
  }

  /** Waits until the set has been left alone for `quiet` milliseconds, but not for long, nor once there is no need. */
  async debounce(deadline: Deadline, quiet: number, isNeeded: () => boolean): Promise<void> {
    const until = this.clock.now() + Math.min(LONGEST_DEBOUNCE, deadline.remaining / 10);
    while (isNeeded() && this.isBusy(quiet) && this.clock.now() < until) await deadline.pause(25);
  }

  private isBusy(quiet: number): boolean {
    return this.openReads + this.openWrites.size > 0 || this.clock.now() < this.busyAt + quiet;
  }
}
