import { partitionOf } from "../aws/auth/network/hosts";
import { Failure } from "../reconcile/failure";

/** The name of a cluster, role or task, or a task definition's `family:revision`, from its ARN or from itself. */
export function shortName(nameOrArn: string): string {
  return nameOrArn.slice(nameOrArn.lastIndexOf("/") + 1);
}

/** Names a service in a sentence. */
export function serviceLabel({ name, cluster }: { name?: string; cluster?: string }): string {
  return `ECS service${name ? ` "${name}"` : ""}${cluster ? ` in cluster "${shortName(cluster)}"` : ""}`;
}

export function familyOf(taskDefinition: string): string {
  return shortName(taskDefinition).replace(/:\d+$/, "");
}

/** A task definition without a revision means the latest active one. */
export function isBareFamily(taskDefinition: string | undefined): taskDefinition is string {
  return taskDefinition !== undefined && familyOf(taskDefinition) === shortName(taskDefinition);
}

export function isServiceLinkedRole(role: string): boolean {
  return shortName(role) === "AWSServiceRoleForECS" || role === "aws-service-role";
}

/** The ARN that ECS will give a new service. */
export function serviceArn(region: string, account: string, cluster: string, name: string): string {
  return `arn:${partitionOf(region).id}:ecs:${region}:${account}:service/${shortName(cluster)}/${name}`;
}

/** The ARN of a service from before 2018 names no cluster. */
export function parseId(id: string): { arn?: string; cluster?: string; name: string } {
  const match = /^(?<prefix>arn:[^:]+:ecs:[^:]+:[^:]+:service\/)?(?:(?<cluster>[\w-]+)\/)?(?<name>[\w-]+)$/.exec(id);
  const { prefix, cluster, name } = match?.groups ?? {};
  if (name && (prefix || cluster)) return { arn: prefix && id, cluster, name };
  throw new Failure(`"${id}" is not the ID of an ECS service.`, {
    hint: "Give the service's ARN, or `<cluster name>/<service name>`.",
  });
}

/** Which service is meant by its ARN, by `<cluster>/<name>`, or by its name beside a cluster. */
export function locateService(service: string, cluster: string | undefined): { cluster: string; name: string } {
  const id = service.includes("/") ? parseId(service) : { name: service, cluster: undefined };
  if (id.cluster && cluster && id.cluster !== shortName(cluster)) {
    throw new Failure(`The service is in cluster ${id.cluster}, and not in ${shortName(cluster)}.`);
  }
  return { name: id.name, cluster: id.cluster ?? (cluster || "default") };
}
