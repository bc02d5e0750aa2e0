import { randomUUID } from "node:crypto";
import type { Service } from "@aws-sdk/client-ecs";
import { MARKER_KEY, withMarker } from "../../aws/create-marker";
import { AwsError } from "../../aws/errors";
import type { Tags } from "../../aws/tags";
import type { Write } from "../../reconcile/plan";
import { AlreadyExistsError } from "../../reconcile/failure";
import type { RetryPolicy } from "../../reconcile/time/retry";
import { complete, describeService, isActive } from "../api/describe";
import { delaysOfWrite, isNameTaken } from "../api/write-errors";
import { pruned, toTagList } from "../plain";
import { createRequest, matches } from "./fields";
import { follow, type ServiceOperation } from "./operation";

export function creation(operation: ServiceOperation, desiredCount: number | undefined): Write {
  const { args, isCreate, marker } = operation;
  const sendWith = (tags: Tags = {}) => send(operation, desiredCount, tags);
  return {
    kind: "write",
    key: "create",
    summary: "create the service",
    async run() {
      // An update that finishes an earlier create needs no marker, since state already names the service.
      operation.reply = await (isCreate ? withMarker(marker, args.tagsAll, sendWith) : sendWith(args.tagsAll));
      if (operation.reply) follow(operation, operation.reply);
    },
    record: () => operation.reply ?? Object.assign(operation.state, { creating: true, rollout: {} }),
  };
}

/** Resolves to nothing if an earlier run's create may be what holds the name. The reads that follow will tell. */
async function send(
  operation: ServiceOperation,
  desiredCount: number | undefined,
  tags: Tags,
): Promise<Service | undefined> {
  const { aws, args } = operation;
  const request = {
    ...createRequest({ ...args, desiredCount }),
    tags: pruned(toTagList(tags)),
    clientToken: randomUUID(),
  };
  const delays = delaysOfWrite(operation);
  let isInDoubt = false;
  let holder: Service | undefined;

  async function waitOut(error: AwsError): Promise<RetryPolicy | undefined> {
    isInDoubt ||= error.mayHaveLanded || error.code === "ConflictException";
    // The token makes a repeat harmless. But ECS might answer a used one with the same refusal for ever.
    if (error.code === "InvalidParameterException") request.clientToken = randomUUID();
    if (!isInDoubt || !isNameTaken(error)) return delays(error);
    // ECS may have forgotten the token, and be refusing the name for the service that this very call made.
    holder = await describeService(aws, args.cluster, args.name!);
    return isActive(holder) ? undefined : { waitingFor: "waiting for ECS to show the new service" };
  }

  try {
    operation.isMarked = MARKER_KEY in tags;
    const { service } = await aws.write("ecs", "CreateService", request, { waitOut });
    return complete(service, "CreateService");
  } catch (error) {
    if (!(error instanceof AwsError && isNameTaken(error))) throw error;
    if (holder && matches(holder, args)) return holder;
    if (operation.isCreate) throw new AlreadyExistsError(error);
    return undefined;
  }
}
