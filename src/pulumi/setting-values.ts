/*
 * The parser of `aws:*`, `aws-converge:*` and an `aws.Provider`'s arguments. Lists and objects come as JSON text, and
 * YAML may have made a number of an ID. It runs in the program, where loading zod would add about 30 ms to every start.
 */

/** Gives `undefined` for what is unset, and throws if the value is malformed. */
export type Reader<T> = (value: unknown, name: string) => T | undefined;
export type Readers<T> = { [K in keyof T]-?: Reader<T[K]> };

/** Where named values are read from. */
export interface Source {
  get(name: string): unknown;
  /** How the user knows the setting: `aws:region`. */
  label(name: string): string;
}

/** The value is left out, since it may be a secret. */
export function malformed(name: string, expected: string): Error {
  return new Error(`The setting ${name} must be ${expected}.`);
}

const isUnset = (value: unknown): boolean => value === undefined || value === null || value === "";

export const text: Reader<string> = (value, name) => {
  if (isUnset(value)) return undefined;
  if (typeof value === "object") throw malformed(name, "text");
  return String(value);
};

/** `parse` gets the text without the space around it, and gives `undefined` to refuse it. */
export function scalar<T>(expected: string, parse: (text: string) => T | undefined): Reader<T> {
  return (value, name) => {
    if (value === undefined) return undefined;
    const parsed = parse(text(value, name)?.trim() ?? "");
    if (parsed === undefined) throw malformed(name, expected);
    return parsed;
  };
}

export function matching<T>(expected: string, pattern: RegExp, convert: (text: string) => T): Reader<T> {
  return scalar(expected, (given) => (pattern.test(given) ? convert(given) : undefined));
}

export function list<T>(item: Reader<T>): Reader<T[]> {
  return (value, name) => {
    const given = decode(value, name, "a list") ?? [];
    if (!Array.isArray(given)) throw malformed(name, "a list");
    const items = given.map((each, index) => item(each, `${name}[${index}]`)).filter((each) => each !== undefined);
    return items.length > 0 ? items : undefined;
  };
}

export function object<T>(readers: Readers<T>): Reader<Partial<T>> {
  return (value, name) => {
    const given = record(value, name);
    return readFields(readers, { get: (key) => given[key], label: (key) => `${name}.${key}` });
  };
}

/** Leaves out a field that is empty or has no reader. */
export function readFields<T>(readers: Readers<T>, { get, label }: Source): Partial<T> | undefined {
  const given = Object.entries<Reader<unknown>>(readers).filter(([key]) => !isUnset(get(key)));
  return compact(Object.fromEntries(given.map(([key, read]) => [key, read(get(key), label(key))]))) as T;
}

/** A tag's value may be empty. */
export const tags: Reader<Record<string, string>> = (value, name) => {
  const entries = Object.entries(record(value, name)).filter(([, each]) => each !== null);
  return compact(Object.fromEntries(entries.map(([key, each]) => [key, text(each, `${name}.${key}`) ?? ""])));
};

export function record(value: unknown, name: string): Record<string, unknown> {
  const given = decode(value, name, "an object") ?? {};
  if (typeof given !== "object" || Array.isArray(given)) throw malformed(name, "an object");
  // @pulumi/aws leaves `__defaults` in what it has checked.
  const { __defaults, ...rest } = given as Record<string, unknown>;
  return rest;
}

/** Without its `undefined` fields, and itself `undefined` if none is left. */
export function compact<T extends object>(fields: T): T | undefined {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? (Object.fromEntries(entries) as T) : undefined;
}

function decode(value: unknown, name: string, expected: string): unknown {
  if (isUnset(value)) return undefined;
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    throw malformed(name, expected);
  }
}
