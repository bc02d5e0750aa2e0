import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { AwsError } from "../../aws/errors";
import { Failure } from "../../reconcile/failure";
import { Loop } from "../../reconcile/loop";
import { planOf } from "../../reconcile/plan";
import { MINUTE, SECOND } from "../../reconcile/time/duration";
import { LAG } from "../../reconcile/time/lag";
import { describeService } from "../api/describe";
import { listRecords } from "../api/records";
import { updateService } from "../api/update";
import { isActive, isRevived, primaryOf, revisionOf, type Target } from "../services";
import { givenUp } from "./state";
import type { History } from "./types";
import { verdictOf, type Verdict } from "./verdict";
import { readHealth } from "./watch/health";
import { readEvidence } from "./watch/observe";
import { isOpen, recordOf } from "./watch/records";
import { isScaledUp, shiftsTraffic } from "./watch/stages";
import { watchAfter, watchOfWrite } from "./watch/state";
import { oursIn, predecessorsOf, type Watch } from "./watch/watch";

/** The operation's own time may be up, so a rollback gets as much again, and at least this. */
const LEAST_TIME = 10 * MINUTE;

/** Puts back what ran before a deployment that the run has given up on, and waits for it. Says how that went. */
export async function rollBack(
  operation: Aws,
  target: Target,
  history: History,
): Promise<{ lines: string[]; state: History } | undefined> {
  const { watch: failed, read } = history.progress ?? {};
  // A change of scale leaves nothing to go back to.
  if (!failed?.isRolling || !(failed.isStuck || operation.deadline.expired)) return undefined;
  const deployment = failed.deployment!;
  const aws = operation.withTimeout(Math.max(operation.deadline.allowance, LEAST_TIME));

  let state = history;
  const say = (line: string) => ({ lines: [line], state });
  if (operation.deadline.expired && (await isOnlySlow(aws, target, failed, read!))) {
    return say("Nothing was rolled back: the deployment is not failing, and only needs more time.");
  }
  try {
    const service = await updateService(aws, target);
    // Otherwise ECS has rolled back by itself, or someone else has deployed since.
    if (primaryOf(service)?.id !== deployment.id) return undefined;
    const others = [...(service.deployments ?? []), ...predecessorsOf(failed)].filter(({ id }) => id !== deployment.id);
    const good = lastGood(others);
    if (!good) return say("Nothing was rolled back: the service has no earlier deployment that succeeded.");

    state = givenUp(history);
    const reply = (await stop(aws, target, deployment)) ?? (await redeploy(aws, target, deployment, good));
    await waitFor(aws, target, watchOfWrite(reply, service, failed.limits, { isResumed: true }));
    return say(`Rolled back, as \`rollbackOnFailure\` asks: the service runs ${revisionOf(primaryOf(reply))} again.`);
  } catch (error) {
    return say(`The rollback that \`rollbackOnFailure\` asks for did not finish. ${Failure.from(error).message}`);
  }
}

/** Running out of time never undoes a deployment whose tasks have all come up, unless their health checks speak against it. */
async function isOnlySlow(aws: Aws, target: Target, watch: Watch, service: Service): Promise<boolean> {
  const { stage, isHealthy, isStuck, isClosed, fullSince, wasFull, refused } = watch;
  const now = aws.deadline.clock.now();
  const verdict = verdictOf(watch, service, now);
  if (isClosed || verdict?.kind === "blocked" || verdict?.isStuck) return false;
  if (stage?.pause || isHealthy) return true;
  const ours = oursIn(watch, service);
  // An autoscaler or a Spot interruption can leave it short of its count, although no task has failed.
  const isCatchingUp = fullSince === undefined && wasFull && !isStuck && !refused.stopped && !ours?.failedTasks;
  if (!ours || (fullSince === undefined && !isCatchingUp)) return false;
  // Where tasks have failed before, those that run now have to last.
  const seemsWell = !isStuck || now - (fullSince ?? now) >= LAG.uncheckedTask;
  if (shiftsTraffic(service)) return seemsWell && (stage?.name === undefined || isScaledUp(stage));
  const health = await readHealth(aws, target, service, ours).catch(() => undefined);
  if (health === "starting") return !!isCatchingUp;
  return health === "healthy" || (seemsWell && health !== "unhealthy");
}

function lastGood(deployments: Deployment[]): Deployment | undefined {
  return (
    deployments.find((each) => each.rolloutState === "COMPLETED" || isRevived(each)) ??
    // Behind a Classic Load Balancer there is no state. ECS keeps the oldest deployment's tasks until others are healthy.
    deployments.findLast(({ rolloutState, runningCount }) => !rolloutState && runningCount)
  );
}

/** ECS's own rollback also restores the network and the load balancers. `undefined` if it is not to be had. */
async function stop(aws: Aws, target: Target, deployment: Deployment): Promise<Service | undefined> {
  const record = recordOf(await listRecords(aws, target, deployment.createdAt).catch(() => []), deployment);
  if (!isOpen(record)) return undefined;
  const request = { serviceDeploymentArn: record?.serviceDeploymentArn, stopType: "ROLLBACK" as const };
  try {
    await aws.write("ecs", "StopServiceDeployment", request);
  } catch (error) {
    if (!(error instanceof AwsError) || !error.mayHaveLanded) return undefined;
  }
  const { deadline } = aws.withTimeout(LAG.rollback);
  for (; !deadline.expired; await deadline.pause(5 * SECOND)) {
    const service = await updateService(aws, target);
    if (primaryOf(service)?.id !== deployment.id) return service;
  }
  return undefined;
}

function redeploy(aws: Aws, target: Target, failed: Deployment, { taskDefinition }: Deployment): Promise<Service> {
  if (taskDefinition !== failed.taskDefinition) return updateService(aws, target, { taskDefinition });
  throw new Failure(
    "The last good deployment has the same task definition, so only `ecs:StopServiceDeployment` can bring it back, " +
      "and that was denied or is not available for this deployment.",
  );
}

/** A rollback is judged like any other rollout. */
function waitFor(aws: Aws, target: Target, watch: Watch): Promise<void> {
  let verdict: Verdict | undefined = { kind: "wait", summary: "rolling back" };
  return new Loop<never, never>(aws, {
    plan: () => planOf(verdict && { ...verdict, summary: verdict.summary.replace(/^rolling out/, "rolling back to") }),
    run: (step) => step,
    record: () => {},
    async observe() {
      const service = await describeService(aws, target.cluster, target.name, "unhurried");
      if (!isActive(service)) throw new Failure("The service no longer exists.");
      const evidence = await readEvidence(aws, target, watch, service);
      const at = aws.deadline.clock.now();
      watch = watchAfter(watch, service, at, evidence);
      verdict = verdictOf(watch, service, at);
    },
  }).run();
}
