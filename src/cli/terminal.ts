import { STORED, UNMAPPED } from "../aws/auth/hints";
import type { Clock } from "../reconcile/time/clock";
import type { Reporter } from "../reconcile/context";
import { SECOND } from "../reconcile/time/duration";
import { Failure } from "../reconcile/failure";
import { printable } from "../reconcile/text";

/** What the command needs of its process. */
export interface Host {
  clock: Clock;
  /** If it returns a promise, the next piece waits for that. */
  stdout(text: string): unknown;
  stderr(text: string): void;
}

/** In characters. */
const PIECE = 64 * 1024;
const BETWEEN_STATUS_LINES = 5 * SECOND;

/** The shared code's hints name Pulumi's settings. These are the command's own for the same things. */
const OWN_WORDS: [RegExp | string, string][] = [
  [STORED, ""],
  [UNMAPPED, ""],
  [/`aws:region`( \(or the provider's `region`\))?/g, "--region"],
  [/`aws:profile`/g, "--profile"],
  [/`instanceArn`/g, "--instance-arn"],
  [/the key `\w+` of `aws(-converge)?:endpoints`, or /g, ""],
  [/`aws:endpoints`/g, "AWS_ENDPOINT_URL"],
  [/`aws:\w+`(, | or )/g, ""],
  ["for @pulumi/aws", "for the AWS CLI"],
  [/Run `pulumi up` again to carry on.*/g, "Run the command again."],
];

/** The result on standard output, and progress, warnings and errors on standard error. */
export class Terminal implements Reporter {
  private lastLineAt: number;

  constructor(private readonly host: Host) {
    this.lastLineAt = host.clock.now();
  }

  /** Keeps pace with the reader, so that a long result is never in memory whole. */
  async print(parts: Iterable<string>): Promise<void> {
    let piece = "";
    for (const part of parts) {
      piece += part;
      if (piece.length < PIECE) continue;
      await this.host.stdout(piece);
      piece = "";
    }
    await this.host.stdout(piece);
  }

  info(text: string): void {
    this.lastLineAt = this.host.clock.now();
    this.host.stderr(`${printable(text)}\n`);
  }

  warn(text: string): void {
    this.info(`warning: ${text}`);
  }

  status(text: string): void {
    if (this.host.clock.now() - this.lastLineAt >= BETWEEN_STATUS_LINES) this.info(`  ${text}`);
  }

  fail(error: unknown): void {
    const { message, hint = "" } = Failure.from(error);
    const text = OWN_WORDS.reduce((all, [theirs, ours]) => all.replaceAll(theirs, ours), `error: ${message}\n${hint}`);
    for (const line of text.trim().split("\n")) this.info(line);
  }
}
