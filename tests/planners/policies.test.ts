import { UNRESOLVED } from "../../src/reconcile/declarations";
import { stepsOf } from "../../src/reconcile/plan";
import { policyDeclarations, scopes, unresolvedDeclarations } from "../../src/ssoadmin/model/declarations";
import { boundary, customer, inline, managed } from "../../src/ssoadmin/model/policy-kinds";
import { planPolicies } from "../../src/ssoadmin/policies/plan";
import { recordPolicies } from "../../src/ssoadmin/policies/state";
import { declared, FACTS, outline, SET, type Other } from "./arrange";

const PROVISION = "bring every account of the set up to date";
const [attach, detach] = ["attach", "detach"].map(
  (verb) => (arn: string) => `${verb} the managed policy ${arn}`,
) as any;

const part = (given: object) => ({
  kind: managed,
  wanted: [],
  dropped: [],
  isExclusive: true,
  action: "change",
  isSecret: false,
  ...given,
});
const goalOf = (given: object): any => ({
  ...{ setArn: SET, always: false, isChanging: false, isCreate: false, manner: "lenient" },
  ...{ heal: true, ignoreAccountIds: [], parts: [], ...given },
});

function plan({ goal = {}, state = {}, seen = {}, own = [], others = [] }: any) {
  return planPolicies(goalOf(goal), state, { set: FACTS, stale: [], live: {}, ...seen }, declared(own, others));
}

const holding = (arn: string): Other => ["other", "holding", policyDeclarations(SET, managed, [arn], false)];
const late: Other = ["late", "announced", unresolvedDeclarations(SET, "ManagedPolicyAttachment")];

test.each<[string, object, string[], Other[], string[]]>([
  ["nothing differs", { wanted: ["a"], recorded: ["a"] }, ["a"], [], []],
  [
    "a policy is swapped",
    { wanted: ["b"], recorded: ["a"], dropped: ["a"] },
    ["a"],
    [],
    [attach("b"), detach("a"), PROVISION],
  ],
  [
    "a read may be stale",
    { wanted: ["b"], recorded: ["a"], dropped: ["a"] },
    ["b"],
    [],
    [`(${attach("b")})`, `(${detach("a")})`, PROVISION],
  ],
  ["a change leaves edits by hand", { wanted: ["a"], recorded: ["a"] }, ["x"], [], []],
  [
    "enforcing undoes them",
    { wanted: ["a"], recorded: ["a"], action: "enforce" },
    ["x"],
    [],
    [attach("a"), detach("x"), PROVISION],
  ],
  ["an attachment minds its own", { wanted: ["a"], action: "enforce", isExclusive: false }, ["a", "x"], [], []],
  ["another resource declares it", { dropped: ["a"], isExclusive: false }, ["a"], [holding("a")], []],
  ["another resource may declare it", { dropped: ["a"], isExclusive: false }, ["a"], [late], ["wait: unresolved"]],
])("%s", (_, given, live, others, expected) => {
  expect(
    outline(plan({ goal: { parts: [part(given)] }, seen: { live: { managedPolicyArns: live } }, others })),
  ).toEqual(expected);
});

test("limits go on first and come off last", () => {
  const deny = JSON.stringify({ Statement: [{ Effect: "Deny", Action: "*" }] });
  const policies = [
    [managed, "a"],
    [inline, deny],
    [boundary, { managedPolicyArn: "b" }],
  ] as any[];
  const order = (parts: object[]) =>
    stepsOf(plan({ goal: { parts } })).map(({ step, after }: any) => [step.field, after?.length]);
  const fields = ["permissionsBoundary", "inlinePolicy", "managedPolicyArns"];
  const inTurn = (names: string[]) => [...names.map((name, at) => [name, at]), [undefined, undefined]];
  expect(order(policies.map(([kind, policy]) => part({ kind, wanted: [policy], recorded: [] })))).toEqual(
    inTurn(fields),
  );
  const leaving = policies.map(([kind, policy]) => part({ kind, recorded: [policy], dropped: [kind.keyOf(policy)] }));
  expect(order(leaving)).toEqual(inTurn(fields.toReversed()));
});

