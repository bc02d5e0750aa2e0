import type { Deployment, Service } from "@aws-sdk/client-ecs";
import { planOf, warning, type Change } from "../../../reconcile/plan";
import { MINUTE } from "../../../reconcile/time/duration";
import { hasTaskSets, primaryOf } from "../../api/describe";
import { serviceLabel, shortName } from "../../names";
import { primarySet, revisionOf } from "../revision";
import type { Observed } from "./observe";
import { isWanted, locate, type RolloutOperation } from "./operation";
import { deploy, follow } from "./writes";

/*
 * The primary deployment is of the wanted revision:
 *   stuck                                   -> deploy it anew
 *   under way, or the program asks for it   -> follow it
 * It is of another revision:
 *   the wanted one was rolled back just now -> report that
 *   it was rolled back earlier              -> deploy it again
 *   the program or a refresh asks for it    -> deploy it
 *   otherwise, as after a hotfix            -> leave it
 */
export function plan(operation: RolloutOperation, observed: Observed | undefined): Change[] {
  if (!observed) return whileAbsent(operation);
  const { service, verdict, checks } = observed;
  if (!service) return [];
  if (hasTaskSets(service)) return underController(operation, service, verdict);
  if (operation.rollout) return planOf(verdict);

  const primary = primaryOf(service);
  const isUnderWay = isWanted(operation, primary) && primary?.rolloutState === "IN_PROGRESS";
  // A stale read shows the time before the service's update, or on a revert the last time that this revision ran.
  if (isAsked(operation) && !isUnderWay && !observed.isSettled) {
    return [{ kind: "wait", summary: "waiting for ECS to show the service's latest update" }];
  }
  return planOf(checks, (isWanted(operation, primary) ? whileWanted : whileAnother)(operation, observed, service));
}

/** Whether this run has to end with the wanted revision running, rather than only look. */
export function isAsked({ isCreate, changed, privateState }: RolloutOperation): boolean {
  return isCreate || changed.has("taskDefinition") || privateState.pending !== undefined;
}

function whileWanted(operation: RolloutOperation, observed: Observed, service: Service): Change[] {
  const primary = primaryOf(service)!;
  if (isStuck(operation, observed, primary)) return again(operation, service, "has failed");
  return planOf(
    (isAsked(operation) || primary.rolloutState === "IN_PROGRESS") &&
      follow(operation, service, primary, !!observed.isFresh),
  );
}

/** A failed deployment starts no more tasks, and one that keeps failing pauses for up to 15 minutes between tries. */
function isStuck(
  { privateState: { pending } }: RolloutOperation,
  { service, isFresh }: Observed,
  primary: Deployment,
): boolean {
  const { id, rolloutState, runningCount, failedTasks = 0 } = primary;
  if (rolloutState === "FAILED") return true;
  if (rolloutState !== "IN_PROGRESS" && runningCount === service?.desiredCount) return false;
  const wasStuck = pending?.stuck === true && pending.deployment === id;
  return wasStuck || (rolloutState === "IN_PROGRESS" && failedTasks > 0 && !isFresh);
}

function whileAnother(operation: RolloutOperation, { rolledBack }: Observed, service: Service): Change[] {
  const { pending } = operation.privateState;
  const [wanted, running] = [shortName(operation.args.taskDefinition), revisionOf(primaryOf(service))];
  const isRetry = pending?.revision === wanted;

  if (rolledBack?.isFresh && rolledBack.deployment.id !== pending?.deployment) {
    return [follow(operation, service, rolledBack.deployment, true)];
  }
  if (rolledBack) return again(operation, service, "was rolled back");
  if (!isAsked(operation)) return [];
  if (!isRetry) {
    const summary = `${service.serviceName} runs ${running}. \`pulumi up\` deploys ${wanted} over it.`;
    return planOf(operation.isDryRun && { kind: "info", summary }, deploy(operation, service));
  }
  if (pending.known.includes(running)) return again(operation, service, "did not succeed");
  return [
    {
      kind: "blocked",
      summary: `${wanted} has not been rolled out, and someone has deployed ${running} since. That was left running.`,
      hint: `To keep it, name it in the program. \`pulumi up --refresh\` deploys ${wanted} over it.`,
    },
  ];
}

function again(operation: RolloutOperation, service: Service, what: string): Change[] {
  const revision = shortName(operation.args.taskDefinition);
  const notice = warning(
    `The last deployment of ${revision} to ${service.serviceName} ${what}. \`pulumi up\` deploys it again.`,
  );
  return [notice, deploy(operation, service)];
}

function underController(operation: RolloutOperation, service: Service, verdict: Change | undefined): Change[] {
  const set = primarySet(service);
  if (!isAsked(operation)) return [];
  if (isWanted(operation, set))
    return planOf(operation.rollout ? verdict : follow(operation, service, undefined, false));

  const [wanted, controller] = [shortName(operation.args.taskDefinition), service.deploymentController?.type];
  const isUnderWay = service.taskSets?.some((each) => isWanted(operation, each));
  const reason = `The service runs ${revisionOf(set)}, and its ${controller} controller is not deploying ${wanted}.`;
  const hint = "This resource never deploys under that controller. Deploy through it, then run `pulumi up` again.";
  const summary = `waiting for the ${controller} controller to deploy ${wanted}`;
  return [{ kind: "wait", summary, ...(!isUnderWay && { hint, limit: { key: "controller", ms: MINUTE, reason } }) }];
}

function whileAbsent(operation: RolloutOperation): Change[] {
  // Of a service that was deleted, the life cycle warns.
  if (!isAsked(operation) && !operation.rollout) return [];
  if (operation.isDryRun) {
    const label = serviceLabel(locate(operation.args));
    return [warning(`The ${label} is not there yet. \`pulumi up\` fails unless it is made first.`)];
  }
  const limit = { key: "absent", ms: MINUTE, reason: "The service does not exist." };
  const hint = "Check `service`. If the service was deleted, `pulumi up --refresh` makes it anew.";
  return [{ kind: "wait", summary: "waiting for ECS to show the service", hint, limit }];
}
