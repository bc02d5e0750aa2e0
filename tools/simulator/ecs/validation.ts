import { AwsError } from "../aws-error.js";
import { invalid, roleWordings, type RoleWording } from "./errors.js";
import { controllerOf, isClassic, lastPart, type Settings } from "./model.js";
import type { Place, World } from "./world.js";

export const SERVICE_LINKED_ROLE = "AWSServiceRoleForECS";

const WITH_ANY_CONTROLLER = [
  ...["desiredCount", "healthCheckGracePeriodSeconds", "placementConstraints", "placementStrategy"],
  ...["enableECSManagedTags", "propagateTags", "deploymentController"],
];
const IN_WORDS: Record<string, string> = {
  taskDefinition: "task definition",
  networkConfiguration: "network parameters",
};

export function resolveTaskDefinition(world: World, place: Place, name: string) {
  const definition = world.taskDefinition(place, name);
  if (!definition) throw new AwsError("ClientException", "TaskDefinition not found.");
  if (!definition.active) throw new AwsError("ClientException", "TaskDefinition is inactive");
  return definition.arn;
}

/** Refuses what an update may not change under the service's controller. `given` includes `forceNewDeployment`. */
export function checkController(settings: Settings, given: Settings) {
  const controller = controllerOf(settings);
  if (controller === "ECS" || controllerOf({ ...settings, ...given }) === "ECS") return;
  const allowed = [...WITH_ANY_CONTROLLER, ...(controller === "CODE_DEPLOY" ? ["deploymentConfiguration"] : [])];
  const name = Object.keys(given).find((each) => !allowed.includes(each));
  if (!name) return;
  const fix = controller === "CODE_DEPLOY" ? " Use AWS CodeDeploy to trigger a new deployment." : "";
  throw invalid(
    `Unable to update ${IN_WORDS[name] ?? name} on services with a ${controller} deployment controller.${fix}`,
  );
}

/** Refuses settings that can never work. `given` is the part of them that this request names. */
export function checkSettings(world: World, settings: Settings, given: Settings, verb: "created" | "updated") {
  const definition = world.taskDefinitions.find(({ arn }) => arn === settings.taskDefinition);
  if (!definition && controllerOf(settings) !== "EXTERNAL") throw invalid("Task definition can not be blank.");
  if (given.launchType && given.capacityProviderStrategy?.length) {
    throw invalid(
      "Specifying both a launch type and capacity provider strategy is not supported. Remove one and try again.",
    );
  }
  if (settings.schedulingStrategy === "DAEMON") {
    if (given.desiredCount !== undefined) {
      throw invalid(
        "The daemon scheduling strategy does not support a desired count for services. Remove the desired count value and try again",
      );
    }
    if (given.placementStrategy) throw invalid("The daemon scheduling strategy does not support placement strategies.");
    if (given.capacityProviderStrategy?.length) {
      throw invalid(
        "Specifying a capacity provider strategy is not supported when you create a service using the DAEMON scheduling strategy",
      );
    }
    if (settings.deploymentConfiguration.maximumPercent !== 100)
      throw invalid("A daemon's maximum percent must be 100.");
  }
  if (settings.availabilityZoneRebalancing === "ENABLED" && settings.deploymentConfiguration.maximumPercent <= 100) {
    throw invalid(
      `The service couldn't be ${verb} because Availability Zone Rebalancing does not support maximumPercent <= 100 % as deployment configuration.`,
    );
  }
  for (const { containerName } of settings.loadBalancers) {
    if (definition?.containers.includes(containerName) === false) {
      throw invalid(`The container ${containerName} does not exist in the task definition.`);
    }
  }
  const needsLinkedRole = settings.networkConfiguration || settings.loadBalancers.length > 1;
  if (needsLinkedRole && lastPart(settings.roleArn) !== SERVICE_LINKED_ROLE) {
    throw invalid("You cannot specify an IAM role for services that require a service linked role.");
  }
}

/** Refuses settings that depend on something which is not ready yet. */
export function checkReadiness(world: World, settings: Settings, given: Settings) {
  const refuseUnusable = (arn: string, usual: RoleWording) => {
    const role = world.unusableRole(arn);
    if (role) throw invalid(roleWordings[role.wording ?? usual](arn));
  };
  const isLinked = lastPart(settings.roleArn) === SERVICE_LINKED_ROLE;
  refuseUnusable(settings.roleArn, isLinked ? "service-linked" : isClassic(settings) ? "listeners" : "target group");
  for (const [, arn] of JSON.stringify(given).matchAll(/"roleArn":"([^"]+)"/g)) refuseUnusable(arn!, "infrastructure");

  for (const { targetGroupArn: arn } of given.loadBalancers ?? []) {
    if (arn && !arn.includes(":targetgroup/")) throw invalid(roleWordings["target group"]());
    if (world.now < (world.targetGroups.get(arn) ?? 0)) {
      throw invalid(`The target group with targetGroupArn ${arn} does not have an associated load balancer.`);
    }
  }
}

export function checkTagCount(count: number) {
  if (count > 50) throw invalid("The maximum number of tags per resource is 50.");
}
