import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent, type AgentOptions } from "node:https";
import type { Clock } from "../../../reconcile/time/clock";
import { Failure } from "../../../reconcile/failure";
import { ensure } from "../../../reconcile/memo";
import type { ProviderSettings } from "../../settings";
import { env, expandPath } from "../config/environment";
import { proxyFor } from "./proxy";
import type { Profile } from "../config/shared-files";
import { readText, reasonOf } from "../config/text-file";

/** One provider's connections: kept alive, through its proxy, and trusting its CA bundle. */
export class Network {
  private readonly agents = new Map<string, HttpAgent>();

  private constructor(
    private readonly settings: ProviderSettings,
    private readonly options: AgentOptions,
  ) {}

  static async open(settings: ProviderSettings, { values }: Profile, clock: Clock): Promise<Network> {
    const bundle = settings.customCaBundle ?? env("AWS_CA_BUNDLE") ?? values.ca_bundle;
    const ca = bundle && (await readBundle(clock, expandPath(bundle)));
    // Sockets are not capped: the rate limiters already bound the calls, and a queue here would eat their deadlines.
    return new Network(settings, { keepAlive: true, ca, rejectUnauthorized: !settings.insecure });
  }

  agentFor(url: URL): HttpAgent {
    return ensure(this.agents, url.origin, () => {
      const isSecure = url.protocol === "https:";
      const proxy = proxyFor(url, this.settings);
      if (!proxy) return isSecure ? new HttpsAgent(this.options) : new HttpAgent({ keepAlive: true });
      // eslint-disable-next-line @typescript-eslint/no-require-imports -- most stacks have no proxy.
      const { proxyAgent } = require("./proxy-agents") as typeof import("./proxy-agents");
      return proxyAgent(proxy, isSecure, this.options);
    });
  }
}

async function readBundle(clock: Clock, path: string): Promise<string> {
  const hint = "Point `aws:customCaBundle`, AWS_CA_BUNDLE or the profile's `ca_bundle` at a PEM file.";
  const text = await readText(clock, path).catch((cause: unknown) => {
    throw new Failure(`The CA bundle ${path} cannot be read (${reasonOf(cause)}).`, { hint, cause });
  });
  if (!text.includes("CERTIFICATE-----")) throw new Failure(`The CA bundle ${path} holds no certificate.`, { hint });
  return text;
}
