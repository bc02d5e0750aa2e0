import { z } from "zod";
import { tagFields } from "../../aws/tag-schema";
import { isServiceLinkedRole } from "../names";
import {
  block,
  flag,
  list,
  oneOf,
  optional,
  placementFields,
  placementStrategies,
  rolloutOptions,
  text,
  textMap,
  whole,
} from "../schema";

/** Minutes are text in @pulumi/aws, and numbers in the API. */
const minutes = (least: number, most: number) => optional(whole(least, most).transform(String));
const port = whole(0, 65535);

// AWS reports anything else in this place as a role that it cannot assume, which would be waited out for minutes.
const targetGroupArn = z.string().regex(/^arn:[^:]+:elasticloadbalancing:[^:]*:[^:]*:targetgroup\//, {
  error: ({ input }) =>
    String(input).includes(":loadbalancer/")
      ? "that is a load balancer's ARN. Give the ARN of its target group."
      : "it must be a target group's ARN, not its name or ID.",
});

const loadBalancer = block({
  containerName: text,
  containerPort: port,
  elbName: optional(text),
  targetGroupArn: optional(targetGroupArn),
  advancedConfiguration: block({
    alternateTargetGroupArn: targetGroupArn,
    productionListenerRule: text,
    roleArn: text,
    testListenerRule: optional(text),
  }).optional(),
}).refine((given) => !given.elbName !== !given.targetGroupArn, "give either `targetGroupArn` or `elbName`.");

const lifecycleHook = block({
  hookDetails: optional(
    text
      .max(256_000, { error: "it can have at most 256,000 characters.", abort: true })
      .refine(isJson, "it must be JSON."),
  ),
  hookTargetArn: optional(text),
  lifecycleStages: list(text),
  roleArn: optional(text),
  targetType: optional(oneOf("AWS_LAMBDA", "PAUSE")),
  timeoutConfiguration: block({
    action: optional(oneOf("ROLLBACK", "CONTINUE")),
    timeoutInMinutes: minutes(1, 20160),
  }).optional(),
}).refine((given) => given.targetType === "PAUSE" || given.hookTargetArn, "a Lambda hook needs a `hookTargetArn`.");

const deploymentConfiguration = block({
  strategy: optional(oneOf("ROLLING", "BLUE_GREEN", "LINEAR", "CANARY")),
  bakeTimeInMinutes: minutes(0, 1440),
  canaryConfiguration: block({
    canaryBakeTimeInMinutes: minutes(0, 1440),
    canaryPercent: z.number().min(0.1).max(100).optional(),
  }).optional(),
  linearConfiguration: block({
    stepBakeTimeInMinutes: minutes(0, 1440),
    stepPercent: z.number().min(3).max(100).optional(),
  }).optional(),
  lifecycleHooks: list(lifecycleHook).optional(),
});

const connectService = block({
  portName: text,
  discoveryName: optional(text),
  ingressPortOverride: port.optional(),
  clientAlias: list(
    block({
      port,
      dnsName: optional(text),
      testTrafficRules: list(
        block({ header: block({ name: text, value: block({ exact: text }) }).optional() }),
        1,
      ).optional(),
    }),
  ).optional(),
  timeout: block({ idleTimeoutSeconds: whole().optional(), perRequestTimeoutSeconds: whole().optional() }).optional(),
  tls: block({
    issuerCertAuthority: block({ awsPcaAuthorityArn: text }),
    kmsKey: optional(text),
    roleArn: optional(text),
  }).optional(),
});

const serviceConnectConfiguration = block({
  enabled: flag,
  namespace: optional(text),
  services: list(connectService).optional(),
  accessLogConfiguration: block({
    format: oneOf("TEXT", "JSON"),
    includeQueryParameters: optional(oneOf("ENABLED", "DISABLED")),
  }).optional(),
  logConfiguration: block({
    logDriver: text,
    options: textMap.optional(),
    secretOptions: list(block({ name: text, valueFrom: text })).optional(),
  }).optional(),
});

const propagateTags = optional(oneOf("SERVICE", "TASK_DEFINITION", "NONE"));

const managedEbsVolume = block({
  roleArn: text,
  encrypted: flag.optional(),
  fileSystemType: optional(oneOf("ext3", "ext4", "xfs", "ntfs")),
  iops: whole().optional(),
  kmsKeyId: optional(text),
  sizeInGb: whole().optional(),
  snapshotId: optional(text),
  tagSpecifications: list(block({ resourceType: oneOf("volume"), propagateTags, tags: textMap.optional() })).optional(),
  throughput: whole().optional(),
  volumeInitializationRate: whole().optional(),
  volumeType: optional(text),
});

export const schema = z.object({
  ...placementFields,
  ...rolloutOptions,
  alarms: block({ alarmNames: list(text), enable: flag, rollback: flag }).optional(),
  availabilityZoneRebalancing: optional(oneOf("ENABLED", "DISABLED")),
  deploymentCircuitBreaker: block({ enable: flag, rollback: flag }).optional(),
  deploymentConfiguration: deploymentConfiguration.optional(),
  deploymentController: block({ type: optional(oneOf("ECS", "CODE_DEPLOY", "EXTERNAL")) }).optional(),
  deploymentMaximumPercent: whole().default(200),
  deploymentMinimumHealthyPercent: whole().default(100),
  desiredCount: whole().optional(),
  enableEcsManagedTags: flag.default(false),
  enableExecuteCommand: flag.default(false),
  forceDelete: flag.optional(),
  forceNewDeployment: flag.optional(),
  healthCheckGracePeriodSeconds: whole().optional(),
  iamRole: optional(text),
  loadBalancers: list(loadBalancer).optional(),
  name: optional(
    z.string().regex(/^[\w-]{1,255}$/, "a name has at most 255 letters, digits, hyphens and underscores."),
  ),
  orderedPlacementStrategies: placementStrategies,
  propagateTags,
  schedulingStrategy: optional(oneOf("REPLICA", "DAEMON")).transform((given) => given ?? "REPLICA"),
  serviceConnectConfiguration: serviceConnectConfiguration.optional(),
  serviceRegistries: block({
    registryArn: text,
    containerName: optional(text),
    containerPort: port.optional(),
    port: port.optional(),
  }).optional(),
  sigintRollback: flag.optional(),
  ...tagFields,
  taskDefinition: optional(text),
  triggers: textMap.optional(),
  volumeConfiguration: block({ name: text, managedEbsVolume }).optional(),
  vpcLatticeConfigurations: list(block({ portName: text, roleArn: text, targetGroupArn: text })).optional(),
  waitForSteadyState: flag.default(true),
});

export type Args = z.output<typeof schema>;
export type Controller = "ECS" | "CODE_DEPLOY" | "EXTERNAL";

export function controllerOf(args: Partial<Args>): Controller {
  return args.deploymentController?.type ?? "ECS";
}

export function hasOwnRole({ iamRole }: Partial<Args>): boolean {
  return iamRole !== undefined && !isServiceLinkedRole(iamRole);
}

export function isDaemon(args: Partial<Args>): boolean {
  return args.schedulingStrategy === "DAEMON";
}

function isJson(given: string): boolean {
  try {
    JSON.parse(given);
    return true;
  } catch {
    return false;
  }
}
