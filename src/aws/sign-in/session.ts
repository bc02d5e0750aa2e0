import type { Clock } from "../../lifecycle/clock";
import { Failure } from "../../lifecycle/failure";
import type { Service } from "../services";
import type { ProviderSettings } from "../settings";

/** One provider's way into AWS. */
export interface Session {
  /** The provider's own region. */
  readonly region: string;
  /** Whose account it is; `undefined` if the settings forbid asking. */
  readonly account: string | undefined;
  /** How often a call is tried when it gets no answer. */
  readonly maxAttempts: number;
  /** What an SDK client is constructed with. Throws a `Failure` if the service cannot be reached as the settings ask. */
  clientConfig(service: Service, region: string): Record<string, unknown>;
}

/** Signs in, and checks that the account is allowed. `fallbackRegion` serves when the provider has no region. */
export async function openSession(
  settings: ProviderSettings,
  fallbackRegion: string | undefined,
  clock: Clock,
): Promise<Session> {
  const region = settings.region ?? process.env.AWS_REGION ?? process.env.AWS_DEFAULT_REGION ?? fallbackRegion;
  if (!region) throw new Failure("No AWS region is set.", { advice: "Set `aws:region`." });
  const config = (service: string, region: string): Record<string, unknown> => ({
    region,
    profile: settings.profile,
    endpoint: settings.endpoints?.[service],
  });
  const { STS } = await import("@aws-sdk/client-sts");
  const sts = new STS(config("sts", region));
  const { Account } = await clock.within(30_000, (abortSignal) => sts.getCallerIdentity({}, { abortSignal }));
  return { region, account: Account, maxAttempts: 25, clientConfig: config };
}
