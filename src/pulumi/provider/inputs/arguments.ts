import { z } from "zod";
import { allTags, type Tags } from "../../../aws/tags";
import { mix } from "../../../reconcile/compare";
import { ensure } from "../../../reconcile/memo";
import { isContainer, validate, type Validated } from "../../../reconcile/schema";
import { holdsUnknown } from "../../engine-internals/protocol";
import { secretKeys } from "../../engine-internals/secrets";
import type { Inputs } from "../../format";
import type { AnyResource, Args } from "../resource-types";
import { ignoredPaths, keepIgnored, parsePath } from "./ignore-changes";

/** Arguments of every resource, which the provider handles itself. */
const common = {
  region: z
    .string()
    .regex(/^[a-z]{2,}(-[a-z]+)+-\d+$/, "a region looks like us-east-1.")
    .optional(),
  adoptExisting: z.boolean().optional(),
};

/** Extending a schema takes longer than using it. */
const withCommon = new Map<AnyResource, AnyResource["spec"]["schema"]>();

/** Checks the arguments among the inputs. `args` holds the resource's own, without the common ones. */
export function parseArguments(type: AnyResource, inputs: Partial<Inputs>): Validated<Args> {
  // Old inputs may have a `resourceLabel`, which an earlier release added.
  const isArgument = (name: string): boolean =>
    !name.startsWith("__") && name !== "resourceLabel" && !inputs.__converge?.derived?.includes(name);
  const given = Object.fromEntries(Object.entries(inputs).filter(([name]) => isArgument(name)));
  const checked = ensure(withCommon, type, () => ({
    ...type.spec.schema,
    arguments: type.spec.schema.arguments.extend(common),
  }));
  const opacity = { holdsUnknown, secret: secretKeys(inputs) };
  const { args, unknown, problems } = validate<Args>(checked, tidy(given) as Args, opacity);
  for (const name of Object.keys(common)) {
    delete args[name];
    unknown.delete(name);
  }
  return { args, unknown, problems };
}

/** What to bring an existing object to: the program's arguments, except where it asks to keep what state recorded. */
export function argumentsToReach(type: AnyResource, inputs: Inputs, recorded: Args): Validated<Args> {
  const parsed = parseArguments(type, inputs);
  const args = keepIgnored(parsed.args, recorded, ignoredPaths(inputs));
  if (type.spec.schema.autoNameLength && !parsed.unknown.has("name")) args.name ??= recorded.name;
  return { ...parsed, args: parsed.unknown.has("tagsAll") ? args : withTagsToReach(type, inputs, args, recorded) };
}

/** `args` with its `tagsAll`. Where `ignoreChanges` covers that, only a change of the resource's own tags gets through. */
export function withTagsToReach(type: AnyResource, { __aws, __converge }: Inputs, args: Args, recorded: Args): Args {
  if (!("tagsAll" in type.spec.schema.arguments.shape)) return args;
  const [own, ownBefore] = [args.tags ?? {}, recorded.tags ?? {}] as [Tags, Tags];
  const tagsAll = allTags(__aws, own);
  const paths = recorded.tagsAll ? __converge.ignoreChanges?.filter((path) => parsePath(path)[0] === "tagsAll") : [];
  const kept = keepIgnored({ tagsAll }, recorded, paths).tagsAll as Tags;
  const edited = Object.keys({ ...own, ...ownBefore }).filter((key) => own[key] !== ownBefore[key]);
  return { ...args, tagsAll: mix(kept, tagsAll, edited) };
}

/** See `Goal.unknown`. */
export function partlyKnown(inputs: Inputs, unknown: Iterable<string> = []): Map<string, unknown> {
  const blank = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(blank);
    if (!isContainer(value)) return holdsUnknown(value) ? null : value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, blank(item)]));
  };
  return new Map([...unknown].map((name) => [name, blank(tidy(inputs[name]))]));
}

/** Drops nulls, which mean "unset", and the `__defaults` lists that @pulumi/aws leaves at every depth. */
export function tidy(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(tidy);
  if (!isContainer(value)) return value;
  const entries = Object.entries(value).filter(([key, item]) => key !== "__defaults" && item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, tidy(item)]));
}
