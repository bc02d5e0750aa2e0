import type { Deployment, Service } from "@aws-sdk/client-ecs";
import { AwsError } from "../../aws/errors";
import { planOf, type Change } from "../../reconcile/plan";
import { MINUTE, SECOND } from "../../reconcile/time/duration";
import { Failure } from "../../reconcile/failure";
import { Loop } from "../../reconcile/loop";
import { describeService, isActive, primaryOf } from "../api/describe";
import { updateService } from "../api/update";
import { DeploymentRecord } from "./deployment-record";
import { revisionOf } from "./revision";
import { Rollout } from "./rollout";
import type { Target } from "./target";

/** The operation's own time may be up, so a rollback gets as much again, and at least this. */
const LEAST_TIME = 10 * MINUTE;
/** How long ECS gets to act on a request to roll back. */
const TIME_TO_BEGIN = 2 * MINUTE;

/** Puts back what ran before a deployment that the run has given up on, and waits for it. Says how that went. */
export async function rollBack(failed: Rollout): Promise<string[]> {
  const { deployment, predecessors } = failed;
  if (!deployment || !failed.isGivenUp) return [];
  const { aws } = failed.target;
  const target = { ...failed.target, aws: aws.withTimeout(Math.max(aws.deadline.allowance, LEAST_TIME)) };
  try {
    const service = await updateService(target);
    // Otherwise ECS has rolled back by itself, or someone else has deployed since.
    if (primaryOf(service)?.id !== deployment.id) return [];
    const good = lastGood([...(service.deployments ?? []), ...predecessors].filter(({ id }) => id !== deployment.id));
    if (!good) return ["Nothing was rolled back: the service has no earlier deployment that succeeded."];

    failed.close();
    const reply = (await stop(target, deployment)) ?? (await redeploy(target, deployment, good));
    await waitFor(new Rollout(target, reply, service, { ...failed.options, resumed: true, scaledFrom: [] }));
    return [`Rolled back, as \`rollbackOnFailure\` asks: the service runs ${revisionOf(primaryOf(reply))} again.`];
  } catch (error) {
    return [`The rollback that \`rollbackOnFailure\` asks for did not finish. ${Failure.from(error).message}`];
  }
}

function lastGood(deployments: Deployment[]): Deployment | undefined {
  return (
    deployments.find(
      (each) => each.rolloutState === "COMPLETED" || each.rolloutStateReason?.includes("rolling back"),
    ) ??
    // Behind a Classic Load Balancer there is no state. ECS keeps the oldest deployment's tasks until others are healthy.
    deployments.findLast(({ rolloutState, runningCount }) => !rolloutState && runningCount)
  );
}

/** ECS's own rollback also restores the network and the load balancers. `undefined` if it is not to be had. */
async function stop(target: Target, deployment: Deployment): Promise<Service | undefined> {
  const record = new DeploymentRecord(target, deployment);
  await record.load();
  if (!record.isOpen) return undefined;
  const request = { serviceDeploymentArn: record.latest?.serviceDeploymentArn, stopType: "ROLLBACK" as const };
  try {
    await target.aws.write("ecs", "StopServiceDeployment", request);
  } catch (error) {
    if (!(error instanceof AwsError) || !error.mayHaveLanded) return undefined;
  }
  const { deadline } = target.aws.withTimeout(TIME_TO_BEGIN);
  for (; !deadline.expired; await deadline.pause(5 * SECOND)) {
    const service = await updateService(target);
    if (primaryOf(service)?.id !== deployment.id) return service;
  }
  return undefined;
}

function redeploy(target: Target, failed: Deployment, good: Deployment): Promise<Service> {
  if (good.taskDefinition !== failed.taskDefinition)
    return updateService(target, { taskDefinition: good.taskDefinition });
  throw new Failure(
    "The last good deployment has the same task definition, so only `ecs:StopServiceDeployment` can bring it back, " +
      "and that was denied or is not available for this deployment.",
  );
}

async function waitFor(rollout: Rollout): Promise<void> {
  const { aws, cluster, name } = rollout.target;
  let verdict: Change | undefined = { kind: "wait", summary: "rolling back" };
  await new Loop(aws).run(
    () => planOf(verdict),
    async () => {
      const service = await describeService(aws, cluster, name, "unhurried");
      if (!isActive(service)) throw new Failure("The service no longer exists.");
      verdict = await rollout.judge(service);
      if (verdict?.kind === "wait") verdict.summary = verdict.summary.replace(/^rolling out/, "rolling back to");
    },
  );
}
