import { isDeepStrictEqual } from "node:util";
import type { Service } from "@aws-sdk/client-ecs";
import { asSet, pruned } from "../../plain";
import { primaryOf } from "../../services";

/** Whether the primary deployments of the two start the same tasks, in the same network, behind the same targets. */
export function deploysTheSame(a: Service, b: Service): boolean {
  return isDeepStrictEqual(settingsOf(a), settingsOf(b));
}

function settingsOf(service: Service): unknown {
  const primary = primaryOf(service) ?? {};
  const { subnets, securityGroups, assignPublicIp } = primary.networkConfiguration?.awsvpcConfiguration ?? {};
  const { taskDefinition, launchType, platformVersion, serviceConnectConfiguration, volumeConfigurations } = primary;
  const sets = [
    ...[subnets, securityGroups, primary.capacityProviderStrategy, primary.vpcLatticeConfigurations],
    ...[service.loadBalancers, service.serviceRegistries],
  ];
  return [
    pruned({
      taskDefinition,
      launchType,
      platformVersion,
      assignPublicIp,
      serviceConnectConfiguration,
      volumeConfigurations,
    }),
    sets.map((items) => asSet(items)),
  ];
}
