import type { core, ZodObject } from "zod";
import { explain, unknownArgument } from "./explain";
import { count } from "./text";

/** A resource's arguments: what is valid, what is equal, and what a change means. */
export interface Schema<Args> {
  /** Each is parsed by itself, since the others may be unknown in a preview. */
  readonly arguments: ZodObject;
  /** Mistakes that span arguments. Those in `unknown` were given, but are left out of `args`. Quote no value. */
  conflicts?(args: Partial<Args>, unknown: ReadonlySet<keyof Args>): Problem[];
  /** Where equal meaning is wider than equal JSON. `args` is what `declared` belongs to. */
  readonly equals?: { [K in keyof Args]?: (declared: Args[K], recorded: Args[K], args: Partial<Args>) => boolean };
  readonly replaceOnChanges: readonly (keyof Args)[];
  /** Two objects cannot share a name, so a replacement that keeps a fixed name has to delete first. */
  readonly deleteBeforeReplace?: boolean;
  /** The argument within which a name is unique. Where that changes, both objects can exist after all. */
  readonly nameScope?: keyof Args & string;
  /** If set, an omitted `name` is made from the resource's logical name and may be this long. */
  readonly autoNameLength?: number;
  /** The resource has no object of its own, so a create does not refuse what it finds. */
  readonly ownsNoObject?: boolean;
  /** The arguments that the resource can plan without. With any other unknown, a preview shows no plan. */
  readonly mayBeUnknown?: readonly (keyof Args)[];
}

export interface Problem {
  argument: string;
  reason: string;
}

export interface Validated<Args> {
  /** The arguments that are known in full, defaults filled in. */
  args: Partial<Args>;
  /** Those that hold an unknown value somewhere. */
  unknown: Set<keyof Args>;
  problems: Problem[];
}

/** What the caller knows about the given values. */
export interface Opacity {
  holdsUnknown(value: unknown): boolean;
  /** The arguments of which no problem may repeat any part. */
  secret: readonly string[];
}

/** A list with one mistake in every entry would otherwise bury the rest of the output. */
const PROBLEMS_SHOWN = 3;

/** Checks all that can be known: an unknown value is never judged, but the known values beside it are. */
export function validate<Args>(
  { arguments: schema, conflicts }: Schema<Args>,
  given: Record<string, unknown>,
  { holdsUnknown, secret }: Opacity,
): Validated<Args> {
  const args: Record<string, unknown> = {};
  const unknown = new Set<keyof Args>();
  const names = Object.keys(schema.shape);
  const problems: Problem[] = Object.keys(given)
    .filter((name) => !names.includes(name))
    .map((name) => ({ argument: name, reason: unknownArgument("", name, names) }));

  for (const [name, field] of Object.entries(schema.shape)) {
    const result = field.safeParse(given[name]);
    if (holdsUnknown(given[name])) unknown.add(name as keyof Args);
    else if (result.data !== undefined) args[name] = result.data;

    const valueAt = ({ path }: core.$ZodIssue): unknown =>
      path.reduce((outer, key) => (isContainer(outer) ? outer[String(key)] : outer), given[name]);
    // A list is too long whatever its entries turn out to be, and that matters more than what is wrong with them.
    const isTooLong = (issue: core.$ZodIssue): boolean => issue.code === "too_big" && issue.origin === "array";
    const all: core.$ZodIssue[] = result.error?.issues ?? [];
    const issues = all.some(isTooLong)
      ? all.filter(isTooLong)
      : all.filter((issue) => issue.code === "unrecognized_keys" || !holdsUnknown(valueAt(issue)));
    const subject = { name, schema: field, isSecret: secret.includes(name) };
    const reasons = issues.slice(0, PROBLEMS_SHOWN).map((issue) => explain(subject, issue, valueAt(issue)));
    const rest = issues.length - reasons.length;
    if (rest > 0) reasons.push(`\`${name}\` has ${count(rest, "more problem")}.`);
    problems.push(...reasons.map((reason) => ({ argument: name, reason })));
  }
  if (problems.length === 0) problems.push(...(conflicts?.(args as Partial<Args>, unknown) ?? []));
  return { args: args as Partial<Args>, unknown, problems };
}

export function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

export function canPlan<Args>({ mayBeUnknown = [] }: Schema<Args>, unknown: Iterable<keyof Args>): boolean {
  return [...unknown].every((name) => mayBeUnknown.includes(name));
}
