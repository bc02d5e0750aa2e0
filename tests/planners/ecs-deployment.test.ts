import type { Deployment, Service, Task } from "@aws-sdk/client-ecs";
import { nextDeployment, planDeployment, type Next } from "../../src/ecs/deployment/plan";
import { afterSeeing, afterStep, afterSuccess } from "../../src/ecs/deployment/state";
import type { History, Seen, Step, Wanted } from "../../src/ecs/deployment/types";
import { verdictOf } from "../../src/ecs/deployment/verdict";
import { watchAfter, watchOfDeployment, watchOfWrite } from "../../src/ecs/deployment/watch/state";
import type { Evidence, Watch } from "../../src/ecs/deployment/watch/watch";
import { Failure } from "../../src/reconcile/failure";
import { stepsOf } from "../../src/reconcile/plan";

const SECOND = 1000;
const limits = { iamPropagationTimeout: 300 * SECOND };
const target = { cluster: "main", name: "web" };

/** The deployment `n`, of the revision web:n, complete with two tasks unless `more` says otherwise. */
const deployment = (n: number, more: Deployment = {}): Deployment => ({
  ...{ id: `ecs-svc/${n}`, taskDefinition: `web:${n}`, createdAt: new Date(n * 60 * SECOND), status: "PRIMARY" },
  ...{ rolloutState: "COMPLETED", desiredCount: 2, runningCount: 2, pendingCount: 0, failedTasks: 0, ...more },
});
const service = (...deployments: Deployment[]): Service => ({ status: "ACTIVE", desiredCount: 2, deployments });
const old = (n: number) => deployment(n, { status: "ACTIVE" });

const STARTING: Deployment = { rolloutState: "IN_PROGRESS", runningCount: 0 };
const FAILED: Deployment = { rolloutState: "FAILED", runningCount: 0 };
const REVIVED: Deployment = { rolloutState: "IN_PROGRESS", rolloutStateReason: "rolling back to deploymentId 1" };
const CLASSIC: Deployment = { rolloutState: undefined };

const update = { change: { taskDefinition: "web:2" }, deploys: true, shows: ["deploy web:2"] };
const check = { subject: { taskDefinition: "web:2" }, onFailure: "block" } as const;
const ASKED = { isAsked: true };

/** A program that wants web:2, where state recorded web:1. */
function wanting({ deployments }: Service, more: Partial<Wanted> = {}): Wanted {
  const isPrimary = deployments![0]!.taskDefinition === "web:2";
  const terms = { ...limits, target, revision: "web:2", recorded: { revision: "web:1" }, waits: true };
  return { ...terms, isPrimary, isAsked: false, update: isPrimary ? undefined : update, ...more };
}

