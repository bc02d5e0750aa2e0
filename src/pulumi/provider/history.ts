import { isDeepStrictEqual } from "node:util";
import type { Connection } from "../../aws/client/cloud";
import { UNRESOLVED, type Declaration } from "../../reconcile/declarations";
import { scopes } from "../../ssoadmin/model/declarations";
import {
  boundary,
  customer,
  inline,
  managed,
  POLICY_KINDS,
  type LivePolicies,
  type PolicyKind,
} from "../../ssoadmin/model/policy-kinds";
import { entryOf, nextRecord, unknownEntry, withoutLeaving, type Declaring } from "../../ssoadmin/model/policy-record";
import { listOf } from "../../ssoadmin/permission-set/arguments";
import { countSets, findSet } from "../../ssoadmin/permission-set/existence";
import { readIfCurrent } from "../../ssoadmin/provisioning/current";
import { wasProvisionedSince } from "../../ssoadmin/provisioning/failed-requests";
import { plain, UNKNOWN } from "../engine-internals/protocol";
import type { Inputs, Kind, Meta } from "../format";
import type { Attachment, Peers } from "../peers";
import { parseArguments } from "./inputs/arguments";
import type { Request } from "./request";
import { resourceTypeOf, type Args } from "./resource-types";

/*
 * The engine stores checked inputs even when nothing changes, so they can tell one run what the program had in the
 * runs before. That is how a reference that the program has dropped is told from one that it never had, and a policy
 * that the stack knows from one that someone has attached by hand.
 */

/** By the spelling in `Peers.references`: for how many runs the program has been without it. */
export type ReferenceHistory = Record<string, number>;

/** A run can fail before its deletes, so a reference that has left the program is remembered for a few more. */
const RUNS_REMEMBERED = 3;

export function nextHistory(
  earlier: ReferenceHistory = {},
  { references = [], retained = [] }: Partial<Peers> = {},
): ReferenceHistory | undefined {
  // One that is known only by its resource's name might stand for any policy, so it counts for one run alone.
  const remembered = Object.entries(earlier).filter(
    ([id, runs]) => runs < (id.startsWith("?") ? 1 : RUNS_REMEMBERED) && !retained.includes(id),
  );
  const entries = [...remembered.map(([id, runs]) => [id, runs + 1]), ...references.map((id) => [id, 0])];
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Whether `up` may come to know a reference that a preview does not. */
export function mayGrow(history: ReferenceHistory = {}): boolean {
  return Object.entries(history).some(([id, runs]) => id.startsWith("?") && runs === 0);
}

/** The value of each says whether it was in a list, or for one that is unresolved, its resource's logical name. */
export function formerReferences(setArn: string, history: ReferenceHistory = {}): Declaration[] {
  const scope = scopes.formerReferences(setArn);
  return Object.entries(history)
    .filter(([, runs]) => runs > 0)
    .map(([id]) =>
      id.startsWith("?")
        ? { scope, key: UNRESOLVED, value: id.slice(1) }
        : { scope, key: id.replace(/^\*/, ""), value: id.startsWith("*") },
    );
}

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
  const at = run.clock.now();
  notes.policies = plain({ ...nextRecord(last, declaring(attachments), found?.current, own, at), setArn });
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
    return { kind, isList, entries, stays: detaches.length === 0, deletedWith: hasDeletedWith ? detaches : [] };
  });
  return {
    declared: all.flatMap(({ entries }) => entries),
    deletedWith: all.flatMap(({ deletedWith }) => deletedWith),
    staying: all.flatMap(({ entries, stays }) => (stays ? entries : [])),
    exclusive: all.flatMap(({ kind, isList }) => (isList ? kind : [])),
  };
}

function ownEntries({ type }: Request, inputs: Args): string[] {
  const { args } = parseArguments(type, inputs);
  return POLICY_KINDS.flatMap((kind) => listOf(args[kind.field]).map((policy) => entryOf(kind, policy)));
}
