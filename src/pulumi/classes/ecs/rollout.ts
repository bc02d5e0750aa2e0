import type * as pulumi from "@pulumi/pulumi";
import {
  ConvergingResource,
  hasShape,
  type CommonArgs,
  type ResourceOptions,
  type Shape,
} from "../../program/resource";
import type { DeploymentArgs } from "./common";

/** Only `service` and `taskDefinition` are needed. */
export interface RolloutArgs extends DeploymentArgs, Pick<CommonArgs, "region"> {
  /** The service's ARN, which is the `id` of an `aws.ecs.Service`. Changing it replaces the resource. */
  service: pulumi.Input<string>;
  /** The service's cluster. Needed only for an ARN of the old form, which names none. */
  cluster?: pulumi.Input<string | undefined>;
  /** The revision that should run: its ARN, or `family:revision`. Give the one that the service is given. */
  taskDefinition: pulumi.Input<string>;
  /**
   * When these change, a new deployment of the revision has to succeed, as for a rotated secret. Give the service's own
   * `triggers`. If there has been no deployment since the last one that it saw, this resource starts one.
   */
  triggers?: pulumi.Input<Record<string, pulumi.Input<string>> | undefined>;
}

/** What `Rollout.get` may be told. */
export type RolloutState = Partial<RolloutArgs>;

const shape: Shape = {
  kind: "ecs:Rollout",
  outputs: [
    "cluster",
    "failedTaskThreshold",
    "iamPropagationTimeout",
    "logLines",
    "rollbackOnFailure",
    "service",
    "taskDefinition",
    "triggers",
    "verify",
    "waitUntil",
  ] satisfies (keyof Rollout)[],
};

/**
 * Makes `pulumi up` succeed only once a revision is running on a service that something else manages, such as
 * `@pulumi/aws`, awsx or SST. A failed rollout says why its tasks stopped, and stays a diff until `up` has deployed the
 * revision. Another revision that someone deployed, such as a hotfix, is replaced only after a refresh or a change of
 * `taskDefinition` or `triggers`. It changes nothing else of the service, and deletes nothing.
 *
 * @example
 * new ecs.Rollout("web", { service: service.id, taskDefinition: taskDefinition.arn });
 */
export class Rollout extends ConvergingResource {
  /** Reads which revision a service runs, by the service's ARN. Nothing is ever deployed. */
  public static get(name: string, id: pulumi.Input<pulumi.ID>, state?: RolloutState, opts?: ResourceOptions): Rollout {
    return new Rollout(name, state as RolloutArgs, { ...opts, id });
  }

  /** Whether the object is a `Rollout`, also of another copy of this package. */
  public static override isInstance(obj: unknown): obj is Rollout {
    return hasShape(obj, shape);
  }

  public readonly cluster!: pulumi.Output<string | undefined>;
  public readonly failedTaskThreshold!: pulumi.Output<number | undefined>;
  public readonly iamPropagationTimeout!: pulumi.Output<string | undefined>;
  public readonly logLines!: pulumi.Output<number | undefined>;
  public readonly rollbackOnFailure!: pulumi.Output<boolean | undefined>;
  public readonly service!: pulumi.Output<string>;
  /** The revision that runs. What depends on it waits for the rollout. */
  public readonly taskDefinition!: pulumi.Output<string>;
  public readonly triggers!: pulumi.Output<Record<string, string> | undefined>;
  public readonly verify!: pulumi.Output<boolean | undefined>;
  public readonly waitUntil!: pulumi.Output<"complete" | "healthy" | undefined>;

  constructor(name: string, args: RolloutArgs, opts?: ResourceOptions) {
    super(shape, name, args, opts);
  }
}
