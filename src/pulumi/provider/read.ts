import type { dynamic } from "@pulumi/pulumi";
import { changes } from "../../reconcile/compare";
import { Failure } from "../../reconcile/failure";
import type { Inputs, Outputs } from "../format";
import { parseArguments } from "./inputs/arguments";
import { refuseNamesake, Request } from "./request";
import type { Run } from "./run";
import { isOurs, openState, refuseNewerFormat, toOutputs } from "./state";

type Result = dynamic.ReadResult<Outputs>;

/** Serves a refresh, which sends the old outputs, and `.get()`, which sends what the program gave. */
export function read(run: Run, id: string, props: Inputs): Promise<Result> {
  refuseNewerFormat(props);
  const request = new Request(run, "refresh", props);
  return request.answer(() => (isOurs(props) ? refresh(request, id, props) : lookUp(request, id)));
}

async function refresh(request: Request, id: string, outputs: Outputs): Promise<Result> {
  const recorded = openState(outputs);
  const { args, unfinished, external } = recorded;
  request.run.hasRefreshed = true;
  // What `.get()` found was never its own, so it is looked up anew.
  const privateState = external ? request.type.parseId(id).privateState : recorded.privateState;
  const connection = await request.reconnect(recorded);
  const lifecycle = request.lifecycle(connection, { args, privateState, prior: args, resumed: !!unfinished });
  const found = external
    ? await lifecycle.find().then((state) => state && { state, drift: [], hasChanges: false })
    : await lifecycle.refresh();
  if (!found) {
    request.report.warn(`${await request.label(args)} no longer exists, so it leaves the stack's state.`);
    return {};
  }
  request.run.readings.set(`${id} ${request.meta.urn}`, {
    connection,
    before: args,
    drift: found.drift,
    hasChanges: found.hasChanges,
  });
  const state = { ...found.state, unfinished: unfinished ?? found.state.unfinished };
  const justDrifted = external ? [] : changes(request.type.schema, args, state.args);
  request.run.notesOn(request.meta.urn).justDrifted = justDrifted;
  const drifted = [...new Set([...request.drifted, ...justDrifted])];
  return { id, props: toOutputs(outputs, connection, state, { ...outputs.__state, drifted }) };
}

async function lookUp(request: Request, id: string): Promise<Result> {
  const { type, inputs } = request;
  const named = type.parseId(id);
  if (!request.canConnect) return { id, props: { ...inputs, ...named.args } as Outputs };
  const connection = await request.connect();
  const args = { ...parseArguments(type, inputs).args, ...named.args };
  const found = await request.lifecycle(connection, { args, privateState: named.privateState }).find();
  if (!found) throw new Failure(`Nothing has the ID ${id}`, { hint: "Check the ID, the account and the region." });
  refuseNamesake(id, found.id);
  return { id: found.id, props: toOutputs(inputs, connection, found, { external: true }) };
}
