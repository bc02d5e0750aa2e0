import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { taskRoleEvent } from "./errors.js";
import {
  type Behaviour,
  controllerOf,
  type Deployment,
  type EcsService,
  isClassic,
  type Pause,
  type Task,
} from "./model.js";
import { revisionOf } from "./settings.js";
import { STOPS } from "./stops.js";
import type { World } from "./world.js";

const SIX_HOURS = 6 * 3_600_000;
const LONGEST_PAUSE = 15 * 60_000;
const BEFORE_SHIFT = ["POST_SCALE_UP", "POST_TEST_TRAFFIC_SHIFT", "PRE_PRODUCTION_TRAFFIC_SHIFT"];

/** Starts and stops one service's tasks, and moves its deployments along. */
export class Scheduler {
  constructor(
    private readonly world: World,
    private readonly service: EcsService,
  ) {}

  /** Starts a deployment of the service's present settings. */
  deploy() {
    const { world, service } = this;
    const [previous] = service.deployments;
    if (previous?.record?.status === "IN_PROGRESS") {
      Object.assign(previous.record, { status: "STOPPED", statusReason: "Replaced by a new service deployment." });
    }
    const deployment = this.newDeployment(revisionOf(service.settings));
    this.promote(deployment);
    service.started.push(deployment.id);

    const { recordsCover } = world.readings;
    const isCovered = recordsCover === "all" || (recordsCover === "not classic" && !isClassic(service.settings));
    if (!isCovered || controllerOf(service.settings) !== "ECS") return;
    const arn = (kind: string, id: string) => `${service.arn.replace(":service/", `:${kind}/`)}/${id}`;
    deployment.record = {
      arn: arn("service-deployment", randomBytes(15).toString("base64url")),
      revisionArn: arn("service-revision", deployment.id.slice("ecs-svc/".length)),
      taskDefinition: service.settings.taskDefinition,
      createdAt: world.now,
      status: "IN_PROGRESS",
      lifecycleStage: service.settings.deploymentConfiguration.strategy === "ROLLING" ? undefined : "SCALE_UP",
    };
    service.records.unshift(deployment.record);
  }

  /** Has the scheduler look at the service soon. */
  wake(ms = this.world.timing.schedule) {
    this.after(ms, () => undefined);
  }

  drain() {
    const { world, service } = this;
    service.status = "DRAINING";
    service.settings.desiredCount = 0;
    world.later(service, world.timing.drain, () => {
      this.stopAll(service.tasks);
      service.deployments = [];
      service.status = world.readings.purgesAtOnce ? "MISSING" : "INACTIVE";
    });
  }

  /** Ends the primary deployment as failed, and rolls back if asked to and if there is something to go back to. */
  fail(cause: "circuit breaker" | "alarm" | "user", rollBack: boolean) {
    const { world, service } = this;
    const failed = service.deployments[0]!;
    const what = { "circuit breaker": "tasks failed to start", alarm: "alarm detected", user: "stopped by user" }[
      cause
    ];
    Object.assign(failed, { state: "FAILED", reason: `ECS deployment ${cause}: ${what}.` });
    if (cause !== "user") this.event(`(deployment ${failed.id}) deployment failed: ${what}.`);

    // A rollback that fails is not rolled back.
    if (failed.undoes?.status === "ROLLBACK_IN_PROGRESS") return void (failed.undoes.status = "ROLLBACK_FAILED");

    const record = failed.record ?? ({} as NonNullable<Deployment["record"]>);
    if (cause === "alarm") record.triggeredAlarmNames = service.settings.deploymentConfiguration.alarms.alarmNames;
    const good = service.lastCompleted;
    if (!rollBack) return void Object.assign(record, { status: "STOPPED", statusReason: failed.reason });
    if (!good) {
      const statusReason = "No rollback candidate was found to run the rollback.";
      return void Object.assign(record, { status: "ROLLBACK_FAILED", statusReason });
    }
    const why = {
      "circuit breaker": "because the circuit breaker threshold was exceeded",
      alarm: "by an alarm",
      user: "by user",
    };
    Object.assign(record, {
      status: "ROLLBACK_IN_PROGRESS",
      statusReason: `Service deployment rolled back ${why[cause]}.`,
    });

    const back = world.readings.rollbackMakesNewDeployment ? this.newDeployment(good.revision) : good;
    const reason = `ECS deployment ${cause}: rolling back to deploymentId ${good.id}.`;
    Object.assign(back, { state: "IN_PROGRESS", reason, undoes: record, bakedAt: world.now });
    Object.assign(service.settings, good.revision);
    this.promote(back);
    this.event(`rolling back to deployment ${good.id}.`);
    this.stopAll(this.tasksOf(failed));
    failed.status = "DRAINING";
    if (world.readings.failedVisibleMs === 0) this.forget([failed]);
    else this.after(world.readings.failedVisibleMs, () => this.forget([failed]));
    this.wake();
  }

