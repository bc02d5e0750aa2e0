import type { Service } from "@aws-sdk/client-ecs";
import { warning, type Note } from "../../reconcile/plan";
import { count } from "../../reconcile/text";
import { isFargateProvider } from "../launch-rules";
import { serviceLabel } from "../names";
import { isDaemon, type Args } from "./args";
import type { FieldName } from "./fields";
import { isMarkedBy } from "./state";
import type { Goal, State } from "./types";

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
  const isAdoption = isCreate && !progress?.reply && !isMarkedBy(goal, service);
  return isAdoption && !leavesCount(goal) && !isDaemon(args) && service.desiredCount! > args.desiredCount!;
}

/** The engine's diff starts from state's count, which may not be the one that the service has. */
export function capacityOfUpdate(goal: Goal, state: State, service: Service, fields: FieldName[]): Note | undefined {
  const { args, prior, isCreate } = goal;
  const [from = 0, to = Infinity] = [service.desiredCount, args.desiredCount];
  if (keepsAdoptedCount(goal, state, service)) {
    return warning(
      `The ${serviceLabel(args)} is taken over with its desired count of ${from}. The next \`pulumi up --refresh\` ` +
        `scales it to the program's ${to}. ${TO_KEEP_COUNT}`,
    );
  }
  if (!fields.includes("desiredCount") || to >= from || (!isCreate && from === prior?.desiredCount)) return undefined;
  return warning(`The ${serviceLabel(args)} is scaled down from ${from} to ${count(to, "task")}. ${TO_KEEP_COUNT}`);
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
