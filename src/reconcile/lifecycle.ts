import { changes, mix } from "./compare";
import { ADOPTION_HINT, AlreadyExistsError, Failure } from "./failure";
import { SECOND } from "./time/duration";
import { announce, Loop, refuseIfBlocked } from "./loop";
import type { ObserveOptions, Operation, Reconciler, ResourceType, Snapshot } from "./resource-type";

/** A resource as state holds it. */
export interface ResourceState<Args, Private> {
  id: string;
  args: Args;
  privateState: Private;
  outputs: Record<string, unknown>;
  /** Set when the last write did not finish: the arguments that it may have written in part. */
  unfinished?: string[];
}

export interface Refreshed<Args, Private> {
  state: ResourceState<Args, Private>;
  /** Changes by hand that the arguments do not show. */
  drift: string[];
  /** An update is due even if nothing has drifted. */
  hasChanges: boolean;
}

export interface Previewed<Args> {
  hasChanges: boolean;
  /** The recorded arguments, with what has changed in the world and is not about to be written. */
  live: Args;
  /** The live values of the arguments that are about to be written, where they are neither the old nor the new ones. */
  overwritten: Partial<Args>;
  /** Changes by hand that the arguments do not show. */
  drift: string[];
}

/** When a create may take an object that exists, and what it then makes of it. */
export interface Adoption<Args> {
  /** Whether the object of that ID is this resource's to take, even without `Operation.adopt`. */
  mayTake(id: string): boolean;
  /** The arguments to bring it to, since the program may ask to keep some as they are found. */
  goalFor(found: Args): Args;
  /** The object, with the names that its arguments stand for. */
  label(args: Args): Promise<string>;
  /** A line for each argument that differs between the two, with no secret in it. */
  describe(found: Args, goal: Args): string[];
}

/** A failure after which state must hold `state`. */
export class PartialFailure<Args, Private> extends Failure {
  constructor(
    cause: Failure,
    readonly state: ResourceState<Args, Private>,
  ) {
    super(cause.message, { hint: cause.hint, cause });
  }
}

type Purpose = ObserveOptions["purpose"];

const GONE = "it is no longer there";

/** Reads are eventually consistent, so a surprising answer is believed only if it stands after these pauses. */
const RECHECKS = [0.5 * SECOND, 1 * SECOND, 2 * SECOND];

/** Carries out one operation. Every type of resource is previewed, created, read, updated and deleted by this code. */
export class Lifecycle<Args, Private, Observed, Env> {
  private readonly loop: Loop;
  private reconciler: Reconciler<Args, Private, Observed>;
  private observed: Observed | undefined;
  private hasObserved = false;

  constructor(
    private readonly type: ResourceType<Args, Private, Observed, Env>,
    private operation: Env & Operation<Args, Private>,
  ) {
    this.loop = new Loop(operation);
    this.reconciler = type.open(operation);
  }

  /** Tells the run what the resource declares. */
  async declare(): Promise<void> {
    this.operation.claims.declare(await this.reconciler.claims());
  }

  /** Shows the plan of an update without running it. */
  async preview(): Promise<Previewed<Args>> {
    await this.observe("preview");
    const hasPlan = this.showPlan();
    const { args, prior = args, changed, resumed } = this.operation;
    const { args: found, drift = [], isOutdated = false } = this.snapshot;
    const differing = found ? changes(this.type.schema, prior, found) : [];
    const drifted = differing.filter((name) => !changed.has(name));
    const behind = found ? changes(this.type.schema, args, found) : [];
    const overwritten = differing.filter((name) => changed.has(name) && behind.includes(name));
    // Where there is nothing at all to observe, the plan says what that means.
    const isGone = !found && !resumed && (this.observed !== undefined || !hasPlan);
    return {
      hasChanges: hasPlan || isOutdated,
      live: mix(prior, found, drifted),
      overwritten: mix({} as Args, found, overwritten),
      drift: isGone ? [GONE] : drift,
    };
  }

  /** Shows the plan of a create, or of the adoption that it turns out to be. */
  async previewCreate(adoption: Adoption<Args>): Promise<void> {
    const { args, predecessor, isDryRun, report } = this.operation;
    await this.observe("preview");
    if (isDryRun && this.exists && !predecessor?.isDeletedFirst) {
      if (!this.mayTake(adoption)) {
        return report.warn(
          `The create of ${await adoption.label(args)} will be refused: it already exists.\n${ADOPTION_HINT}`,
        );
      }
      await this.adopt(adoption);
    }
    this.showPlan();
  }

