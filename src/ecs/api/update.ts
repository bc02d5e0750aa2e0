import type { Service, UpdateServiceCommandOutput, UpdateServiceRequest } from "@aws-sdk/client-ecs";
import type { Aws, CallOptions } from "../../aws/client/aws";
import type { Target } from "../services";
import { complete } from "./describe";

/** With no `change` this answers with the service's present state, which unlike a read cannot be stale. */
export async function updateService(
  aws: Aws,
  { cluster, name }: Target,
  change: Omit<UpdateServiceRequest, "cluster" | "service"> = {},
  options?: CallOptions<UpdateServiceCommandOutput>,
): Promise<Service> {
  const { service } = await aws.write("ecs", "UpdateService", { cluster, service: name, ...change }, options);
  return complete(service, "UpdateService");
}
