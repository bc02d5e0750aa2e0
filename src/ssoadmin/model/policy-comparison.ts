import { ensure } from "../../reconcile/memo";
import { firstFew, printable } from "../../reconcile/text";
import {
  covers,
  follows,
  inLowerCase,
  isSameKey,
  mayOverlap,
  statementsOf,
  type Clause,
  type Scope,
  type Statement,
} from "./policy-statements";

/*
 * How two policy documents differ in what they allow. Whatever the old one is not certain to cover counts as wider, or
 * as "cannot tell", so a change is called narrower only where that is certain.
 */

export type Direction = "wider" | "narrower" | "cannot tell";

export interface Effect {
  direction: Direction;
  /** Reads after "it": `allows s3:GetObject on *`. */
  says: string;
  /** Why it deserves a second look: it grants administrator rights, or a boundary, a `Deny` or a condition goes. */
  danger?: "admin" | "limit";
}

const MOST_NAMED = 30;
const ALL_OF_IAM: Scope = { patterns: ["iam:*"], isNot: false };

/**
 * Whether a policy, given as an AWS managed policy's ARN or as a document, makes an administrator. An exception that
 * leaves all of IAM allowed is none, and neither a condition nor a `Deny` beside it is taken into account.
 */
export function grantsAdmin(policy: string): boolean {
  const isDocument = policy.trimStart().startsWith("{");
  return isDocument ? statementsOf(policy).some(isAdmin) : policy.endsWith(":iam::aws:policy/AdministratorAccess");
}

function isAdmin({ effect, action, resource }: Statement): boolean {
  const isEveryAction = action.isNot ? covers(inLowerCase(action), ALL_OF_IAM) : action.patterns.includes("*");
  return effect === "Allow" && isEveryAction && resource.patterns.includes("*") !== resource.isNot;
}

/** What going from one document to the other does, gains first. Nothing if they allow and deny the same. */
export function comparePolicies(from: string | undefined, to: string | undefined): Effect[] {
  const [was, is] = [statementsOf(from), statementsOf(to)];
  const only = (effect: Statement["effect"], ours: Statement[], theirs: Statement[]): Uncovered[] => {
    const others = theirs.filter((each) => each.effect === effect);
    return ours.flatMap((each) => (each.effect === effect ? uncovered(each, others) : []));
  };
  return [
    ...together(only("Allow", is, was), gained),
    ...together(only("Deny", was, is), lifted),
    ...variablesChange(from, to),
    ...together(only("Allow", was, is), lost),
    ...together(only("Deny", is, was), denied),
  ];
}

/** The direction of the whole: any gain outweighs every loss. */
export function directionOf(effects: Effect[]): Direction | undefined {
  const order: Direction[] = ["wider", "cannot tell", "narrower"];
  return order.find((direction) => effects.some((each) => each.direction === direction));
}

/** One action of a statement, on the resources where the other document is not certain to cover it. */
interface Uncovered extends Statement {
  /** The other document's statements that may match some of the same requests, conditions aside. */
  near: Statement[];
}

function uncovered(statement: Statement, others: Statement[]): Uncovered[] {
  return partsOf(statement.action).flatMap((action) => {
    const lower = inLowerCase(action);
    const related = others.filter((other) => mayOverlap(inLowerCase(other.action), lower));
    const covering = related.filter(
      (other) =>
        covers(inLowerCase(other.action), lower) && other.condition.every((each) => follows(each, statement.condition)),
    );
    const left = partsOf(statement.resource).filter((part) => !covering.some((other) => covers(other.resource, part)));
    if (left.length === 0) return [];
    const resource = { ...statement.resource, patterns: left.flatMap(({ patterns }) => patterns) };
    return { ...statement, action, resource, near: related.filter((other) => mayOverlap(other.resource, resource)) };
  });
}

/** A list of exceptions means something only as a whole. */
function partsOf(scope: Scope): Scope[] {
  return scope.isNot ? [scope] : scope.patterns.map((pattern) => ({ patterns: [pattern], isNot: false }));
}

