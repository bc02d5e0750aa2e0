import type { ServiceDeployment, ServiceDeploymentBrief } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { HOUR, SECOND } from "../../reconcile/time/duration";
import type { Target } from "../services";

/** The service's records from about that time on. ECS's own timestamp only shortens a list that goes back 90 days. */
export function listRecords(aws: Aws, target: Target, from: Date | undefined): Promise<ServiceDeploymentBrief[]> {
  const createdAt = from && { after: new Date(from.getTime() - HOUR) };
  const filter = { cluster: target.cluster, service: target.name, createdAt, maxResults: 100 };
  return aws.withTimeout(10 * SECOND).list("ecs", "ListServiceDeployments", filter, (page) => page.serviceDeployments);
}

/** The whole of a record that a list has shown in brief. */
export async function describeRecord(
  aws: Aws,
  brief: ServiceDeploymentBrief | undefined,
): Promise<ServiceDeployment | undefined> {
  const arn = brief?.serviceDeploymentArn;
  if (!arn) return undefined;
  const answer = await aws
    .withTimeout(5 * SECOND)
    .read("ecs", "DescribeServiceDeployments", { serviceDeploymentArns: [arn] });
  return answer.serviceDeployments?.[0];
}

/** The task definition of the service revision that a record names. */
export async function taskDefinitionOf(aws: Aws, serviceRevisionArn: string): Promise<string | undefined> {
  const { serviceRevisions } = await aws
    .withTimeout(10 * SECOND)
    .read("ecs", "DescribeServiceRevisions", { serviceRevisionArns: [serviceRevisionArn] });
  return serviceRevisions?.[0]?.taskDefinition;
}
