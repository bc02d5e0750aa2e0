import type { Reporter } from "./context";
import { ensure } from "./memo";
import type { Note, Plan, Planned, Steps } from "./plan";
import { count, firstFew } from "./text";

/** A line's accounts are counted once there are more than a glance takes in. */
const FEW = 3;
/** Nobody reads a longer list of accounts, so it is cut to a sample. */
const MOST_NAMED = 50;
const SAMPLE = 10;

export interface Line {
  shows: string;
  where?: string;
}

/** Shows one operation's plans to the user. Steps that a later plan repeats are not shown again. */
export class Printer {
  /** The accounts of each line. */
  private readonly shown = new Map<string, Set<string | undefined>>();

  constructor(private readonly report: Reporter) {}

  /** `headingOf` says what stands above a group of steps, or that the group is not to be shown. */
  print(plan: Plan<unknown>, headingOf: (group: Steps<unknown>) => Note | undefined = ({ heading }) => heading): void {
    for (const entry of plan) {
      if (entry.kind === "warning" || entry.kind === "info") this.say(entry);
      if (entry.kind === "steps") this.printSteps(headingOf(entry), entry.steps);
    }
  }

  /** For a preview: the steps that have no heading, on one line, since the engine shows no more in a resource's row. */
  printRest(plan: Plan<unknown>, label: string): void {
    const said = sayings(plan.flatMap((entry) => (entry.kind === "steps" && !entry.heading ? entry.steps : [])));
    if (said.length > 0) this.report.info(`Will ${said.join("; ")} (${label})`);
  }

  /** For a preview: what may stop the run. */
  printObstacles(plan: Plan<unknown>): void {
    for (const { reason, hint } of obstaclesOf(plan)) this.report.warn([reason, hint ?? []].flat().join("\n"));
  }

  private printSteps(heading: Note | undefined, steps: Planned<unknown>[]): void {
    if (!heading) return;
    const lines = linesOf(steps);
    if (lines.every(({ shows, where }) => this.shown.get(shows)?.has(where))) return;
    for (const { shows, where } of lines) ensure(this.shown, shows, () => new Set()).add(where);
    this.say({ ...heading, summary: heading.summary + indented(listLines(lines)) });
  }

  private say({ kind, summary }: Note): void {
    this.report[kind === "warning" ? "warn" : "info"](summary);
  }
}

/** What may stop the run, although it does not fail a preview. */
export function obstaclesOf(plan: Plan<unknown>): { reason: string; hint?: string }[] {
  return plan.flatMap((entry) => {
    const reason =
      entry.kind === "blocked" ? !entry.failsPreview && entry.summary : entry.kind === "wait" && entry.limit?.reason;
    return reason && "hint" in entry ? { reason, hint: entry.hint } : [];
  });
}

/** What the steps do, each in a few words that fit on a line. */
export function sayings(steps: Planned<unknown>[]): string[] {
  return listLines(linesOf(steps)).flatMap((line) => line.split(/\n\s*/));
}

function linesOf(steps: Planned<unknown>[]): Line[] {
  return steps.flatMap(({ says, shows = says, where, satisfied }) => (satisfied || !shows ? [] : { shows, where }));
}

/** Lines that differ only in their account become one. Those with the same long list of accounts share it. */
export function listLines(lines: Line[]): string[] {
  const places = new Map<string, string[]>();
  for (const { shows, where } of lines) ensure(places, shows, () => []).push(...(where ? [where] : []));
  const blocks = new Map<string, string[]>();
  for (const [shows, accounts] of places) {
    const [isLoss, total] = [shows.startsWith("-"), count(accounts.length, "account")];
    const named = listAccounts(accounts);
    const block = ensure(blocks, accounts.length > FEW ? `${isLoss} ${accounts}` : shows, () => []);
    const where = accounts.length <= FEW ? named : block.length > 0 ? `the same ${total}` : `${total}: ${named}`;
    block.push(where ? `${shows} in ${where}` : shows);
  }
  return [...blocks.values()].flat();
}

/** All of them, or the first few and a count. */
export function listAccounts(accounts: string[]): string {
  return firstFew(accounts, ", ", accounts.length > MOST_NAMED ? SAMPLE : MOST_NAMED);
}

/** The lines, to follow a colon. */
export function indented(lines: string[]): string {
  return lines.map((line) => `\n  ${line}`).join("");
}
