import type { StackSettings } from "../aws/settings";
import { parseDuration } from "../reconcile/time/duration";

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
