import { allTags, type Tags } from "../../aws/tags";
import type { History } from "../../ecs/deployment/types";
import { shortName } from "../../ecs/names";
import { plain, withoutTrace } from "../engine-internals/protocol";
import { FIRST_FORMAT, FORMAT_VERSION, type Inputs } from "../format";
import { unpack, unpackIds, type StoredGrant } from "../packed-grants";
import { parseArguments } from "./inputs/arguments";
import type { AnyResource, Args } from "./resource-types";
import { isOurs, type Recorded } from "./state";

/* What it takes to open what an earlier release, or @pulumi/aws, has stored. */

/** Old inputs or outputs, as the rest of the provider reads them. Call it before anything else is read from them. */
export function migrated<T extends Partial<Inputs>>(olds: T): T {
  const version = isOurs(olds) ? olds.__state.version : olds.__converge?.version;
  if (version === undefined || version === FIRST_FORMAT) return withoutUnacceptedHotfix(olds);
  if (version !== FORMAT_VERSION) throw newerFormat(version);
  if (!isOurs(olds)) return olds;
  const held = (olds.assignments as StoredGrant[]).map(unpack);
  const __state = { ...olds.__state, version: FIRST_FORMAT, kept: { ...(olds.__state.kept as object), held } };
  return plain({ ...olds, accountIds: unpackIds(olds.accountIds), assignments: held, __state });
}

/**
 * A `Rollout` that a hotfix had stopped used to record the hotfix as its revision. That now means that a refresh has
 * accepted it, and would let the next run deploy over it.
 */
function withoutUnacceptedHotfix<T extends Partial<Inputs>>(olds: T): T {
  if (!isOurs(olds) || olds.__converge.kind !== "ecs:Rollout" || olds.__state.drifted?.includes("taskDefinition"))
    return olds;
  const { revision, known = [] } = (olds.__state.kept as History).pending ?? {};
  const isHotfix = revision !== undefined && ![revision, ...known].includes(shortName(String(olds.taskDefinition)));
  return isHotfix ? { ...olds, taskDefinition: revision } : olds;
}

function newerFormat(version: number): Error {
  const error = new Error(
    `This resource's state has format ${version}, and this pulumi-aws-converge reads formats up to ${FORMAT_VERSION}.\n` +
      "A newer version of the package wrote it, and it was left as it is. Install that version or a later one.",
  );
  return withoutTrace(error, "the resource");
}

/** Services that neither `read` nor `delete` depends on. State from before they were called lacks their endpoints. */
const ADDED_SERVICES = ["appautoscaling", "ecr", "elbv2", "iam", "logs", "secretsmanager", "ssm"];

/** The provider's settings, without what only a newer release would have stored. */
export function comparableSettings(settings: Inputs["__aws"]): Inputs["__aws"] {
  const endpoints = Object.entries(settings.endpoints ?? {}).filter(([service]) => !ADDED_SERVICES.includes(service));
  return { ...settings, endpoints: Object.fromEntries(endpoints) };
}

/**
 * Opens the state of an @pulumi/aws resource. Its old inputs stand for the arguments, so that an unchanged program
 * changes nothing: its outputs also hold AWS's defaults and whatever an autoscaler did.
 */
export function openUpstreamState(
  type: AnyResource,
  id: string,
  upstream: { inputs: Args; outputs: Args },
  { __aws }: Inputs,
): Recorded {
  const { args } = parseArguments(type, withoutDefaults(upstream.inputs));
  if (type.spec.schema.autoNameLength) args.name ??= upstream.outputs.name;
  if ("tagsAll" in type.spec.schema.arguments.shape)
    args.tagsAll = upstream.outputs.tagsAll ?? allTags(__aws, args.tags as Tags);
  // A resource that has no object of its own has no ID in Terraform either, and the one in state may be made up.
  const state = type.spec.schema.ownsNoObject ? {} : type.spec.parseId(id).state;
  // Without these, other credentials would hand the resource over to a namesake in their account.
  // A service's ID is its ARN, and it has no `arn` output before version 7.
  const [, region, account] = /^arn:[^:]*:[^:]*:([^:]+):(\d{12}):/.exec(String(upstream.outputs.arn ?? id)) ?? [];
  return { args, state, account, region: (upstream.outputs.region as string | null) || region };
}

/** The inputs that @pulumi/aws filled in by itself were never the program's, so leaving them out is no change. */
function withoutDefaults(inputs: Args): Args {
  const filledIn = Array.isArray(inputs.__defaults) ? inputs.__defaults : [];
  return Object.fromEntries(Object.entries(inputs).filter(([name]) => !filledIn.includes(name)));
}
