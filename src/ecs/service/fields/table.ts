import type { Tagged } from "../../../aws/tags";
import { controllerOf, hasOwnRole, isDaemon, type Args } from "../args";
import { isServiceLinkedRole, shortName } from "../../names";
import { asSet, pick } from "../../plain";
import { deploymentStrategy } from "./deployment-strategy";
import { primaryOf } from "../../services";
import type { Field } from "./field";
import { serviceConnect } from "./service-connect";
import { volume } from "./volume";

/** Arguments that say how to work, and that ECS does not store. */
type StateOnly =
  | "failedTaskThreshold"
  | "logLines"
  | "rollbackOnFailure"
  | "verify"
  | "forceDelete"
  | "forceNewDeployment"
  | "iamPropagationTimeout"
  | "sigintRollback"
  | "triggers"
  | "waitForSteadyState"
  | "waitUntil";

export type FieldName = Exclude<keyof Args, StateOnly | keyof Tagged>;

const ANY_CONTROLLER = ["CODE_DEPLOY", "EXTERNAL"] as const;

/** Every argument that ECS stores, other than the tags. */
export const FIELDS: { [K in FieldName]: Field<Args[K]> } = {
  alarms: {
    write: (alarms) => ({ deploymentConfiguration: { alarms } }),
    cleared: { deploymentConfiguration: { alarms: { alarmNames: [], enable: false, rollback: false } } },
    read: ({ deploymentConfiguration: { alarms } = {} }) =>
      alarms?.enable ? { ...pick(alarms, "enable", "rollback"), alarmNames: alarms.alarmNames } : undefined,
    meaning: (value) => (value?.enable ? [value.rollback, asSet(value.alarmNames)] : undefined),
    alsoWith: ["CODE_DEPLOY"],
  },

  availabilityZoneRebalancing: {
    write: (availabilityZoneRebalancing) => ({ availabilityZoneRebalancing }),
    read: (service) => service.availabilityZoneRebalancing ?? "DISABLED",
  },

  capacityProviderStrategies: {
    write: (capacityProviderStrategy) => ({ capacityProviderStrategy }),
    cleared: { capacityProviderStrategy: [] },
    // A service that gives neither this nor a launch type reads back with its cluster's default strategy.
    read: (service, declared) =>
      declared.launchType || declared.capacityProviderStrategies?.length ? service.capacityProviderStrategy : undefined,
    meaning: (value) => asSet(value?.map((item) => [item.capacityProvider, item.base ?? 0, item.weight ?? 0])),
  },

  cluster: {
    write: (cluster) => ({ cluster }),
    read: (service) => service.clusterArn,
    meaning: (value = "default") => shortName(value),
  },

  deploymentCircuitBreaker: {
    write: (deploymentCircuitBreaker) => ({ deploymentConfiguration: { deploymentCircuitBreaker } }),
    cleared: { deploymentConfiguration: { deploymentCircuitBreaker: { enable: false, rollback: false } } },
    read: (service) => pick(service.deploymentConfiguration?.deploymentCircuitBreaker, "enable", "rollback"),
    meaning: (value) => (value?.enable ? value : undefined),
    alsoWith: ["CODE_DEPLOY"],
  },

  deploymentConfiguration: { ...deploymentStrategy, alsoWith: ["CODE_DEPLOY"] },

  deploymentController: {
    write: ({ type = "ECS" }) => ({ deploymentController: { type } }),
    cleared: { deploymentController: { type: "ECS" } },
    read: (service) => ({ type: service.deploymentController?.type ?? "ECS" }),
    meaning: (value) => value?.type ?? "ECS",
  },

  deploymentMaximumPercent: {
    write: (maximumPercent, args) => (isDaemon(args) ? {} : { deploymentConfiguration: { maximumPercent } }),
    read: (service) => service.deploymentConfiguration?.maximumPercent ?? 200,
    meaning: (value, args) => (isDaemon(args) ? undefined : value),
    alsoWith: ["CODE_DEPLOY"],
  },

  deploymentMinimumHealthyPercent: {
    write: (value, args) => ({ deploymentConfiguration: { minimumHealthyPercent: leastHealthy(value, args) } }),
    read: (service) => service.deploymentConfiguration?.minimumHealthyPercent ?? 100,
    meaning: leastHealthy,
    alsoWith: ["CODE_DEPLOY"],
  },

  desiredCount: {
    write: (desiredCount, args) => (isDaemon(args) ? {} : { desiredCount }),
    // A program that gives no count leaves it to an autoscaler. Removing it changes state, and nothing in ECS.
    cleared: {},
    read: (service, declared) => (declared.desiredCount === undefined ? undefined : service.desiredCount),
    meaning: (value, args) => (isDaemon(args) ? undefined : value),
    alsoWith: ANY_CONTROLLER,
  },

  enableEcsManagedTags: {
    write: (enableECSManagedTags) => ({ enableECSManagedTags }),
    read: (service) => service.enableECSManagedTags ?? false,
    alsoWith: ANY_CONTROLLER,
  },

  enableExecuteCommand: {
    write: (enableExecuteCommand) => ({ enableExecuteCommand }),
    read: (service) => service.enableExecuteCommand ?? false,
  },

  healthCheckGracePeriodSeconds: {
    write: (healthCheckGracePeriodSeconds) => ({ healthCheckGracePeriodSeconds }),
    cleared: { healthCheckGracePeriodSeconds: 0 },
    read: (service) => service.healthCheckGracePeriodSeconds,
    meaning: (value) => value ?? 0,
    alsoWith: ANY_CONTROLLER,
  },

  iamRole: {
    write: (role) => (role === "aws-service-role" ? {} : { role }),
    // ECS swaps it for the service-linked role when the load balancers change, and nothing but a new service undoes that.
    read: ({ roleArn }, declared) =>
      hasOwnRole(declared) && isServiceLinkedRole(roleArn ?? "") ? declared.iamRole : roleArn,
    meaning: (value) => (value === undefined || isServiceLinkedRole(value) ? undefined : shortName(value)),
  },

  launchType: {
    write: (launchType, args) => (controllerOf(args) === "EXTERNAL" ? {} : { launchType }),
    // It is absent while a capacity provider strategy is in force, which is that argument's drift and replaces nothing.
    read: (service, declared) =>
      controllerOf(declared) === "EXTERNAL" ? declared.launchType : (service.launchType ?? declared.launchType),
  },

  loadBalancers: {
    write: (value) => ({
      loadBalancers: value.map(({ elbName, ...balancer }) => ({ ...balancer, loadBalancerName: elbName })),
    }),
    cleared: { loadBalancers: [] },
    read: (service) =>
      service.loadBalancers?.map((balancer) => ({
        ...pick(balancer, "containerName", "containerPort", "targetGroupArn", "advancedConfiguration"),
        elbName: balancer.targetGroupArn ? undefined : balancer.loadBalancerName,
      })),
    meaning: asSet,
  },

  name: {
    write: (serviceName) => ({ serviceName }),
    read: (service) => service.serviceName,
  },

  networkConfiguration: {
    write: ({ assignPublicIp, ...value }) => ({
      networkConfiguration: {
        awsvpcConfiguration: { ...value, assignPublicIp: assignPublicIp ? "ENABLED" : "DISABLED" },
      },
    }),
    // AWS does not document how to clear it, so the update checks the reply.
    cleared: { networkConfiguration: {} },
    read: ({ networkConfiguration: { awsvpcConfiguration: live } = {} }) =>
      live && { ...pick(live, "subnets", "securityGroups"), assignPublicIp: live.assignPublicIp === "ENABLED" },
    meaning: (value) =>
      value && { subnets: asSet(value.subnets), groups: asSet(value.securityGroups), isPublic: !!value.assignPublicIp },
  },

  orderedPlacementStrategies: {
    write: (placementStrategy) => ({ placementStrategy }),
    cleared: { placementStrategy: [] },
    read: (service) => service.placementStrategy?.map(({ type, field }) => ({ type, field: placementField(field) })),
    meaning: (value) => value?.map(({ type, field }) => ({ type, field: placementField(field) })),
    alsoWith: ANY_CONTROLLER,
  },

  placementConstraints: {
    write: (placementConstraints) => ({ placementConstraints }),
    cleared: { placementConstraints: [] },
    read: (service) =>
      service.placementConstraints?.map((item) => ({ ...item, expression: item.expression || undefined })),
    meaning: asSet,
    alsoWith: ANY_CONTROLLER,
  },

  platformVersion: {
    write: (platformVersion) => ({ platformVersion }),
    // With CodeDeploy the service shows the version that LATEST resolved to.
    read: (service, declared) =>
      declared.platformVersion === "LATEST" && controllerOf(declared) !== "ECS" ? "LATEST" : service.platformVersion,
  },

  propagateTags: {
    write: (propagateTags) => ({ propagateTags }),
    cleared: { propagateTags: "NONE" },
    read: (service) => service.propagateTags,
    meaning: (value) => value ?? "NONE",
    alsoWith: ANY_CONTROLLER,
  },

  schedulingStrategy: {
    write: (schedulingStrategy) => ({ schedulingStrategy }),
    read: (service) => service.schedulingStrategy ?? "REPLICA",
  },

  serviceConnectConfiguration: serviceConnect,

  serviceRegistries: {
    write: (value) => ({ serviceRegistries: [withoutZeroPorts(value)] }),
    cleared: { serviceRegistries: [] },
    read: (service) => pick(service.serviceRegistries?.[0], "registryArn", "containerName", "containerPort", "port"),
    meaning: (value) => value && withoutZeroPorts(value),
  },

  taskDefinition: {
    write: (taskDefinition) => ({ taskDefinition }),
    read: (service, declared) =>
      controllerOf(declared) === "EXTERNAL" ? declared.taskDefinition : service.taskDefinition,
    meaning: (value) => value && shortName(value),
  },

  volumeConfiguration: volume,

  vpcLatticeConfigurations: {
    write: (vpcLatticeConfigurations) => ({ vpcLatticeConfigurations }),
    cleared: { vpcLatticeConfigurations: [] },
    read: (service) =>
      primaryOf(service)?.vpcLatticeConfigurations?.map((item) => pick(item, "portName", "roleArn", "targetGroupArn")),
    meaning: asSet,
  },
};

/** A daemon must stop a task before it can start the next, so the default of 100 stands for 0 there. */
function leastHealthy(percent: number, args: Partial<Args>): number {
  return isDaemon(args) && percent === 100 ? 0 : percent;
}

function placementField(field: string | undefined): string | undefined {
  if (field === "host") return "instanceId";
  return field && /^(cpu|memory)$/i.test(field) ? field.toLowerCase() : field;
}

function withoutZeroPorts<T extends { port?: number; containerPort?: number }>(registry: T): T {
  return { ...registry, port: registry.port || undefined, containerPort: registry.containerPort || undefined };
}
