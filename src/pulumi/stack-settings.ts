import { MOST_LOG_LINES, type StackSettings } from "../aws/settings";
import { MINUTE, parseDuration } from "../reconcile/time/duration";
import { matching, scalar, type Reader } from "./setting-values";

/** AWS allows an Identity Center instance 7,000 accounts. */
const MOST_IDS = 10_000;

/** Looks up a key of the stack's config, such as `aws:region`. Lists and objects come as JSON. */
export type ConfigReader = (key: string) => string | undefined;

const boolean = matching("true or false", /^(true|false)$/, (text) => text === "true");
const duration = scalar("a duration such as 90s or 5m", parseDuration);

/** A name may have its path before it. An empty one turns the check off. */
const roleName = matching(
  "a role's name, such as PolicyCheck, and not an ARN",
  /^(\/?([\w+=,.@-]+\/)*[\w+=,.@-]{1,64})?$/,
  (text) => text.replace(/^\//, ""),
);

const lineCount = scalar(`a whole number from 0 to ${MOST_LOG_LINES}`, (text) =>
  /^\d+$/.test(text) && Number(text) <= MOST_LOG_LINES ? Number(text) : undefined,
);

/** Takes a JSON list of strings or of numbers, as YAML makes of unquoted IDs, and also plain `111122223333,...`. */
const accountIds = scalar(`a list of at most ${MOST_IDS} 12-digit IDs, such as ["111122223333"]`, (text) => {
  const ids = text.split(/[\s,"[\]]+/).filter(Boolean);
  return ids.length <= MOST_IDS && ids.every((id) => /^\d{12}$/.test(id)) ? ids.sort() : undefined;
});

/** Reads the `aws-converge:*` settings, and throws if one is malformed. */
export function readStackSettings(config: ConfigReader): StackSettings {
  const read = <T>(key: string, reader: Reader<T>): T | undefined => reader(config(key), key);
  return {
    heal: read("aws-converge:heal", boolean) ?? true,
    adoptExisting: read("aws-converge:adoptExisting", boolean) ?? false,
    ignoreAccountIds: read("aws-converge:ignoreAccountIds", accountIds) ?? [],
    iamPropagationTimeout: read("aws-converge:iamPropagationTimeout", duration) ?? 5 * MINUTE,
    policyCheckRole: read("aws-converge:policyCheckRole", roleName) || undefined,
    logLines: read("aws-converge:logLines", lineCount) || undefined,
  };
}
