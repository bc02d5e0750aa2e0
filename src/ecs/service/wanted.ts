import type { Service } from "@aws-sdk/client-ecs";
import { sameTags } from "../../aws/tags";
import { isHalfDone, latestOf } from "../deployment/state";
import type { Check, Update, Wanted } from "../deployment/types";
import { shortName } from "../names";
import { pruned } from "../plain";
import { primaryOf } from "../services";
import { controllerOf, hasOwnRole, isDaemon } from "./args";
import { controllerAllows, DEPLOYED, differing, matches, sentAlongside, UPDATABLE, updateRequest } from "./fields";
import type { FieldName } from "./fields";
import { deployedFields, historyOf, termsOf } from "./state";
import type { Goal, Seen, State } from "./types";

/** What the program asks of a service that exists, in the deployment planner's terms. */
export function wantedOf(goal: Goal, state: State, seen: Seen): Wanted & { fields: FieldName[] } {
  const { args, ignored, isCreate, unknown } = goal;
  const service = latestOf(historyOf(state), seen);
  const isInDoubt = isResumed(goal, state);
  const fields = fieldsToSend(goal, state, service, seen.rolledBack !== undefined);
  const force = mustForce(goal, state, service, fields);

  // ECS starts a deployment for a field only if the service has another value.
  const isBehind = (name: FieldName): boolean => {
    if (!service || unknown.has(name) || !matches(service, args, [name])) return true;
    return name === "taskDefinition" && (seen.latestRevision ?? service.taskDefinition) !== service.taskDefinition;
  };
  const replacesPrimary = fields.some((name) => DEPLOYED.includes(name) && isBehind(name));
  const awaitsPrimary = args.waitForSteadyState && !ignored.has("taskDefinition") && !DEPLOYED.some(isBehind);
  const update =
    fields.length > 0 || force
      ? updateOf(goal, { ...seen, service }, fields, force, force || replacesPrimary)
      : undefined;
  const tasks = fields.includes("desiredCount") ? args.desiredCount : service?.desiredCount;

  return {
    ...termsOf(goal),
    fields,
    update,
    isPrimary:
      controllerOf(args) === "ECS" &&
      (awaitsPrimary || ((isInDoubt || seen.rolledBack !== undefined) && !replacesPrimary)),
    // An adopted service may be in the middle of a rollout, such as that of the interrupted run that made it.
    isAsked: update !== undefined || isInDoubt || isCreate,
    isInDoubt,
    restartsWith: ignored.has("taskDefinition") || isBehind("taskDefinition") ? undefined : service?.taskDefinition,
    check: checkOf(goal, tasks, service),
  };
}

/** A failed check stops the run only if the run would otherwise wait for tasks that cannot start. */
export function checkOf({ args, unknown }: Goal, tasks = 0, service?: Service): Check | undefined {
  const { taskDefinition } = args;
  if (!taskDefinition || args.verify === false || controllerOf(args) === "EXTERNAL") return undefined;
  const subject = {
    taskDefinition,
    isInUse: shortName(service?.taskDefinition ?? "") === shortName(taskDefinition),
    launchType: args.launchType,
    capacityProviders: args.capacityProviderStrategies,
    hasNetworkConfiguration: unknown.has("networkConfiguration") ? undefined : args.networkConfiguration !== undefined,
    loadBalancers: args.loadBalancers,
  };
  return { subject, onFailure: args.waitForSteadyState && tasks > 0 ? "block" : "warn" };
}

/** Whether the last run left a write that may have landed. */
function isResumed({ resumed }: Goal, state: State): boolean {
  return resumed && isHalfDone(historyOf(state));
}

