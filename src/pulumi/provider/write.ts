import type { dynamic } from "@pulumi/pulumi";
import type { Connection } from "../../aws/client/cloud";
import { PartialFailure, type Stored } from "../../reconcile/lifecycle";
import { savingResource } from "../engine-internals/protocol";
import type { Inputs, Outputs } from "../format";
import { argumentsToReach, parseArguments } from "./inputs/arguments";
import { refuseToLiftLimit } from "./inputs/delete-first";
import type { Args } from "./resource-types";
import { createOf } from "./check";
import { recordedOf, updateOf } from "./diff";
import { adoptionOf } from "./messages/differences";
import { refuseIfNotReplaced, refuseIfSetNotAdopted } from "./failures/failed-create";
import { answerFailedMove } from "./failures/failed-move";
import { migrated } from "./migrations";
import { recordToStore } from "./policy-record";
import { isElsewhere, Request, wrongAccount } from "./request";
import type { Run } from "./run";
import { leftoverSecrets } from "../engine-internals/secrets";
import { openState, toOutputs } from "./state";

type Written = { id: string; outs: Outputs };

export function create(run: Run, inputs: Inputs): Promise<dynamic.CreateResult<Outputs>> {
  const request = new Request(run, "create", inputs);
  const { type, meta, urn } = request;
  Object.assign(run.notesOn(urn), { isCreate: true, awaitsForcedDelete: false });
  const { saved, deleted } = run.notesOn(urn);
  if (saved) return saving(request, carryOn(request, saved.id, migrated(saved.properties)));
  const written = write(request, {}, (connection) => {
    const { args } = parseArguments(type, inputs);
    // The delete of a delete-first replacement leaves in place what another resource declares too.
    const replaced = [...(meta.replaced ?? []), ...(deleted && run.declarations.isShared(urn) ? [deleted] : [])];
    const lifecycle = request.lifecycle(connection, { ...createOf(type, args, meta.importId), replaced });
    return lifecycle.create(adoptionOf(request, replaced));
  });
  return saving(request, written);
}

export function update(
  run: Run,
  id: string,
  olds: Partial<Inputs>,
  news: Inputs,
): Promise<dynamic.UpdateResult<Outputs>> {
  const request = new Request(run, "update", news, olds);
  return saving(request, carryOn(request, id, migrated(run.notesOn(request.urn).saved?.properties ?? olds)));
}

/** Has the engine store what a write that failed has left for state. */
function saving({ run, urn }: Request, written: Promise<Written>): Promise<Written> {
  return written.catch((error: Error) => {
    const { saved } = run.notesOn(urn);
    throw saved ? savingResource(error, saved) : error;
  });
}

/** Takes the object from what `olds` record to what the program declares. */
function carryOn(request: Request, id: string, olds: Partial<Inputs>): Promise<Written> {
  let changesArguments = true;
  return write(request, olds, async (connection) => {
    const recorded = recordedOf(request, id, olds);
    if (isElsewhere(connection, recorded)) throw wrongAccount(connection, recorded);
    const details = updateOf(request, recorded, argumentsToReach(request.type, request.inputs, recorded.args).args);
    changesArguments = details.changed!.size > 0;
    return request.lifecycle(connection, details).update();
  }).catch((error: Error) => {
    const { saved, upstreamInputs } = request.run.notesOn(request.urn);
    if (saved && upstreamInputs) return answerFailedMove(error, saved, changesArguments);
    throw error;
  });
}

export function remove(run: Run, id: string, olds: Outputs): Promise<void> {
  const request = new Request(run, "delete", olds);
  return request.answer(async () => {
    const recorded = openState(olds);
    const { args, state } = recorded;
    refuseIfNotReplaced(request, id);
    // Under `--replace` there is no diff, so this is the first sight of the old object.
    if (run.notesOn(request.urn).awaitsForcedDelete) refuseToLiftLimit(request, args);
    const connection = await request.reconnect(recorded);
    await refuseIfSetNotAdopted(request, connection, args.permissionSetArn);
    await request.lifecycle(connection, { args, state, prior: args }).delete();
    run.notesOn(request.urn).deleted = id;
  });
}

async function write(
  request: Request,
  olds: Partial<Inputs>,
  work: (connection: Connection) => Promise<Stored<Args, object>>,
): Promise<Written> {
  const notes = request.run.notesOn(request.urn);
  request.run.declarations.start(request.urn);
  try {
    return await request.answer(async () => {
      const connection = await request.connect();
      const store = (stored: Stored<Args, object>): Outputs => {
        const values = { ...stored.outputs, ...stored.args };
        const secret = leftoverSecrets([...request.secret], olds, request.inputs, values, stored.unfinished);
        const secretOfSet = request.run.setSecrets.toStore(request.inputs, olds, stored.state, notes.peers);
        const drifted = request.drifted.filter((name) => stored.unfinished?.includes(name));
        const policies = recordToStore(request, olds, stored);
        const outputs = toOutputs(request.inputs, connection, stored, { secret, secretOfSet, drifted, policies });
        request.run.setSecrets.learn(outputs);
        return outputs;
      };
      const stored = await work(connection).catch((error: unknown) => {
        if (error instanceof PartialFailure) notes.saved = { id: error.stored.id, properties: store(error.stored) };
        throw error;
      });
      Object.assign(notes, { failed: false, saved: undefined });
      return { id: stored.id, outs: store(stored) };
    });
  } catch (error) {
    notes.failed = true;
    request.run.declarations.advance(request.urn, "failed");
    throw error;
  }
}
