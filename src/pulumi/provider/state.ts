import type { Connection } from "../../aws/client/cloud";
import { allTags, type Tags } from "../../aws/tags";
import type { ResourceState } from "../../reconcile/lifecycle";
import type { AssignmentsState } from "../../ssoadmin/model/owned-assignments";
import { FIRST_FORMAT, FORMAT_VERSION, type Inputs, type Outputs, type State } from "../format";
import { isWorthPacking, pack, packIds, unpack, unpackIds, type StoredGrant } from "../packed-grants";
import { parseArguments } from "./inputs/arguments";
import type { AnyResource, Args } from "./resource-types";
import { plain, withoutTrace } from "../engine-internals/protocol";

/** A resource's state, opened. */
export interface Recorded extends Pick<State, "account" | "unfinished" | "external"> {
  args: Args;
  privateState: unknown;
  /** Absent only in state that @pulumi/aws 6 wrote. */
  region?: string;
}

export function isOurs(outputs: Partial<Inputs>): outputs is Outputs {
  return typeof outputs.__state === "object" && outputs.__state !== null;
}

/** Call before anything else is read from old inputs or outputs: a newer format may have changed all the rest. */
export function refuseNewerFormat(stored: Partial<Inputs>): void {
  const version = isOurs(stored) ? stored.__state.version : stored.__converge?.version;
  if (version === undefined || version === FIRST_FORMAT || version === FORMAT_VERSION) return;
  const error = new Error(
    `This resource's state has format ${version}, and this pulumi-aws-converge reads formats up to ${FORMAT_VERSION}.\n` +
      "A newer version of the package wrote it, and it was left as it is. Install that version or a later one.",
  );
  throw withoutTrace(error, "the resource");
}

export function openState(outputs: Outputs): Recorded {
  const { version, args, kept, ...rest } = outputs.__state;
  return {
    ...rest,
    region: outputs.region,
    args: Object.fromEntries(args.map((name) => [name, outputs[name]])),
    privateState: kept,
  };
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
  if (type.schema.autoNameLength) args.name ??= upstream.outputs.name;
  if ("tagsAll" in type.schema.arguments.shape)
    args.tagsAll = upstream.outputs.tagsAll ?? allTags(__aws, args.tags as Tags);
  // A resource that has no object of its own has no ID in Terraform either, and the one in state may be made up.
  const privateState = type.schema.ownsNoObject ? {} : type.parseId(id).privateState;
  // Without these, other credentials would hand the resource over to a namesake in their account.
  // A service's ID is its ARN, and it has no `arn` output before version 7.
  const [, region, account] = /^arn:[^:]*:[^:]*:([^:]+):(\d{12}):/.exec(String(upstream.outputs.arn ?? id)) ?? [];
  return { args, privateState, account, region: (upstream.outputs.region as string | null) || region };
}

/** The inputs that @pulumi/aws filled in by itself were never the program's, so leaving them out is no change. */
function withoutDefaults(inputs: Args): Args {
  const filledIn = Array.isArray(inputs.__defaults) ? inputs.__defaults : [];
  return Object.fromEntries(Object.entries(inputs).filter(([name]) => !filledIn.includes(name)));
}

export function toOutputs(
  inputs: Inputs,
  connection: Connection,
  stored: ResourceState<Args, unknown>,
  { secret, external, drifted }: Pick<State, "secret" | "external" | "drifted"> = {},
): Outputs {
  const { __provider, __converge, __aws, adoptExisting } = inputs;
  const args = plain(stored.args);
  const { replaced, importId, version, namePattern, replaceOnChanges, dryRun, peers, references, ...meta } = __converge;
  const state: State = {
    version: FIRST_FORMAT,
    account: connection.session.account,
    args: Object.keys(args).sort(),
    kept: stored.privateState,
    unfinished: stored.unfinished,
    drifted: drifted?.length ? drifted : undefined,
    secret: secret?.length ? secret : undefined,
    external,
  };
  const own = { __provider, __converge: meta, __aws, __state: state };
  return plain(inFormat2IfLarge({ ...stored.outputs, ...args, adoptExisting, region: connection.region, ...own }));
}

function inFormat2IfLarge(outputs: Outputs): Outputs {
  if (outputs.__converge.kind !== "ssoadmin:AccountAssignments") return outputs;
  const { held = [], ...kept } = outputs.__state.kept as AssignmentsState;
  if (!isWorthPacking(held)) return outputs;
  const accountIds = packIds(outputs.accountIds as string[] | undefined);
  return { ...outputs, accountIds, assignments: held.map(pack), __state: { ...outputs.__state, version: 2, kept } };
}

/** Old outputs as the rest of the provider reads them. Anything else passes through. */
export function inFormat1<T extends Partial<Inputs>>(olds: T): T {
  if (!isOurs(olds) || olds.__state.version !== 2) return olds;
  const held = (olds.assignments as StoredGrant[]).map(unpack);
  const __state = { ...olds.__state, version: 1, kept: { ...(olds.__state.kept as AssignmentsState), held } };
  return plain({ ...olds, accountIds: unpackIds(olds.accountIds), assignments: held, __state });
}
