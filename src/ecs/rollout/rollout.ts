import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Blocked, Wait } from "../../reconcile/plan";
import { MINUTE, SECOND } from "../../reconcile/time/duration";
import { hasTaskSets, primaryOf, complete } from "../api/describe";
import type { RolloutOptions, Target } from "./target";
import { DeploymentRecord } from "./deployment-record";
import { Events } from "./events";
import { deploysTheSame, primarySet, revisionOf } from "./revision";
import { Stage } from "./stage";
import { refusedRole } from "./task-role";
import { TaskWatch } from "./task-watch";

/** AWS advises allowing this long for a write to show in reads. */
const STALE_AT_MOST = 5 * MINUTE;
/** A read that contradicts an earlier, newer one is believed once it has stood for this long. */
const DOUBT = 30 * SECOND;
/** Longer than a Classic Load Balancer takes, by default, to find a task unhealthy. */
const HEALTH_CHECKS = 90 * SECOND;
const TRY_AGAIN = "Fix the cause, then run `pulumi up` again.";

type Verdict = Wait | Blocked;

/**
 * Follows the deployment that ECS answered a write with. It has succeeded when one read shows all of this:
 *
 * - it is the primary deployment, and no other has a task left;
 * - it runs exactly the desired count, and that count is not a stale one from before the write;
 * - ECS calls it complete wherever ECS says anything: in `rolloutState`, and in the deployment's record.
 *
 * It has failed when ECS says so, when another deployment has taken its place, or when its tasks keep failing.
 * A later deployment of the very same settings, as when someone forces one, is followed in its place.
 */
export class Rollout {
  deployment: Deployment | undefined;
  readonly events: Events;
  tasks: TaskWatch;
  /** Only for a deployment that was still rolling out. That of an older one says nothing about this write. */
  record: DeploymentRecord | undefined;

  private stage: Stage;
  private isNew: boolean;
  private isScalingOnly: boolean;
  private readonly startedAt: number;
  private status: "open" | "stuck" | "done" = "open";
  private verdict: Verdict | undefined;
  private isClosed = false;
  private wasListed = false;
  private countShownAt: number | undefined;
  private completeSince: number | undefined;

  /** `earlier` is a read from before the write, and is absent for a new service. */
  constructor(
    readonly target: Target,
    private readonly reply: Service,
    private readonly earlier: Service | undefined,
    readonly options: RolloutOptions,
  ) {
    complete(reply, "the write");
    this.deployment = hasTaskSets(reply) ? undefined : primaryOf(reply);
    this.isNew = !earlier?.deployments?.some(({ id }) => id === this.deployment?.id);
    const isRolling =
      this.isNew || (reply.deployments?.length ?? 0) > 1 || this.deployment?.rolloutState === "IN_PROGRESS";
    this.record = this.deployment && isRolling ? new DeploymentRecord(target, this.deployment) : undefined;
    this.events = new Events(earlier && (reply.events?.length ? reply : earlier));
    this.tasks = new TaskWatch(target, (this.deployment ?? primarySet(reply))?.id, this.isNew, options);
    this.stage = new Stage(target.aws.deadline.clock, this.record);
    this.isScalingOnly = !isRolling && !options.resumed;
    this.startedAt = this.now;
  }

  /** What is left to wait for, or why waiting is over; `undefined` once it has succeeded. */
  async judge(service: Service): Promise<Verdict | undefined> {
    if (this.isClosed) return this.verdict;
    this.verdict = this.deployment ? await this.judgeDeployment(service, this.deployment) : this.judgeTaskSets(service);
    if (this.verdict?.kind !== "wait") this.status = this.verdict ? "stuck" : "done";
    return this.verdict;
  }

  /** Ends it as failed, whatever later reads show. */
  close(): void {
    this.status = "stuck";
    this.isClosed = true;
  }

  /** Whether a new deployment has failed or has run out of time. A change of scale leaves nothing to go back to. */
  get isGivenUp(): boolean {
    const isOver = this.status === "stuck" || (this.status === "open" && this.target.aws.deadline.expired);
    return isOver && this.record !== undefined;
  }

  /** The deployments that the service had around the write, the newest first. */
  get predecessors(): Deployment[] {
    return [...(this.reply.deployments ?? []), ...(this.earlier?.deployments ?? [])];
  }

  /** What the next run has to know, until it has succeeded. A stuck deployment has to be started anew. */
  get pending(): { deployment?: string; stuck?: true } | undefined {
    if (this.status === "done") return undefined;
    return { deployment: (this.deployment ?? primaryOf(this.reply))?.id, stuck: this.status === "stuck" || undefined };
  }

  get hasShownCount(): boolean {
    return this.countShownAt !== undefined;
  }

  private get now(): number {
    return this.target.aws.deadline.clock.now();
  }

