import type { Deployment, Service, Task, TaskSet } from "@aws-sdk/client-ecs";
import { AwsError } from "../../aws/errors";
import type { Gap, Wait } from "../../lifecycle/definition";
import { formatDuration, MINUTE, SECOND } from "../../lifecycle/duration";
import { primaryOf } from "../fields";
import { iamPropagationTimeout, type Job } from "../job";
import { shortName } from "../names";
import { DeploymentRecord } from "./deployment-record";
import { Events } from "./events";
import { hasFailed, lackedPermission, StoppedTasks } from "./stopped-tasks";

/** AWS advises allowing this long for a write to show in reads. */
const STALE_AT_MOST = 5 * MINUTE;
/** A look that contradicts an earlier, newer one is believed once it has stood for this long. */
const DOUBT = 30 * SECOND;
const TRY_AGAIN = "Mend the cause, then run `pulumi up` again.";

/**
 * Follows the deployment that ECS answered a write with. It has succeeded when one look shows all of this:
 *
 * - it is the primary deployment, and no other has a task left;
 * - it runs exactly the desired count, and that count is not a stale one from before the write;
 * - ECS calls it complete wherever ECS says anything: in `rolloutState`, and in the deployment's record.
 *
 * It has failed when ECS says so, when another deployment has taken its place, or when its tasks keep failing.
 */
export class Rollout {
  readonly deployment: Deployment | undefined;
  readonly events: Events;
  readonly stopped: StoppedTasks;
  /** Only for a deployment that was still rolling out. That of an older one says nothing about this write. */
  readonly record: DeploymentRecord | undefined;

  private readonly startedAt: number;
  private wasListed = false;
  private countShownAt: number | undefined;
  private nextDiagnosisAt: number;
  /** The tasks that had stopped before this write, where it started no deployment of its own. */
  private oldFailures: Set<string | undefined> | undefined;

  /** `earlier` is a look from before the write, and is absent for a new service. */
  constructor(
    private readonly job: Job,
    private readonly reply: Service,
    private readonly earlier: Service | undefined,
  ) {
    this.deployment = hasTaskSets(reply) ? undefined : primaryOf(reply);
    const isNew = !earlier?.deployments?.some(({ id }) => id === this.deployment?.id);
    const isRolling = isNew || (reply.deployments?.length ?? 0) > 1 || this.deployment?.rolloutState === "IN_PROGRESS";
    this.record = this.deployment && isRolling ? new DeploymentRecord(job, this.deployment) : undefined;
    this.events = new Events(earlier && (reply.events?.length ? reply : earlier));
    this.stopped = new StoppedTasks(job, (this.deployment ?? primarySet(reply))?.id);
    this.oldFailures = isNew && this.deployment ? new Set() : undefined;
    this.startedAt = this.nextDiagnosisAt = this.now;
  }

  /** What is left to wait for, or why waiting is over. Keeps state's note of the rollout up to date. */
  async judge(service: Service): Promise<Gap[]> {
    const gap = this.deployment ? await this.judgeDeployment(service, this.deployment) : this.judgeTaskSets(service);
    if (gap?.next === "fail") this.markStuck();
    if (!gap) delete this.job.kept.rollout;
    return gap ? [gap] : [];
  }

  private get now(): number {
    return this.job.deadline.clock.now();
  }

  private async judgeDeployment(service: Service, { id, rolloutState }: Deployment): Promise<Gap | undefined> {
    const ours = service.deployments?.find((deployment) => deployment.id === id);
    this.wasListed ||= ours !== undefined;
    if (ours?.status !== "PRIMARY" || ours.rolloutState !== "IN_PROGRESS") await this.record?.load();

    const hasEnded =
      rolloutState === "FAILED" ||
      ours?.rolloutState === "FAILED" ||
      this.record?.hasFailed ||
      (ours !== undefined && ours.status !== "PRIMARY") ||
      this.events.since(service).some((text) => text.includes(`${id}) deployment failed`));
    if (hasEnded || (!ours && this.isReplacedAfterSuccess(service))) return this.failure(service, ours);
    if (!ours) return this.whileUnlisted(service);

    const staleCount = this.doubtCount(service);
    if (!staleCount && this.isComplete(service, ours)) return undefined;
    return (
      (await this.failingTasks(service)) ??
      this.refusedRole(service, ours) ??
      staleCount ??
      this.progress(service, ours)
    );
  }

