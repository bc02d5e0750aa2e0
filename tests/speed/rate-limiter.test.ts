import { RateLimiter } from "../../src/reconcile/time/rate-limiter";
import { VirtualClock } from "../../tools/model/virtual-clock";
import { QUOTA_READINGS, Quotas } from "../../tools/simulator/quotas";

function arrange(burst: number | false = 20) {
  const clock = new VirtualClock();
  const limiter = new RateLimiter(clock, { perSecond: 20, burst: burst || undefined });
  /** How long each of so many callers waits, when all arrive together. */
  function waits(callers: number) {
    const start = clock.now();
    return Promise.all(Array.from({ length: callers }, () => limiter.take().then(() => clock.now() - start)));
  }
  /** Calls a second, once the burst is used up. */
  async function rate() {
    const times = await waits(30);
    return 10_000 / (times[29]! - times[19]!);
  }
  return { clock, limiter, waits, rate };
}

test("callers go in order, never faster than the quota and not much slower", async () => {
  const times = await arrange().waits(120);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  expect(times.filter((ms, index) => index + 1 > 20 + (ms * 20) / 1000)).toEqual([]);
  expect(times[9]).toBe(0);
  expect(times.at(-1)).toBeLessThan(5500);
});

test("a long rest saves up no more than the burst", async () => {
  const { clock, waits } = arrange();
  await clock.sleep(3_600_000);
  expect((await waits(40)).filter((ms) => ms === 0).length).toBeLessThanOrEqual(20);
});

test("refusals that come together halve the rate once, and a later one halves it again", async () => {
  const { limiter, rate } = arrange();
  const full = await rate();
  for (let i = 0; i < 5; i++) limiter.refused();
  expect((await rate()) / full).toBeCloseTo(0.5, 1);
  limiter.refused();
  expect((await rate()) / full).toBeCloseTo(0.25, 1);
});

test("from its slowest, accepted calls win the rate back within seconds, up to the quota", async () => {
  const { clock, limiter, rate } = arrange();
  for (let i = 0; i < 10; i++) await clock.sleep(1000).then(() => limiter.refused());
  const until = clock.now() + 6000;
  while (clock.now() < until) await limiter.take().then(() => limiter.accepted());
  expect(await rate()).toBeGreaterThan(19);
  expect(await rate()).toBeLessThanOrEqual(20);
});

test.each(QUOTA_READINGS)("a %s throttles nothing, although the first calls are slow to arrive", async (reading) => {
  const { clock, limiter } = arrange(false);
  const quotas = Object.assign(new Quotas(clock, true), { reading });
  const start = clock.now();
  const served = await Promise.all(
    Array.from({ length: 200 }, async (_, index) => {
      const answered = await limiter.take();
      await clock.sleep(index < 20 ? 20 + index * 10 : 20);
      const isServed = quotas.take("calls", { perSecond: 20 });
      await clock.sleep(20).then(answered);
      return isServed;
    }),
  );
  expect(served).not.toContain(false);
  expect(clock.now() - start).toBeLessThan(10_000);
});

test("endless refusals never stop it altogether", async () => {
  const { clock, limiter, waits } = arrange();
  for (let i = 0; i < 30; i++) await clock.sleep(1000).then(() => limiter.refused());
  expect((await waits(1))[0]).toBeLessThanOrEqual(2000);
});
