import type { dynamic } from "@pulumi/pulumi";
import type { Connection } from "../../aws/client/cloud";
import { changes } from "../../reconcile/compare";
import { Failure } from "../../reconcile/failure";
import { holdsUnknown, plain, UNKNOWN } from "../engine-internals/protocol";
import { canPlan } from "../../reconcile/schema";
import { FIRST_FORMAT, type Inputs, type Meta } from "../format";
import type { Peers } from "../peers";
import { mayGrow, nextHistory } from "./history";
import { parseArguments, withTagsToReach } from "./inputs/arguments";
import { refuseToLiftLimit, replacementExists, warnOfGap } from "./inputs/delete-first";
import { adoptionOf } from "./messages/differences";
import { hideFoundPolicies } from "./messages/found-policies";
import { recordPlan } from "./messages/review";
import { isRenamedByReplacement, newName } from "./inputs/naming";
import { resolvedInputs } from "./inputs/resolved";
import { declareNewSet, declarePeersOfNew, declareUnresolved, withAdoptedSet } from "./peers";
import { renewRecord } from "./policy-record";
import type { AnyResource, Args } from "./resource-types";
import { refuseNamesake, Request, type Details } from "./request";
import type { Notes, Run } from "./run";
import { withUnknowns } from "./inputs/unknowns";

/**
 * Validates the arguments, fills in defaults and the name, and tells the run what the program declares.
 * The engine calls it once for each resource, and a second time, without old inputs, before a replacement.
 */
export function check(run: Run, olds: Partial<Inputs>, given: Inputs): Promise<dynamic.CheckResult<Inputs>> {
  const news = withAdoptedSet(run, given);
  const request = new Request(run, "check", news, olds);
  const { type, meta } = request;
  return request.answer(async () => {
    if (meta.missing) throw missingValues(meta.missing);
    const notes = register(request, olds);
    const isNew = Object.keys(olds).length === 0;
    const { args, unknown, problems } = parseArguments(type, news);
    if (problems.length > 0) {
      // The engine prints the whole value of a property that a failure names, even a secret one.
      return { failures: problems.map(({ reason }) => ({ property: "", reason: request.report.redact(reason) })) };
    }

    const goesFirst = notes.awaitsForcedDelete ? notes.predecessor : undefined;
    if (goesFirst) refuseToLiftLimit(request, goesFirst.args);

    const connection = request.canConnect ? await request.connect() : undefined;
    const importId = notes.existed ? undefined : meta.importId;
    const imported = importId && connection ? await findImport(request, connection, importId, args) : undefined;
    const autoNamed = type.spec.schema.autoNameLength !== undefined && args.name === undefined && !unknown.has("name");
    const made = autoNamed && isNew && !imported ? await newName(request, connection, args) : undefined;
    if (autoNamed) args.name = made?.name ?? imported?.name ?? olds.name;
    notes.getsNewName = autoNamed && isRenamedByReplacement(request, args.name);
    notes.replaced ??= await stillThere(request, connection, olds.__converge?.replaced ?? []);
    if (!isNew) notes.replacedInState = olds.__converge?.replaced;

    if (connection) {
      const resolved = await type.abilities?.defaults?.(args, imported ?? olds, request.reader(connection, "refresh"));
      for (const [name, value] of Object.entries(resolved ?? {})) if (!unknown.has(name)) args[name] ??= value;
    }
    const policies = await renewRecord(request, connection, olds, args);
    const mayAdopt = importId || (news.adoptExisting ?? meta.settings.adoptExisting);
    if (connection && isNew && (mayAdopt || notes.predecessor?.isDeletedFirst))
      await hideFoundPolicies(request, connection, args);
    if (unknown.size > 0) declareUnresolved(request, args.permissionSetArn);
    if (connection && canPlan(type.spec.schema, unknown)) {
      const details = isNew ? createOf(type, args, importId) : { args, state: {} };
      const lifecycle = request.lifecycle(connection, { ...details, unknown, replaced: notes.replaced });
      if (unknown.size === 0) await lifecycle.declare();
      if (isNew) {
        if (unknown.size === 0) await declarePeersOfNew(request, connection, { ...details, replaced: notes.replaced });
        else declareNewSet(request, connection);
        // The engine asks for no diff before a create.
        const adoption = adoptionOf(request, notes.replaced);
        await lifecycle.previewCreate(adoption);
        const inTheWay = goesFirst && lifecycle.refusedId(adoption);
        if (inTheWay && inTheWay !== goesFirst.id) throw replacementExists(inTheWay);
      }
    }
    if (isNew) await recordPlan(request, args, unknown);
    if (goesFirst && !notes.cannotCoexist) await warnOfGap(request, goesFirst.args);
    // The engine lists `__converge` among a replacement's changes if it differs, and a preview stores nothing.
    const replaced = meta.dryRun && isNew ? notes.replacedInState : notes.replaced;
    const __converge: Meta = {
      ...meta,
      dryRun: undefined,
      peers: undefined,
      aliases: undefined,
      references: meta.dryRun && mayGrow(notes.references) ? (UNKNOWN as never) : notes.references,
      policies,
      version: FIRST_FORMAT,
      importId,
      replaced: replaced?.length ? replaced : undefined,
    };
    const known = unknown.has("tagsAll") || holdsUnknown(news.__aws) ? args : withTagsToReach(type, news, args, olds);
    const checked: Inputs = { ...news, ...known, region: news.region ?? connection?.region, __converge };
    Object.assign(checked, await resolvedInputs(request, connection, { args, unknown }, olds));
    if (meta.dryRun && made?.isRandom) checked.name = UNKNOWN;
    return { inputs: plain(meta.dryRun ? withUnknowns(request, checked, olds) : checked) };
  });
}

