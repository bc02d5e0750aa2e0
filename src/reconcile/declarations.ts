import { Failure } from "./failure";
import { ensure } from "./memo";
import type { Blocked, Wait } from "./plan";
import { LAG } from "./time/lag";

/** One thing in the world. Its scope is the collection that it belongs to, such as the assignments of one set. */
export interface Thing {
  scope: string;
  key: string;
}

/** The key of a scope's owner, who removes from it whatever it does not declare. */
export const ALL = "*";
/** The key of a resource that has something in the scope, and whose arguments do not say what yet. */
export const UNRESOLVED = "?";

export interface Declaration extends Thing {
  /** What it should be, where the key does not say. */
  value?: unknown;
  /** Only one resource may declare it. `what` completes "both declare ...". */
  unique?: { what: string; hint?: string };
  /** Names it after "would remove", if an owner of the scope has to declare it too. */
  member?: string;
  /**
   * It only stands for many others, whose keys are its own, a space and a key of `endings`. A run holds on to all that
   * its resources declare, so those are made when they are asked for.
   */
  family?: { endings: ReadonlyMap<string, unknown>; at(ending: string): Declaration };
}

/** The declaration itself, or all that it stands for. */
export function expand(declaration: Declaration): Declaration[] {
  const { family } = declaration;
  return family ? [...family.endings.keys()].map(family.at) : [declaration];
}

/** One resource's declarations in one scope, by their keys. */
type Scope = Map<string, Declaration>;

function find(scope: Scope | undefined, key: string): Declaration | undefined {
  const cut = key.lastIndexOf(" ");
  const [family, ending] = [scope?.get(key.slice(0, cut))?.family, key.slice(cut + 1)];
  return family?.endings.has(ending) ? family.at(ending) : scope?.get(key);
}

/**
 * How far a resource has got in this run.
 * - `announced`: the program has it, and the engine has yet to show its state.
 * - `planned`: it is to be created.
 * - `holding`: it keeps its object, or has begun to create it.
 */
export type Stage = "announced" | "planned" | "holding" | "failed";

export interface Claim extends Declaration {
  /** A URN, or the logical name in quotes of a resource that is only announced. */
  by: string;
  stage: Stage;
  /** Its create or update has started. Until then it may be waiting for a turn behind whoever asks. */
  hasStarted: boolean;
}

/**
 * One resource's view of what the program declares. Asking changes nothing. A resource that the program has yet to
 * construct counts as nobody, and so does every resource in a command that runs no program.
 */
export interface Declared {
  /** False if no program has declared anything, so that it would mean nothing to call a thing undeclared. */
  readonly hasProgram: boolean;
  owner(thing: Thing): "me" | "other" | "nobody" | "unknown";
  /** What the other resources declare in the scope, or of one thing in it. */
  others(scope: string, key?: string): Claim[];
}

export class ConflictError extends Failure {}

interface Declarer {
  by: string;
  /** The kind and the logical name. */
  title: string;
  stage: Stage;
  hasStarted?: boolean;
  scopes: Map<string, Scope>;
}

/**
 * What the resources of one run declare. It keeps a removal from taking what the program still wants: after a rename
 * or a regrouping, the old resource and the new one stand for the same object.
 */
export class Declarations {
  /** By URN, and by the ID under which the program announced them. */
  private readonly declarers = new Map<string, Declarer>();
  private readonly byScope = new Map<string, Set<Declarer>>();
  private readonly reached = new Set<string>();

  /** Notes a resource that the engine has yet to reach. False if it has been reached. */
  announce(id: string, { name, title }: { name: string; title: string }): boolean {
    ensure(this.declarers, id, () => ({ by: `"${name}"`, title, stage: "announced", scopes: new Map() }));
    return !this.reached.has(id);
  }

  /** Notes that the engine has reached the resource, which may have been announced under `id`. */
  register(urn: string, stage: "announced" | "planned", id = urn): void {
    const known = this.declarers.get(urn) ?? this.declarers.get(id) ?? { title: urn, scopes: new Map() };
    const declarer = Object.assign(known, { by: urn, stage });
    this.declarers.set(urn, declarer).set(id, declarer);
    this.reached.add(urn).add(id);
  }

  has(urn: string): boolean {
    return this.reached.has(urn);
  }

  isPlanned(urn: string): boolean {
    return this.declarers.get(urn)?.stage === "planned";
  }

  advance(urn: string, stage: "holding" | "failed"): void {
    const declarer = this.declarers.get(urn);
    if (declarer) declarer.stage = stage;
  }

  /** Notes that the resource's create or update has begun, or is being tried again. */
  start(urn: string): void {
    const declarer = this.declarers.get(urn);
    if (declarer) Object.assign(declarer, { stage: "holding", hasStarted: true });
  }

  /** Says what a resource declares, in place of what it said before. Fails if that clashes with another's. */
  declare(urn: string, declarations: readonly Declaration[]): void {
    const self = this.declarers.get(urn);
    if (!self) return;
    const scopes: Declarer["scopes"] = new Map();
    for (const each of declarations) ensure(scopes, each.scope, () => new Map()).set(each.key, each);
    const next = { ...self, scopes };
    for (const scope of scopes.keys()) for (const other of this.within(scope, self)) refuseConflict(scope, next, other);
    self.scopes = scopes;
    for (const scope of scopes.keys()) ensure(this.byScope, scope, () => new Set()).add(self);
  }

