import type { z } from "zod";
import type { Problem } from "../reconcile/schema";
import type { placementFields } from "./schema";

/* The combinations of arguments that ECS refuses wherever tasks are started: in a service, and in RunTask. */

type Placement = Partial<z.output<z.ZodObject<typeof placementFields>>>;

/** `reason` follows the argument's name. */
export type Rule = [argument: string, isBroken: boolean, reason: string];

interface Context {
  /** The arguments that were given, but are not known yet. */
  unknown: ReadonlySet<string>;
  /** The placement strategies, whose argument each resource names as its API does. */
  strategies: { argument: string; given: unknown[] | undefined };
  /** An external controller's task sets bring their own launch type and network. */
  mayBeExternal?: boolean;
}

export function launchRules(args: Placement, { unknown, strategies, mayBeExternal = false }: Context): Rule[] {
  const { capacityProviderStrategies: providers = [], networkConfiguration: network } = args;
  const isOnEc2 = args.launchType === "EC2" && !mayBeExternal;
  const lacksNetwork = !network && !unknown.has("networkConfiguration") && !mayBeExternal;
  return [
    [
      "launchType",
      args.launchType === "MANAGED_INSTANCES",
      "cannot be MANAGED_INSTANCES. Leave it out, and name the capacity provider in `capacityProviderStrategies`.",
    ],
    ["launchType", !!args.launchType && providers.length > 0, "excludes `capacityProviderStrategies`."],
    [
      "capacityProviderStrategies",
      providers.some(isFargateProvider) && !providers.every(isFargateProvider),
      "cannot mix Fargate with other providers.",
    ],
    [
      "capacityProviderStrategies",
      providers.filter(({ base }) => base).length > 1,
      "can give only one provider a `base`.",
    ],
    [
      "capacityProviderStrategies",
      providers.length > 1 && !providers.some(({ weight }) => weight),
      "must give one of its providers a `weight` above 0.",
    ],
    ["platformVersion", isOnEc2 && !!args.platformVersion, "cannot be used with the EC2 launch type."],
    [
      "networkConfiguration",
      isOnEc2 && !!network?.assignPublicIp,
      "cannot have `assignPublicIp` with the EC2 launch type.",
    ],
    ["networkConfiguration", isOnFargate(args) && lacksNetwork, "is required on Fargate."],
    [strategies.argument, isOnFargate(args) && !!strategies.given?.length, "cannot be used on Fargate."],
    ["placementConstraints", isOnFargate(args) && !!args.placementConstraints?.length, "cannot be used on Fargate."],
  ];
}

export function problemsOf(rules: Rule[]): Problem[] {
  return rules
    .filter(([, isBroken]) => isBroken)
    .map(([argument, , reason]) => ({ argument, reason: `\`${argument}\` ${reason}` }));
}

export function isOnFargate({ launchType, capacityProviderStrategies: providers = [] }: Placement): boolean {
  return launchType === "FARGATE" || providers.some(isFargateProvider);
}

export function isFargateProvider({ capacityProvider }: { capacityProvider: string }): boolean {
  return /^FARGATE(_SPOT)?$/.test(capacityProvider);
}
