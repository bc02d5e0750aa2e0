import { randomUUID } from "node:crypto";
import { setImmediate, setTimeout } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { MINUTE, SECOND } from "../../reconcile/time/duration";
import { ensure } from "../../reconcile/memo";
import { currentRun, isKnown, valueOf } from "../engine-internals/sdk";
import type { Kind } from "../format";
import { concerns, holdsList, limitRank, referenceId, type Peer, type Peers } from "../peers";

/** A peer's arguments may come from the very resource that waits for them, so the wait is short. */
const WAIT_FOR_ARGUMENTS = SECOND;
/** Only a dependency that a transform has added could make a limit wait for what waits for it. */
const WAIT_FOR_LIMIT = 30 * MINUTE;

/** By the value or the very output that the program gave as `permissionSetArn`. */
class Sets extends Map<unknown, Member[]> {}

/** The Automation API runs one program after another in the same process. */
const runs = new WeakMap<object, Sets>();

/** One resource among those of its permission set. */
export class Member {
  private readonly peer: Peer;
  private readonly reference?: string;
  private readonly argumentsKnown: Promise<void>;
  private all: Member[] = [this];
  /** Set if nothing but the set holds its registration back, so that others can wait for it. */
  private isFree = false;
  private resource?: pulumi.Resource;

  constructor(
    kind: Kind,
    name: string,
    { permissionSetArn, ...args }: pulumi.Inputs,
    opts: pulumi.CustomResourceOptions,
    urn: Promise<string>,
  ) {
    this.peer = { id: randomUUID(), kind, name };
    this.reference = opts.retainOnDelete ? undefined : referenceId(kind, name, args);
    this.argumentsKnown = this.learn(args, opts, urn).catch(() => undefined);
    if (permissionSetArn !== undefined) this.join(permissionSetArn);
  }

  join(setArn: unknown): void {
    const run = currentRun();
    const sets = runs.get(run) ?? new Sets();
    runs.set(run, sets);
    (this.all = ensure(sets, setArn, () => [])).push(this);
  }

  isRegisteredAs(resource: pulumi.Resource): void {
    this.resource = resource;
  }

  /** Resolves when the resource may go to the engine: after `ready`, and after the limits of its set. */
  async peers(ready: Promise<unknown>): Promise<string> {
    const { id: self, kind } = this.peer;
    await setImmediate();
    // Taken now, since it is stored, and must be the same in a preview and in the run.
    const keepsHistory = kind === "ssoadmin:PermissionSet" || this.all[0]?.peer.kind !== "ssoadmin:PermissionSet";
    const references = keepsHistory ? this.all.flatMap(({ reference }) => reference ?? []) : undefined;
    await ready;

    const others = this.all.filter((other) => other !== this && concerns(other.peer.kind, kind));
    const awaited = holdsList(kind) ? others : others.filter(({ peer }) => limitRank(peer) < 3);
    await within(
      WAIT_FOR_ARGUMENTS,
      [this, ...awaited].map(({ argumentsKnown }) => argumentsKnown),
    );
    await setImmediate();
    const limits = others.filter(({ peer, isFree }) => isFree && limitRank(peer) < limitRank(this.peer));
    await within(
      WAIT_FOR_LIMIT,
      limits.map(({ resource }) => valueOf(resource!.urn)),
    );
    return JSON.stringify({ self, others: others.map(({ peer }) => peer), references } satisfies Peers);
  }

  private async learn(args: pulumi.Inputs, opts: pulumi.CustomResourceOptions, urn: Promise<string>): Promise<void> {
    if (this.peer.kind === "ssoadmin:PermissionSet") return;
    const output = pulumi.output(args);
    const [value, known, secret] = await Promise.all([valueOf(output), isKnown(output), pulumi.isSecret(output)]);
    if (known && !secret && !opts.ignoreChanges?.length) this.peer.args = value as Peer["args"];
    // Its URN is known once its parent is registered, which for a child of the set is after the set's own wait.
    if (!opts.dependsOn && !opts.deletedWith) void urn.then(() => (this.isFree = true));
  }
}

/** Waits for the promises to settle, but no longer than `ms`. */
async function within(ms: number, promises: Promise<unknown>[]): Promise<void> {
  const timer = new AbortController();
  await Promise.race([Promise.allSettled(promises), setTimeout(ms, undefined, timer).catch(() => undefined)]);
  timer.abort();
}
