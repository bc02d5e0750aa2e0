import type * as upstream from "@pulumi/aws/ecs/service";
import type * as pulumi from "@pulumi/pulumi";
import {
  ConvergingResource,
  hasShape,
  type CommonArgs,
  type ResourceOptions,
  type Shape,
} from "../../program/resource";
import type { LaunchArgs } from "./common";

type Optional<T> = pulumi.Input<T | undefined>;
type List<T> = Optional<pulumi.Input<T>[]>;
type Text = pulumi.Input<string>;

/** The arguments of `RunTask`. Those that `aws.ecs.Service` has too are written as they are there. */
export interface TaskArgs
  extends
    LaunchArgs,
    Pick<CommonArgs, "region">,
    Pick<
      upstream.ServiceArgs,
      | "capacityProviderStrategies"
      | "cluster"
      | "enableEcsManagedTags"
      | "enableExecuteCommand"
      | "launchType"
      | "networkConfiguration"
      | "placementConstraints"
      | "platformVersion"
      | "tags"
    > {
  /** Its ARN, its `family:revision`, or its family. As for a service, a family's new revision counts after a refresh. */
  taskDefinition: Text;
  /**
   * The task group, for placement.
   * @default "family:" and the task definition's family
   */
  group?: Optional<string>;
  /**
   * What to run differently from the task definition. Whoever may describe the task can read these.
   * @example overrides: { containerOverrides: [{ name: "app", command: ["npm", "run", "migrate"] }] }
   */
  overrides?: Optional<TaskOverridesArgs>;
  /** How to choose among container instances, in order. At most 5. */
  placementStrategies?: upstream.ServiceArgs["orderedPlacementStrategies"];
  /**
   * `TASK_DEFINITION` gives the task the tags of its task definition.
   * @default "NONE"
   */
  propagateTags?: Optional<string>;
  /**
   * With `"triggers"`, only a change of `triggers` runs the task again, so that a reverted image or a new subnet does not
   * run an old migration. With `"changes"`, so does a change of any argument of `RunTask`.
   * @default "changes"
   */
  runOn?: Optional<"changes" | "triggers">;
  /**
   * Any values whose change should run the task again.
   * @example triggers: { database: database.resourceId }
   */
  triggers?: Optional<pulumi.Input<unknown>[] | Record<string, pulumi.Input<unknown>>>;
  /** EBS volumes for those of the task definition that are `configuredAtLaunch`. */
  volumeConfigurations?: List<TaskVolumeArgs>;
}

/** `RunTask`'s `overrides`. */
export interface TaskOverridesArgs {
  /** One entry for each container that differs. */
  containerOverrides?: List<ContainerOverrideArgs>;
  /** For the whole task, in CPU units or as `"1 vCPU"`. */
  cpu?: Optional<string | number>;
  /** On Fargate: from 21 to 200 GiB. */
  ephemeralStorage?: Optional<{ sizeInGiB: pulumi.Input<number> }>;
  /** The role with which ECS pulls images, reads secrets and writes logs. */
  executionRoleArn?: Optional<string>;
  /** For the whole task, in MiB or as `"2 GB"`. */
  memory?: Optional<string | number>;
  /** The role that the containers have. */
  taskRoleArn?: Optional<string>;
}

/** What differs for one container. */
export interface ContainerOverrideArgs {
  /** The container's name in the task definition. */
  name: Text;
  /** Replaces the container's command. */
  command?: List<string>;
  /** In CPU units. */
  cpu?: Optional<number>;
  /** Added to the container's variables, or replacing those of the same name. */
  environment?: List<{ name: Text; value: Text }>;
  /** Files of variables. `type` is `s3`, and `value` the object's ARN. */
  environmentFiles?: List<{ type: Text; value: Text }>;
  /** The hard limit, in MiB. */
  memory?: Optional<number>;
  /** The soft limit, in MiB. */
  memoryReservation?: Optional<number>;
  /** Such as `{ type: "GPU", value: "1" }`. */
  resourceRequirements?: List<{ type: Text; value: Text }>;
}

