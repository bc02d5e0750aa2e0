import type { Declaration, Declared } from "../../reconcile/declarations";
import { scopes } from "./declarations";
import { digestOf } from "./policy-document";
import { mayLimit } from "./policy-effects";
import {
  boundary,
  inline,
  kindOf,
  managed,
  POLICY_KINDS,
  type Boundary,
  type LivePolicies,
  type PolicyField,
  type PolicyKind,
} from "./policy-kinds";

/*
 * AWS provisions a set as it stands, and does not say what the accounts have now. So the stack keeps a record of the
 * policies that may be pushed. One outside it has been put on the set by hand, and has not been provisioned.
 */

/** Lists of entries, as `entryOf` spells them. This is a stored format. */
export interface PolicyRecord {
  /** What attachments and exclusive lists declare, and what they declared earlier and may still be on the set. */
  declared?: string[];
  /** The limits among those that were declared at a time when all accounts were current. */
  expected?: string[];
  /** Of attachments that have `deletedWith`, as the field and the key. */
  deletedWith?: string[];
  /** All limits, and all undeclared policies, that the set had when its accounts were last current. Absent until then. */
  seen?: string[];
  /** Those of `declared` that the last run was to take off the set, and when that run began. */
  leaving?: { entries: string[]; at: number };
  /** Those that no delete takes off: they are retained, are in an exclusive list, or have outlasted their resource. */
  staying?: string[];
}

/** The entries of a set's own arguments, which are kept out of the record in its inputs. */
export interface OwnEntries {
  /** As of the last write that succeeded. */
  own: string[];
  /** Of the writes that have failed since. */
  unfinished: string[];
}

/** The record as of a resource's last write, which has failed if `unfinished` is there. Also a stored format. */
export type StoredRecord = PolicyRecord & Partial<OwnEntries>;

/** What a planner needs of it. */
export interface FullRecord extends Required<Omit<PolicyRecord, "leaving" | "staying">> {
  /** `--target` leaves the set out, so the record is as of the set's last write. */
  isTargeted?: boolean;
}

/** What the program has now. A resource whose policies are outputs or secrets has an `unknownEntry`. */
export type Declaring = Required<Pick<PolicyRecord, "declared" | "deletedWith" | "staying">> & {
  /** The `unknownEntry` of each resource, whether or not its policies are known now. */
  names: string[];
  /** The kinds that have an exclusive list, which detaches what it drops. */
  exclusive: PolicyKind<unknown>[];
};

/** The field, whether the policy may limit access, and what tells it from any other. */
export function entryOf<P>(kind: PolicyKind<P>, policy: P): string {
  const id =
    kind.field === inline.field
      ? digestOf(policy as string)
      : kind.field === boundary.field
        ? (kind.needs?.(policy) ?? (policy as Boundary).managedPolicyArn)
        : kind.keyOf(policy);
  return `${kind.field} ${mayLimit(kind, policy) ? "limit" : "grant"} ${id}`;
}

/** Stands for any policy of the kind: those of the named resource, or without a name, of one that has been dropped. */
export function unknownEntry({ field }: PolicyKind<unknown>, name = ""): string {
  return `${field} unknown ${name}`;
}

/** Stands for a dropped resource whose policy is not known either, but is among those that were `seen`. */
export function droppedEntry({ field }: PolicyKind<unknown>): string {
  return `${field} dropped `;
}

export function parseEntry(entry: string): { kind: PolicyKind<unknown>; effect: string; key: string } {
  const [field, effect, ...id] = entry.split(" ") as [PolicyField, string, ...string[]];
  const kind = kindOf(field);
  return { kind, effect, key: kind.isSingle ? kind.keyOf(undefined) : id.join(" ") };
}

/** Whether the entry's key is a resource's name, which does not say what policy that resource had. */
export function isByName(entry: string): boolean {
  const { kind, effect } = parseEntry(entry);
  return effect === "unknown" && !kind.isSingle;
}

export function entriesIn(policies: LivePolicies): string[] {
  return POLICY_KINDS.flatMap((kind) => (policies[kind.field] ?? []).map((policy) => entryOf(kind, policy)));
}

/**
 * `current` is the set as it was just read, if all its accounts were current. `own` are the entries of the set's own
 * arguments, which the set knows anyway: leaving them out keeps the record as it is when only an argument changes.
 */
