import type { Service } from "@aws-sdk/client-ecs";
import { perIdentity } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { warning, type Notice } from "../../reconcile/plan";
import { count } from "../../reconcile/text";
import { describeService, isActive } from "../api/describe";
import { serviceLabel } from "../names";
import { isFargateProvider } from "../launch-rules";
import { isDaemon, type Args } from "./args";
import { isMarkedBy } from "./interrupted";
import type { Needs } from "./needs";
import type { Private, ServiceOperation } from "./operation";

/* A service loses tasks only where the program asks for that, and the preview has said so. */

const TO_KEEP_COUNT = 'If an autoscaler owns the count, set `ignoreChanges: ["desiredCount"]`.';

/** The counts that this run's deletes found, for the creates that follow them. */
const deletedCountsOf = perIdentity(() => new Map<string, number | undefined>());

export function noteCount({ aws, args }: ServiceOperation, service: Service): void {
  deletedCountsOf(aws).set(serviceLabel(args), service.desiredCount);
}

/** The desired count of the service that a create replaces. State's has to do for one that is gone or in another region. */
export async function replacedCount({ args, predecessor }: ServiceOperation, aws: Aws): Promise<number | undefined> {
  const old = predecessor?.args ?? args;
  const noted = deletedCountsOf(aws).get(serviceLabel(old));
  if (noted !== undefined || !predecessor) return noted;
  const [, , , region, account] = predecessor.id.split(":");
  // ECS or IAM may refuse a read that names another region's or account's cluster.
  if (region !== aws.connection.region || account !== (aws.connection.session.account ?? account))
    return old.desiredCount;
  const service = await describeService(aws, old.cluster, old.name!);
  return isActive(service) && service.serviceArn === predecessor.id ? service.desiredCount : old.desiredCount;
}

export function startingCount(operation: ServiceOperation, replaced: number | undefined): number | undefined {
  return (leavesCount(operation) && replaced) || operation.args.desiredCount;
}

export function capacityOfCreate(operation: ServiceOperation, replaced: number | undefined): Notice | undefined {
  const { args, predecessor, unknown } = operation;
  const starting = startingCount(operation, replaced);
  const label = serviceLabel(args);
  if (isDaemon(args) || unknown.has("desiredCount")) return undefined;
  if (leavesCount(operation) && (replaced || (predecessor && replaced === undefined))) {
    const tasks = replaced === undefined ? "as many tasks as" : `${count(replaced, "task")}, like`;
    return { kind: "info", summary: `The new ${label} starts with ${tasks} the one that it replaces.` };
  }
  if (starting === undefined) {
    return warning(`The new ${label} has no \`desiredCount\`, so it runs no tasks until something else scales it.`);
  }
  if (replaced === undefined || starting >= replaced) return undefined;
  return warning(
    `The new ${label} starts with ${count(starting, "task")}, and the one that it replaces has ${replaced}. ${TO_KEEP_COUNT}`,
  );
}

/** An adoption leaves a higher count alone, as a deploy does, since an autoscaler may have set it. A refresh undoes it. */
export function keepsAdoptedCount(operation: ServiceOperation, service: Service): boolean {
  const { args, hasRefreshed, isCreate, marker, reply } = operation;
  const isAdoption = isCreate && !reply && !isMarkedBy(marker, service);
  return (
    isAdoption &&
    !hasRefreshed &&
    !leavesCount(operation) &&
    !isDaemon(args) &&
    service.desiredCount! > args.desiredCount!
  );
}

/** The engine's diff starts from state's count, which may not be the one that the service has. */
export function capacityOfUpdate(operation: ServiceOperation, service: Service, { fields }: Needs): Notice | undefined {
  const { args, prior, isCreate } = operation;
  const [from = 0, to = Infinity] = [service.desiredCount, args.desiredCount];
  if (keepsAdoptedCount(operation, service)) {
    return warning(
      `The ${serviceLabel(args)} is taken over with its desired count of ${from}. The next \`pulumi up --refresh\` ` +
        `scales it to the program's ${to}. ${TO_KEEP_COUNT}`,
    );
  }
  if (!fields.includes("desiredCount") || to >= from || (!isCreate && from === prior?.desiredCount)) return undefined;
  return warning(`The ${serviceLabel(args)} is scaled down from ${from} to ${count(to, "task")}. ${TO_KEEP_COUNT}`);
}

export function outage({ predecessor }: ServiceOperation): Notice | undefined {
  if (!predecessor?.isDeletedFirst) return undefined;
  return warning(
    `The ${serviceLabel(predecessor.args)} is deleted before its replacement is made. That is an outage: no task ` +
      "serves from the delete until the new ones are healthy. To make the new service first, give it another `name`, " +
      "and do not set `deleteBeforeReplace`.",
  );
}

/** Clearing the capacity providers brings back the launch type that the service had, so that needs no replacement. */
export function returnsToLaunchType(
  { launchType }: Partial<Args>,
  recorded: { args: Args; privateState: Private },
): boolean {
  const { launchType: current, capacityProviderStrategies: [provider] = [] } = recorded.args;
  if (current !== undefined || !provider) return false;
  return launchType === (recorded.privateState.launchType ?? (isFargateProvider(provider) ? "FARGATE" : "EC2"));
}

function leavesCount({ args, ignored }: ServiceOperation): boolean {
  return args.desiredCount === undefined || ignored.has("desiredCount");
}
