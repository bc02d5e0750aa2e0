import type { Service, UpdateServiceRequest } from "@aws-sdk/client-ecs";
import { unmarking } from "../../aws/create-marker";
import { recordTagged } from "../../aws/tags";
import { planOf, type Change } from "../../reconcile/plan";
import { Failure } from "../../reconcile/failure";
import { complete, primaryOf } from "../api/describe";
import { delaysOfWrite } from "../api/write-errors";
import { toTagList } from "../plain";
import { controllerOf } from "./args";
import { matches, updateRequest, type FieldName } from "./fields";
import { unmark } from "./interrupted";
import { awaitsDeployment, isStalled, type Needs } from "./needs";
import { follow, type ServiceOperation } from "./operation";

/** The writes that meet the needs of an existing service. */
export function planUpdate(operation: ServiceOperation, service: Service, needs: Needs): Change[] {
  const { isCreate, rollout } = operation;
  return planOf(
    planTags(operation, service, needs),
    needs.unmark && unmarking(() => unmark(operation, service)),
    // Tags go first, since new tasks may inherit them.
    needs.update && {
      kind: "write",
      key: "update",
      summary: "update the service",
      after: ["untag", "tag"],
      run: () => updateService(operation, service, needs),
      record: () => noteUpdate(operation),
    },
    // An adopted service may be in the middle of a rollout, such as that of the interrupted run that made it.
    (isCreate || needs.unfinished !== undefined) &&
      !needs.update &&
      !rollout && {
        kind: "write",
        key: "follow",
        summary: "check the rollout",
        run: async () => follow(operation, service, service),
      },
  );
}

function planTags(operation: ServiceOperation, { serviceArn: resourceArn }: Service, needs: Needs): Change[] {
  const { aws, state } = operation;
  const { put, remove: tagKeys } = needs.tags;
  const tags = toTagList(put);
  return planOf(
    tagKeys.length > 0 && {
      kind: "write",
      key: "untag",
      summary: "remove tags",
      satisfied: true,
      run: async () => void (await aws.write("ecs", "UntagResource", { resourceArn, tagKeys })),
    },
    tags.length > 0 && {
      kind: "write",
      key: "tag",
      summary: "set tags",
      after: ["untag"],
      satisfied: true,
      run: async () => void (await aws.write("ecs", "TagResource", { resourceArn, tags })),
      record: () => recordTagged(operation, state, put),
    },
  );
}

async function updateService(operation: ServiceOperation, earlier: Service, { fields, force }: Needs): Promise<void> {
  const { args, state } = operation;
  if (fields.includes("capacityProviderStrategies")) state.launchType = earlier.launchType ?? state.launchType;

  let reply = await send(operation, fields, earlier, force);
  noteUpdate(operation);
  const mayRestart = operation.resumed ? controllerOf(args) === "ECS" : awaitsDeployment(operation, reply);
  if (mayRestart && isStalled(operation, reply)) reply = await send(operation, [], reply, true);

  if (
    fields.includes("networkConfiguration") &&
    !args.networkConfiguration &&
    reply.networkConfiguration?.awsvpcConfiguration
  ) {
    throw new Failure("ECS accepted the update, but kept the service's `networkConfiguration`.", {
      hint: "Put the argument back, or replace the service by giving it another name.",
    });
  }
  operation.reply = reply;
  follow(operation, reply, earlier);
}

function noteUpdate(operation: ServiceOperation): void {
  operation.hasUpdated = true;
  if (!operation.reply) operation.state.rollout ??= {};
}

async function send(
  operation: ServiceOperation,
  names: FieldName[],
  earlier: Service,
  force: boolean,
): Promise<Service> {
  const { aws, args } = operation;
  const request: UpdateServiceRequest = { ...updateRequest(args, names), forceNewDeployment: force || undefined };

  // UpdateService has no token, and a read could be stale. One that changes nothing answers with the present state.
  async function recover(): Promise<{ service: Service } | undefined> {
    const service = await send(operation, [], earlier, false);
    const isNew = !earlier.deployments?.some(({ id }) => id === primaryOf(service)?.id);
    const hasCount = request.desiredCount === undefined || request.desiredCount === service.desiredCount;
    return isNew && hasCount && matches(service, args, names) ? { service } : undefined;
  }

  const options = { waitOut: delaysOfWrite(operation), recover: force || names.length > 0 ? recover : undefined };
  const { service } = await aws.write("ecs", "UpdateService", request, options);
  return complete(service, "UpdateService");
}
