import type { StackSettings } from "../aws/settings";
import { MINUTE, parseDuration } from "../reconcile/time/duration";

/** How long a `Service` or a `Rollout` may take, besides its bake times. */
export const DEFAULT_TIMEOUT = 20 * MINUTE;

interface Given {
  args: { iamPropagationTimeout?: string; logLines?: number };
  settings: StackSettings;
}

/** The options that a resource's argument or else the stack's setting gives. */
export function optionsOf({ args, settings }: Given): { iamPropagationTimeout: number; logLines: number } {
  return {
    iamPropagationTimeout: parseDuration(args.iamPropagationTimeout ?? "") ?? settings.iamPropagationTimeout,
    logLines: args.logLines ?? settings.logLines ?? 0,
  };
}
