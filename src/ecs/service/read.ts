import type { Service } from "@aws-sdk/client-ecs";
import { readTags } from "../../aws/tags";
import { mix } from "../../reconcile/compare";
import type { Reading } from "../../reconcile/resource";
import { familyOf, isBareFamily, serviceArn, shortName } from "../names";
import { fromTagList, pruned } from "../plain";
import { controllerOf, type Args } from "./args";
import { isMidScaling, keepsAdoptedCount, keepsScaledCount } from "./capacity";
import { readFields, UPDATABLE } from "./fields";
import { isMarkedBy } from "./state";
import type { Goal, Seen, State } from "./types";

/** The arguments that take effect through UpdateService. */
const SENT = [...UPDATABLE, "forceNewDeployment", "triggers"] as const;

export function read(goal: Goal, state: State, seen: Seen): Reading<Args> {
  const { service } = seen;
  const { reply, watch } = state.progress ?? {};
  const id = (reply ?? service)?.serviceArn ?? state.arn ?? futureId(goal);
  // A rollback undoes what the reply says, and a wrong launch type in state would turn a revert into a replacement.
  const shown = service && (watch || !reply) ? service : reply;
  return {
    id,
    args: seen.isUnread ? goal.prior : service && readArgs(goal, state, service, seen),
    outputs: { arn: id, triggers: {}, ...(shown && readOutputs(shown, goal.args)) },
    isOwn: service && isMarkedBy(goal, service),
    unfinished: isMidScaling(goal, seen) ? ["desiredCount"] : undefined,
  };
}

/** If the rollout fails, the next run must not send the count again over an autoscaler's. */
export function settled({ isCreate, prior }: Goal, { creating, progress }: State): string[] {
  const hasMadeIt = isCreate && !prior && !creating;
  return hasMadeIt || progress?.watch?.countShownAt !== undefined ? ["desiredCount"] : [];
}

function futureId({ account, region, args: { cluster, name }, unknown }: Goal): string | undefined {
  if (unknown.has("cluster") || unknown.has("name")) return undefined;
  return account ? serviceArn(region, account, cluster, name!) : `${shortName(cluster)}/${name}`;
}

function readArgs(goal: Goal, state: State, service: Service, seen: Seen): Args {
  const { latestRevision = service.taskDefinition } = seen;
  const { args, changed, prior, tagPolicy } = goal;
  const live = { ...args, ...readFields(service, args), ...readTags(tagPolicy, fromTagList(service.tags), args) };

  // Another controller chooses among the revisions itself.
  const runsLatest = service.taskDefinition === latestRevision || controllerOf(args) !== "ECS";
  if (
    isBareFamily(args.taskDefinition) &&
    runsLatest &&
    familyOf(service.taskDefinition ?? "") === familyOf(args.taskDefinition)
  ) {
    live.taskDefinition = args.taskDefinition;
  }
  if (keepsAdoptedCount(goal, state, service) || keepsScaledCount(goal, seen)) live.desiredCount = args.desiredCount;
  // Until ECS has taken the update, state keeps what it had. A change that was refused is then one that was never made.
  const isWriting = prior && state.progress && !state.progress.hasWritten;
  return mix(live, prior, isWriting ? SENT.filter((name) => changed.has(name)) : []);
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
