import type { AwsGoal } from "../../aws/resource";
import type { Part, PoliciesGoal } from "./plan";

/** The planner's goal for a resource that has these parts. */
export function policiesGoal(
  { intent, isCreate, changed, settings: { heal, ignoreAccountIds } }: AwsGoal,
  setArn: string,
  parts: Part[],
  always = false,
): PoliciesGoal {
  const manner = intent === "absent" ? "delete" : "lenient";
  return { setArn, parts, always, manner, isCreate, isChanging: isCreate || changed.size > 0, heal, ignoreAccountIds };
}

/** The part of a resource that owns a whole list. With nothing `recorded`, it takes over what it finds. */
export function exclusivePart(
  { isCreate, changed, resumed, secret }: AwsGoal,
  kind: Part["kind"],
  wanted: unknown[],
  recorded: unknown[] | undefined,
): Part {
  const keys = wanted.map(kind.keyOf);
  return {
    kind,
    wanted,
    recorded,
    dropped: (recorded ?? []).map(kind.keyOf).filter((key) => !keys.includes(key)),
    isExclusive: true,
    action: !isCreate && !changed.has(kind.field) ? "keep" : recorded && !resumed ? "change" : "enforce",
    isSecret: secret.has(kind.field),
  };
}
