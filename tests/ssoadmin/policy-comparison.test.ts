import { comparePolicies, directionOf, grantsAdmin } from "../../src/ssoadmin/model/policy-comparison";
import { ADMIN, READ_ONLY } from "./fixture";

const policy = (...Statement: object[]) => JSON.stringify({ Version: "2012-10-17", Statement });
const allow = (Action: string | string[], rest = {}) => ({ Effect: "Allow", Action, Resource: "*", ...rest });
const deny = (Action: string | string[], rest = {}) => ({ ...allow(Action, rest), Effect: "Deny" });
const allBut = (NotAction: string[], Effect = "Allow") => ({ Effect, NotAction, Resource: "*" });
const from = (operator: string, ...ranges: string[]) => ({ Condition: { [operator]: { "aws:SourceIp": ranges } } });
const on = (Resource: string) => ({ Resource });

test.each<[string, object[], object[], string | undefined, string]>([
  [
    "a resource widens while an action goes",
    [allow("iam:PassRole", on("arn:aws:iam::*:role/app-*")), allow("s3:GetObject")],
    [allow("iam:PassRole")],
    "wider",
    "allows iam:PassRole on *; no longer allows s3:GetObject on *",
  ],
  [
    "a condition goes while an action comes",
    [allow("secretsmanager:GetSecretValue", from("IpAddress", "a"))],
    [allow(["secretsmanager:GetSecretValue", "s3:GetObject"])],
    "wider",
    "allows secretsmanager:GetSecretValue on * without the condition on aws:SourceIp; allows s3:GetObject on *",
  ],
  [
    "a wildcard narrows",
    [allow("ecs:*")],
    [allow(["ecs:Describe*", "ecs:List*"])],
    "narrower",
    "allows less of ecs:* on *",
  ],
  ["a wildcard widens", [allow("ecs:List?asks")], [allow("ecs:List*")], "wider", "allows ecs:List* on *"],
  [
    "statements are regrouped",
    [allow(["s3:Get*", "s3:List*"])],
    [allow("S3:list*"), allow("s3:Get*"), allow("s3:GetObject")],
    undefined,
    "",
  ],
  [
    "a resource changes its case",
    [allow("s3:*", on("arn:aws:s3:::b/Key"))],
    [allow("s3:*", on("arn:aws:s3:::b/key"))],
    "wider",
    "allows s3:* on arn:aws:s3:::b/key; no longer allows s3:* on arn:aws:s3:::b/Key",
  ],
  ["a Deny goes", [allow("s3:*"), deny("s3:Delete*")], [allow("s3:*")], "wider", "no longer denies s3:Delete* on *"],
  ["a Deny comes", [allow("s3:*")], [allow("s3:*"), deny("s3:Delete*")], "narrower", "denies s3:Delete* on *"],
  [
    "a Deny gets a condition",
    [deny("s3:*")],
    [deny("s3:*", from("IpAddress", "a"))],
    "wider",
    "denies less of s3:* on *",
  ],
  [
    "a condition comes",
    [allow("s3:*")],
    [allow("s3:*", from("IpAddress", "a"))],
    "narrower",
    "allows less of s3:* on *",
  ],
])("%s", (_, was, is, direction, said) => {
  const effects = comparePolicies(policy(...was), policy(...is));
  expect([directionOf(effects), effects.map(({ says }) => says).join("; ")]).toEqual([direction, said]);
});

test.each<[string, object, object, string]>([
  ["a value is added", allow("s3:*", from("IpAddress", "a")), allow("s3:*", from("IpAddress", "a", "b")), "wider"],
  [
    "a negated test gets a value",
    allow("s3:*", from("NotIpAddress", "a")),
    allow("s3:*", from("NotIpAddress", "a", "b")),
    "narrower",
  ],
  ["a value is swapped", allow("s3:*", from("IpAddress", "a")), allow("s3:*", from("IpAddress", "b")), "cannot tell"],
  [
    "the operator changes",
    allow("s3:*", from("IpAddress", "a")),
    allow("s3:*", from("IpAddressIfExists", "a")),
    "cannot tell",
  ],
  ["an exception is added", allBut(["iam:*"]), allBut(["iam:*", "s3:*"]), "narrower"],
  ["an exception goes", allBut(["iam:*", "s3:*"]), allBut(["iam:*"]), "wider"],
  ["an exception is swapped", allBut(["iam:*"]), allBut(["s3:*"]), "cannot tell"],
  ["a Deny gets an exception", allBut(["iam:*"], "Deny"), allBut(["iam:*", "s3:*"], "Deny"), "wider"],
  ["exceptions become a list outside them", allBut(["iam:*"]), allow("s3:*"), "narrower"],
  ["exceptions become a list among them", allBut(["iam:Pass*"]), allow("iam:*"), "cannot tell"],
  ["a `?` becomes a variable", allow("s3:*", on("b/?")), allow("s3:*", on("b/${aws:username}")), "wider"],
  ["a `*` inside a segment meets a colon", allow("s3:*", on("arn:a*z")), allow("s3:*", on("arn:a:z")), "wider"],
])("%s", (_, was, is, direction) => {
  expect(directionOf(comparePolicies(policy(was), policy(is)))).toBe(direction);
});

test("one of two tests of a key that goes is a condition that goes", () => {
  const [start, end] = [{ "aws:CurrentTime": "2027-01-01" }, { "aws:CurrentTime": "2027-02-01" }];
  const was = policy(allow("s3:*", { Condition: { DateGreaterThan: start, DateLessThan: end } }));
  const is = policy(allow("s3:*", { Condition: { DateGreaterThan: start } }));
  expect(comparePolicies(was, is)).toMatchObject([{ direction: "wider", danger: "limit" }]);
});

test("no change that allows a new request is called narrower, or the same", () => {
  const patterns = ["*", "a*", "*b", "a?", "ab", "a*b", "b"];
  const requests = ["a", "b", "ab", "aa", "bb", "acb", "c"];
  const statements = patterns.flatMap((each) => [allow(each), deny(each), allBut([each]), allBut([each], "Deny")]);
  const policies = statements.flatMap((each) => [[each], [allow("a*"), each]]) as any[][];
  const applies = ({ Action, NotAction }: any, request: string) =>
    new RegExp(`^${(Action ?? NotAction[0]).replace("*", ".*").replace("?", ".")}$`).test(request) === !!Action;
  const allows = (given: any[], request: string) => {
    const effects = given.filter((each) => applies(each, request)).map(({ Effect }) => Effect);
    return effects.includes("Allow") && !effects.includes("Deny");
  };
  const wider = policies
    .flatMap((was) => policies.map((is) => [was, is] as const))
    .filter(([was, is]) => requests.some((each) => allows(is, each) && !allows(was, each)));
  const verdicts = wider.map(([was, is]) => directionOf(comparePolicies(policy(...was), policy(...is))));
  expect(new Set(verdicts)).toEqual(new Set(["wider", "cannot tell"]));
});

test.each([
  [ADMIN, true],
  [READ_ONLY, false],
  [`${ADMIN}-Amplify`, false],
  [policy(allow(["s3:*", "*"], from("IpAddress", "a"))), true],
  [policy(allow("*:*")), true],
  [policy(allBut(["s3:*"])), true],
  [policy(allBut(["iam:*"])), false],
  [policy(allow("*", on("arn:aws:s3:::b"))), false],
  [policy(deny("*")), false],
])("grantsAdmin(%s) is %s", (given, expected) => {
  expect(grantsAdmin(given)).toBe(expected);
});
