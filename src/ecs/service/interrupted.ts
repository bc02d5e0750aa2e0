import type { Reader } from "../../aws/client/reader";
import { perIdentity } from "../../aws/client/shared";
import type { AwsSetting } from "../../aws/resource";
import { ensure } from "../../reconcile/memo";
import { describeService } from "../api/describe";
import { serviceLabel, shortName } from "../names";
import { isActive } from "../services";
import type { Args } from "./args";
import { differing, IDENTITY, readFields } from "./fields";
import { isMarked, isMarkedBy } from "./state";
import type { Goal, Seen, State, Step } from "./types";

/* The create marker on a service, by which the next run knows what a killed one left behind. */

/** The ARNs of the services in each cluster. One listing serves all the creates of a run. */
const listingsOf = perIdentity(() => new Map<string, Promise<string[]>>());

export async function findInterrupted(
  args: Partial<Args>,
  prefix: string,
  setting: AwsSetting,
  { aws }: Reader,
): Promise<string | undefined> {
  const { cluster } = args;
  if (cluster === undefined) return undefined;
  const arns = await ensure(listingsOf(aws), shortName(cluster), () =>
    aws.list("ecs", "ListServices", { cluster, maxResults: 100 }, (page) => page.serviceArns),
  );
  const names = arns.map(shortName).filter((name) => name.startsWith(prefix));
  const services = await Promise.all(names.map((name) => describeService(aws, cluster, name)));

  for (const service of services.filter(isActive).filter((each) => isMarkedBy(setting, each))) {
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
export function unmark(_: Goal, { arn, progress }: State, { service }: Seen): Step | undefined {
  return (progress?.isMarked || isMarked(service)) && arn ? { action: "unmark", arn } : undefined;
}
