import type { AwsGoal } from "../../aws/resource";
import type { PolicyKind } from "../model/policy-kinds";
import type { ProvisioningGoal } from "../provisioning/plan";

export interface PoliciesGoal extends ProvisioningGoal {
  isCreate: boolean;
  /** At most one for each kind. */
  parts: Part[];
}

/** What a resource has to do with one kind of policy. */
export interface Part {
  kind: PolicyKind<unknown>;
  wanted: unknown[];
  /** What state says that it has, unless it is taking the kind over. This stands in for a read that was not made. */
  recorded?: unknown[];
  /** Keys of policies that it had and no longer wants. */
  dropped: string[];
  /** The set is to have no others of the kind. */
  isExclusive: boolean;
  /**
   * - `keep`: write nothing.
   * - `change`: write what the program has changed. What else differs was changed by hand, and waits for a refresh.
   * - `enforce`: write all that differs.
   */
  action: "keep" | "change" | "enforce";
  /** Finding a wanted policy attached already means that it is someone else's. */
  isClaiming?: boolean;
  isSecret: boolean;
}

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
