import type { Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../aws/client/aws";
import { required } from "../aws/errors";
import { Failure } from "../reconcile/failure";
import { rechecked } from "../reconcile/time/rechecked";
import { describeService } from "./api/describe";
import { describeTaskDefinition } from "./api/tasks";
import { lastWorking } from "./deployment/last-working";
import { serviceLabel, shortName } from "./names";
import { isActive, revisionOf, type Target } from "./services";

export interface ImageQuery {
  container: string;
  fallback?: string;
}

/** The container's image in the service's last deployment that worked. A failed read throws, and never falls back. */
export async function readDeployedImage(
  aws: Aws,
  target: Target,
  { container, fallback }: ImageQuery,
): Promise<string> {
  const service = await find(aws, target);
  const { taskDefinition, unfinished, failing } = service ? await lastWorking(aws, target, service) : {};
  const label = `the ${serviceLabel(target)}`;
  if (!taskDefinition) {
    const cause = service ? `No deployment of ${label} has worked yet` : `There is no ${serviceLabel(target)}`;
    if (!fallback) throw new Failure(`${cause}.`, { hint: "Give `fallback`, the image to start with." });
    aws.report.warn(`${cause}, so the image is \`fallback\`.`);
    return fallback;
  }

  const revision = shortName(taskDefinition);
  const { containerDefinitions: containers } = await describeTaskDefinition(aws, taskDefinition);
  const found = containers.find(({ name }) => name === container);
  if (!found) {
    const names = containers.map(({ name }) => name).join(", ");
    throw new Failure(`${revision} has no container "${container}", only ${names}.`, {
      hint: "Check `container`. To add or rename one, give its image as plain text for one run.",
    });
  }
  if (unfinished)
    aws.report.warn(`${revision} is still being deployed to ${label}. Its image is used, but may yet fail.`);
  if (failing) aws.report.warn(`${revisionOf(failing)} is failing on ${label}, so the image is that of ${revision}.`);
  return required(found.image, "DescribeTaskDefinition", "image");
}

/** One read that misses the service may be stale, and would put the fallback over a running release. */
function find(aws: Aws, { cluster, name }: Target): Promise<Service | undefined> {
  return rechecked(aws.deadline, async () => {
    const service = await describeService(aws, cluster, name);
    return isActive(service) ? service : undefined;
  });
}