/** They follow from the program and from state: a read alone never adds one, since an autoscaler may own it. */
function fieldsToSend(goal: Goal, state: State, service: Service | undefined, isUndone: boolean): FieldName[] {
  const { args, prior = args, changed, unknown } = goal;
  const fresh = differing(args, prior, UPDATABLE);
  // State may have had the values before their deployment failed, as after a refresh, and then shows no change.
  const mayBeRolledBack = isUndone || (isResumed(goal, state) && state.rollout?.asDeclared === true);
  return UPDATABLE.filter((name) => {
    if (unknown.has(name)) return true;
    if (name === "desiredCount" && (args.desiredCount === undefined || isDaemon(args))) return false;
    if (!changed.has(name)) return mayBeRolledBack && wasTakenAway(goal, service, name);
    // Another controller refuses even the value that the service has, which the program may only spell anew.
    if (!controllerAllows(name, args) && DEPLOYED.includes(name) && service && matches(service, args, [name]))
      return false;
    return fresh.includes(name) || (isResumed(goal, state) && isWorthResending(goal, service, name));
  });
}

function wasTakenAway(goal: Goal, service: Service | undefined, name: FieldName): boolean {
  return service !== undefined && deployedFields(goal).includes(name) && !matches(service, goal.args, [name]);
}

/** After a write that may have landed, state can be wrong about a field. But ECS refuses some even when unchanged. */
function isWorthResending({ args }: Goal, service: Service | undefined, name: FieldName): boolean {
  if (!controllerAllows(name, args)) return false;
  const isShown = service !== undefined && matches(service, args, [name]);
  const isEmpty = pruned(args[name]) === undefined;
  // Sending them makes ECS swap a role of the service's own.
  if (name === "loadBalancers" && hasOwnRole(args)) return !isShown;
  // Sending them forces a deployment. Where the program leaves them to the cluster, no read shows that they are cleared.
  if (name === "capacityProviderStrategies") return !isShown || (isEmpty && !args.launchType && !isDaemon(args));
  return !(isEmpty && isShown);
}

function mustForce(goal: Goal, state: State, service: Service | undefined, fields: FieldName[]): boolean {
  const { args, prior = args, unknown } = goal;
  if (controllerOf(args) !== "ECS") return false;
  // ECS refuses to change them without a forced deployment.
  if (fields.includes("capacityProviderStrategies")) return true;
  if (!args.forceNewDeployment) return false;

  const isTriggered = Object.keys(args.triggers ?? {}).length > 0 && !sameTags(args.triggers, prior.triggers);
  if (isTriggered || unknown.has("triggers") || !prior.forceNewDeployment) return true;
  // The option goes with every update, but the deployment that the last run forced need not start over.
  const isUnderWay = service && state.rollout?.deployment && state.rollout.deployment === primaryOf(service)?.id;
  return !isUnderWay && (fields.length > 0 || isResumed(goal, state));
}

/** Such as `, of web:2 in place of web:1`. */
function changeOfRevision({ args, secret }: Goal, { service, latestRevision }: Seen): string {
  const [to, from] = [latestRevision ?? args.taskDefinition, service?.taskDefinition].map((arn) =>
    shortName(arn ?? ""),
  );
  return to && from && to !== from && !secret.has("taskDefinition") ? `, of ${to} in place of ${from}` : "";
}

/** Its lines give no other values, which may be secret. */
function updateOf(goal: Goal, seen: Seen, fields: FieldName[], force: boolean, deploys: boolean): Update {
  const { args, unknown } = goal;
  const quoted = (names: string[]): string => names.map((name) => `\`${name}\``).join(", ");
  const [known, open] = [fields.filter((name) => !unknown.has(name)), fields.filter((name) => unknown.has(name))];
  const alongside = sentAlongside(args, fields);
  const revisions = known.includes("taskDefinition") ? changeOfRevision(goal, seen) : "";
  const shows = [
    known.length > 0 && `set ${quoted(known)}`,
    open.length > 0 && `set ${quoted(open)}, if the value that is not known yet turns out to differ`,
    alongside.length > 0 && `send the program's ${quoted(alongside)} along with that`,
    deploys && `start a new deployment${known.length === 0 && open.length > 0 ? " in that case" : revisions}`,
  ].filter((line) => line !== false);
  return {
    change: { ...updateRequest(args, known, seen.service), ...(force && { forceNewDeployment: true }) },
    deploys,
    shows,
  };
}
