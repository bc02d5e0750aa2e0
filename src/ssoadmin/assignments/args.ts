import { z } from "zod";
import type { PrincipalType } from "../../identitystore/principals";
import type { AccountSelectors } from "../../organizations/selection";
import { isContainer, type Problem } from "../../reconcile/schema";
import type { OnSet } from "../model/arns";
import * as fields from "../model/fields";

export interface PrincipalArgs {
  type: PrincipalType;
  id?: string;
  name?: string;
}

export interface GrantArgs extends AccountSelectors {
  principals?: PrincipalArgs[];
}

/** Either `grants`, or the arguments of one grant. The exclusions here hold for every grant. */
export interface Args extends OnSet, GrantArgs {
  grants?: GrantArgs[];
  exclusive?: boolean;
  maxRemovals?: number;
}

/** An organization can be raised to 10,000 accounts. It has at most 2,000 OUs, and an account 50 tags. */
const MOST = { accounts: 10_000, units: 2000, tags: 50, principals: 5000, grants: 1000 };

function listOf(item: z.ZodType, most: number): z.ZodType {
  return z
    .array(item)
    .max(most, `it may have at most ${most.toLocaleString("en-US")} entries.`)
    .optional();
}

const name = z.string().min(1, "it cannot be empty.").max(1024, "it may have at most 1,024 characters.");

const principal = z
  .strictObject({ type: fields.principalType, id: fields.principalId.optional(), name: name.optional() })
  .refine(({ id, name }) => (id === undefined) !== (name === undefined), "give exactly one of `id` and `name`.");

const path = name.refine((value) => value.trim() !== "", 'it cannot be blank. The root is "/".');

const tagValue = z
  .union([z.string(), z.array(z.string())], "a tag's value is a string, or a list of strings. Put it in quotes.")
  .refine((value) => value === "" || value.length > 0, "no account would match an empty list.");

const tags = z
  .record(z.string(), tagValue)
  .refine((given) => Object.keys(given).length > 0, "it would match every account. Give a tag, or leave it out.")
  .refine((given) => Object.keys(given).length <= MOST.tags, `an account has at most ${MOST.tags} tags.`)
  .optional();

const inclusions = {
  accountIds: listOf(fields.accountId, MOST.accounts),
  accountNames: listOf(name, MOST.accounts),
  accountTags: tags,
  organizationalUnitIds: listOf(fields.parentId, MOST.units),
  organizationalUnitPaths: listOf(path, MOST.units),
};

const exclusions = {
  excludeAccountIds: inclusions.accountIds,
  excludeAccountNames: inclusions.accountNames,
  excludeAccountTags: tags,
  excludeOrganizationalUnitIds: inclusions.organizationalUnitIds,
  excludeOrganizationalUnitPaths: inclusions.organizationalUnitPaths,
};

const grant = {
  principals: listOf(principal, MOST.principals),
  ...inclusions,
  match: z.enum(["all", "any"], 'it must be "all" or "any".').optional(),
  ...exclusions,
};

export const INCLUSIONS = Object.keys(inclusions) as (keyof typeof inclusions)[];
export const EXCLUSIONS = Object.keys(exclusions) as (keyof typeof exclusions)[];
export const GRANT_ARGUMENTS = Object.keys(grant) as (keyof typeof grant)[];
/** All that says who gets access, and where. */
export const SELECTION = [...GRANT_ARGUMENTS, "grants"] as const;
/** The selectors whose accounts only the organization knows. */
export const LOOKED_UP = {
  inclusions: INCLUSIONS.filter((key) => key !== "accountIds"),
  exclusions: EXCLUSIONS.filter((key) => key !== "excludeAccountIds"),
};

export const ownArguments = {
  ...grant,
  grants: listOf(z.strictObject(grant), MOST.grants),
  exclusive: z.boolean("it must be true or false.").optional(),
  maxRemovals: z.int("it must be a whole number.").min(0, "it must be 0 or more.").optional(),
};

export function conflicts(args: Partial<Args>, unknown: ReadonlySet<keyof Args>): Problem[] {
  const has = (key: keyof Args): boolean => args[key] !== undefined || unknown.has(key);
  if (!has("grants")) return lacking(has, "").map(([argument, reason]) => ({ argument, reason }));
  const beside = (["principals", "match", ...INCLUSIONS] as const).filter(has).map((argument) => ({
    argument,
    reason: `\`${argument}\` cannot stand beside \`grants\`. Move it into an entry of \`grants\`.`,
  }));
  const within = (args.grants ?? []).flatMap((each, at) => lacking((key) => !!each[key], `grants[${at}].`));
  return [...beside, ...within.map(([, reason]) => ({ argument: "grants", reason }))];
}

function lacking(has: (key: keyof GrantArgs) => boolean, prefix: string): [argument: string, reason: string][] {
  if (!has("principals")) return [["principals", `\`${prefix}principals\` is required.`]];
  if (INCLUSIONS.some(has)) return unclearMatch(has, prefix);
  const choices = INCLUSIONS.map((key, at) => `\`${at === 0 ? prefix : ""}${key}\``).join(", ");
  return [["accountIds", `Give at least one of ${choices}. For no account at all, write \`accountIds: []\`.`]];
}

function unclearMatch(has: (key: keyof GrantArgs) => boolean, prefix: string): [argument: string, reason: string][] {
  if (has("match"))
    return has("accountTags") ? [] : [["match", `\`${prefix}match\` applies only to \`accountTags\`. Take it out.`]];
  const other = has("accountTags") && INCLUSIONS.find((key) => key !== "accountTags" && has(key));
  if (!other) return [];
  const reason =
    `\`${prefix}accountTags\` beside \`${other}\` needs \`match\`. With "all", only those of these accounts that have the ` +
    'tags get access. With "any", these accounts do, and so does every other that has the tags.';
  return [["match", reason]];
}

/** The order of a list and repeats in it mean nothing, at any depth. An empty list is as good as none. */
export function sameMembers(a: unknown = [], b: unknown = []): boolean {
  return canonical(a) === canonical(b);
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${[...new Set(value.map(canonical))].sort().join()}]`;
  if (!isContainer(value)) return JSON.stringify(value ?? []);
  const entries = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`);
  return `{${entries
    .filter((entry) => !entry.endsWith(":[]"))
    .sort()
    .join()}}`;
}
