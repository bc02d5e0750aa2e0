import {
  type Cluster,
  controllerOf,
  type Deployment,
  type EcsService,
  isClassic,
  type Stop,
  type Task,
} from "./model.js";
import type { EcsReadings } from "./readings.js";

/** What a view needs of the world. */
interface Viewpoint {
  readonly readings: EcsReadings;
  date(at: number): Date;
}

const UNORDERED = new Set([
  ...["alarmNames", "capacityProviderStrategy", "lifecycleHooks", "lifecycleStages", "loadBalancers"],
  ...["placementConstraints", "securityGroups", "subnets", "tags", "vpcLatticeConfigurations"],
]);

/** The service as DescribeServices gives it, and beside that its records, which are no part of that answer. */
export function viewOf(world: Viewpoint, service: EcsService) {
  const { serviceConnectConfiguration, volumeConfigurations, vpcLatticeConfigurations, ...settings } = service.settings;
  const controller = controllerOf(settings);
  const deployments = service.deployments.map((deployment) => deploymentView(world, service, deployment));
  const view = {
    ...settings,
    serviceArn: service.arn,
    serviceName: service.name,
    clusterArn: service.cluster.arn,
    status: service.status,
    createdAt: world.date(service.createdAt),
    ...counts(service.tasks),
    platformVersion: controller === "CODE_DEPLOY" ? resolved(settings.platformVersion) : settings.platformVersion,
    deployments: controller === "ECS" ? deployments : [],
    taskSets: controller === "CODE_DEPLOY" ? deployments.map((each) => taskSetView(service, each)) : undefined,
    events: service.events.slice(0, 100).map(({ id, at, message }) => ({ id, createdAt: world.date(at), message })),
    tags: Object.entries(service.tags).map(([key, value]) => ({ key, value })),
    records: service.records,
  };
  return copy(view, world.readings.reordersLists);
}

function deploymentView(world: Viewpoint, service: EcsService, deployment: Deployment) {
  const { id, status, revision, desiredCount, failedTasks } = deployment;
  return {
    id,
    status,
    desiredCount,
    failedTasks,
    ...counts(service.tasks.filter((task) => task.startedBy === id)),
    createdAt: world.date(deployment.createdAt),
    taskDefinition: revision.taskDefinition,
    platformVersion: resolved(revision.platformVersion),
    networkConfiguration: revision.networkConfiguration,
    serviceConnectConfiguration: revision.serviceConnectConfiguration,
    volumeConfigurations: revision.volumeConfigurations,
    vpcLatticeConfigurations: revision.vpcLatticeConfigurations,
    ...(!isClassic(service.settings) && { rolloutState: deployment.state, rolloutStateReason: deployment.reason }),
  };
}

function taskSetView(service: EcsService, deployment: ReturnType<typeof deploymentView>) {
  const { id, status, taskDefinition, runningCount, pendingCount, desiredCount } = deployment;
  const healthy = service.tasks.filter((task) => task.startedBy === id && task.healthy).length;
  const isSteady = deployment.rolloutState === "COMPLETED" && healthy === desiredCount;
  return {
    ...{ id, status, taskDefinition, runningCount, pendingCount },
    computedDesiredCount: desiredCount,
    scale: { unit: "PERCENT", value: 100 },
    stabilityStatus: isSteady ? "STEADY_STATE" : "STABILIZING",
  };
}

export function taskView(cluster: Cluster, group: string, { id, startedBy, definition, status, stop, healthy }: Task) {
  const { exitCode, reason, ...why }: Partial<Stop> = stop ?? {};
  const images = definition.containers.map((name) => definition.containerMembers?.[name]?.image);
  // Fargate quotes the image that it could not find.
  if (images[0])
    why.stoppedReason &&= why.stoppedReason.replace("resolve ref:", `resolve ref ${images[0]}: ${images[0]}:`);
  const isChecked = Object.values(definition.containerMembers ?? {}).some(({ healthCheck }) => healthCheck);
  // When one essential container exits, ECS ends the others with SIGTERM.
  const ofOthers = exitCode === undefined ? {} : { exitCode: 143 };
  return {
    taskArn: `${cluster.arn.replace(":cluster/", ":task/")}/${id}`,
    taskDefinitionArn: definition.arn,
    clusterArn: cluster.arn,
    group,
    startedBy,
    lastStatus: status,
    healthStatus: isChecked && healthy ? "HEALTHY" : "UNKNOWN",
    desiredStatus: status === "STOPPED" ? "STOPPED" : "RUNNING",
    ...why,
    containers: definition.containers.map((name, index) => ({
      name,
      image: images[index],
      ...(index === 0 ? { exitCode, reason } : ofOthers),
    })),
  };
}

function counts(tasks: Task[]) {
  const count = (status: Task["status"]) => tasks.filter((task) => task.status === status).length;
  return { runningCount: count("RUNNING"), pendingCount: count("PENDING") };
}

const resolved = (platformVersion?: string) => (platformVersion === "LATEST" ? "1.4.0" : platformVersion);

function copy(value: any, reorder: boolean, key = ""): any {
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  if (!Array.isArray(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, copy(item, reorder, name)]));
  }
  const items = value.map((item) => copy(item, reorder));
  return reorder && UNORDERED.has(key) ? items.reverse() : items;
}
