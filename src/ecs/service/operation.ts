import type { Service } from "@aws-sdk/client-ecs";
import type { AwsOperation } from "../../aws/resource";
import type { TagState } from "../../aws/tags";
import type { Change } from "../../reconcile/plan";
import { optionsOf } from "../options";
import { Rollout } from "../rollout/rollout";
import type { Args } from "./args";

/** What state remembers besides the arguments. This is a stored format: add only optional members. */
export interface Private extends TagState {
  arn?: string;
  /** ECS's own timestamp, in milliseconds. A later service of the same name has the same ARN, but not this. */
  createdAt?: number;
  /** CreateService was sent, and it is not known whether it took effect. */
  creating?: true;
  /** The launch type from before a move to capacity providers. ECS goes back to it when they are cleared. */
  launchType?: string;
  /** The last deployment that was seen to succeed. A read that shows it unfinished is stale. */
  succeeded?: string;
  /** Present from a write that may have landed until the rollout that follows it has succeeded. */
  rollout?: {
    /** The deployment that ECS answered the write with. */
    deployment?: string;
    /** It failed, or could not start its tasks, so trying again takes a new deployment. */
    stuck?: true;
  };
}

/** One operation on a service, with what its writes have learned so far. */
export interface ServiceOperation extends AwsOperation<Args, Private> {
  readonly state: Private;
  /** ECS's answer to this operation's create or update. Unlike a read, it cannot be stale. */
  reply?: Service;
  /** This operation's update has landed, or may have. */
  hasUpdated?: true;
  /** The service carries the create marker. */
  isMarked?: boolean;
  rollout?: Rollout;
  checks?: Promise<Change[]>;
  latestRevision?: Promise<string | undefined>;
  /** ECS has confirmed that the service is on its way out, or gone. */
  deleted?: true;
}

/** What state says of the service once it is known to be the resource's. */
export function identityOf(service: Service): Private {
  return { arn: service.serviceArn, createdAt: service.createdAt?.getTime(), creating: undefined };
}

/** Follows the deployment that is primary in `service`, if the program wants to wait. */
export function follow(operation: ServiceOperation, service: Service, earlier?: Service): void {
  const { aws, args, prior, changed, isCreate, resumed, state } = operation;
  Object.assign(state, identityOf(service), { rollout: undefined });
  if (!args.waitForSteadyState) return;
  const target = { aws, cluster: args.cluster, name: args.name! };
  operation.rollout = new Rollout(target, service, earlier, {
    resumed,
    failedTaskThreshold: args.failedTaskThreshold,
    ...optionsOf(operation),
    scaledFrom: !isCreate && changed.has("desiredCount") ? [earlier?.desiredCount, prior?.desiredCount] : [],
  });
}
