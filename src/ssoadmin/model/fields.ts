import { z } from "zod";
import type { Problem } from "../../reconcile/schema";
import { issueOf, type Complaint } from "../../reconcile/explain";
import { parseDuration } from "../../reconcile/time/duration";
import { ARN, instanceOf, PATTERN, type OnSet } from "./arns";
import { codePoint, readPolicy } from "./policy-document";
import { durationProblem } from "./session-duration";

/* The arguments of the Identity Center resources, with AWS's limits. A message follows "`name` is <value>: ". */

/** A string that is valid unless `problemWith` says what is wrong. */
function text(problemWith: (value: string) => Complaint | undefined, notAString?: string): z.ZodString {
  return z.string(notAString).superRefine((value, context) => {
    const complaint = problemWith(value);
    if (complaint) context.addIssue(issueOf(complaint));
  });
}

function matching(pattern: string, expected: Complaint): (value: string) => Complaint | undefined {
  const whole = new RegExp(`^(?:${pattern})$`);
  return (value) => {
    if (whole.test(value)) return undefined;
    return whole.test(value.trim()) ? "remove the whitespace around it." : expected;
  };
}

function sized(value: string, most: number): string | undefined {
  if (value === "") return "it cannot be empty. Leave it out instead.";
  return value.length > most ? `it has ${value.length} characters, and AWS allows ${most}.` : undefined;
}

const NAME_CHARACTERS = "letters, digits and _ + = , . @ -";
export const instanceArn = text(
  matching(ARN.instance, "it looks like arn:aws:sso:::instance/ssoins-1234567890abcdef."),
);

const setArnProblem = matching(
  ARN.set,
  "it looks like arn:aws:sso:::permissionSet/ssoins-1234567890abcdef/ps-1234567890abcdef.",
);
const permissionSetArn = text((value) =>
  new RegExp(`^${ARN.set},`).test(value) ? "that is the set's `id`. Use its `arn`." : setArnProblem(value),
);

export const setName = text(
  (value) => sized(value, 32) ?? matching("[\\w+=,.@-]+", `a name may hold only ${NAME_CHARACTERS}`)(value),
);

const LOOK_ALIKES: [RegExp, string][] = [
  [/[‘’‚′]/g, "'"],
  [/[“”„″]/g, '"'],
  [/[‐-―−]/g, "-"],
  [/…/g, "..."],
  [/[\u00A0\u2000-\u200A\u202F]/g, " "],
  [/[\u200B\uFEFF]/g, ""],
];
const NOT_IN_DESCRIPTIONS = /[^\t\n\r\u0020-\u007E\u00A1-\u00FF]/u;

export const description = text((value) => {
  const [odd] = NOT_IN_DESCRIPTIONS.exec(value) ?? [];
  if (!odd) return sized(value, 700);
  const plain = LOOK_ALIKES.reduce((result, [fancy, simple]) => result.replace(fancy, simple), value);
  const fix = NOT_IN_DESCRIPTIONS.test(plain) ? "" : ` Write ${JSON.stringify(plain)}.`;
  return { rule: "AWS allows only Latin-1 characters.", quoting: `It has ${codePoint(odd)}.${fix}` };
});