/** One of `RunTask`'s `volumeConfigurations`. */
export interface TaskVolumeArgs {
  /** The volume's name in the task definition. */
  name: Text;
  /** The API's `managedEBSVolume`, with `tags` as a map. */
  managedEbsVolume: pulumi.Input<{
    roleArn: Text;
    encrypted?: Optional<boolean>;
    filesystemType?: Optional<string>;
    iops?: Optional<number>;
    kmsKeyId?: Optional<string>;
    sizeInGiB?: Optional<number>;
    snapshotId?: Optional<string>;
    tagSpecifications?: List<{
      resourceType: Text;
      propagateTags?: Optional<string>;
      tags?: Optional<Record<string, Text>>;
    }>;
    terminationPolicy?: Optional<{ deleteOnTermination: pulumi.Input<boolean> }>;
    throughput?: Optional<number>;
    volumeInitializationRate?: Optional<number>;
    volumeType?: Optional<string>;
  }>;
}

/** What state holds of a `Task`. There is no `get`, since ECS forgets a task an hour after it has stopped. */
export interface TaskState extends Partial<TaskArgs> {
  taskArn?: Optional<string>;
}

type Recorded<Name extends keyof TaskArgs> = pulumi.Output<pulumi.Unwrap<TaskArgs[Name]>>;

const shape: Shape = {
  kind: "ecs:Task",
  outputs: [
    "capacityProviderStrategies",
    "cluster",
    "enableEcsManagedTags",
    "enableExecuteCommand",
    "group",
    "iamPropagationTimeout",
    "launchType",
    "logLines",
    "networkConfiguration",
    "overrides",
    "placementConstraints",
    "placementStrategies",
    "platformVersion",
    "propagateTags",
    "runOn",
    "tags",
    "tagsAll",
    "taskArn",
    "taskDefinition",
    "triggers",
    "verify",
    "volumeConfigurations",
  ] satisfies (keyof Task)[],
};

/**
 * Runs one ECS task to its end, such as a database migration that a service depends on. It runs on create, and again
 * when an argument of `RunTask` or `triggers` changes. It succeeds only if every essential container exits with 0, and
 * after a failure the next `pulumi up` runs it again. At the timeout, one hour by default, the task is left running,
 * and the next `up` waits for the same task. A delete does nothing in AWS.
 *
 * After a killed run, the next one takes the result of its task. Only in a create, or once ECS has forgotten the task,
 * does it run a second time, and never beside the first.
 *
 * @example
 * const migration = new ecs.Task("migrate", {
 *   cluster: cluster.arn,
 *   taskDefinition: taskDefinition.arn,
 *   launchType: "FARGATE",
 *   networkConfiguration: { subnets },
 *   overrides: { containerOverrides: [{ name: "app", command: ["npm", "run", "migrate"] }] },
 * });
 * new ecs.Service("web", args, { dependsOn: [migration] });
 */
export class Task extends ConvergingResource {
  /** Whether the object is a `Task`, also of another copy of this package. */
  public static override isInstance(obj: unknown): obj is Task {
    return hasShape(obj, shape);
  }

  /** The ARN of the latest task that ran. */
  public readonly taskArn!: pulumi.Output<string>;
  public readonly cluster!: pulumi.Output<string>;
  public readonly tagsAll!: pulumi.Output<Record<string, string>>;
  public readonly capacityProviderStrategies!: Recorded<"capacityProviderStrategies">;
  public readonly enableEcsManagedTags!: Recorded<"enableEcsManagedTags">;
  public readonly enableExecuteCommand!: Recorded<"enableExecuteCommand">;
  public readonly group!: Recorded<"group">;
  public readonly iamPropagationTimeout!: Recorded<"iamPropagationTimeout">;
  public readonly launchType!: Recorded<"launchType">;
  public readonly logLines!: Recorded<"logLines">;
  public readonly networkConfiguration!: Recorded<"networkConfiguration">;
  public readonly overrides!: Recorded<"overrides">;
  public readonly placementConstraints!: Recorded<"placementConstraints">;
  public readonly placementStrategies!: Recorded<"placementStrategies">;
  public readonly platformVersion!: Recorded<"platformVersion">;
  public readonly propagateTags!: Recorded<"propagateTags">;
  public readonly runOn!: Recorded<"runOn">;
  public readonly tags!: Recorded<"tags">;
  public readonly taskDefinition!: Recorded<"taskDefinition">;
  public readonly triggers!: Recorded<"triggers">;
  public readonly verify!: Recorded<"verify">;
  public readonly volumeConfigurations!: Recorded<"volumeConfigurations">;

  constructor(name: string, args: TaskArgs, opts?: ResourceOptions) {
    super(shape, name, args, opts);
  }
}
