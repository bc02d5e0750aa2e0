import type { Aws } from "../../aws/client/aws";
import type { Reader } from "../../aws/client/reader";
import type { AwsGoal } from "../../aws/resource";
import type { Declared } from "../../reconcile/declarations";
import { mayLimit } from "../model/policy-effects";
import { neededBy, type LivePolicies } from "../model/policy-kinds";
import { coordinatorOf } from "../provisioning/coordinator";
import { mayHaveFailedSince } from "../provisioning/failed-requests";
import { observeAccounts, readAgain, readCarried, readPolicies } from "../provisioning/observe";
import { checkPolicies } from "../provisioning/policy-check";
import { describeReach } from "../provisioning/reach";
import type { Part, PoliciesGoal } from "./goal";
import type { SeenPolicies } from "./plan";
import type { PoliciesState } from "./state";

/** `undefined` if AWS says that the set is gone. */
export async function observePolicies(
  goal: PoliciesGoal,
  { settings, resumed }: Pick<AwsGoal, "settings" | "resumed">,
  state: PoliciesState,
  reader: Reader,
  others: Declared,
): Promise<SeenPolicies | undefined> {
  const set = coordinatorOf(reader.aws, goal.setArn);
  const { attempt, hasEdited, live: earlier = {} } = state.progress ?? {};
  // A create has no state yet, and a delete that failed has left no note in it.
  const isInDoubt = !goal.always && !attempt && !set.writes.isNew && (goal.isCreate || goal.manner === "delete");
  const [listed, live, mayHaveFailed] = await Promise.all([
    observeAccounts(reader.aws, set, goal, state),
    attempt ? earlier : readParts(goal, reader),
    isInDoubt && reader.toPlan((aws) => mayHaveFailedSince(aws, goal.setArn, state.deliveredAt)),
  ]);
  if (!listed || !live) return undefined;
  const accounts = { ...listed, mayHaveFailed: listed.mayHaveFailed || mayHaveFailed };

  const isDelete = goal.manner === "delete";
  const reading =
    set.isBehind && !attempt && (others.hasProgram || isDelete) ? readCarried(reader.aws, set) : undefined;
  // A delete only names what it carries.
  const carried = await (isDelete ? reading?.catch(() => undefined) : reading);
  const changing = goal.parts.filter(({ action }) => action !== "keep");
  if (changing.length === 0 || hasEdited || attempt) return { ...accounts, live, carried };

  const label = await set.quotedName(reader.aws);
  const references = changing.flatMap(({ kind, wanted }) => neededBy(kind, wanted));
  const liftsLimit = changing.some(({ kind, recorded }) => recorded?.some((policy) => mayLimit(kind, policy)));
  const explained = await reader.toExplain(async (aws) => ({
    checks: await checkPolicies(aws, settings, set, { references, recheck: resumed }),
    reach: !isDelete || liftsLimit ? await describeReach(aws, set) : undefined,
  }));
  return { ...accounts, set: { ...accounts.set, label }, live, carried, ...explained };
}

async function readParts({ setArn, parts }: PoliciesGoal, reader: Reader): Promise<LivePolicies | undefined> {
  const set = coordinatorOf(reader.aws, setArn);
  const read = async (aws: Aws, { kind, isClaiming, recorded }: Part): Promise<{ live: LivePolicies | undefined }> => {
    const live = await readPolicies(aws, set, [kind]);
    // An unclear answer may hide a change by hand, or someone else's policy that AWS would overwrite without a word.
    const matters = kind.isSingle && (isClaiming || !!recorded?.length);
    if (!matters || !live?.[kind.field]?.mayBeIncomplete || set.writes.isNew) return { live };
    return { live: await readAgain(aws, set, kind) };
  };
  const answers = await Promise.all(
    parts.map((part) => reader[part.action === "keep" ? "toCompare" : "toPlan"]((aws) => read(aws, part))),
  );
  if (answers.some((answer) => answer && !answer.live)) return undefined;
  return Object.assign({}, ...answers.map((answer) => answer?.live)) as LivePolicies;
}
