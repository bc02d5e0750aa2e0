import type { Service } from "@aws-sdk/client-ecs";
import { planOf, type Blocked, type Plan } from "../../reconcile/plan";
import { parseId } from "../names";
import { controllerOf, hasOwnRole } from "./args";
import { DEPLOYED, type FieldName } from "./fields";
import { deploysAsDeclared } from "./state";
import type { Goal } from "./types";

/** What ECS is certain to refuse in this update. `conflicts` has what it refuses of any service. */
export function refusals(
  goal: Goal,
  service: Service | undefined,
  fields: FieldName[],
  writesTags: boolean,
): Plan<never> {
  const { args, prior = args, unknown } = goal;
  const known = fields.filter((name) => !unknown.has(name));
  const hasController = controllerOf(args) !== "ECS" && controllerOf(prior) !== "ECS";
  const controlled = hasController ? DEPLOYED.filter((name) => known.includes(name)) : [];
  const keepsRebalancing =
    service?.availabilityZoneRebalancing === "ENABLED" &&
    !args.availabilityZoneRebalancing &&
    !unknown.has("availabilityZoneRebalancing");

  return planOf(
    controlled.length > 0 &&
      refusal(
        `With the ${controllerOf(args)} controller, ECS does not let an update change ${controlled.join(" or ")}.`,
        `Deploy such changes through the controller, and set \`ignoreChanges: ${JSON.stringify(controlled)}\`.`,
      ),
    known.includes("deploymentMaximumPercent") &&
      args.deploymentMaximumPercent <= 100 &&
      keepsRebalancing &&
      refusal(
        "The service has Availability Zone rebalancing on, which needs a `deploymentMaximumPercent` above 100.",
        'Set `availabilityZoneRebalancing: "DISABLED"` as well.',
      ),
    writesTags &&
      service !== undefined &&
      parseId(service.serviceArn!).cluster === undefined &&
      refusal(
        "ECS cannot tag a service whose ARN has the old form, without the cluster's name.",
        'Move the service to the long ARN form, or set `ignoreChanges: ["tags"]` and leave it out of the default tags.',
      ),
    service && otherLaunchType(goal, service),
  );
}

/** An update may change the load balancers in any way, since ECS then swaps the role for its service-linked one. */
export function refusalsOfCreate({ args, unknown }: Goal): Plan<never> {
  const { length } = args.loadBalancers ?? [];
  if (!hasOwnRole(args) || unknown.has("loadBalancers") || length === 1) return [];
  const reason =
    length === 0
      ? "serves only to reach `loadBalancers`, and there are none"
      : "cannot be used with several `loadBalancers`: ECS uses its service-linked role for such a service";
  return [refusal(`\`iamRole\` ${reason}.`, "Remove `iamRole`.")];
}

/** What ECS has accepted, and yet not done. */
export function unmetByReply(goal: Goal, reply: Service, confirmed: Service | undefined): Plan<never> {
  const { args, changed } = goal;
  const clearsNetwork = changed.has("networkConfiguration") && !args.networkConfiguration;
  const wasOvertaken = confirmed && deploysAsDeclared(goal, confirmed) && !deploysAsDeclared(goal, reply);
  return planOf(
    otherLaunchType(goal, reply),
    wasOvertaken && {
      kind: "blocked",
      summary: "The service lost some of the program's settings just before the update, as in a rollback.",
      hint: "Run `pulumi up` again to deploy them.",
    },
    clearsNetwork &&
      reply.networkConfiguration?.awsvpcConfiguration && {
        kind: "blocked",
        summary: "ECS accepted the update, but kept the service's `networkConfiguration`.",
        hint: "Put the argument back, or replace the service by giving it another name.",
      },
  );
}

/** No call sets a launch type: ECS picks it when the capacity providers are cleared. */
function otherLaunchType({ args, changed }: Goal, { launchType }: Service): Blocked | undefined {
  const isOther = launchType && args.launchType && launchType !== args.launchType;
  if (!isOther || !changed.has("capacityProviderStrategies")) return undefined;
  return {
    kind: "blocked",
    summary: `Without its capacity providers, the service has the launch type ${launchType}, not ${args.launchType}.`,
    hint: "Put the capacity providers back, or run `pulumi up --refresh` to replace the service.",
  };
}

function refusal(summary: string, hint: string): Blocked {
  return { kind: "blocked", summary, hint, failsPreview: true };
}
