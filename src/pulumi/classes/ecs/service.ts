import type * as upstream from "@pulumi/aws/ecs/service";
import type * as pulumi from "@pulumi/pulumi";
import {
  ConvergingResource,
  hasShape,
  type CommonArgs,
  type ResourceOptions,
  type Shape,
} from "../../program/resource";
import type { DeploymentArgs } from "./common";

type Upstream = upstream.Service;
/** An output that @pulumi/aws 6 has no type for. */
type SinceV7<Name> = Name extends keyof Upstream ? Upstream[Name] : pulumi.Output<Record<string, unknown>>;

/** The arguments of `aws.ecs.Service`, and a few more. */
export interface ServiceArgs extends Omit<upstream.ServiceArgs, keyof OwnArgs>, OwnArgs {}

/** The arguments that are this package's own, or that differ from those of `aws.ecs.Service`. */
interface OwnArgs extends CommonArgs, DeploymentArgs {
  /**
   * Changing it starts a new deployment, also without `forceNewDeployment`, which `aws.ecs.Service` asks for.
   * It excludes `launchType`. Going back to the launch type that the service had is an update in place.
   */
  capacityProviderStrategies?: upstream.ServiceArgs["capacityProviderStrategies"];
  /**
   * How many tasks to run. It is sent only when the program changes it or a refresh saw it drift, so a deploy leaves an
   * autoscaler's count alone. If it is left out, a new service starts at 0, with a warning, and its count is never
   * drift. Removing it leaves the count as it is, where `aws.ecs.Service` scales to 0. If it is left out or named in
   * `ignoreChanges`, an adopted service keeps its count, and a replacement starts at that of the service it replaces.
   * Otherwise an adoption raises the count to this one, and never lowers it. `--refresh` restores the count, unless
   * Application Auto Scaling manages it.
   */
  desiredCount?: pulumi.Input<number | undefined>;
  /**
   * Makes no difference: every delete is one forced call, so that one which fails leaves the tasks running.
   * `aws.ecs.Service` scales the service to 0 first unless this is set.
   */
  forceDelete?: pulumi.Input<boolean | undefined>;
  /**
   * Starts a new deployment when it turns true, when `triggers` change, and with each update of the service.
   * Unlike with `aws.ecs.Service`, a change to an argument that ECS does not store, such as `waitForSteadyState`,
   * starts none.
   */
  forceNewDeployment?: pulumi.Input<boolean | undefined>;
  /** Has no effect, and warns so: Pulumi does not pass Ctrl-C on to a dynamic provider. */
  sigintRollback?: pulumi.Input<boolean | undefined>;
  /**
   * The task definition's ARN, its `family:revision`, or its family. A family means its latest revision at the time of
   * the deploy, and a newer one counts as drift in the next refresh.
   */
  taskDefinition?: pulumi.Input<string | undefined>;
  /**
   * Waits until the deployment that this change started is running, and fails with the cause if it is not.
   * A deployment of the program's revision that has failed or is unfinished, as after a cancelled run, is a diff.
   * `false` returns as soon as ECS accepts the call.
   * @default true, where `aws.ecs.Service` has false
   */
  waitForSteadyState?: pulumi.Input<boolean | undefined>;
}

const shape: Shape = {
  kind: "ecs:Service",
  upstreamType: "aws:ecs/service:Service",
  outputs: [
    "alarms",
    "arn",
    "availabilityZoneRebalancing",
    "capacityProviderStrategies",
    "cluster",
    "deploymentCircuitBreaker",
    "deploymentConfiguration",
    "deploymentController",
    "deploymentMaximumPercent",
    "deploymentMinimumHealthyPercent",
    "desiredCount",
    "enableEcsManagedTags",
    "enableExecuteCommand",
    "failedTaskThreshold",
    "forceDelete",
    "forceNewDeployment",
    "healthCheckGracePeriodSeconds",
    "iamPropagationTimeout",
    "iamRole",
    "launchType",
    "loadBalancers",
    "logLines",
    "name",
    "networkConfiguration",
    "orderedPlacementStrategies",
    "placementConstraints",
    "platformVersion",
    "propagateTags",
    "rollbackOnFailure",
    "schedulingStrategy",
    "serviceConnectConfiguration",
    "serviceRegistries",
    "sigintRollback",
    "tags",
    "tagsAll",
    "taskDefinition",
    "triggers",
    "verify",
    "volumeConfiguration",
    "vpcLatticeConfigurations",
    "waitForSteadyState",
    "waitUntil",
  ] satisfies (keyof Service)[],
};

