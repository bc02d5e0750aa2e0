import type { Aws } from "../../aws/client/aws";
import type { Reader } from "../../aws/client/reader";
import { hasMarker } from "../../aws/create-marker";
import { absent } from "../../aws/errors";
import type { Tags } from "../../aws/tags";
import { skippedAmong } from "../../organizations/skipped-accounts";
import type { Declared } from "../../reconcile/declarations";
import { rechecked } from "../../reconcile/time/rechecked";
import { hasSet } from "../model/declarations";
import { POLICY_KINDS } from "../model/policy-kinds";
import { observePolicies } from "../policies/observe";
import { coordinatorOf, type Coordinator } from "../provisioning/coordinator";
import { readPolicies } from "../provisioning/observe";
import { goalOfArguments, withSkippedDeletes } from "./arguments";
import { findSet } from "./existence";
import { SETTINGS, toAws } from "./settings";
import type { SeenSet, SetGoal, SetState } from "./types";

export async function observe(
  goal: SetGoal,
  state: SetState,
  reader: Reader,
  others: Declared,
): Promise<SeenSet | undefined> {
  const arn = state.arn ?? (await lookUp(goal, reader));
  const found = arn && (await readSet(goal, state, reader, arn));
  if (!found) return undefined;
  if (goal.intent === "absent" && !hasSet(others, arn)) {
    const accountIds = state.progress?.heldBy?.accountIds ?? [];
    const skipped = await skippedAmong(reader.aws, goal.settings.ignoreAccountIds, accountIds);
    return { ...found, isOutOfReach: accountIds.length > 0 && accountIds.every((id) => skipped[id]) };
  }

  const set = coordinatorOf(reader.aws, arn);
  const leftKinds = POLICY_KINDS.filter(({ field }) => state.handedOver?.[field]);
  const always = goal.isCreate && (set.writes.isNew || hasMarker(goal, found.tags));
  const own = goalOfArguments(goal, state, arn, others.hasProgram);
  const ofArguments = { ...withSkippedDeletes(goal, own, others), always };
  const [policies, handedOver] = await Promise.all([
    observePolicies(ofArguments, goal, state, reader, others),
    reader.toPlan((aws) => readPolicies(aws.cached(), set, leftKinds)).catch(() => undefined),
  ]);
  return policies && { ...found, policies, handedOver, isOwnCreate: always };
}

/** An adoption sends no create. Any other create learns of a namesake from its refusal, as does one that cannot look. */
function lookUp({ args, adopt, predecessor }: SetGoal, reader: Reader): Promise<string | undefined> {
  const find = (aws: Aws): Promise<string | undefined> => findSet(aws, args.instanceArn, args.name);
  return adopt && !predecessor ? reader.toPlan(find).catch(() => undefined) : reader.toCompare(find);
}

/** The set itself, without its policies and accounts. What is not read is taken from state. */
async function readSet(
  goal: SetGoal,
  { progress }: SetState,
  reader: Reader,
  arn: string,
): Promise<SeenSet | undefined> {
  const { args, prior, changed, isCreate } = goal;
  const set = coordinatorOf(reader.aws, arn);
  const recorded = prior ?? args;
  // A write of policies or tags does not go by the settings, which the diff has just read.
  const isSettled = !isCreate && changed.size > 0 && !SETTINGS.some((name) => changed.has(name));
  const { described } = (await reader.toPlan(async (aws) => ({
    described: progress?.described ?? (await set.describe(isSettled && !progress ? aws.cached() : aws)),
  }))) ?? { described: prior && toAws(prior) };
  if (!described) return undefined;
  set.isNamed(described.Name!);

  // A set that was just made has the tags that it was made with.
  const mayWriteTags = isCreate ? !set.writes.isNew : changed.has("tagsAll");
  const answer = await reader[mayWriteTags ? "toPlan" : "toCompare"](async (aws) => ({
    tags: await readTags(aws, set, mayWriteTags && isCreate).catch(absent),
  }));
  // An update takes off a create marker, which the diff has just read.
  const isForMarker = !answer && !isCreate && goal.intent === "present" && !progress?.attempt && !progress?.hasEdited;
  const again = isForMarker ? await reader.toPlan((aws) => set.tags(aws.cached())).catch(() => undefined) : undefined;
  const { tags } = answer ?? { tags: again ?? recorded.tagsAll ?? {} };
  if (tags !== null) return tags && { arn, described, tags };
  const assumed = mayWriteTags ? {} : (recorded.tagsAll ?? {});
  return { arn, described, tags: assumed, areTagsAssumed: Object.keys(assumed).length > 0 };
}

/** An adoption has no state to say which tags to remove, so an answer that leaves them open is asked for again. */
function readTags(aws: Aws, set: Coordinator, isAdoption: boolean): Promise<Tags | null> {
  return isAdoption ? rechecked(aws.deadline, (isAgain) => set.tags(isAgain ? aws.cached(false) : aws)) : set.tags(aws);
}
