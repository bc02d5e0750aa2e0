import type { Declaration, Declared } from "./declarations";
import type { Failure } from "./failure";
import type { Plan } from "./plan";
import type { Schema } from "./schema";

/** The types that one resource works with. */
export interface Types {
  /** The checked arguments, defaults filled in. */
  args: unknown;
  /**
   * What the resource remembers besides them, as plain JSON. It starts as `{}`, and is part of the stored format,
   * except for its member `progress`, which lasts for one operation.
   */
  state: { progress?: unknown };
  /** What one round of reads found. */
  seen: unknown;
  /** One thing to do, as plain JSON. */
  step: unknown;
  /** What the world answered a step with. */
  outcome: unknown;
}

/** What resources reach the world through, and what their goals say of it. */
export interface World {
  reader: unknown;
  writer: unknown;
  setting: object;
}

export type GoalOf<T extends Types, W extends World> = Goal<T["args"], T["state"]> & W["setting"];

/**
 * One type of resource. It never knows which command is running: the life cycle decides when to call what, and does the
 * waiting, printing and storing. `plan`, `record` and `read` are pure.
 */
export interface Resource<T extends Types, W extends World> {
  readonly spec: Spec<T["args"], T["state"]>;
  /** What the goal lays claim to. It reads only to find out what names stand for. */
  declares(goal: GoalOf<T, W>, state: T["state"], reader: W["reader"]): Declaration[] | Promise<Declaration[]>;
  /** Only reads. A failed read throws: it never means that something is absent. */
  observe(goal: GoalOf<T, W>, state: T["state"], reader: W["reader"], others: Declared): Promise<T["seen"]>;
  /** All that still differs from the goal. The preview prints it, and `up` carries it out. */
  plan(goal: GoalOf<T, W>, state: T["state"], seen: T["seen"], others: Declared): Plan<T["step"]>;
  /** Does what the step says, and decides nothing. */
  run(step: T["step"], writer: W["writer"]): Promise<T["outcome"]>;
  /** The state after the event. A preview stores none of it. */
  record(goal: GoalOf<T, W>, state: T["state"], event: Event<T>): T["state"];
  /** The object as it was seen, in the program's terms. */
  read(goal: GoalOf<T, W>, state: T["state"], seen: T["seen"]): Reading<T["args"]>;
  readonly abilities?: Abilities<T, W>;
}

export interface Spec<Args, State> {
  readonly schema: Schema<Args>;
  /** How long a create, update or delete may take unless the user says otherwise, in milliseconds. */
  readonly timeout: number;
  /** Names the object in a sentence: `permission set "Auditors"`. */
  label(args: Partial<Args>): string;
  /** What an ID says about the object: enough for `observe`. Throws a `Failure` that shows the right form. */
  parseId(id: string): { args: Partial<Args>; state: State };
}

/** What the resource is to become. */
export interface Goal<Args, State> {
  /** `as found` asks for no change and owns nothing: it looks up an object that is not in state. */
  readonly intent: "present" | "absent" | "as found";
  /** What the program declares. Where no program runs: what state recorded, or what an ID says. */
  readonly args: Args;
  /** What state recorded, or what an adopted object had. */
  readonly prior?: Args;
  /**
   * The arguments to write: those that differ from `prior`, and those of an earlier write that did not finish.
   * Everything else stays as it is found, since someone else, such as an autoscaler, may own it.
   */
  readonly changed: ReadonlySet<string>;
  /** The arguments that are missing from `args` because they are not known yet, with `null` for each unknown part. */
  readonly unknown: ReadonlyMap<string, unknown>;
  /** The arguments that `ignoreChanges` names as a whole. */
  readonly ignored: ReadonlySet<string>;
  /** The arguments that hold a secret, or did. No message may tell of what is in them. */
  readonly secret: ReadonlySet<string>;
  /** The resource is not in state yet. With `prior`, it is adopting an object that exists. */
  readonly isCreate: boolean;
  /** Its last create or update did not finish. */
  readonly resumed: boolean;
  /** The user allows taking over what is already there. */
  readonly adopt: boolean;
  /** How long its create or update may take, in milliseconds. */
  readonly timeout: number;
  /** In a replacement that a change of arguments caused: the object that is being replaced. */
  readonly predecessor?: Predecessor<Args, State>;
  /** IDs of objects that this resource replaced and that still wait for their delete. */
  readonly replaced: readonly string[];
}