test.each<[string, object, object, object, string[]]>([
  ["a stale account is healed", {}, {}, { stale: ["1"] }, [PROVISION]],
  ["unless healing is off", { heal: false }, {}, { stale: ["1"] }, []],
  ["an owed provisioning needs no stale account", {}, { owed: "change" }, {}, [PROVISION]],
  ["nor does an account that is no longer ignored", {}, { ignored: ["1"] }, {}, [PROVISION]],
  ["a create provisions once", { always: true }, { progress: { attempt: { edits: 0 } } }, {}, []],
])("%s", (_, goal, state, seen, expected) => {
  expect(outline(plan({ goal, state, seen }))).toEqual(expected);
});

describe("after a provisioning has failed over a missing policy", () => {
  const reference = { name: "audit", path: "/" };
  const failure = { message: "failed", refusals: [{ kind: "missing policy", policy: "/audit" }] };
  const declaring = (stage: Other[1], name = "audit"): Other => [
    name,
    stage,
    policyDeclarations(SET, customer, [{ name, path: "/" }], false),
  ];
  const history = (key: string, value: unknown = false): Other => [
    "history",
    "announced",
    [{ scope: scopes.formerReferences(SET), key, value }],
  ];
  const list: Other = ["list", "announced", policyDeclarations(SET, customer, [], true)];
  const [FAIL, WARN] = [[PROVISION], ["leave the verdict to another resource"]];
  const DETACH = [PROVISION, 'detach the customer managed policy "audit"'];

  test.each<[string, object, object, Other[], string[]]>([
    ["a declared reference fails the run", {}, {}, [declaring("holding")], FAIL],
    ["one that is yet to be reached is its resource's", {}, {}, [declaring("announced")], WARN],
    ["but not beside a change of this one's own", {}, { owed: "change" }, [declaring("announced")], FAIL],
    ["a dropped one is detached", {}, { owed: "change" }, [history("/audit")], DETACH],
    [
      "but not before its successor is on",
      {},
      { owed: "change" },
      [history("/audit"), declaring("planned", "next")],
      WARN,
    ],
    ["nor if it left with its exclusive list", {}, { owed: "change" }, [history("/audit", true)], FAIL],
    ["nor on a guess", {}, { owed: "change" }, [history(UNRESOLVED, "late")], WARN],
    ["a foreign one fails the run", {}, {}, [], FAIL],
    ["unless a list is yet to be reached", {}, {}, [list], WARN],
    ["which a change of this one's own fails before, naming it", {}, { owed: "change" }, [list], [...FAIL, "stop"]],
    ["which a delete does not wait for", { manner: "delete" }, {}, [list], FAIL],
    ["nor does `Provisioning`", { manner: "strict" }, {}, [list], FAIL],
  ])("%s", (_, goal, stored, others, expected) => {
    const state = { owed: "repeat", ...stored, progress: { attempt: { failure } } };
    const seen = { stale: undefined, limits: { customerManagedPolicyReferences: [reference] } };
    expect(outline(plan({ goal, state, seen, others }))).toEqual(expected);
  });
});

test("an edit leaves a provisioning owed until one has succeeded", () => {
  const did = (state: object, step: object, outcome?: object) =>
    recordPolicies(goalOf({}), Object.freeze(state), { kind: "did", results: [{ step, outcome } as any] });
  const edited = did({}, { op: "detach", field: "managedPolicyArns", key: "a" });
  expect(edited).toMatchObject({ owed: "change", revoking: ["the managed policy a"] });
  expect(did(edited, { op: "provision" }, { edits: 1, sentAt: 7 })).toMatchObject({
    owed: undefined,
    revoking: undefined,
    deliveredAt: 7,
  });
});
