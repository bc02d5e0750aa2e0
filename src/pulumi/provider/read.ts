import type { dynamic } from "@pulumi/pulumi";
import { changes } from "../../reconcile/compare";
import { Failure } from "../../reconcile/failure";
import type { Inputs, Outputs } from "../format";
import { parseArguments } from "./inputs/arguments";
import { refuseNamesake, Request } from "./request";
import type { Run } from "./run";
import { isOurs, openState, toOutputs } from "./state";

type Result = dynamic.ReadResult<Outputs>;

/** Serves a refresh, which sends the old outputs, and `.get()`, which sends what the program gave. */
export function read(run: Run, id: string, props: Inputs): Promise<Result> {
  const request = new Request(run, "refresh", props);
  return request.answer(() => (isOurs(props) ? refresh(request, id, props) : lookUp(request, id)));
}

async function refresh(request: Request, id: string, outputs: Outputs): Promise<Result> {
  const recorded = openState(outputs);
  const { args, unfinished, external } = recorded;
  const connection = await request.reconnect(recorded);
  // What `.get()` found was never its own, so it is looked up anew.
  const found = external
    ? await request
        .lookUp(connection, id, args)
        .find()
        .then((stored) => stored && { stored, drift: [], hasChanges: false })
    : await request
        .lifecycle(connection, { args, state: recorded.state, prior: args, resumed: !!unfinished })
        .refresh();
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
  const stored = { ...found.stored, unfinished: unfinished ?? found.stored.unfinished };
  const justDrifted = external ? [] : changes(request.type.spec.schema, args, stored.args);
  request.run.notesOn(request.meta.urn).justDrifted = justDrifted;
  const drifted = [...new Set([...request.drifted, ...justDrifted])];
  return { id, props: toOutputs(outputs, connection, stored, { ...outputs.__state, drifted }) };
}

async function lookUp(request: Request, id: string): Promise<Result> {
  const { type, inputs } = request;
  const named = type.spec.parseId(id).args;
  if (!request.canConnect) return { id, props: { ...inputs, ...named } as Outputs };
  const connection = await request.connect();
  const found = await request.lookUp(connection, id, parseArguments(type, inputs).args).find();
  if (!found) throw new Failure(`Nothing has the ID ${id}`, { hint: "Check the ID, the account and the region." });
  refuseNamesake(id, found.id);
  const props = toOutputs(inputs, connection, found, { external: true });
  request.run.setSecrets.learn(props);
  return { id: found.id, props };
}
