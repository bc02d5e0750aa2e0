import type { Deadline } from "./time/deadline";

/** How work tells the user about itself. */
export interface Reporter {
  /** A line that stays in the run's output. The same text is shown once in a run. */
  warn(text: string): void;
  /** Like `warn`, for what needs no attention. */
  info(text: string): void;
  /** The resource's status line. Call it as often as you like: it is thinned out. */
  status(text: string, msLeft: number): void;
}

/** What anything that waits needs. */
export interface OperationContext {
  readonly deadline: Deadline;
  readonly report: Reporter;
}
