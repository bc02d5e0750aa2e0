import type { Task } from "@aws-sdk/client-ecs";
import { plan } from "../../src/ecs/task/plan";
import { read, record, startedByOf, type Goal, type Seen, type State } from "../../src/ecs/task/state";
import { UnansweredLaunch, type Outcome, type Step } from "../../src/ecs/task/steps";
import { Failure } from "../../src/reconcile/failure";
import { stepsOf, type Remark } from "../../src/reconcile/plan";

/** As earlier releases wrote it for these arguments, into state and onto tasks. */
const STARTED_BY = "pulumi/m/a97193c828903cbe";
const OTHER_ARGUMENTS = "pulumi/m/0000000000000000";
const SPREADING = 60_000;

const args = { cluster: "main", taskDefinition: "migrate:1", triggers: [1] };
const GOAL = {
  intent: "present",
  args,
  changed: new Set<string>(),
  unknown: new Map<string, unknown>(),
  isCreate: false,
  marker: "m",
  settings: { iamPropagationTimeout: SPREADING },
} as unknown as Goal;

const launch = { startedBy: STARTED_BY, cluster: "main", taskArn: "task/a" };
const due: State = { isDue: true };
const checked: State = { ...due, progress: { since: 0, checks: [] } };
const recorded: State = { ...checked, launch };
const following: State = { ...due, launch, progress: { since: 0, checks: [], isFollowing: true } };
const failedCheck: Remark = { kind: "blocked", summary: "no image" };

const running = (startedBy = STARTED_BY): Task => ({ taskArn: "task/a", lastStatus: "RUNNING", startedBy });
const stopped = (more: Task): Task => ({ ...running(), lastStatus: "STOPPED", ...more });
const exited = (exitCode: number): Task =>
  stopped({ stopCode: "EssentialContainerExited", containers: [{ name: "app", exitCode }] });
const neverStarted = (stoppedReason: string, containers: Task["containers"] = []): Task =>
  stopped({ stopCode: "TaskFailedToStart", stoppedReason, containers });

const unread: Seen = { at: 0 };
const saw = (tasks: Seen["tasks"], at = 3000): Seen => ({ at, tasks });
const ended = (launched: Task, at?: number): Seen => saw({ launched, containers: [{ name: "app" }] }, at);

/** The plan in a word for each entry. A step in brackets is held back until nothing else is left. */
function outline(goal: Partial<Goal>, state: State, seen: Seen): string {
  const entries = plan({ ...GOAL, ...goal }, state, seen);
  expect(JSON.parse(JSON.stringify(entries))).toEqual(entries);
  const words = entries.flatMap((entry) =>
    entry.kind === "steps"
      ? entry.steps.map(({ step, last }) => (last ? `(${step.action})` : step.action))
      : entry.kind,
  );
  return words.join(" ");
}

test("the mark of a task stays what earlier releases gave it", () => {
  expect(startedByOf(GOAL)).toBe(STARTED_BY);
});

test.each<[string, Partial<Goal>, State, string]>([
  ["a create", { isCreate: true }, {}, "wait check (run)"],
  ["a create without checks", { isCreate: true, args: { ...args, verify: false } }, {}, "wait (run)"],
  ["a new trigger", { changed: new Set(["triggers"]) }, { taskArn: "task/a" }, "wait check (run)"],
  ["a new option", { changed: new Set(["logLines"]) }, { taskArn: "task/a" }, ""],
  ["no change after a success", {}, { taskArn: "task/a" }, ""],
  ["no change after a failure", {}, { ...due, taskArn: "task/a" }, "wait check (run)"],
  ["no change after a timeout", {}, { ...due, launch }, "wait (join)"],
  ["an unknown after a timeout", { unknown: new Map([["group", null]]) }, { ...due, launch }, "wait check (run)"],
  ["a delete after a timeout", { intent: "absent" }, { ...due, launch }, ""],
])("before ECS is asked, %s", (_, goal, state, expected) => {
  expect(outline(goal, state, unread)).toBe(expected);
});