  /** Ends a pause, as ContinueServiceDeployment or its timeout does. */
  resume(pause: Pause, action: Pause["timeoutAction"], status: Pause["status"]) {
    const { record } = this.service.deployments[0]!;
    if (pause.status !== "AWAITING_ACTION" || !record?.pauses?.includes(pause)) return;
    pause.status = status;
    if (action === "ROLLBACK") this.fail("user", true);
    this.wake();
  }

  /** Enters the stage, and says whether a hook holds the deployment there. */
  private isPausedIn(stage: string, { record, undoes }: Deployment) {
    const { world, service } = this;
    const { lifecycleHooks = [] } = service.settings.deploymentConfiguration;
    const hook = lifecycleHooks.find(
      (each: any) => each.targetType === "PAUSE" && each.lifecycleStages.includes(stage),
    );
    if (!hook || undoes || record?.status !== "IN_PROGRESS") return false;
    const earlier = record.pauses?.find((each) => each.stage === stage);
    if (earlier) return earlier.status === "AWAITING_ACTION";

    const { action: timeoutAction = "ROLLBACK", timeoutInMinutes = 1440 } = hook.timeoutConfiguration ?? {};
    const ms = timeoutInMinutes * world.timing.minute;
    const hookId = `ecs-pause-${randomBytes(8).toString("hex")}`;
    const pause: Pause = { hookId, stage, status: "AWAITING_ACTION", expiresAt: world.now + ms, timeoutAction };
    record.pauses = [...(record.pauses ?? []), pause];
    record.lifecycleStage &&= stage;
    this.after(ms, () => this.resume(pause, timeoutAction, "TIMED_OUT"));
    return true;
  }

  /** Whether the traffic has yet to shift in full. Linear and canary deployments bake between their steps. */
  private isShifting(primary: Deployment) {
    const { world, service } = this;
    const { linearConfiguration: linear, canaryConfiguration: canary } = service.settings.deploymentConfiguration;
    if (BEFORE_SHIFT.some((stage) => this.isPausedIn(stage, primary))) return true;
    if (primary.shiftedAt === undefined) {
      const steps = linear ? (Math.ceil(100 / linear.stepPercent) - 1) * linear.stepBakeTimeInMinutes : 0;
      const minutes = service.lastCompleted ? (canary?.canaryBakeTimeInMinutes ?? steps) : 0;
      primary.shiftedAt = world.now + minutes * world.timing.minute;
      if (minutes > 0) this.wake(primary.shiftedAt - world.now);
      if (primary.record) primary.record.lifecycleStage &&= "PRODUCTION_TRAFFIC_SHIFT";
    }
    return world.now < primary.shiftedAt || this.isPausedIn("POST_PRODUCTION_TRAFFIC_SHIFT", primary);
  }

  private newDeployment(revision: Deployment["revision"]): Deployment {
    const id = `ecs-svc/${randomInt(1e9, 1e10)}${randomInt(1e8, 1e9)}`;
    return {
      ...{ id, revision, status: "PRIMARY", state: "IN_PROGRESS", reason: `ECS deployment ${id} in progress.` },
      ...{ desiredCount: 0, failedTasks: 0, launchFailures: 0, createdAt: this.world.now, nextLaunchAt: 0 },
    };
  }

