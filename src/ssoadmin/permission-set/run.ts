import type { Aws } from "../../aws/client/aws";
import { MARKER_KEY, withMarker } from "../../aws/create-marker";
import type { Tags } from "../../aws/tags";
import { AlreadyExistsError } from "../../reconcile/failure";
import { SECOND } from "../../reconcile/time/duration";
import { tagTarget } from "../api/sets";
import { runPolicies } from "../policies/run";
import { coordinatorOf } from "../provisioning/coordinator";
import { createSet, deleteSet } from "./existence";
import type { SetStep, SetTypes } from "./types";

export async function run(step: SetStep, aws: Aws): Promise<SetTypes["outcome"]> {
  switch (step.op) {
    case "create":
      return create(aws, step);
    case "update":
      await coordinatorOf(aws, step.setArn).writes.edit(aws, () =>
        aws.write("ssoadmin", "UpdatePermissionSet", step.input),
      );
      return;
    case "tag": {
      const input = { ...tagTarget(step.setArn), Tags: tagList(step.tags) };
      await coordinatorOf(aws, step.setArn).writes.write(aws, () => aws.write("ssoadmin", "TagResource", input));
      return;
    }
    case "untag":
      await coordinatorOf(aws, step.setArn).writes.write(aws, () => untag(aws, step.setArn, step.keys));
      return;
    case "unmark":
      // The marker does no harm, so it fails no run.
      await untag(aws.withTimeout(10 * SECOND), step.setArn, [MARKER_KEY]).catch(() => undefined);
      return;
    case "delete":
      await deleteSet(aws, step.setArn);
      return;
    default:
      return runPolicies(step, aws);
  }
}

function create(aws: Aws, { input, tags, marker }: SetStep & { op: "create" }): Promise<SetTypes["outcome"]> {
  return withMarker(marker, tags, async (sent) => {
    const { arn, isOurs } = await createSet(aws, { ...input, Tags: tagList(sent) });
    if (!isOurs) throw new AlreadyExistsError(undefined, arn);
    return { arn, isMarked: MARKER_KEY in sent };
  });
}

function untag(aws: Aws, setArn: string, TagKeys: string[]): Promise<unknown> {
  return aws.write("ssoadmin", "UntagResource", { ...tagTarget(setArn), TagKeys });
}

/** `undefined` for no tags. */
function tagList(tags: Tags): { Key: string; Value: string }[] | undefined {
  const list = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  return list.length > 0 ? list : undefined;
}
