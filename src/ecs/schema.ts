import { z } from "zod";
import { MOST_LOG_LINES } from "../aws/settings";
import { parseDuration } from "../reconcile/time/duration";
import { count } from "../reconcile/text";

/* The arguments, and the parts of arguments, that ECS's resources share. */

export const block = z.strictObject;
export const text = z.string().min(1, "it cannot be empty.");
export const flag = z.boolean();

/** @pulumi/aws takes an empty string for "unset", and writes one into the programs that `pulumi import` generates. */
export function optional<T extends z.ZodType>(schema: T): z.ZodOptional<z.ZodType<z.output<T> | undefined>> {
  return z.preprocess((given) => (given === "" ? undefined : given), schema.optional()).optional();
}

export function oneOf<const T extends string>(...values: [T, ...T[]]): z.ZodType<T> {
  return z.enum(values, `it must be one of ${values.join(", ")}.`);
}

/** @pulumi/aws turns text into a number, and programs that read their config untyped rely on that. */
export function whole(least = 0, most = 2 ** 31 - 1): z.ZodType<number> {
  const rule = `it must be a whole number from ${least} ${most < 2 ** 31 - 1 ? `to ${most}` : "up"}.`;
  const number = z.int(rule).min(least, rule).max(most, rule);
  return z.preprocess((given) => (typeof given === "string" && /^\d+$/.test(given) ? Number(given) : given), number);
}

/** Well above ECS's quotas, so that this limit is never the one that a real service meets. */
const MOST_ENTRIES = 100;

/** The length is judged first, so that a list which is far too long gets one message. */
export function list<T extends z.ZodType>(item: T, most = MOST_ENTRIES): z.ZodType<z.output<T>[]> {
  return z
    .array(z.any())
    .max(most, `it can have at most ${count(most, "item")}.`)
    .pipe(z.array(item));
}

export const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);

export const textMap = z
  .record(z.string(), z.any())
  .refine((given) => Object.keys(given).length <= 1000, "it can have at most 1,000 keys.")
  .pipe(z.record(z.string(), scalar));

export const placementStrategies = list(
  block({ type: oneOf("binpack", "random", "spread"), field: optional(text) }).refine(
    ({ type, field }) => (type === "random") === !field,
    "`random` takes no `field`, and the other types need one.",
  ),
  5,
).optional();

/** Where tasks run. */
export const placementFields = {
  capacityProviderStrategies: list(
    block({ capacityProvider: text, base: whole(0, 100_000).optional(), weight: whole(0, 1000).optional() }),
  ).optional(),
  cluster: optional(text).transform((given) => given ?? "default"),
  launchType: optional(oneOf("EC2", "FARGATE", "EXTERNAL", "MANAGED_INSTANCES")),
  networkConfiguration: block({
    subnets: list(text).refine((given) => given.length > 0, "give at least one subnet."),
    securityGroups: list(text).optional(),
    assignPublicIp: flag.optional(),
  }).optional(),
  placementConstraints: list(
    block({ type: oneOf("distinctInstance", "memberOf"), expression: optional(text) }).refine(
      ({ type, expression }) => type !== "memberOf" || expression,
      "`memberOf` needs an `expression`.",
    ),
    10,
  ).optional(),
  platformVersion: optional(text),
};

/** How starting tasks is checked, waited for and explained. ECS stores none of these. */
export const launchOptions = {
  iamPropagationTimeout: z
    .string()
    .refine((given) => parseDuration(given) !== undefined, "it must be a duration such as 90s or 5m.")
    .optional(),
  logLines: whole(0, MOST_LOG_LINES).optional(),
  verify: flag.optional(),
};

export const rolloutOptions = {
  ...launchOptions,
  failedTaskThreshold: whole().optional(),
  rollbackOnFailure: flag.optional(),
  waitUntil: optional(oneOf("complete", "healthy")),
};
