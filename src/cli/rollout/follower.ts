import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { describeService } from "../../ecs/api/describe";
import { diagnose } from "../../ecs/deployment/diagnose";
import { latestIfRolledBack } from "../../ecs/deployment/observe";
import { nameOf, remainderOf, verdictOf } from "../../ecs/deployment/verdict";
import { readEvidence } from "../../ecs/deployment/watch/observe";
import { watchAfter, watchOfDeployment, watchOfRolledBack } from "../../ecs/deployment/watch/state";
import type { Limits, Watch } from "../../ecs/deployment/watch/watch";
import { serviceLabel } from "../../ecs/names";
import { hasTaskSets, isActive, isRevived, primaryOf, primarySet, revisionOf, type Target } from "../../ecs/services";
import { Failure, TimeoutError } from "../../reconcile/failure";
import { Loop } from "../../reconcile/loop";
import { planOf, type Plan, type Wait } from "../../reconcile/plan";
import { LAG } from "../../reconcile/time/lag";

export interface Outcome {
  status: "succeeded" | "failed" | "timed out";
  service: Service;
  /** The deployment or task set that was followed, if one was found. */
  deployment: Deployment | undefined;
  /** The verdict, and after it the diagnosis. */
  lines: string[];
}

/** A failure to find out, which says nothing about the deployment. */
class NoVerdict extends Failure {}

/** Picks a deployment that something else has started, and watches it until the shared verdict is in. It only reads. */
export class Follower {
  private service!: Service;
  private watch?: Watch;
  /** A read has shown the primary deployment as complete, with no task running. */
  private wasEmpty = false;

  constructor(
    private readonly aws: Aws,
    private readonly target: Target,
    /** As `family:revision`. Without one, the latest deployment is meant. */
    private readonly revision: string | undefined,
    private readonly limits: Limits,
  ) {}

  /** Throws only if there is no verdict. */
  async follow(logLines = 0): Promise<Outcome> {
    const observe = (): Promise<void> =>
      this.look().catch((error: unknown) => {
        const { message, hint } = Failure.from(error);
        throw new NoVerdict(message, { hint, cause: error });
      });
    try {
      await observe();
      await new Loop<never, void>(this.aws, { plan: () => this.plan(), observe, async run() {}, record() {} }).run();
      const { watch, service, deployment } = this;
      const remainder = remainderOf(watch!, service);
      return this.outcome("succeeded", [remainder ?? `${nameOf(deployment)} has succeeded.`]);
    } catch (error) {
      if (error instanceof NoVerdict || !(error instanceof Failure)) throw error;
      const causes = await diagnose(this.aws, this.target, { watch: this.watch, read: this.service }, logLines);
      const lines = [error.message, ...causes, error.hint ?? ""].flatMap((text) => text.split("\n"));
      return this.outcome(error instanceof TimeoutError ? "timed out" : "failed", lines);
    }
  }

  private outcome(status: Outcome["status"], lines: string[]): Outcome {
    return { status, service: this.service, deployment: this.deployment, lines };
  }

  private get deployment(): Deployment | undefined {
    return this.watch && (this.watch.deployment ?? primarySet(this.watch.start));
  }

  private async look(): Promise<void> {
    const { aws, target } = this;
    const service = (this.service = await this.describe());
    const watch = this.watch ?? (await this.pick(service));
    const evidence = watch && (await readEvidence(aws, target, watch, service));
    this.watch = watch && watchAfter(watch, service, aws.deadline.clock.now(), evidence);
  }

  private async describe(): Promise<Service> {
    const { aws, target } = this;
    for (const { deadline } = aws.withTimeout(LAG.service); ; await deadline.pause(LAG.rechecks.at(-1)!)) {
      const service = await describeService(aws, target.cluster, target.name);
      if (isActive(service)) return service;
      if (deadline.expired) {
        throw new Failure(`There is no active ${serviceLabel(target)} in ${aws.connection.region}.`, {
          hint: "Check --service, --cluster and --region.",
        });
      }
    }
  }

  /** Nothing, for as long as the deployment that is meant may not show yet. */
  private async pick(service: Service): Promise<Watch | undefined> {
    const { aws, target, revision, limits } = this;
    if (hasTaskSets(service)) {
      if (revision) return this.isWanted(primarySet(service)) ? watchOfDeployment(service, limits, false) : undefined;
      throw new Failure(`The service's ${service.deploymentController?.type} controller leaves no record in ECS.`, {
        hint: "Give --task-definition, so that a rollback cannot pass for a success.",
      });
    }
    const primary = primaryOf(service)!;
    this.wasEmpty ||= primary.rolloutState === "COMPLETED" && primary.runningCount === 0;
    const listed = isRevived(primary) ? service.deployments!.find((each) => each.rolloutState === "FAILED") : undefined;
    const rolledBack = listed ?? (await latestIfRolledBack(aws, target, service));

    // A stale read shows the time before the deployment began, when the one before it had ended.
    const hasBegun = primary.rolloutState === "IN_PROGRESS" && !rolledBack;
    if (!hasBegun && aws.deadline.elapsed < LAG.ownersUpdate) return undefined;
    if (rolledBack && this.isWanted(rolledBack)) return watchOfRolledBack(service, rolledBack, limits);
    // What a rollback has brought back is not the latest deployment, whose record is still to come.
    if (!this.isWanted(primary) || (!revision && isRevived(primary))) return undefined;
    const watch = watchOfDeployment(service, limits, false);
    return { ...watch, isFromZero: this.wasEmpty && !watch.isRolling && service.desiredCount !== 0 };
  }

  private isWanted(deployment: Deployment | undefined): boolean {
    return !this.revision || revisionOf(deployment) === this.revision;
  }

  private plan(): Plan<never> {
    const { watch, service, aws } = this;
    // A controller that rolls back makes another task set the primary one, and that one's health proves nothing.
    if (!watch || (hasTaskSets(service) && !this.isWanted(primarySet(service)))) return [this.whileUnseen()];
    return planOf(verdictOf(watch, service, aws.deadline.clock.now()));
  }

  private whileUnseen(): Wait {
    const { service, revision } = this;
    const wait: Wait = { kind: "wait", summary: `looking for ${revision ?? "the latest deployment"}` };
    if (service.taskSets?.some((set) => this.isWanted(set))) {
      return {
        ...wait,
        summary: `waiting for the ${service.deploymentController?.type} controller to deploy ${revision}`,
      };
    }
    const running = revisionOf(primaryOf(service) ?? primarySet(service));
    const reason = revision
      ? `The service is set to ${running}, and is not deploying ${revision}.`
      : `The latest deployment failed, and ECS rolled back to ${running}.`;
    return { ...wait, limit: { key: "unseen", ms: LAG.controller, reason } };
  }
}
