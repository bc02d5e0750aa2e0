import { Failure } from "../../../reconcile/failure";
import type { Role } from "../../settings";
import type { Context } from "../context";
import { credentialProcess } from "./credential-process";
import { fixed, type Credentials, type Source } from "../credentials";
import { env } from "../config/environment";
import { container, instanceMetadata, isInContainer } from "./machine";
import type { Profile, Values } from "../config/shared-files";
import { assumeRole, assumeRoleWithWebIdentity } from "./sts";

const NEED_A_ROLE = ["source_profile", "credential_source", "web_identity_token_file"];
const EXCLUSIVE = [...NEED_A_ROLE, "credential_process"];
const IDENTITY_CENTER = ["sso_session", "sso_start_url", "sso_region", "sso_account_id", "sso_role_name"];

/** The chain that starts at the chosen profile, walked in the Go SDK's order. JavaScript's can end at another identity. */
export function profileChain(context: Context, profile = context.profile, visited: string[] = []): Source {
  const { name, values } = profile;
  const keys = keysOf(profile);
  // A source profile that has keys ends the chain, even if it also has a role.
  if (keys && visited.length > 0) return fixed(keys);
  if (visited.includes(name)) {
    const own = visited.at(-1) === name && ownSource(context, profile);
    if (own) return own;
    throw mistake(name, `is its own source: ${[...visited, name].join(" → ")}`);
  }
  validate(profile);

  const base = values.source_profile
    ? profileChain(context, context.files.profile(values.source_profile, `profile "${name}"`), [...visited, name])
    : ownSource(context, profile);
  if (!base && visited.length > 0)
    throw mistake(name, `is the source of profile "${visited.at(-1)}", but has no credentials`);
  const source = base ?? (isInContainer() ? container(context) : instanceMetadata(context));

  if (!values.role_arn || (values.web_identity_token_file && !keys)) return source;
  return assumeRole(context, source, { ...roleOf(profile), externalId: values.external_id }, hopRegion(context));
}

export function environmentKeys(): Credentials | undefined {
  const accessKeyId = env("AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY");
  const secretAccessKey = env("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY");
  return accessKeyId && secretAccessKey
    ? { accessKeyId, secretAccessKey, sessionToken: env("AWS_SESSION_TOKEN") }
    : undefined;
}

/** `aws:stsRegion` reaches roles that are named outside the settings only together with an `sts` override. */
export function hopRegion({ settings, endpoints, region }: Context): string {
  return (endpoints.override("sts") && settings.stsRegion) || region;
}

function ownSource(context: Context, profile: Profile): Source | undefined {
  const { name, values } = profile;
  const keys = keysOf(profile);
  if (keys) return fixed(keys);
  if (values.credential_source) return namedSource(context, profile);
  if (values.web_identity_token_file) {
    const role = { ...roleOf(profile), webIdentityTokenFile: values.web_identity_token_file };
    return assumeRoleWithWebIdentity(context, role, hopRegion(context));
  }
  if (among(values, IDENTITY_CENTER).length > 0) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- it brings an SDK client of its own.
    return (require("./identity-center") as typeof import("./identity-center")).identityCenter(context, profile);
  }
  if (values.login_session) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- few runs use `aws login`.
    const { consoleLogin } = require("./console-login") as typeof import("./console-login");
    return consoleLogin(context, profile, values.login_session);
  }
  return values.credential_process ? credentialProcess(context, name, values.credential_process) : undefined;
}

function namedSource(context: Context, { name, values }: Profile): Source {
  if (values.credential_source === "EcsContainer") return container(context);
  if (values.credential_source === "Ec2InstanceMetadata") return instanceMetadata(context);
  if (values.credential_source !== "Environment") {
    throw mistake(name, "has a `credential_source` other than Environment, EcsContainer or Ec2InstanceMetadata");
  }
  const keys = environmentKeys();
  if (keys) return fixed(keys);
  throw new Failure(`Profile "${name}" takes its keys from the environment, which has none.`, {
    hint: "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
  });
}

function keysOf({ name, values }: Profile): Credentials | undefined {
  const { aws_access_key_id: accessKeyId, aws_secret_access_key: secretAccessKey } = values;
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken: values.aws_session_token };
  if (accessKeyId || secretAccessKey)
    throw mistake(name, "has only one of `aws_access_key_id` and `aws_secret_access_key`");
  return undefined;
}

function roleOf({ name, values }: Profile): Role {
  const { role_arn: roleArn = "", role_session_name: sessionName, duration_seconds: seconds } = values;
  if (seconds && !/^\d+$/.test(seconds)) throw mistake(name, "has a `duration_seconds` that is not a whole number");
  // Go ignores a duration below STS's minimum.
  return { roleArn, sessionName, durationSeconds: Number(seconds) >= 900 ? Number(seconds) : undefined };
}

function validate({ name, values }: Profile): void {
  const kinds = among(values, EXCLUSIVE);
  if (kinds.length > 1)
    throw mistake(name, `has ${kinds.join(" and ")}, but only one credential type may be specified per profile`);
  const [needsRole] = among(values, NEED_A_ROLE);
  if (needsRole && !values.role_arn) throw mistake(name, `has ${needsRole}, but no role_arn`);
  if (values.role_arn && values.mfa_serial) {
    throw new Failure(`Profile "${name}" needs an MFA code, and a Pulumi provider cannot ask for one.`, {
      hint: `Put its credentials in the environment first, for example with \`aws configure export-credentials --profile ${name} --format env\`.`,
    });
  }
}

function among(values: Values, keys: string[]): string[] {
  return keys.filter((key) => values[key]);
}

function mistake(profile: string, what: string): Failure {
  return new Failure(`Profile "${profile}" ${what}.`, { hint: "Correct the profile, then run the command again." });
}
