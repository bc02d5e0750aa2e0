import type { Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { perAccount, perIdentity } from "../../aws/client/shared";
import { lookUpService } from "./describe";
import { serviceLabel } from "../names";
import { isActive, type Target } from "../services";

/* What this command knows of deleted services, which ECS's reads do not always show. */

const deletedOf = perAccount(() => new Set<string>());
const countsOf = perIdentity(() => new Map<string, number | undefined>());

/** A stale read can show a service as active after its delete, and its replacement must not take it for its own. */
export const lookUpWithoutGoingBack: typeof lookUpService = async (aws, ...request) => {
  const found = await lookUpService(aws, ...request);
  const { service } = found;
  if (service && !isActive(service)) noteDeleted(aws, service);
  const isStale = isActive(service) && deletedOf(aws).has(fingerprint(service));
  return isStale ? { service: { ...service, status: "DRAINING" } } : found;
};

export function noteDeleted(aws: Aws, service: Service): void {
  deletedOf(aws).add(fingerprint(service));
}

/** Keeps the count that a delete found, for the create that follows it. */
export function noteCount(aws: Aws, target: Target, desiredCount: number | undefined): void {
  countsOf(aws).set(serviceLabel(target), desiredCount);
}

/** `undefined` unless this command has deleted the service. */
export function countBeforeDelete(aws: Aws, target: Partial<Target>): number | undefined {
  return countsOf(aws).get(serviceLabel(target));
}

function fingerprint({ serviceArn, createdAt }: Service): string {
  return `${serviceArn} ${createdAt?.getTime()}`;
}
