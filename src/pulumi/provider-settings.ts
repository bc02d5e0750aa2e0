import { ENDPOINT_KEYS, isOwnKey, type EndpointKey, type ProviderSettings } from "../aws/settings";
import { assumedRoles, webIdentityRole } from "./role-settings";
import { compact, list, malformed, matching, object, readFields, record, tags, text } from "./setting-values";
import type { Reader, Readers, Source } from "./setting-values";
import type { ConfigReader } from "./stack-settings";

export type SettingName = keyof ProviderSettings;

/** Where one provider's settings are read from, by the names that @pulumi/aws gives them. */
interface SettingsSource extends Source {
  warn(text: string): void;
}

const boolean = matching("true or false", /^(true|false|1|0)$/i, (given) => /^(true|1)$/i.test(given));
const wholeNumber = matching("a whole number", /^\d+$/, Number);
const twelveDigits = matching("a 12-digit account ID", /^\d{12}$/, String);

/** For a switch where `false` is the same as unset. */
const flag: Reader<true> = (value, name) => boolean(value, name) || undefined;

/** YAML makes a number of an unquoted ID, and drops its leading zeros. */
const accountId: Reader<string> = (value, name) =>
  twelveDigits(typeof value === "number" ? String(value).padStart(12, "0") : value, name);

const upstreamKeys = ENDPOINT_KEYS.filter((key) => !isOwnKey(key));
const ALIASES: Partial<Record<EndpointKey, string[]>> = {
  appautoscaling: ["applicationautoscaling"],
  elbv2: ["elasticloadbalancingv2"],
  logs: ["cloudwatchlog", "cloudwatchlogs"],
};

/** One entry of `aws:endpoints`, with each URL under its service's main key. */
const endpointEntry: Reader<Record<string, string | undefined>> = (value, name) => {
  const given = record(value, name);
  const urlOf = (key: EndpointKey): string | undefined =>
    [key, ...(ALIASES[key] ?? [])].map((each) => text(given[each], `${name}.${each}`)).find(Boolean);
  return compact(Object.fromEntries(upstreamKeys.map((key) => [key, urlOf(key)])));
};

const READERS: Readers<Omit<ProviderSettings, "assumeRoles">> = {
  accessKey: text,
  secretKey: text,
  token: text,
  profile: text,
  sharedConfigFiles: list(text),
  sharedCredentialsFiles: list(text),
  assumeRoleWithWebIdentity: webIdentityRole,
  skipMetadataApiCheck: boolean,
  ec2MetadataServiceEndpoint: text,
  region: text,
  stsRegion: text,
  useFipsEndpoint: flag,
  useDualstackEndpoint: flag,
  endpoints: (value, name) => Object.assign({}, ...(list(endpointEntry)(value, name) ?? [])),
  httpProxy: text,
  httpsProxy: text,
  noProxy: text,
  customCaBundle: text,
  insecure: flag,
  maxRetries: (value, name) => wholeNumber(value, name) || undefined,
  allowedAccountIds: list(accountId),
  forbiddenAccountIds: list(accountId),
  skipCredentialsValidation: flag,
  skipRequestingAccountId: flag,
  defaultTags: (value, name) => object({ tags })(value, name)?.tags,
  ignoreTags: object({ keys: list(text), keyPrefixes: list(text) }),
};

export const SETTING_NAMES = [...Object.keys(READERS), "assumeRoles"] as SettingName[];

/** The names that @pulumi/aws has for a setting. Version 6 takes one role, as `assumeRole`. */
export function upstreamNames(name: SettingName): string[] {
  return name === "assumeRoles" ? [name, "assumeRole"] : [name];
}

/** Reads one provider's settings, and throws if one is malformed. `config` adds `aws-converge:endpoints`. */
export function readProviderSettings(source: SettingsSource, config: ConfigReader): ProviderSettings {
  const read = <T>(name: string, reader: Reader<T>): T | undefined => reader(source.get(name), source.label(name));
  const given: ProviderSettings = readFields(READERS, source) ?? {};
  const roles = assumedRoles(source.warn);
  const settings = {
    ...given,
    assumeRoles:
      read("assumeRoles", roles) ?? read("assumeRole", (one, name) => (one ? roles([one], name) : undefined)),
    endpoints: compact({ ...given.endpoints, ...ownEndpoints(config) }),
    defaultTags: compact({ ...environmentTags(), ...given.defaultTags }),
    ignoreTags: compact({
      keys: withEnvironment(given.ignoreTags?.keys, "TF_AWS_IGNORE_TAGS_KEYS"),
      keyPrefixes: withEnvironment(given.ignoreTags?.keyPrefixes, "TF_AWS_IGNORE_TAGS_KEY_PREFIXES"),
    }),
  };
  return compact(settings) ?? {};
}

/** Reads the default provider's settings from the stack's config. */
export function readDefaultProviderSettings(
  config: ConfigReader,
  warn: SettingsSource["warn"] = () => undefined,
): ProviderSettings {
  const label = (name: string): string => `aws:${name}`;
  return readProviderSettings({ get: (name) => config(label(name)), label, warn }, config);
}

/** `aws:endpoints` lacks two of our keys, and @pulumi/aws may refuse a key that it does not know. */
function ownEndpoints(config: ConfigReader): { signin?: string; ssooidc?: string } | undefined {
  const name = "aws-converge:endpoints";
  const value = config(name);
  const entries = value?.trimStart().startsWith("[") ? (list(record)(value, name) ?? []) : [record(value, name)];
  const { signin, ssooidc, ...others } = Object.assign({}, ...entries) as Record<string, unknown>;
  if (compact(others))
    throw malformed(name, "an object with only the keys ssooidc and signin. The others belong in aws:endpoints");
  return compact({ signin: text(signin, `${name}.signin`), ssooidc: text(ssooidc, `${name}.ssooidc`) });
}

function environmentTags(): Record<string, string> {
  const pairs = Object.entries(process.env).map(([name, value]) => [
    /^TF_AWS_DEFAULT_TAGS_(.+)/.exec(name)?.[1],
    value,
  ]);
  return Object.fromEntries(pairs.filter(([key]) => key));
}

function withEnvironment(given: string[] = [], variable: string): string[] | undefined {
  const all = [...given, ...(process.env[variable] ?? "").split(",").map((key) => key.trim())].filter(Boolean);
  return all.length > 0 ? [...new Set(all)] : undefined;
}