describe("the next deployment", () => {
  const failed = { pending: { revision: "web:2", known: ["web:1", "web:2"], deployment: "ecs-svc/2" } };
  const stuck: History = { pending: { ...failed.pending, stuck: true } };
  const rolling = service(deployment(2, STARTING), old(1));

  test.each<[string, Service, Partial<Wanted>, History, Next]>([
    ["the revision runs", service(deployment(2)), {}, {}, "done"],
    ["it runs, and the program asks", service(deployment(2)), ASKED, {}, "follow"],
    ["it runs, and the program does not wait", service(deployment(2)), { ...ASKED, waits: false }, {}, "done"],
    ["it is rolling out", rolling, {}, {}, "follow"],
    ["it is rolling out with no state", service(deployment(2, CLASSIC), old(1)), {}, {}, "follow"],
    ["a stale read shows it unfinished", rolling, {}, { succeeded: "ecs-svc/2" }, "done"],
    ["a stale read shows an older failure", service(deployment(2, FAILED)), {}, { since: 600 * SECOND }, "done"],
    ["a rollback has revived it", service(deployment(2, REVIVED)), {}, { succeeded: "ecs-svc/2" }, "follow"],
    ["it has failed", service(deployment(2, FAILED)), {}, {}, "restart"],
    ["it has lost all its tasks", service(deployment(2, { ...STARTING, failedTasks: 2 })), {}, {}, "restart"],
    ["it has recovered", service(deployment(2, { ...STARTING, failedTasks: 2, runningCount: 2 })), {}, {}, "follow"],
    ["the last run found it slow", rolling, ASKED, failed, "follow"],
    ["the last run found it stuck", rolling, ASKED, stuck, "restart"],
    ["it was stuck, and has completed since", service(deployment(2)), ASKED, stuck, "follow"],
    ["another runs", service(deployment(3)), {}, {}, "done"],
    ["another has failed", service(deployment(3, FAILED)), {}, {}, "done"],
    ["another runs, and the program asks", service(deployment(3)), ASKED, {}, "deploy"],
    ["the one from before the failure runs", service(deployment(1)), ASKED, failed, "deploy"],
    ["a hotfix runs", service(deployment(3)), ASKED, failed, "superseded"],
    [
      "a refresh saw the hotfix",
      service(deployment(3)),
      { ...ASKED, recorded: { revision: "web:3" } },
      failed,
      "deploy",
    ],
    ["the program has moved on", service(deployment(3)), { ...ASKED, revision: "web:4" }, failed, "deploy"],
    ["state does not say what failed", service(deployment(3)), ASKED, { pending: {} }, "deploy"],
  ])("where %s", (_, live, more, history, next) => {
    expect(nextDeployment(wanting(live, more), history, { at: 0, service: live })).toBe(next);
  });

  test.each<[string, Partial<Wanted>, History, Next]>([
    ["the program has just asked for it", ASKED, {}, "follow"],
    ["a run has reported that", ASKED, failed, "deploy"],
    ["a run has reported only an earlier one", ASKED, { pending: { deployment: "ecs-svc/0" } }, "follow"],
    ["the program is unchanged", {}, {}, "deploy"],
  ])("where the owner's deployment was rolled back, and %s", (_, more, history, next) => {
    const seen = { at: 0, service: service(deployment(1)), rolledBack: deployment(2, FAILED) };
    expect(nextDeployment(wanting(seen.service, { hasOwner: true, ...more }), history, seen)).toBe(next);
  });
});

