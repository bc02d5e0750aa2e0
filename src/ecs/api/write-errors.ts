import type { Aws } from "../../aws/client/aws";
import type { AwsError } from "../../aws/errors";
import { Deadline } from "../../reconcile/time/deadline";
import { formatDuration, SECOND } from "../../reconcile/time/duration";
import { LAG } from "../../reconcile/time/lag";
import { Failure } from "../../reconcile/failure";
import type { RetryPolicy } from "../../reconcile/time/retry";
import { isContainer } from "../../reconcile/schema";

/** The request that is being sent, of which the hints name some members, and how long a new role may take. */
interface Write {
  request: { cluster?: string; role?: string; taskDefinition?: string };
  iamPropagationTimeout: number;
}

/** A refusal of CreateService, UpdateService or RunTask that passes by itself, unless it stands for a mistake. */
interface Delay {
  applies(error: AwsError): boolean;
  waitingFor: string;
  /** How long to put up with it. The operation's deadline applies as well. */
  allowance(write: Write): number;
  hint(error: AwsError, write: Write, region: string): string;
}

/** Short enough to use a role within two seconds of its becoming usable. The rate limiter keeps many waits in the quota. */
const LONGEST_PAUSE = 1.5 * SECOND;
const MORE_TIME = "If it only needs longer, raise `iamPropagationTimeout`.";

const iamPropagationTimeout = (write: Write): number => write.iamPropagationTimeout;

const says = (text: RegExp) => (error: AwsError) =>
  /^(InvalidParameter|Client)Exception$/.test(error.code) && text.test(error.text.replace(/\s+/g, " "));

const DELAYS: Delay[] = [
  {
    applies: says(/unable to assume the service.linked role/i),
    waitingFor: "waiting for IAM to spread ECS's service-linked role",
    allowance: iamPropagationTimeout,
    hint: () =>
      "Check that the role AWSServiceRoleForECS exists, or that the caller is allowed " +
      `\`iam:CreateServiceLinkedRole\`. ${MORE_TIME}`,
  },
  {
    applies: says(/unable to assume the role .* provided for this task/i),
    waitingFor: "waiting for IAM to let ECS assume the task's role",
    allowance: iamPropagationTimeout,
    hint: (error, write) =>
      `Check that ${suspectedRoles(error, write)} exists and that its trust policy allows ecs-tasks.amazonaws.com. ${MORE_TIME}`,
  },
  {
    // The wording has changed over the years, and is not known at all for the roles of Lattice, hooks and TLS.
    applies: says(/(unable to|not able to|could not|cannot|failed to) assume\b.*role|role.* (cannot|not) be assumed/i),
    waitingFor: "waiting for IAM to let ECS assume the role",
    allowance: iamPropagationTimeout,
    hint: (error, write) =>
      `Check that ${suspectedRoles(error, write)} exists, that its trust policy allows ecs.amazonaws.com, and that its ` +
      `policies cover the load balancer or other resource that ECS manages with it. ${MORE_TIME}`,
  },
  {
    applies: says(/does not have an associated load balancer/),
    waitingFor: "waiting for the target group to be attached to a load balancer",
    allowance: iamPropagationTimeout,
    hint: () => "Give the target group a listener or a listener rule, and name that in the service's `dependsOn`.",
  },
  {
    applies: says(/service that is still Draining/i),
    waitingFor: "waiting for the previous service of this name to drain",
    allowance: () => Infinity,
    hint: () => "Run `pulumi up` again, or allow more time with the `customTimeouts` option.",
  },
  {
    applies: (error) => error.code === "ClusterNotFoundException",
    waitingFor: "waiting for the cluster to appear",
    allowance: () => LAG.ecsName,
    hint: (_, { request }, region) => `Check that the cluster ${request.cluster} exists in ${region}.`,
  },
  {
    applies: says(/^No Container Instances were found/),
    waitingFor: "waiting for an instance to join the cluster",
    allowance: () => LAG.firstInstance,
    hint: () => "Check that the cluster has an instance. To run on Fargate, set `launchType`.",
  },
  {
    applies: says(/^TaskDefinition not found/),
    waitingFor: "waiting for the task definition to appear",
    allowance: () => LAG.ecsName,
    hint: (_, { request }) =>
      `Check that ${request.taskDefinition} exists. If this program makes it, give that resource's \`arn\`.`,
  },
  {
    applies: (error) => error.code === "ServiceNotFoundException",
    waitingFor: "waiting for ECS to find the service",
    allowance: () => LAG.ecsName,
    hint: () => "If the service was deleted, run `pulumi up --refresh` to make it anew.",
  },
];

/** Makes the `waitOut` of one write. Each kind of delay has its own clock, which starts at its first refusal. */
export function delaysOfWrite(aws: Aws, write: Write): (error: AwsError) => RetryPolicy | undefined {
  const deadlines = new Map<Delay, Deadline>();
  return (error) => {
    const delay = DELAYS.find(({ applies }) => applies(error));
    if (!delay) {
      error.hint = hintOnMistake(error) ?? error.hint;
      return undefined;
    }
    const deadline = deadlines.get(delay) ?? new Deadline(aws.deadline.clock, delay.allowance(write));
    deadlines.set(delay, deadline);
    const giveUp = (): Failure => {
      const cutShort = deadline.expired ? "" : " The operation's own time limit, `customTimeouts`, ended this wait.";
      return new Failure(`Gave up ${delay.waitingFor} after ${formatDuration(deadline.elapsed)}.\n${error.message}`, {
        cause: error,
        hint: delay.hint(error, write, aws.connection.region) + cutShort,
      });
    };
    return { waitingFor: delay.waitingFor, deadline, longestPause: LONGEST_PAUSE, giveUp };
  };
}

export const isNameTaken = says(/Creation of service was not idempotent/);

function hintOnMistake({ code, text }: AwsError): string | undefined {
  if (text.includes("iam:PassRole")) return "Allow the caller `iam:PassRole` on that role, then run `pulumi up` again.";
  if (code === "ServiceNotActiveException")
    return "The service was deleted. Run `pulumi up --refresh` to make it anew.";
  return undefined;
}

function suspectedRoles({ text }: AwsError, { request }: Write): string {
  const rolesIn = (value: unknown): unknown[] =>
    isContainer(value)
      ? Object.entries(value).flatMap(([key, item]) => (key === "roleArn" ? item : rolesIn(item)))
      : [];
  const named = /arn:[^\s']+:role\/[^\s']+/.exec(text);
  const roles = named ? [named[0]] : [...new Set([request.role, ...rolesIn(request)])].filter(Boolean);
  if (roles.length === 0) return "the role AWSServiceRoleForECS";
  return `${roles.length > 1 ? "each of the roles" : "the role"} ${roles.join(", ")}`;
}
