import { Deadline } from "../../src/reconcile/time/deadline";
import { VirtualClock } from "../../tools/model/virtual-clock";

function arrange() {
  const clock = new VirtualClock();
  return { clock, start: clock.now(), deadline: new Deadline(clock, 1000) };
}

test("a pause ends at the deadline", async () => {
  const { deadline } = arrange();
  await deadline.pause(400);
  expect([deadline.remaining, deadline.expired]).toEqual([600, false]);
  await deadline.pause(5000);
  expect([deadline.elapsed, deadline.remaining, deadline.expired]).toEqual([1000, 0, true]);
});

test("waits that overlap are given back once", async () => {
  const { clock, start, deadline } = arrange();
  await clock.sleep(800);
  deadline.excuse(start + 100, start + 500);
  deadline.excuse(start + 200, start + 400);
  deadline.excuse(start + 300, start + 700);
  expect(deadline.remaining).toBe(200 + 600);
});

test("a long wait is given back in full, although shorter ones were reported before it", async () => {
  const { clock, start, deadline } = arrange();
  await clock.sleep(800);
  deadline.excuse(start + 300, start + 350);
  deadline.excuse(start + 700, start + 750);
  deadline.excuse(start + 100, start + 600);
  expect(deadline.remaining).toBe(200 + 500 + 50);
});

test("time before the work began is not given back", () => {
  const { start, deadline } = arrange();
  deadline.excuse(start - 5000, start);
  expect(deadline.remaining).toBe(1000);
});

test("a queue that outlasts the deadline is given back, unless the deadline was already seen to have passed", async () => {
  const { clock, start, deadline } = arrange();
  const seen = new Deadline(clock, 1000);
  await clock.sleep(3000);
  expect(seen.expired).toBe(true);
  for (const each of [deadline, seen]) each.excuse(start, clock.now());
  expect([deadline.remaining, seen.remaining]).toEqual([1000, 0]);
});
