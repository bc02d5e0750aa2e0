import type { Service } from "@aws-sdk/client-ecs";
import { warning, type Note } from "../../reconcile/plan";
import { count } from "../../reconcile/text";
import { isFargateProvider } from "../launch-rules";
import { serviceLabel, shortName } from "../names";
import { isDaemon, type Args } from "./args";
import type { FieldName } from "./fields";
import { hasMarker } from "../../aws/create-marker";
import { fromTagList } from "../plain";
import type { Goal, Seen, State } from "./types";

/* A service loses tasks only where the program asks for that, and the preview has said so. */

const TO_KEEP_COUNT = 'If an autoscaler owns the count, set `ignoreChanges: ["desiredCount"]`.';

export function startingCount(goal: Goal, replaced: number | undefined): number | undefined {
  return (leavesCount(goal) && replaced) || goal.args.desiredCount;
}

export function capacityOfCreate(goal: Goal, replaced: number | undefined): Note | undefined {
  const { args, predecessor, unknown } = goal;
  const starting = startingCount(goal, replaced);
  const label = serviceLabel(args);
  if (isDaemon(args) || unknown.has("desiredCount")) return undefined;
  if (leavesCount(goal) && (replaced || (predecessor && replaced === undefined))) {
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
export function keepsAdoptedCount(goal: Goal, { progress }: State, service: Service): boolean {
  const { args, isCreate } = goal;
  const isAdoption = isCreate && !progress?.reply && !hasMarker(goal, fromTagList(service.tags));
  return isAdoption && !leavesCount(goal) && !isDaemon(args) && service.desiredCount! > args.desiredCount!;
}

/** The engine's diff starts from state's count, which may not be the one that the service has. */
export function capacityOfUpdate(goal: Goal, state: State, service: Service, fields: FieldName[]): Note | undefined {
  const { args, prior, isCreate } = goal;
  const [from = 0, to = Infinity] = [service.desiredCount, args.desiredCount];
  if (keepsAdoptedCount(goal, state, service)) {
    return warning(
      `The ${serviceLabel(args)} is taken over with its desired count of ${from}. The next \`pulumi up --refresh\` ` +
        `scales it to the program's ${to}, unless Application Auto Scaling manages it.`,
    );
  }
  if (!fields.includes("desiredCount") || to >= from || (!isCreate && from === prior?.desiredCount)) return undefined;
  return warning(`The ${serviceLabel(args)} is scaled down from ${from} to ${count(to, "task")}. ${TO_KEEP_COUNT}`);
}

/** Whether the count has moved from one that the program gives, and is not about to write. */
export function hasCountDrifted(goal: Goal, { desiredCount }: Service): boolean {
  const { args, prior, changed } = goal;
  const isProgramsCount = prior !== undefined && !leavesCount(goal) && !isDaemon(args);
  return isProgramsCount && !changed.has("desiredCount") && desiredCount !== prior.desiredCount;
}

/** A count that an autoscaler has set is no drift. Nor is a higher one that it may have set. */
export function keepsScaledCount({ args }: Goal, { service, scaling }: Seen): boolean {
  return scaling === "automatic" || (scaling === "unknown" && service!.desiredCount! > args.desiredCount!);
}

export function unknownScaling(goal: Goal, seen: Seen): Note | undefined {
  if (seen.scaling !== "unknown" || !keepsScaledCount(goal, seen)) return undefined;
  return warning(
    `The ${serviceLabel(goal.args)} keeps its desired count of ${seen.service!.desiredCount}, since the look-up of ` +
      "whether an autoscaler set it failed. Check that the caller has `application-autoscaling:DescribeScalableTargets`.",
  );
}

/** A killed run may have set this count. Once state has it too, nothing else would show that its tasks never came. */
export function isMidScaling(goal: Goal, seen: Seen): boolean {
  const { args, changed } = goal;
  const { desiredCount = 0, runningCount = 0 } = seen.service ?? {};
  const isProgramsCount = !leavesCount(goal) && !isDaemon(args) && !keepsScaledCount(goal, seen);
  const isUnderWay = desiredCount !== args.desiredCount && runningCount < desiredCount;
  return changed.size === 0 && args.waitForSteadyState && isProgramsCount && isUnderWay;
}

/** For the error of a replacement that has deleted the old service and not made the new one. */
export function lostCount(goal: Goal, { creating, progress }: State, { replacedCount }: Seen): string[] {
  const { args, predecessor, region } = goal;
  const isLost = predecessor?.isDeletedFirst && !progress?.reply && leavesCount(goal) && !isDaemon(args);
  if (!isLost || !replacedCount || replacedCount === args.desiredCount) return [];
  const where = `--region ${region} --cluster ${shortName(args.cluster)} --service ${args.name}`;
  const next = creating
    ? "A plain `pulumi up` starts the new one with as many. After a refresh,"
    : "State cannot hold that, so";
  return [
    `The old service is deleted, and had a desired count of ${replacedCount}. ${next} restore it once the new one ` +
      `exists: aws ecs update-service ${where} --desired-count ${replacedCount}`,
  ];
}

export function outage({ predecessor }: Goal): Note | undefined {
  if (!predecessor?.isDeletedFirst) return undefined;
  return warning(
    `The ${serviceLabel(predecessor.args)} is deleted before its replacement is made. That is an outage: no task ` +
      "serves from the delete until the new ones are healthy. To make the new service first, give it another `name`, " +
      "and do not set `deleteBeforeReplace`.",
  );
}

/** Clearing the capacity providers brings back the launch type that the service had, so that needs no replacement. */
export function returnsToLaunchType({ launchType }: Partial<Args>, recorded: { args: Args; state: State }): boolean {
  const { launchType: current, capacityProviderStrategies: [provider] = [] } = recorded.args;
  if (current !== undefined || !provider) return false;
  return launchType === (recorded.state.launchType ?? (isFargateProvider(provider) ? "FARGATE" : "EC2"));
}

function leavesCount({ args, ignored }: Goal): boolean {
  return args.desiredCount === undefined || ignored.has("desiredCount");
}
