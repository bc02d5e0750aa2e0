import type { RunTaskRequest } from "@aws-sdk/client-ecs";
import { Failure } from "../../reconcile/failure";
import type { Remark } from "../../reconcile/plan";
import type { Subject } from "../checks/check";
import { toTagList } from "../plain";
import type { Args } from "./args";

type Request = RunTaskRequest & { cluster: string; startedBy: string };

export type Step =
  | { action: "check"; subject: Subject }
  /**
   * The request has a `clientToken` only if an earlier one with that token may have started a task. Otherwise it is sent
   * with `firstToken` or a random one, until ECS refuses it.
   */
  | { action: "run"; request: Request; firstToken?: string; iamPropagationTimeout: number }
  /** Calls nothing. It makes an earlier run's task the one whose end decides this run. */
  | { action: "join"; taskArn: string; cluster: string; startedBy: string };

export interface Outcome {
  checks?: Remark[];
  /** The task that was started or joined. */
  taskArn?: string;
  /** Why ECS has no room for the task now. */
  unplaced?: string;
}

/** RunTask has failed, but may have started a task under this token. */
export class UnansweredLaunch extends Failure {
  constructor(
    cause: Failure,
    readonly clientToken: string,
  ) {
    super(cause.message, { hint: cause.hint, cause });
  }
}

export function subjectOf(args: Args): Subject {
  return {
    taskDefinition: args.taskDefinition,
    launchType: args.launchType,
    capacityProviders: args.capacityProviderStrategies,
    hasNetworkConfiguration: !!args.networkConfiguration,
  };
}

export function requestFor(args: Args, startedBy: string): Request {
  const { cluster, taskDefinition, launchType, platformVersion, group, overrides, propagateTags } = args;
  const { networkConfiguration: network, tagsAll, enableExecuteCommand, placementConstraints } = args;
  const tags = toTagList(tagsAll);
  return {
    ...{ cluster, taskDefinition, launchType, platformVersion, group, overrides, propagateTags },
    ...{ enableExecuteCommand, placementConstraints, startedBy },
    capacityProviderStrategy: args.capacityProviderStrategies?.length ? args.capacityProviderStrategies : undefined,
    enableECSManagedTags: args.enableEcsManagedTags,
    networkConfiguration: network && {
      awsvpcConfiguration: { ...network, assignPublicIp: network.assignPublicIp ? "ENABLED" : "DISABLED" },
    },
    placementStrategy: args.placementStrategies,
    // ECS refuses an empty list.
    tags: tags.length > 0 ? tags : undefined,
    volumeConfigurations: args.volumeConfigurations?.map(({ name, managedEbsVolume: volume }) => ({
      name,
      managedEBSVolume: {
        ...volume,
        tagSpecifications: volume.tagSpecifications?.map((each) => ({
          ...each,
          tags: each.tags && toTagList(each.tags),
        })),
      },
    })),
  };
}