  /** For a preview: the outputs of the object that the create would take over, if there is one. */
  async toAdopt(adoption: Adoption<Args>): Promise<Record<string, unknown> | undefined> {
    await this.observe("preview");
    const takes = this.exists && !this.operation.predecessor?.isDeletedFirst && this.mayTake(adoption);
    return takes ? this.snapshot.outputs : undefined;
  }

  async create(adoption: Adoption<Args>): Promise<ResourceState<Args, Private>> {
    await this.declare();
    await this.observeUntil("apply", () => !this.exists || this.mayTake(adoption));

    for (;;) {
      if (this.exists) {
        if (!this.mayTake(adoption)) {
          // With `--continue-on-error` deletes follow, and must know what this one declares of the object that it found.
          await this.declare();
          throw new Failure(`It already exists, with the ID ${this.id}`, { hint: ADOPTION_HINT });
        }
        await this.adopt(adoption);
        await this.declare();
      }
      const outcome = await this.apply().catch(Failure.from);
      if (outcome instanceof AlreadyExistsError) {
        await this.observeUntil("apply", () => this.exists);
        continue;
      }
      if (outcome instanceof Failure && !(outcome instanceof PartialFailure)) throw outcome;
      await this.reconciler.unmark?.(this.observed).catch(() => undefined);
      if (outcome instanceof Failure) throw outcome;
      return outcome;
    }
  }

  async update(): Promise<ResourceState<Args, Private>> {
    await this.declare();
    await this.observe("apply");
    return this.apply();
  }

  async delete(): Promise<void> {
    await this.observe("delete");
    await this.loop.run(
      () => this.reconciler.planDelete(this.observed),
      () => this.observe("delete"),
    );
  }

  /** The object as it stands, or `undefined` if there is none. */
  async find(): Promise<ResourceState<Args, Private> | undefined> {
    await this.observeUntil("get", () => this.exists);
    const { args } = this.snapshot;
    return args && this.stateWith(args);
  }

  /** Whether one read finds the object. */
  async isThere(): Promise<boolean> {
    await this.observe("get");
    return this.exists;
  }

  /** What state should hold now; `undefined` if the resource is gone. */
  async refresh(): Promise<Refreshed<Args, Private> | undefined> {
    await this.observeUntil("refresh", () => this.exists);
    const { args: recorded, report } = this.operation;
    const { args: live, isPendingDelete, unconfirmed, drift = [] } = this.snapshot;
    if (!live && !isPendingDelete) return undefined;
    // Another spelling of the same value is no drift, so state keeps the spelling that it has.
    const state = this.stateWith(live ? mix(recorded, live, changes(this.type.schema, recorded, live)) : recorded);
    this.reopen({ args: state.args, prior: state.args });
    const hasChanges = announce(report, this.reconciler.plan(this.observed)).length > 0;
    if (live)
      return { state: { ...state, unfinished: unconfirmed?.length ? unconfirmed : undefined }, drift, hasChanges };
    return { state: { ...state, unfinished: [] }, drift: [GONE], hasChanges };
  }

  private showPlan(): boolean {
    const plan = announce(this.operation.report, this.reconciler.plan(this.observed));
    refuseIfBlocked(plan.filter((change) => change.kind === "blocked").filter((change) => change.failsPreview));
    for (const change of plan) {
      const obstacle = change.kind === "wait" ? change.limit?.reason : change.kind === "blocked" && change.summary;
      if (obstacle && "hint" in change) this.operation.report.warn([obstacle, change.hint ?? []].flat().join("\n"));
    }
    return plan.length > 0;
  }

  private mayTake({ mayTake }: Adoption<Args>): boolean {
    return this.operation.adopt || this.type.schema.ownsNoObject || this.snapshot.isOwn || mayTake(this.id);
  }

