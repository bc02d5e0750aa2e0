import { SSO } from "@aws-sdk/client-sso";
import { Failure } from "../../../reconcile/failure";
import { accessToken, logInAgain, type Login } from "./access-token";
import type { Context } from "../context";
import type { Credentials, Source } from "../credentials";
import type { Target } from "../network/endpoints";
import type { Profile } from "../config/shared-files";
import { takeStep } from "../step";

/**
 * A role from the Identity Center portal. The SDK's `fromSSO` is no use here: it reads one config file only, and
 * reports every failed refresh, even a host that does not exist, as a reason to log in again.
 */
export function identityCenter(context: Context, profile: Profile): Source {
  const { login, accountId, roleName } = readSettings(context, profile);
  const portal: Target = ["sso", login.region];

  async function fetch(): Promise<Credentials> {
    const token = await accessToken(context, login);
    return takeStep(context, {
      goal: `get the role ${roleName} in account ${accountId} for profile "${profile.name}" from the portal`,
      action: "sso:GetRoleCredentials",
      target: portal,
      Client: SSO,
      tokens: [token],
      async send(sso, options) {
        const reply = await sso.getRoleCredentials({ accountId, roleName, accessToken: token }, options);
        const { accessKeyId, secretAccessKey, sessionToken, expiration } = reply.roleCredentials ?? {};
        if (!accessKeyId || !secretAccessKey || !expiration) throw new Error("the reply is incomplete");
        return { accessKeyId, secretAccessKey, sessionToken, expiration: new Date(expiration) };
      },
      hint: ({ code }) =>
        code === "UnauthorizedException"
          ? `${logInAgain(login)} If that does not help, check that \`sso_region\` (${login.region}) is the instance's.`
          : "Check `sso_account_id` and `sso_role_name`, and that your user is assigned that role in that account.",
    });
  }
  // OIDC is asked for even while the token is fresh, or a missing override would surface hours later, in mid-run.
  return { needs: login.session ? [["ssooidc", login.region], portal] : [portal], account: accountId, fetch };
}

function readSettings(
  { files }: Context,
  { name, values }: Profile,
): { login: Login; accountId: string; roleName: string } {
  const session = values.sso_session;
  const shared = session ? files.section("sso-session", session, `profile "${name}"`) : {};
  const hint = `Correct the profile, or run \`aws configure sso --profile ${name}\`.`;
  function setting(key: string): string {
    const value = values[key] ?? shared[key];
    if (!value) throw new Failure(`Profile "${name}" uses Identity Center, but has no \`${key}\`.`, { hint });
    if (value === (shared[key] ?? value)) return value;
    throw new Failure(`Profile "${name}" and its sso-session "${session}" disagree on \`${key}\`.`, { hint });
  }
  return {
    login: { profile: name, session, region: setting("sso_region"), startUrl: setting("sso_start_url") },
    accountId: setting("sso_account_id"),
    roleName: setting("sso_role_name"),
  };
}
