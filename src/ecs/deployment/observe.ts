import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import type { Reader } from "../../aws/client/reader";
import { AwsError } from "../../aws/errors";
import { HOUR } from "../../reconcile/time/duration";
import { listRecords, taskDefinitionOf } from "../api/records";
import { familyOf, shortName } from "../names";
import { isRevived, primaryOf, revisionOf, type Target } from "../services";
import { ROUNDING } from "./state";
import type { History, Seen, Terms } from "./types";
import { readEvidence } from "./watch/observe";
import { isRollback } from "./watch/records";

/** Bakes and pauses can hold a deployment for days. */
const LONGEST_DEPLOYMENT = 30 * 24 * HOUR;

/**
 * Makes a read that shows whether a deployment has failed, which no budget may cut short. But a caller who is denied it
 * may still preview: the reader is told of the denial, and decides whether the command can go by state.
 */
export async function readForVerdict<T>(
  { isCreate }: { isCreate: boolean },
  reader: Reader,
  read: (aws: Aws) => Promise<T>,
): Promise<T | undefined> {
  // A create that has yet to run is a change whatever ECS says.
  if (isCreate) return reader.toPlan(read);
  try {
    return await read(reader.aws);
  } catch (error) {
    if (!(error instanceof AwsError && error.code.startsWith("AccessDenied"))) throw error;
    return reader.toPlan(() => Promise.reject(error));
  }
}

/** Adds to a read of the service what the verdict needs besides. */
export async function observeDeployment(
  aws: Aws,
  target: Target,
  { progress }: History,
  service: Service | undefined,
): Promise<Seen> {
  const evidence = service && progress?.watch && (await readEvidence(aws, target, progress.watch, service));
  return { at: aws.deadline.clock.now(), service, evidence };
}

/** The service's latest deployment, if it was of that revision or family and was rolled back. */
export async function findRolledBack(
  aws: Aws,
  target: Target,
  service: Service,
  revision: string,
): Promise<Deployment | undefined> {
  const primary = primaryOf(service);
  const isOfRevision = (deployment: Deployment): boolean =>
    [revisionOf(deployment), familyOf(revisionOf(deployment))].includes(revision);
  const listed = service.deployments?.find((each) => each.rolloutState === "FAILED" && isOfRevision(each));
  if (listed && isRevived(primary)) return listed;

  try {
    const recorded = await latestIfRolledBack(aws, target, service);
    return recorded && isOfRevision(recorded) ? recorded : undefined;
  } catch (error) {
    // These permissions are optional. Without them, the revision that runs counts as someone's decision.
    if (error instanceof AwsError && error.kind === "refused") return undefined;
    throw error;
  }
}

/** The deployment that the last run left to ECS as healthy, if ECS has rolled it back since and it is still wanted. */
export async function findUndone(
  aws: Aws,
  { target, revision }: Terms,
  { provisional, succeeded, progress }: History,
  service: Service,
): Promise<Deployment | undefined> {
  if (!provisional || progress?.watch || primaryOf(service)?.id === succeeded) return undefined;
  const rolledBack = await findRolledBack(aws, target, service, revision);
  return rolledBack?.id === succeeded ? rolledBack : undefined;
}

/** A failed deployment soon leaves the service's list, and then only its record tells of it. */
export async function latestIfRolledBack(aws: Aws, target: Target, service: Service): Promise<Deployment | undefined> {
  const primaryAt = primaryOf(service)?.createdAt;
  // A rollback may make a new primary deployment, long after the one that it undoes began.
  const records = await listRecords(aws, target, primaryAt && new Date(primaryAt.getTime() - LONGEST_DEPLOYMENT));
  const [latest] = records.sort((a, b) => Number(b.createdAt) - Number(a.createdAt));
  const arn = latest?.targetServiceRevisionArn;
  if (!arn || !isRollback(latest)) return undefined;
  // The primary deployment is a later one, whose record is late or missing.
  if (Number(latest.finishedAt) < Number(primaryAt) - ROUNDING) return undefined;
  const taskDefinition = await taskDefinitionOf(aws, arn);
  return { id: `ecs-svc/${shortName(arn)}`, taskDefinition, createdAt: latest.createdAt, rolloutState: "FAILED" };
}
