import { isDeepStrictEqual } from "node:util";
import type { Connection } from "../../aws/client/cloud";
import type { Stored } from "../../reconcile/lifecycle";
import {
  boundary,
  customer,
  inline,
  managed,
  POLICY_KINDS,
  type LivePolicies,
  type PolicyKind,
} from "../../ssoadmin/model/policy-kinds";
import {
  entryOf,
  nextRecord,
  parseEntry,
  recordUnderTarget,
  unknownEntry,
  withoutLeaving,
  withReplaced,
  type Declaring,
  type FullRecord,
  type OwnEntries,
} from "../../ssoadmin/model/policy-record";
import { listOf } from "../../ssoadmin/permission-set/arguments";
import { countSets, findSet } from "../../ssoadmin/permission-set/existence";
import { readIfCurrent } from "../../ssoadmin/provisioning/current";
import { wasProvisionedSince } from "../../ssoadmin/provisioning/failed-requests";
import { plain, UNKNOWN } from "../engine-internals/protocol";
import { secretKeys } from "../engine-internals/secrets";
import type { Inputs, Kind, Meta, State } from "../format";
import { setAmong, type Attachment } from "../peers";
import { parseArguments } from "./inputs/arguments";
import type { Request } from "./request";
import { resourceTypeOf, type Args } from "./resource-types";
import { isOurs } from "./state";

/*
 * Where the record of a set's policies is kept. Checked inputs have it, since the engine stores those even when nothing
 * changes. So do the outputs of a write, because the engine drops the inputs of an update that fails, and shows none of
 * a resource that `--target` leaves out.
 */

/** A set's `check` is not told its ARN. Among so few sets it is found by name, and the record need not change to hold it. */
const FEW_SETS = 20;

const HOLDS: Partial<Record<Kind, [PolicyKind<unknown>, argument: string]>> = {
  "ssoadmin:ManagedPolicyAttachment": [managed, "managedPolicyArn"],
  "ssoadmin:ManagedPolicyAttachmentsExclusive": [managed, managed.field],
  "ssoadmin:CustomerManagedPolicyAttachment": [customer, "customerManagedPolicyReference"],
  "ssoadmin:CustomerManagedPolicyAttachmentsExclusive": [customer, customer.field],
  "ssoadmin:PermissionSetInlinePolicy": [inline, inline.field],
  "ssoadmin:PermissionsBoundaryAttachment": [boundary, boundary.field],
};

/** Brings the record of the set's policies up to date, if this resource keeps one. Resolves to what its inputs get. */
export async function renewRecord(
  request: Request,
  connection: Connection | undefined,
  olds: Partial<Inputs>,
  args: Args,
): Promise<Meta["policies"]> {
  const { run, urn, meta } = request;
  const notes = run.notesOn(urn);
  const attachments = notes.peers?.attachments;
  if (!attachments) return undefined;
  const isSet = meta.kind === "ssoadmin:PermissionSet";
  // The check before a replacement gets no old inputs, and an attachment's successor is mostly on the same set.
  const before = (isSet ? olds : notes.oldInputs)?.__converge?.policies;
  const earlier = isSet || notes.oldInputs?.permissionSetArn === args.permissionSetArn ? before : undefined;

  const found = connection && (await readSet(request, connection, olds, args, earlier).catch(() => undefined));
  const setArn = found?.setArn ?? earlier?.setArn;
  const own = isSet ? [olds, args].flatMap((each) => ownEntries(request, each)) : [];
  // The engine skips no delete once the sets that this one replaced are gone.
  const kept = { ...earlier, ...(!notes.replaced?.length && { deletedWith: [] }) };
  const last = found?.hasLeft ? withoutLeaving(kept) : kept;
  // What the record says was declared is stored in the clear.
  const isPlain = (entry: string): boolean => !secretKeys(olds).includes(parseEntry(entry).kind.field);
  const now = declaring(attachments);
  const record = withReplaced(last, now, isSet ? ownEntries(request, olds).filter(isPlain) : []);
  notes.policies = plain({ ...nextRecord(record, now, found?.current, own, run.clock.now()), setArn });
  notes.hasRenewedRecord = !!found?.current;
  // A saved plan lets `up` differ only where the preview had an unknown. Others may change a set that is not the stack's.
  const isSettled = isSet && found?.isRead && isDeepStrictEqual(notes.policies, earlier);
  return meta.dryRun && !isSettled ? (UNKNOWN as never) : notes.policies;
}

