import asyncRetry from "async-retry";
import type { Deadline } from "./deadline";
import { SECOND } from "./duration";
import { Failure, OutOfTime } from "./failure";
import type { Operation } from "./operation";

/** The decision to wait out an error. */
export interface Patience {
  /** For the status line: "waiting for IAM to spread the role". */
  waitingFor: string;
  /** A deadline of this wait's own. The operation's applies as well. */
  deadline?: Deadline;
  /** @default 5 seconds */
  longestPause?: number;
  /** The error to end with when time is up. By default, the last one with the time waited. */
  giveUp?(): Error;
}

const FIRST_PAUSE = 200;

/**
 * Tries until `attempt` succeeds or `judge` returns no patience for its error. The last pause is cut short so that one
 * try happens at the deadline itself.
 */
export function retry<T>(
  { deadline, report }: Operation,
  attempt: (number: number) => Promise<T>,
  judge: (error: unknown, attempts: number) => Patience | undefined | Promise<Patience | undefined>,
): Promise<T> {
  let pause = 0;

  async function pauseAfter(error: unknown, attempts: number): Promise<number> {
    const patience = await judge(error, attempts);
    if (!patience) throw error;
    if (deadline.expired || patience.deadline?.expired) {
      throw patience.giveUp?.() ?? outOfTime(patience.deadline ?? deadline, error, attempts);
    }
    const left = Math.min(deadline.remaining, patience.deadline?.remaining ?? Infinity);
    report.status(patience.waitingFor, left);
    const backoff = Math.min(FIRST_PAUSE * 2 ** (attempts - 1), patience.longestPause ?? 5 * SECOND);
    return Math.min(left, backoff * (0.75 + Math.random() / 4));
  }

  // async-retry's own timers know neither the deadline nor the injected clock, so they are set to zero.
  return asyncRetry(
    async (bail, number) => {
      if (pause > 0) await deadline.clock.sleep(pause);
      try {
        return await attempt(number);
      } catch (error) {
        try {
          pause = await pauseAfter(error, number);
        } catch (final) {
          return bail(final) as never;
        }
        throw error;
      }
    },
    { forever: true, minTimeout: 0, maxTimeout: 0 },
  );
}

function outOfTime(deadline: Deadline, error: unknown, attempts: number): Failure {
  const last = Failure.from(error);
  return new OutOfTime(deadline, `attempt ${attempts} failed too. ${last.message}`, {
    cause: last,
    ...(last.advice && { advice: last.advice }),
  });
}
