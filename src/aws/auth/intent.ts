import { isDeepStrictEqual } from "node:util";
import type { ProviderSettings } from "../settings";

/** The settings by which a program says which account it means. */
const CHOOSING = [
  "accessKey",
  "profile",
  "sharedConfigFiles",
  "sharedCredentialsFiles",
  "allowedAccountIds",
] as const satisfies (keyof ProviderSettings)[];

/** If not, and the account differs all the same, the environment holds the wrong credentials. */
export function mayMeanAnotherAccount(was: ProviderSettings, is: ProviderSettings): boolean {
  const choice = (settings: ProviderSettings): unknown[] => [
    ...CHOOSING.map((name) => settings[name]),
    (settings.assumeRoles?.at(-1) ?? settings.assumeRoleWithWebIdentity)?.roleArn,
  ];
  return !isDeepStrictEqual(choice(was), choice(is));
}

/** Stored settings may stand in for today's credentials, but not get round what today's settings forbid. */
export function withGuardsOf(today: ProviderSettings, stored: ProviderSettings): ProviderSettings {
  const { allowedAccountIds, forbiddenAccountIds, useFipsEndpoint, endpoints } = today;
  return { ...stored, allowedAccountIds, forbiddenAccountIds, ...(useFipsEndpoint && { useFipsEndpoint, endpoints }) };
}
