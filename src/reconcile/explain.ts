import { closest, distance } from "fastest-levenshtein";
import type { core, ZodObject, ZodType } from "zod";
import { firstFew } from "./text";

/**
 * What is wrong with a value, to follow "`name` is <value>: ". Words that repeat any part of the value, even altered,
 * go in `quoting`, which is left out for a secret.
 */
export type Complaint = string | { rule: string; quoting?: string };

interface IssueParams {
  /** Do not put the value before the message. */
  quote?: false;
  quoting?: string;
}

export function issueOf(complaint: Complaint, { quote }: IssueParams = {}): core.$ZodSuperRefineIssue {
  const { rule, quoting } = typeof complaint === "string" ? { rule: complaint, quoting: undefined } : complaint;
  return { code: "custom", message: rule, params: { quote, quoting } };
}

/** The argument that an issue is about. */
export interface Subject {
  name: string;
  schema: ZodType;
  isSecret: boolean;
}

const HIDDEN = "[secret]";
const LONGEST_QUOTE = 300;

/** One sentence on what is wrong with `value`, which is the part of the argument that the issue's path leads to. */
export function explain({ name, schema, isSecret }: Subject, issue: core.$ZodIssue, value: unknown): string {
  const fields = fieldNames(schema);
  // The keys of a map are the user's text, as its values are.
  const shown = (key: string): string => (isSecret && !fields.includes(key) ? HIDDEN : key.slice(0, LONGEST_QUOTE));
  const path =
    name + issue.path.map((key) => (typeof key === "number" ? `[${key}]` : `.${shown(String(key))}`)).join("");
  if (issue.code === "unrecognized_keys") {
    const others = fields.filter((field) => !Object.hasOwn(value as object, field));
    return firstFew(
      issue.keys.map((key) => unknownArgument(`${path}.`, shown(key), others)),
      " ",
    );
  }
  if (value === undefined) return `\`${path}\` is required.`;
  if (issue.code === "invalid_key") return `\`${path}\`: ${issue.issues[0]?.message ?? issue.message}`;

  const { quote, quoting }: IssueParams = (issue.code === "custom" && issue.params) || {};
  if (isSecret) return `\`${path}\`, which is a secret: ${issue.message}`;
  const text = quote === false || typeof value === "object" ? "" : JSON.stringify(value);
  return `\`${path}\`${text && text.length <= LONGEST_QUOTE ? ` is ${text}` : ""}: ${issue.message}${quoting ? ` ${quoting}` : ""}`;
}

export function unknownArgument(prefix: string, key: string, known: string[]): string {
  const nearest = known.length > 0 ? closest(key, known) : undefined;
  const fix =
    nearest && distance(key, nearest) <= Math.min(2, key.length / 3)
      ? `Did you mean \`${nearest}\`?`
      : "Remove it. @pulumi/aws ignores such a key, so it had no effect there either.";
  return `\`${prefix}${key}\` is not an argument of this resource. ${fix}`;
}

/** The names of the fields of every block in a schema, at any depth. */
function fieldNames(node: unknown): string[] {
  if (Array.isArray(node)) return node.flatMap(fieldNames);
  // `instanceof` would load zod into the command, which validates nothing.
  const { shape, def } = (node ?? {}) as Partial<ZodObject>;
  if (shape) return [...Object.keys(shape), ...fieldNames(Object.values(shape))];
  return def ? fieldNames(Object.values(def)) : [];
}