  private promote(deployment: Deployment) {
    const others = this.service.deployments.filter((other) => other !== deployment);
    for (const other of others) if (other.status === "PRIMARY") other.status = "ACTIVE";
    deployment.status = "PRIMARY";
    this.service.deployments = [deployment, ...others];
  }

  private after(ms: number, work: () => void) {
    this.world.later(this.service, ms, () => {
      if (this.service.status !== "ACTIVE") return;
      work();
      this.reconcile();
    });
  }

  private reconcile() {
    const { world, service } = this;
    const [primary] = service.deployments;
    if (!primary || primary.state === "FAILED" || this.isPausedIn("PRE_SCALE_UP", primary)) return;
    if (service.settings.schedulingStrategy === "DAEMON") service.settings.desiredCount = service.cluster.instances;
    const desired = (primary.desiredCount = service.settings.desiredCount);
    const tasks = this.tasksOf(primary);

    this.stopAll(tasks.slice(desired));
    if (tasks.length < desired && world.now >= primary.nextLaunchAt) this.launch(primary, desired - tasks.length);
    const { earlySuccessCriteria: early } = service.settings.deploymentConfiguration;
    const percent = early?.enable && primary.state === "IN_PROGRESS" ? early.healthyPercent : 100;
    if (tasks.filter((task) => task.healthy).length < Math.ceil((desired * percent) / 100)) return;
    if (primary.state === "IN_PROGRESS") this.finish(primary);
    else this.event("has reached a steady state.");
  }

  private launch(deployment: Deployment, count: number) {
    const { world, service } = this;
    const definition = world.taskDefinitions.find(({ arn }) => arn === deployment.revision.taskDefinition)!;
    const isRefused = world.unusableRole(definition.role) !== undefined;
    if (isRefused || definition.tasks === "no capacity") {
      const unplaced = "was unable to place a task because no container instance met all of its requirements.";
      this.event(isRefused ? taskRoleEvent(definition.role!) : unplaced);
      this.pause(deployment, 2 * world.timing.relaunch);
      if (isRefused && world.readings.roleFailuresTripBreaker) this.countFailure(deployment);
      return;
    }
    const tasks = Array.from({ length: count }, (): Task => {
      const id = randomBytes(16).toString("hex");
      return { id, startedBy: deployment.id, definition, status: "PENDING", healthy: false };
    });
    service.tasks.push(...tasks);
    this.event(`has started ${count} tasks: ${tasks.map(({ id }) => `(task ${id})`).join(" ")}.`);
    for (const task of tasks) this.run(deployment, task, definition.tasks);
  }

  private run(deployment: Deployment, task: Task, behaviour: Behaviour) {
    const { timing } = this.world;
    const stop = STOPS[behaviour];
    const unlessStopped = (work: () => void) => () => task.status === "STOPPED" || work();
    const settle = () => {
      if (stop) return this.failTask(deployment, task, behaviour);
      task.healthy = true;
      deployment.failedTasks = deployment.launchFailures = 0;
    };
    const start = () => {
      if (stop?.stopCode === "TaskFailedToStart") return settle();
      task.status = "RUNNING";
      this.after(timing.health, unlessStopped(settle));
    };
    this.after(timing.start, unlessStopped(start));
  }

  private failTask(deployment: Deployment, task: Task, behaviour: Behaviour) {
    const { world, service } = this;
    const stop = { ...STOPS[behaviour]! };
    if (behaviour === "unhealthy") {
      const { targetGroupArn, loadBalancerName } = service.settings.loadBalancers[0] ?? {};
      const where = targetGroupArn ? `(target-group ${targetGroupArn})` : `(elb ${loadBalancerName})`;
      stop.stoppedReason += ` ${where}`;
      this.event(
        `(task ${task.id}) (port 80) is unhealthy in ${where} due to (reason Health checks failed with these codes: [503]).`,
      );
    }
    Object.assign(task, { status: "STOPPED", stop });

    const waves = Math.floor(deployment.launchFailures++ / Math.max(1, deployment.desiredCount));
    if (waves >= 3) this.event("is unable to consistently start tasks successfully.");
    this.pause(deployment, Math.min(world.timing.relaunch * 2 ** waves, LONGEST_PAUSE));
    const isExit = stop.stopCode === "EssentialContainerExited";
    if (behaviour !== "spot interruption" && (!isExit || world.readings.exitsTripBreaker))
      this.countFailure(deployment);
  }

