import { isDeepStrictEqual } from "node:util";
import type { dynamic } from "@pulumi/pulumi";
import type { Connection } from "../../aws/client/cloud";
import { mayMeanAnotherAccount } from "../../aws/auth/intent";
import { changes } from "../../reconcile/compare";
import { canPlan } from "../../reconcile/schema";
import { holdsUnknown } from "../engine-internals/protocol";
import type { Inputs, Outputs } from "../format";
import { argumentsToReach, parseArguments } from "./inputs/arguments";
import { refuseToLiftLimit } from "./inputs/delete-first";
import { warnOfDrift, warnOfRestores } from "./messages/differences";
import { hideFoundPolicies } from "./messages/found-policies";
import { recordPlan } from "./messages/review";
import { comparableSettings, openUpstreamState } from "./migrations";
import { declarePeers } from "./peers";
import { catchUpRecord } from "./policy-record";
import { forcedReplaces } from "./inputs/replace-on-changes";
import type { Args } from "./resource-types";
import { isElsewhere, Request, wrongAccount, type Details } from "./request";
import type { Reading, Run } from "./run";
import { isOurs, openState, type Recorded } from "./state";

/** The engine asks for a diff to plan an update, and also after each `read`, to learn whether the refresh found a change. */
export function diff(run: Run, id: string, olds: Partial<Inputs>, news: Inputs): Promise<dynamic.DiffResult> {
  const key = `${id} ${olds.__converge?.urn}`;
  const reading = run.declarations.has(news.__converge.urn) ? undefined : run.readings.get(key);
  run.readings.delete(key);
  const request = new Request(run, reading ? "refresh" : "diff", news, olds);
  return request.answer(async () =>
    reading ? judgeRefresh(request, olds as Outputs, reading) : plan(request, id, olds),
  );
}

/** What state recorded, whoever wrote it. */
export function recordedOf({ run, type, inputs, urn }: Request, id: string, olds: Partial<Inputs>): Recorded {
  const recorded = isOurs(olds)
    ? openState(olds)
    : openUpstreamState(type, id, { inputs: run.notesOn(urn).upstreamInputs ?? {}, outputs: olds }, inputs);
  // What the program left to AWS is among the outputs. Declaring that same value later must not replace the object.
  for (const name of type.spec.schema.replaceOnChanges) if (olds[name]) recorded.args[name] ??= olds[name];
  return recorded;
}

/** The operation that takes the resource from what state recorded to `args`. */
export function updateOf(request: Request, recorded: Recorded, args: Args, unknown = new Set<string>()): Details {
  const { type, meta } = request;
  const { args: prior, state, unfinished } = recorded;
  // Someone else may have written an ignored argument since the write that did not finish.
  const leftOver = unfinished?.filter((name) => !meta.ignoreChanges?.includes(name)) ?? [];
  const changed = new Set([...changes(type.spec.schema, args, prior), ...leftOver, ...unknown]);
  const outdated = rewrittenSinceRefresh(request, args);
  for (const name of outdated) changed.add(name);
  return { args, unknown, state, prior, changed, resumed: unfinished !== undefined || outdated.length > 0 };
}

/**
 * The settings and policies of a set that the program has changed, and for which state holds what a refresh found. AWS
 * may have changed again since, so as after an unfinished write, they are compared with what it shows now.
 */
function rewrittenSinceRefresh({ run, urn, type, meta, drifted }: Request, args: Args): string[] {
  const { oldInputs } = run.notesOn(urn);
  if (!oldInputs || drifted.length === 0 || !/PermissionSet|Attachment/.test(meta.kind)) return [];
  const edited = changes(type.spec.schema, args, parseArguments(type, oldInputs).args);
  return drifted.filter((name) => edited.includes(name) && !meta.ignoreChanges?.includes(name));
}

