import type { Service } from "@aws-sdk/client-ecs";
import { perIdentity } from "../../aws/client/shared";
import { hasMarker, MARKER_KEY } from "../../aws/create-marker";
import type { AwsEnv } from "../../aws/resource";
import { SECOND } from "../../reconcile/time/duration";
import { ensure } from "../../reconcile/memo";
import { describeService, isActive } from "../api/describe";
import { serviceLabel, shortName } from "../names";
import { fromTagList } from "../plain";
import type { Args } from "./args";
import { differing, IDENTITY, readFields } from "./fields";
import type { ServiceOperation } from "./operation";

/* The create marker on a service, by which the next run knows what a killed one left behind. */

/** The ARNs of the services in each cluster. One listing serves all the creates of a run. */
const listingsOf = perIdentity(() => new Map<string, Promise<string[]>>());

export function isMarkedBy(marker: string, service: Service): boolean {
  return hasMarker(marker, fromTagList(service.tags));
}

export async function findInterrupted(
  args: Partial<Args>,
  prefix: string,
  { aws, marker }: AwsEnv,
): Promise<string | undefined> {
  const { cluster } = args;
  if (cluster === undefined) return undefined;
  const arns = await ensure(listingsOf(aws), shortName(cluster), () =>
    aws.list("ecs", "ListServices", { cluster, maxResults: 100 }, (page) => page.serviceArns),
  );
  const names = arns.map(shortName).filter((name) => name.replace(/[0-9a-f]{7}$/, "") === prefix);
  const services = await Promise.all(names.map((name) => describeService(aws, cluster, name)));

  for (const service of services.filter(isActive).filter((each) => isMarkedBy(marker, each))) {
    const { serviceName: name } = service;
    const other = differing(args as Args, readFields(service, args), IDENTITY);
    if (other.length === 0) return name;
    aws.report.warn(
      `An interrupted create left the ${serviceLabel({ name, cluster })}. It has another ${other.join(" and ")} than ` +
        "the program gives now, so it cannot be resumed. Delete it by hand, unless this run is replacing it.",
    );
  }
  return undefined;
}

/** Takes the marker off the service that a create made, or off the one that was found with it. */
export async function unmark({ aws, reply, marker, isMarked }: ServiceOperation, found?: Service): Promise<void> {
  const marked = isMarked && reply ? reply : found && isMarkedBy(marker, found) ? found : undefined;
  if (!marked) return;
  // The create may have used up its time.
  await aws
    .withTimeout(10 * SECOND)
    .write("ecs", "UntagResource", { resourceArn: marked.serviceArn, tagKeys: [MARKER_KEY] });
}
