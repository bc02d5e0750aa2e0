import { MARKER_KEY } from "../../src/aws/create-marker";
import type { Result } from "../../tools/model/model-stack";
import type { FaultSpec, SimulatorOptions } from "../../tools/simulator";
import { isWrite, type Call } from "../../tools/simulator/call";
import { furnishedWorlds, type Furnished } from "../ssoadmin/fixture";
import { SCENARIOS, type Scenario } from "./scenarios";

/** No real command starts sooner after the last one. */
const BETWEEN_RUNS = 1500;
const DENIED = { type: "AccessDeniedException", message: "Not today" };

/** Each fault, and the calls that it is tried on. */
const PASSING: [string, Pick<FaultSpec, "kind" | "when">, "reads" | "writes" | "all"][] = [
  ["a dropped connection before its effect", { kind: "drop" }, "all"],
  ["a dropped connection after its effect", { kind: "drop", when: "after" }, "all"],
  ["a 500 before its effect", { kind: "500" }, "all"],
  ["a 500 after its effect", { kind: "500", when: "after" }, "all"],
  ["a connection that hangs after its effect", { kind: "hang", when: "after" }, "all"],
  ["throttling", { kind: "throttle" }, "all"],
  ["a conflict", { kind: "conflict" }, "writes"],
  ["a stale read", { kind: "stale" }, "reads"],
];

/** Arms faults for one run, given its position in the resource's life. Returns the check that they fired. */
type Disturb = (run: number) => (calls: Call[]) => void;
type Run = Result & { calls: Call[] };

/**
 * Takes the resource through create, refresh, update and delete, with faults in each.
 * A green run must have landed, and after a red one the next plain run has to converge.
 */
async function live(world: Furnished, scenario: Scenario, disturb: Disturb) {
  const { aws, stack, clock } = world;
  const runs: Run[] = [];
  async function disturbed(command: () => Promise<Result>) {
    await clock.sleep(BETWEEN_RUNS);
    aws.clearCalls();
    const expectFired = disturb(runs.length);
    const run = { ...(await command()), calls: [...aws.calls] };
    aws.faults.clear();
    expectFired(run.calls);
    runs.push(run);
    return run;
  }

  for (const [step, [program, expected]] of scenario.steps.entries()) {
    scenario.prepare?.(step);
    const first = await disturbed(() => stack.up(program));
    if (!first.ok) {
      await clock.sleep(BETWEEN_RUNS);
      await stack.deploy(program);
    }
    expect(scenario.look()).toEqual(expected);
    expect(stack.resources.map(({ name }) => name)).toEqual(Object.keys(program));
    if (step > 0) continue;

    const refresh = await disturbed(() => stack.refresh());
    expect(Object.values(refresh.changes)).not.toContain("delete");
  }
  return runs;
}

/** Names each call by its operation and the writes before it, so that polls that repeat a read have one name. */
function moments(calls: Call[]) {
  let writes = 0;
  // An update also removes a create marker that an earlier fault has left, which must not shift the names after it.
  const isUnmark = ({ operation, input }: Call) =>
    operation === "UntagResource" && JSON.stringify(input).includes(MARKER_KEY);
  const counts = (call: Call) => call.write && !call.error && !isUnmark(call);
  return calls.map((call) => `${call.operation} after ${counts(call) ? writes++ : writes} writes`);
}

/** Declares the tests that every resource has to pass. Call at the top of a test file. */
export function describeContract(options: SimulatorOptions) {
  const start = furnishedWorlds();

  describe.each(Object.entries(SCENARIOS))("%s", (_, arrange) => {
    async function undisturbed() {
      const world = await start(options);
      const scenario = arrange(world);
      const runs = await live(world, scenario, () => () => undefined);
      expect(runs.map(({ errors }) => errors).join("")).toBe("");
      return { world, scenario, runs };
    }

    test("rides out a passing fault in each of its calls, in the same run", async () => {
      const { world, scenario, runs } = await undisturbed();
      const { faults } = world.aws;
      const used = [...new Set(runs.flatMap(({ calls }) => calls.map(({ operation }) => operation)))];
      const [reads, writes] = [used.filter((each) => !isWrite(each)), used.filter(isWrite)];
      for (const [name, spec, on] of PASSING) {
        const operations = { reads, writes, all: [...reads, ...writes] }[on];
        const everFired = new Set<string>();
        const results = await live(world, scenario, () => {
          const armed = operations.map((operation) => ({ operation, fault: faults.add({ ...spec, operation }) }));
          // A read is made again and again, and can go back in time after a fresh answer.
          if (spec.kind === "stale")
            for (const operation of operations) faults.add({ ...spec, operation, skip: 1, times: 2 });
          return (calls) => {
            const fired = armed.filter(({ fault }) => fault.fired === 1).map(({ operation }) => operation);
            const called = operations.filter((each) => calls.some(({ operation }) => operation === each));
            expect({ name, fired }).toEqual({ name, fired: called });
            for (const operation of fired) everFired.add(operation);
          };
        });
        expect({ name, errors: results.map(({ errors }) => errors).join("") }).toEqual({ name, errors: "" });
        // Which reads are needed depends on timing, which a fault changes. Every write is needed.
        expect(everFired.size).toBeGreaterThan(0);
        if (on !== "reads") expect([...everFired]).toEqual(expect.arrayContaining(writes));
      }
    });

    test("converges in the next run, wherever a reply is lost and AWS then refuses everything", async () => {
      const { world, scenario, runs } = await undisturbed();
      const { aws } = world;
      // The first call only signs in.
      const cuts = runs.map(({ calls }) => [...new Set(moments(calls))].slice(1));
      let failures = 0;
      for (let round = 0; cuts.some(({ length }) => round < length); round++) {
        const results = await live(world, scenario, (run) => {
          const moment = cuts[run]![round];
          if (!moment) return () => undefined;
          const loss = aws.faults.add({
            kind: "drop",
            when: "after",
            match: () => moments(aws.calls).at(-1) === moment,
          });
          const refusal = aws.faults.add({ kind: DENIED, times: Infinity, match: () => loss.fired > 0 });
          return () =>
            expect({ run, moment, lost: loss.fired, refused: refusal.fired > 0 }).toEqual({
              run,
              moment,
              lost: 1,
              refused: true,
            });
        });
        failures += results.filter(({ ok }) => !ok).length;
      }
      expect(failures).toBeGreaterThan(2);
    });
  });
}
