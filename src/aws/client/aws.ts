import { Deadline } from "../../reconcile/time/deadline";
import { SECOND } from "../../reconcile/time/duration";
import { Failure, TimeoutError } from "../../reconcile/failure";
import type { OperationContext, Reporter } from "../../reconcile/context";
import { retry, type RetryPolicy } from "../../reconcile/time/retry";
import type { Connection } from "./cloud";
import { perIdentity } from "./shared";
import { AwsError, required } from "../errors";
import { SERVICES, type Input, type OperationOf, type Output, type Service } from "../services";
import { secretsIn, type Credentials } from "../auth/credentials";

export interface CallOptions<Out> {
  /** Waits out refusals that pass. It is asked first; throttling, conflicts and lost replies are retried in any case. */
  waitOut?(error: AwsError): RetryPolicy | undefined | Promise<RetryPolicy | undefined>;
  /**
   * For a write that is not safe to send twice. Runs before each new attempt once an earlier one got no clear answer:
   * look whether that one took effect, and if so return the result that it would have had.
   */
  recover?(): Promise<Omit<Out, "$metadata"> | undefined>;
}

/** A list as AWS gave it. */
export type Listing<Item> = Item[] & {
  /** A page came without its list. That may be how AWS says "none", but is no reason to revoke or forget anything. */
  mayBeIncomplete?: true;
};

/** Time in the queue for a quota does not count towards a deadline, so a list has bounds of its own. */
const MOST_PAGES = { inAll: 10_000, emptyInARow: 200 };
/** An attempt gets a third of the time that is left, within these bounds, so that a hung connection leaves time for more. */
const ATTEMPT = { shortest: 3 * SECOND, longest: 30 * SECOND };
/** A host that has never answered, or a refusal that should pass at once, soon points to a wrong setting. */
const FEW_ATTEMPTS = 6;
/** The services whose host has answered in this command. */
const reachedOf = perIdentity(() => new Set<Service>());

/** What AWS said of credentials that have expired. Nothing more is sent with them. */
const EXPIRED = new WeakMap<Credentials, AwsError>();

/** Calls AWS for one operation: within its deadline and the account's quotas, and trying again where that can help. */
export class Aws implements OperationContext {
  readonly deadline: Deadline;
  readonly report: Reporter;

  constructor(
    readonly connection: Connection,
    { deadline, report }: OperationContext,
    private readonly manner: { beforeCall?: () => void; mayUseCache?: boolean } = {},
  ) {
    this.deadline = deadline;
    this.report = report;
  }

  /** Whether a cache has to read anew for this caller. */
  get fresh(): boolean {
    return !this.manner.mayUseCache;
  }

  /** The same, content with what the command has read before. */
  cached(mayUseCache = true): Aws {
    return new Aws(this.connection, this, { ...this.manner, mayUseCache });
  }

  /** The same, giving up after `ms`. For look-ups that the operation can do without. */
  withTimeout(ms: number): Aws {
    const deadline = new Deadline(this.deadline.clock, ms);
    return new Aws(this.connection, { deadline, report: this.report }, this.manner);
  }

  /** The same, with a hook that may throw to stop a call. */
  beforeEachCall(beforeCall: () => void): Aws {
    return new Aws(this.connection, this, { ...this.manner, beforeCall });
  }

  /** The same, leaving the status line to someone else. */
  withoutStatus(): Aws {
    const { deadline, report } = this;
    const quiet: Reporter = { warn: (text) => report.warn(text), info: (text) => report.info(text), status: () => {} };
    return new Aws(this.connection, { deadline, report: quiet }, this.manner);
  }

  /** Throws an `AwsError` when AWS refuses, and a `TimeoutError` when a passing fault outlasts the deadline. */
  read<S extends Service, const O extends OperationOf<S>>(
    service: S,
    name: O,
    input: Input<S, O>,
    options: Pick<CallOptions<never>, "waitOut"> = {},
  ): Promise<Output<S, O>> {
    return this.call(service, name, input, options, false);
  }

  /** Like `read`, and its failure says whether the write may have landed. */
  write<S extends Service, const O extends OperationOf<S>>(
    service: S,
    name: O,
    input: Input<S, O>,
    options: CallOptions<Output<S, O>> = {},
  ): Promise<Output<S, O>> {
    return this.call(service, name, input, options, true);
  }