test.each<[string, State, Seen, string]>([
  ["an empty list that may be stale", checked, saw({ listed: [] }, 2999), "wait (run)"],
  ["an empty list", checked, saw({ listed: [] }), "run"],
  ["an empty list, before the checks", { ...due, progress: { since: 0 } }, saw({ listed: [] }), "check (run)"],
  ["a failed check", { ...due, progress: { since: 0, checks: [failedCheck] } }, saw({ listed: [] }), "blocked run"],
  ["a stranger's task", checked, saw({ listed: [running("someone")] }), "run"],
  ["a killed run's task", checked, saw({ listed: [running()] }), "info join"],
  ["a killed run's task with other arguments", checked, saw({ listed: [running(OTHER_ARGUMENTS)] }), "wait (run)"],
  ["the recorded task, running", recorded, saw({ launched: running() }), "join"],
  ["the recorded task, ended", recorded, saw({ launched: exited(1), listed: [] }), "join"],
  ["the recorded task, forgotten", recorded, saw({ listed: [] }), "warning run"],
  [
    "the recorded task under another mark",
    { ...checked, launch: { ...launch, startedBy: "pulumi/renamed/0" } },
    saw({ launched: running("pulumi/renamed/0") }),
    "wait (run)",
  ],
  ["its own task, running", following, saw({ launched: running() }), "wait"],
  ["its own task, not shown yet", following, saw({}), "wait"],
  ["its own task, succeeded", following, ended(exited(0)), ""],
  ["its own task, failed", following, ended(exited(1)), "blocked"],
  ["its own task, stopped by hand", following, ended({ ...exited(0), stopCode: "UserInitiated" }), "blocked"],
  ["no room for its task", following, ended(neverStarted("RESOURCE:MEMORY")), "wait wait (run)"],
  ["no room, but a container ran", following, ended(neverStarted("RESOURCE:MEMORY", [{ exitCode: 0 }])), "blocked"],
  ["a denial that may pass", following, ended(neverStarted("AccessDenied"), SPREADING - 1), "wait wait (run)"],
  ["a denial that has lasted", following, ended(neverStarted("AccessDenied"), SPREADING), "blocked"],
])("having seen %s", (_, state, seen, expected) => {
  expect(outline({}, record(GOAL, state, { kind: "saw", seen }), seen)).toBe(expected);
});

test.each<[string, State, Seen, State]>([
  ["a success is done", following, ended(exited(0)), { taskArn: "task/a" }],
  ["a failure is due again", following, ended(exited(1)), { ...due, taskArn: "task/a" }],
  ["a task that never started is forgotten", following, ended(neverStarted("RESOURCE:CPU")), due],
  ["the end of a task that was not joined is left for later", recorded, ended(exited(0)), { ...due, launch }],
])("in state, %s", (_, state, seen, expected) => {
  const before = structuredClone(state);
  expect({ ...record(GOAL, state, { kind: "saw", seen }), progress: undefined }).toEqual(expected);
  expect(state).toEqual(before);
});

describe("RunTask", () => {
  const runStep = (state: State, goal = GOAL): Step => stepsOf(plan(goal, state, saw({ listed: [] })))[0]!.step;
  const after = (result: { outcome: Outcome } | { failure: Failure }): State =>
    record(GOAL, checked, { kind: "did", results: [{ step: runStep(checked), ...result }] });

  test("that starts a task makes it the output, and the one to wait for", () => {
    const state = after({ outcome: { taskArn: "task/a" } });
    expect(state).toMatchObject(following);
    expect(read(GOAL, state, unread)).toEqual({ id: "pulumi/m", args, outputs: { taskArn: "task/a" } });
  });

  test("that finds no room is tried again", () => {
    expect(outline({}, after({ outcome: { unplaced: "RESOURCE:CPU" } }), saw({ listed: [] }))).toBe("wait run");
  });

  test("that is refused leaves no trace", () => {
    expect(after({ failure: new Failure("denied") })).toEqual(checked);
  });

  test("that got no answer is sent again with its token, but only with the same arguments", () => {
    const state = after({ failure: new UnansweredLaunch(new Failure("no answer"), "token") });
    expect(runStep(state)).toMatchObject({ request: { clientToken: "token" } });
    const changed = { ...GOAL, args: { ...args, triggers: [2] } };
    expect(runStep(state, changed)).toMatchObject({ request: { clientToken: undefined } });
  });
});
