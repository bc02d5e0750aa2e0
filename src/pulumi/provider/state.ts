import type { Connection } from "../../aws/client/cloud";
import type { Stored } from "../../reconcile/lifecycle";
import type { AssignmentsState } from "../../ssoadmin/model/owned-assignments";
import { plain } from "../engine-internals/protocol";
import { FIRST_FORMAT, type Inputs, type Outputs, type State } from "../format";
import { isWorthPacking, pack, packIds } from "../packed-grants";
import type { Args } from "./resource-types";

/** A resource's state, opened. */
export interface Recorded extends Pick<State, "account" | "unfinished" | "external"> {
  args: Args;
  state: object;
  /** Absent only in state that @pulumi/aws 6 wrote. */
  region?: string;
}

export function isOurs(outputs: Partial<Inputs>): outputs is Outputs {
  return typeof outputs.__state === "object" && outputs.__state !== null;
}

export function openState(outputs: Outputs): Recorded {
  const { version, args, kept, ...rest } = outputs.__state;
  return {
    ...rest,
    region: outputs.region,
    args: Object.fromEntries(args.map((name) => [name, outputs[name]])),
    state: kept as object,
  };
}

export function toOutputs(
  inputs: Inputs,
  connection: Connection,
  stored: Stored<Args, object>,
  { secret, secretOfSet, external, drifted, policies: record }: Omit<State, "version" | "args" | "kept"> = {},
): Outputs {
  const { __provider, __converge, __aws, adoptExisting } = inputs;
  const args = plain(stored.args);
  const { replaced, importId, version, namePattern, replaceOnChanges, dryRun, peers, references, policies, ...meta } =
    __converge;
  const state: State = {
    version: FIRST_FORMAT,
    account: connection.session.account,
    args: Object.keys(args).sort(),
    kept: stored.state,
    unfinished: stored.unfinished,
    drifted: drifted?.length ? drifted : undefined,
    secret: secret?.length ? secret : undefined,
    secretOfSet: secretOfSet?.length ? secretOfSet : undefined,
    policies: record,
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