  private pause(deployment: Deployment, ms: number) {
    deployment.nextLaunchAt = this.world.now + ms;
    this.wake(ms);
  }

  private countFailure(deployment: Deployment) {
    const { enable, rollback } = this.service.settings.deploymentConfiguration.deploymentCircuitBreaker;
    const threshold = Math.min(200, Math.max(3, Math.ceil(deployment.desiredCount / 2)));
    const isRolling = deployment.status === "PRIMARY" && deployment.state === "IN_PROGRESS";
    if (++deployment.failedTasks >= threshold && enable && isRolling) this.fail("circuit breaker", rollback);
  }

  /** The new tasks are healthy. What is left is to bake, and to drain the old ones. */
  private finish(primary: Deployment) {
    const { world, service } = this;
    const { alarms, strategy, bakeTimeInMinutes, earlySuccessCriteria } = service.settings.deploymentConfiguration;
    if (primary.bakedAt === undefined && this.isShifting(primary)) return;
    const minutes = strategy === "ROLLING" ? (alarms?.enable ? 5 : 0) : bakeTimeInMinutes;
    if (primary.bakedAt === undefined) {
      primary.bakedAt = world.now + minutes * world.timing.minute;
      this.wake(primary.bakedAt - world.now);
      const fires = alarms?.enable && this.tasksOf(primary)[0]?.definition.tasks === "fires alarm";
      const fire = () => primary.status === "PRIMARY" && this.fail("alarm", alarms.rollback);
      if (fires) this.after((primary.bakedAt - world.now) / 2, fire);
    }
    const isBaking = world.now < primary.bakedAt;
    if (primary.record?.lifecycleStage) primary.record.lifecycleStage = isBaking ? "BAKE_TIME" : "CLEAN_UP";
    if (isBaking && strategy !== "ROLLING") return;

    const others = service.deployments.filter((other) => other !== primary);
    const leaving = others.filter((other) => other.status === "ACTIVE");
    for (const other of leaving) other.status = "DRAINING";
    if (leaving.length > 0) this.after(world.timing.drain, () => this.forget(leaving));
    const defers = earlySuccessCriteria?.enable && earlySuccessCriteria.sourceServiceRevisionCleanup === "DEFERRED";
    if (isBaking || (others.length > 0 && !defers)) return;

    Object.assign(primary, { state: "COMPLETED", reason: `ECS deployment ${primary.id} completed.` });
    if (primary.record) primary.record.status = "SUCCESSFUL";
    if (primary.undoes) Object.assign(primary.undoes, { status: "ROLLBACK_SUCCESSFUL", finishedAt: world.now });
    service.lastCompleted = primary;
    this.event(`(deployment ${primary.id}) deployment completed.`);
    this.event("has reached a steady state.");
  }

  private forget(deployments: Deployment[]) {
    const gone = deployments.filter(({ status }) => status !== "PRIMARY");
    this.stopAll(gone.flatMap((deployment) => this.tasksOf(deployment)));
    this.service.deployments = this.service.deployments.filter((deployment) => !gone.includes(deployment));
  }

  private tasksOf({ id }: Deployment) {
    return this.service.tasks.filter((task) => task.startedBy === id && task.status !== "STOPPED");
  }

  private stopAll(tasks: Task[]) {
    for (const task of tasks.filter(({ status }) => status !== "STOPPED")) {
      const stoppedReason = `Scaling activity initiated by (deployment ${task.startedBy})`;
      const stop = { stopCode: "ServiceSchedulerInitiated", stoppedReason, exitCode: 0 };
      Object.assign(task, { status: "STOPPED", healthy: false, stop });
    }
  }

  private event(text: string) {
    const { world, service } = this;
    const message = `(service ${service.name}) ${text}`;
    if (service.events.some((event) => event.message === message && world.now - event.at < SIX_HOURS)) return;
    service.events.unshift({ id: randomUUID(), at: world.now, message });
  }
}
