import type { Service } from "@aws-sdk/client-ecs";
import type { AwsGoal } from "../../aws/resource";
import { planOf, type Plan, type Wait } from "../../reconcile/plan";
import { LAG } from "../../reconcile/time/lag";
import { subjectOf } from "../checks/check";
import { planDeployment } from "../deployment/plan";
import { latestOf } from "../deployment/state";
import type * as Deployment from "../deployment/types";
import { serviceLabel, shortName } from "../names";
import { optionsOf } from "../options";
import { hasTaskSets, primaryOf, primarySet, revisionOf } from "../services";
import { locate, type Args } from "./args";

export type Goal = AwsGoal<Args, Deployment.History>;

export function plan(goal: Goal, state: Deployment.History, seen: Deployment.Seen): Plan<Deployment.Step> {
  const { service, isUnread, forecast } = seen;
  if (goal.intent !== "present" || isUnread) return [];
  // Of a service that was deleted, the life cycle warns. It is needed only if it is asked for, or was just there.
  if (!service) return isAsked(goal) || state.progress?.read ? [whileAbsent(goal)] : [];

  const wanted = wantedOf(goal, latestOf(state, seen)!);
  // A controller that rolls back makes another task set the primary one, and that one's health proves nothing.
  if (hasTaskSets(service) && !wanted.isPrimary) return wanted.isAsked ? [waitForController(wanted, service)] : [];
  return planOf(forecast, planDeployment(wanted, state, seen));
}

export function termsOf(goal: Goal): Deployment.Terms {
  const { args, prior } = goal;
  return {
    target: locate(args),
    revision: shortName(args.taskDefinition),
    recorded: { revision: prior && shortName(prior.taskDefinition) },
    waits: true,
    waitUntil: args.waitUntil,
    failedTaskThreshold: args.failedTaskThreshold,
    iamPropagationTimeout: optionsOf(goal).iamPropagationTimeout,
  };
}

/** It changes nothing of the service but the revision, and under another controller not even that. */
export function wantedOf(goal: Goal, service: Service): Deployment.Wanted {
  const { taskDefinition, verify } = goal.args;
  const terms = termsOf(goal);
  const running = revisionOf(hasTaskSets(service) ? primarySet(service) : primaryOf(service));
  const wanted = { ...terms, isPrimary: running === terms.revision, isAsked: isAsked(goal) };
  if (hasTaskSets(service)) return wanted;

  const update = { change: { taskDefinition }, deploys: true, shows: [`deploy ${terms.revision} over ${running}`] };
  const onFailure = service.desiredCount ? "block" : "warn";
  return {
    ...wanted,
    hasOwner: true,
    isTriggered: isTriggered(goal),
    restartsWith: taskDefinition,
    update: wanted.isPrimary ? undefined : update,
    check: verify === false ? undefined : { subject: subjectOf(service, taskDefinition), onFailure },
  };
}

/** Another revision looks like a hotfix, unless the service's own resource has just gone back to the one in state. */
export function mayPrecedeRevert(goal: Goal, { service }: Deployment.Seen): boolean {
  return goal.intent === "present" && service !== undefined && !isAsked(goal) && !wantedOf(goal, service).isPrimary;
}

function isAsked(goal: Goal): boolean {
  return goal.isCreate || goal.resumed || goal.changed.has("taskDefinition") || isTriggered(goal);
}

/** As with `Service`, taking the triggers away starts nothing. */
function isTriggered({ args, changed, isCreate }: Goal): boolean {
  return !isCreate && changed.has("triggers") && Object.keys(args.triggers ?? {}).length > 0;
}

function waitForController({ revision }: Deployment.Wanted, service: Service): Wait {
  const controller = service.deploymentController?.type;
  const wait: Wait = { kind: "wait", summary: `waiting for the ${controller} controller to deploy ${revision}` };
  if (service.taskSets?.some((set) => revisionOf(set) === revision)) return wait;
  const reason = `The service runs ${revisionOf(primarySet(service))}, and its ${controller} controller is not deploying ${revision}.`;
  const hint = "This resource never deploys under that controller. Deploy through it, then run `pulumi up` again.";
  return { ...wait, hint, limit: { key: "controller", ms: LAG.controller, reason } };
}

function whileAbsent({ args }: Goal): Wait {
  return {
    kind: "wait",
    summary: "waiting for ECS to show the service",
    limit: { key: "absent", ms: LAG.newService, reason: "The service does not exist." },
    hint:
      `If the ${serviceLabel(locate(args))} is not there yet, it has to be made first. Otherwise check \`service\`. ` +
      "If the service was deleted, `pulumi up --refresh` makes it anew.",
  };
}
