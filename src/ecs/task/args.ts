import { z } from "zod";
import { tagFields } from "../../aws/tag-schema";
import { isContainer, type Problem } from "../../reconcile/schema";
import { launchRules, problemsOf } from "../launch-rules";
import { shortName } from "../names";
import { asSet, pruned } from "../plain";
import {
  block,
  flag,
  launchOptions,
  list,
  oneOf,
  optional,
  placementFields,
  placementStrategies,
  scalar,
  text,
  textMap,
  whole,
} from "../schema";

/** A task's size is text in the API, since it may have a unit: `"1 vCPU"`. */
const size = optional(z.union([text, z.number()]).transform(String));

const containerOverride = block({
  name: text,
  command: list(scalar, 1000).optional(),
  environment: list(block({ name: text, value: scalar }), 1000).optional(),
  environmentFiles: list(block({ type: oneOf("s3"), value: text }), 10).optional(),
  cpu: whole().optional(),
  memory: whole().optional(),
  memoryReservation: whole().optional(),
  resourceRequirements: list(block({ type: oneOf("GPU", "InferenceAccelerator"), value: scalar })).optional(),
});

const managedEbsVolume = block({
  roleArn: text,
  encrypted: flag.optional(),
  filesystemType: optional(oneOf("ext3", "ext4", "xfs", "ntfs")),
  iops: whole().optional(),
  kmsKeyId: optional(text),
  sizeInGiB: whole().optional(),
  snapshotId: optional(text),
  tagSpecifications: list(
    block({
      resourceType: oneOf("volume"),
      propagateTags: optional(oneOf("TASK_DEFINITION", "NONE")),
      tags: textMap.optional(),
    }),
  ).optional(),
  terminationPolicy: block({ deleteOnTermination: flag }).optional(),
  throughput: whole().optional(),
  volumeInitializationRate: whole().optional(),
  volumeType: optional(text),
});

/** The arguments that describe a run. */
const runFields = {
  ...placementFields,
  taskDefinition: text,
  enableEcsManagedTags: flag.optional(),
  enableExecuteCommand: flag.optional(),
  group: optional(text),
  overrides: block({
    containerOverrides: list(containerOverride).optional(),
    cpu: size,
    memory: size,
    ephemeralStorage: block({ sizeInGiB: whole(21, 200) }).optional(),
    executionRoleArn: optional(text),
    taskRoleArn: optional(text),
  }).optional(),
  placementStrategies,
  propagateTags: optional(oneOf("TASK_DEFINITION", "NONE")),
  tags: tagFields.tags,
  triggers: z.union([z.array(z.json()), z.record(z.string(), z.json())], "it must be a list or a map.").optional(),
  volumeConfigurations: list(block({ name: text, managedEbsVolume })).optional(),
};

export const schema = z.object({
  ...runFields,
  ...launchOptions,
  runOn: optional(oneOf("changes", "triggers")),
  tagsAll: tagFields.tagsAll,
});
export type Args = z.output<typeof schema>;
export const RUN_ARGUMENTS = Object.keys(runFields) as (keyof typeof runFields)[];

/** The arguments whose change runs the task again. While `runOn` is not known, any of them may. */
export function causesOfRun({ runOn }: Args): typeof RUN_ARGUMENTS {
  return runOn === "triggers" ? ["triggers"] : RUN_ARGUMENTS;
}

/** An argument without what only spells it differently, since another spelling must not run a migration again. */
export function meaningOf(name: keyof Args, value: unknown): unknown {
  if (name === "cluster" || name === "taskDefinition") return shortName(String(value));
  if (name === "triggers") return Object.keys(value ?? {}).length > 0 ? sorted(value) : undefined;
  if (name !== "networkConfiguration" || !value) return pruned(value) || undefined;
  const { subnets, securityGroups, assignPublicIp = false } = value as NonNullable<Args[typeof name]>;
  return [asSet(subnets), asSet(securityGroups), assignPublicIp];
}

/** With its keys in order. Unlike in a request, an empty member of a trigger means something. */
function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isContainer(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, sorted(value[key])]),
  );
}

export function conflicts(args: Partial<Args>, unknown: ReadonlySet<keyof Args>): Problem[] {
  const strategies = { argument: "placementStrategies", given: args.placementStrategies };
  return problemsOf(launchRules(args, { unknown, strategies }));
}
