import type { Blocked, Change, Wait, Write } from "./change";
import type { OperationContext, Reporter } from "./context";
import { SECOND } from "./time/duration";
import { Failure, TimeoutError } from "./failure";
import { inParallel } from "./time/in-parallel";
import { ensure } from "./memo";
import { count, firstFew } from "./text";

/** How long a write may stay in the plan after it was sent, before it is sent again. */
const SETTLING_TIME = 10 * SECOND;
const POLL = { first: 200, growth: 1.3, longest: 5 * SECOND };
/** Enough that a write is always ready when a quota has room for it. */
const WRITES_AT_ONCE = 30;

/** The loop behind every create, update and delete: plan, write, and observe again until the plan is empty. */
export class Loop {
  /** When each write last succeeded, by its key. */
  private readonly writtenAt = new Map<string, number>();
  private readonly final = new Set<string>();
  private readonly waitingSince = new Map<string, number>();

  constructor(private readonly context: OperationContext) {}

  get hasWritten(): boolean {
    return this.writtenAt.size > 0;
  }

  async run(plan: () => Change[], observe: () => Promise<unknown>): Promise<void> {
    const { deadline, report } = this.context;
    for (let pause = POLL.first; ; await observe()) {
      const open = announce(report, plan()).filter((change) => !this.isDone(change));
      const early = open.filter((change) => !(change.kind === "write" && change.last));
      const next = early.length > 0 ? early : open;
      if (!next[0]) return;

      refuseIfBlocked(next.filter((change) => change.kind === "blocked"));
      const waits = next.filter((change) => change.kind === "wait");
      const limitLeft = this.timeLeftOfLimits(waits);
      if (deadline.expired) {
        const hint = waits.find((wait) => wait.hint)?.hint;
        throw new TimeoutError(deadline, `still ${firstFew(next.map(describe), "; ")}.`, hint ? { hint } : {});
      }

      const writes = next.filter((change) => this.isDue(change));
      if (writes.length > 0) {
        await this.write(writes);
        if (open.every((change) => change.kind === "write" && this.final.has(change.key))) return;
        pause = POLL.first;
      } else {
        report.status(describe(next[0]), Math.min(deadline.remaining, limitLeft));
        await deadline.pause(Math.min(pause, limitLeft));
        pause = Math.min(pause * POLL.growth, POLL.longest);
      }
    }
  }

  /** Gets as far as it can: a failure stops only the writes that come after it. Throws once all have ended. */
  private async write(writes: Write[]): Promise<void> {
    const { deadline, report } = this.context;
    const outcomes = new Map<string, Promise<boolean>>();
    const failures = new Map<Write, Failure>();
    const started = new Set<Write>();
    let done = 0;

    const attempt = async (write: Write): Promise<boolean> => {
      const earlier = await Promise.all(write.after?.map(async (key) => (await outcomes.get(key)) ?? true) ?? []);
      if (earlier.includes(false) || deadline.expired) return false;
      started.add(write);
      if (writes.length > 1) report.status(`${done} of ${writes.length} changes done`, deadline.remaining);
      try {
        if ((await write.run()) === "final") this.final.add(write.key);
        this.writtenAt.set(write.key, deadline.clock.now());
        done += 1;
      } catch (error) {
        failures.set(write, Failure.from(error));
      }
      if (failures.get(write)?.mayHaveLanded ?? true) write.record?.();
      return !failures.has(write);
    };
    await inParallel(writes, WRITES_AT_ONCE, async (write) => {
      await ensure(outcomes, write.key, () => attempt(write));
    });
    if (failures.size === 0) return;
    const untried = writes.filter((write) => !started.has(write)).map(({ summary }) => summary);
    throw combine(failures, untried, writes.length);
  }

  private isDone(change: Change): boolean {
    if (change.kind !== "write") return false;
    return this.final.has(change.key) || (change.satisfied === true && this.writtenAt.has(change.key));
  }

  private isDue(change: Change): change is Write {
    const now = this.context.deadline.clock.now();
    return change.kind === "write" && now - (this.writtenAt.get(change.key) ?? -Infinity) >= SETTLING_TIME;
  }

  /** The time until the nearest limit of a wait. Throws when one is reached. A wait that ends starts anew next time. */
  private timeLeftOfLimits(waits: Wait[]): number {
    const [since, now] = [this.waitingSince, this.context.deadline.clock.now()];
    for (const key of since.keys()) if (!waits.some(({ limit }) => limit?.key === key)) since.delete(key);
    let nearest = Infinity;
    for (const { limit, hint } of waits) {
      if (!limit) continue;
      const left = ensure(since, limit.key, () => now) + limit.ms - now;
      if (left <= 0) throw new Failure(limit.reason, { hint });
      nearest = Math.min(nearest, left);
    }
    return nearest;
  }
}

/** Shows the plan's notices, and returns the rest of it. */
export function announce(report: Reporter, plan: Change[]): (Write | Wait | Blocked)[] {
  for (const { kind, summary } of plan) {
    if (kind === "warning") report.warn(summary);
    if (kind === "info") report.info(summary);
  }
  return plan.filter((change) => change.kind === "write" || change.kind === "wait" || change.kind === "blocked");
}

export function refuseIfBlocked(blocked: Blocked[]): void {
  if (blocked.length === 0) return;
  const hint = [...new Set(blocked.flatMap((each) => each.hint ?? []))].join(" ") || undefined;
  throw new Failure(blocked.map((each) => each.summary).join("\n"), { hint });
}

function describe(change: Change): string {
  return change.kind === "write" ? `waiting to ${change.summary}` : change.summary;
}

function combine(failures: Map<Write, Failure>, untried: string[], total: number): Failure {
  const all = [...failures.values()];
  if (total === 1) return all[0]!;
  const lines = [...failures].map(([{ summary }, { message }]) => `Could not ${summary}: ${message}`);
  const rest = untried.length > 0 ? `, and ${untried.length} did not start: ${firstFew(untried, "; ", 20)}` : "";
  const totals = `Of ${count(total, "change")}, ${total - untried.length - failures.size} succeeded${rest}.`;
  return new Failure([...lines.sort(), totals].join("\n"), {
    hint: Failure.hintForAll(all),
    mayHaveLanded: all.some((failure) => failure.mayHaveLanded),
    cause: all[0],
  });
}
