import { warning, type Note } from "../../reconcile/plan";
import { formatDuration } from "../../reconcile/time/duration";
import { bakeTime } from "../deployment/watch/stages";
import { DEFAULT_TIMEOUT } from "../options";
import { isBareFamily, serviceLabel, shortName } from "../names";
import { controllerOf, isDaemon } from "./args";
import { inFull } from "./fields/deployment-strategy";
import type { Goal, Seen } from "./types";

/** Programs written for @pulumi/aws may give these, so they are not refused. But none is ignored in silence. */
export function idleArguments({ args, changed, isCreate, unknown }: Goal): Note[] {
  const { strategy, linearConfiguration, canaryConfiguration } = args.deploymentConfiguration ?? {};
  const { enabled, services } = args.serviceConnectConfiguration ?? {};
  const hasNewTriggers = !isCreate && changed.has("triggers") && Object.keys(args.triggers ?? {}).length > 0;
  const idle: [name: string, isIdle: unknown, because: string][] = [
    ["sigintRollback", args.sigintRollback, "Pulumi does not pass Ctrl-C on to a dynamic provider"],
    ["desiredCount", isDaemon(args) && args.desiredCount, "a DAEMON service runs one task on each instance"],
    [
      "deploymentMaximumPercent",
      isDaemon(args) && ![100, 200].includes(args.deploymentMaximumPercent ?? 100),
      "it is always 100 for a DAEMON service",
    ],
    [
      "failedTaskThreshold",
      args.failedTaskThreshold && args.waitForSteadyState === false,
      "`waitForSteadyState` is off",
    ],
    ["rollbackOnFailure", args.rollbackOnFailure && args.waitForSteadyState === false, "`waitForSteadyState` is off"],
    ["waitUntil", args.waitUntil && args.waitForSteadyState === false, "`waitForSteadyState` is off"],
    ["forceNewDeployment", args.forceNewDeployment && controllerOf(args) !== "ECS", "the controller is not ECS"],
    [
      "launchType",
      args.launchType && controllerOf(args) === "EXTERNAL",
      "each task set of an EXTERNAL controller has its own",
    ],
    ["linearConfiguration", linearConfiguration && strategy !== "LINEAR", "the strategy is not LINEAR"],
    ["canaryConfiguration", canaryConfiguration && strategy !== "CANARY", "the strategy is not CANARY"],
    ["serviceConnectConfiguration.services", !enabled && services?.length, "`enabled` is false"],
    [
      "triggers",
      hasNewTriggers && !args.forceNewDeployment && !unknown.has("forceNewDeployment"),
      "`forceNewDeployment` is off",
    ],
  ];
  return idle.flatMap(([name, isIdle, because]) => (isIdle ? warning(`\`${name}\` has no effect: ${because}.`) : []));
}

/** The arguments that the program has just dropped, and that ECS keeps. The update that follows only records that. */
export function keptByEcs({ args, prior, isCreate, unknown }: Goal): Note[] {
  return (["availabilityZoneRebalancing", "platformVersion"] as const)
    .filter((name) => !isCreate && prior?.[name] !== undefined && args[name] === undefined && !unknown.has(name))
    .map((name) =>
      warning(
        `Removing \`${name}\` does not reset it: the ${serviceLabel(args)} keeps ${prior![name]}. To change it, give another value.`,
      ),
    );
}

/** A new revision of a family changes nothing in the program, so a plain `up` would pass it over without a word. */
export function newerRevision(
  { args, changed, ignored }: Goal,
  { service, latestRevision: latest }: Seen,
): Note | undefined {
  const running = service?.taskDefinition;
  const isLeftAlone = !changed.has("taskDefinition") && !ignored.has("taskDefinition") && controllerOf(args) === "ECS";
  if (!isLeftAlone || !isBareFamily(args.taskDefinition) || !running || !latest || running === latest) return undefined;
  return warning(
    `${service.serviceName} runs ${shortName(running)}, and the latest revision is ${shortName(latest)}. \`pulumi up --refresh\` ` +
      "deploys it. To deploy each revision as it is made, give `taskDefinition` the task definition's ARN.",
  );
}

/** The default timeout grows by the bake times. One that the program sets does not. */
export function longBake({ args, isCreate, timeout }: Goal): Note | undefined {
  const bake = bakeTime(inFull(args.deploymentConfiguration), args.waitUntil);
  if (!args.waitForSteadyState || controllerOf(args) !== "ECS" || bake < timeout || timeout === DEFAULT_TIMEOUT)
    return undefined;
  return warning(
    `A deployment to the ${serviceLabel(args)} bakes for ${formatDuration(bake)}, and the run gives up after ` +
      `${formatDuration(timeout)}. Raise or remove \`customTimeouts.${isCreate ? "create" : "update"}\`.`,
  );
}
