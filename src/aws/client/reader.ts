import { Failure, NotAttemptedError, TimeoutError } from "../../reconcile/failure";
import type { Occasion } from "../../reconcile/lifecycle";
import { SECOND } from "../../reconcile/time/duration";
import type { Aws } from "./aws";
import { perAccount } from "./shared";

/** Ten seconds of Identity Center's quota. */
const CALLS = 200;
const TIMEOUT = 10 * SECOND;

/** What one command may still spend on reads that it could do without. */
const budgetOf = perAccount(() => ({ callsLeft: CALLS, hasWarned: false }));

type Read<T> = (aws: Aws) => Promise<T>;
type Effort = "in full" | "within the budget" | "if it works" | "not at all";

const EFFORT: Record<Occasion, Record<"toPlan" | "toCompare" | "toExplain", Effort>> = {
  preview: { toPlan: "within the budget", toCompare: "within the budget", toExplain: "if it works" },
  diff: { toPlan: "within the budget", toCompare: "within the budget", toExplain: "not at all" },
  check: { toPlan: "not at all", toCompare: "not at all", toExplain: "not at all" },
  write: { toPlan: "in full", toCompare: "not at all", toExplain: "not at all" },
  // No preview comes before a delete, so it has to explain itself.
  delete: { toPlan: "in full", toCompare: "not at all", toExplain: "if it works" },
  refresh: { toPlan: "in full", toCompare: "in full", toExplain: "not at all" },
};

/**
 * How a resource reads. It says what each read is for, and the command decides which to pay for. One that was left out
 * or cut short resolves to `undefined`, and the resource then goes by state.
 */
export class Reader {
  /** `aws` is for reads that a verdict needs, which are always made. */
  constructor(
    readonly aws: Aws,
    private readonly occasion: Occasion,
  ) {}

  /** For what no step may run without. */
  toPlan<T>(read: Read<T>): Promise<T | undefined> {
    return this.make(EFFORT[this.occasion].toPlan, read);
  }

  /** For finding changes by hand to what is not about to be written. */
  toCompare<T>(read: Read<T>): Promise<T | undefined> {
    return this.make(EFFORT[this.occasion].toCompare, read);
  }

  /** For what only a person who reads the plan needs. */
  toExplain<T>(read: Read<T>): Promise<T | undefined> {
    return this.make(EFFORT[this.occasion].toExplain, read);
  }

  private async make<T>(effort: Effort, read: Read<T>): Promise<T | undefined> {
    if (effort === "in full") return read(this.aws);
    if (effort === "if it works") return read(this.aws.cached()).catch(() => undefined);
    return effort === "within the budget" ? withinBudget(this.aws, read) : undefined;
  }
}

/** Gives up if the reads fail or the budget runs out, and says so once. Answers from a cache cost nothing. */
async function withinBudget<T>(aws: Aws, read: Read<T>): Promise<T | undefined> {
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
