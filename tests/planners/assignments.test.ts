import { stepsOf } from "../../src/reconcile/plan";
import { accessList, roleNotes } from "../../src/ssoadmin/assignments/notes";
import { planAssignments } from "../../src/ssoadmin/assignments/plan";
import { recordAssignments } from "../../src/ssoadmin/assignments/state";
import { declarationsOf } from "../../src/ssoadmin/assignments/targets";
import { AssignmentSet, toGrants } from "../../src/ssoadmin/model/assignment";
import { policyDeclarations, scopes, unresolvedDeclarations } from "../../src/ssoadmin/model/declarations";
import { boundary } from "../../src/ssoadmin/model/policy-kinds";
import { declared, FACTS, outline, SET, type Other } from "./arrange";

/** `a1` is the group `a` in the account `1`. */
const parse = (names = "") =>
  (names.match(/\w\d/g) ?? []).map(([principalId, accountId]) => ({
    principalType: "GROUP" as const,
    principalId: principalId!,
    accountId: accountId!,
  }));

function resource({ wants, args, goal, ...stored }: any) {
  return {
    goal: {
      intent: "present",
      args: { permissionSetArn: SET, ...args },
      unknown: new Map(),
      secret: new Set(),
      ...goal,
    },
    state: Object.fromEntries(
      Object.entries<any>(stored).map(([key, value]) => [key, key === "progress" ? value : toGrants(parse(value))]),
    ),
    targets: {
      ...{ declared: new AssignmentSet(parse(wants)), mayDeclare: () => false, frozen: new Set(), deleted: new Set() },
      ...{ unknown: [], missing: [], ambiguous: [], warnings: [], names: [] },
    } as any,
  };
}

function other(stage: Other[1], given: object): Other {
  const { goal, state, targets } = resource(given);
  return ["other", stage, declarationsOf(goal, state, targets)];
}

const labels = { set: "the set", principal: ({ principalId }: any) => principalId, account: (id: string) => id };

/** `aws` is all that AWS lists, in the accounts 1 and 2. */
function plan({ aws, seen, others = [], ...given }: any) {
  const { goal, state, targets } = resource(given);
  const listed = Object.fromEntries(
    ["1", "2"].map((id) => [id, parse(aws).filter(({ accountId }) => accountId === id)]),
  );
  const view = declared(declarationsOf(goal, state, targets), others, goal.intent === "absent");
  return planAssignments(
    goal,
    state,
    { set: FACTS, targets, labels, listed, unanswered: [], skipped: {}, closed: [], ...seen },
    view,
  );
}

const late: Other = ["late", "announced", unresolvedDeclarations(SET, "AccountAssignment")];
const [adopt, leave] = ["adopt", "leave"].map((verb) => `${verb} the assignment of a in 1`);
const absent = { intent: "absent" };

test.each<[string, object, unknown[]]>([
  ["nothing differs", { wants: "a1", held: "a1", aws: "a1" }, []],
  ["it adds before it removes", { wants: "a2", held: "a1", aws: "a1" }, ["assign a in 2", "remove a in 1"]],
  ["one that was revoked by hand stays so", { wants: "a1", held: "a1" }, []],
  ["until a refresh has noted that", { wants: "a1", doubtful: "a1" }, ["assign a in 1"]],
  ["someone else's is refused", { wants: "a1 a2", aws: "a1" }, ["assign a in 2", "stop"]],
  ["unless it may adopt", { wants: "a1", aws: "a1", goal: { adopt: true } }, [adopt]],
  [
    "or another resource has made it for this one",
    { wants: "a1", aws: "a1", others: [other("holding", { shared: "a1" })] },
    [adopt],
  ],
  [
    "which one that is yet to be reached may have",
    { wants: "a1", aws: "a1", others: [other("announced", { wants: "b2" })] },
    ["wait: offers"],
  ],
  ["a closed account is left out", { wants: "a1 a2", seen: { skipped: { 1: "closed" } } }, ["assign a in 2"]],
  [
    "`maxRemovals` stops it",
    { held: "a1 a2", aws: "a1 a2", args: { maxRemovals: 1 } },
    ["stop", "remove a in 1", "remove a in 2"],
  ],
  [
    "`exclusive` revokes what a refresh found",
    { foreign: "x1", aws: "x1", args: { exclusive: true } },
    ["remove x in 1"],
  ],
  [
    "what another declares is left to it",
    { held: "a1", aws: "a1", others: [other("announced", { wants: "a1" })] },
    [leave],
  ],
  [
    "however that one spells the principal's ID",
    { held: "a1", aws: "a1", others: [other("announced", { wants: "A1 a2" })] },
    [leave],
  ],
  [
    "what another may declare stays",
    { wants: "a2", held: "a1", aws: "a1", others: [late] },
    ["assign a in 2", "wait: unresolved"],
  ],
  [
    "a delete spares what another holds",
    { goal: absent, held: "a1", others: [other("holding", { wants: "a1" })] },
    [leave],
  ],
  [
    "and stops if that one has failed",
    { goal: absent, held: "a1", others: [other("failed", { wants: "a1" })] },
    ["stop"],
  ],
  [
    "nothing is granted after a limit has failed",
    {
      wants: "a1",
      others: [["boundary", "failed", policyDeclarations(SET, boundary, [{ managedPolicyArn: "b" }], false)]],
    },
    ["stop"],
  ],
])("%s", (_, given, expected) => {
  expect(outline(plan(given))).toEqual(expected);
});