  /** Whether another resource declares too what only this one may hold. */
  isShared(urn: string): boolean {
    const own = [...(this.declarers.get(urn)?.scopes.values() ?? [])].flatMap((keys) => [...keys.values()]);
    return own.some(({ scope, key, unique }) => unique && this.viewOf(urn).others(scope, key).length > 0);
  }

  /** The view of a resource that the program declares. */
  viewOf(urn: string): Declared {
    const self = this.declarers.get(urn);
    const others = (scope: string, key?: string): Claim[] => this.claims(scope, key, self);
    return {
      hasProgram: this.reached.size > 0,
      others,
      owner({ scope, key }) {
        if (find(self?.scopes.get(scope), key)) return "me";
        return others(scope, key)[0] ? "other" : others(scope, UNRESOLVED)[0] ? "unknown" : "nobody";
      },
    };
  }

  /**
   * The view of a resource that is being deleted. The program may still have it. If it holds an object, this is the
   * delete of its predecessor. If not, it is being replaced by deleting first, and must really delete.
   */
  viewOfDeleted(urn: string, title: string): Declared {
    const isUnreached = (each: Declarer): boolean => each.title === title && !this.reached.has(each.by);
    const self = this.declarers.get(urn) ?? [...this.declarers.values()].find(isUnreached);
    const isDeletedFirst = self !== undefined && self.stage !== "holding";
    const others = (scope: string, key?: string): Claim[] => this.claims(scope, key, isDeletedFirst ? self : undefined);
    return {
      hasProgram: this.reached.size > 0,
      others,
      owner({ scope, key }) {
        const claims = others(scope, key);
        if (isDeletedFirst) return claims[0] ? "other" : "nobody";
        // State is about to forget the object, so it is another's only if that one has come to hold it.
        if (claims.some(({ stage }) => stage === "holding")) return "other";
        return claims[0] || others(scope, UNRESOLVED)[0] ? "unknown" : "nobody";
      },
    };
  }

  private claims(scope: string, key: string | undefined, except: Declarer | undefined): Claim[] {
    return this.within(scope, except).flatMap(({ by, stage, hasStarted = false, scopes }) => {
      const own = scopes.get(scope)!;
      const found = key === undefined ? [...own.values()].flatMap(expand) : [find(own, key) ?? []].flat();
      return found.map((declaration) => ({ ...declaration, by, stage, hasStarted }));
    });
  }

  private within(scope: string, except: Declarer | undefined): Declarer[] {
    return [...(this.byScope.get(scope) ?? [])].filter((each) => each !== except && each.scopes.has(scope));
  }
}

function refuseConflict(scope: string, a: Declarer, b: Declarer): void {
  const [ours, theirs] = [a.scopes.get(scope)!, b.scopes.get(scope)!];
  for (const key of (ours.size <= theirs.size ? ours : theirs).keys()) {
    const { what, hint = "Keep one of the two." } = (theirs.get(key)?.unique && ours.get(key)?.unique) || {};
    if (what) throw new ConflictError(`${a.by} and ${b.by} both declare ${what}.`, { hint });
  }
  refuseRemoval(scope, a, b);
  refuseRemoval(scope, b, a);
}

function refuseRemoval(scope: string, owner: Declarer, other: Declarer): void {
  const listed = owner.scopes.get(scope)!;
  const all = listed.get(ALL)?.unique?.what;
  for (const { key, member } of all ? [...other.scopes.get(scope)!.values()].flatMap(expand) : []) {
    if (!member || find(listed, key)) continue;
    throw new ConflictError(`${owner.by} owns ${all}, and would remove ${member}, which ${other.by} declares.`, {
      hint: "Add it to the list of the first, or remove the second.",
    });
  }
}

/** What stands in a plan in place of a removal whose owner is unknown. `what` names the thing that has to stay. */
export function heldBack(others: Declared, { scope, key }: Thing, what: string): Wait | Blocked {
  const [claim] = others.others(scope, key);
  if (claim) {
    return {
      kind: "blocked",
      summary: `${claim.by} declares the same, but has failed or was left out of this run, so ${what} was not removed.`,
      hint: "Run `pulumi up` again, for that resource too, once it can succeed.",
      last: true,
    };
  }
  const names = others.others(scope, UNRESOLVED).map(({ by }) => by);
  const reason = `The arguments of ${names.join(", ")} are not known yet and may declare ${what}, which stays until they are.`;
  return {
    kind: "wait",
    summary: "waiting for the engine to reach the set's other resources",
    limit: { key: "unresolved", ms: LAG.engine, reason },
    hint:
      "If `pulumi up` stops here, run it without `--target`. If that resource depends on this one, give it plain " +
      "values for one run: no outputs, secrets or `ignoreChanges`.",
    last: true,
  };
}
