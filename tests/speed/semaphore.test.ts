import { Deadline } from "../../src/reconcile/time/deadline";
import { Semaphore } from "../../src/reconcile/time/semaphore";
import { VirtualClock } from "../../tools/model/virtual-clock";

function arrange(size: number) {
  const clock = new VirtualClock();
  const startedAt = clock.now();
  const slots = new Semaphore(size, "waiting for a slot");
  const report = { warn() {}, info() {}, status() {} };
  const run = <T>(task: () => Promise<T>, deadline = new Deadline(clock, 5000)) =>
    slots.run({ deadline, report }, task);
  /** Resolves to when the task began. */
  const taking = (ms: number) => async () => {
    const began = clock.now() - startedAt;
    await clock.sleep(ms);
    return began;
  };
  return { clock, slots, run, taking };
}

test("tasks run a few at a time, in order of arrival", async () => {
  const { slots, run, taking } = arrange(2);
  const began = Promise.all([300, 100, 100, 100, 100].map((ms) => run(taking(ms))));
  expect(slots.idle).toBe(false);
  expect(await began).toEqual([0, 0, 100, 200, 300]);
  expect(slots.idle).toBe(true);
});

test("a task that fails frees its slot", async () => {
  const { run, taking } = arrange(1);
  const failing = run(() => taking(100)().then(() => Promise.reject(new Error("refused"))));
  const next = run(taking(100));
  await expect(failing).rejects.toThrow("refused");
  expect(await next).toBe(100);
});

test("a smaller size applies as running tasks end", async () => {
  const { slots, run, taking } = arrange(2);
  const began = Promise.all([100, 200, 100, 100].map((ms) => run(taking(ms))));
  slots.size = 1;
  expect(await began).toEqual([0, 0, 200, 300]);
});

test("a queue that moves costs a task none of its time, however long it is", async () => {
  const { clock, run, taking } = arrange(1);
  const ahead = Array.from({ length: 30 }, () => run(taking(1000)));
  const deadline = new Deadline(clock, 5000);
  expect(await run(async () => [deadline.elapsed, deadline.remaining], deadline)).toEqual([30_000, 5000]);
  await Promise.all(ahead);
});

test("a queue that stands still ends at the deadline, and the task never runs", async () => {
  const { clock, slots, run, taking } = arrange(1);
  const stuck = run(taking(60_000));
  const [task, deadline] = [jest.fn(), new Deadline(clock, 5000)];
  await expect(run(task, deadline)).rejects.toThrow("still waiting for a slot");
  expect(deadline.elapsed).toBe(5000);
  await stuck;
  expect(task).not.toHaveBeenCalled();
  expect(slots.idle).toBe(true);
});
