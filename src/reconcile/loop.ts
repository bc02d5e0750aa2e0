import type { OperationContext } from "./context";
import { Failure, TimeoutError } from "./failure";
import { ensure } from "./memo";
import { stepsOf, type Blocked, type Plan, type Planned, type Wait } from "./plan";
import { Printer } from "./print";
import type { Result } from "./resource";
import { count, firstFew } from "./text";
import { SECOND } from "./time/duration";
import { inParallel } from "./time/in-parallel";
import { LAG } from "./time/lag";

const POLL = { first: 200, growth: 1.3, longest: 5 * SECOND };
/** Enough that a step is always ready when a quota has room for it. */
const STEPS_AT_ONCE = 30;

/** What the loop drives. */
export interface Work<Step, Outcome> {
  plan(): Plan<Step>;
  run(step: Step): Promise<Outcome>;
  record(results: Result<Step, Outcome>[]): void;
  observe(): Promise<unknown>;
}

/**
 * The loop behind every create, update and delete: plan, run the steps, and observe again until the plan is empty.
 *
 * A step that fails ends the loop, once the steps beside it have ended. If the failure is a verdict, the next plan may
 * answer it: by dropping the step, or by clearing its way and giving it a new key. Otherwise the failure stands.
 * After a fatal one, no more steps start.
 */
export class Loop<Step, Outcome> {
  /** When each step last succeeded, by its key. */
  private readonly doneAt = new Map<string, number>();
  private readonly failures = new Map<string, Failure>();
  private readonly waitingSince = new Map<string, number>();

  constructor(
    private readonly context: OperationContext,
    private readonly work: Work<Step, Outcome>,
  ) {}

  /** Whether a step has succeeded, or one that failed may have taken effect. */
  get mayHaveWritten(): boolean {
    return this.doneAt.size > 0 || [...this.failures.values()].some((failure) => failure.mayHaveLanded);
  }

  async run(): Promise<void> {
    const { deadline, report } = this.context;
    const printer = new Printer(report);
    for (let pause = POLL.first, open: Planned<Step>[]; ; await this.observe(open)) {
      const plan = this.work.plan();
      printer.print(plan);
      open = stepsOf(plan).filter(({ key, final, satisfied }) => !((final || satisfied) && this.doneAt.has(key)));
      const obstacles = plan.filter((entry) => entry.kind === "wait" || entry.kind === "blocked");
      if (open.length + obstacles.length === 0) return;

      const { steps, waits, blocked } = this.next(open, obstacles);
      const isAtAnEnd = blocked.length > 0 || steps.length + waits.length === 0;
      if (isAtAnEnd && this.hasFailed(open)) throw this.failureOf(open, blocked);
      refuseIfBlocked(blocked);
      const limitLeft = this.timeLeftOfLimits(waits, open);
      deadline.grow(Math.max(0, ...waits.map(({ lasts = 0 }) => lasts)));
      const pending = [...waits.map(({ summary }) => summary), ...steps.map(({ says }) => `waiting to ${says}`)];
      if (deadline.expired) throw this.hasFailed(open) ? this.failureOf(open) : this.timedOut(pending, waits);

      const due = steps.filter(({ key }) => deadline.clock.now() - (this.doneAt.get(key) ?? -Infinity) >= LAG.write);
      if (due.length > 0) {
        await this.runRound(due);
        if (obstacles.length === 0 && open.every(({ key, final }) => final && this.doneAt.has(key))) return;
        pause = POLL.first;
      } else {
        report.status(pending[0]!, Math.min(deadline.remaining, limitLeft));
        await deadline.pause(Math.min(pause, limitLeft));
        pause = Math.min(pause * POLL.growth, POLL.longest);
      }
    }
  }

  /** A failed step is not sent again, and holds up what comes after it. What is `last` waits for everything else. */
  private next(
    open: Planned<Step>[],
    obstacles: (Wait | Blocked)[],
  ): { steps: Planned<Step>[]; waits: Wait[]; blocked: Blocked[] } {
    const stuck = new Set<string>();
    for (const { key, after = [] } of open) {
      if (this.failures.has(key) || after.some((other) => stuck.has(other))) stuck.add(key);
    }
    const live = open.filter(({ key }) => !stuck.has(key));
    const earlySteps = live.filter(({ last }) => !last);
    const earlyObstacles = obstacles.filter(({ last }) => !last);
    const steps = earlySteps.length + earlyObstacles.length + stuck.size > 0 ? earlySteps : live;
    const now = steps.length + earlyObstacles.length > 0 ? earlyObstacles : obstacles;
    return {
      steps,
      waits: now.filter((entry) => entry.kind === "wait"),
      blocked: now.filter((entry) => entry.kind === "blocked"),
    };
  }

