import { warning, type Notice } from "../../reconcile/plan";
import { formatDuration, MINUTE } from "../../reconcile/time/duration";
import { count } from "../../reconcile/text";
import { serviceLabel, shortName } from "../names";
import { controllerOf, isDaemon } from "./args";
import { sentAlongside } from "./fields";
import { bakeMinutes } from "./fields/deployment-strategy";
import type { Needs } from "./needs";
import type { Observed } from "./observe";
import type { ServiceOperation } from "./operation";

/** Programs written for @pulumi/aws may give these, so they are not refused. But none is ignored in silence. */
export function idleArguments({ args, changed, isCreate, unknown }: ServiceOperation): Notice[] {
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
export function keptByEcs({ args, prior, isCreate, unknown }: ServiceOperation): Notice[] {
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
  { args, changed, ignored }: ServiceOperation,
  { service, latestRevision: latest }: Observed,
): Notice | undefined {
  const running = service?.taskDefinition;
  const isLeftAlone = !changed.has("taskDefinition") && !ignored.has("taskDefinition") && controllerOf(args) === "ECS";
  if (!isLeftAlone || !running || !latest || running === latest) return undefined;
  return warning(
    `${service.serviceName} runs ${shortName(running)}, and the latest revision is ${shortName(latest)}. \`pulumi up --refresh\` ` +
      "deploys it. To deploy each revision as it is made, give `taskDefinition` the task definition's ARN.",
  );
}

export function unfinishedDeployment(
  { args }: ServiceOperation,
  { purpose }: Observed,
  { unfinished, restart, force }: Needs,
): Notice | undefined {
  if (!unfinished) return undefined;
  const standing =
    unfinished.rolloutState === "FAILED" ? "has failed" : restart ? "cannot start its tasks" : "has not finished";
  // A refresh does not see the program, which may name another revision.
  const next = purpose === "refresh" ? "" : ` \`pulumi up\` ${restart || force ? "starts it again" : "waits for it"}.`;
  return warning(
    `The deployment of ${shortName(unfinished.taskDefinition ?? "")} to the ${serviceLabel(args)} ${standing}.${next}`,
  );
}

/** The engine's diff shows neither a resumed write nor a forced deployment. This gives no values, which may be secret. */
export function updateInWords(
  { args, isDryRun, unknown }: ServiceOperation,
  { fields, deploys, tags, unmark, update }: Needs,
): Notice | undefined {
  const quoted = (names: string[]): string => names.map((name) => `\`${name}\``).join(", ");
  const [known, open] = [fields.filter((name) => !unknown.has(name)), fields.filter((name) => unknown.has(name))];
  const [alongside, put] = [sentAlongside(args, fields), Object.keys(tags.put)];
  const lines = [
    known.length > 0 && `set ${quoted(known)}`,
    open.length > 0 && `set ${quoted(open)}, if the value that is not known yet turns out to differ`,
    alongside.length > 0 && `send the program's ${quoted(alongside)} along with that`,
    deploys && `start a new deployment${known.length === 0 && open.length > 0 ? " in that case" : ""}`,
    update && !deploys && fields.length === 0 && "carry on with the last run's rollout",
    put.length > 0 && `set ${count(put.length, "tag")}`,
    tags.remove.length > 0 && `remove ${count(tags.remove.length, "tag")}`,
    unmark && "remove the tag that marks an unfinished create",
  ].filter(Boolean);
  if (!isDryRun || lines.length === 0) return undefined;
  return { kind: "info", summary: `The update of the ${serviceLabel(args)} will:\n  ${lines.join("\n  ")}` };
}

export function longBake({ args, isCreate, writeTimeout }: ServiceOperation): Notice | undefined {
  const bake = bakeMinutes(args.deploymentConfiguration) * MINUTE;
  if (!args.waitForSteadyState || controllerOf(args) !== "ECS" || bake < writeTimeout) return undefined;
  return warning(
    `A deployment to the ${serviceLabel(args)} bakes for ${formatDuration(bake)}, and the run gives up after ` +
      `${formatDuration(writeTimeout)}. Raise \`customTimeouts.${isCreate ? "create" : "update"}\`, or set \`waitForSteadyState: false\`.`,
  );
}
