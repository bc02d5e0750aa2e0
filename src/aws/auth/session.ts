import type { Clock } from "../../reconcile/time/clock";
import { Failure } from "../../reconcile/failure";
import type { Service } from "../services";
import type { ProviderSettings } from "../settings";
import { guardAccount } from "./account-guard";
import { Calendar } from "./calendar";
import { clientConfig, type Context } from "./context";
import { renewing, type Credentials } from "./credentials";
import { Endpoints, type Target } from "./network/endpoints";
import { env } from "./config/environment";
import { Network } from "./network/network";
import { chooseCredentials, instanceRegion, stsRegion } from "./precedence";
import { SharedFiles } from "./config/shared-files";
import { askIdentity, assumeRole } from "./sources/sts";

/** One provider's credentials, account and hosts. */
export interface Session {
  /** The provider's own region, if it has one. */
  readonly region: string | undefined;
  /** Whose account it is; `undefined` if the settings forbid asking and do not tell. */
  readonly account: string | undefined;
  /** The ARN that it is signed in as, if STS was asked. */
  readonly caller?: string;
  /** How often a call is tried when it gets no answer. */
  readonly maxAttempts: number;
  /** Renews the credentials if they are due. Await it before each call: clients sign with what it last gave. */
  credentials(): Promise<Credentials>;
  /** What an SDK client is constructed with. Throws a `Failure` if the service cannot be reached as the settings ask. */
  clientConfig(service: Service, region: string): Record<string, unknown>;
  /** The same hosts, as a role that these credentials assume when it first needs to. */
  assume(roleArn: string): Session;
}

/** What the resource that signs in first is about to do. */
export interface Purpose {
  /** Serves when the provider has no region. */
  region?: string;
  /** If overrides are missing, this service's is named with them. */
  service?: Service;
}

const DEFAULT_ATTEMPTS = 25;

/** Signs in, and checks that the account is allowed. */
export async function openSession(settings: ProviderSettings, purpose: Purpose, clock: Clock): Promise<Session> {
  const files = await SharedFiles.load(settings, clock);
  const profile = files.chosenProfile(settings);
  const base = {
    settings,
    clock,
    calendar: new Calendar(clock),
    files,
    profile,
    endpoints: new Endpoints(settings, files, profile),
    network: await Network.open(settings, profile, clock),
    maxAttempts: settings.maxRetries ?? DEFAULT_ATTEMPTS,
  };
  const region =
    settings.region ?? env("AWS_REGION", "AWS_DEFAULT_REGION") ?? profile.values.region ?? (await instanceRegion(base));
  const context: Context = { ...base, region: region ?? purpose.region ?? noRegion() };

  const choice = chooseCredentials(context);
  function explain(error: unknown): never {
    const { message, hint } = Failure.from(error);
    const hints = [hint, choice.hint].filter(Boolean).join(" ") || undefined;
    throw new Failure(`Signing in with ${choice.origin} failed.\n${message}`, {
      hint: hints,
      isFatal: true,
      cause: error,
    });
  }

  try {
    const source = choice.source();
    const asks = !(settings.skipCredentialsValidation && settings.skipRequestingAccountId);
    const needs: Target[] = asks ? [...source.needs, ["sts", stsRegion(context)]] : source.needs;
    context.endpoints.require(needs, purpose.service ? [[purpose.service, purpose.region ?? context.region]] : []);

    const current = renewing(context.calendar, source);
    const first = await current();
    const { account, caller } = asks
      ? await askIdentity(context, first, stsRegion(context))
      : { account: source.account };
    guardAccount(settings, account);
    return sessionOf(context, { region, account, caller }, () => current().catch(explain), first);
  } catch (error) {
    explain(error);
  }
}

function sessionOf(
  context: Context,
  { region, account, caller }: Pick<Session, "region" | "account" | "caller">,
  current: () => Promise<Credentials>,
  latest?: Credentials,
): Session {
  return {
    region,
    account,
    caller,
    maxAttempts: context.maxAttempts,
    credentials: async () => (latest = await current()),
    clientConfig: (service, where) => clientConfig(context, [service, where], () => latest!),
    assume(roleArn) {
      const source = assumeRole(context, { needs: [], fetch: current }, { roleArn }, stsRegion(context));
      return sessionOf(context, { region, account: source.account }, renewing(context.calendar, source));
    },
  };
}

export function noRegion(): never {
  throw new Failure("No AWS region is set.", {
    hint: "Set `aws:region` (or the provider's `region`), AWS_REGION, or `region` in the profile.",
  });
}
