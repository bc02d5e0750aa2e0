/*
 * Readers for the value of a setting. Each takes what the stack's config or an `aws.Provider` holds, where lists and
 * objects are JSON text and YAML may have made a number of an ID. Each gives `undefined` for what is unset or empty.
 */

export type Reader<T> = (value: unknown, name: string) => T | undefined;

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

export const boolean: Reader<boolean> = (value, name) => {
  const given = text(value, name)?.trim();
  if (given !== undefined && !/^(true|false|1|0)$/i.test(given)) throw malformed(name, "true or false");
  return given === undefined ? undefined : /^(true|1)$/i.test(given);
};

/** For a switch where `false` is the same as unset. */
export const flag: Reader<true> = (value, name) => boolean(value, name) || undefined;

export const count: Reader<number> = (value, name) => {
  const given = text(value, name)?.trim() ?? "0";
  if (!/^\d+$/.test(given)) throw malformed(name, "a whole number");
  return Number(given) || undefined;
};

export function list<T>(item: Reader<T>): Reader<T[]> {
  return (value, name) => {
    const given = decode(value, name, "a list") ?? [];
    if (!Array.isArray(given)) throw malformed(name, "a list");
    const items = given.map((each, index) => item(each, `${name}[${index}]`)).filter((each) => each !== undefined);
    return items.length > 0 ? items : undefined;
  };
}

/** Fields that have no reader are dropped. */
export function object<T>(fields: { [K in keyof T]-?: Reader<T[K]> }): Reader<Partial<T>> {
  return (value, name) => {
    const given = record(value, name);
    const readers = Object.entries<Reader<unknown>>(fields);
    return compact(Object.fromEntries(readers.map(([key, read]) => [key, read(given[key], `${name}.${key}`)]))) as T;
  };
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
