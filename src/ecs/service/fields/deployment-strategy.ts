import type {
  DeploymentConfiguration,
  DeploymentLifecycleHookStage,
  DeploymentLifecycleHookTimeoutConfiguration,
} from "@aws-sdk/client-ecs";
import type { Args } from "../args";
import { asSet } from "../../plain";
import type { Field } from "./field";

type Strategy = NonNullable<Args["deploymentConfiguration"]>;
type HookTimeout = NonNullable<Strategy["lifecycleHooks"]>[number]["timeoutConfiguration"];

/** `deploymentConfiguration`: the strategy, with its bake times and hooks. */
export const deploymentStrategy: Field<Strategy | undefined> = {
  write: (value) => ({ deploymentConfiguration: inFull(value) }),
  cleared: { deploymentConfiguration: inFull({}) },

  read({ deploymentConfiguration: live = {} }) {
    const { strategy = "ROLLING", linearConfiguration: linear, canaryConfiguration: canary } = live;
    return {
      strategy,
      bakeTimeInMinutes: live.bakeTimeInMinutes?.toString(),
      linearConfiguration: linear && {
        stepPercent: linear.stepPercent,
        stepBakeTimeInMinutes: linear.stepBakeTimeInMinutes?.toString(),
      },
      canaryConfiguration: canary && {
        canaryPercent: canary.canaryPercent,
        canaryBakeTimeInMinutes: canary.canaryBakeTimeInMinutes?.toString(),
      },
      lifecycleHooks: live.lifecycleHooks?.map((hook) => ({
        targetType: hook.targetType,
        hookTargetArn: hook.hookTargetArn,
        roleArn: hook.roleArn,
        lifecycleStages: hook.lifecycleStages,
        hookDetails: JSON.stringify(hook.hookDetails ?? undefined),
        timeoutConfiguration: {
          action: hook.timeoutConfiguration?.action,
          timeoutInMinutes: hook.timeoutConfiguration?.timeoutInMinutes?.toString(),
        },
      })),
    };
  },

  meaning(value = {}) {
    const { lifecycleHooks = [], ...rest } = inFull(value);
    const hooks = lifecycleHooks.map((hook) => ({
      ...hook,
      targetType: hook.targetType ?? "AWS_LAMBDA",
      lifecycleStages: asSet(hook.lifecycleStages),
      timeoutConfiguration: hook.timeoutConfiguration ?? timeoutInFull(),
    }));
    return { ...rest, hooks: asSet(hooks) };
  },
};

/** With the documented defaults spelled out, so that a member which the program removes is reset. */
export function inFull(value: Strategy = {}): DeploymentConfiguration {
  const { strategy = "ROLLING", linearConfiguration: linear = {}, canaryConfiguration: canary = {} } = value;
  return {
    strategy,
    bakeTimeInMinutes: Number(value.bakeTimeInMinutes ?? (strategy === "ROLLING" ? 0 : 15)),
    linearConfiguration:
      strategy === "LINEAR"
        ? { stepPercent: linear.stepPercent ?? 10, stepBakeTimeInMinutes: Number(linear.stepBakeTimeInMinutes ?? 6) }
        : undefined,
    canaryConfiguration:
      strategy === "CANARY"
        ? {
            canaryPercent: canary.canaryPercent ?? 5,
            canaryBakeTimeInMinutes: Number(canary.canaryBakeTimeInMinutes ?? 10),
          }
        : undefined,
    lifecycleHooks: (value.lifecycleHooks ?? []).map(({ timeoutConfiguration: timeout, ...hook }) => ({
      ...hook,
      lifecycleStages: hook.lifecycleStages as DeploymentLifecycleHookStage[],
      hookDetails: hook.hookDetails && JSON.parse(hook.hookDetails),
      timeoutConfiguration: timeout || hook.targetType === "PAUSE" ? timeoutInFull(timeout) : undefined,
    })),
  };
}

function timeoutInFull({
  action = "ROLLBACK",
  timeoutInMinutes = "1440",
}: HookTimeout = {}): DeploymentLifecycleHookTimeoutConfiguration {
  return { action, timeoutInMinutes: Number(timeoutInMinutes) };
}
