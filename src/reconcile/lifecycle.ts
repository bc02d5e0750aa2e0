import { changes, mix } from "./compare";
import type { OperationContext } from "./context";
import type { Declaration, Declared } from "./declarations";
import { ADOPTION_HINT, AlreadyExistsError, Failure } from "./failure";
import { Loop, refuseIfBlocked } from "./loop";
import { hasWork, type Plan } from "./plan";
import { indented, Printer } from "./print";
import type { Event, Goal, GoalOf, Reading, Resource, Types, World } from "./resource";
import { LAG } from "./time/lag";

/**
 * Why the world is being read, which decides what is worth reading and what is printed. No resource is told.
 * - `preview`: for a person to read.
 * - `diff`: in `up`, to find out whether there is anything to do.
 * - `check`: in `up`, just before a create that replaces nothing, which will look for itself.
 */
export type Occasion = "preview" | "diff" | "check" | "write" | "delete" | "refresh";

/** What one operation works with, besides its goal and state. */
export interface Context<W extends World> extends OperationContext {
  readonly occasion: Occasion;
  /** With `fresh`, no answer comes from a cache. */
  reader(fresh: boolean): W["reader"];
  readonly writer: W["writer"];
  readonly others: Declared;
  declare(declarations: Declaration[]): void;
  /** Hears of the plan that is shown before anything is written. */
  shown(planned: { goal: Goal<unknown, unknown>; seen: unknown; plan: Plan<unknown> }): void;
}

/** A resource as state holds it. */
export interface Stored<Args, State> {
  id: string;
  args: Args;
  state: State;
  outputs: Record<string, unknown>;
  /** Set when the last write did not finish: the arguments that it may have written in part. */
  unfinished?: string[];
}

export interface Refreshed<Args, State> {
  stored: Stored<Args, State>;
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
  /** Whether the object of that ID is this resource's to take, even without `Goal.adopt`. */
  mayTake(id: string): boolean;
  /** The arguments to bring it to, since the program may ask to keep some as they are found. */
  goalFor(found: Args): Args;
  /** The object, with the names that its arguments stand for. */
  label(args: Args): Promise<string>;
  /** A line for each argument that differs between the two, with no secret in it. */
  describe(found: Args, goal: Args): string[];
}

/** A failure after which state must hold `stored`. */
export class PartialFailure<Args, State> extends Failure {
  constructor(
    cause: Failure,
    readonly stored: Stored<Args, State>,
  ) {
    super(cause.message, { hint: cause.hint, cause });
  }
}

const GONE = "it is no longer there";

/** Carries out one operation. Every type of resource is previewed, created, read, updated and deleted by this code. */
export class Lifecycle<T extends Types, W extends World> {
  private seen!: T["seen"];
  private hasObserved = false;

  constructor(
    private readonly resource: Resource<T, W>,
    private goal: GoalOf<T, W>,
    private state: T["state"],
    private readonly context: Context<W>,
  ) {}

  /** Tells the run what the resource declares. */
  async declare(): Promise<void> {
    this.context.declare(await this.resource.declares(this.goal, this.state, this.context.reader(false)));
  }

  /** Shows the plan of an update without running it. */
  async preview(): Promise<Previewed<T["args"]>> {
    await this.observeUntil(() => this.context.occasion === "preview" || !this.reading.mayBeStale);
    const hasChanges = this.showPlan();
    const { args, prior = args, changed, resumed } = this.goal;
    const { args: found, drift = [] } = this.reading;
    const differing = found ? changes(this.schema, prior, found) : [];
    const drifted = differing.filter((name) => !changed.has(name));
    const behind = found ? changes(this.schema, args, found) : [];
    // An argument that is given for the first time finds an empty list, which nobody has set by hand.
    const isBlank = (name: keyof T["args"]): boolean => prior[name] === undefined && [found![name]].flat().length === 0;
    const overwritten = differing.filter((name) => changed.has(name) && behind.includes(name) && !isBlank(name));
    // Where there is nothing at all to observe, the plan says what that means.
    const isGone = !found && !resumed && (this.seen !== undefined || !hasChanges);
    return {
      hasChanges,
      live: mix(prior, found, drifted),
      overwritten: mix({} as T["args"], found, overwritten) as Partial<T["args"]>,
      drift: isGone ? [GONE] : drift,
    };
  }