/** An effect, with the words that stand before and after its actions. */
type Wording = Omit<Effect, "says"> & { before: string; after: string };

function gained(statement: Uncovered): Wording {
  const { condition, near } = statement;
  // A key may be tested twice, as for the two ends of a range.
  const testsOf = (clause: Clause, all: Clause[]): number => all.filter((each) => isSameKey(each, clause)).length;
  const gone = near.flatMap(({ condition: old }) =>
    old.filter((each) => testsOf(each, condition) < testsOf(each, old)),
  );
  const isSure = isCertain(statement);
  return {
    direction: isSure || gone.length > 0 ? "wider" : "cannot tell",
    danger: isAdmin(statement) ? "admin" : gone.length > 0 ? "limit" : undefined,
    before: isSure || gone.length > 0 ? "allows" : "may allow more of",
    after: where(statement) + (gone.length > 0 ? ` without the condition on ${keysOf(gone)}` : ""),
  };
}

function lifted(statement: Uncovered): Wording {
  const isSure = isCertain(statement);
  const before = !isSure ? "may deny less of" : statement.near.length > 0 ? "denies less of" : "no longer denies";
  return { direction: isSure ? "wider" : "cannot tell", danger: "limit", before, after: where(statement) };
}

function lost(statement: Uncovered): Wording {
  const isPart = statement.near.length > 0;
  const before = !isCertain(statement) ? "may allow less of" : isPart ? "allows less of" : "no longer allows";
  return { direction: "narrower", before, after: where(statement) };
}

function denied(statement: Uncovered): Wording {
  return { direction: "narrower", before: "denies", after: where(statement) };
}

/** Statements near it may add up to it, unless each is plainly a part of it or tests no more than it does. */
function isCertain({ action, resource, condition, near }: Uncovered): boolean {
  return near.every((other) => {
    const isStricter = condition.every((each) => follows(each, other.condition));
    const isLooser = other.condition.every((each) => follows(each, condition));
    const isPart = covers(inLowerCase(action), inLowerCase(other.action)) && covers(resource, other.resource);
    const hasExceptions = [action, resource, other.action, other.resource].some(({ isNot }) => isNot);
    return (isStricter || isLooser) && (isPart || !hasExceptions);
  });
}

/** The older version of the language takes a policy variable for plain text. */
function variablesChange(from = "{}", to = "{}"): Effect[] {
  const [was, is] = [from, to].map(
    (document) => (JSON.parse(document) as { Version?: string }).Version === "2012-10-17",
  );
  const differs = was !== is && from.includes("${") && to.includes("${");
  return differs ? [{ direction: "cannot tell", says: "reads policy variables by another `Version`" }] : [];
}

/** Actions that are worded alike share one effect. */
function together(statements: Uncovered[], word: (statement: Uncovered) => Wording): Effect[] {
  const groups = new Map<string, { wording: Wording; actions: Set<string> }>();
  for (const statement of statements) {
    const wording = word(statement);
    ensure(groups, JSON.stringify(wording), () => ({ wording, actions: new Set() })).actions.add(
      named(statement.action),
    );
  }
  return [...groups.values()].map(({ wording: { before, after, ...effect }, actions }) => ({
    ...effect,
    says: printable(`${before} ${firstFew([...actions], ", ", MOST_NAMED)}${after}`),
  }));
}

function where({ resource, condition }: Statement): string {
  return ` on ${named(resource)}${condition.length > 0 ? ` under a condition on ${keysOf(condition)}` : ""}`;
}

function named({ patterns, isNot }: Scope): string {
  return isNot ? `all but ${firstFew(patterns, " and ", MOST_NAMED)}` : firstFew(patterns, ", ", MOST_NAMED);
}

function keysOf(clauses: Clause[]): string {
  return [...new Set(clauses.map(({ key }) => key))].join(" and ");
}
