import type { Connection } from "../../aws/client/cloud";
import { ConflictError } from "../../reconcile/declarations";
import { scopes, theNewSet, unresolvedDeclarations } from "../../ssoadmin/model/declarations";
import { recordDeclaration } from "../../ssoadmin/model/policy-record";
import { holdsUnknown } from "../engine-internals/protocol";
import type { Inputs, Kind } from "../format";
import { setAmong, type Peer, type Peers } from "../peers";
import { formerReferences } from "./history";
import { parseArguments } from "./inputs/arguments";
import { adoptionOf } from "./messages/differences";
import { recordFor } from "./policy-record";
import { Request, titleOf, type Details } from "./request";
import type { Run } from "./run";

/** Tells the run what the resource's peers declare, and what the history in its checked inputs says. */
export async function declarePeers(request: Request, connection: Connection, setArn: unknown): Promise<void> {
  if (typeof setArn !== "string") return;
  const { run, urn } = request;
  const [{ peers, references, oldInputs }, policies] = [run.notesOn(urn), recordFor(request)];
  const history = [
    ...formerReferences(setArn, references),
    ...(oldInputs?.__converge ? [{ scope: scopes.reached(setArn), key: oldInputs.__converge.name }] : []),
    ...(policies ? [recordDeclaration(setArn, policies)] : []),
    ...(peers?.assigners ?? []).map((key) => ({ scope: scopes.assigners(setArn), key })),
  ];
  if (history.length > 0) {
    const id = `history of ${urn}`;
    run.declarations.announce(id, { name: id, title: id });
    run.declarations.declare(id, history);
  }
  // An earlier resource may have told of the same peer before its arguments were known.
  const declared = peers?.others.map((peer) =>
    peer.args
      ? run.peers.get(peer.id, () => declarePeer(request, connection, setArn, peer))
      : run.peers.has(peer.id) || announce(run, setArn, peer),
  );
  await Promise.all(declared ?? []);
}

/** A new set has no ARN yet. Under a made-up one, a preview still finds the resources that contradict each other. */
export async function declarePeersOfNew(request: Request, connection: Connection, create: Details): Promise<void> {
  const { run, urn, meta } = request;
  const [{ args }, { peers, replaced }] = [create, run.notesOn(urn)];
  if (args.permissionSetArn !== undefined) return declarePeers(request, connection, args.permissionSetArn);
  if (!run.isDryRun || !peers) return;
  const found = await request.lifecycle(connection, create).toAdopt(adoptionOf(request, replaced));
  const arn = (found?.arn as string | undefined) ?? `"${meta.name}"`;
  if (found) run.adoptedSets.set(peers.self, arn);
  else run.newSets.set(peers.self, { arn, name: nameOfSet(request, request.inputs) });
  await request.lifecycle(connection, { args, state: { arn } }).declare();
  await declarePeers(request, connection, arn);
}

/** Tells a resource whose set has yet to be made which one that is, since only the program's grouping says so. */
export function declareNewSet(request: Request, connection: Connection): void {
  const { run, urn } = request;
  const set = run.newSets.get(setAmong(run.notesOn(urn).peers) ?? "");
  if (!set) return;
  const id = `new set of ${urn}`;
  run.declarations.announce(id, { name: id, title: id });
  run.declarations.declare(id, [{ ...theNewSet(request.setting(connection).marker), value: set }]);
}

/** For people to read. The logical name stands for one that has yet to be generated. */
export function nameOfSet({ meta, secret }: Request, { name }: Record<string, unknown>): string {
  return secret.has("name") ? "[secret]" : typeof name === "string" && !holdsUnknown(name) ? name : meta.name;
}

/** For a resource of which a preview does not know every argument. */
export function declareUnresolved({ run, urn, meta }: Request, setArn: unknown): void {
  if (typeof setArn === "string") run.declarations.declare(urn, unresolvedDeclarations(setArn, classOf(meta.kind)));
}

/** In a preview the engine gives no outputs of a create, but the ARN of a set that will be adopted has been seen here. */
export function withAdoptedSet({ adoptedSets }: Run, inputs: Inputs): Inputs {
  const { peers } = inputs.__converge;
  if (adoptedSets.size === 0 || !peers || !holdsUnknown(inputs.permissionSetArn)) return inputs;
  const [arn] = (JSON.parse(peers) as Peers).others.flatMap(({ id }) => adoptedSets.get(id) ?? []);
  return arn ? { ...inputs, permissionSetArn: arn } : inputs;
}

/** False if the engine has reached the peer, which then speaks for itself. */
function announce({ declarations }: Run, setArn: string, peer: Peer): boolean {
  const isUnreached = declarations.announce(peer.id, { name: peer.name, title: titleOf(peer) });
  if (isUnreached) declarations.declare(peer.id, unresolvedDeclarations(setArn, classOf(peer.kind)));
  return isUnreached;
}

/** A peer whose arguments are invalid, or cannot be looked up, stays unresolved. Its own `check` reports why. */
async function declarePeer(
  { run, inputs, meta }: Request,
  connection: Connection,
  setArn: string,
  peer: Peer,
): Promise<void> {
  if (!announce(run, setArn, peer)) return;
  const __converge = {
    kind: peer.kind,
    urn: peer.id,
    name: peer.name,
    provider: meta.provider,
    settings: meta.settings,
  };
  const request = new Request(run, "check", { ...peer.args, __aws: inputs.__aws, __converge });
  const { args, problems } = parseArguments(request.type, request.inputs);
  if (problems.some(({ argument }) => argument !== "permissionSetArn")) return;
  await request
    .lifecycle(connection, { args: { ...args, permissionSetArn: setArn }, state: {} })
    .declare()
    .catch((error: unknown) => (error instanceof ConflictError ? Promise.reject(error) : undefined));
}

function classOf(kind: Kind): string {
  return kind.split(":")[1]!;
}
