import type { Deployment, ServiceDeploymentBrief } from "@aws-sdk/client-ecs";
import { shortName } from "../../names";

/*
 * A deployment's record in the service deployments API outlives its entry in the service. It is a second witness only:
 * it can come late, the caller may not be allowed to read it, and not every service may have one.
 */

type Brief = ServiceDeploymentBrief | undefined;

export function recordOf(records: ServiceDeploymentBrief[], { id = "" }: Deployment): Brief {
  return records.find((each) => each.status && shortName(each.targetServiceRevisionArn ?? "") === shortName(id));
}

export function isOpen(record: Brief): boolean {
  return record?.status === "PENDING" || record?.status === "IN_PROGRESS";
}

export function isSuccessful(record: Brief): boolean {
  return record?.status === "SUCCESSFUL";
}

export function isFailure(record: Brief): boolean {
  return record !== undefined && !isOpen(record) && !isSuccessful(record);
}

export function isRollback(record: Brief): boolean {
  return /^ROLLBACK_(REQUESTED|IN_PROGRESS|SUCCESSFUL)$/.test(record?.status ?? "");
}

export function isReplacement(record: Brief): boolean {
  return isFailure(record) && /^Replaced by/.test(record?.statusReason ?? "");
}
