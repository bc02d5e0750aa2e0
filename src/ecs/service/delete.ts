import type { Service } from "@aws-sdk/client-ecs";
import { AwsError, required } from "../../aws/errors";
import { warning, type Change } from "../../reconcile/plan";
import type { RetryPolicy } from "../../reconcile/time/retry";
import { isActive } from "../api/describe";
import { noteCount } from "./capacity";
import { noteDeleted, type Observed } from "./observe";
import type { ServiceOperation } from "./operation";

const STILL_BUSY = /cannot be stopped while deployments are active|has a dependent object/;
const STILL_SCALED = /cannot be stopped while it is scaled above 0/;

export function planDelete(operation: ServiceOperation, observed: Observed | undefined): Change[] {
  const { deleted } = operation;
  const service = observed?.isOurs ? observed.service : undefined;
  if (service?.status === "INACTIVE") return [];
  if (service && (deleted || !isActive(service))) {
    return [{ kind: "wait", summary: `waiting for the service to drain: ${service.runningCount} running` }];
  }
  if (service)
    return [
      { kind: "write", key: "delete", summary: "delete the service", run: () => deleteService(operation, service) },
    ];
  if (deleted) return [];
  if (observed && isActive(observed.service) && !isOlder(observed.service, operation)) {
    return [
      warning(`The service that is now named ${operation.args.name} is not the one that this stack made, so it stays.`),
    ];
  }
  // The read may be stale. A write is not, and this one can do no harm to a service that has tasks.
  return [
    {
      kind: "write",
      key: "confirm",
      summary: "make sure that the service is gone",
      run: () => deleteService(operation),
    },
  ];
}

/** Forced, so that one call does it all. Scaling to 0 first would leave no tasks behind a delete that fails or is killed. */
async function deleteService(operation: ServiceOperation, service?: Service): Promise<void> {
  const { aws, args } = operation;
  const request = { cluster: args.cluster, service: args.name, force: service && true };
  const waitOut = ({ text }: AwsError): RetryPolicy | undefined =>
    STILL_BUSY.test(text) ? { waitingFor: "waiting for ECS to allow the delete" } : undefined;

  if (service) noteCount(operation, service);
  try {
    const reply = await aws.write("ecs", "DeleteService", request, { waitOut }).catch(ignoreGone);
    if (reply) noteDeleted(aws, required(reply.service, "DeleteService", "service"));
    operation.deleted = true;
  } catch (error) {
    // The service is there after all, and a later read will show it.
    if (service || !AwsError.is(error, "InvalidParameterException", STILL_SCALED)) throw error;
  }
}

function ignoreGone(error: unknown): undefined {
  const isGone = error instanceof AwsError && /^(ServiceNotFound|ServiceNotActive|ClusterNotFound)Exc/.test(error.code);
  if (!isGone) throw error;
}

/** A service from before this resource's own can only come from a stale read. */
function isOlder({ createdAt }: Service, { state }: ServiceOperation): boolean {
  return (createdAt?.getTime() ?? Infinity) < (state.createdAt ?? -Infinity);
}
