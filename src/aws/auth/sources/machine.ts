import { SECOND } from "../../../reconcile/time/duration";
import { Failure } from "../../../reconcile/failure";
import type { Context } from "../context";
import type { Credentials, Source } from "../credentials";
import { env, isTrue } from "../config/environment";
import { UNMAPPED } from "../hints";
import { persist, until } from "../step";

/* Credentials that the container or the EC2 instance hands to whatever runs on it. */
/* eslint-disable @typescript-eslint/no-require-imports -- each provider is loaded only where it is used. */

/** Their retries and console warnings are off. */
const OPTIONS = { maxRetries: 0, timeout: 2 * SECOND, logger: { debug() {}, info() {}, warn() {}, error() {} } };

export function isInContainer(): boolean {
  return env("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI") !== undefined;
}

export function container(context: Context): Source {
  const { fromHttp } =
    require("@aws-sdk/credential-provider-http") as typeof import("@aws-sdk/credential-provider-http");
  const full = env("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") ? undefined : env("AWS_CONTAINER_CREDENTIALS_FULL_URI");
  const host = full && URL.canParse(full) ? new URL(full).host : "the container's agent";
  const attemptsAfter = ({ message }: Error): number =>
    /status: 4(?!29)|URL|ENOENT|No HTTP credential/.test(message) ? 1 : Math.min(context.maxAttempts, 6);

  // A new provider each time, since one that is kept would answer from a cache of its own.
  const fetch = (): Promise<Credentials> =>
    persist(context, (signal) => until(signal, fromHttp(OPTIONS)), attemptsAfter).catch((cause: Error) => {
      throw new Failure(`Could not get the container's credentials from ${host}.\n${wordsOf(cause)}`, {
        hint: "Check that the task or pod has a role, and the AWS_CONTAINER_* variables.",
      });
    });
  return { needs: [], fetch };
}

/** The last place to look, so its failure says that there are no credentials at all. */
export function instanceMetadata(context: Context): Source {
  const { settings, profile, files } = context;
  const nothing = (why: string): Failure =>
    new Failure(
      `No credentials were found in the settings, the environment, profile "${profile.name}" or ${why}\nFiles: ${files}.`,
      {
        hint: "Set `aws:profile` or AWS_PROFILE, or provide credentials as you would for @pulumi/aws. " + UNMAPPED,
      },
    );

  if (settings.skipMetadataApiCheck ?? isTrue(env("AWS_EC2_METADATA_DISABLED"))) {
    throw nothing("a container. Instance metadata is turned off.");
  }
  const { ec2MetadataServiceEndpoint: endpoint } = settings;
  if (endpoint && endpoint !== env("AWS_EC2_METADATA_SERVICE_ENDPOINT")) {
    throw new Failure("`aws:ec2MetadataServiceEndpoint` is set, which the AWS SDK for JavaScript cannot be given.", {
      hint: "Set AWS_EC2_METADATA_SERVICE_ENDPOINT to the same URL.",
    });
  }

  const imds = require("@smithy/credential-provider-imds") as typeof import("@smithy/credential-provider-imds");
  const ask = <T>(question: () => Promise<T>): Promise<T> =>
    persist(
      context,
      (signal) => until(signal, question),
      () => Math.min(context.maxAttempts, 3),
    );
  const fetch = (): Promise<Credentials> =>
    ask(() => imds.fromInstanceMetadata(OPTIONS)()).catch((cause: Error) => {
      throw nothing(`instance metadata (${wordsOf(cause)}).`);
    });

  async function readRegion(): Promise<string> {
    const request = { ...(await imds.getInstanceMetadataEndpoint()), timeout: OPTIONS.timeout };
    const ttl = { "x-aws-ec2-metadata-token-ttl-seconds": "60" };
    // A container on an instance may be one hop too far to get a token. Version 1 of the service needs none.
    const headers = await imds.httpRequest({ ...request, method: "PUT", path: "/latest/api/token", headers: ttl }).then(
      (token) => ({ "x-aws-ec2-metadata-token": String(token) }),
      (error: unknown) => (isTrue(env("AWS_EC2_METADATA_V1_DISABLED")) ? Promise.reject(error) : {}),
    );
    return String(await imds.httpRequest({ ...request, path: "/latest/meta-data/placement/region", headers })).trim();
  }
  return { needs: [], fetch, region: () => ask(readRegion) };
}

/** A parser's message quotes its input, which here holds keys. */
function wordsOf({ name, message }: Error): string {
  return name === "SyntaxError" ? "The reply is not JSON" : message;
}
