import type { Deadline } from "./time/deadline";
import { formatDuration } from "./time/duration";

export interface FailureDetails {
  /** What the user should do next, as whole sentences. */
  hint?: string;
  /** A write may have taken effect all the same, so a new object must not be forgotten. */
  mayHaveLanded?: boolean;
  /** The world took the step on and ended it as failed, which the next plan may have an answer to. */
  isVerdict?: boolean;
  /** No other step could escape its cause, as when the credentials have expired. */
  isFatal?: boolean;
  cause?: unknown;
}

/** Says what went wrong. The life cycle adds which object it concerns and where things stand. */
export class Failure extends Error {
  hint?: string;
  mayHaveLanded: boolean;
  isFatal: boolean;
  readonly isVerdict: boolean;

  constructor(message: string, { hint, mayHaveLanded, isFatal, isVerdict = false, cause }: FailureDetails = {}) {
    super(message, { cause });
    this.hint = hint;
    this.isVerdict = isVerdict;
    this.mayHaveLanded = mayHaveLanded ?? (cause instanceof Failure && cause.mayHaveLanded);
    this.isFatal = isFatal ?? (cause instanceof Failure && cause.isFatal);
  }

  static from(error: unknown): Failure {
    if (error instanceof Failure) return error;
    // Nothing is known about an error that nobody expected, so assume that it came after a write.
    return new Failure(error instanceof Error ? error.message : String(error), { cause: error, mayHaveLanded: true });
  }

  /** What to do about several failures. Those of one class speak together. */
  static hintForAll(failures: readonly Failure[]): string | undefined {
    const alike = (one: Failure): Failure[] => failures.filter((other) => other.constructor === one.constructor);
    const speakers = new Map(failures.map((failure) => [failure.constructor, failure]));
    return [...new Set([...speakers.values()].flatMap((one) => one.hintsFor(alike(one))))].join("\n") || undefined;
  }

  protected hintsFor(alike: readonly Failure[]): string[] {
    return alike.flatMap(({ hint }) => hint ?? []);
  }
}

export class TimeoutError extends Failure {
  constructor(deadline: Deadline, stillTrue: string, details: FailureDetails = {}) {
    super(`Gave up after ${formatDuration(deadline.elapsed)}: ${stillTrue}`, {
      hint: "Run `pulumi up` again to carry on, or allow more time with the `customTimeouts` option.",
      ...details,
    });
  }
}

/** The caller chose not to make a call. That says nothing to anyone else who wants the same answer. */
export class NotAttemptedError extends Failure {}

/** A look-up was answered, and what it names does not exist. */
export class NotFoundError extends Failure {}

/** A step of a create throws this when the write itself reveals that someone else has made the object. */
export class AlreadyExistsError extends Failure {
  /** `id` is the object's, where only the step could find that out. */
  constructor(
    cause?: unknown,
    readonly id?: string,
  ) {
    super("It already exists.", { cause, mayHaveLanded: false });
  }
}

export const ADOPTION_HINT =
  "If the resource was renamed, or is named by a list index that moved, give it `aliases`; under `--replace`, give it " +
  "`deleteBeforeReplace: true`. To take the object over, set `adoptExisting: true` or the stack setting " +
  "`aws-converge:adoptExisting`, unless another stack or an @pulumi/aws resource still holds it.";
