import { perAccount } from "./shared";
import { SECOND } from "../../reconcile/time/duration";
import { Failure, NotAttemptedError, TimeoutError } from "../../reconcile/failure";
import type { Aws } from "./aws";

/** Ten seconds of Identity Center's quota. */
const CALLS = 200;
const TIMEOUT = 10 * SECOND;

/** What one command may still spend on reads that it could do without. */
class Budget {
  callsLeft = CALLS;
  hasWarned = false;
}

const budgetOf = perAccount(() => new Budget());

/**
 * Makes reads that a plain preview can do without. Resolves to `undefined` if they fail or the command's budget runs
 * out, and says so once; the caller then goes by state. Answers from a cache cost nothing.
 */
export async function checkDrift<T>(aws: Aws, read: (aws: Aws) => Promise<T>): Promise<T | undefined> {
  const budget = budgetOf(aws);
  const spend = (): void => {
    if (budget.callsLeft-- <= 0) throw new NotAttemptedError(`A preview makes at most ${CALLS} calls for that.`);
  };
  try {
    return await read(aws.withTimeout(TIMEOUT).beforeEachCall(spend));
  } catch (error) {
    const failure = Failure.from(error);
    // Otherwise each resource would wait as long again.
    if (failure instanceof TimeoutError) budget.callsLeft = 0;
    if (!budget.hasWarned) {
      aws.report.warn(
        `The comparison with AWS was cut short. ${failure.message}\nThe rest goes by the stack's state, and does not ` +
          "show what already exists or was changed outside Pulumi. `--refresh` reads all that the stack has.",
      );
    }
    budget.hasWarned = true;
    return undefined;
  }
}
