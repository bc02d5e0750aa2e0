import { isDeepStrictEqual } from "node:util";
import type { Schema } from "./schema";
import { printable } from "./text";

type Name<Args> = keyof Args & string;

/** The arguments whose meaning differs between the two. */
export function changes<Args>({ equals }: Schema<Args>, declared: Args, recorded: Args): Name<Args>[] {
  const names = Object.keys({ ...declared, ...recorded } as object) as Name<Args>[];
  return names.filter((name) => {
    if (isDeepStrictEqual(declared[name], recorded[name])) return false;
    return !equals?.[name]?.(declared[name], recorded[name], declared);
  });
}

/** `base`, with the named arguments taken from `other`. */
export function mix<Args>(base: Args, other: Args | undefined, names: Iterable<keyof Args>): Args {
  const mixed = { ...base };
  for (const name of names) {
    if (other?.[name] === undefined) delete mixed[name];
    else mixed[name] = other[name];
  }
  return mixed;
}

/** One line that tells a person how a value changed. */
export function describeChange(name: string, from: unknown, to: unknown): string {
  const moved = movedEntries(from, to, "gained", "lost");
  if (moved) return `${name} ${moved.join(", ") || "changed its order"}`;
  const [before, after] = [from, to].map(shown) as [string, string];
  return before.length + after.length > 300 ? name : `${name} is ${after}, and was ${before}`;
}

/** One line that tells a person how a value is about to change. */
export function describeUpdate(name: string, from: unknown, to: unknown): string {
  const moved = movedEntries(from, to, "gains", "loses");
  if (moved) return `${name} ${moved.join(", ") || "changes its order"}`;
  return `${name} goes from ${shown(from)} to ${shown(to)}`;
}

/** A value for a message. Text that holds quotes, such as a JSON document, is not escaped a second time. */
export function shown(value: unknown): string {
  return printable(typeof value === "string" && value.includes('"') ? value : (JSON.stringify(value) ?? "unset"));
}

/** For lists and maps: the entries that only one of the two has, each after its verb. */
function movedEntries(from: unknown, to: unknown, gain: string, loss: string): string[] | undefined {
  const [was, is] = [entries(from), entries(to)];
  if (!was || !is) return undefined;
  return [
    ...is.filter((entry) => !was.includes(entry)).map((entry) => `${gain} ${entry}`),
    ...was.filter((entry) => !is.includes(entry)).map((entry) => `${loss} ${entry}`),
  ];
}

function entries(value: unknown): string[] | undefined {
  if (value === undefined) return [];
  if (Array.isArray(value)) return value.map(shown);
  if (typeof value !== "object" || value === null) return undefined;
  return Object.entries(value).map(([key, item]) => `${key}: ${shown(item)}`);
}
