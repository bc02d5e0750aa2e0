import type { AwsOperation } from "../../../aws/resource";
import {
  recordTagged,
  sameTags,
  tagChanges,
  tagWrites,
  type Tagged,
  type Tags,
  type TagState,
} from "../../../aws/tags";
import { planOf, type Change } from "../../../reconcile/plan";
import { tagTarget } from "../../api/sets";
import type { PermissionSetCoordinator } from "../../provisioning/coordinator";

/** Tags are not copied to the accounts, so writing them needs no provisioning. */
export function planTags(
  operation: AwsOperation<Tagged, TagState>,
  state: TagState,
  set: PermissionSetCoordinator,
  live: Tags,
): Change[] {
  const { aws, args, prior, changed, tagPolicy } = operation;
  if (!prior || !changed.has("tagsAll")) return [];
  const { put: edited, remove: TagKeys } = tagWrites(operation);
  const behind = tagChanges(tagPolicy, live, args.tagsAll).put;
  const Tags = tagList({ ...edited, ...behind });
  const target = tagTarget(set.arn);
  return planOf(
    TagKeys.length > 0 && {
      kind: "write",
      key: "untag",
      summary: "remove tags",
      satisfied: !TagKeys.some((key) => Object.hasOwn(live, key)),
      run: () => set.write(async () => void (await aws.write("ssoadmin", "UntagResource", { ...target, TagKeys }))),
    },
    Tags && {
      kind: "write",
      key: "tag",
      summary: "set tags",
      // A set has room for only so many.
      after: ["untag"],
      satisfied: sameTags(behind, {}),
      run: () => set.write(async () => void (await aws.write("ssoadmin", "TagResource", { ...target, Tags }))),
      record: () => recordTagged(operation, state, edited),
    },
  );
}

/** `undefined` for no tags. */
export function tagList(tags: Tags = {}): { Key: string; Value: string }[] | undefined {
  const list = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  return list.length > 0 ? list : undefined;
}
