import { ZodArray, ZodDefault, ZodObject, ZodOptional, ZodPipe, ZodRecord, ZodTransform, type ZodType } from "zod";
import { isContainer } from "../../../reconcile/schema";
import { holdsUnknown, UNKNOWN } from "../../engine-internals/protocol";
import type { Inputs } from "../../format";
import { tidy } from "./arguments";
import type { Request } from "../request";
import type { Args } from "../resource-types";

/** The arguments that `check` fills in from what a preview may not know: the provider's settings, or the set's ARN. */
const LOOKED_UP = ["region", "instanceArn"];

/**
 * A saved plan holds the inputs that `check` returned in the preview, and those of the `up` may differ only where they
 * were unknown. This makes up for what `check` could not yet do to `checked`.
 */
export function withUnknowns({ type, canConnect }: Request, checked: Inputs, olds: Partial<Inputs>): Inputs {
  const { shape } = type.spec.schema.arguments;
  const result = { ...checked };
  for (const [name, field] of Object.entries<ZodType>(shape)) {
    if (holdsUnknown(checked[name])) result[name] = parseKnownParts(field, tidy(checked[name]));
  }
  for (const name of LOOKED_UP.filter((each) => each === "region" || each in shape)) {
    // An unknown would replace an object that exists, when all that is unknown may be the provider's role.
    result[name] ??= canConnect || Object.keys(olds).length === 0 ? UNKNOWN : olds[name];
  }
  // The engine previews a write's outputs as its inputs, and these are only stand-ins.
  for (const name of checked.__converge.derived ?? []) if (name in checked) result[name] = UNKNOWN;
  return result;
}

/** Parses around the unknowns. A value that is transformed as a whole, such as a policy document, is unknown as a whole. */
function parseKnownParts(schema: unknown, value: unknown): unknown {
  if (!holdsUnknown(value)) return (schema as ZodType).safeParse(value).data;
  if (!isContainer(value)) return UNKNOWN;
  if (schema instanceof ZodOptional || schema instanceof ZodDefault) return parseKnownParts(schema.unwrap(), value);
  if (schema instanceof ZodPipe && !(schema.out instanceof ZodTransform)) return parseKnownParts(schema.out, value);
  if (schema instanceof ZodArray && Array.isArray(value)) {
    return value.map((item) => parseKnownParts(schema.element, item));
  }
  const each = (keys: string[], fieldAt: (key: string) => unknown): Args =>
    Object.fromEntries(keys.map((key) => [key, parseKnownParts(fieldAt(key), value[key])]));
  if (schema instanceof ZodObject) return each(Object.keys(schema.shape), (key) => schema.shape[key]);
  if (schema instanceof ZodRecord) return each(Object.keys(value), () => schema.valueType);
  return UNKNOWN;
}