describe("the plan", () => {
  /** Plays the loop against one read, and gives the steps in the order in which they run. */
  function play(live: Service, more: Partial<Wanted>, reply = live): { ran: Step[]; history: History } {
    const seen: Seen = { at: 0, service: live };
    const ran: Step[] = [];
    for (let history = afterSeeing({}, seen); ;) {
      const wanted = wanting(live, { check, ...more });
      const [{ step } = { step: undefined }] = stepsOf(planDeployment(wanted, history, seen));
      if (!step) return { ran, history };
      expect(JSON.parse(JSON.stringify(step))).toEqual(step);
      ran.push(step);
      history = afterStep(wanted, history, { step, outcome: { reply } });
    }
  }
  const failing = service(deployment(2, FAILED));

  test.each<[string, Service, Partial<Wanted>, Service | undefined, string[]]>([
    ["checks before it deploys", service(deployment(1)), ASKED, undefined, ["check", "update"]],
    ["asks ECS before it forces", failing, {}, undefined, ["confirm", "check", "update"]],
    ["forces nothing if the failure was stale", failing, ASKED, service(deployment(2)), ["confirm", "follow"]],
    [
      "asks ECS after a write in doubt",
      service(deployment(2)),
      { ...ASKED, isInDoubt: true },
      undefined,
      ["confirm", "follow"],
    ],
    ["checks what it follows if no task runs", service(deployment(2, STARTING)), {}, undefined, ["follow", "check"]],
  ])("%s", (_, live, more, reply, actions) => {
    expect(play(live, more, reply).ran.map(({ action }) => action)).toEqual(actions);
  });

  test("restarts with the rest of the update, in one call", () => {
    const scale = { change: { desiredCount: 3 }, deploys: false, shows: [] };
    expect(play(failing, { ...ASKED, update: scale }).ran.at(-1)).toMatchObject({
      change: { desiredCount: 3, forceNewDeployment: true },
    });
  });

  test.each([
    ["another revision", service(deployment(1)), 0, true],
    ["the revision, complete", service(deployment(2)), 0, true],
    ["the revision, rolling out", service(deployment(2, STARTING)), 0, false],
    ["another revision for ten seconds", service(deployment(1)), 10 * SECOND, false],
  ])("waits for the owner's update where reads show %s: %#", (_, live, at, waits) => {
    const history = afterSeeing({}, { at: 0, service: live });
    const plan = planDeployment(wanting(live, { ...ASKED, hasOwner: true }), history, { at, service: live });
    expect(plan.some(({ kind }) => kind === "wait")).toBe(waits);
  });

  test.each([
    ["was refused", false, true],
    ["got no answer", true, undefined],
  ])("remembers an update that %s", (_, mayHaveLanded, unsent) => {
    const seen = { at: 0, service: service(deployment(1)) };
    const [wanted, history] = [wanting(seen.service, ASKED), afterSeeing({}, seen)];
    const { step } = stepsOf(planDeployment(wanted, history, seen))[0]!;
    const { pending } = afterStep(wanted, history, { step, failure: new Failure("No.", { mayHaveLanded }) });
    expect(pending).toEqual({ revision: "web:2", known: ["web:1"], unsent });
  });

  test("forgets the attempt once it has succeeded", () => {
    const { history } = play(service(deployment(1)), ASKED, service(deployment(2, STARTING), old(1)));
    expect(history.pending).toMatchObject({ deployment: "ecs-svc/2" });
    expect(afterSuccess(history)).toMatchObject({ pending: undefined, succeeded: "ecs-svc/2" });
  });
});

