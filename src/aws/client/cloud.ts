import type { Clock } from "../../reconcile/time/clock";
import { ensure, Memo } from "../../reconcile/memo";
import { RateLimiter, type Rate } from "../../reconcile/time/rate-limiter";
import { newSdkClient } from "../sdk-client";
import { SERVICES, type Service } from "../services";
import type { ProviderSettings } from "../settings";
import { noRegion, openSession, type Session } from "../auth/session";
import { perAccount, type Scopes } from "./shared";

export interface SdkClient {
  send(command: unknown, options: { abortSignal: AbortSignal }): Promise<unknown>;
  destroy(): void;
}

/** One identity in one region. */
export interface Connection {
  readonly session: Session;
  readonly region: string;
  client(service: Service): SdkClient;
  limiter(service: Service, operation: string): RateLimiter;
  readonly scopes: Scopes;
  /** The same region, as a role that this identity assumes. */
  assume(roleArn: string): Connection;
}

/** By the quota, which several operations may share. */
const limitersOf = perAccount(() => new Map<Rate, RateLimiter>());

/** What all resources of a run share on their way to AWS: sessions, clients, quotas and caches. */
export class Cloud {
  private readonly sessions = new Memo();
  private readonly connections = new Map<string, Connection>();
  private readonly accounts = new Map<string, object>();
  private readonly clients: SdkClient[] = [];

  constructor(readonly clock: Clock) {}

  /** Signs in, once for each provider. `region` overrides the provider's, and `service` is about to be called. */
  async connect(settings: ProviderSettings, region: string | undefined, service?: Service): Promise<Connection> {
    const { defaultTags, ignoreTags, ...signIn } = settings;
    const identity = JSON.stringify(signIn, sortKeys);
    const session = await this.sessions.get(identity, () => openSession(signIn, { region, service }, this.clock));
    const where = region ?? session.region ?? noRegion();
    // A missing override should stop the preview, not the first write.
    if (service) session.clientConfig(service, where);
    return this.connection(session, identity, where);
  }

  /** Closes the connections that are kept alive. */
  close(): void {
    for (const client of this.clients) client.destroy();
  }

  private connection(session: Session, identity: string, where: string): Connection {
    return ensure(this.connections, `${identity} ${where}`, () => {
      const account = ensure(this.accounts, `${session.account ?? identity} ${where}`, () => ({}));
      const clients = new Map<Service, SdkClient>();
      const connection: Connection = {
        session,
        region: where,
        scopes: { identity: {}, account },
        client: (service) => ensure(clients, service, () => this.newClient(service, session, where)),
        limiter: (service, operation) => {
          const [, rate] = SERVICES[service].quotas.find(([operations]) => operations.test(operation))!;
          return ensure(limitersOf({ connection }), rate, () => new RateLimiter(this.clock, rate));
        },
        assume: (roleArn) =>
          this.connections.get(`${identity} ${roleArn} ${where}`) ??
          this.connection(session.assume(roleArn), `${identity} ${roleArn}`, where),
      };
      return connection;
    });
  }

  private newClient(service: Service, session: Session, region: string): SdkClient {
    const facts = SERVICES[service];
    const Client = facts.load()[facts.client] as new (config: object) => SdkClient;
    const client = newSdkClient(Client, session.clientConfig(service, region));
    this.clients.push(client);
    return client;
  }
}

/** The same settings arrive with their keys in one order from the program, and in another from state. */
function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