/** The operation that creates the resource, or adopts what the `import` option names. */
export function createOf(type: AnyResource, args: Args, importId: string | undefined): Details {
  const start = importId ? { state: type.spec.parseId(importId).state, adopt: true } : { state: {} };
  return { args, isCreate: true, changed: new Set(Object.keys(args)), ...start };
}

function register({ run, meta, inputs, canConnect }: Request, olds: Partial<Inputs>): Notes {
  const notes = run.notesOn(meta.urn);
  if (notes.upstreamInputs && !notes.diffed) throw unsafeMove();
  if (Object.keys(olds).length > 0) {
    notes.existed = true;
    notes[olds.__converge ? "oldInputs" : "upstreamInputs"] = olds;
  }
  notes.formerUrns ??= [...(meta.aliases ?? []), ...(olds.__converge ? [olds.__converge.urn] : [])];
  notes.peers = meta.peers === undefined ? undefined : (JSON.parse(meta.peers) as Peers);
  // Without old inputs, this is the check before a create.
  run.declarations.register(meta.urn, Object.keys(olds).length > 0 ? "announced" : "planned", notes.peers?.self);
  notes.references ??= nextHistory(olds.__converge?.references, notes.peers);
  run.current.stack = meta.settings;
  run.isDryRun = meta.dryRun ?? false;
  run.mustDeleteFirst ||= !!meta.mustDeleteFirst;
  notes.awaitsForcedDelete = meta.mustDeleteFirst && Object.keys(olds).length === 0;
  if (canConnect) run.current.providers.set(meta.provider, inputs.__aws);
  return notes;
}

/**
 * With `--continue-on-error` the engine plans the dependents of a failed resource without its outputs, and then deletes
 * as if the program had never given them. A failed check is what stops it.
 */
function missingValues(names: string[]): Failure {
  const list = names.map((name) => `\`${name}\``).join(", ");
  return new Failure(`There is no value for ${list}, because a resource that it comes from failed or was skipped.`, {
    hint: "The run stops here, so that nothing is deleted by mistake. Fix that failure first.",
  });
}

/** The engine has decided on a replacement without asking `diff`. */
function unsafeMove(): Failure {
  return new Failure(
    "This Pulumi CLI would replace the @pulumi/aws resource instead of handing it over, and so end by deleting the " +
      "live object. CLIs before 3.151 do that when the resource has an explicit aws.Provider. Nothing was changed.",
    {
      hint:
        "Either upgrade the CLI to 3.151 or later, or move in two runs. First put the @pulumi/aws resource back with " +
        "`retainOnDelete: true` and run `pulumi up`. Then swap in this one under a new logical name, with " +
        "`adoptExisting: true` and, if it has one, the object's `name`.",
    },
  );
}

/** The object that the `import` option names. It has to be the one that the arguments describe. */
async function findImport(request: Request, connection: Connection, id: string, args: Args): Promise<Args> {
  const { type } = request;
  const found = await request.lookUp(connection, id, args).find();
  if (!found) {
    throw new Failure(`There is nothing to import with the ID ${id}`, { hint: "Correct or remove `import`." });
  }
  refuseNamesake(id, found.id);
  const other = changes(type.spec.schema, args, found.args).filter(
    (key) => key in args && type.spec.schema.replaceOnChanges.includes(key),
  );
  if (other.length === 0) return found.args;
  throw new Failure(`The object with the ID ${id} has another ${other.join(" and ")} than the program gives.`, {
    hint: "Correct the arguments or the `import` option.",
  });
}

/** Forgets replaced objects that are gone, so that one made by someone else later is not taken for ours. */
async function stillThere(request: Request, connection: Connection | undefined, ids: string[]): Promise<string[]> {
  if (!connection) return ids;
  const there = await Promise.all(ids.map((id) => request.lookUp(connection, id).isThere()));
  return ids.filter((_, index) => there[index]);
}
