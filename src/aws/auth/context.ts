import type { Clock } from "../../reconcile/time/clock";
import type { ProviderSettings } from "../settings";
import type { Calendar } from "./calendar";
import type { Credentials } from "./credentials";
import type { Endpoints, Target } from "./network/endpoints";
import { servingRegion } from "./network/hosts";
import type { Network } from "./network/network";
import type { Profile, SharedFiles } from "./config/shared-files";

/** What every step of one provider's sign-in works with. */
export interface Context {
  readonly settings: ProviderSettings;
  readonly clock: Clock;
  readonly calendar: Calendar;
  readonly files: SharedFiles;
  readonly profile: Profile;
  readonly region: string;
  readonly endpoints: Endpoints;
  readonly network: Network;
  readonly maxAttempts: number;
}

/** Settles everything that the SDK would otherwise look up by rules of its own. Unsigned calls need no credentials. */
export function clientConfig(
  { calendar, endpoints, network }: Context,
  target: Target,
  credentials?: () => Credentials,
): Record<string, unknown> {
  const url = endpoints.url(target);
  const agent = network.agentFor(url);
  return {
    region: servingRegion(...target),
    endpoint: url.href,
    // Both have had their say in the URL, and the SDK refuses them beside one.
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
    systemClockOffset: calendar.skew,
    defaultsMode: "standard",
    requestHandler: { httpAgent: agent, httpsAgent: agent },
    // `memoized` keeps the SDK from caching them by a clock of its own. It also writes to them, hence the copy.
    credentials: credentials && Object.assign(async () => ({ ...credentials() }), { memoized: true }),
  };
}
