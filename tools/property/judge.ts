import type { Exemption } from "./exemptions";

export type Property =
  | "green is true"
  | "nothing declared is revoked"
  | "nothing is taken unasked"
  | "what others made is left alone"
  | "losses are announced"
  | "removals keep to their limit"
  | "access never widens"
  | "only the program changes access"
  | "roles survive"
  | "capacity is kept"
  | "a task runs once"
  | "secrets stay secret"
  | "drift is named"
  | "drift is not made up"
  | "errors are worded"
  | "nothing is forgotten"
  | "previews only read"
  | "runs end"
  | "a cure converges";

export class Violation extends Error {
  constructor(
    readonly property: Property,
    problem: string,
  ) {
    super(`${property}: ${problem}`);
  }
}

/** Each exemption that could excuse something, and whether it applies. The first that does is counted. */
export type Excuses<Name extends Exemption = Exemption> = Partial<Record<Name, unknown>>;

export interface Problem {
  text: string;
  excuses: Excuses;
}

export function problem<Name extends Exemption = Exemption>(text: string, excuses: Excuses<Name> = {}): Problem {
  return { text, excuses };
}

/** The only way to excuse anything, so that every exemption has a name and is counted. */
export class Judge {
  readonly used = new Set<Exemption>();

  constructor(private readonly withheld: Exemption[] = []) {}

  /** Ask only about something that would otherwise be wrong, or the counts mean nothing. */
  excuses(excuses: Excuses): boolean {
    const name = (Object.keys(excuses) as Exemption[]).find((each) => excuses[each] && !this.withheld.includes(each));
    if (name) this.used.add(name);
    return name !== undefined;
  }

  /** Throws unless the problem is excused. */
  rule(property: Property, { text, excuses }: Problem) {
    if (!this.excuses(excuses)) throw new Violation(property, text);
  }
}