/**
 * An ECS service, in place of `aws.ecs.Service`. A create or update waits out IAM roles that are still spreading, and
 * succeeds only once the deployment that it started is running. A failed rollout says why its tasks stopped, and the
 * next `pulumi up` tries again.
 *
 * @example
 * new ecs.Service("web", {
 *   cluster: cluster.arn,
 *   taskDefinition: taskDefinition.arn,
 *   desiredCount: 2,
 *   launchType: "FARGATE",
 *   networkConfiguration: { subnets },
 * });
 */
export class Service extends ConvergingResource {
  /** Reads an existing service by its ARN, or by `<cluster name>/<service name>`. It is never written or deleted. */
  public static get(
    name: string,
    id: pulumi.Input<pulumi.ID>,
    state?: upstream.ServiceState,
    opts?: ResourceOptions,
  ): Service {
    return new Service(name, state, { ...opts, id });
  }

  /** Whether the object is a `Service`, also of another copy of this package. */
  public static override isInstance(obj: unknown): obj is Service {
    return hasShape(obj, shape);
  }

  public readonly alarms!: Upstream["alarms"];
  /** The service's ARN, which is also its ID. */
  public readonly arn!: pulumi.Output<string>;
  public readonly availabilityZoneRebalancing!: pulumi.Output<string>;
  public readonly capacityProviderStrategies!: Upstream["capacityProviderStrategies"];
  public readonly cluster!: Upstream["cluster"];
  public readonly deploymentCircuitBreaker!: Upstream["deploymentCircuitBreaker"];
  public readonly deploymentConfiguration!: SinceV7<"deploymentConfiguration">;
  public readonly deploymentController!: Upstream["deploymentController"];
  public readonly deploymentMaximumPercent!: Upstream["deploymentMaximumPercent"];
  public readonly deploymentMinimumHealthyPercent!: Upstream["deploymentMinimumHealthyPercent"];
  public readonly desiredCount!: Upstream["desiredCount"];
  public readonly enableEcsManagedTags!: Upstream["enableEcsManagedTags"];
  public readonly enableExecuteCommand!: Upstream["enableExecuteCommand"];
  public readonly failedTaskThreshold!: pulumi.Output<number | undefined>;
  public readonly forceDelete!: Upstream["forceDelete"];
  public readonly forceNewDeployment!: Upstream["forceNewDeployment"];
  public readonly healthCheckGracePeriodSeconds!: Upstream["healthCheckGracePeriodSeconds"];
  public readonly iamPropagationTimeout!: pulumi.Output<string | undefined>;
  public readonly iamRole!: Upstream["iamRole"];
  public readonly launchType!: Upstream["launchType"];
  public readonly loadBalancers!: Upstream["loadBalancers"];
  public readonly logLines!: pulumi.Output<number | undefined>;
  public readonly name!: Upstream["name"];
  public readonly networkConfiguration!: Upstream["networkConfiguration"];
  public readonly orderedPlacementStrategies!: Upstream["orderedPlacementStrategies"];
  public readonly placementConstraints!: Upstream["placementConstraints"];
  public readonly platformVersion!: Upstream["platformVersion"];
  public readonly propagateTags!: Upstream["propagateTags"];
  public readonly rollbackOnFailure!: pulumi.Output<boolean | undefined>;
  public readonly schedulingStrategy!: Upstream["schedulingStrategy"];
  public readonly serviceConnectConfiguration!: Upstream["serviceConnectConfiguration"];
  public readonly serviceRegistries!: Upstream["serviceRegistries"];
  public readonly sigintRollback!: pulumi.Output<boolean | undefined>;
  public readonly tags!: Upstream["tags"];
  public readonly tagsAll!: Upstream["tagsAll"];
  public readonly taskDefinition!: Upstream["taskDefinition"];
  public readonly triggers!: Upstream["triggers"];
  public readonly verify!: pulumi.Output<boolean | undefined>;
  public readonly volumeConfiguration!: Upstream["volumeConfiguration"];
  public readonly vpcLatticeConfigurations!: Upstream["vpcLatticeConfigurations"];
  public readonly waitForSteadyState!: Upstream["waitForSteadyState"];
  public readonly waitUntil!: pulumi.Output<"complete" | "healthy" | undefined>;

  constructor(name: string, args?: ServiceArgs, opts?: ResourceOptions) {
    super(shape, name, args, opts);
    this.arn = this.knownFromId(this.arn, (id) => (id.startsWith("arn:") ? id : undefined));
    // Scaling targets and alarms refer to the service by name, and would show as replaced if it were unknown.
    this.name = this.knownFromId(this.name, (id) => /\/([^/]+)$/.exec(id)?.[1]);
  }
}
