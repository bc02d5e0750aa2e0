import { STS, type AssumeRoleCommandOutput, type AssumeRoleRequest } from "@aws-sdk/client-sts";
import { Failure } from "../../../reconcile/failure";
import type { AwsError } from "../../errors";
import type { AssumedRole, Role, WebIdentityRole } from "../../settings";
import type { Context } from "../context";
import { renewing, type Credentials, type Source } from "../credentials";
import type { Target } from "../network/endpoints";
import { expandPath } from "../config/environment";
import { takeStep } from "../step";
import { readText, reasonOf } from "../config/text-file";

/** @pulumi/aws's default. A role whose policy limits `sts:DurationSeconds` must see the same from both. */
const DEFAULT_SECONDS = 900;

export function assumeRole(context: Context, caller: Source, role: AssumedRole, region: string): Source {
  const target: Target = ["sts", region];
  const callerCredentials = renewing(context.calendar, caller);
  const request = {
    ...requestFor(role),
    DurationSeconds: role.durationSeconds ?? DEFAULT_SECONDS,
    ExternalId: role.externalId,
    SourceIdentity: role.sourceIdentity,
    Tags: role.tags && Object.entries(role.tags).map(([Key, Value]) => ({ Key, Value })),
    TransitiveTagKeys: role.transitiveTagKeys,
  };
  const fetch = async (): Promise<Credentials> =>
    takeStep(context, {
      goal: `assume the role ${role.roleArn}`,
      action: "sts:AssumeRole",
      target,
      Client: STS,
      credentials: await callerCredentials(),
      send: (sts, options) => sts.assumeRole(request, options).then(credentialsIn),
      hint: (error) =>
        commonHint(error) ??
        "Check that the role exists, that its trust policy admits the caller (with the external ID, if it asks for " +
          "one), and that the caller is allowed `sts:AssumeRole`.",
    });
  return { needs: [...caller.needs, target], account: accountOf(role), fetch };
}

export function assumeRoleWithWebIdentity(context: Context, role: WebIdentityRole, region: string): Source {
  const target: Target = ["sts", region];
  async function fetch(): Promise<Credentials> {
    // The file is read anew each time, since whoever issued the token replaces it before it expires.
    const token = role.webIdentityToken ?? (await readToken(context, role));
    const request = { ...requestFor(role), WebIdentityToken: token };
    return takeStep(context, {
      goal: `assume the role ${role.roleArn} with a web identity token`,
      action: "sts:AssumeRoleWithWebIdentity",
      target,
      Client: STS,
      tokens: [token],
      send: (sts, options) => sts.assumeRoleWithWebIdentity(request, options).then(credentialsIn),
      hint: (error) =>
        error.code === "ExpiredTokenException"
          ? "Get a new token from the identity provider. A token file is read again at each renewal."
          : (commonHint(error) ??
            "Check that the role's trust policy admits the token's issuer, audience and subject."),
    });
  }
  return { needs: [target], account: accountOf(role), fetch };
}

export function askIdentity(
  context: Context,
  credentials: Credentials,
  region: string,
): Promise<{ account: string; caller?: string }> {
  return takeStep(context, {
    goal: "check the credentials",
    action: "sts:GetCallerIdentity",
    target: ["sts", region],
    Client: STS,
    credentials,
    async send(sts, options) {
      const { Account, Arn } = await sts.getCallerIdentity({}, options);
      return { account: Account ?? incomplete(), caller: Arn };
    },
    hint: (error) => commonHint(error) ?? "Check the credentials and the region, then run the command again.",
  });
}

function requestFor(role: Role): AssumeRoleRequest {
  return {
    RoleArn: role.roleArn,
    RoleSessionName: role.sessionName ?? `pulumi-aws-converge-${Date.now()}`,
    DurationSeconds: role.durationSeconds,
    Policy: role.policy,
    PolicyArns: role.policyArns?.map((arn) => ({ arn })),
  };
}

function credentialsIn({ Credentials: given }: Pick<AssumeRoleCommandOutput, "Credentials">): Credentials {
  return {
    accessKeyId: given?.AccessKeyId ?? incomplete(),
    secretAccessKey: given?.SecretAccessKey ?? incomplete(),
    sessionToken: given?.SessionToken,
    expiration: given?.Expiration,
  };
}

function incomplete(): never {
  throw new Error("the reply is incomplete");
}

function accountOf({ roleArn }: Role): string | undefined {
  return /^arn:[\w-]+:iam::(\d{12}):/.exec(roleArn)?.[1];
}

async function readToken({ clock }: Context, { roleArn, webIdentityTokenFile = "" }: WebIdentityRole): Promise<string> {
  const path = expandPath(webIdentityTokenFile);
  const text = await readText(clock, path).catch((cause: unknown) => {
    throw new Failure(`Could not read the web identity token for ${roleArn} from ${path} (${reasonOf(cause)}).`, {
      hint: "Check the path, and that the pipeline writes the token before Pulumi runs.",
    });
  });
  return text.trim();
}

function commonHint({ code, text }: AwsError): string | undefined {
  if (code === "ExpiredToken") return "The credentials have expired. Replace them, then run the command again.";
  if (code === "InvalidClientTokenId" || code === "SignatureDoesNotMatch") {
    return "Check that the keys are whole and active, and that they are for the region's partition (GovCloud and China have their own).";
  }
  if (/^(InvalidIdentityToken|IDPCommunicationError)/.test(code)) {
    return "Check that the role's account has an IAM OIDC provider for the token's issuer and audience, and that the issuer is up.";
  }
  if (code === "RegionDisabledException") return "Activate STS in that region, or set `aws:stsRegion` to another.";
  if (code === "MalformedPolicyDocumentException") return "Correct the role's session `policy`.";
  if (/DurationSeconds/i.test(text))
    return "Ask for a shorter duration. A role assumed by another role lasts an hour at most.";
  return undefined;
}