export const relayState = text((value) => {
  const [odd] = /[^a-zA-Z0-9 |&$@#\\/%?=~\-_'"!:,.;*+[\](){}]/u.exec(value) ?? [];
  if (!odd) return sized(value, 240);
  return { rule: "percent-encode the characters that AWS does not allow in it.", quoting: `It has ${codePoint(odd)}.` };
});

export const sessionDuration = text(durationProblem, 'AWS takes only an ISO 8601 duration, such as "PT8H".');

const CUSTOMER_POLICY_ARN = /^arn:[\w-]+:iam::\d{12}:policy(\/(?:.*\/)?)([^/]+)$/;

/** How to write a reference to the customer managed policy that the value names by its ARN or with its path. */
function asReference(value: string): string | undefined {
  const [, path, name] = CUSTOMER_POLICY_ARN.exec(value) ?? /^\/?([^:]*\/)([^/]+)$/.exec(value) ?? [];
  const rooted = path?.replace(/^\/?/, "/");
  return name && (rooted === "/" ? `{ name: "${name}" }` : `{ name: "${name}", path: "${rooted}" }`);
}

export const managedPolicyArn = text((value) => {
  if (CUSTOMER_POLICY_ARN.test(value)) {
    const rule = "that is a customer managed policy, which is given as a customerManagedPolicyReference.";
    return { rule, quoting: `Write ${asReference(value)}.` };
  }
  const rule = "an AWS managed policy's ARN looks like arn:aws:iam::aws:policy/ReadOnlyAccess.";
  const quoting = /^\w+$/.test(value) ? `Try "arn:aws:iam::aws:policy/${value}".` : undefined;
  return sized(value, 2048) ?? matching(ARN.managedPolicy, { rule, quoting })(value);
});

export const policyReference = z.strictObject({
  name: text((value) => {
    if (new RegExp(`^${ARN.managedPolicy}$`).test(value)) return "that is an AWS managed policy: use managedPolicyArn.";
    if (asReference(value))
      return { rule: "a reference is a name and a path.", quoting: `Write ${asReference(value)}.` };
    return sized(value, 128) ?? matching(PATTERN.policyName, `a name may hold only ${NAME_CHARACTERS}`)(value);
  }),
  path: text((value) => {
    const slashed = `/${value}/`.replace(/\/+/g, "/");
    const fix = new RegExp(`^${PATTERN.policyPath}$`).test(slashed)
      ? { rule: "a path starts and ends with a slash.", quoting: `Write "${slashed}".` }
      : `a path starts and ends with a slash, and holds only ${NAME_CHARACTERS}`;
    return sized(value, 512) ?? matching(PATTERN.policyPath, fix)(value);
  }).default("/"),
});

const MOST_POLICIES = 25;
const tooMany = `a permission set holds at most ${MOST_POLICIES} managed policies, AWS's and the customer's together.`;
export const managedPolicyArns = z.array(managedPolicyArn).max(MOST_POLICIES, tooMany);
export const policyReferences = z.array(policyReference).max(MOST_POLICIES, tooMany);

export function policyCountProblems(...lists: (unknown[] | undefined)[]): Problem[] {
  const count = lists.flatMap((list) => list ?? []).length;
  return count > MOST_POLICIES ? [{ argument: "managedPolicyArns", reason: `There are ${count}, but ${tooMany}` }] : [];
}

export const inlinePolicy = z
  .union(
    [z.string(), z.record(z.string(), z.unknown())],
    "it must be a policy document, as a JSON string or an object.",
  )
  .transform((given, context) => {
    const reading = readPolicy(given);
    if ("policy" in reading) return reading.policy;
    context.addIssue(issueOf(reading.problem, { quote: false }));
    return z.NEVER;
  });

export const permissionsBoundary = z
  .strictObject({
    managedPolicyArn: managedPolicyArn.optional(),
    customerManagedPolicyReference: policyReference.optional(),
  })
  .refine(
    (boundary) => !boundary.managedPolicyArn !== !boundary.customerManagedPolicyReference,
    "give exactly one of managedPolicyArn and customerManagedPolicyReference.",
  );

export const accountId = text((value) => {
  if (/^\d{12}$/.test(value)) return undefined;
  const digits = value.replace(/[\s-]/g, "");
  const rule = `an account ID has 12 digits.${/^\d{9,11}$/.test(value) ? " Is a leading 0 lost?" : ""}`;
  return { rule, quoting: /^\d{12}$/.test(digits) ? `Write "${digits}".` : undefined };
}, "an account ID is a string of 12 digits. Put it in quotes, or it loses its leading zeros.");

export const principalId = text(
  matching(PATTERN.principalId, "it must be the user's or group's ID in the identity store, which ends in a UUID."),
);

export const principalType = z.enum(["GROUP", "USER"], 'it must be "GROUP" or "USER".');

export const parentId = text(
  matching(
    "r-[0-9a-z]{4,32}|ou-[0-9a-z]{4,32}-[a-z0-9]{8,32}",
    "it must be the ID of an OU (ou-ab12-cd34ef56) or of the root (r-ab12), not a name or an ARN.",
  ),
);

const timeout = text((value) => (parseDuration(value) ? undefined : "it must be a duration such as 20m.")).optional();
export const timeouts = z.strictObject({ create: timeout, update: timeout });

/** The arguments that tie a resource to its set. */
export const onSet = { permissionSetArn, instanceArn: instanceArn.optional() };

export function instanceProblems({ permissionSetArn, instanceArn }: Partial<OnSet>): Problem[] {
  if (!permissionSetArn || !instanceArn || instanceArn === instanceOf(permissionSetArn)) return [];
  const reason = "`instanceArn` is not the instance that `permissionSetArn` names. It can be left out.";
  return [{ argument: "instanceArn", reason }];
}
