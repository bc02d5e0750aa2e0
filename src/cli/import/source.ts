import { printable } from "../../reconcile/text";
import { printableJson } from "../formats";

/* Lays out TypeScript. Text from AWS is escaped here, so that it stays inside its string or its comment. */

const WIDTH = 120;

/** Code that is written as it is. */
export class Expression {
  constructor(readonly code: string) {}
}

/** An item of a list, with a comment at the end of its line. */
export class Commented {
  constructor(
    readonly value: unknown,
    readonly text: string,
  ) {}
}

/** A paragraph of line comments. */
export function comment(text: string): string {
  const lines = printable(text).match(new RegExp(`\\S.{0,${WIDTH - 4}}(?= |$)|\\S+`, "g")) ?? [];
  return lines.map((line) => `// ${line}`).join("\n");
}

/** `opening`, the value and `closing`: on one line if they fit, or else with a line for each member. */
export function literal(opening: string, value: unknown, closing: string, indent = ""): string {
  if (value instanceof Commented) {
    return `${literal(opening, value.value, closing, indent)} // ${printable(value.text || "(no name)")}`;
  }
  const members = membersOf(value);
  const flat = oneLine(value);
  const line = `${indent}${opening}${flat}${closing}`;
  const isArgument = closing === ");";
  if (!members?.length || (flat !== undefined && line.length <= WIDTH && !isArgument)) return line;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const lines = members.map(([key, member]) => literal(key, member, ",", `${indent}  `));
  return [indent + opening + open, ...lines, indent + close + closing].join("\n");
}

/** Hands out names for constants, each once. */
export class Identifiers {
  private readonly taken = new Set<string>();

  /** `suffix` is a capitalized word, which also keeps the name from being a reserved one. */
  next(name: string, suffix: string): string {
    const words = name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? ["unnamed"];
    const camel = words.map((word, index) => (index ? word[0]!.toUpperCase() : word[0]!.toLowerCase()) + tail(word));
    const base = camel.join("").replace(/^\d/, "_$&") + suffix;
    let identifier = base;
    for (let number = 2; this.taken.has(identifier); number++) identifier = `${base}${number}`;
    this.taken.add(identifier);
    return identifier;
  }
}

const tail = (word: string): string => word.slice(1).toLowerCase();

/** `undefined` for a value that takes several lines however short it is. */
function oneLine(value: unknown): string | undefined {
  if (value instanceof Expression) return value.code;
  if (value instanceof Commented) return undefined;
  const members = membersOf(value);
  if (!members) return printableJson(value);
  if (members.length > 1 && Array.isArray(value) && value.every(membersOf)) return undefined;
  const parts = members.map(([key, member]) => [key, oneLine(member)]);
  if (parts.some(([, text]) => text === undefined)) return undefined;
  const inner = parts.map((part) => part.join("")).join(", ");
  return Array.isArray(value) ? `[${inner}]` : inner ? `{ ${inner} }` : "{}";
}

/** The members of a list or an object, each with the text that comes before it. */
function membersOf(value: unknown): [string, unknown][] | undefined {
  if (typeof value !== "object" || value === null || value instanceof Expression) return undefined;
  if (Array.isArray(value)) return value.map((item) => ["", item]);
  return Object.entries(value).flatMap(([key, member]) => (member === undefined ? [] : [[`${keyOf(key)}: `, member]]));
}

function keyOf(key: string): string {
  // Written any other way, this one would set the object's prototype.
  if (key === "__proto__") return '["__proto__"]';
  return /^[A-Za-z_]\w*$/.test(key) ? key : printableJson(key);
}
