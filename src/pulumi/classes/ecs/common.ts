import type * as pulumi from "@pulumi/pulumi";

/** How starting tasks is checked, waited for and explained. Changing one of these starts nothing. */
export interface LaunchArgs {
  /**
   * How long to wait for a new IAM role to become usable: the service's own, or one of the task definition's.
   * @default the stack setting `aws-converge:iamPropagationTimeout`, else "5m"
   * @example iamPropagationTimeout: "90s"
   */
  iamPropagationTimeout?: pulumi.Input<string | undefined>;
  /**
   * How many lines from the end of a failed container's CloudWatch log the error shows, at most 1,000. Logs can hold
   * secrets, and the error goes wherever Pulumi's output does. With 0 it gives the `aws logs` command instead.
   * @default the stack setting `aws-converge:logLines`, else 0
   */
  logLines?: pulumi.Input<number | undefined>;
  /**
   * Checks first that the task definition fits, and that its ECR images, secrets, parameters and log groups exist.
   * A check stops `up` only on certain proof, and one that is denied or gets no answer is skipped.
   * @default true
   */
  verify?: pulumi.Input<boolean | undefined>;
}

/** When a rollout counts as failed, and what happens then. */
export interface DeploymentArgs extends LaunchArgs {
  /**
   * Fails the rollout once this many of its tasks have stopped for a cause that waiting cannot fix, such as a missing
   * image, an exiting container or failed health checks. 0 leaves the verdict to ECS and the timeout.
   * @default 0 with a circuit breaker; otherwise twice the desired count, and at least 3
   */
  failedTaskThreshold?: pulumi.Input<number | undefined>;
  /**
   * When a deployment fails or runs out of time, and ECS has not rolled it back, puts the last good revision back and
   * waits for it. The run still fails. The rollback may take as long as the update's timeout, and at least 10 minutes.
   * A healthy deployment that only ran out of time is left to finish.
   * @default false
   */
  rollbackOnFailure?: pulumi.Input<boolean | undefined>;
  /**
   * How far a deployment has to get. `"healthy"` returns once the new revision runs its full count, is healthy and has
   * the traffic, without waiting for a bake or for old tasks to stop. If ECS rolls it back later, that is a diff.
   * @default "complete"
   */
  waitUntil?: pulumi.Input<"complete" | "healthy" | undefined>;
}
