import { Aws } from "../../aws/client/aws";
import type { Cloud } from "../../aws/client/cloud";
import { locateService, serviceLabel } from "../../ecs/names";
import { Failure } from "../../reconcile/failure";
import { printable } from "../../reconcile/text";
import { Deadline } from "../../reconcile/time/deadline";
import { MINUTE } from "../../reconcile/time/duration";
import { printableJson } from "../formats";
import type { Terminal } from "../terminal";
import { Follower, type Outcome } from "./follower";
import type { RolloutOptions } from "./options";

export { withRolloutOptions } from "./options";

/** The resources' defaults. */
const TIMEOUT = 20 * MINUTE;
const IAM_PROPAGATION = 5 * MINUTE;

/** The shared verdict's hints speak to a Pulumi user. These are the command's own words for the same things. */
const OWN_WORDS: [RegExp, string][] = [
  [/^Run `pulumi up` again to carry on.*/, "Run the command again to go on waiting, or raise --timeout."],
  [/Fix the cause, then run `pulumi up` again\./, "Fix the cause, then deploy again."],
  [/ (The next )?`pulumi up` [^.]*\.| If it only needs longer, raise `iamPropagationTimeout`\./, ""],
  [/, which this run did not start/, ""],
  [/set `logLines`, .*/, "give --log-lines."],
  [/`failedTaskThreshold`/, "--failed-task-threshold"],
];

export async function rollout(
  cloud: Cloud,
  terminal: Terminal,
  options: RolloutOptions,
): Promise<{ output: string[]; exitCode: number }> {
  const { profile, taskDefinition, timeout, waitUntil, failedTaskThreshold } = options;
  const target = locateService(options.service, options.cluster);
  const arn = [options.service, options.cluster].find((each) => each?.startsWith("arn:"));
  const [, , , region = options.region, account] = arn?.split(":") ?? [];
  if (options.region && options.region !== region) {
    throw new Failure(`The service is in ${region}, but --region is ${options.region}.`);
  }

  const connection = await cloud.connect({ profile, region }, undefined, "ecs");
  // The service is looked up by its name, which a stranger in this account may have as well.
  if (account && account !== connection.session.account) {
    throw new Failure(
      `The service is in account ${account}, but the credentials are for ${connection.session.account}.`,
      {
        hint: "Sign in to that account, for example with --profile.",
      },
    );
  }
  terminal.info(`Following the ${serviceLabel(target)} in ${connection.region}.`);

  const deadline = new Deadline(cloud.clock, timeout ?? TIMEOUT, timeout === undefined);
  const aws = new Aws(connection, { deadline, report: terminal });
  const limits = { waitUntil, failedTaskThreshold, iamPropagationTimeout: IAM_PROPAGATION };
  const outcome = await new Follower(aws, target, taskDefinition, limits).follow(options.logLines);
  return { output: render(outcome, options), exitCode: outcome.status === "succeeded" ? 0 : 2 };
}

function render({ status, service, deployment, lines }: Outcome, { format }: RolloutOptions): string[] {
  const [summary = "", ...details] = lines.map(inOwnWords).filter(Boolean);
  if (format === "text") return [summary, ...details].map((line) => `${printable(line)}\n`);
  const { id = null, taskDefinition = null } = deployment ?? {};
  const result = { status, service: service.serviceArn, deployment: id, taskDefinition, summary, details };
  return [`${printableJson(result)}\n`];
}

/** A line of a container's log stays as it is. */
function inOwnWords(line: string): string {
  return /^ *\| /.test(line) ? line : OWN_WORDS.reduce((text, [theirs, ours]) => text.replace(theirs, ours), line);
}
