import asyncRetry from "async-retry";
import { createTimeout } from "retry";
import type { OperationContext } from "../context";
import type { Deadline } from "./deadline";
import { SECOND } from "./duration";
import { Failure, TimeoutError } from "../failure";

/** The decision to wait out an error. */
export interface RetryPolicy {
  /** For the status line: "waiting for IAM to spread the role". */
  waitingFor: string;
  /** A deadline of this wait's own. The operation's applies as well. */
  deadline?: Deadline;
  /** @default 5 seconds */
  longestPause?: number;
  /** The error to end with when time is up. By default, the last one with the time waited. */
  giveUp?(): Error;
}

/**
 * Tries until `attempt` succeeds or `policyFor` has no policy for its error. The last pause is cut short so that one
 * try happens at the deadline itself.
 */
export function retry<T>(
  { deadline, report }: OperationContext,
  attempt: (number: number) => Promise<T>,
  policyFor: (error: unknown, attempts: number) => RetryPolicy | undefined | Promise<RetryPolicy | undefined>,
): Promise<T> {
  async function backOff(error: unknown, attempts: number): Promise<void> {
    const policy = await policyFor(error, attempts);
    if (!policy) throw error;
    if (deadline.expired || policy.deadline?.expired) {
      throw policy.giveUp?.() ?? timedOut(policy.deadline ?? deadline, error, attempts);
    }
    const left = Math.min(deadline.remaining, policy.deadline?.remaining ?? Infinity);
    report.status(policy.waitingFor, left);
    const maxTimeout = Math.min(left, policy.longestPause ?? 5 * SECOND);
    await deadline.clock.sleep(
      createTimeout(attempts - 1, { minTimeout: 110, factor: 2, randomize: true, maxTimeout }),
    );
  }

  // The delays are those of async-retry's own schedule. Its timers know neither the deadline nor the injected clock,
  // so they are set to zero and the sleeping is done here.
  return asyncRetry(
    (bail, number) =>
      attempt(number).catch((error: unknown) =>
        backOff(error, number).then(
          () => Promise.reject(error),
          (final: unknown) => bail(final) as never,
        ),
      ),
    { forever: true, minTimeout: 0, maxTimeout: 0 },
  );
}

function timedOut(deadline: Deadline, error: unknown, attempts: number): Failure {
  const last = Failure.from(error);
  return new TimeoutError(deadline, `attempt ${attempts} failed too. ${last.message}`, {
    cause: last,
    ...(last.hint && { hint: last.hint }),
  });
}
