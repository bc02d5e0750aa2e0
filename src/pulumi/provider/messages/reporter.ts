import { formatDuration, SECOND } from "../../../reconcile/time/duration";
import type { Reporter } from "../../../reconcile/context";
import type { LogLine } from "../../engine-internals/engine-log";
import type { Run } from "../run";

/** Without a terminal each status is a line of its own, so it is renewed only this often. */
const STATUS_INTERVAL = { whenChanged: 3 * SECOND, whenSame: 30 * SECOND };

/** Puts one operation's words on its resource's row. */
export class EngineReporter implements Reporter {
  private sent: Promise<void> = Promise.resolve();
  private shown = { text: "", at: -Infinity };

  constructor(
    private readonly run: Run,
    private readonly urn: string,
    readonly redact: (text: string) => string,
  ) {}

  warn(text: string): void {
    this.once("warning", text);
  }

  info(text: string): void {
    this.once("info", text);
  }

  status(text: string, msLeft: number): void {
    const now = this.run.clock.now();
    if (now - this.shown.at < STATUS_INTERVAL[text === this.shown.text ? "whenSame" : "whenChanged"]) return;
    this.shown = { text, at: now };
    this.send("status", `${text} (${formatDuration(msLeft)} left)`);
  }

  /** Clears the status line, and waits for all that was sent: the engine may exit as soon as the operation returns. */
  flush(): Promise<void> {
    if (this.shown.text) this.send("status", "");
    return this.sent;
  }

  private once(severity: LogLine["severity"], text: string): void {
    if (this.run.said.has(text)) return;
    this.run.said.add(text);
    this.send(severity, text);
  }

  private send(severity: LogLine["severity"], text: string): void {
    this.sent = this.sent.then(() => this.run.log({ severity, urn: this.urn, text: this.redact(text) }));
  }
}
