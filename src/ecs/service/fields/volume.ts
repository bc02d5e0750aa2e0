import type { ServiceManagedEBSVolumeConfiguration } from "@aws-sdk/client-ecs";
import type { Args } from "../args";
import { asSet, fromTagList, pick, toTagList } from "../../plain";
import { primaryOf } from "../../services";
import type { Field } from "./field";

type Volume = NonNullable<Args["volumeConfiguration"]>;

export const volume: Field<Volume | undefined> = {
  write: (value) => ({ volumeConfigurations: [{ name: value.name, managedEBSVolume: inFull(value) }] }),
  cleared: { volumeConfigurations: [] },

  read(service) {
    const { name, managedEBSVolume: live } = primaryOf(service)?.volumeConfigurations?.[0] ?? {};
    if (!live) return undefined;
    const managedEbsVolume = {
      ...pick(live, "roleArn", "encrypted", "kmsKeyId", "snapshotId", "volumeType"),
      ...pick(live, "iops", "throughput", "volumeInitializationRate"),
      sizeInGb: live.sizeInGiB,
      fileSystemType: live.filesystemType,
      tagSpecifications: live.tagSpecifications?.map((each) => ({ ...each, tags: fromTagList(each.tags) })),
    };
    return { name, managedEbsVolume };
  },

  meaning(value) {
    if (!value) return undefined;
    const tagSpecifications = value.managedEbsVolume.tagSpecifications?.map((each) => ({
      ...each,
      propagateTags: each.propagateTags ?? "NONE",
    }));
    return { ...inFull(value), name: value.name, tagSpecifications: asSet(tagSpecifications) };
  },
};

/** With the defaults of @pulumi/aws, for which a number that is 0 is unset. */
function inFull({ managedEbsVolume }: Volume): ServiceManagedEBSVolumeConfiguration {
  const { sizeInGb, fileSystemType = "xfs", encrypted = true, tagSpecifications, ...rest } = managedEbsVolume;
  return {
    ...rest,
    encrypted,
    filesystemType: fileSystemType,
    sizeInGiB: sizeInGb || undefined,
    iops: rest.iops || undefined,
    throughput: rest.throughput || undefined,
    volumeInitializationRate: rest.volumeInitializationRate || undefined,
    tagSpecifications: tagSpecifications?.map((each) => ({ ...each, tags: each.tags && toTagList(each.tags) })),
  };
}
