import { createHash, randomUUID } from "node:crypto";
import { rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Clock } from "../../../reconcile/time/clock";
import { SECOND } from "../../../reconcile/time/duration";
import { home } from "../config/environment";
import { readText } from "../config/text-file";

/** What `aws sso login` leaves behind. Other tools keep further fields in the same file. */
export interface CachedToken {
  accessToken: string;
  expiresAt: string;
  clientId?: string;
  clientSecret?: string;
  refreshToken?: string;
}

/** `id` is the name of the `sso-session`, or the start URL of a profile that has none. */
export function tokenPath(id: string): string {
  return join(home(), ".aws", "sso", "cache", `${createHash("sha1").update(id).digest("hex")}.json`);
}

/** `undefined` if there is no usable token. */
export async function readToken(clock: Clock, path: string): Promise<CachedToken | undefined> {
  const read = async (): Promise<Partial<CachedToken> | null> => JSON.parse(await readText(clock, path));
  // Other tools rewrite the file in place, so it can be caught half written.
  const token = await read()
    .catch((error: Error) => (error instanceof SyntaxError ? clock.sleep(200).then(read) : undefined))
    .catch(() => undefined);
  return token?.accessToken && !Number.isNaN(expiryOf(token as CachedToken)) ? (token as CachedToken) : undefined;
}

export function expiryOf({ expiresAt }: CachedToken): number {
  // Early versions of the AWS CLI wrote `UTC` for `Z`.
  return Date.parse(String(expiresAt).replace(/UTC$/, "Z"));
}

/** Replaces the file in one step. A read-only cache is no reason to fail: the token still serves this run. */
export function writeToken(clock: Clock, path: string, token: CachedToken): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  return clock.within(30 * SECOND, async (signal) => {
    try {
      await writeFile(draft, JSON.stringify(token), { mode: 0o600, signal });
      await rename(draft, path);
    } catch {
      await rm(draft, { force: true }).catch(() => undefined);
    }
  });
}
