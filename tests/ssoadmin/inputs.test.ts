import { UNKNOWN } from "../../src/pulumi/engine-internals/protocol";
import { parseArguments } from "../../src/pulumi/provider/inputs/arguments";
import { resourceTypeOf } from "../../src/pulumi/provider/resource-types";
import { samePolicy } from "../../src/ssoadmin/model/policy-document";
import { allow, READ_ONLY } from "./fixture";

const permissionSetArn = "arn:aws:sso:::permissionSet/ssoins-1234567890abcdef/ps-1234567890abcdef";
const principalId = "f81d4fae-7dec-11d0-a765-00a0c91e6bf6";
const VALID = {
  PermissionSet: {},
  ManagedPolicyAttachment: { permissionSetArn, managedPolicyArn: READ_ONLY },
  CustomerManagedPolicyAttachment: { permissionSetArn, customerManagedPolicyReference: { name: "audit" } },
  PermissionSetInlinePolicy: { permissionSetArn, inlinePolicy: allow("s3:*") },
  PermissionsBoundaryAttachment: { permissionSetArn, permissionsBoundary: { managedPolicyArn: READ_ONLY } },
  AccountAssignment: { permissionSetArn, principalId, principalType: "GROUP", targetId: "111122223333" },
  AccountAssignments: { permissionSetArn, principals: [{ type: "USER", name: "ada" }], accountIds: [] },
};
type Name = keyof typeof VALID;

const parse = (name: Name, args: object) =>
  parseArguments(resourceTypeOf(`ssoadmin:${name}`), { ...VALID[name], ...args });
const problems = (name: Name, args: object) =>
  parse(name, args)
    .problems.map(({ reason }) => reason)
    .join("\n");
const reference = (value: object) => ({ customerManagedPolicyReference: value });
const policies = (count: number) => Array.from({ length: count }, (_, index) => `${READ_ONLY}${index}`);

