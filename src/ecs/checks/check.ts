import type { LoadBalancer, Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { shortName } from "../names";

/** What is about to be started. A member that is left out is not checked. */
export interface Subject {
  taskDefinition: string;
  /** The service runs this task definition already, which ECS goes on allowing once it is inactive. */
  isInUse?: boolean;
  launchType?: string;
  capacityProviders?: { capacityProvider?: string }[];
  hasNetworkConfiguration?: boolean;
  loadBalancers?: LoadBalancer[];
}

/** That task definition, on the service as it stands. */
export function subjectOf(service: Service, taskDefinition: string): Subject {
  return {
    taskDefinition,
    isInUse: shortName(service.taskDefinition ?? "") === shortName(taskDefinition),
    launchType: service.launchType,
    capacityProviders: service.capacityProviderStrategy,
    hasNetworkConfiguration: service.networkConfiguration?.awsvpcConfiguration !== undefined,
    loadBalancers: service.loadBalancers,
  };
}

export function isOnFargate({ launchType, capacityProviders = [] }: Subject): boolean {
  const places = [launchType, ...capacityProviders.map(({ capacityProvider }) => capacityProvider)];
  return places.some((place) => place === "FARGATE" || place === "FARGATE_SPOT");
}

export type Outcome =
  | { status: "passed" }
  | { status: "skipped"; reason: string }
  /** `isMissing` says that the thing was not found, which a read may say of something that is seconds old. */
  | { status: "failed"; reason: string; isMissing?: boolean };

/** A named, read-only check. It fails only on certain proof. If it throws, it counts as skipped. */
export interface Check {
  name: string;
  /** Tasks may start even if it fails, so a failure only warns. */
  isOptional?: boolean;
  run(aws: Aws): Outcome | Promise<Outcome>;
}

export const PASSED: Outcome = { status: "passed" };

export function failed(reason: string): Outcome {
  return { status: "failed", reason };
}

export function missing(reason: string): Outcome {
  return { status: "failed", reason, isMissing: true };
}

export function skipped(reason: string): Outcome {
  return { status: "skipped", reason };
}

/** Checks call only the resource's own region, since endpoint overrides and network routes are made for that one. */
export function unlessElsewhere(aws: Aws, region: string | undefined): Outcome | undefined {
  return region && region !== aws.connection.region ? skipped(`it is in another region, ${region}`) : undefined;
}