  private async adopt({ goalFor, label, describe }: Adoption<Args>): Promise<void> {
    const prior = this.snapshot.args!;
    const args = goalFor(prior);
    const changed = changes(this.type.schema, args, prior);
    const fixed = changed.filter((name) => this.type.schema.replaceOnChanges.includes(name));
    if (fixed.length > 0) {
      throw new Failure(`It exists, but with another ${fixed.join(" and ")}, which no update can change.`, {
        hint: "To take it over, give the values that it has. To make a second one, choose another `name`.",
      });
    }
    if (!this.type.schema.ownsNoObject) {
      const how = this.snapshot.isOwn ? "Resuming the interrupted create of" : "Adopting";
      const what = `${how} ${await label(args)}, which already exists.`;
      const lines = describe(prior, args).map((line) => `\n  ${line}`);
      if (lines.length > 0) this.operation.report.warn(`${what} This will change:${lines.join("")}`);
      else this.operation.report.info(`${what} None of its settings will change.`);
    }
    this.reopen({ args, prior, changed: new Set(changed) });
  }

  private reopen(details: Partial<Operation<Args, Private>>): void {
    this.operation = { ...this.operation, ...details, privateState: this.snapshot.privateState };
    this.reconciler = this.type.open(this.operation);
  }

  private async apply(): Promise<ResourceState<Args, Private>> {
    const hasObject = (): boolean => this.operation.prior !== undefined || this.loop.hasWritten;
    try {
      await this.loop.run(
        () => {
          // A create may have had to wait. What turns up before it has done anything is not of its making.
          if (!hasObject() && this.exists) throw new AlreadyExistsError();
          return this.reconciler.plan(this.observed);
        },
        async () => {
          // Some claims are made by the object's ID, which a create may have learned just now.
          if (this.operation.isCreate) await this.declare();
          await this.observe("apply");
        },
      );
      return this.stateWith(this.operation.args);
    } catch (error) {
      if (error instanceof AlreadyExistsError) throw error;
      const failure = await this.rolledBack(await this.diagnosed(Failure.from(error)));
      throw (hasObject() || failure.mayHaveLanded) && this.snapshot.id !== undefined ? this.partial(failure) : failure;
    }
  }

  private async observe(purpose: Purpose): Promise<void> {
    const fresh = this.hasObserved || purpose === "apply" || purpose === "delete";
    this.observed = await this.reconciler.observe({ purpose, fresh });
    this.hasObserved = true;
  }

  private async observeUntil(purpose: Purpose, expected: () => boolean): Promise<void> {
    await this.observe(purpose);
    for (const pause of RECHECKS) {
      if (expected()) return;
      await this.operation.deadline.pause(pause);
      await this.observe(purpose);
    }
  }

  private get snapshot(): Snapshot<Args, Private> {
    return this.reconciler.read(this.observed);
  }

  private get exists(): boolean {
    return this.snapshot.args !== undefined;
  }

  private get id(): string {
    const { id } = this.snapshot;
    if (id === undefined) throw new Error("The object exists, but its ID is not known.");
    return id;
  }

  private stateWith(args: Args): ResourceState<Args, Private> {
    const { privateState, outputs } = this.snapshot;
    return { id: this.id, args, privateState, outputs };
  }

  /** Records the arguments that were being written as they were last seen, so that the next diff shows what is left. */
  private partial(failure: Failure): PartialFailure<Args, Private> {
    const { args, prior, changed } = this.operation;
    const { args: live = prior ?? args, settled, privateState, onFailure } = this.snapshot;
    const unfinished = [...changed].filter((name) => !settled?.includes(name));
    const behind = changes(this.type.schema, args, live).filter(
      (name) => unfinished.includes(name) && !this.type.schema.replaceOnChanges.includes(name),
    );
    return new PartialFailure(failure, {
      ...this.stateWith(mix(args, live, behind)),
      privateState: { ...privateState, ...onFailure },
      unfinished,
    });
  }

  private async rolledBack(failure: Failure): Promise<Failure> {
    const lines = (await this.reconciler.rollBack?.()) ?? [];
    if (lines.length === 0) return failure;
    // State should hold what is there now. If this read fails, the next run's does it.
    await this.observe("apply").catch(() => undefined);
    return new Failure([failure.message, ...lines].join("\n"), { hint: failure.hint, cause: failure });
  }

  private async diagnosed(failure: Failure): Promise<Failure> {
    if (!this.reconciler.diagnose || this.observed === undefined) return failure;
    const lines = await this.reconciler
      .diagnose(this.observed)
      .catch((error: unknown) => [`More could not be found out: ${Failure.from(error).message}`]);
    return new Failure([failure.message, ...lines].join("\n"), { hint: failure.hint, cause: failure });
  }
}
