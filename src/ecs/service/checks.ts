import type { Service } from "@aws-sdk/client-ecs";
import { warning, type Change } from "../../reconcile/plan";
import { SECOND } from "../../reconcile/time/duration";
import { lookUpService } from "../api/describe";
import { TIME_TO_APPEAR } from "../api/write-errors";
import { verify, type Subject } from "../checks";
import { shortName } from "../names";
import { controllerOf, isDaemon } from "./args";
import { DEPLOYED, matches } from "./fields";
import { needsOf } from "./needs";
import type { ServiceOperation } from "./operation";

interface Situation {
  purpose: "preview" | "apply";
  /** The resource's own service, if it is active and was read. */
  live?: Service;
  latestRevision?: string;
  /** The desired count of a service that is about to be made. */
  startingCount?: number;
}

/** CreateService waits for its cluster by itself, but by then a replacement may have deleted the old service. */
export async function checkCluster(operation: ServiceOperation, isMissing: boolean | undefined): Promise<Change[]> {
  const { aws, args, isCreate, isDryRun, predecessor } = operation;
  if (!isCreate || (isDryRun ? !isMissing : !predecessor?.isDeletedFirst)) return [];
  const [name, { region }] = [shortName(args.cluster), aws.connection];
  if (isDryRun)
    return [
      warning(`The cluster "${name}" is not there yet in ${region}. \`pulumi up\` fails unless it is made first.`),
    ];

  const brief = aws.withTimeout(TIME_TO_APPEAR);
  for (; ; await brief.deadline.pause(2 * SECOND)) {
    const answer = await lookUpService(brief, args.cluster, args.name!).catch(() => undefined);
    if (!answer?.lacksCluster) return [];
    if (brief.deadline.expired) break;
  }
  const summary = `The cluster "${name}" does not exist in ${region}.`;
  const hint = "Correct `cluster`. If this program makes it, give that resource's `arn`.";
  return [{ kind: "blocked", summary, hint, failsPreview: true }];
}

/** Checks the revision before an operation deploys it. The checks of a write run once, before anything is sent. */
export async function checkRevision(operation: ServiceOperation, situation: Situation): Promise<Change[]> {
  const { aws, args, hasUpdated, isDryRun, predecessor, reply } = operation;
  const { purpose, live } = situation;
  const { taskDefinition } = args;
  if (!taskDefinition || args.verify === false || controllerOf(args) === "EXTERNAL" || reply || hasUpdated) return [];
  // A replacement that deletes first has to be stopped while it is being planned, with the old service still there.
  const isDue = purpose === "apply" || isDryRun || predecessor?.isDeletedFirst;
  const tasks = isDue ? tasksToStart(operation, situation) : undefined;
  if (tasks === undefined) return [];

  const mustStart = !isDryRun && args.waitForSteadyState && tasks > 0;
  const subject = subjectOf(operation, taskDefinition, live);
  const checks = await (operation.checks ??= verify(aws, subject, mustStart ? "block" : "warn"));
  return checks.map((change) => (change.kind === "blocked" ? { ...change, failsPreview: true } : change));
}

/** `undefined` if no deployment will start. A new daemon counts as 0, since its cluster may have no instances. */
function tasksToStart(
  operation: ServiceOperation,
  { live, latestRevision, startingCount = 0 }: Situation,
): number | undefined {
  const { args, isDryRun, prior, state } = operation;
  if (!live && (!prior || state.creating)) return isDaemon(args) ? 0 : startingCount;
  // A create has found the service, and may adopt it.
  if (!prior) return matches(live!, args, DEPLOYED) ? undefined : live!.desiredCount;
  if (!live && !isDryRun) return undefined;
  const { deploys, fields } = needsOf(operation, live, latestRevision);
  if (!deploys) return undefined;
  return (fields.includes("desiredCount") ? args.desiredCount : live?.desiredCount) ?? 0;
}

function subjectOf({ args, unknown }: ServiceOperation, taskDefinition: string, live: Service | undefined): Subject {
  return {
    taskDefinition,
    isInUse: shortName(live?.taskDefinition ?? "") === shortName(taskDefinition),
    launchType: args.launchType,
    capacityProviders: args.capacityProviderStrategies,
    hasNetworkConfiguration: unknown.has("networkConfiguration") ? undefined : args.networkConfiguration !== undefined,
    loadBalancers: args.loadBalancers,
  };
}