test.each<[string, object, string | undefined]>([
  ["waits for its successor", { wants: "b1" }, "assign b in 1"],
  ["or for the one that another resource declares", { others: [other("announced", { wants: "b1" })] }, "assign b in 1"],
  ["but not for one that was revoked by hand", { others: [other("holding", { wants: "b1", held: "b1" })] }, undefined],
  ["nor while a stranger keeps the role", { wants: "b1", aws: "a1 x1" }, undefined],
  [
    "unless that one is leaving too",
    { wants: "b1", aws: "a1 x1", others: [other("holding", { held: "x1" })] },
    "assign b in 1",
  ],
])("the removal of an account's last assignment %s", (_, given, keeper) => {
  const steps = stepsOf(plan({ held: "a1", aws: "a1", ...given }));
  const { after = [] } = steps.find(({ says }) => says === "remove a in 1")!;
  expect(steps.find(({ key }) => key === after[0])?.says).toBe(keeper);
});

test.each([
  ["/audit", ['detach the customer managed policy "audit"', "assign a in 1"]],
  ["/another", ["assign a in 1"]],
])("a broken reference is detached only if the history, with %s, has it", (key, expected) => {
  const progress = { refusals: [{ kind: "missing policy", policy: "/audit", assignment: parse("a1")[0] }] };
  const seen = { limits: { customerManagedPolicyReferences: [{ name: "audit", path: "/" }] } };
  const others = [["history", "announced", [{ scope: scopes.formerReferences(SET), key }]]];
  expect(outline(plan({ wants: "a1", progress, seen, others }))).toEqual(expected);
});

test.each([
  [{ op: "assign" }, undefined, { held: "a1" }],
  [{ op: "assign" }, { mayHaveLanded: true }, { doubtful: "a1" }],
  [{ op: "assign" }, { mayHaveLanded: false }, {}],
  [{ op: "assign", isForOther: true }, undefined, { shared: "a1" }],
])("state after %j and the failure %j is %j", (step, failure, expected) => {
  const results: any = [{ step: { ...step, assignment: parse("a1")[0] }, failure }];
  const { progress, ...state } = recordAssignments(resource({}).goal, {}, { kind: "did", results });
  expect(state).toEqual(resource({ held: "", ...expected }).state);
});

test("a loss in 3,000 accounts shows the first few and a count", () => {
  const lost = Array.from({ length: 3000 }, (_, at) => String(1000 + at));
  const assignments = lost.map((accountId) => ({ ...parse("a1")[0]!, accountId }));
  const sample = `${lost.slice(0, 10).join(", ")}, and 2990 more`;
  expect(accessList(labels, "-", assignments)).toBe(`\n  - a in 3000 accounts: ${sample}`);
  expect(roleNotes(labels, { kept: [], waiting: [], lost, unchecked: [] })[0]!.summary).toContain(
    ` in ${sample}, where`,
  );
});

test("the removal of an account's last assignment waits for another resource to make a secret one", () => {
  const secret = other("announced", { wants: "b1", goal: { secret: new Set(["principals"]) } });
  const waiting = plan({ held: "a1", aws: "a1", others: [secret] });
  expect([outline(waiting), stepsOf(waiting)[0]!.last]).toEqual([["remove a in 1", "wait: successor"], true]);
  expect(outline(plan({ held: "a1", aws: "a1 b1", others: [secret] }))).toEqual(["remove a in 1"]);
});
