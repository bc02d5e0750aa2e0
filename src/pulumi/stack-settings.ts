import { MOST_LOG_LINES, type StackSettings } from "../aws/settings";
import { MINUTE, parseDuration } from "../reconcile/time/duration";
import { malformed } from "./setting-values";

/** AWS allows an Identity Center instance 7,000 accounts. */
const MOST_IDS = 10_000;

/** Looks up a key of the stack's config, such as `aws:region`. Lists and objects come as JSON. */
export type ConfigReader = (key: string) => string | undefined;

/** Reads the `aws-converge:*` settings, and throws if one is malformed. */
export function readStackSettings(config: ConfigReader): StackSettings {
  function setting<T>(name: string, fallback: T, expected: string, parse: (text: string) => T | undefined): T {
    const text = config(`aws-converge:${name}`);
    const value = text === undefined ? fallback : parse(text.trim());
    if (value !== undefined) return value;
    // It may be a secret, or thousands of IDs.
    throw malformed(`aws-converge:${name}`, expected);
  }
  const policyCheckRole = setting(
    "policyCheckRole",
    "",
    "a role's name, such as PolicyCheck, and not an ARN",
    parseRole,
  );
  return {
    heal: setting("heal", true, "true or false", parseBoolean),
    adoptExisting: setting("adoptExisting", false, "true or false", parseBoolean),
    ignoreAccountIds: setting(
      "ignoreAccountIds",
      [],
      `a list of at most ${MOST_IDS} 12-digit IDs, such as ["111122223333"]`,
      parseIds,
    ),
    iamPropagationTimeout: setting("iamPropagationTimeout", 5 * MINUTE, "a duration such as 90s or 5m", parseDuration),
    ...(policyCheckRole && { policyCheckRole }),
    logLines: setting("logLines", 0, `a whole number from 0 to ${MOST_LOG_LINES}`, parseLogLines) || undefined,
  };
}

function parseBoolean(text: string): boolean | undefined {
  return text === "true" || text === "false" ? text === "true" : undefined;
}

/** A name may have its path before it. An empty one turns the check off. */
function parseRole(text: string): string | undefined {
  return /^(\/?([\w+=,.@-]+\/)*[\w+=,.@-]{1,64})?$/.test(text) ? text.replace(/^\//, "") : undefined;
}

function parseLogLines(text: string): number | undefined {
  return /^\d+$/.test(text) && Number(text) <= MOST_LOG_LINES ? Number(text) : undefined;
}

/** Takes a JSON list of strings or of numbers, as YAML makes of unquoted IDs, and also plain `111122223333,...`. */
function parseIds(text: string): string[] | undefined {
  const ids = text.split(/[\s,"[\]]+/).filter(Boolean);
  return ids.length <= MOST_IDS && ids.every((id) => /^\d{12}$/.test(id)) ? ids.sort() : undefined;
}
