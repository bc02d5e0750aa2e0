import type { Service } from "@aws-sdk/client-ecs";
import { readTags } from "../../aws/tags";
import { mix } from "../../reconcile/compare";
import type { Reading } from "../../reconcile/resource";
import { familyOf, isBareFamily, serviceArn, shortName } from "../names";
import { fromTagList, pruned } from "../plain";
import type { Args } from "./args";
import { keepsAdoptedCount } from "./capacity";
import { readFields, UPDATABLE } from "./fields";
import { isMarkedBy, isMidScaling } from "./state";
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
    args: seen.isUnread ? goal.prior : service && readArgs(goal, state, service, seen.latestRevision),
    outputs: { arn: id, triggers: {}, ...(shown && readOutputs(shown, goal.args)) },
    isOwn: service && isMarkedBy(goal, service),
    unfinished: service && isMidScaling(goal, service) ? ["desiredCount"] : undefined,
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

function readArgs(goal: Goal, state: State, service: Service, latestRevision = service.taskDefinition): Args {
  const { args, changed, prior, tagPolicy } = goal;
  const live = { ...args, ...readFields(service, args), ...readTags(tagPolicy, fromTagList(service.tags), args) };

  const runsLatest = service.taskDefinition === latestRevision;
  if (
    isBareFamily(args.taskDefinition) &&
    runsLatest &&
    familyOf(service.taskDefinition ?? "") === familyOf(args.taskDefinition)
  ) {
    live.taskDefinition = args.taskDefinition;
  }
  if (keepsAdoptedCount(goal, state, service)) live.desiredCount = args.desiredCount;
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
