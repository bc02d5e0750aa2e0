import type { Deployment, ServiceDeployment, ServiceDeploymentBrief } from "@aws-sdk/client-ecs";
import { AwsError } from "../../aws/errors";
import { HOUR, SECOND } from "../../reconcile/time/duration";
import type { Target } from "./target";
import { shortName } from "../names";

/** The service's records from about that time on. ECS's own timestamp only shortens a list that goes back 90 days. */
export function listRecords({ aws, cluster, name }: Target, from: Date | undefined): Promise<ServiceDeploymentBrief[]> {
  const createdAt = from && { after: new Date(from.getTime() - HOUR) };
  const filter = { cluster, service: name, createdAt, maxResults: 100 };
  return aws.withTimeout(10 * SECOND).list("ecs", "ListServiceDeployments", filter, (page) => page.serviceDeployments);
}

export function isRollback(record: ServiceDeploymentBrief | undefined): boolean {
  return /^ROLLBACK_(REQUESTED|IN_PROGRESS|SUCCESSFUL)$/.test(record?.status ?? "");
}

/**
 * A deployment's entry in the service deployments API, which outlives its entry in the service. It is a second witness
 * only: it can come late, the caller may not be allowed to read it, and not every service may have one.
 */
export class DeploymentRecord {
  latest: ServiceDeploymentBrief | undefined;
  private isRefused = false;

  constructor(
    private readonly target: Target,
    private readonly deployment: Deployment,
  ) {}

  get isOpen(): boolean {
    return this.latest?.status === "PENDING" || this.latest?.status === "IN_PROGRESS";
  }

  get hasFailed(): boolean {
    return this.latest !== undefined && !this.isOpen && this.latest.status !== "SUCCESSFUL";
  }

  get isRollingBack(): boolean {
    return isRollback(this.latest);
  }

  get wasReplaced(): boolean {
    return this.hasFailed && /^Replaced by/.test(this.latest?.statusReason ?? "");
  }

  async load(): Promise<void> {
    if (this.isRefused) return;
    const { id = "", createdAt } = this.deployment;
    try {
      const all = await listRecords(this.target, createdAt);
      const ours = all.find((each) => each.status && shortName(each.targetServiceRevisionArn ?? "") === shortName(id));
      this.latest = ours ?? this.latest;
    } catch (error) {
      this.isRefused = error instanceof AwsError && error.kind === "refused" && !/NotFound|Conflict/.test(error.code);
      if (this.isRefused) this.latest = undefined;
    }
  }

  /** The whole record, if `load` has found it. */
  async describe(): Promise<ServiceDeployment | undefined> {
    const arn = this.latest?.serviceDeploymentArn;
    if (!arn) return undefined;
    const answer = await this.target.aws
      .withTimeout(5 * SECOND)
      .read("ecs", "DescribeServiceDeployments", { serviceDeploymentArns: [arn] });
    return answer.serviceDeployments?.[0];
  }
}
