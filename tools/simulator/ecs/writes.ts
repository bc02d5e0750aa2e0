import { isDeepStrictEqual } from "node:util";
import { AwsError } from "../aws-error.js";
import { invalid, serviceNotFound } from "./errors.js";
import { type Cluster, controllerOf, type EcsService, lastPart } from "./model.js";
import { Scheduler } from "./scheduler.js";
import { applied, defaultSettings, revisionOf } from "./settings.js";
import {
  checkController,
  checkReadiness,
  checkSettings,
  checkTagCount,
  resolveTaskDefinition,
  SERVICE_LINKED_ROLE,
} from "./validation.js";
import type { Place, World } from "./world.js";

export function createService(world: World, input: any, place: Place) {
  const cluster = world.cluster(place, input.cluster);
  const { clientToken: token } = input;
  if (token !== undefined && !/^[!-~]{1,36}$/.test(token)) throw invalid("The client token is not valid.");
  const earlier = cluster.tokens.get(token);
  if (earlier instanceof Error) throw earlier;
  if (earlier) return reply(world, earlier, false);

  try {
    const service = newService(world, cluster, input, place);
    if (token && world.readings.tokenIsRemembered) cluster.tokens.set(token, service);
    return reply(world, service);
  } catch (error) {
    if (token && world.readings.tokenRepeatsRefusal) cluster.tokens.set(token, error as Error);
    throw error;
  }
}

function newService(world: World, cluster: Cluster, input: any, place: Place) {
  const { cluster: _, serviceName: name, clientToken, tags = [], role, ...given } = input;
  const holder = cluster.services.get(name);
  if (holder?.status === "ACTIVE") throw invalid("Creation of service was not idempotent.");
  if (holder?.status === "DRAINING") throw invalid("Unable to Start a service that is still Draining.");
  if (given.desiredCount === undefined && given.schedulingStrategy !== "DAEMON")
    throw invalid("DesiredCount is missing.");
  checkTagCount(tags.length);
  given.taskDefinition &&= resolveTaskDefinition(world, place, given.taskDefinition);

  const roleArn = roleArnOf(world, place, role);
  const settings = applied({ ...defaultSettings(given, cluster), roleArn }, given, false);
  checkSettings(world, settings, given, "created");
  checkReadiness(world, settings, given);

  const service: EcsService = {
    ...{ arn: world.arn(place, `service/${cluster.name}/${name}`), name, cluster, settings, createdAt: world.now },
    ...{ status: "ACTIVE", tags: toMap(tags), deployments: [], started: [], records: [], tasks: [], events: [] },
  };
  cluster.services.set(name, service);
  const scheduler = new Scheduler(world, service);
  if (controllerOf(settings) !== "EXTERNAL") scheduler.deploy();
  scheduler.wake();
  return service;
}

export function updateService(world: World, input: any, place: Place) {
  const { cluster, service: name, ...request } = input;
  const { forceNewDeployment: force, ...given } = request;
  const service = findService(world.cluster(place, cluster), name);
  if (service.status !== "ACTIVE") throw new AwsError("ServiceNotActiveException", "Service was not ACTIVE.");
  const { readings } = world;
  const old = service.settings;
  checkController(old, force ? request : given);
  if (given.taskDefinition) given.taskDefinition = resolveTaskDefinition(world, place, given.taskDefinition);
  if (!readings.networkCanBeCleared && !given.networkConfiguration?.awsvpcConfiguration)
    delete given.networkConfiguration;

  const settings = applied(old, given, readings.partialConfigurationResets);
  // A role of the service's own gives way to the service-linked one.
  if (given.loadBalancers) settings.roleArn = roleArnOf(world, place);
  if (!force && !isDeepStrictEqual(old.capacityProviderStrategy, settings.capacityProviderStrategy)) {
    throw invalid(
      "When switching from launch type to capacity provider strategy on an existing service, or making a change to a " +
        "capacity provider strategy on a service that is already using one, you must force a new deployment.",
    );
  }
  checkSettings(world, settings, given, "updated");
  if (Object.keys(given).some((key) => key !== "desiredCount")) checkReadiness(world, settings, given);

  const significant = (each: typeof old) =>
    readings.everyChangeRolls ? { ...each, desiredCount: 0 } : revisionOf(each);
  const rolls =
    force || service.deployments.length === 0 || !isDeepStrictEqual(significant(old), significant(settings));
  service.settings = settings;
  const scheduler = new Scheduler(world, service);
  if (rolls && controllerOf(settings) === "ECS") scheduler.deploy();
  scheduler.wake();
  return reply(world, service);
}

export function deleteService(world: World, input: any, place: Place) {
  const service = findService(world.cluster(place, input.cluster), input.service);
  if (service.status !== "ACTIVE") return reply(world, service, false);
  const { schedulingStrategy, desiredCount } = service.settings;
  if (schedulingStrategy === "REPLICA" && desiredCount > 0 && !input.force) {
    throw invalid("The service cannot be stopped while it is scaled above 0.");
  }
  new Scheduler(world, service).drain();
  return reply(world, service);
}

export function retag(world: World, { resourceArn, tags = [], tagKeys = [] }: any, place: Place) {
  const [, cluster, name] = resourceArn.split("/");
  if (!name) throw invalid("Long arn format must be used for tagging operations");
  const service = findService(world.cluster(place, cluster), name);
  if (service.status !== "ACTIVE")
    throw invalid("The specified service is inactive. Specify an active service and try again.");
  const kept = Object.entries({ ...service.tags, ...toMap(tags) }).filter(([key]) => !tagKeys.includes(key));
  checkTagCount(kept.length);
  service.tags = Object.fromEntries(kept);
  world.publish(service);
  return {};
}

export function findService(cluster: Cluster, nameOrArn: string) {
  const service = cluster.services.get(lastPart(nameOrArn));
  if (!service || service.status === "MISSING") throw serviceNotFound();
  return service;
}

function reply(world: World, service: EcsService, isWrite = true) {
  const { records, tags, ...view } = world.publish(service, isWrite);
  return { service: view };
}

function roleArnOf(world: World, place: Place, role = `aws-service-role/ecs.amazonaws.com/${SERVICE_LINKED_ROLE}`) {
  return role.startsWith("arn:") ? role : `arn:${world.partition}:iam::${place.account}:role/${role}`;
}

function toMap(tags: { key: string; value: string }[]) {
  return Object.fromEntries(tags.map(({ key, value }) => [key, value]));
}
