import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { AutoScaling } from "./around-ecs/auto-scaling.js";
import { Ecr } from "./around-ecs/ecr.js";
import { Elbv2 } from "./around-ecs/elbv2.js";
import { Logs } from "./around-ecs/logs.js";
import { SecretsManager } from "./around-ecs/secrets-manager.js";
import { Ssm } from "./around-ecs/ssm.js";
import type { Call } from "./call.js";
import { type Clock, realClock } from "./clock.js";
import { dispatch, type Outcome } from "./dispatch.js";
import { Ecs } from "./ecs/ecs.js";
import type { EcsReadings } from "./ecs/readings.js";
import { Faults } from "./faults.js";
import { type HttpRequest, type HttpResponse, readRequest } from "./http.js";
import type { Directory } from "./identity-center/directory.js";
import { IdentityCenter } from "./identity-center/identity-center.js";
import type { Organization } from "./identity-center/organization.js";
import type { Readings } from "./identity-center/readings.js";
import { Iam } from "./iam.js";
import { type Credentials, Keys } from "./keys.js";
import { Quotas } from "./quotas.js";
import type { Environment, Service } from "./service.js";
import { Logins } from "./sign-in/logins.js";
import { Machine } from "./sign-in/machine.js";
import { Oidc } from "./sign-in/oidc.js";
import { Portal } from "./sign-in/portal.js";
import { Sts } from "./sign-in/sts.js";

const homeRegions = { aws: "us-east-1", "aws-us-gov": "us-gov-west-1", "aws-cn": "cn-north-1" };
const HANG_MS = 24 * 3_600_000;

export interface SimulatorOptions {
  clock?: Clock;
  /** The round trip of every call. The call takes effect halfway. @default 0 */
  latencyMs?: number;
  /** Whether limits on rate and concurrency are enforced. @default false */
  quotas?: boolean;
  /** @default "aws" */
  partition?: keyof typeof homeRegions;
  /** Where the Identity Center instance lives. Defaults to the partition's first region. */
  region?: string;
  /** Identity Center's undocumented behaviour, over `kindReadings`. */
  readings?: Partial<Readings>;
  /** The same for ECS, over `kindEcsReadings`. */
  ecsReadings?: Partial<EcsReadings>;
}

/** A fake AWS on the loopback interface. One URL serves every service. */
export class Simulator implements Environment {
  readonly clock: Clock;
  readonly partition: string;
  readonly region: string;
  readonly keys: Keys;
  readonly quotas: Quotas;
  readonly faults = new Faults();
  readonly calls: Call[] = [];
  readonly services: Service[] = [];
  latencyMs: number;
  /** Runs as soon as a call has had its effect. */
  afterCall?: (call: Call) => void;

  readonly identityCenter: IdentityCenter;
  readonly organization: Organization;
  readonly directory: Directory;
  readonly ecs: Ecs;
  readonly autoScaling: AutoScaling;
  readonly ecr: Ecr;
  readonly logs: Logs;
  readonly secrets: SecretsManager;
  readonly parameters: Ssm;
  readonly sts: Sts;
  readonly logins: Logins;
  readonly portal: Portal;
  readonly machine: Machine;

  private readonly server = createServer({ keepAliveTimeout: 0 }, (request, response) => this.serve(request, response));
  private readonly bugs: unknown[] = [];

  /** Opens no port, so it can be reached only through `answer`. */
  constructor(options: SimulatorOptions = {}) {
    this.clock = options.clock ?? realClock;
    this.latencyMs = options.latencyMs ?? 0;
    this.partition = options.partition ?? "aws";
    this.region = options.region ?? homeRegions[options.partition ?? "aws"];
    this.keys = new Keys(this.partition);
    this.quotas = new Quotas(this.clock, options.quotas ?? false);

    this.identityCenter = new IdentityCenter(this, this.region, options.readings);
    this.organization = this.identityCenter.organization;
    this.directory = this.identityCenter.directory;
    this.services.push(...this.identityCenter.services);
    this.sts = this.register(new Sts(this));
    this.logins = new Logins(this.clock);
    this.portal = this.register(new Portal(this, this.logins));
    this.register(new Oidc(this.logins));
    this.machine = this.register(new Machine(this));
    this.ecs = new Ecs(this, options.ecsReadings);
    this.register(this.ecs.api);
    this.autoScaling = this.register(new AutoScaling());
    this.ecr = this.register(new Ecr(this.region));
    this.logs = this.register(new Logs(this.ecs));
    this.secrets = this.register(new SecretsManager(this));
    this.parameters = this.register(new Ssm(this));
    this.register(new Elbv2(this.ecs));
    this.register(new Iam(this.organization));
  }

  static async start(options: SimulatorOptions = {}): Promise<Simulator> {
    const simulator = new Simulator(options);
    await once(simulator.server.listen(0, "127.0.0.1"), "listening");
    return simulator;
  }

  /** Throws if the simulator itself failed on a call, since the client may have retried that away unseen. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
    if (this.bugs.length > 0) throw this.bugs[0];
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** What an SDK client needs to call the simulator as the management account, with the SDK's retries off. */
  get clientConfig(): { endpoint: string; region: string; credentials: Credentials; maxAttempts: number } {
    return { endpoint: this.url, region: this.region, credentials: { ...this.keys.default }, maxAttempts: 1 };
  }

  callsTo(...operations: string[]): Call[] {
    return this.calls.filter((call) => operations.includes(call.operation));
  }

  /** Every attempt to write, refused ones included. */
  writes(): Call[] {
    return this.calls.filter((call) => call.write);
  }

  clearCalls(): void {
    this.calls.length = 0;
  }

  register<S extends Service>(service: S): S {
    this.services.push(service);
    return service;
  }

  /** Answers one request. Another server, such as a proxy that ends TLS, may hand its requests here. */
  serve(message: IncomingMessage, response: ServerResponse): void {
    const hungUp = new AbortController();
    response.once("close", () => response.writableFinished || hungUp.abort());
    readRequest(message)
      .then((request) => this.answer(request, hungUp.signal))
      .then((reply) => (reply ? response.writeHead(reply.status, reply.headers).end(reply.body) : response.destroy()))
      .catch((error: Error) => hungUp.signal.aborted || !message.complete || this.bugs.push(error));
  }

  /** The reply to a request, or `undefined` if the connection is to drop. Rejects only once the caller has hung up. */
  async answer(request: HttpRequest, hungUp: AbortSignal): Promise<HttpResponse | undefined> {
    // A request that has been sent takes effect even if its caller has gone.
    if (this.latencyMs > 0) await this.clock.sleep(this.latencyMs / 2);
    const outcome = this.outcomeOf(request);
    this.afterCall?.(this.calls.at(-1)!);
    if (this.latencyMs > 0) await this.clock.sleep(this.latencyMs / 2, hungUp);

    if (outcome === "hang") await this.clock.sleep(HANG_MS, hungUp);
    return typeof outcome === "string" ? undefined : outcome;
  }

  private outcomeOf(request: HttpRequest): Outcome {
    try {
      return dispatch(this, request);
    } catch (error) {
      this.bugs.push(error);
      const body = JSON.stringify({ __type: "SimulatorBug", message: (error as Error).stack });
      return { status: 400, headers: {}, body };
    }
  }
}
