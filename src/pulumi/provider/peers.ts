import type { Connection } from "../../aws/client/cloud";
import { ClaimConflictError } from "../../reconcile/claims";
import { claimKeys } from "../../ssoadmin/model/claims";
import { holdsUnknown } from "../engine-internals/protocol";
import type { Inputs } from "../format";
import type { Peer, Peers } from "../peers";
import { parseArguments } from "./inputs/arguments";
import { adoptionOf } from "./messages/differences";
import { Request, type Details } from "./request";
import type { Run } from "./run";

/** Tells the run what the resource's peers declare, and which policy references have left the program. */
export async function declarePeers(request: Request, connection: Connection, setArn: unknown): Promise<void> {
  if (typeof setArn !== "string") return;
  const { run, urn } = request;
  const { peers, references = {} } = run.notesOn(urn);
  for (const [id, runs] of Object.entries(references)) {
    const key = claimKeys.leaving(setArn, id.startsWith("?") ? undefined : id);
    const claimant = `${setArn} ${id}`;
    if (runs > 0 && run.claims.announce(claimant, id)) run.claims.viewOf(claimant).declare([{ key }]);
  }
  await Promise.all(
    peers?.others.map((peer) => run.peers.get(peer.id, () => declare(request, connection, setArn, peer))) ?? [],
  );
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
  await request.lifecycle(connection, { args, privateState: { arn } }).declare();
  await declarePeers(request, connection, arn);
}

/** In a preview the engine gives no outputs of a create, but the ARN of a set that will be adopted has been seen here. */
export function withAdoptedSet({ adoptedSets }: Run, inputs: Inputs): Inputs {
  const { peers } = inputs.__converge;
  if (adoptedSets.size === 0 || !peers || !holdsUnknown(inputs.permissionSetArn)) return inputs;
  const [arn] = (JSON.parse(peers) as Peers).others.flatMap(({ id }) => adoptedSets.get(id) ?? []);
  return arn ? { ...inputs, permissionSetArn: arn } : inputs;
}

/** From now on, no other delete may count on this one to come after it. */
export function noteDelete({ run, inputs, meta }: Request): void {
  run.claims.viewOf(`${String(inputs.permissionSetArn)} ?${meta.name}`).declare([]);
}

async function declare(
  { run, inputs, meta }: Request,
  connection: Connection,
  setArn: string,
  peer: Peer,
): Promise<void> {
  const { id, kind, name } = peer;
  if (!run.claims.announce(id, `"${name}"`)) return;
  const { provider, settings } = meta;
  const request = new Request(run, "check", {
    ...peer.args,
    __aws: inputs.__aws,
    __converge: { kind, urn: id, name, provider, settings },
  });
  const { args, problems } = parseArguments(request.type, request.inputs);
  if (!peer.args || problems.some(({ argument }) => argument !== "permissionSetArn")) {
    return run.claims.viewOf(id).declare([{ key: claimKeys.unknown(setArn, kind) }]);
  }
  await request
    .lifecycle(connection, { args: { ...args, permissionSetArn: setArn }, privateState: {}, isAnnounced: true })
    .declare()
    // Any other failure is for the peer's own `check` to report.
    .catch((error: unknown) => (error instanceof ClaimConflictError ? Promise.reject(error) : undefined));
}
