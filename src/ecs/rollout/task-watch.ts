import type { Service, Task } from "@aws-sdk/client-ecs";
import { AwsError } from "../../aws/errors";
import type { Blocked } from "../../reconcile/plan";
import { SECOND } from "../../reconcile/time/duration";
import { hasFailed, lackedPermission } from "../diagnosis/stop-reasons";
import type { RolloutOptions, Target } from "./target";
import { StoppedTasks } from "./stopped-tasks";

/** Tasks cannot be listed for ten services at once, so they are read less and less often, within these bounds. */
const PAUSE = { shortest: 2 * SECOND, longest: 15 * SECOND };

/** Notices that a deployment's tasks keep failing. Without a circuit breaker, ECS would go on starting them for ever. */
export class TaskWatch {
  readonly stopped: StoppedTasks;
  private readonly startedAt: number;
  private nextReadAt = -Infinity;
  /** The tasks that had stopped before the write. Not known until the first read, unless the deployment is new. */
  private old: Set<string | undefined> | undefined;

  constructor(
    private readonly target: Target,
    deploymentId: string | undefined,
    isNew: boolean,
    private readonly options: RolloutOptions,
  ) {
    this.stopped = new StoppedTasks(target, deploymentId);
    this.startedAt = target.aws.deadline.clock.now();
    this.old = isNew ? new Set() : undefined;
  }

  get failures(): Task[] {
    const { old } = this;
    return old ? this.stopped.all.filter((task) => hasFailed(task) && !old.has(task.taskArn)) : [];
  }

  /** `deployment` names it in a sentence. */
  async keepFailing(service: Service, deployment: string): Promise<Blocked | undefined> {
    await this.readIfDue();
    const { failures } = this;
    const mayStillSpread = this.elapsed < this.options.iamPropagationTimeout;
    const count = failures.filter((task) => !(mayStillSpread && lackedPermission(task))).length;
    const threshold = this.options.failedTaskThreshold ?? defaultThreshold(service);
    if (threshold === 0 || count < threshold) return undefined;
    return {
      kind: "blocked",
      summary: `${deployment} is failing: ${count} of its tasks stopped, and ECS would keep retrying.`,
      hint:
        "Fix the cause, then run `pulumi up` again. If tasks are expected to fail at first, raise " +
        `\`failedTaskThreshold\` (now ${threshold}), or set it to 0.`,
    };
  }

  private get elapsed(): number {
    return this.target.aws.deadline.clock.now() - this.startedAt;
  }

  /** A failure here only delays the verdict: the rollout ends by ECS's word or by the deadline. */
  private async readIfDue(): Promise<void> {
    if (this.elapsed < this.nextReadAt) return;
    this.nextReadAt = this.elapsed + Math.min(Math.max(this.elapsed / 4, PAUSE.shortest), PAUSE.longest);
    try {
      await this.stopped.load();
      this.old ??= new Set(this.stopped.all.map(({ taskArn }) => taskArn));
    } catch (error) {
      if (error instanceof AwsError && error.code.startsWith("AccessDenied")) this.nextReadAt = Infinity;
    }
  }
}

/** Failing before a circuit breaker does would hide its rollback. Twice the count takes more than one bad wave. */
function defaultThreshold({ desiredCount = 0, deploymentConfiguration }: Service): number {
  return deploymentConfiguration?.deploymentCircuitBreaker?.enable ? 0 : Math.max(3, 2 * desiredCount);
}
