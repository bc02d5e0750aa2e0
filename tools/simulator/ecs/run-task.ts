import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { AwsError } from "../aws-error.js";
import { invalid, roleWordings } from "./errors.js";
import type { Cluster, StandaloneTask, Task } from "./model.js";
import { exitWith, STOPS } from "./stops.js";
import { resolveTaskDefinition, SERVICE_LINKED_ROLE } from "./validation.js";
import { taskView } from "./view.js";
import type { Place, World } from "./world.js";

/** How long ECS shows a stopped task, and remembers the token that started it. */
const MEMORY = 3_600_000;
/** From then on its last status is `DELETED`. */
const DELETED_AFTER = 300_000;

export function runTask(world: World, input: any, place: Place) {
  const { clientToken, ...request } = input;
  const cluster = world.cluster(place, request.cluster);
  if (!/^[\w/-]{0,128}$/.test(request.startedBy ?? "")) throw invalid("startedBy is not valid.");
  if (request.propagateTags === "SERVICE") throw invalid("Tags cannot be propagated from a service.");

  const earlier = cluster.tasks.find((task) => task.clientToken === clientToken && stateAt(task, world.now));
  if (earlier) {
    const view = standaloneView(cluster, earlier, world.now)!;
    if (isDeepStrictEqual(earlier.request, request)) return { tasks: [view], failures: [] };
    const message =
      "The RunTask request could not be processed due to conflicts. The provided clientToken is already in use with " +
      "a different RunTask request.";
    throw new AwsError("ConflictException", message, 400, { resourceIds: [view.taskArn] });
  }

  const definition = world.taskDefinition(place, resolveTaskDefinition(world, place, request.taskDefinition))!;
  if (world.unusableRole(SERVICE_LINKED_ROLE)) throw invalid(roleWordings["service-linked"]());
  if (world.unusableRole(definition.role)) {
    const message =
      `ECS was unable to assume the role '${definition.role}' that was provided for this task. Please verify that the ` +
      "role being passed has the proper trust relationship and permissions and that your IAM user has permissions to " +
      "pass this role.";
    throw new AwsError("ClientException", message);
  }
  for (const { name } of request.overrides?.containerOverrides ?? []) {
    if (definition.containers.includes(name)) continue;
    throw invalid(`Override for container named ${name} is not a container in the TaskDefinition.`);
  }
  if (cluster.instances === 0 && (request.launchType ?? "EC2") === "EC2" && !request.capacityProviderStrategy) {
    throw invalid("No Container Instances were found in your cluster.");
  }
  if (definition.tasks === "no capacity") return { tasks: [], failures: [{ reason: "RESOURCE:MEMORY" }] };

  const stop = STOPS[definition.tasks] ?? exitWith(0);
  const startsAt = world.now + world.timing.start;
  const task: StandaloneTask = {
    ...{ id: randomBytes(16).toString("hex"), definition, request, clientToken, createdAt: world.now, startsAt, stop },
    stopsAt: stop.stopCode === "TaskFailedToStart" ? startsAt : startsAt + (definition.runsMs ?? world.timing.health),
  };
  cluster.tasks.push(task);
  return { tasks: [standaloneView(cluster, task, world.now)], failures: [] };
}

/** The task as it stood at that time; `undefined` before it was made, and once ECS has forgotten it. */
export function stateAt(task: StandaloneTask, at: number): Task | undefined {
  if (at < task.createdAt || at > task.stopsAt + MEMORY) return undefined;
  const status = at >= task.stopsAt ? "STOPPED" : at >= task.startsAt ? "RUNNING" : "PENDING";
  const { id, definition, request, stop } = task;
  return {
    id,
    definition,
    startedBy: request.startedBy,
    status,
    healthy: false,
    ...(status === "STOPPED" && { stop }),
  };
}

export function standaloneView(cluster: Cluster, task: StandaloneTask, at: number) {
  const state = stateAt(task, at);
  if (!state) return undefined;
  const { family, containerStates: { running, stopped } = {} } = task.definition;
  const view = taskView(cluster, task.request.group ?? `family:${family}`, state);
  const states = { PENDING: undefined, RUNNING: running, STOPPED: stopped }[state.status];
  return {
    ...view,
    createdAt: new Date(task.createdAt),
    lastStatus: at >= task.stopsAt + DELETED_AFTER ? "DELETED" : view.lastStatus,
    containers: view.containers.map((each) => ({ ...each, lastStatus: state.status, ...states?.[each.name] })),
  };
}