  /** Shows the plan of a create, or of the adoption that it turns out to be. */
  async previewCreate(adoption: Adoption<T["args"]>): Promise<void> {
    await this.observe();
    if (this.context.occasion === "preview" && this.exists && !this.goal.predecessor?.isDeletedFirst) {
      if (!this.mayTake(adoption)) {
        const label = await adoption.label(this.goal.args);
        return this.context.report.warn(`The create of ${label} will be refused: it already exists.\n${ADOPTION_HINT}`);
      }
      this.record({ kind: "saw", seen: this.seen });
      await this.adopt(adoption);
    }
    this.showPlan();
  }

  /** After `previewCreate`: the ID of an object that it found and may not take. */
  refusedId(adoption: Adoption<T["args"]>): string | undefined {
    return this.exists && !this.mayTake(adoption) ? this.id : undefined;
  }

  /** For a preview: the outputs of the object that the create would take over, if there is one. */
  async toAdopt(adoption: Adoption<T["args"]>): Promise<Record<string, unknown> | undefined> {
    await this.observe();
    const takes = this.exists && !this.goal.predecessor?.isDeletedFirst && this.mayTake(adoption);
    return takes ? this.reading.outputs : undefined;
  }

  async create(adoption: Adoption<T["args"]>): Promise<Stored<T["args"], T["state"]>> {
    await this.observeUntil(() => !this.exists || this.mayTake(adoption));
    for (;;) {
      this.record({ kind: "saw", seen: this.seen });
      // Even if it is refused: with `--continue-on-error` deletes follow, and must know of the object that it found.
      await this.declare();
      if (this.exists) {
        if (!this.mayTake(adoption))
          throw new Failure(`It already exists, with the ID ${this.id}`, { hint: ADOPTION_HINT });
        await this.adopt(adoption);
      }
      const outcome = await this.apply().catch(Failure.from);
      if (outcome instanceof AlreadyExistsError) {
        await this.observeUntil(() => this.exists);
        continue;
      }
      if (outcome instanceof Failure && !(outcome instanceof PartialFailure)) throw outcome;
      const unmark = this.resource.abilities?.unmark?.(this.goal, this.state, this.seen);
      const unmarked = unmark && (await this.resource.run(unmark, this.context.writer).catch(() => undefined));
      if (outcome instanceof Failure) throw outcome;
      if (!unmarked) return outcome;
      this.record({ kind: "did", results: [{ step: unmark, outcome: unmarked }] });
      return this.storedWith(outcome.args);
    }
  }

  async update(): Promise<Stored<T["args"], T["state"]>> {
    await this.catchUp(() => !this.reading.mayBeStale);
    return this.apply();
  }

  async delete(): Promise<void> {
    await this.catchUp();
    await this.loop(() => this.plan).run();
  }

  /** The object as it stands, or `undefined` if there is none. */
  async find(): Promise<Stored<T["args"], T["state"]> | undefined> {
    await this.observeUntil(() => this.exists);
    this.record({ kind: "saw", seen: this.seen });
    const { args } = this.reading;
    return args === undefined ? undefined : this.storedWith(args);
  }

  /** Whether one read finds the object. */
  async isThere(): Promise<boolean> {
    await this.observe();
    return this.exists;
  }

