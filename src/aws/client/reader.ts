import type { Reporter } from "../../reconcile/context";
import { Failure, NotAttemptedError, TimeoutError } from "../../reconcile/failure";
import type { Occasion } from "../../reconcile/lifecycle";
import { SECOND } from "../../reconcile/time/duration";
import type { Aws } from "./aws";
import { perAccount } from "./shared";

/** Identity Center takes 20 calls a second, so these are from ten seconds to a minute. */
const CALLS = { toBeginWith: 200, forEachResource: 50, atMost: 1200 };
const TIMEOUT = 10 * SECOND;
const MOST_TO_NAME = 20;

/** What one command may spend on reads that it could do without. It grows with each resource that asks. */
class Budget {
  private readonly resources = new Set<string>();
  private readonly skipped = new Set<string>();
  private spent = 0;
  private hasTimedOut = false;

  /** Gives up if the reads fail or the budget runs out, and says so. Answers from a cache cost nothing. */
  async read<T>(aws: Aws, resource: string, read: Read<T>): Promise<T | undefined> {
    this.resources.add(resource);
    try {
      return await read(aws.withTimeout(TIMEOUT).beforeEachCall(() => this.spend()));
    } catch (error) {
      // Otherwise each resource would wait as long again.
      this.hasTimedOut ||= error instanceof TimeoutError;
      this.skip(resource, Failure.from(error), aws.report);
      return undefined;
    }
  }

  hasSkipped(resource: string): boolean {
    return this.skipped.has(resource);
  }

  private spend(): void {
    const limit = Math.min(CALLS.toBeginWith + CALLS.forEachResource * this.resources.size, CALLS.atMost);
    if (this.hasTimedOut) throw new NotAttemptedError("An earlier read took too long.");
    if (this.spent >= limit) throw new NotAttemptedError(`It has made the ${limit} calls that it may.`);
    this.spent += 1;
  }

  private skip(resource: string, { message }: Failure, report: Reporter): void {
    if (this.skipped.has(resource)) return;
    const { size } = this.skipped.add(resource);
    if (size === 1) {
      report.warn(
        `The comparison with AWS was cut short at ${resource}. ${message}\nWhat was not read goes by the stack's ` +
          "state, and does not show what already exists or was changed outside Pulumi. `--refresh` reads all that " +
          "the stack has.",
      );
    } else if (size <= MOST_TO_NAME) report.warn(`Not fully compared with AWS either: ${resource}.`);
    else if (size === MOST_TO_NAME + 1) report.warn(`Nor was ${resource}. Any further resources are not named.`);
  }
}

const budgetOf = perAccount(() => new Budget());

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
  /** `aws` is for reads that a verdict needs, which are always made. `resource` names the one that reads. */
  constructor(
    readonly aws: Aws,
    private readonly occasion: Occasion,
    private readonly resource: string,
  ) {}

  /** Whether a read of this resource's was cut short in this command. */
  get isCutShort(): boolean {
    return budgetOf(this.aws).hasSkipped(this.resource);
  }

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
    return effort === "within the budget" ? budgetOf(this.aws).read(this.aws, this.resource, read) : undefined;
  }
}