describe("the verdict", () => {
  type Read = [service: Service, seconds?: number, evidence?: Evidence];

  /** What the last of the reads comes to: "succeeded", or the kind and the words. */
  function judge(watch: Watch, ...reads: Read[]): string {
    for (const [live, seconds = 0, evidence] of reads) watch = watchAfter(watch, live, seconds * SECOND, evidence);
    const [live, seconds = 0] = reads.at(-1)!;
    const verdict = verdictOf(watch, live, seconds * SECOND);
    return verdict ? `${verdict.kind}: ${verdict.summary}` : "succeeded";
  }
  const before = service(deployment(1));
  const reply = service(deployment(2, { ...STARTING, desiredCount: 0 }), old(1));
  const deploying = watchOfWrite(reply, before, limits, { isResumed: false });
  const rolling = service(deployment(2, STARTING), old(1));

  const record = (status: string, statusReason?: string): Evidence => ({
    records: [{ status: status as never, statusReason, targetServiceRevisionArn: "service-revision/main/web/2" }],
  });
  const stopped = (count: number, more: Task = {}): Evidence => ({
    stopped: Array.from({ length: count }, (_, n) => ({
      ...{ taskArn: `task/${n}`, startedBy: "ecs-svc/2", stopCode: "EssentialContainerExited" as const, ...more },
    })),
  });
  const denied = stopped(4, { stopCode: "TaskFailedToStart", stoppedReason: "AccessDenied" });
  const breaker = { deploymentConfiguration: { deploymentCircuitBreaker: { enable: true, rollback: true } } };
  const forced = deployment(3, { taskDefinition: "web:2" });

  test.each<[string, Read[], RegExp]>([
    ["it is complete and alone", [[service(deployment(2))]], /^succeeded/],
    ["a stale read shows the old one complete", [[before]], /^wait: .*to show ecs-svc\/2/],
    ["the reply's counts of 0 are equal", [[reply]], /^wait: rolling out web:2: 0 of 2/],
    ["old tasks are left", [[service(deployment(2), old(1))]], /^wait/],
    ["a task is missing", [[service(deployment(2, { runningCount: 1 }))]], /^wait/],
    ["its record is still open", [[service(deployment(2)), 0, record("IN_PROGRESS")]], /^wait/],
    ["its record may not be read", [[service(deployment(2)), 0, { records: "refused" }]], /^succeeded/],
    ["ECS has given up", [[service(deployment(2, FAILED), old(1))]], /^blocked: .*of web:2 failed\./],
    ["ECS is about to roll back", [[{ ...service(deployment(2, FAILED), old(1)), ...breaker }]], /^wait: .*roll back/],
    ["only its record tells of a rollback", [[before, 0, record("ROLLBACK_SUCCESSFUL")]], /^blocked: .*back to web:1/],
    ["someone deployed another revision", [[service(deployment(3), old(2))]], /^blocked: .*replaced by ecs-svc\/3/],
    ["someone forced the same one", [[service({ ...forced, ...STARTING }, old(2))], [service(forced)]], /^succeeded/],
    ["three tasks have failed", [[rolling, 0, stopped(3)]], /^wait: .*3 failed/],
    ["twice the count have failed", [[rolling, 0, stopped(4)]], /^blocked: .*is failing: 4 of its tasks/],
    ["they fail beside a circuit breaker", [[{ ...rolling, ...breaker }, 0, stopped(9)]], /^wait/],
    ["another deployment's tasks failed", [[rolling, 0, stopped(4, { startedBy: "ecs-svc/1" })]], /^wait: .*0 failed/],
    ["a permission may still spread", [[rolling], [rolling, 299, denied]], /^wait/],
    ["it has had time to", [[rolling], [rolling, 300, denied]], /^blocked/],
  ])("of a new deployment, where %s", (_, reads, verdict) => {
    expect(judge(deploying, ...reads)).toMatch(verdict);
  });

  const alone = service(deployment(2, CLASSIC));
  const steady = { ...alone, events: [{ id: "e", message: "(service web) has reached a steady state." }] };
  test.each<[string, Read[], RegExp]>([
    ["its tasks have only just started", [[alone]], /^wait/],
    ["they have lasted", [[alone], [alone, 90]], /^succeeded/],
    [
      "one was lost meanwhile",
      [[alone], [service(deployment(2, { ...CLASSIC, runningCount: 1 })), 60], [alone, 90]],
      /^wait/,
    ],
    ["ECS reports a steady state", [[steady]], /^succeeded/],
    ["its record is successful", [[alone, 0, record("SUCCESSFUL")]], /^succeeded/],
  ])("behind a Classic Load Balancer, where %s", (_, reads, verdict) => {
    expect(judge(deploying, ...reads)).toMatch(verdict);
  });

  const at = (count: number) => ({
    ...service(deployment(1, { desiredCount: count, runningCount: count })),
    desiredCount: count,
  });
  const scaling = watchOfWrite({ ...before, desiredCount: 5 }, before, limits, { scaledFrom: [2], isResumed: false });
  test.each<[string, Read[], RegExp]>([
    ["the new count runs", [[at(5)]], /^succeeded/],
    ["reads show the old count for long", [[at(2)], [at(2), 200]], /^wait: .*desired count of 5/],
    ["an autoscaler has just moved it", [[at(7)]], /^wait/],
    ["it has stayed there", [[at(7)], [at(7), 30]], /^succeeded/],
  ])("of a change of scale, where %s", (_, reads, verdict) => {
    expect(judge(scaling, ...reads)).toMatch(verdict);
  });

  test("of someone else's deployment counts only the tasks that fail while it is followed", () => {
    const following = watchOfDeployment(rolling, limits, false);
    expect(judge(following, [rolling, 0, stopped(4)])).toMatch(/^wait/);
    expect(judge(following, [rolling, 0, stopped(4)], [rolling, 5, stopped(8)])).toMatch(/^blocked: .*4 of its tasks/);
  });
});
