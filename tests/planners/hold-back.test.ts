import { policyDeclarations, theProvisioning, theSet } from "../../src/ssoadmin/model/declarations";
import { boundary, customer, inline, managed } from "../../src/ssoadmin/model/policy-kinds";
import { entryOf, recordDeclaration } from "../../src/ssoadmin/model/policy-record";
import { planPolicies } from "../../src/ssoadmin/policies/plan";
import { declared, FACTS, outline, SET, type Other } from "./arrange";

const PROVISION = "bring every account of the set up to date";
const WAIT = "wait: hand edits";
const EMPTY = { managedPolicyArns: [], customerManagedPolicyReferences: [], inlinePolicy: [], permissionsBoundary: [] };
const guard = { name: "guard", path: "/" };
const limit = { managedPolicyArn: "limit" };
const [GUARD, LIMIT] = [entryOf(customer, guard), entryOf(boundary, limit)];
const document = (Effect: string) => JSON.stringify({ Statement: [{ Effect, Action: "*", Resource: "*" }] });

const guarding = (stage: Other[1]): Other => ["guard", stage, policyDeclarations(SET, customer, [guard], false)];
const bounding = (stage: Other[1]): Other => ["limit", stage, policyDeclarations(SET, boundary, [limit], false)];

/** The plan for a set with a stale account, of a resource that has these parts. */
function plan({ carried = {}, record = {}, others = [], own = [], parts = [], state = {}, manner = "lenient" }: any) {
  const goal = { setArn: SET, always: false, isChanging: false, isCreate: false, heal: true, ignoreAccountIds: [] };
  const history: Other[] = record ? [["history", "announced", [recordDeclaration(SET, { seen: [], ...record })]]] : [];
  const seen = { set: FACTS, stale: ["1"], live: {}, carried: { ...EMPTY, ...carried } };
  return outline(planPolicies({ ...goal, manner, parts }, state, seen, declared(own, [...history, ...others])));
}

const gained = { carried: { managedPolicyArns: ["x"] } };

test.each<[string, object, string[]]>([
  ["a set that matches the record is healed", {}, [PROVISION]],
  ["a policy outside the record stops that", gained, ["stop"]],
  ["unless it was there when all were current", { ...gained, record: { seen: [entryOf(managed, "x")] } }, [PROVISION]],
  ["or the program had it lately", { ...gained, record: { declared: [entryOf(managed, "x")] } }, [PROVISION]],
  ["or there is no record", { ...gained, record: false }, [PROVISION]],
  ["or the program pushes the set", { ...gained, others: [["p", "announced", [theProvisioning(SET)]]] }, [PROVISION]],
  ["a delete goes on", { ...gained, manner: "delete" }, [PROVISION]],
  ["unless the set has stopped", { ...gained, manner: "delete", others: [["set", "failed", [theSet(SET)]]] }, ["stop"]],
  ["a lost limit that nobody declares stops it", { record: { seen: [GUARD] } }, ["stop"]],
  ["one whose resource has failed does too", { others: [guarding("failed")] }, ["stop"]],
  [
    "one whose resource is yet to come is left to that",
    { record: { seen: [GUARD] }, others: [guarding("announced")] },
    [],
  ],
])("%s", (_, given, expected) => {
  expect(plan(given)).toEqual(expected);
});

describe("a resource that has a change of its own to provision", () => {
  const state = { owed: "change" };

  test.each<[string, object, Other, string[]]>([
    ["waits for a lost limit", { seen: [GUARD] }, guarding("announced"), [WAIT]],
    ["and for one that may have been attached", { expected: [GUARD] }, guarding("announced"), [WAIT]],
    ["even if its resource is new", { expected: [GUARD] }, guarding("planned"), [WAIT]],
    ["but not for one that never was", {}, guarding("planned"), [PROVISION]],
  ])("%s", (_, record, other, expected) => {
    expect(plan({ state, record, others: [other] })).toEqual(expected);
  });

  test("stops at once if it is the set, which the limit's resource waits for", () => {
    expect(plan({ state, own: [theSet(SET)], record: { seen: [GUARD] }, others: [guarding("announced")] })).toEqual([
      "stop",
    ]);
  });

  test.each([
    ["a `Deny` goes first, and so expects no other limit yet", "Deny", [PROVISION]],
    ["any other inline policy does not", "Allow", [WAIT]],
  ])("%s", (_, effect, expected) => {
    const policies = [document(effect)];
    const parts = [{ kind: inline, wanted: policies, recorded: policies, dropped: [], action: "keep" }];
    const given = { state, parts, carried: { inlinePolicy: policies }, record: { expected: [LIMIT] } };
    expect(plan({ ...given, others: [bounding("holding")] })).toEqual(expected);
  });
});
