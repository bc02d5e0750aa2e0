import type { Clock } from "./clock";

/** The time that a piece of work may take. */
export class Deadline {
  private readonly startedAt: number;
  private endsAt: number;
  private excusedUntil: number;
  private passed = false;

  constructor(
    readonly clock: Clock,
    readonly allowance: number,
  ) {
    this.startedAt = this.excusedUntil = clock.now();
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

  /** Gives back time spent in the queue for a quota. Waits that overlap are given back once. */
  excuse(from: number, until: number): void {
    if (this.passed || until <= this.excusedUntil) return;
    this.endsAt += Math.max(0, until - Math.max(from, this.excusedUntil));
    this.excusedUntil = until;
  }
}
