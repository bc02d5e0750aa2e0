import * as pulumi from "@pulumi/pulumi";
import { STORED } from "../../../aws/auth/hints";
import { Failure } from "../../../reconcile/failure";
import { systemClock } from "../../../reconcile/time/clock";
import { currentRun, isMocked } from "../../engine-internals/sdk";
import { awsProviderOf } from "../../program/aws-provider";
import type { ImageReader } from "../../program/image-reader";
import type { ResourceOptions } from "../../program/resource";

/** Which image to read. */
export interface DeployedImageArgs {
  /**
   * The cluster's name or ARN.
   * @default the one in the service's ARN, else "default"
   */
  cluster?: pulumi.Input<string | undefined>;
  /** The service's name or ARN. It cannot be an output of the service, which depends on the image. */
  service: pulumi.Input<string>;
  /** The container's name in the task definition. */
  container: pulumi.Input<string>;
  /** The image while there is no such service, or none of its deployments has worked. Without it, that is an error. */
  fallback?: pulumi.Input<string | undefined>;
  /** @default the provider's region */
  region?: pulumi.Input<string | undefined>;
}

/** They choose the `aws` provider, as for a resource. */
export type DeployedImageOptions = Pick<ResourceOptions, "parent" | "provider" | "providers">;

/** What a unit test's `call` mock is asked for. It answers with `{ image }`. */
const TOKEN = "aws-converge:ecs:deployedImage";

const readers = new WeakMap<object, ImageReader>();

/**
 * The image that a service's container has in its last deployment that worked, read afresh in each preview and `up`.
 * Put it into the task definition where CI deploys the images, so that a change of anything else keeps CI's release.
 * During a deployment it gives that one's image, with a warning, unless its tasks are failing.
 *
 * @param name Names the look-up in messages.
 * @example
 * const image = ecs.deployedImage("web", { cluster, service: "web", container: "app", fallback: "app:initial" });
 */
export function deployedImage(
  name: string,
  args: DeployedImageArgs,
  opts: DeployedImageOptions = {},
): pulumi.Output<string> {
  const given = pulumi.output(args);
  // Secret keys must not make the image, and so the whole task definition, a secret.
  const signIn = pulumi.unsecret(pulumi.output(awsProviderOf(name, opts).signIn));
  return pulumi.all([given, signIn]).apply(async ([known, settings]): Promise<string> => {
    if (isMocked()) return (await pulumi.runtime.invoke(TOKEN, known, { async: true }))?.image ?? known.fallback;
    const hide = await hidingSecrets(args, known);
    const warn = (text: string): void => void pulumi.log.warn(`Image "${name}": ${hide(text)}`, opts.parent);
    try {
      return await readerOfRun().read(known, settings, warn);
    } catch (error) {
      const { message: cause, hint = "" } = Failure.from(error);
      const message = `Could not read the deployed image "${name}".\n${hide(`${cause}\n${hint.replace(STORED, "")}`.trim())}`;
      // The SDK prints the stack of an error that comes after the program's last line.
      throw Object.assign(new pulumi.RunError(message), { stack: message });
    }
  });
}

function readerOfRun(): ImageReader {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Other programs must not pay for the AWS SDK.
  const { ImageReader } = require("../../program/image-reader") as typeof import("../../program/image-reader");
  const run = currentRun();
  if (!readers.has(run)) readers.set(run, new ImageReader(systemClock));
  return readers.get(run)!;
}

/** Messages name the cluster, the service and the container, by the end of an ARN. */
async function hidingSecrets(
  args: DeployedImageArgs,
  known: Record<string, unknown>,
): Promise<(text: string) => string> {
  const secrets: string[] = [];
  for (const [key, value] of Object.entries(args)) {
    if (known[key] && (await pulumi.isSecret(pulumi.output(value)))) secrets.push(...String(known[key]).split("/"));
  }
  return (text) => secrets.filter(Boolean).reduce((all, secret) => all.replaceAll(secret, "[secret]"), text);
}
