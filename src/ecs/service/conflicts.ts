import type { Problem } from "../../reconcile/schema";
import { isOnFargate, launchRules, problemsOf, type Rule } from "../launch-rules";
import { controllerOf, hasOwnRole, isDaemon, type Args } from "./args";

const NOT_FOR_DAEMONS = ["capacityProviderStrategies", "orderedPlacementStrategies", "volumeConfiguration"] as const;

/** Combinations that ECS refuses. Found late, one could leave a service deleted for a replacement that cannot be made. */
export function conflicts(args: Partial<Args>, unknown: ReadonlySet<keyof Args>): Problem[] {
  const has = (name: keyof Args): boolean => args[name] !== undefined && (args[name] as unknown[]).length !== 0;
  const lacks = (name: keyof Args): boolean => !has(name) && !unknown.has(name);
  const controller = unknown.has("deploymentController") ? undefined : controllerOf(args);
  const isExternal = controller === undefined || controller === "EXTERNAL";
  const isNotEcs = controller !== undefined && controller !== "ECS";
  const strategies = { argument: "orderedPlacementStrategies", given: args.orderedPlacementStrategies };
  const { deploymentMaximumPercent: maximum = Infinity, deploymentMinimumHealthyPercent: minimum = 0 } = args;

  return problemsOf([
    ["taskDefinition", !isExternal && lacks("taskDefinition"), "is required, unless the controller is EXTERNAL."],
    ...launchRules(args, { unknown, strategies, mayBeExternal: isExternal }),
    [
      "iamRole",
      hasOwnRole(args) && has("networkConfiguration"),
      "cannot be used with `networkConfiguration`: ECS uses its service-linked role for such a service.",
    ],
    ["schedulingStrategy", isDaemon(args) && isOnFargate(args), "cannot be DAEMON on Fargate."],
    ["schedulingStrategy", isDaemon(args) && isNotEcs, `cannot be DAEMON with the ${controller} controller.`],
    ...NOT_FOR_DAEMONS.map((name): Rule => [
      "schedulingStrategy",
      isDaemon(args) && has(name),
      `cannot be DAEMON with \`${name}\`.`,
    ]),
    ["deploymentMinimumHealthyPercent", minimum > maximum, "cannot exceed `deploymentMaximumPercent`."],
    [
      "availabilityZoneRebalancing",
      args.availabilityZoneRebalancing === "ENABLED" && (maximum <= 100 || isDaemon(args)),
      "can be ENABLED only for a REPLICA service whose `deploymentMaximumPercent` is above 100.",
    ],
  ]);
}