  private async judgeDeployment(service: Service, { id, rolloutState }: Deployment): Promise<Verdict | undefined> {
    const ours = service.deployments?.find((deployment) => deployment.id === id);
    this.wasListed ||= ours !== undefined;
    if (ours?.status !== "PRIMARY" || ours.rolloutState !== "IN_PROGRESS") await this.record?.load();

    const primary = primaryOf(service);
    if (primary && rolloutState !== "FAILED" && this.isSuccessor(service, ours, primary)) {
      this.followInstead(primary);
      return this.judgeDeployment(service, primary);
    }
    // The record is ahead of this read, which does not show yet what has replaced the deployment.
    if (this.record?.wasReplaced && !this.isLater(primary)) return this.whileUnlisted(service);

    const hasEnded =
      rolloutState === "FAILED" ||
      this.showsFailed(service, ours) ||
      this.record?.hasFailed ||
      (ours !== undefined && ours.status !== "PRIMARY");
    if (hasEnded || (!ours && this.isReplacedAfterSuccess(service))) return this.failure(service, ours);
    if (!ours) return this.whileUnlisted(service);

    const staleCount = this.doubtCount(service);
    if (!staleCount && this.isComplete(service, ours)) return undefined;
    const trouble =
      (await this.tasks.keepFailing(service, this.name)) ??
      refusedRole(this.options.iamPropagationTimeout, this.events, service, ours);
    if (trouble || this.tasks.failures.length > 0) this.status = "stuck";
    return trouble ?? staleCount ?? this.progress(service, ours, await this.stage.describe(service, ours));
  }

  private isSuccessor(service: Service, ours: Deployment | undefined, primary: Deployment): boolean {
    const hasFailed = this.showsFailed(service, ours) || this.showsRollback(service);
    return this.isLater(primary) && !hasFailed && deploysTheSame(service, this.reply);
  }

  private followInstead(successor: Deployment): void {
    const { target, options } = this;
    target.aws.report.info(`${this.name} was replaced by ${successor.id} of the same revision. Following that one.`);
    this.deployment = successor;
    this.record = new DeploymentRecord(target, successor);
    this.tasks = new TaskWatch(target, successor.id, true, options);
    this.stage = new Stage(target.aws.deadline.clock, this.record);
    Object.assign(this, { status: "open", isNew: true, isScalingOnly: false, completeSince: undefined });
  }

  /** Both timestamps are ECS's. A stale read can show a deployment that this run never heard of, but an older one. */
  private isLater(other: Deployment | undefined): boolean {
    const { id, createdAt } = this.deployment ?? {};
    return this.isUnheardOf(other) && other?.id !== id && Number(other?.createdAt) >= Number(createdAt);
  }

  private isComplete(service: Service, ours: Deployment): boolean {
    const { desiredCount, deployments = [], healthCheckGracePeriodSeconds: gracePeriod = 0 } = service;
    const hasCount = ours.desiredCount === desiredCount && ours.runningCount === desiredCount && !ours.pendingCount;
    const isAlone = deployments.every((other) => other === ours || !(other.runningCount || other.pendingCount));
    const looksComplete = hasCount && isAlone && !this.record?.isOpen;
    if (ours.rolloutState) return looksComplete && ours.rolloutState === "COMPLETED";

    // Behind a Classic Load Balancer there is no state, and a running task may yet fail its health checks.
    this.completeSince = looksComplete && deployments.length === 1 ? (this.completeSince ?? this.now) : undefined;
    if (this.completeSince === undefined) return false;
    // A daemon's count is 0 until the scheduler has counted the instances.
    const needsNoTasks = desiredCount === 0 && service.schedulingStrategy !== "DAEMON";
    if (this.isScalingOnly || needsNoTasks || this.record?.latest?.status === "SUCCESSFUL") return true;
    if (this.events.since(service).some((text) => text.includes("reached a steady state"))) return true;
    // ECS leaves that event out if it gave it in the last six hours. Then the tasks have to prove themselves by lasting.
    return this.earlier !== undefined && this.now - this.completeSince >= HEALTH_CHECKS + gracePeriod * SECOND;
  }

  private showsFailed(service: Service, ours: Deployment | undefined): boolean {
    const event = `${this.deployment?.id}) deployment failed`;
    return ours?.rolloutState === "FAILED" || this.events.since(service).some((text) => text.includes(event));
  }

  private showsRollback(service: Service): boolean {
    return (
      this.record?.isRollingBack ||
      /rolling back/.test(primaryOf(service)?.rolloutStateReason ?? "") ||
      this.events.since(service).some((text) => text.startsWith("rolling back"))
    );
  }

