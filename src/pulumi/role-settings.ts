import type { AssumedRole, WebIdentityRole } from "../aws/settings";
import { HOUR, MINUTE, parseDuration, SECOND } from "../reconcile/time/duration";
import { list, malformed, object, scalar, tags, text, type Reader } from "./setting-values";

const seconds = scalar("a duration from 15m to 12h, such as 1h30m", (given) => {
  const ms = parseDuration(given) ?? 0;
  return ms >= 15 * MINUTE && ms <= 12 * HOUR ? Math.floor(ms / SECOND) : undefined;
});

const common = { roleArn: text, sessionName: text, duration: seconds, policy: text, policyArns: list(text) };
const assumed = object({ ...common, externalId: text, sourceIdentity: text, tags, transitiveTagKeys: list(text) });
const webIdentity = object({ ...common, webIdentityToken: text, webIdentityTokenFile: text });

/** A lone entry without a role is skipped, as in @pulumi/aws, where programs use that to make the role optional. */
export function assumedRoles(warn: (text: string) => void): Reader<AssumedRole[]> {
  return (value, name) => {
    const entries = list((entry, path) => assumed(entry, path) ?? {})(value, name);
    if (entries?.length !== 1 || entries[0]?.roleArn) return entries?.map((entry, i) => role(entry, `${name}[${i}]`));
    warn(`The setting ${name} has no roleArn, so no role is assumed.`);
    return undefined;
  };
}

export const webIdentityRole: Reader<WebIdentityRole> = (value, name) => {
  const given = webIdentity(value, name);
  if (given?.webIdentityToken && given.webIdentityTokenFile) {
    throw malformed(name, "given only one of webIdentityToken and webIdentityTokenFile");
  }
  return given && role(given, name);
};

function role<T extends { roleArn?: string; duration?: number }>(
  { roleArn, duration, ...rest }: T,
  name: string,
): Omit<T, "roleArn" | "duration"> & { roleArn: string; durationSeconds?: number } {
  if (!roleArn?.startsWith("arn:")) throw malformed(`${name}.roleArn`, "the ARN of a role");
  return { ...rest, roleArn, ...(duration && { durationSeconds: duration }) };
}