  /**
   * Reads a list to its last page. A page can be empty and still lead to another. One that lacks the list is a failed
   * read, unless `mayOmit` says that nobody knows whether AWS leaves an empty one out.
   */
  async list<S extends Service, const O extends OperationOf<S>, Item>(
    service: S,
    name: O,
    input: Input<S, O>,
    itemsOf: (page: Output<S, O>) => Item[] | undefined,
    { mayOmit = false } = {},
  ): Promise<Listing<Item>> {
    const { pageToken } = SERVICES[service];
    const items: Listing<Item> = [];
    const tokens = new Set<unknown>();
    for (let token: unknown, empty = 0; ; tokens.add(token)) {
      const page = await this.read(service, name, { ...(input as object), [pageToken]: token } as Input<S, O>);
      const found = mayOmit ? itemsOf(page) : required(itemsOf(page), name, "list");
      if (found) items.push(...found);
      else items.mayBeIncomplete = true;
      token = (page as Record<string, unknown>)[pageToken];
      if (!token) return items;
      empty = found?.length ? 0 : empty + 1;
      if (tokens.has(token) || tokens.size >= MOST_PAGES.inAll || empty >= MOST_PAGES.emptyInARow) {
        throw new Failure(`AWS's answers to ${name} lead to no last page. ${tokens.size + 1} were read.`);
      }
      if (this.deadline.expired) throw new TimeoutError(this.deadline, `still reading the pages of ${name}.`);
    }
  }

  private call<Out>(
    service: Service,
    name: string,
    input: unknown,
    options: CallOptions<Out>,
    isWrite: boolean,
  ): Promise<Out> {
    let mayHaveLanded = false;
    let unanswered = 0;

    const attempt = async (number: number): Promise<Out> => {
      try {
        const recovered = mayHaveLanded ? await options.recover?.() : undefined;
        return (recovered ?? (await this.send(service, name, input, number))) as Out;
      } catch (error) {
        mayHaveLanded ||= isWrite && error instanceof AwsError && error.kind === "no answer";
        if (error instanceof Failure) error.mayHaveLanded = mayHaveLanded;
        throw error;
      }
    };

    return retry(this, attempt, async (error, attempts) => {
      if (!(error instanceof AwsError)) return undefined;
      const policy = await options.waitOut?.(error);
      if (policy || error.kind === "refused") return policy ?? conflictPolicy(error, attempts);
      if (error.kind === "throttled") return { waitingFor: "waiting for AWS's rate limit" };
      const { maxAttempts } = this.connection.session;
      const isOutage = error.kind === "no answer" || (error.kind === "unreachable" && reachedOf(this).has(service));
      const limit = isOutage ? maxAttempts : Math.min(maxAttempts, FEW_ATTEMPTS);
      return ++unanswered < limit ? { waitingFor: `waiting for AWS to answer ${name}` } : undefined;
    });
  }

  private async send(service: Service, name: string, input: unknown, attempt: number): Promise<unknown> {
    this.manner.beforeCall?.();
    const { deadline } = this;
    const { clock } = deadline;
    const client = this.connection.client(service);
    const Command = SERVICES[service].load()[`${name}Command`] as new (input: unknown) => unknown;
    const limiter = this.connection.limiter(service, name);

    const queuedAt = clock.now();
    const answered = await limiter.take();
    // Later attempts are not excused, or endless throttling would be an endless wait.
    if (attempt === 1) deadline.excuse(queuedAt, clock.now());

    // A renewal has its own retries, so it must not run inside the attempt's time limit.
    const credentials = await this.connection.session.credentials();
    const expired = EXPIRED.get(credentials);
    if (expired) throw new Failure(expired.message, { hint: expired.hint, cause: expired });
    const timeout = Math.min(Math.max(deadline.remaining / 3, ATTEMPT.shortest), ATTEMPT.longest);
    try {
      const output = await clock.within(timeout, (abortSignal) => client.send(new Command(input), { abortSignal }));
      limiter.accepted();
      reachedOf(this).add(service);
      return output;
    } catch (cause) {
      const error = new AwsError(`${SERVICES[service].iam}:${name}`, cause, secretsIn(credentials));
      if (error.kind === "throttled") limiter.refused();
      if (error.hasExpired) EXPIRED.set(credentials, error);
      throw error;
    } finally {
      answered();
    }
  }
}

/** AWS advises retrying every conflict, but several never clear. One in unknown words gets some twenty seconds. */
function conflictPolicy({ code, text }: AwsError, attempts: number): RetryPolicy | undefined {
  if (code !== "ConflictException" || /already|ApplicationProfile/.test(text)) return undefined;
  return /conflicting operation/.test(text) || attempts < 9
    ? { waitingFor: "waiting for a conflicting operation" }
    : undefined;
}
