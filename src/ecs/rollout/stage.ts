import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Clock } from "../../reconcile/time/clock";
import { formatDuration, MINUTE, SECOND } from "../../reconcile/time/duration";
import type { DeploymentRecord } from "./deployment-record";

const PAUSE = 15 * SECOND;

/** Tells a bake, a traffic shift or a hook from a hang, which the counts of tasks cannot. */
export class Stage {
  private name: string | undefined;
  private nextReadAt = -Infinity;

  constructor(
    private readonly clock: Clock,
    private readonly record: DeploymentRecord | undefined,
  ) {}

  /** Words for the status line, unless the deployment has no stages. */
  async describe(service: Service, ours: Deployment): Promise<string | undefined> {
    if (!this.record || ours.rolloutState !== "IN_PROGRESS") return undefined;
    const { strategy = "ROLLING", bakeTimeInMinutes, lifecycleHooks, alarms } = service.deploymentConfiguration ?? {};
    const areTasksUp = ours.runningCount === service.desiredCount;
    if (strategy !== "ROLLING" || lifecycleHooks?.length) await this.readIfDue(this.record);

    const bake = bakeTimeInMinutes ? `a bake time of ${formatDuration(bakeTimeInMinutes * MINUTE)}` : "a bake time";
    if (this.name === "BAKE_TIME") return `in stage BAKE_TIME, with ${bake}`;
    if (this.name) return `in stage ${this.name}`;
    if (areTasksUp && strategy !== "ROLLING") return `ECS shifts traffic, then waits out ${bake}`;
    return areTasksUp && alarms?.enable ? `ECS watches the alarms for ${bake}` : undefined;
  }

  private async readIfDue(record: DeploymentRecord): Promise<void> {
    if (this.clock.now() < this.nextReadAt) return;
    this.nextReadAt = this.clock.now() + PAUSE;
    if (!record.latest) await record.load();
    this.name = (await record.describe().catch(() => undefined))?.lifecycleStage;
  }
}