  private isComplete(service: Service, ours: Deployment): boolean {
    const { desiredCount, deployments = [] } = service;
    const hasCount = ours.desiredCount === desiredCount && ours.runningCount === desiredCount && !ours.pendingCount;
    const isAlone = deployments.every((other) => other === ours || !(other.runningCount || other.pendingCount));
    if (!hasCount || !isAlone || this.record?.isOpen) return false;
    if (ours.rolloutState) return ours.rolloutState === "COMPLETED";
    // Behind a Classic Load Balancer there is no state, and running tasks may be unhealthy. In an update, the old tasks
    // go only once the new ones are healthy. A new service has only the record and its events to tell.
    const isSteady = this.events.since(service).some((text) => text.includes("reached a steady state"));
    return this.earlier !== undefined || isSteady || this.record?.latest?.status === "SUCCESSFUL";
  }

  private failure(service: Service, ours: Deployment | undefined): Gap {
    const primary = primaryOf(service);
    const isPrimary = primary === undefined || primary === ours;
    const reasons = [
      ours?.rolloutState === "FAILED" ? ours.rolloutStateReason : undefined,
      this.record?.hasFailed ? this.record.latest?.statusReason : undefined,
    ].filter(Boolean);
    const isRolledBack =
      this.record?.isRollingBack ||
      /rolling back/.test(primary?.rolloutStateReason ?? "") ||
      this.events.since(service).some((text) => text.startsWith("rolling back"));

    if (!isPrimary && !isRolledBack && ours?.rolloutState !== "FAILED") {
      return {
        next: "fail",
        summary: `${this.name} was replaced by ${primary.id} of ${revisionOf(primary)}, which this run did not start.`,
        advice: "Find out who else deploys this service. `pulumi up` deploys the program's version again.",
      };
    }
    const outcome = isPrimary ? "" : `, and ECS rolled back to ${revisionOf(primary)}`;
    const summary = [`${this.name} failed${outcome}.`, ...reasons].join("\n");
    if (!isPrimary || !(isRolledBack || this.expectsRollback(service)))
      return { next: "fail", summary, advice: TRY_AGAIN };
    // State should hold what the rollback brings back, and this look does not show that yet.
    this.markStuck();
    const limit = { key: "rollback", ms: DOUBT, reason: summary };
    return { next: "wait", summary: "waiting for ECS to roll back the failed deployment", advice: TRY_AGAIN, limit };
  }

  private expectsRollback({
    deploymentConfiguration: { deploymentCircuitBreaker, alarms } = {},
    deployments = [],
  }: Service): boolean {
    return deployments.length > 1 && [deploymentCircuitBreaker, alarms].some((each) => each?.enable && each.rollback);
  }

  private isReplacedAfterSuccess(service: Service): boolean {
    return this.record?.latest?.status === "SUCCESSFUL" && this.isUnheardOf(primaryOf(service));
  }

  private isUnheardOf(deployment: Deployment | undefined): boolean {
    const known = [...(this.reply.deployments ?? []), ...(this.earlier?.deployments ?? [])];
    return deployment !== undefined && !known.some(({ id }) => id === deployment.id);
  }

  /** Either the look is from before the write, or the deployment has come and gone. Only time tells which. */
  private whileUnlisted(service: Service): Wait {
    const primary = primaryOf(service);
    const isLikelyGone = !this.record?.isOpen && (this.wasListed || this.isUnheardOf(primary));
    const reason = `${this.name} is gone: it was rolled back or replaced. The service runs ${revisionOf(primary)}.`;
    const limit = isLikelyGone ? { key: "gone", ms: DOUBT, reason } : { key: "unlisted", ms: STALE_AT_MOST, reason };
    return { next: "wait", summary: `waiting for ECS to show ${this.deployment?.id}`, advice: TRY_AGAIN, limit };
  }

  /** Scaling starts no deployment, so a look from before it shows the same one, complete, at the old count. */
  private doubtCount({ desiredCount, schedulingStrategy }: Service): Wait | undefined {
    const target = this.reply.desiredCount;
    if (schedulingStrategy === "DAEMON") return undefined;
    if (desiredCount === target) return void (this.countShownAt = this.now);

    const wait: Wait = { next: "wait", summary: `waiting for ECS to show the desired count of ${target}` };
    const isOldCount = [this.earlier, this.job.before].some((old) => old?.desiredCount === desiredCount);
    if (isOldCount && this.countShownAt === undefined && this.job.changed.has("desiredCount")) {
      const reason = `ECS accepted the desired count of ${target}, but the service is still at ${desiredCount}.`;
      const advice = 'If an autoscaler owns the count, set `ignoreChanges: ["desiredCount"]`.';
      return { ...wait, advice, limit: { key: "count", ms: STALE_AT_MOST, reason } };
    }
    // An autoscaler has moved it since.
    return this.now - (this.countShownAt ?? this.startedAt) < DOUBT ? wait : undefined;
  }

