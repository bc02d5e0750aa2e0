import { once } from "node:events";
import type { Clock } from "../../src/reconcile/time/clock";
import type { Call, Simulator } from "../simulator";

const never = new Promise<never>(() => undefined);

/** A call of a run: its number, counting from 1, or the first after which this is true of the run's calls. */
export type KillPoint = number | ((calls: Call[]) => boolean);

/** `kill -9` for one run of the model, at the moment when AWS has carried out a given call. */
export class KillSwitch {
  private lastCall: number;
  private readonly lateCalls;
  private readonly inFlight = new Set<Promise<unknown>>();
  private hasEnded = false;
  private readonly death = new AbortController();

  constructor(
    private readonly aws: Simulator,
    private readonly realClock: Clock,
    atCall: KillPoint,
  ) {
    const start = aws.calls.length;
    this.lastCall = typeof atCall === "number" ? start + atCall : Infinity;
    const isLate = () => {
      const isLast = this.lastCall === Infinity && typeof atCall !== "number" && atCall(aws.calls.slice(start));
      if (isLast) this.lastCall = aws.calls.length;
      return aws.calls.length > this.lastCall;
    };
    // Requests that were already on their way show in the call log as dropped, and have no effect.
    this.lateCalls = aws.faults.add({ kind: "drop", times: Infinity, match: isLate });
  }

  /** Stays true once it has been, even if the call log is cleared. */
  get isKilled() {
    return this.death.signal.aborted || (!this.hasEnded && this.aws.calls.length >= this.lastCall);
  }

  /** The provider's clock. All its I/O and waiting pass through here, and none starts or ends after the kill. */
  readonly clock: Clock = {
    now: () => this.realClock.now(),
    sleep: (ms, signal) =>
      this.whileAlive(() =>
        this.realClock.sleep(ms, AbortSignal.any([this.death.signal, ...(signal ? [signal] : [])])),
      ),
    within: (ms, work) => this.whileAlive(() => this.realClock.within(ms, work)),
  };

  /** Settles as `work` does, unless the run is killed first. Then it never does. */
  private whileAlive<T>(work: () => Promise<T>): Promise<T> {
    if (this.isKilled) return this.stopIfKilled()!;
    const pending = work();
    this.inFlight.add(pending);
    return pending.finally(() => (this.inFlight.delete(pending), this.stopIfKilled()));
  }

  /** Runs the command until it ends or is killed. */
  async run(command: Promise<void>) {
    await Promise.race([command, once(this.death.signal, "abort")]);
    if (this.isKilled) await Promise.allSettled(this.inFlight);
    this.lateCalls.remove();
    this.hasEnded = true;
  }

  /** Never settles after the kill. */
  stopIfKilled() {
    if (!this.isKilled) return undefined;
    this.death.abort();
    return never;
  }
}
