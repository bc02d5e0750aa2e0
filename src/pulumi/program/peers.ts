import { randomUUID } from "node:crypto";
import { setImmediate, setTimeout } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { MINUTE, SECOND } from "../../reconcile/time/duration";
import { ensure } from "../../reconcile/memo";
import { currentRun, isKnown, valueOf } from "../engine-internals/sdk";
import type { Kind, State } from "../format";
import { awaitedBy, limitsOf, peersOf, setAmong, sharesArguments, type Member, type Peer, type Peers } from "../peers";

/** A peer's arguments may come from the very resource that waits for them, so the wait is short. */
const WAIT_FOR_ARGUMENTS = SECOND;
/** Only a dependency that a transform has added could make a limit wait for what waits for it. */
const WAIT_FOR_LIMIT = 30 * MINUTE;

/** By run, then by the value or the very output that the program gave as `permissionSetArn`. */
const runs = new WeakMap<object, Map<unknown, SetMember[]>>();

/** One resource among those of its permission set. */
export class SetMember implements Member {
  readonly peer: Peer;
  readonly given: pulumi.Inputs;
  readonly isRetained: boolean;
  readonly hasDeletedWith: boolean;
  isFree = false;
  private readonly argumentsKnown: Promise<void>;
  private all: SetMember[] = [this];
  private resource?: pulumi.Resource;

  constructor(
    kind: Kind,
    name: string,
    { permissionSetArn, ...args }: pulumi.Inputs,
    opts: pulumi.CustomResourceOptions,
    urn: Promise<string>,
  ) {
    this.peer = { id: randomUUID(), kind, name };
    this.given = args;
    this.isRetained = !!opts.retainOnDelete;
    this.hasDeletedWith = !!opts.deletedWith;
    this.argumentsKnown = this.learn(opts, urn).catch(() => undefined);
    if (permissionSetArn !== undefined) this.join(permissionSetArn);
  }

  join(setArn: unknown): void {
    // The Automation API runs one program after another in the same process.
    const run = currentRun();
    const sets = runs.get(run) ?? new Map<unknown, SetMember[]>();
    runs.set(run, sets);
    (this.all = ensure(sets, setArn, () => [])).push(this);
  }

  isRegisteredAs(resource: pulumi.Resource): void {
    this.resource = resource;
  }

  /** Resolves when the resource may go to the engine: after `ready`, and after the limits of its set. */
  async peers(ready: Promise<Pick<Peer, "secret">>): Promise<pulumi.Input<string>> {
    await setImmediate();
    const constructed = [...this.all];
    const { secret } = await ready;
    if (this.peer.kind === "ssoadmin:PermissionSet") this.peer.secret = secret;
    const awaited = [this, ...awaitedBy<SetMember>(this, this.all)];
    await within(
      WAIT_FOR_ARGUMENTS,
      awaited.map(({ argumentsKnown }) => argumentsKnown),
    );
    await setImmediate();
    await within(
      WAIT_FOR_LIMIT,
      limitsOf<SetMember>(this, this.all).map(({ resource }) => valueOf(resource!.urn)),
    );
    const peers = peersOf(this, this.all, constructed);
    const setId = setAmong(peers);
    const set = this.all.find(({ peer }) => peer.id === setId);
    if (!set) return JSON.stringify(peers);
    // Its value alone: as an output it would make the engine ask about this input when it replaces the set.
    const state = (set.resource as unknown as { __state: pulumi.Output<State | undefined> }).__state;
    const [stored, isSecret] = await Promise.all([valueOf(state), pulumi.isSecret(state)]);
    const json = JSON.stringify({ ...peers, record: (stored as State | undefined)?.policies } satisfies Peers);
    return isSecret ? pulumi.secret(json) : json;
  }

  private async learn(opts: pulumi.CustomResourceOptions, urn: Promise<string>): Promise<void> {
    const { peer } = this;
    if (peer.kind === "ssoadmin:PermissionSet") return;
    const output = pulumi.output(this.given);
    const [value, known, isSecret] = await Promise.all([valueOf(output), isKnown(output), pulumi.isSecret(output)]);
    if (known && sharesArguments(peer.kind, { isSecret, ignoresChanges: !!opts.ignoreChanges?.length })) {
      peer.args = value as Peer["args"];
    }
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
