import { isDeepStrictEqual } from "node:util";
import type { CreateServiceRequest, DeploymentConfiguration, Service, UpdateServiceRequest } from "@aws-sdk/client-ecs";
import { controllerOf, isDaemon, type Args } from "../args";
import { familyOf, isBareFamily } from "../../names";
import { pruned } from "../../plain";
import type { Field, Members } from "./field";
import { FIELDS, type FieldName } from "./table";

export type { FieldName } from "./table";

export const IDENTITY: readonly FieldName[] = ["cluster", "iamRole", "launchType", "name", "schedulingStrategy"];
export const FIELD_NAMES = Object.keys(FIELDS) as FieldName[];
export const UPDATABLE = FIELD_NAMES.filter((name) => !IDENTITY.includes(name));

/** The arguments that make up a deployment, so that changing one starts another. */
export const DEPLOYED: readonly FieldName[] = [
  "taskDefinition",
  "capacityProviderStrategies",
  "loadBalancers",
  "networkConfiguration",
  "platformVersion",
  "serviceConnectConfiguration",
  "serviceRegistries",
  "volumeConfiguration",
  "vpcLatticeConfigurations",
];

/** The arguments that the API gathers in its `deploymentConfiguration`. */
const DEPLOYMENT_SETTINGS: readonly FieldName[] = [
  "alarms",
  "deploymentCircuitBreaker",
  "deploymentConfiguration",
  "deploymentMaximumPercent",
  "deploymentMinimumHealthyPercent",
];

const fieldOf = (name: FieldName) => FIELDS[name] as Field<unknown>;

export function isSame(name: FieldName, declared: unknown, recorded: unknown, args: Partial<Args>): boolean {
  const { cleared, meaning = (value) => value } = fieldOf(name);
  if (declared === undefined && !cleared) return true;
  return isDeepStrictEqual(pruned(meaning(declared, args)), pruned(meaning(recorded, args)));
}

/** Which of the named arguments `other` has another value for. */
export function differing(args: Args, other: Partial<Args>, names: readonly FieldName[] = FIELD_NAMES): FieldName[] {
  return names.filter((name) => !isSame(name, args[name], other[name], args));
}

/** Whether the service has these arguments. The count is left out, since an autoscaler may move it at any time. */
export function matches(service: Service, args: Args, names: readonly FieldName[] = FIELD_NAMES): boolean {
  const { taskDefinition: declared } = args;
  const live = readFields(service, args);
  if (isBareFamily(declared) && familyOf(live.taskDefinition ?? "") === familyOf(declared))
    live.taskDefinition = declared;
  return differing(args, live, names).every((name) => name === "desiredCount");
}

export function readFields(service: Service, declared: Partial<Args>): Pick<Args, FieldName> {
  const entries = FIELD_NAMES.map((name) => [name, pruned(fieldOf(name).read(service, declared))]);
  return Object.fromEntries(entries) as Pick<Args, FieldName>;
}

/** With CodeDeploy or an external controller, ECS refuses most arguments in an update, even unchanged ones. */
export function controllerAllows(name: FieldName, args: Args): boolean {
  return controllerOf(args) === "ECS" || (fieldOf(name).alsoWith?.includes(controllerOf(args)) ?? false);
}

/** Without its tags. */
export function createRequest(args: Args): CreateServiceRequest {
  const given = FIELD_NAMES.filter((name) => pruned(args[name]) !== undefined);
  return {
    serviceName: args.name,
    desiredCount: isDaemon(args) ? undefined : 0,
    ...membersFor(args, given),
  };
}

/** Without the members that say which service is meant. */
export function updateRequest(
  args: Args,
  names: readonly FieldName[],
  live: Service = {},
): Omit<UpdateServiceRequest, "service"> {
  const members = membersFor(args, [...names, ...sentAlongside(args, names)]);
  const { deploymentConfiguration: sent } = members;
  return sent ? { ...members, deploymentConfiguration: withTuning(sent, live.deploymentConfiguration) } : members;
}

/** No argument names early success or a circuit breaker's tuning, so they are sent back as the service has them. */
function withTuning(sent: DeploymentConfiguration, live: DeploymentConfiguration = {}): DeploymentConfiguration {
  const { deploymentCircuitBreaker: given } = sent;
  const { earlySuccessCriteria, deploymentCircuitBreaker: breaker } = live;
  const isTuned = breaker?.thresholdConfiguration !== undefined || breaker?.resetOnHealthyTask !== undefined;
  return {
    // Only a rolling deployment can succeed early.
    ...(earlySuccessCriteria && (sent.strategy ?? "ROLLING") === "ROLLING" && { earlySuccessCriteria }),
    ...sent,
    ...(isTuned && (given ?? breaker).enable && { deploymentCircuitBreaker: { ...breaker, ...given } }),
  };
}

/** ECS may reset what a partial deployment configuration leaves out, so one change sends all that is declared of it. */
export function sentAlongside(args: Args, names: readonly FieldName[]): FieldName[] {
  if (!names.some((name) => DEPLOYMENT_SETTINGS.includes(name))) return [];
  return DEPLOYMENT_SETTINGS.filter((name) => args[name] !== undefined && !names.includes(name));
}

function membersFor(args: Args, names: readonly FieldName[]): Members {
  const parts = names.map((name) => {
    const { write, cleared = {} } = fieldOf(name);
    return args[name] === undefined ? cleared : write(args[name], args);
  });
  const settings = parts.flatMap((part) => part.deploymentConfiguration ?? []);
  return Object.assign(
    {},
    ...parts,
    settings.length > 0 && { deploymentConfiguration: Object.assign({}, ...settings) },
  );
}