  /** What state should hold now; `undefined` if the resource is gone. */
  async refresh(): Promise<Refreshed<T["args"], T["state"]> | undefined> {
    await this.observeUntil(() => this.exists);
    const { args: recorded } = this.goal;
    const { args: live, unfinished, drift = [] } = this.reading;
    if (!live && !unfinished) return undefined;
    this.record({ kind: "saw", seen: this.seen });
    // Another spelling of the same value is no drift, so state keeps the spelling that it has.
    const stored = this.storedWith(live ? mix(recorded, live, changes(this.schema, recorded, live)) : recorded);
    this.goal = { ...this.goal, args: stored.args, prior: stored.args };
    const { plan } = this;
    new Printer(this.context.report).print(plan);
    return { stored: { ...stored, unfinished }, drift: live ? drift : [GONE], hasChanges: hasWork(plan) };
  }

  /** In `up` the write follows and shows its own steps. Only losses are named before, in case it never starts. */
  private showPlan(): boolean {
    const { plan, goal, context } = this;
    const printer = new Printer(context.report);
    context.shown({ goal, seen: this.seen, plan });
    printer.printObstacles(plan);
    const printRest = (): void => {
      if (context.occasion === "preview" && goal.prior)
        printer.printRest(plan, this.resource.spec.label(goal.args as object));
    };
    // A resource's row keeps its last message, which should be the one that matters.
    const hasHeading = plan.some((entry) => entry.kind === "steps" && entry.heading);
    if (hasHeading) printRest();
    printer.print(plan, ({ heading }) => {
      if (context.occasion === "diff") return heading?.kind === "warning" && !goal.isCreate ? heading : undefined;
      return context.occasion === "preview" ? heading : undefined;
    });
    if (!hasHeading) printRest();
    refuseIfBlocked(plan.filter((entry) => entry.kind === "blocked").filter((entry) => entry.failsPreview));
    return hasWork(plan);
  }

  private mayTake({ mayTake }: Adoption<T["args"]>): boolean {
    return this.goal.adopt || this.schema.ownsNoObject || this.reading.isOwn || mayTake(this.id);
  }

  private async adopt({ goalFor, label, describe }: Adoption<T["args"]>): Promise<void> {
    const prior = this.reading.args!;
    const args = goalFor(prior);
    const changed = changes(this.schema, args, prior);
    const fixed = changed.filter((name) => this.schema.replaceOnChanges.includes(name));
    if (fixed.length > 0) {
      throw new Failure(`It exists, but with another ${fixed.join(" and ")}, which no update can change.`, {
        hint: "To take it over, give the values that it has. To make a second one, choose another `name`.",
      });
    }
    if (!this.schema.ownsNoObject) {
      const how = this.reading.isOwn ? "Resuming the interrupted create of" : "Adopting";
      const what = `${how} ${await label(args)}, which already exists.`;
      const lines = describe(prior, args);
      if (lines.length > 0) this.context.report.warn(`${what} This will change:${indented(lines)}`);
      else this.context.report.info(`${what} None of its settings will change.`);
    }
    this.goal = { ...this.goal, args, prior, changed: new Set(changed) };
  }

  private async apply(): Promise<Stored<T["args"], T["state"]>> {
    const hasObject = (): boolean => this.goal.prior !== undefined || loop.mayHaveWritten;
    const loop: Loop<T["step"], T["outcome"]> = this.loop(() => {
      // A create may have had to wait. What turns up before it has done anything is not of its making.
      if (!hasObject() && this.exists) throw new AlreadyExistsError();
      return this.plan;
    });
    try {
      await loop.run();
      this.record({ kind: "finished", others: this.context.others });
      return this.storedWith(this.written);
    } catch (error) {
      if (error instanceof AlreadyExistsError) throw error;
      const failure = await this.rolledBack(await this.diagnosed(Failure.from(error)));
      throw (hasObject() || failure.mayHaveLanded) && this.reading.id !== undefined ? this.partial(failure) : failure;
    } finally {
      // Others go by what it holds now. A clash has been reported already, by it or by the other resource.
      await this.declare().catch(() => undefined);
    }
  }