export function nextRecord(
  { declared = [], expected = [], deletedWith = [], seen, leaving, staying = [] }: PolicyRecord,
  now: Declaring,
  current: LivePolicies | undefined,
  own: string[],
  at: number,
): PolicyRecord {
  const live = entriesIn(current ?? {});
  const isUnread = (entry: string): boolean => current?.[parseEntry(entry).kind.field]?.mayBeIncomplete ?? !current;
  const former = declared.flatMap((entry) => {
    const { kind, effect } = parseEntry(entry);
    const isNamed = effect === "unknown" && entry !== unknownEntry(kind);
    if (isNamed && now.declared.includes(entry)) return [];
    if (isNamed && !isUnread(entry)) return droppedEntry(kind);
    // A resource that is still in the program can say what it had.
    if (isNamed) return now.names.includes(entry) ? entry : unknownEntry(kind);
    return isUnread(entry) || live.includes(entry) ? entry : [];
  });
  const known = [...now.declared, ...former];
  const isOnSet = (entry: string): boolean => {
    const { kind, key } = parseEntry(entry);
    if (isByName(entry)) return true;
    return isUnread(entry) || !!current?.[kind.field]?.some((policy) => kind.keyOf(policy) === key);
  };
  const noted = live.filter((entry) => !own.includes(entry) && (isLimit(entry) || !known.includes(entry)));
  // The set is about to forget a limit that it leaves to another resource.
  const handedOver = own.filter((entry) => isLimit(entry) && now.declared.includes(entry));
  const stillSeen = current ? [...noted, ...(seen ?? []).filter(isUnread)] : seen && [...seen, ...handedOver];
  const dropped = former.filter((entry) => !now.declared.includes(entry) && isPolicy(entry));
  const stays = (entry: string): boolean =>
    (staying.includes(entry) && !now.exclusive.includes(parseEntry(entry).kind)) ||
    (live.includes(entry) && !!leaving?.entries.includes(entry));
  const wanted = [...now.declared, ...former.filter((entry) => now.names.includes(entry))];
  const entries = listed(dropped.filter((entry) => !stays(entry)));
  return {
    declared: listed(known),
    expected: listed(wanted.filter((entry) => mayBeLimit(entry) && (current || expected.includes(entry)))),
    deletedWith: listed([...now.deletedWith, ...deletedWith.filter((each) => isOnSet(each) && !isDeclared(each, now))]),
    seen: stillSeen && (listed(stillSeen) ?? []),
    leaving: entries && { entries, at },
    staying: listed([...now.staying, ...dropped.filter(stays)]),
  };
}

/** Counts as dropped each of the set's `own` policies that stays until another resource puts one in its place. */
export function withReplaced(record: PolicyRecord, now: Declaring, own: string[]): PolicyRecord {
  const replaced = own.filter((entry) => !now.declared.includes(entry) && isDeclared(entry, now));
  return { ...record, declared: [...(record.declared ?? []), ...replaced] };
}

/** The record once what was leaving is known to have left. If such a policy is on the set, it was put back by hand. */
export function withoutLeaving({ leaving, declared, seen, ...rest }: PolicyRecord): PolicyRecord {
  const stays = (entry: string): boolean => !leaving?.entries.includes(entry);
  return { ...rest, declared: declared?.filter(stays), seen: seen?.filter(stays) };
}

/** `now` is what the set's other resources declare. The set's last write may be old, unless it has failed. */
export function recordUnderTarget(
  { declared = [], seen = [], own = [], unfinished }: StoredRecord,
  now: string[],
): Partial<FullRecord> {
  const wereUnknown = declared.filter((entry) => !isPolicy(entry)).map(parseEntry);
  // A write that has failed accounts only for the arguments that it was to add or to drop.
  const isChanged = (entry: string): boolean => own.includes(entry) !== unfinished?.includes(entry);
  const lately = unfinished
    ? [...declared, ...[...own, ...unfinished].filter(isChanged)]
    : wereUnknown.map(({ kind }) => droppedEntry(kind));
  return {
    declared: [...now, ...lately],
    seen: [...seen.filter((entry) => !declared.includes(entry)), ...own],
    expected: now.filter(mayBeLimit),
    isTargeted: true,
  };
}

function isLimit(entry: string): boolean {
  return parseEntry(entry).effect === "limit";
}

/** Any other entry stands for a policy that is not known. */
function isPolicy(entry: string): boolean {
  return isLimit(entry) || parseEntry(entry).effect === "grant";
}

function mayBeLimit(entry: string): boolean {
  const { kind, effect } = parseEntry(entry);
  return effect === "limit" || (effect === "unknown" && kind !== managed);
}

function isDeclared(entry: string, { declared }: Declaring): boolean {
  const { kind, key } = parseEntry(entry);
  return declared.map(parseEntry).some((other) => other.kind === kind && other.key === key);
}

function listed(entries: string[]): string[] | undefined {
  return entries.length > 0 ? [...new Set(entries)].sort() : undefined;
}

export function recordDeclaration(setArn: string, record: Partial<FullRecord>): Declaration {
  return { scope: scopes.record(setArn), key: "record", value: record };
}

/** `undefined` if there is none yet. A set that is not the stack's has one with each of its policy resources. */
export function recordOf(setArn: string, others: Declared): FullRecord | undefined {
  const records = others.others(scopes.record(setArn), "record").map(({ value }) => value as Partial<FullRecord>);
  if (!records.some(({ seen }) => seen)) return undefined;
  const all = (list: Exclude<keyof FullRecord, "isTargeted">): string[] => records.flatMap((each) => each[list] ?? []);
  return {
    declared: all("declared"),
    expected: all("expected"),
    deletedWith: all("deletedWith"),
    seen: all("seen"),
    isTargeted: records.some(({ isTargeted }) => isTargeted),
  };
}
