import { TimeoutError } from "../failure";
import type { OperationContext } from "../context";

/**
 * Lets a limited number of tasks run at once, in order of arrival. Time in the queue does not count against a task's
 * deadline for as long as the tasks ahead keep finishing.
 */
export class Semaphore {
  private running = 0;
  private movedAt = -Infinity;
  private readonly queue = new Set<AbortController>();

  constructor(
    public size: number,
    /** For the status line and the error: "waiting for other assignments to finish". */
    private readonly waitingFor: string,
  ) {}

  get idle(): boolean {
    return this.running === 0;
  }

  async run<T>(operation: OperationContext, task: () => Promise<T>): Promise<T> {
    if (this.running < this.size) this.running += 1;
    else await this.wait(operation);
    try {
      const result = await task();
      this.movedAt = operation.deadline.clock.now();
      return result;
    } finally {
      this.release();
    }
  }

  private async wait({ deadline }: OperationContext): Promise<void> {
    const queuedAt = deadline.clock.now();
    const admission = new AbortController();
    this.queue.add(admission);
    for (;;) {
      // The sleep rejects when `release` admits this task.
      await deadline.clock.sleep(deadline.remaining, admission.signal).catch(() => undefined);
      deadline.excuse(queuedAt, this.movedAt);
      if (admission.signal.aborted) return;
      if (deadline.expired) {
        this.queue.delete(admission);
        throw new TimeoutError(deadline, `still ${this.waitingFor}.`);
      }
    }
  }

  private release(): void {
    const [next] = this.queue;
    if (next && this.running <= this.size) {
      this.queue.delete(next);
      next.abort();
    } else {
      this.running -= 1;
    }
  }
}
