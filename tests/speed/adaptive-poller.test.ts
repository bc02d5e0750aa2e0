import { Deadline } from "../../src/reconcile/time/deadline";
import { inParallel } from "../../src/reconcile/time/in-parallel";
import { AdaptivePoller } from "../../src/reconcile/time/adaptive-poller";
import { VirtualClock } from "../../tools/model/virtual-clock";

function arrange() {
  const [clock, pace] = [new VirtualClock(), new AdaptivePoller()];
  /** Follows requests that take so long, 15 at a time. Gives the polls of each, and how late its end was seen. */
  return async function follow(durations: number[]) {
    const seen: { polls: number; lateMs: number }[] = [];
    await inParallel(durations.entries(), 15, async ([index, ms]) => {
      const deadline = new Deadline(clock, 600_000);
      let polls = 0;
      await pace.poll(deadline, async () => (++polls && deadline.elapsed >= ms) || undefined);
      seen[index] = { polls, lateMs: deadline.elapsed - ms };
    });
    return seen;
  };
}

const times = (count: number, ms: number): number[] => Array(count).fill(ms);

test.each([100, 2000, 20_000])("the end of a first request of %i ms is seen soon after", async (ms) => {
  const [seen] = await arrange()([ms]);
  expect(seen!.lateMs).toBeLessThanOrEqual(Math.max(250, ms / 5));
});

test("requests that take equally long cost little more than one poll each", async () => {
  const seen = await arrange()(times(100, 2000));
  expect(seen.reduce((sum, { polls }) => sum + polls, 0)).toBeLessThan(130);
  expect(seen.at(-1)!.lateMs).toBeLessThan(100);
});

test("it notices when requests get faster, and when they get slower", async () => {
  const follow = arrange();
  await follow(times(20, 4000));
  expect((await follow(times(100, 500))).at(-1)!.lateMs).toBeLessThan(100);
  const slower = (await follow(times(60, 3000))).slice(-16);
  expect(slower.reduce((sum, { polls }) => sum + polls, 0)).toBeLessThan(24);
});

test("a first request that is stuck holds the others back only briefly", async () => {
  const [, other] = await arrange()([60_000, 100]);
  expect(other!.lateMs).toBeLessThanOrEqual(3000);
});
