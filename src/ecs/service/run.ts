import { randomUUID } from "node:crypto";
import type { Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { MARKER_KEY, withMarker } from "../../aws/create-marker";
import { AwsError, required } from "../../aws/errors";
import type { Tags } from "../../aws/tags";
import { AlreadyExistsError } from "../../reconcile/failure";
import { SECOND } from "../../reconcile/time/duration";
import type { RetryPolicy } from "../../reconcile/time/retry";
import { complete, describeService } from "../api/describe";
import { delaysOfWrite, isNameTaken } from "../api/write-errors";
import { enforceChecks } from "../checks";
import { runDeployment } from "../deployment/run";
import { pruned, toTagList } from "../plain";
import { isActive } from "../services";
import { noteCount, noteDeleted } from "../api/deleted";
import { createRequest, matches } from "./fields";
import type { CreateStep, DeleteStep, Outcome, Step } from "./types";

const STILL_BUSY = /cannot be stopped while deployments are active|has a dependent object/;
const STILL_SCALED = /cannot be stopped while it is scaled above 0/;

export async function run(step: Step, aws: Aws): Promise<Outcome> {
  switch (step.action) {
    case "create":
      return create(aws, step);
    case "delete":
      return remove(aws, step);
    case "tag":
      await aws.write("ecs", "TagResource", { resourceArn: step.arn, tags: toTagList(step.tags) });
      return {};
    case "untag":
      await aws.write("ecs", "UntagResource", { resourceArn: step.arn, tagKeys: step.keys });
      return {};
    case "unmark":
      // The create may have used up its time. A marker that stays does no harm.
      return run({ action: "untag", arn: step.arn, keys: [MARKER_KEY] }, aws.withTimeout(10 * SECOND)).catch(() => ({
        isMarked: true,
      }));
    case "forget":
      return {};
    default:
      return runDeployment(step, aws);
  }
}

async function create(aws: Aws, step: CreateStep): Promise<Outcome> {
  const { args, check, marker } = step;
  if (check) await enforceChecks(aws, check.subject, check.onFailure);
  const sendWith = async (tags: Tags = {}): Promise<Outcome> => ({
    reply: await sendCreate(aws, step, tags),
    isMarked: MARKER_KEY in tags,
  });
  return marker ? withMarker(marker, args.tagsAll, sendWith) : sendWith(args.tagsAll);
}

/** Resolves to nothing if an earlier run's create may be what holds the name. The reads that follow will tell. */
async function sendCreate(aws: Aws, step: CreateStep, tags: Tags): Promise<Service | undefined> {
  const { args, marker, iamPropagationTimeout } = step;
  const request = { ...createRequest(args), tags: pruned(toTagList(tags)), clientToken: randomUUID() };
  const delays = delaysOfWrite(aws, { request, iamPropagationTimeout });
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
    const { service } = await aws.write("ecs", "CreateService", request, { waitOut });
    return complete(service, "CreateService");
  } catch (error) {
    if (!(error instanceof AwsError && isNameTaken(error))) throw error;
    if (holder && matches(holder, args)) return holder;
    if (marker) throw new AlreadyExistsError(error);
    return undefined;
  }
}

async function remove(aws: Aws, { target, force, desiredCount }: DeleteStep): Promise<Outcome> {
  const request = { cluster: target.cluster, service: target.name, force: force || undefined };
  const waitOut = ({ text }: AwsError): RetryPolicy | undefined =>
    STILL_BUSY.test(text) ? { waitingFor: "waiting for ECS to allow the delete" } : undefined;

  if (force) noteCount(aws, target, desiredCount);
  try {
    const reply = await aws.write("ecs", "DeleteService", request, { waitOut }).catch(ignoreGone);
    if (reply) noteDeleted(aws, required(reply.service, "DeleteService", "service"));
    return { isDeleted: true };
  } catch (error) {
    // The service is there after all, and a later read will show it.
    if (!force && AwsError.is(error, "InvalidParameterException", STILL_SCALED)) return {};
    throw error;
  }
}

function ignoreGone(error: unknown): undefined {
  const isGone = error instanceof AwsError && /^(ServiceNotFound|ServiceNotActive|ClusterNotFound)Exc/.test(error.code);
  if (!isGone) throw error;
}
