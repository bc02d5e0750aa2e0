import type { ProviderSettings } from "../aws/settings";
import type { ConfigReader } from "./stack-settings";

/** Reads the default provider's settings from the stack's config. */
export function readDefaultProviderSettings(config: ConfigReader): ProviderSettings {
  const json = <T>(key: string): T | undefined => JSON.parse(config(key) ?? "null") ?? undefined;
  return {
    region: config("aws:region"),
    profile: config("aws:profile"),
    endpoints: Object.assign({}, ...((json("aws:endpoints") ?? []) as object[])),
    defaultTags: (json("aws:defaultTags") as { tags?: Record<string, string> } | undefined)?.tags,
    ignoreTags: json("aws:ignoreTags"),
  };
}