async function readSet(
  request: Request,
  connection: Connection,
  olds: Partial<Inputs>,
  args: Args,
  earlier: Meta["policies"],
): Promise<{ current?: LivePolicies; isRead?: boolean; hasLeft?: boolean; setArn?: string }> {
  const { aws } = request.reader(connection, "check");
  const { ignoreAccountIds, adoptExisting } = request.setting(connection).settings;
  const read = async (arn: string) => {
    const found = await readIfCurrent(aws, arn, { ignoreAccountIds, isFirst: !earlier?.seen });
    // A delete cannot write to the record, but it ends by provisioning the set.
    const since = found && !found.current ? earlier?.leaving?.at : undefined;
    const hasLeft = since !== undefined && (await wasProvisionedSince(aws, arn, since));
    return { ...found, isRead: !!found, hasLeft };
  };
  if (request.meta.kind !== "ssoadmin:PermissionSet")
    return typeof args.permissionSetArn === "string" ? read(args.permissionSetArn) : {};
  if (earlier?.setArn) return read(earlier.setArn);

  const isNew = Object.keys(olds).length === 0;
  const mayExist = !isNew || (request.inputs.adoptExisting ?? adoptExisting) || request.meta.importId;
  const { instanceArn, name } = { ...args, ...olds } as { instanceArn?: string; name?: string };
  if (!instanceArn || !name) return {};
  const arn = mayExist ? await findSet(aws, instanceArn, name) : undefined;
  if (!arn) return isNew ? { current: {} } : {};
  return { ...(await read(arn)), setArn: (await countSets(aws, instanceArn)) > FEW_SETS ? arn : undefined };
}

function declaring(attachments: Attachment[]): Declaring {
  const all = attachments.map(({ kind: type, name, args, hasDeletedWith, isRetained }) => {
    const [kind, argument] = HOLDS[type]!;
    const parsed = args && parseArguments(resourceTypeOf(type), args).args[argument];
    const entries = parsed ? listOf(parsed).map((policy) => entryOf(kind, policy)) : [unknownEntry(kind, name)];
    // The delete of an exclusive list detaches nothing, and only a set's one boundary or inline policy needs no name.
    const isList = !kind.isSingle && argument === kind.field;
    const detaches = isList || isRetained ? [] : kind.isSingle ? [unknownEntry(kind)] : entries;
    return {
      kind,
      isList,
      entries,
      byName: unknownEntry(kind, name),
      stays: detaches.length === 0,
      deletedWith: hasDeletedWith ? detaches : [],
    };
  });
  return {
    declared: all.flatMap(({ entries }) => entries),
    names: all.map(({ byName }) => byName),
    deletedWith: all.flatMap(({ deletedWith }) => deletedWith),
    staying: all.flatMap(({ entries, stays }) => (stays ? entries : [])),
    exclusive: all.flatMap(({ kind, isList }) => (isList ? kind : [])),
  };
}

function ownEntries({ type }: Request, inputs: Args): string[] {
  const { args } = parseArguments(type, inputs);
  return POLICY_KINDS.flatMap((kind) => listOf(args[kind.field]).map((policy) => entryOf(kind, policy)));
}

/** What a write leaves in `State.policies`. */
export function recordToStore(
  request: Request,
  olds: Partial<Inputs>,
  stored: Stored<Args, object>,
): State["policies"] {
  const { policies: record, oldInputs, hasRenewedRecord } = request.run.notesOn(request.urn);
  const isSet = request.meta.kind === "ssoadmin:PermissionSet";
  if (!record) return undefined;
  if (!stored.unfinished) return isSet ? { ...record, own: ownEntries(request, request.inputs) } : undefined;
  // What this run was to add may never have been attached. The other limits have just been seen.
  const policies = hasRenewedRecord ? { ...record, expected: undefined } : record;
  if (!isSet) return { ...policies, unfinished: [] };
  const { own, unfinished } = earlierEntries(request, olds, oldInputs);
  return { ...policies, own, unfinished: [...new Set([...unfinished, ...ownEntries(request, request.inputs)])] };
}

/** For a `diff`: adds to the record from `check` what only the resource's outputs tell. */
export function catchUpRecord(request: Request, olds: Partial<Inputs>): void {
  const notes = request.run.notesOn(request.urn);
  const stored = isOurs(olds) ? olds.__state.policies : undefined;
  if (!notes.policies) return;
  if (stored?.unfinished && !notes.hasRenewedRecord) {
    notes.policies = nextRecord(stored, declaring(notes.peers!.attachments!), undefined, [], request.run.clock.now());
  }
  if (request.meta.kind === "ssoadmin:PermissionSet")
    notes.earlierEntries = earlierEntries(request, olds, notes.oldInputs);
}

/** The record as the set's planners get it, if this resource keeps it or `--target` leaves out the set that does. */
export function recordFor({ run, urn }: Request): Partial<FullRecord> | undefined {
  const { policies, earlierEntries: earlier, peers } = run.notesOn(urn);
  if (policies) {
    const { declared = [], seen, own = [], unfinished = [] } = { ...policies, ...earlier };
    return { ...policies, declared: [...declared, ...own, ...unfinished], seen: seen && [...seen, ...own] };
  }
  if (!peers?.record?.seen || run.declarations.has(setAmong(peers) ?? "")) return undefined;
  return recordUnderTarget(peers.record, declaring(peers.others.filter(({ kind }) => HOLDS[kind])).declared);
}

/** What a set's arguments had before this run. The arguments in its outputs will not do, since a refresh overwrites them. */
function earlierEntries(request: Request, olds: Partial<Inputs>, oldInputs: Args = {}): OwnEntries {
  const { own = ownEntries(request, oldInputs), unfinished = [] } = (isOurs(olds) && olds.__state.policies) || {};
  return { own, unfinished };
}
