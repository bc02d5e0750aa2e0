import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../../aws/client/aws";
import { checkDrift } from "../../../aws/client/reader";
import type { Change } from "../../../reconcile/plan";
import { MINUTE, SECOND } from "../../../reconcile/time/duration";
import { Failure } from "../../../reconcile/failure";
import type { ObserveOptions } from "../../../reconcile/resource";
import { describeService, hasTaskSets, isActive, primaryOf } from "../../api/describe";
import { subjectOf, verify } from "../../checks";
import { shortName } from "../../names";
import { isRollback, listRecords } from "../deployment-record";
import { primarySet } from "../revision";
import type { Target } from "../target";
import { isWanted, targetOf, type RolloutOperation } from "./operation";

/** What happened this recently is taken for the doing of the service's own resource, earlier in the same run. */
const THIS_RUN = MINUTE;
/** How long that resource's update gets to show in reads. */
const TIME_TO_SHOW = 10 * SECOND;
/** AWS does not promise that its operations all round a timestamp alike. */
const ROUNDING = SECOND;

export interface Observed {
  purpose: ObserveOptions["purpose"];
  /** Absent if a preview did without the read, or the read was stale. */
  service?: Service;
  /** The primary deployment began a moment ago. */
  isFresh?: boolean;
  /** Reads have had time to catch up. */
  isSettled?: boolean;
  /** Where the service's latest deployment was of the wanted revision, and was rolled back. */
  rolledBack?: { deployment: Deployment; isFresh: boolean };
  /** In a preview: what the checks of the wanted revision have to say. */
  checks?: Change[];
  /** What is left of the rollout that is being followed. */
  verdict?: Change;
}

export async function observe(operation: RolloutOperation, { purpose }: ObserveOptions): Promise<Observed | undefined> {
  const { aws, args, changed, isCreate, isDryRun, privateState } = operation;
  if (purpose === "delete") return undefined;
  refuseElsewhere(operation);
  if (purpose !== "preview") return look(operation, aws, purpose);

  const found =
    isCreate && !isDryRun ? undefined : await checkDrift(aws, async (brief) => [await look(operation, brief, purpose)]);
  const [observed] = found ?? [{ purpose }];
  const mayDeploy = changed.has("taskDefinition") || privateState.pending || observed?.rolledBack;
  if (!observed?.service || hasTaskSets(observed.service) || !isDryRun || !mayDeploy || args.verify === false)
    return observed;
  return { ...observed, checks: await verify(aws, subjectOf(observed.service, args.taskDefinition), "warn") };
}

async function look(
  operation: RolloutOperation,
  aws: Aws,
  purpose: Observed["purpose"],
): Promise<Observed | undefined> {
  const { rollout, deadline } = operation;
  const target = targetOf(operation, aws);
  const service = await describeService(aws, target.cluster, target.name, rollout ? "unhurried" : "prompt");
  if (!isActive(service)) return undefined;
  // A controller that rolls back makes another task set the primary one, and that one's health proves nothing.
  if (hasTaskSets(service) && rollout && !isWanted(operation, primarySet(service))) return { purpose, service };
  if (rollout) return { purpose, service, verdict: await rollout.judge(service) };

  const primary = primaryOf(service);
  const isStale = Number(primary?.createdAt) < (operation.privateState.since ?? 0) - ROUNDING;
  if (isStale && purpose !== "apply") return { purpose };
  const isPlanning = purpose === "preview" || purpose === "apply";
  const mayHaveRolledBack = isPlanning && !hasTaskSets(service) && !isWanted(operation, primary);
  return {
    purpose,
    service,
    isFresh: isFresh(aws, primary?.createdAt),
    isSettled: purpose !== "apply" || deadline.elapsed >= TIME_TO_SHOW,
    // Without this evidence, the revision that runs counts as someone's decision.
    rolledBack: mayHaveRolledBack ? await findRolledBack(operation, target, service).catch(() => undefined) : undefined,
  };
}

async function findRolledBack(
  operation: RolloutOperation,
  target: Target,
  service: Service,
): Promise<Observed["rolledBack"]> {
  const primary = primaryOf(service);
  const listed = service.deployments?.find((each) => each.rolloutState === "FAILED" && isWanted(operation, each));
  if (listed && primary?.rolloutStateReason?.includes("rolling back")) return { deployment: listed, isFresh: true };

  // The failed deployment soon leaves the service's list, and then only its record tells of it.
  const records = await listRecords(target, primary?.createdAt);
  const [latest] = records.sort((a, b) => Number(b.createdAt) - Number(a.createdAt));
  const arn = latest?.targetServiceRevisionArn;
  if (!arn || !isRollback(latest)) return undefined;
  const { serviceRevisions } = await target.aws
    .withTimeout(5 * SECOND)
    .read("ecs", "DescribeServiceRevisions", { serviceRevisionArns: [arn] });
  const deployment: Deployment = {
    id: `ecs-svc/${shortName(arn)}`,
    taskDefinition: serviceRevisions?.[0]?.taskDefinition,
    createdAt: latest.createdAt,
    rolloutState: "FAILED",
    runningCount: 0,
  };
  const isRecent = latest.status !== "ROLLBACK_SUCCESSFUL" || isFresh(target.aws, latest.finishedAt);
  return isWanted(operation, deployment) ? { deployment, isFresh: isRecent } : undefined;
}

/** This compares ECS's clock with the machine's. A wrong answer costs one more deployment or one more run, no more. */
function isFresh({ deadline }: Aws, time: Date | undefined): boolean {
  return Math.abs(deadline.clock.now() - deadline.elapsed - Number(time)) < THIS_RUN;
}

/** The service is looked up by the name in its ARN, which a stranger here may have as well. */
function refuseElsewhere({ args, aws: { connection } }: RolloutOperation): void {
  const [, , , region, account] = args.service.split(":");
  const here = connection.session.account ?? account;
  if (!region || (region === connection.region && account === here)) return;
  throw new Failure(
    `The service is in account ${account} and ${region}, but this resource works in account ${here} and ${connection.region}.`,
    { hint: "Give it the service's `region` and `provider`." },
  );
}
