import { MINUTE, SECOND } from "../../../reconcile/time/duration";
import { Failure } from "../../../reconcile/failure";
import type { Context } from "../context";
import { takeStep } from "../step";
import { expiryOf, readToken, tokenPath, writeToken, type CachedToken } from "./token-cache";
import { inTurn } from "./turns";

/** One `aws sso login`. */
export interface Login {
  profile: string;
  region: string;
  startUrl: string;
  /** Absent in a legacy profile, whose token is never refreshed. */
  session?: string;
}

const REFRESH_AHEAD = 5 * MINUTE;

export function logInAgain({ profile }: Login): string {
  return `Run \`aws sso login --profile ${profile}\`, then run the command again.`;
}

/** The login's token for the portal, refreshed if it is about to expire. */
export function accessToken(context: Context, login: Login): Promise<string> {
  const path = tokenPath(login.session ?? login.startUrl);
  return inTurn(path, () => validToken(context, login, path)).then(({ accessToken }) => accessToken);
}

async function validToken(context: Context, login: Login, path: string): Promise<CachedToken> {
  const { clock, calendar } = context;
  const timeLeft = (token: CachedToken): number => expiryOf(token) - calendar.localTime();
  const unusable = (why: string): Failure =>
    new Failure(`The Identity Center token of profile "${login.profile}" for ${login.startUrl} ${why} (${path}).`, {
      hint: logInAgain(login),
    });

  const cached = await readToken(clock, path);
  if (!cached) throw unusable("is missing or damaged");
  const canRefresh = login.session && cached.refreshToken && cached.clientId && cached.clientSecret;
  if (timeLeft(cached) > (canRefresh ? REFRESH_AHEAD : 0)) return cached;
  if (!canRefresh) throw unusable("has expired, and cannot be refreshed");

  try {
    const fresh = await refresh(context, login, cached);
    await writeToken(clock, path, fresh);
    return fresh;
  } catch (error) {
    // The old token may have minutes left, or @pulumi/aws may have refreshed it meanwhile.
    const latest = await readToken(clock, path);
    if (latest && timeLeft(latest) > 0) return latest;
    throw error;
  }
}

function refresh(context: Context, login: Login, old: CachedToken): Promise<CachedToken> {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- few runs meet a token that is due.
  const { SSOOIDC } = require("@aws-sdk/client-sso-oidc") as typeof import("@aws-sdk/client-sso-oidc");
  const { clientId, clientSecret, refreshToken } = old;
  return takeStep(context, {
    goal: `refresh the Identity Center token of profile "${login.profile}"`,
    action: "sso-oauth:CreateToken",
    target: ["ssooidc", login.region],
    Client: SSOOIDC,
    tokens: [clientSecret, refreshToken],
    async send(oidc, options) {
      const reply = await oidc.createToken(
        { grantType: "refresh_token", clientId, clientSecret, refreshToken },
        options,
      );
      if (!reply.accessToken || !reply.expiresIn) throw new Error("the reply is incomplete");
      const expiresAt = new Date(context.calendar.localTime() + reply.expiresIn * SECOND).toISOString();
      return { ...old, accessToken: reply.accessToken, expiresAt, refreshToken: reply.refreshToken ?? refreshToken };
    },
    hint: ({ code }) =>
      /^(InvalidGrant|InvalidClient|ExpiredToken|UnauthorizedClient|AccessDenied)Exception$/.test(code)
        ? logInAgain(login)
        : "Check `sso_region`, and that this host is Identity Center's OIDC service.",
  });
}