test.each<[Name, object, string]>([
  ["PermissionSet", { name: "x".repeat(33) }, "it has 33 characters, and AWS allows 32"],
  ["PermissionSet", { name: "My team" }, '`name` is "My team": a name may hold only letters'],
  [
    "PermissionSet",
    { sessionDuration: "8h" },
    '`sessionDuration` is "8h": AWS takes only an ISO 8601 duration. Write "PT8H".',
  ],
  ["PermissionSet", { sessionDuration: "90 minutes" }, 'Write "PT1H30M"'],
  ["PermissionSet", { sessionDuration: "pt8h" }, 'Write "PT8H"'],
  ["PermissionSet", { sessionDuration: "3600" }, 'Write "PT1H"'],
  ["PermissionSet", { sessionDuration: 8 }, 'such as "PT8H"'],
  ["PermissionSet", { sessionDuration: "PT13H" }, "from 1 to 12 hours"],
  ["PermissionSet", { sessionDuration: "PT59M" }, "from 1 to 12 hours"],
  ["PermissionSet", { description: "Ops’ “admin” – prod" }, `Write "Ops' \\"admin\\" - prod".`],
  ["PermissionSet", { description: "Ship it 🚀" }, "It has U+1F680"],
  ["PermissionSet", { description: "" }, "Leave it out instead"],
  ["PermissionSet", { description: "x".repeat(701) }, "AWS allows 700"],
  ["PermissionSet", { relayState: "https://a.example/<b>" }, "U+003C"],
  ["PermissionSet", { tags: { "aws:team": "a" } }, "`tags.aws:team`: keys that start with `aws:` belong to AWS"],
  ["PermissionSet", { tags: { team: "a,b" } }, '`tags.team` is "a,b"'],
  ["PermissionSet", { instanceArn: "ssoins-1234567890abcdef" }, "it looks like arn:aws:sso:::instance/"],
  ["PermissionSet", { region: "US East" }, "a region looks like us-east-1"],
  ["PermissionSet", { sesionDuration: "PT1H" }, "`sesionDuration` is not an argument of this resource"],
  ["PermissionSet", { managedPolicyArns: policies(26) }, "at most 25"],
  [
    "PermissionSet",
    { managedPolicyArns: policies(25), customerManagedPolicyReferences: [{ name: "a" }] },
    "There are 26",
  ],
  ["PermissionSet", { managedPolicyArns: [UNKNOWN, "ViewOnlyAccess"] }, '`managedPolicyArns[1]` is "ViewOnlyAccess"'],
  [
    "ManagedPolicyAttachment",
    { managedPolicyArn: "arn:aws:iam::111122223333:policy/team/audit" },
    '{ name: "audit", path: "/team/" }',
  ],
  ["ManagedPolicyAttachment", { managedPolicyArn: "PowerUserAccess" }, "arn:aws:iam::aws:policy/PowerUserAccess"],
  ["ManagedPolicyAttachment", { managedPolicyArn: `${READ_ONLY}\n` }, "remove the whitespace"],
  ["ManagedPolicyAttachment", { managedPolicyArn: undefined }, "`managedPolicyArn` is required"],
  ["ManagedPolicyAttachment", { permissionSetArn: `${permissionSetArn},arn:aws:sso:::instance/x` }, "Use its `arn`"],
  ["ManagedPolicyAttachment", { instanceArn: "arn:aws:sso:::instance/ssoins-0000000000000000" }, "not the instance"],
  [
    "CustomerManagedPolicyAttachment",
    reference({ name: "arn:aws:iam::111122223333:policy/audit" }),
    'Write { name: "audit" }',
  ],
  ["CustomerManagedPolicyAttachment", reference({ name: "team/audit" }), 'Write { name: "audit", path: "/team/" }'],
  ["CustomerManagedPolicyAttachment", reference({ name: READ_ONLY }), "use managedPolicyArn"],
  ["CustomerManagedPolicyAttachment", reference({ name: "audit", path: "team" }), 'Write "/team/"'],
  [
    "CustomerManagedPolicyAttachment",
    reference({ name: UNKNOWN, arn: "x" }),
    "`customerManagedPolicyReference.arn` is not an argument",
  ],
  ["PermissionsBoundaryAttachment", { permissionsBoundary: {} }, "give exactly one"],
  [
    "PermissionSetInlinePolicy",
    { inlinePolicy: '{\r\n  "Statement": [\r\n    {"Effect": "Allow",}\r\n]}' },
    "at line 3, column 24",
  ],
  [
    "PermissionSetInlinePolicy",
    { inlinePolicy: '{"Statement": [] // none\n}' },
    "invalid comment token at line 1, column 18",
  ],
  ["PermissionSetInlinePolicy", { inlinePolicy: "" }, "value expected at line 1, column 1"],
  [
    "PermissionSetInlinePolicy",
    { inlinePolicy: '{"Statement": {"Effect": "Deny",\n"Effect": "Allow"}}' },
    "line 2, column 1 is in its object twice",
  ],
  ["PermissionSetInlinePolicy", { inlinePolicy: "{“Statement”: []}" }, "Use straight quotes"],
  [
    "PermissionSetInlinePolicy",
    { inlinePolicy: Buffer.from(allow("*"), "utf16le").toString() },
    "Save the file as UTF-8",
  ],
  ["PermissionSetInlinePolicy", { inlinePolicy: JSON.stringify(allow("*")) }, "JSON.stringify twice"],
  [
    "PermissionSetInlinePolicy",
    { inlinePolicy: { Statement: [{ Effect: "allow" }] } },
    "statement 1 needs an `Effect`",
  ],
  [
    "PermissionSetInlinePolicy",
    { inlinePolicy: allow("s".repeat(10_200)) },
    "bytes besides whitespace, and AWS allows 10240",
  ],
  [
    "PermissionSetInlinePolicy",
    { inlinePolicy: { Statement: { Effect: "Deny", Actions: "*" } } },
    "has a key other than Sid",
  ],
  [
    "PermissionSetInlinePolicy",
    { inlinePolicy: { ...JSON.parse(allow("*")), Version: "17.10.2012" } },
    'must be "2012-10-17"',
  ],
  ["PermissionSetInlinePolicy", { inlinePolicy: { ...JSON.parse(allow("*")), Comment: "x" } }, "has no keys but"],
  ["AccountAssignment", { targetId: "1111-2222-3333" }, 'Write "111122223333"'],
  ["AccountAssignment", { targetId: 11122223333 }, "Put it in quotes"],
  ["AccountAssignment", { principalId: "Developers" }, "ends in a UUID"],
  ["AccountAssignment", { principalType: "group" }, 'it must be "GROUP" or "USER"'],
  ["AccountAssignment", { targetType: "AWS_OU" }, "use AccountAssignments"],
  [
    "AccountAssignments",
    { principals: [{ type: "USER", name: "ada", id: principalId }] },
    "exactly one of `id` and `name`",
  ],
  ["AccountAssignments", { organizationalUnitIds: ["Production"] }, "not a name or an ARN"],
  ["AccountAssignments", { accountIds: undefined }, "Give at least one of `accountIds`"],
  ["AccountAssignments", { maxRemovals: -1 }, "0 or more"],
])("%s says what is wrong with case %#", (name, args, message) => {
  expect(problems(name, args)).toContain(message);
});