  private failure(service: Service, ours: Deployment | undefined): Verdict {
    const primary = primaryOf(service);
    const isPrimary = primary === undefined || primary === ours;
    const reasons = [
      ours?.rolloutState === "FAILED" ? ours.rolloutStateReason : undefined,
      this.record?.hasFailed ? this.record.latest?.statusReason : undefined,
    ].filter(Boolean);
    const isRolledBack = this.showsRollback(service);

    if (!isPrimary && !isRolledBack && !this.showsFailed(service, ours)) {
      const reason = `${this.name} was replaced by ${primary.id} of ${revisionOf(primary)}, which this run did not start.`;
      const hint = "Find out who else deploys this service. `pulumi up` deploys the program's version again.";
      if (this.isNew) return { kind: "blocked", summary: reason, hint };
      // A deployment that a rollback revived was not the primary one for a while, and a stale read can still show that.
      return {
        kind: "wait",
        summary: `waiting for ECS to show ${this.deployment?.id}`,
        hint,
        limit: { key: "replaced", ms: DOUBT, reason },
      };
    }
    const outcome = isPrimary ? "" : `, and ECS rolled back to ${revisionOf(primary)}`;
    const summary = [`${this.name} failed${outcome}.`, ...reasons].join("\n");
    if (!isPrimary || !(isRolledBack || this.expectsRollback(service)))
      return { kind: "blocked", summary, hint: TRY_AGAIN };
    // State should hold what the rollback brings back, and this read does not show that yet.
    this.status = "stuck";
    const limit = { key: "rollback", ms: DOUBT, reason: summary };
    return { kind: "wait", summary: "waiting for ECS to roll back the failed deployment", hint: TRY_AGAIN, limit };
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
    return deployment !== undefined && !this.predecessors.some(({ id }) => id === deployment.id);
  }

  /** Either the read is from before the write, or the deployment has come and gone. Only time tells which. */
  private whileUnlisted(service: Service): Wait {
    const primary = primaryOf(service);
    const isLikelyGone =
      !this.record?.isOpen && !this.record?.wasReplaced && (this.wasListed || this.isUnheardOf(primary));
    const reason = `${this.name} is gone: it was rolled back or replaced. The service runs ${revisionOf(primary)}.`;
    const limit = isLikelyGone ? { key: "gone", ms: DOUBT, reason } : { key: "unlisted", ms: STALE_AT_MOST, reason };
    return { kind: "wait", summary: `waiting for ECS to show ${this.deployment?.id}`, hint: TRY_AGAIN, limit };
  }

  /** Scaling starts no deployment, so a read from before it shows the same one, complete, at the old count. */
  private doubtCount({ desiredCount, schedulingStrategy }: Service): Wait | undefined {
    const target = this.reply.desiredCount;
    if (schedulingStrategy === "DAEMON") return undefined;
    if (desiredCount === target) return void (this.countShownAt = this.now);

    const wait: Wait = { kind: "wait", summary: `waiting for ECS to show the desired count of ${target}` };
    if (!this.hasShownCount && this.options.scaledFrom.includes(desiredCount)) {
      const reason = `ECS accepted the desired count of ${target}, but the service is still at ${desiredCount}.`;
      const hint = 'If an autoscaler owns the count, set `ignoreChanges: ["desiredCount"]`.';
      return { ...wait, hint, limit: { key: "count", ms: STALE_AT_MOST, reason } };
    }
    // An autoscaler has moved it since.
    return this.now - (this.countShownAt ?? this.startedAt) < DOUBT ? wait : undefined;
  }

  /** CodeDeploy and external controllers roll out by themselves, so only the count is this resource's to wait for. */
  private judgeTaskSets(service: Service): Verdict | undefined {
    const set = primarySet(service);
    if (!set) {
      const isExternal = service.deploymentController?.type === "EXTERNAL";
      return isExternal ? undefined : { kind: "wait", summary: "waiting for ECS to show the service's tasks" };
    }
    const share = Math.ceil(((service.desiredCount ?? 0) * (set.scale?.value ?? 100)) / 100);
    const isSteady = set.stabilityStatus === "STEADY_STATE" && set.runningCount === share;
    return this.doubtCount(service) ?? (isSteady ? undefined : this.progress(service, set));
  }

  private progress(service: Service, ours: Deployment, stage?: string): Wait {
    const failed = Math.max(ours.failedTasks ?? 0, this.tasks.failures.length);
    const counts = `${ours.runningCount} of ${service.desiredCount} running, ${ours.pendingCount} pending, ${failed} failed`;
    const [event] = this.events.since(service);
    const latest = event ? `; latest event: ${event.replace(/(: \(task \w+\).*|\.)$/, "")}` : "";
    const summary = `rolling out ${revisionOf(ours)}: ${counts}${stage ? `; ${stage}` : ""}${latest}`;
    // More time helps only a deployment that is getting somewhere.
    const isFailing = failed > 0 && !stage?.includes("BAKE_TIME");
    return { kind: "wait", summary, ...(isFailing && { hint: TRY_AGAIN }) };
  }

  private get name(): string {
    return `Deployment ${this.deployment?.id} of ${revisionOf(this.deployment)}`;
  }
}
