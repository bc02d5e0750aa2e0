import { Failure } from "../../reconcile/failure";
import type { WebIdentityRole } from "../settings";
import type { Context } from "./context";
import { fixed, type Source } from "./credentials";
import { env } from "./config/environment";
import { STORED } from "./hints";
import { environmentKeys, hopRegion, profileChain } from "./sources/profile-chain";
import { assumeRole, assumeRoleWithWebIdentity } from "./sources/sts";

export interface Choice {
  /** Reads after "Signing in with". */
  origin: string;
  /** Follows the hint of any failure. */
  hint?: string;
  /** Throws a `Failure` if what was chosen is incomplete. */
  source(): Source;
}

/** Picks the credentials that @pulumi/aws would, and puts `aws:assumeRoles` on top. */
export function chooseCredentials(context: Context): Choice {
  const { source, ...words } = chooseBase(context);
  const { assumeRoles = [] } = context.settings;
  return {
    ...words,
    source: () => assumeRoles.reduce((caller, role) => assumeRole(context, caller, role, stsRegion(context)), source()),
  };
}

/** @pulumi/aws asks an EC2 instance for its region only when it signs in with that instance's role. */
export async function instanceRegion(context: Omit<Context, "region">): Promise<string | undefined> {
  try {
    return await chooseBase({ ...context, region: "" })
      .source()
      .region?.();
  } catch {
    // What is wrong with the credentials is reported by the sign-in, once it has a region.
    return undefined;
  }
}

export function stsRegion({ settings, region }: Context): string {
  return settings.stsRegion ?? region;
}

/** The first match wins. In the JavaScript SDK's order, AWS_PROFILE would beat the two that come from the environment. */
function chooseBase(context: Context): Choice {
  const { accessKey, secretKey, token, assumeRoleWithWebIdentity: role, profile } = context.settings;
  if (accessKey || secretKey || token)
    return { origin: "the keys in `aws:accessKey`", hint: STORED, source: () => givenKeys(context) };
  if (role) {
    const source = (): Source => assumeRoleWithWebIdentity(context, withToken(role), stsRegion(context));
    return { origin: "`aws:assumeRoleWithWebIdentity`", hint: role.webIdentityToken && STORED, source };
  }

  const fromProfile = { origin: `profile "${context.profile.name}"`, source: () => profileChain(context) };
  if (profile) return fromProfile;
  const keys = environmentKeys();
  if (keys) return { origin: "the keys in AWS_ACCESS_KEY_ID", source: () => fixed(keys) };
  const tokenFile = env("AWS_WEB_IDENTITY_TOKEN_FILE");
  if (tokenFile) return { origin: "AWS_WEB_IDENTITY_TOKEN_FILE", source: () => environmentRole(context, tokenFile) };
  return fromProfile;
}

function givenKeys({ settings: { accessKey, secretKey, token } }: Context): Source {
  if (accessKey && secretKey) return fixed({ accessKeyId: accessKey, secretAccessKey: secretKey, sessionToken: token });
  throw new Failure(`\`aws:${accessKey ? "secretKey" : "accessKey"}\` is not set.`, {
    hint: "Set both `aws:accessKey` and `aws:secretKey` with `pulumi config set --secret`, or neither of them and no `aws:token`.",
  });
}

function withToken(role: WebIdentityRole): WebIdentityRole {
  if (role.webIdentityToken || role.webIdentityTokenFile) return role;
  const webIdentityToken = env("TF_AWS_WEB_IDENTITY_TOKEN");
  const webIdentityTokenFile = env("AWS_WEB_IDENTITY_TOKEN_FILE");
  if (webIdentityToken || webIdentityTokenFile) return { ...role, webIdentityToken, webIdentityTokenFile };
  throw new Failure(`There is no token for the role ${role.roleArn}.`, {
    hint: "Give `webIdentityToken` or `webIdentityTokenFile`, or set AWS_WEB_IDENTITY_TOKEN_FILE.",
  });
}

function environmentRole(context: Context, webIdentityTokenFile: string): Source {
  const roleArn = env("AWS_ROLE_ARN");
  if (!roleArn) throw new Failure("AWS_ROLE_ARN is not set.", { hint: "Set it to the role that the token is for." });
  const role = { roleArn, sessionName: env("AWS_ROLE_SESSION_NAME"), webIdentityTokenFile };
  return assumeRoleWithWebIdentity(context, role, hopRegion(context));
}