  /** Gets as far as it can: a failure stops only the steps that come after it. */
  private async runRound(round: Planned<Step>[]): Promise<void> {
    const { deadline, report } = this.context;
    const attempts = new Map<string, Promise<boolean>>();
    const results: Result<Step, Outcome>[] = [];
    let isOver = false;

    const attempt = async ({ key, step, after = [] }: Planned<Step>): Promise<boolean> => {
      const earlier = await Promise.all(after.map(async (other) => (await attempts.get(other)) ?? true));
      if (earlier.includes(false) || deadline.expired || isOver) return false;
      if (round.length > 1) report.status(`${results.length} of ${round.length} changes done`, deadline.remaining);
      try {
        results.push({ step, outcome: await this.work.run(step) });
        this.doneAt.set(key, deadline.clock.now());
      } catch (error) {
        const failure = ensure(this.failures, key, () => Failure.from(error));
        results.push({ step, failure });
        isOver ||= failure.isFatal;
      }
      return !this.failures.has(key);
    };
    const awaited = new Set(round.flatMap(({ after = [] }) => after));
    await inParallel(new Map(round.map((each) => [each.key, each])).values(), STEPS_AT_ONCE, async (each) => {
      const attempting = attempt(each);
      if (awaited.has(each.key)) attempts.set(each.key, attempting);
      await attempting;
    });
    this.work.record(results);
    if (results.some(({ failure }) => failure && !failure.isVerdict)) throw this.failureOf(round);
  }

  /** A read that fails after a step has failed must not hide that step's cause. */
  private async observe(open: Planned<Step>[]): Promise<void> {
    await this.work.observe().catch((error: unknown) => {
      throw this.hasFailed(open) ? this.failureOf(open) : error;
    });
  }

  private hasFailed(steps: Planned<Step>[]): boolean {
    return steps.some(({ key }) => this.failures.has(key));
  }

  /** The error for those of the steps that have failed, and for whatever else is in the way. */
  private failureOf(steps: Planned<Step>[], obstacles: Pick<Blocked, "summary" | "hint">[] = []): Failure {
    const failed = steps.filter(({ key }) => this.failures.has(key));
    const failures = failed.map(({ key }) => this.failures.get(key)!);
    const untried = steps.filter(({ key }) => !this.failures.has(key) && !this.doneAt.has(key));
    const total = this.doneAt.size + failed.length + untried.length;
    if (steps.length === 1 && obstacles.length === 0 && !failed[0]!.where) return failures[0]!;

    const fatal = failures.filter(({ isFatal }) => isFatal);
    const more = fatal.length > 1 ? `, nor finish ${count(fatal.length - 1, "other change")}` : "";
    const lines = failed
      .flatMap(({ says }, at) => {
        const { message, isFatal } = failures[at]!;
        if (!isFatal) return `Could not ${says}: ${message}`;
        return at === failures.indexOf(fatal[0]!) ? `Could not ${says}${more}: ${message}` : [];
      })
      .sort();
    const names = untried.map(({ says }) => says);
    const rest =
      names.length > 0 ? `, and ${names.length} did not start: ${firstFew(names, "; ", fatal[0] ? 3 : 20)}` : "";
    if (total > 1) lines.push(`Of ${count(total, "change")}, ${this.doneAt.size} succeeded${rest}.`);
    const hints = [...obstacles.map(({ hint }) => hint), Failure.hintForAll(failures)];
    return new Failure([...lines, ...obstacles.map(({ summary }) => summary)].join("\n"), {
      hint: [...new Set(hints.filter(Boolean))].join("\n") || undefined,
      mayHaveLanded: failures.some((failure) => failure.mayHaveLanded),
      cause: fatal[0] ?? failures[0],
    });
  }

  private timedOut(pending: string[], waits: Wait[]): Failure {
    const hint = waits.find((wait) => wait.hint)?.hint;
    return new TimeoutError(this.context.deadline, `still ${firstFew(pending, "; ")}.`, hint ? { hint } : {});
  }

  /** The time until the nearest limit of a wait. Throws when one is reached. A wait that ends starts anew next time. */
  private timeLeftOfLimits(waits: Wait[], open: Planned<Step>[]): number {
    const [since, now] = [this.waitingSince, this.context.deadline.clock.now()];
    for (const key of since.keys()) if (!waits.some(({ limit }) => limit?.key === key)) since.delete(key);
    let nearest = Infinity;
    for (const { limit, hint } of waits) {
      if (!limit) continue;
      const left = ensure(since, limit.key, () => now) + limit.ms - now;
      if (left <= 0 && this.hasFailed(open)) throw this.failureOf(open, [{ summary: limit.reason, hint }]);
      if (left <= 0) throw new Failure(limit.reason, { hint });
      nearest = Math.min(nearest, left);
    }
    return nearest;
  }
}

export function refuseIfBlocked(blocked: Blocked[]): void {
  if (blocked.length === 0) return;
  const hint = [...new Set(blocked.flatMap((each) => each.hint ?? []))].join(" ") || undefined;
  throw new Failure(blocked.map((each) => each.summary).join("\n"), { hint });
}