export interface Predecessor<Args, State> {
  id: string;
  args: Args;
  state: State;
  isDeletedFirst: boolean;
}

export type Event<T extends Types> =
  | { kind: "saw"; seen: T["seen"] }
  /** A round of steps has ended. Those that never started are left out. */
  | { kind: "did"; results: Result<T["step"], T["outcome"]>[] }
  /** Nothing is left to do, so the operation succeeds. */
  | { kind: "finished"; others: Declared };

export type Result<Step, Outcome> =
  { step: Step; outcome: Outcome; failure?: undefined } | { step: Step; outcome?: undefined; failure: Failure };

/** Whether the step has taken effect, or may have. */
export function mayHaveLanded({ failure }: { failure?: Failure }): boolean {
  return failure?.mayHaveLanded ?? true;
}

export interface Reading<Args> {
  /** The resource's ID, once it can be known. */
  id: string | undefined;
  /** The arguments that would declare the object as it was seen; `undefined` if it is not there. */
  args: Args | undefined;
  /** Outputs that are not arguments, and values for arguments that the program left out. Nothing secret. */
  outputs: Record<string, unknown>;
  /** Changes by hand that `args` cannot express. */
  drift?: string[];
  /** A read from before a write of this very run would show the same, so it is believed only if it stands. */
  mayBeStale?: boolean;
  /** The object is of this resource's own making, as its create marker shows, so a create may resume it. */
  isOwn?: boolean;
  /** Work may be left: a refresh keeps the resource even if its object is gone, and `up` writes these arguments again. */
  unfinished?: string[];
}

/** What only some resources can do. */
export interface Abilities<T extends Types, W extends World> {
  /** `Spec.label`, with the names that only the world knows. Never fails. */
  fullLabel?(args: Partial<T["args"]>, secret: ReadonlySet<string>, reader: W["reader"]): Promise<string>;
  /** Values for arguments that were left out. `previous` is what the resource had in the last run, if anything. */
  defaults?(
    args: Partial<T["args"]>,
    previous: Partial<T["args"]>,
    reader: W["reader"],
  ): Partial<T["args"]> | Promise<Partial<T["args"]>>;
  /** The generated name, which starts with `prefix`, of an object that a killed create of this resource left behind. */
  findInterrupted?(
    args: Partial<T["args"]>,
    prefix: string,
    setting: W["setting"],
    reader: W["reader"],
  ): Promise<string | undefined>;
  /** Whether an update can make this change after all, although the argument is among `Schema.replaceOnChanges`. */
  updatesInPlace?(name: string, args: Partial<T["args"]>, recorded: { args: T["args"]; state: T["state"] }): boolean;
  /** Changed arguments that have taken effect, and that the next run must not send again if this one fails. */
  settled?(goal: GoalOf<T, W>, state: T["state"]): string[];
  /** The step that takes the create marker off, once a create has something to store. If it fails, the marker stays. */
  unmark?(goal: GoalOf<T, W>, state: T["state"], seen: T["seen"]): T["step"] | undefined;
  /** More lines for the error of a failed create or update. If this throws, the verdict stands without them. */
  diagnose?(goal: GoalOf<T, W>, state: T["state"], seen: T["seen"], reader: W["reader"]): Promise<string[]>;
  /** Undoes a failed create or update, if the program asks for that. Its `lines` say what it did. */
  rollBack?(
    goal: GoalOf<T, W>,
    state: T["state"],
    writer: W["writer"],
  ): Promise<{ lines: string[]; state: T["state"] } | undefined>;
}