test.each<[Name, object]>([
  [
    "PermissionSet",
    { managedPolicyArns: policies(25), sessionDuration: "PT12H", description: "Grüße", relayState: null },
  ],
  ["PermissionSet", { name: UNKNOWN, inlinePolicy: { Statement: [{ Effect: UNKNOWN }] }, tags: { a: UNKNOWN, n: 1 } }],
  ["ManagedPolicyAttachment", { permissionSetArn: UNKNOWN, managedPolicyArn: "arn:aws-us-gov:iam::aws:policy/a/b" }],
  ["AccountAssignments", { accountIds: undefined, organizationalUnitIds: UNKNOWN, principals: [UNKNOWN] }],
])("%s accepts case %#", (name, args) => {
  expect(problems(name, args)).toBe("");
});

describe("a policy document", () => {
  const clean = allow("s3:*");
  const pretty = JSON.stringify(JSON.parse(clean), undefined, "\t");
  const checked = (inlinePolicy: unknown) => parse("PermissionSetInlinePolicy", { inlinePolicy }).args.inlinePolicy;

  test.each([
    `\uFEFF${pretty}`,
    `${pretty.replaceAll("\n", "\r\n")}\r\n`,
    `\n${" ".repeat(40_000)}${clean}`,
    JSON.parse(clean),
  ])("is the same however it was saved (%#)", (saved) => expect(checked(saved)).toBe(clean));

  test("keeps long numbers, escapes and spaces inside strings", () => {
    const text = '{"Statement":{"Effect":"Deny","Sid":"a  \\u00e9","Condition":{"N":12345678901234567890}}}';
    expect(checked(text)).toBe(text);
  });

  test("is never quoted in an error", () => {
    expect(problems("PermissionSetInlinePolicy", { inlinePolicy: '{"hunter2": oops}' })).not.toMatch(/hunter2|oops/);
  });

  const of = (...Statement: object[]) => JSON.stringify({ Statement });
  test.each([
    [of({ Action: ["a", "b"] }, { Action: "c" }), of({ Action: ["c"] }, { Action: ["b", "a"] }), true],
    [of({ Condition: { Bool: { k: true } } }), of({ Condition: { Bool: { k: "true" } } }), true],
    [of({ Action: "a" }), of({ NotAction: "a" }), false],
    [of({ Action: ["a", "b"] }), of({ Action: "a,b" }), false],
    [
      of({ Action: "a", Resource: "x" }, { Action: "b", Resource: "y" }),
      of({ Action: "a", Resource: "y" }, { Action: "b", Resource: "x" }),
      false,
    ],
  ])("%s and %s mean the same: %s", (a, b, expected) => expect(samePolicy(a, b)).toBe(expected));
});