  private loop(plan: () => Plan<T["step"]>): Loop<T["step"], T["outcome"]> {
    return new Loop(this.context, {
      plan,
      run: (step) => this.resource.run(step, this.context.writer),
      record: (results) => this.record({ kind: "did", results }),
      observe: () => this.catchUp(),
    });
  }

  /** Some declarations rest on what was just learned, such as a new object's ID or a name that has turned up. */
  private async catchUp(expected = (): boolean => true): Promise<void> {
    await this.observeUntil(expected);
    this.record({ kind: "saw", seen: this.seen });
    if (this.goal.intent === "present") await this.declare();
  }

  private async observe(): Promise<void> {
    const { occasion, others } = this.context;
    const reader = this.context.reader(this.hasObserved || occasion === "write" || occasion === "delete");
    this.seen = await this.resource.observe(this.goal, this.state, reader, others);
    this.hasObserved = true;
  }

  private async observeUntil(expected: () => boolean): Promise<void> {
    await this.observe();
    for (const pause of LAG.rechecks) {
      if (expected()) return;
      await this.context.deadline.pause(pause);
      await this.observe();
    }
  }

  private record(event: Event<T>): void {
    this.state = this.resource.record(this.goal, this.state, event);
  }

  private get plan(): Plan<T["step"]> {
    return this.resource.plan(this.goal, this.state, this.seen, this.context.others);
  }

  private get reading(): Reading<T["args"]> {
    return this.resource.read(this.goal, this.state, this.seen);
  }

  /** The goal's arguments. A new object may inherit an ignored one from the one that it replaces, so that is as found. */
  private get written(): T["args"] {
    const { args, ignored, isCreate, resumed } = this.goal;
    const live = isCreate || resumed ? this.reading.args : undefined;
    return mix(args, live, live ? changes(this.schema, args, live).filter((name) => ignored.has(name)) : []);
  }

  private get schema(): Resource<T, W>["spec"]["schema"] {
    return this.resource.spec.schema;
  }

  private get exists(): boolean {
    return this.reading.args !== undefined;
  }

  private get id(): string {
    const { id } = this.reading;
    if (id === undefined) throw new Error("The object exists, but its ID is not known.");
    return id;
  }

  private storedWith(args: T["args"]): Stored<T["args"], T["state"]> {
    return { id: this.id, args, state: { ...this.state, progress: undefined }, outputs: this.reading.outputs };
  }

  /** Records the arguments that were being written as they were last seen, so that the next diff shows what is left. */
  private partial(failure: Failure): PartialFailure<T["args"], T["state"]> {
    const { args, prior, changed } = this.goal;
    const { args: live = prior ?? args } = this.reading;
    const settled = this.resource.abilities?.settled?.(this.goal, this.state);
    const unfinished = [...changed].filter((name) => !settled?.includes(name));
    const behind = changes(this.schema, args, live).filter(
      (name) => unfinished.includes(name) && !this.schema.replaceOnChanges.includes(name),
    );
    return new PartialFailure(failure, { ...this.storedWith(mix(this.written, live, behind)), unfinished });
  }

  private async rolledBack(failure: Failure): Promise<Failure> {
    const undone = await this.resource.abilities?.rollBack?.(this.goal, this.state, this.context.writer);
    if (!undone) return failure;
    this.state = undone.state;
    // State should hold what is there now. If this read fails, the next run's does it.
    await this.catchUp().catch(() => undefined);
    return withLines(failure, undone.lines);
  }

  private async diagnosed(failure: Failure): Promise<Failure> {
    const lines = await this.resource.abilities
      ?.diagnose?.(this.goal, this.state, this.seen, this.context.reader(true))
      .catch((error: unknown) => [`More could not be found out: ${Failure.from(error).message}`]);
    return withLines(failure, lines ?? []);
  }
}

function withLines(failure: Failure, lines: string[]): Failure {
  return new Failure([failure.message, ...lines].join("\n"), { hint: failure.hint, cause: failure });
}
