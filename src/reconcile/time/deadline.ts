import type { Clock } from "./clock";

/** The time that a piece of work may take. */
export class Deadline {
  private readonly startedAt: number;
  private endsAt: number;
  /** The spans of time that were given back, in order and without overlap. */
  private readonly excused: { from: number; until: number }[] = [];
  private passed = false;
  private growth = 0;

  constructor(
    readonly clock: Clock,
    readonly allowance: number,
    /** The user has not set it. */
    private readonly isDefault = false,
  ) {
    this.startedAt = clock.now();
    this.endsAt = this.startedAt + allowance;
  }

  get elapsed(): number {
    return this.clock.now() - this.startedAt;
  }

  get remaining(): number {
    return Math.max(0, this.endsAt - this.clock.now());
  }

  /** Once this has been true, nothing extends the deadline any more. */
  get expired(): boolean {
    return (this.passed ||= this.remaining === 0);
  }

  /** Sleeps, but not past the deadline. */
  pause(ms: number): Promise<void> {
    return this.clock.sleep(Math.min(ms, this.remaining));
  }

  /** Makes a default deadline longer than it was to begin with by `ms`, unless it has grown that much already. */
  grow(ms: number): void {
    if (!this.isDefault || this.passed || ms <= this.growth) return;
    this.endsAt += ms - this.growth;
    this.growth = ms;
  }

  /** Gives back time spent in the queue for a quota. Waits that overlap are given back once. */
  excuse(from: number, until: number): void {
    const span = { from: Math.max(from, this.startedAt), until };
    if (this.passed || span.until <= span.from) return;
    const first = this.excused.findLastIndex((other) => other.until < span.from) + 1;
    const touching = this.excused.slice(first).filter((other) => other.from <= until);
    for (const other of touching) {
      span.from = Math.min(span.from, other.from);
      span.until = Math.max(span.until, other.until);
      this.endsAt -= other.until - other.from;
    }
    this.endsAt += span.until - span.from;
    this.excused.splice(first, touching.length, span);
  }
}
