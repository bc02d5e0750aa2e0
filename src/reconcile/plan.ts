/** All that still differs from a goal, as plain JSON. A plan that holds nothing but notes is done. */
export type Plan<Step> = Entry<Step>[];
export type Entry<Step> = Steps<Step> | Remark;
export type Remark = Wait | Blocked | Note;

/** Steps that are printed together. */
export interface Steps<Step> {
  kind: "steps";
  /** Stands above their lines. Without one, they are printed only in the preview of an object that exists. */
  heading?: Note;
  steps: Planned<Step>[];
}

export interface Planned<Step> {
  /** Tells it from the plan's other steps, and stays the same from one plan to the next. */
  key: string;
  /** Safe to repeat: it is sent again if it stays in the plan, unless it is `final`. */
  step: Step;
  /** Reads after "waiting to" and "could not": `attach ReadOnlyAccess`. */
  says: string;
  /** Its line under the heading, where that is not `says`. If it is empty, the heading speaks for it. */
  shows?: string;
  /** The account that it is in. Steps that differ only in this share a line. */
  where?: string;
  /** Keys of steps, earlier in the plan, that must succeed first. All others may run beside it. */
  after?: readonly string[];
  /** Hold it back until nothing else is left to do. */
  last?: boolean;
  /** What was seen shows no need for it, but reads can be stale: send it once all the same. It is not printed. */
  satisfied?: boolean;
  /** Its success is a verdict, which needs no read to confirm it. */
  final?: boolean;
}

export interface Wait {
  kind: "wait";
  /** The status line, and the error when the operation's time is up: `waiting for the service to drain`. */
  summary: string;
  hint?: string;
  /** Fail with `reason` once a wait with the same `key` has lasted this long. With a `hint`, a preview warns of that. */
  limit?: { key: string; ms: number; reason: string };
  /** How long it is known to take at least, in milliseconds. A default deadline grows by that much. */
  lasts?: number;
  /** Start it only once every step that can run has run. */
  last?: boolean;
}

/** Fails the operation before any step of the same plan. */
export interface Blocked {
  kind: "blocked";
  summary: string;
  hint?: string;
  /** Nothing in the same run can clear it, so a preview fails too. Otherwise a preview warns. */
  failsPreview?: boolean;
  /** Fail only once every step that can run has run. */
  last?: boolean;
}

/** Something to tell the user, in the preview and in the run itself. */
export interface Note {
  kind: "warning" | "info";
  summary: string;
}

export function warning(summary: string): Note {
  return { kind: "warning", summary };
}

export function info(summary: string): Note {
  return { kind: "info", summary };
}

type Maybe<T> = T | readonly T[] | false | undefined;

/** The entries whose condition holds. */
export function planOf<Step = never>(...entries: Maybe<Entry<Step>>[]): Plan<Step> {
  return entries.flatMap((entry) => entry || []);
}

/** The steps whose condition holds, under one heading; nothing if there are none. */
export function steps<Step>(heading: Note | undefined, ...planned: Maybe<Planned<Step>>[]): Steps<Step> | undefined {
  const list = planned.flatMap((each) => each || []);
  return list.length > 0 ? { kind: "steps", ...(heading && { heading }), steps: list } : undefined;
}

export function stepsOf<Step>(plan: Plan<Step>): Planned<Step>[] {
  return plan.flatMap((entry) => (entry.kind === "steps" ? entry.steps : []));
}

export function hasWork(plan: Plan<unknown>): boolean {
  return plan.some(({ kind }) => kind !== "warning" && kind !== "info");
}