  /** Without a circuit breaker, ECS would go on starting tasks for ever. */
  private async failingTasks(service: Service): Promise<Gap | undefined> {
    const threshold = this.threshold(service);
    await this.diagnose();
    const failures = this.failures;
    if (failures.length > 0) this.markStuck();
    const mayStillSpread = this.now - this.startedAt < iamPropagationTimeout(this.job);
    const { length: count } = failures.filter((task) => !(mayStillSpread && lackedPermission(task)));
    if (threshold === 0 || count < threshold) return undefined;
    return {
      next: "fail",
      summary: `${this.name} is failing: ${count} of its tasks stopped. ECS keeps starting new ones.`,
      advice: `${TRY_AGAIN} If tasks are expected to fail at first, raise \`failedTaskThreshold\` (now ${threshold}), or set it to 0.`,
    };
  }

  private threshold({ desiredCount = 0, deploymentConfiguration }: Service): number {
    // Failing before a circuit breaker does would hide its rollback. Twice the count takes more than one bad wave.
    const byDefault = deploymentConfiguration?.deploymentCircuitBreaker?.enable ? 0 : Math.max(3, 2 * desiredCount);
    return this.job.args.failedTaskThreshold ?? byDefault;
  }

  private get failures(): Task[] {
    const { oldFailures } = this;
    return oldFailures ? this.stopped.all.filter((task) => hasFailed(task) && !oldFailures.has(task.taskArn)) : [];
  }

  /** Tasks cannot be listed for ten services at once, so this is done less often than the looks. */
  private async diagnose(): Promise<void> {
    if (this.now < this.nextDiagnosisAt) return;
    this.nextDiagnosisAt = this.now + Math.min(Math.max((this.now - this.startedAt) / 4, 2 * SECOND), 15 * SECOND);
    try {
      await this.stopped.load();
      this.oldFailures ??= new Set(this.stopped.all.map(({ taskArn }) => taskArn));
    } catch (error) {
      if (error instanceof AwsError && error.code.startsWith("AccessDenied")) this.nextDiagnosisAt = Infinity;
    }
  }

  private refusedRole(service: Service, ours: Deployment): Wait | undefined {
    const tasks = (ours.runningCount ?? 0) + (ours.pendingCount ?? 0);
    const refusal = tasks < (service.desiredCount ?? 0) ? this.events.refusedRole(service, tasks === 0) : undefined;
    if (!refusal) return undefined;
    this.markStuck();
    // An event from before this rollout may be long mended, so ECS first gets time to launch a task.
    const ms = Math.max(iamPropagationTimeout(this.job), refusal.isNews ? 0 : MINUTE);
    return {
      next: "wait",
      summary: `waiting for IAM to let ECS assume the role ${shortName(refusal.role)} for a task`,
      limit: {
        key: "role",
        ms,
        reason: `After ${formatDuration(ms)}, ECS still cannot assume the role ${refusal.role} for a task.`,
      },
      advice:
        `Check that ${refusal.role} exists and that its trust policy allows ecs-tasks.amazonaws.com. ` +
        "If it only needs longer, raise `iamPropagationTimeout`.",
    };
  }

  /** CodeDeploy and external controllers roll out by themselves, so only the count is this resource's to wait for. */
  private judgeTaskSets(service: Service): Gap | undefined {
    const set = primarySet(service);
    if (!set) {
      const isExternal = service.deploymentController?.type === "EXTERNAL";
      return isExternal ? undefined : { next: "wait", summary: "waiting for ECS to show the service's tasks" };
    }
    const share = Math.ceil(((service.desiredCount ?? 0) * (set.scale?.value ?? 100)) / 100);
    const isSteady = set.stabilityStatus === "STEADY_STATE" && set.runningCount === share;
    return this.doubtCount(service) ?? (isSteady ? undefined : this.progress(service, set));
  }

  private progress(service: Service, ours: Deployment): Wait {
    const failed = Math.max(ours.failedTasks ?? 0, this.failures.length);
    const counts = `${ours.runningCount} of ${service.desiredCount} running, ${ours.pendingCount} pending, ${failed} failed`;
    const [event] = this.events.since(service);
    const latest = event ? `; latest event: ${event.replace(/\.$/, "")}` : "";
    return { next: "wait", summary: `rolling out ${revisionOf(ours)}: ${counts}${latest}` };
  }

  private markStuck(): void {
    if (this.job.kept.rollout) this.job.kept.rollout.stuck = true;
  }

  private get name(): string {
    return `Deployment ${this.deployment?.id} of ${revisionOf(this.deployment)}`;
  }
}

function hasTaskSets({ deploymentController }: Service): boolean {
  return (deploymentController?.type ?? "ECS") !== "ECS";
}

function primarySet({ taskSets = [] }: Service): TaskSet | undefined {
  return taskSets.find(({ status }) => status === "PRIMARY");
}

function revisionOf(deployment: Deployment | undefined): string {
  return shortName(deployment?.taskDefinition ?? "no task definition");
}
