import type { STS } from "@aws-sdk/client-sts";
import { Deadline } from "../../reconcile/time/deadline";
import { MINUTE, SECOND } from "../../reconcile/time/duration";
import { Failure } from "../../reconcile/failure";
import type { Reporter } from "../../reconcile/context";
import { retry } from "../../reconcile/time/retry";
import { AwsError } from "../errors";
import { newSdkClient } from "../sdk-client";
import { clientConfig, type Context } from "./context";
import { secretsIn, type Credentials } from "./credentials";
import { howToOverride, type Target } from "./network/endpoints";

/** One call to AWS while signing in. */
export interface Step {
  /** Reads after "Could not": `assume the role arn:...`. */
  goal: string;
  /** Such as `sts:AssumeRole`. */
  action: string;
  target: Target;
  credentials?: Credentials;
  /** The tokens that the call carries, to be kept out of its error. */
  tokens?: (string | undefined)[];
  /** What to do when AWS refuses. */
  hint(error: AwsError): string;
}

interface ClientStep<Client, Output> extends Step {
  Client: new (config: object) => Client;
  send(client: Client, options: { abortSignal: AbortSignal }): Promise<Output>;
}

/** What every SDK client has. */
type SdkClient = { middlewareStack: { add: STS["middlewareStack"]["add"] } };

/** A sign-in serves many resources, so it has a deadline of its own and no resource's status line. */
const TIME = { step: 2 * MINUTE, attempt: 15 * SECOND };
const ATTEMPTS = { unreachable: 4, transient: 8 };
const SILENT: Reporter = { warn: () => undefined, info: () => undefined, status: () => undefined };

/** Makes the call with a client of its own, and takes AWS's time from the reply. */
export function takeStep<Client, Output>(context: Context, step: ClientStep<Client, Output>): Promise<Output> {
  const { credentials, target } = step;
  const client = newSdkClient(step.Client, clientConfig(context, target, credentials && (() => credentials)));
  (client as SdkClient).middlewareStack.add(
    (next) => async (request) => {
      const result = await next(request);
      context.calendar.synchronize((result.response as { headers: { date?: string } }).headers.date);
      return result;
    },
    { step: "deserialize" },
  );
  return runStep(context, step, (abortSignal) => step.send(client, { abortSignal }));
}

/** Retries the call where that can help. A failure names the step, the host and the fix; its cause is the `AwsError`. */
export async function runStep<Output>(
  context: Context,
  step: Step,
  send: (signal: AbortSignal) => Promise<Output>,
): Promise<Output> {
  const { credentials, target } = step;
  const secrets = [...(credentials ? secretsIn(credentials) : []), ...(step.tokens ?? [])];
  const attempt = (signal: AbortSignal): Promise<Output> =>
    send(signal).catch((cause: unknown) => {
      throw new AwsError(step.action, cause, secrets);
    });

  try {
    return await persist(context, attempt, (error) => attemptsAfter(error as AwsError, context.maxAttempts));
  } catch (error) {
    const cause = error as AwsError;
    const { host } = context.endpoints.url(target);
    throw new Failure(`Could not ${step.goal} at ${host}.\n${cause.message}`, { hint: hintFor(cause, step), cause });
  }
}

/** Tries as often as `attemptsAfter` allows for the latest error, within a step's deadline. Ends with that error. */
export function persist<T>(
  { clock }: Context,
  attempt: (signal: AbortSignal) => Promise<T>,
  attemptsAfter: (error: Error) => number,
): Promise<T> {
  return retry(
    { deadline: new Deadline(clock, TIME.step), report: SILENT },
    () => clock.within(TIME.attempt, attempt),
    (error, attempts) =>
      attempts < attemptsAfter(error as Error) ? { waitingFor: "signing in", giveUp: () => error as Error } : undefined,
  );
}

/** The SDK's credential providers take no signal, and their own timeouts do not cover a reply that stalls half way. */
export function until<T>(signal: AbortSignal, provider: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(new Error("The connection hung and was given up")));
    provider().then(resolve, reject);
  });
}

function attemptsAfter({ kind }: AwsError, maxAttempts: number): number {
  if (kind === "throttled") return Infinity;
  if (kind === "transient") return ATTEMPTS.transient;
  if (kind === "unreachable") return Math.min(maxAttempts, ATTEMPTS.unreachable);
  return kind === "no answer" ? maxAttempts : 1;
}

function hintFor(error: AwsError, step: Step): string {
  const { kind, code } = error;
  if (kind === "throttled") return "Wait a little, then run the command again.";
  if (kind === "transient") return error.hint ?? step.hint(error);
  if (kind === "refused" && !code.startsWith("HTTP ")) return step.hint(error);
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    return "If a proxy inspects TLS, give its CA certificate in `aws:customCaBundle` or AWS_CA_BUNDLE.";
  }
  return `Check the network and the proxy, then run the command again. To use another host, set ${howToOverride(step.target[0])}.`;
}