async function plan(request: Request, id: string, olds: Partial<Inputs>): Promise<dynamic.DiffResult> {
  const { run, type, inputs, urn } = request;
  const notes = run.notesOn(urn);
  const isDeclared = run.declarations.has(urn);
  notes.diffed = isDeclared;
  if (isOurs(olds)) run.urns.set(olds.__converge.urn, urn);

  const recorded = recordedOf(request, id, olds);
  const { args, unknown } = argumentsToReach(type, inputs, recorded.args);
  const changed = [...new Set([...unknown, ...changes(type.spec.schema, args, recorded.args)])];
  // The engine also asks about resources that the program has not reached yet, to see what a delete-first drags along.
  const connection = isDeclared && request.canConnect ? await request.connect() : undefined;
  const moves = movesElsewhere(request, connection, recorded, olds);
  const fixed = changed.filter((name) => type.spec.schema.replaceOnChanges.includes(name));
  const replaces = [...moves, ...fixed.filter((name) => !type.abilities?.updatesInPlace?.(name, args, recorded))];
  const predecessor = { id, args: recorded.args, state: recorded.state };

  if (replaces.length > 0) {
    const mayStay = (name = ""): boolean => unknown.has(name) || !replaces.includes(name);
    const keepsName = !notes.getsNewName && mayStay("name") && mayStay(type.spec.schema.nameScope);
    const deleteBeforeReplace = (type.spec.schema.deleteBeforeReplace ?? false) && keepsName && moves.length === 0;
    if (isDeclared && isOurs(olds) && !deleteBeforeReplace && moves.length === 0) {
      notes.replaced = [...new Set([...(notes.replaced ?? []), id])];
    }
    if (!isDeclared && run.mustDeleteFirst) refuseToLiftLimit(request, recorded.args);
    notes.cannotCoexist = deleteBeforeReplace;
    const isDeletedFirst = !isDeclared || (request.meta.deleteBeforeReplace ?? deleteBeforeReplace);
    notes.predecessor = { ...predecessor, isDeletedFirst };
    return { changes: true, replaces, deleteBeforeReplace };
  }

  // An option may replace it all the same, here or in the engine.
  notes.predecessor = { ...predecessor, isDeletedFirst: request.meta.deleteBeforeReplace ?? false };
  const forced = isDeclared ? forcedReplaces(request, changed, args, recorded.args) : [];
  if (forced.length > 0) return { changes: true, replaces: forced };

  catchUpRecord(request, olds);
  if (connection) await hideFoundPolicies(request, connection, args, recorded.args, args.permissionSetArn ?? olds.arn);
  const update = updateOf(request, recorded, args, unknown);
  const lifecycle = connection && canPlan(type.spec.schema, unknown) && request.lifecycle(connection, update);
  if (lifecycle && unknown.size === 0) await lifecycle.declare();
  run.declarations.advance(urn, "holding");
  let hasPlan = false;
  if (lifecycle) {
    await declarePeers(request, connection, args.permissionSetArn ?? olds.arn);
    const previewed = await lifecycle.preview();
    await warnOfDrift(request, recorded.args, previewed, "pulumi up --refresh");
    const told = (isOurs(olds) && run.notesOn(olds.__converge.urn).justDrifted) || [];
    const untold = [...update.changed!].filter((name) => !unknown.has(name) && !told.includes(name));
    await warnOfRestores(request, recorded, args, untold, previewed.overwritten);
    hasPlan = previewed.hasChanges;
  }
  if (isDeclared) await recordPlan(request, args, unknown);
  const mustStore =
    !isOurs(olds) ||
    !isDeepStrictEqual(neededLater(olds), neededLater(inputs)) ||
    run.setSecrets
      .toStore(inputs, olds, recorded.state, notes.peers)
      .some((key) => !olds.__state.secretOfSet?.includes(key));
  return { changes: hasPlan || mustStore || changed.length > 0 || recorded.unfinished !== undefined };
}

/** The keys to blame if the program wants the resource in another region or account. That is never an update. */
function movesElsewhere(
  { inputs }: Request,
  connection: Connection | undefined,
  recorded: Recorded,
  olds: Partial<Inputs>,
): string[] {
  if (connection && isElsewhere(connection, recorded)) {
    // The settings behind an @pulumi/aws resource cannot be seen, so nothing shows that a move to another account is meant.
    const isMeant = isOurs(olds) && mayMeanAnotherAccount(olds.__aws, inputs.__aws);
    if (!isMeant) throw wrongAccount(connection, recorded);
    return ["account"];
  }
  const isKnown = recorded.region !== undefined && inputs.region !== undefined;
  return holdsUnknown(inputs.region) || (isKnown && inputs.region !== recorded.region) ? ["region"] : [];
}

/** `read` and `delete` get only the outputs, and only an update stores those. Such an update writes nothing to AWS. */
function neededLater({ __aws, __converge: { urn, timeouts, settings, secret } }: Inputs): unknown[] {
  return [comparableSettings(__aws), urn, timeouts?.delete, timeouts?.refresh, settings.ignoreAccountIds, secret];
}

/** Names what changed by hand. This happens here, not in `read`, because only `diff` gets the latest `ignoreChanges`. */
async function judgeRefresh(request: Request, outputs: Outputs, reading: Reading): Promise<dynamic.DiffResult> {
  const recorded = openState(outputs);
  if (recorded.external) return {};
  request.connection = reading.connection;
  const hasDrifted = await warnOfDrift(
    request,
    reading.before,
    { live: recorded.args, drift: reading.drift },
    "pulumi up",
  );
  return { changes: reading.hasChanges || hasDrifted || recorded.unfinished !== undefined };
}
