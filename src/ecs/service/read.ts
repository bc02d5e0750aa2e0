import type { Service } from "@aws-sdk/client-ecs";
import { readTags } from "../../aws/tags";
import { mix } from "../../reconcile/compare";
import type { Snapshot } from "../../reconcile/resource";
import { familyOf, isBareFamily, serviceArn, shortName } from "../names";
import { fromTagList, pruned } from "../plain";
import { isDaemon, type Args } from "./args";
import { keepsAdoptedCount } from "./capacity";
import { readFields, UPDATABLE } from "./fields";
import { isMarkedBy } from "./interrupted";
import { keptByEcs } from "./notices";
import { ourService, type Observed } from "./observe";
import { identityOf, type Private, type ServiceOperation } from "./operation";

/** The arguments that take effect through UpdateService. */
const SENT = [...UPDATABLE, "forceNewDeployment", "triggers"] as const;

export function read(operation: ServiceOperation, observed: Observed | undefined): Snapshot<Args, Private> {
  const { args, isCreate, marker, prior, reply, rollout, state } = operation;
  const live = ourService(observed);
  const isScaling = live !== undefined && observed?.purpose === "refresh" && isMidScaling(operation, live);
  const privateState: Private = {
    ...state,
    ...(live && !reply && identityOf(live)),
    ...(isScaling && { rollout: state.rollout ?? {} }),
    ...(rollout && { rollout: rollout.pending }),
    ...(rollout && !rollout.pending && { succeeded: rollout.deployment?.id }),
  };
  const id = privateState.arn ?? futureId(operation);
  // A rollback undoes what the reply says, and a wrong launch type in state would turn a revert into a replacement.
  const shown = live && (rollout || !reply) ? live : reply;
  return {
    id,
    args: observed?.isUnread ? prior : live && readArgs(operation, live, observed!),
    outputs: { arn: id, triggers: {}, ...(shown && readOutputs(shown, args)) },
    privateState,
    isOwn: live && isMarkedBy(marker, live),
    isOutdated: keptByEcs(operation).length > 0,
    unconfirmed: isScaling ? ["desiredCount"] : [],
    // If the rollout fails, the next run must not send the count again over an autoscaler's.
    settled: (isCreate && !prior && !state.creating) || rollout?.hasShownCount ? ["desiredCount"] : [],
  };
}

function futureId({ aws, args: { cluster, name }, unknown }: ServiceOperation): string | undefined {
  const { region, session } = aws.connection;
  if (unknown.has("cluster") || unknown.has("name")) return undefined;
  return session.account ? serviceArn(region, session.account, cluster, name!) : `${shortName(cluster)}/${name}`;
}

/** A killed run may have set this count. Once state has it too, nothing else would show that its tasks never came. */
function isMidScaling({ args, ignored }: ServiceOperation, { desiredCount = 0, runningCount = 0 }: Service): boolean {
  const isProgramsCount = args.desiredCount !== undefined && !isDaemon(args) && !ignored.has("desiredCount");
  return (
    args.waitForSteadyState && isProgramsCount && desiredCount !== args.desiredCount && runningCount < desiredCount
  );
}

function readArgs(operation: ServiceOperation, service: Service, { purpose, latestRevision }: Observed): Args {
  const { args, changed, hasUpdated, prior, tagPolicy } = operation;
  const live = { ...args, ...readFields(service, args), ...readTags(tagPolicy, fromTagList(service.tags), args) };
  const isPlainPreview = purpose === "preview" && prior !== undefined;

  // In a plain preview, `newerRevision` speaks of the revisions of a family.
  const runsLatest = isPlainPreview || service.taskDefinition === (latestRevision ?? service.taskDefinition);
  if (
    isBareFamily(args.taskDefinition) &&
    runsLatest &&
    familyOf(service.taskDefinition ?? "") === familyOf(args.taskDefinition)
  ) {
    live.taskDefinition = args.taskDefinition;
  }
  if (keepsAdoptedCount(operation, service)) live.desiredCount = args.desiredCount;
  // Until ECS has taken the update, state keeps what it had. A change that was refused is then one that was never made.
  const unsent = purpose === "apply" && prior && !hasUpdated ? SENT.filter((name) => changed.has(name)) : [];
  return mix(live, prior, unsent);
}

function readOutputs(service: Service, args: Args): Record<string, unknown> {
  const fields = readFields(service, args);
  return {
    availabilityZoneRebalancing: fields.availabilityZoneRebalancing,
    capacityProviderStrategies: pruned(service.capacityProviderStrategy),
    deploymentConfiguration: fields.deploymentConfiguration,
    desiredCount: service.desiredCount,
    iamRole: fields.iamRole ?? "",
    launchType: fields.launchType ?? "",
    platformVersion: fields.platformVersion ?? "",
    taskDefinition: fields.taskDefinition,
  };
}
