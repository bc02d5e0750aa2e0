import type { StoredRecord } from "../ssoadmin/model/policy-record";
import type { Kind } from "./format";

/*
 * The engine shows a provider one resource at a time, a set before its attachments, and under `--target` only some.
 * So the program tells each `check` of the other resources on the same permission set, its peers.
 */

type Args = Record<string, unknown>;

export interface Peer {
  /** Unique in one run of the program. A URN would not do: it is unknown until the parent is registered. */
  id: string;
  kind: Kind;
  name: string;
  /** Without the set's ARN. Left out if any is unknown, late, secret or ignored, and for the set, which comes first. */
  args?: Args;
  /** For the set: the arguments that hold a secret. */
  secret?: string[];
}

export interface Peers {
  self: string;
  others: Peer[];
  /** The set's references to customer managed policies, for the resource that keeps their history. */
  references?: string[];
  /** Those that are to stay on the set when they leave the program. */
  retained?: string[];
  /** For the same resource, which also keeps the record of the set's policies: those that declare some. */
  attachments?: Attachment[];
  /** The logical names of the set's `AccountAssignments`. */
  assigners?: string[];
  /** For the set's other resources: the record in its outputs. */
  record?: StoredRecord;
}

/** An attachment or an exclusive list. It has `args` only if they are plain values, and so the same in a preview. */
export interface Attachment extends Omit<Peer, "id"> {
  isRetained?: boolean;
  hasDeletedWith?: boolean;
}

/** One of a set's resources, as the program knows it. */
export interface Member {
  peer: Peer;
  /** Its arguments as they were given, outputs and all. */
  given: Args;
  isRetained: boolean;
  hasDeletedWith: boolean;
  /** Nothing but the set holds its registration back, so others can wait for it. */
  isFree: boolean;
}

const LISTS: Kind[] = [
  "ssoadmin:PermissionSet",
  "ssoadmin:ManagedPolicyAttachmentsExclusive",
  "ssoadmin:CustomerManagedPolicyAttachmentsExclusive",
  "ssoadmin:AccountAssignments",
];

/** Whether the peers of a resource with these options may be told its arguments, once those are known. */
export function sharesArguments(
  kind: Kind,
  { isSecret, ignoresChanges }: Record<"isSecret" | "ignoresChanges", boolean>,
): boolean {
  return kind !== "ssoadmin:PermissionSet" && !isSecret && !ignoresChanges;
}

/** The members whose arguments are worth a short wait: all, if its updates can remove what they declare. */
export function awaitedBy<M extends Member>(self: M, all: M[]): M[] {
  const others = concerning(self, all);
  return LISTS.includes(self.peer.kind) ? others : others.filter(({ peer }) => registrationRank(peer) < 3);
}

/** The members that have to be registered first, so that no role has a permission before it has its limit. */
export function limitsOf<M extends Member>(self: M, all: M[]): M[] {
  const rank = registrationRank(self.peer);
  return concerning(self, all).filter(({ peer, isFree }) => isFree && registrationRank(peer) < rank);
}

/** `constructed` are those of the members that the program made at once, which are the same in a preview and in `up`. */
export function peersOf(self: Member, all: Member[], constructed = all): Peers {
  const isSet = ({ peer }: Member): boolean => peer.kind === "ssoadmin:PermissionSet";
  const keepsHistory = isSet(self) || !constructed.some(isSet);
  const references = (isRetained: boolean): string[] | undefined =>
    keepsHistory ? constructed.filter((each) => each.isRetained === isRetained).flatMap(referencesOf) : undefined;
  const keepsRecord = keepsHistory && (isSet(self) || hasPolicies(self));
  const others = concerning(self, all).map(({ peer }) => peer);
  return {
    self: self.peer.id,
    others,
    references: references(false),
    retained: references(true),
    attachments: keepsRecord ? constructed.filter(hasPolicies).map(attachmentOf) : undefined,
    assigners: all.flatMap(({ peer }) => (peer.kind === "ssoadmin:AccountAssignments" ? peer.name : [])),
  };
}

/** The ID of the peer that is the set itself. */
export function setAmong(peers: Peers | undefined): string | undefined {
  return peers?.others.find(({ kind }) => kind === "ssoadmin:PermissionSet")?.id;
}

function hasPolicies({ peer }: Member): boolean {
  return /Policy|Boundary/.test(peer.kind);
}

function attachmentOf({ peer: { kind, name, args }, given, hasDeletedWith, isRetained }: Member): Attachment {
  const holdsNoOutput = (value: unknown): boolean =>
    Array.isArray(value) || isPlain(value) ? Object.values(value).every(holdsNoOutput) : typeof value !== "object";
  const { instanceArn, region, ...policies } = given;
  const isFixed = args && holdsNoOutput(policies);
  return { kind, name, args: isFixed ? policies : undefined, isRetained, hasDeletedWith };
}

/** Single assignments are many, and matter only to a resource that can remove them. */
function concerning<M extends Member>(self: M, all: M[]): M[] {
  const { kind } = self.peer;
  return all.filter((other) => {
    if (other.peer.kind === "ssoadmin:AccountAssignment") return kind === "ssoadmin:AccountAssignments";
    return other !== self && (other.peer.kind !== "ssoadmin:AccountAssignments" || kind.includes("AccountAssignment"));
  });
}

function registrationRank({ kind, args }: Peer): number {
  if (kind === "ssoadmin:PermissionSet") return 0;
  if (kind === "ssoadmin:PermissionsBoundaryAttachment") return 1;
  return kind === "ssoadmin:PermissionSetInlinePolicy" && /\bDeny\b/.test(JSON.stringify(args ?? {})) ? 2 : 3;
}

/**
 * The policies that a member refers to, as the history spells them: the path and the name, after a `*` if they are in a
 * list. Where the program has only an output, there is also the member's own name after a `?`, or a list's after `?*`.
 */
function referencesOf({ peer: { kind, name, args }, given }: Member): string[] {
  const isList = kind === "ssoadmin:CustomerManagedPolicyAttachmentsExclusive";
  if (!isList && !/:(CustomerManagedPolicy|PermissionsBoundary)Attachment$/.test(kind)) return [];
  const spell = (reference: unknown): string => {
    const { name: policy, path = "/" } = isPlain(reference) ? reference : { name: undefined };
    const mark = isList ? "*" : "";
    return typeof policy === "string" && typeof path === "string" ? `${mark}${path}${policy}` : `?${mark}${name}`;
  };
  const found = [given, args ?? {}].flatMap(({ permissionsBoundary, customerManagedPolicyReferences, ...rest }) => {
    const holder = permissionsBoundary ?? rest;
    return (
      (isList ? customerManagedPolicyReferences : isPlain(holder) ? holder.customerManagedPolicyReference : holder) ??
      []
    );
  });
  return [...new Set(found.map(spell))];
}

function isPlain(value: unknown): value is Args {
  return (
    typeof value === "object" && value !== null && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? {}) === null
  );
}
