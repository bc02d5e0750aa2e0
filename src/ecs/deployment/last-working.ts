import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { required } from "../../aws/errors";
import { Failure } from "../../reconcile/failure";
import { listRecords, taskDefinitionOf } from "../api/records";
import { hasFailed } from "../diagnosis/stop-reasons";
import { hasTaskSets, isRevived, primaryOf, primarySet, revisionOf, type Target } from "../services";
import { ROUNDING } from "./state";
import { refusedRole } from "./watch/events";
import { readHealth } from "./watch/health";
import { readStoppedTasks } from "./watch/observe";
import { isSuccessful } from "./watch/records";
import { runsInFull } from "./watch/watch";

/** How far apart ECS may stamp a service and its first deployment. */
const SAME_CALL = 2 * ROUNDING;

export interface Working {
  /** Absent if no deployment of the service has ever worked. */
  taskDefinition?: string;
  /** The deployment that ECS is still rolling out, if that is the one. */
  unfinished?: Deployment;
  /** The latest deployment, if it was passed over. */
  failing?: Deployment;
}

/** The last task definition that worked on the service, or the one on its way there unless its tasks are failing. */
export async function lastWorking(aws: Aws, target: Target, service: Service): Promise<Working> {
  if (hasTaskSets(service)) return { taskDefinition: ofTaskSets(service) };
  const primary = primaryOf(service)!;
  const taskDefinition = required(primary.taskDefinition, "DescribeServices", "taskDefinition");
  // Behind a Classic Load Balancer there is no state.
  const isSettled = !primary.rolloutState && service.deployments!.length === 1 && runsInFull(service, primary);
  if (primary.rolloutState === "COMPLETED" || isSettled) return { taskDefinition };
  if (isRevived(primary) && primary.rolloutState !== "FAILED") return { taskDefinition };
  if (!(await isFailing(aws, target, service, primary))) return { taskDefinition, unfinished: primary };
  return { taskDefinition: await lastSuccess(aws, target, service), failing: primary };
}

/** An external controller need not make any of its task sets the primary one. */
function ofTaskSets(service: Service): string | undefined {
  if (!service.taskSets?.length) return undefined;
  const primary = primarySet(service);
  if (primary) return required(primary.taskDefinition, "DescribeServices", "taskDefinition");
  throw new Failure("None of the service's task sets is the primary one, so ECS does not say which release is live.", {
    hint: "Have the controller call `UpdateServicePrimaryTaskSet`, or give the image as plain text.",
  });
}

async function isFailing(aws: Aws, target: Target, service: Service, primary: Deployment): Promise<boolean> {
  const { id, rolloutState, failedTasks, runningCount, pendingCount } = primary;
  if (rolloutState === "FAILED" || (!runningCount && !pendingCount && refusedRole([], service, true))) return true;
  // ECS's own count leaves out tasks that start and then exit.
  const stopped = failedTasks ? [] : await readStoppedTasks(aws, target, []);
  if (!failedTasks && !stopped.some((task) => task.startedBy === id && hasFailed(task))) return false;
  return !runsInFull(service, primary) || (await readHealth(aws, target, service, primary)) !== "healthy";
}

async function lastSuccess(aws: Aws, target: Target, service: Service): Promise<string | undefined> {
  const completed = newest(service.deployments!.filter(({ rolloutState }) => rolloutState === "COMPLETED"));
  if (completed) return required(completed.taskDefinition, "DescribeServices", "taskDefinition");

  const age = ({ createdAt }: { createdAt?: Date }): number => Number(createdAt) - Number(service.createdAt);
  const primary = primaryOf(service)!;
  const isFirstAndUnproven = age(primary) <= SAME_CALL && primary.rolloutState && !isRevived(primary);
  if (isFirstAndUnproven) return undefined;
  // Earlier records are those of a deleted service of the same name.
  const records = (await listRecords(aws, target, service.createdAt)).filter((each) => age(each) >= -SAME_CALL);
  const arn = newest(records.filter(isSuccessful))?.targetServiceRevisionArn;
  if (arn) return required(await taskDefinitionOf(aws, arn), "DescribeServiceRevisions", "taskDefinition");
  // ECS keeps records for 90 days, so only that of the first deployment shows that none is missing.
  if (records.some((each) => age(each) <= SAME_CALL)) return undefined;
  throw new Failure(`${revisionOf(primary)} is failing, and ECS does not say which revision last worked.`, {
    hint: "Deploy a revision that works, then run the command again.",
  });
}

function newest<T extends { createdAt?: Date }>(all: T[]): T | undefined {
  return all.toSorted((a, b) => Number(a.createdAt) - Number(b.createdAt)).at(-1);
}
