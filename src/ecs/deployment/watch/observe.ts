import type { Service, Task } from "@aws-sdk/client-ecs";
import type { Aws } from "../../../aws/client/aws";
import { AwsError } from "../../../aws/errors";
import { SECOND } from "../../../reconcile/time/duration";
import { describeRecord, listRecords } from "../../api/records";
import { describeTasks, listTasks } from "../../api/tasks";
import type { Target } from "../../services";
import { readHealth } from "./health";
import { recordOf } from "./records";
import { shiftsTraffic, stageOf } from "./stages";
import { failedTasks, oursIn, runsAlone, runsInFull, type Answer, type Evidence, type Watch } from "./watch";

/** Tasks cannot be listed for ten services at once, so they are read less and less often, within these bounds. */
const TASKS_PAUSE = { shortest: 2 * SECOND, longest: 15 * SECOND };
const STAGE_PAUSE = 15 * SECOND;

/** The reads beside the service that are due. A failure of one only delays the verdict, which ECS or the deadline gives. */
export async function readEvidence(aws: Aws, target: Target, watch: Watch, service: Service): Promise<Evidence> {
  const { deployment, refused, isClosed } = watch;
  if (!deployment || isClosed) return {};
  const now = aws.deadline.clock.now();
  const ours = oursIn(watch, service);
  const isUnderWay = ours?.status === "PRIMARY" && ours.rolloutState === "IN_PROGRESS";
  const needsStage = isUnderWay && watch.isRolling && isStageDue(watch, service, now);
  const mayEndEarly = service.deploymentConfiguration?.earlySuccessCriteria?.enable;
  const needsRecord =
    isUnderWay && !mayEndEarly ? needsStage && !watch.record : watch.isRolling || ours?.status !== "PRIMARY";

  const evidence: Evidence = {};
  if (needsRecord && !refused.records) {
    evidence.records = await listRecords(aws, target, deployment.createdAt).catch(unanswered);
  }
  if (areTasksDue(watch, service, now) && !refused.stopped) {
    evidence.stopped = await readStoppedTasks(aws, target, watch.stopped).catch(unanswered);
  }
  if (needsStage) {
    const brief = Array.isArray(evidence.records) ? recordOf(evidence.records, deployment) : watch.record;
    evidence.stage = stageOf(await describeRecord(aws, brief).catch(() => undefined));
  }
  if (isHealthDue(watch, service) && !refused.health) {
    evidence.health = await readHealth(aws, target, service, ours!).catch(unanswered);
  }
  return evidence;
}

/** The service's stopped tasks, with those that are `known`. One that has come to rest is not described again. */
export async function readStoppedTasks(aws: Aws, { cluster, name }: Target, known: Task[]): Promise<Task[]> {
  const brief = aws.withTimeout(10 * SECOND);
  const tasks = new Map(known.map((task) => [task.taskArn, task]));
  // ListTasks takes `startedBy` only as its one filter, which would leave out the stopped tasks.
  const arns = await listTasks(brief, { cluster, serviceName: name, desiredStatus: "STOPPED" });
  const due = arns.filter((arn) => tasks.get(arn)?.lastStatus !== "STOPPED");
  for (const task of await describeTasks(brief, cluster, due)) tasks.set(task.taskArn, task);
  return [...tasks.values()];
}

function areTasksDue(watch: Watch, service: Service, now: number): boolean {
  const { startedAt = now, stoppedReadAt, start } = watch;
  const ours = oursIn(watch, service);
  if (ours?.status !== "PRIMARY") return false;
  const hasCount = service.desiredCount === start.desiredCount;
  if (ours.rolloutState === "COMPLETED" && hasCount && runsAlone(service, ours) && !watch.isFromZero) return false;
  if (stoppedReadAt === undefined) return true;
  const pause = Math.min(Math.max((stoppedReadAt - startedAt) / 4, TASKS_PAUSE.shortest), TASKS_PAUSE.longest);
  return now >= stoppedReadAt + pause;
}

/** Only where something depends on it. The stage tells of a deployment that shifts traffic. */
function isHealthDue(watch: Watch, service: Service): boolean {
  const ours = oursIn(watch, service);
  if (ours?.status !== "PRIMARY" || !runsInFull(service, ours)) return false;
  const isWanted = watch.limits.waitUntil === "healthy" || failedTasks(watch).length > 0;
  return watch.isFromZero || (isWanted && ours.rolloutState === "IN_PROGRESS" && !shiftsTraffic(service));
}

/** A plain rolling deployment has no stages. */
function isStageDue({ stage }: Watch, service: Service, now: number): boolean {
  const hasStages = shiftsTraffic(service) || !!service.deploymentConfiguration?.lifecycleHooks?.length;
  return hasStages && (!stage || now >= stage.readAt + STAGE_PAUSE);
}

function unanswered(error: unknown): Answer<never> {
  const isFinal = error instanceof AwsError && error.kind === "refused" && !/NotFound|Conflict/.test(error.code);
  return isFinal ? "refused" : "failed";
}
