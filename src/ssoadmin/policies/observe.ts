import type { Reader } from "../../aws/client/reader";
import type { AwsGoal } from "../../aws/resource";
import type { Declared } from "../../reconcile/declarations";
import { mayLimit } from "../model/policy-effects";
import { neededBy, POLICY_KINDS, type LivePolicies } from "../model/policy-kinds";
import { coordinatorOf } from "../provisioning/coordinator";
import { observeAccounts, readPolicies } from "../provisioning/observe";
import { checkPolicies } from "../provisioning/policy-check";
import { describeReach } from "../provisioning/reach";
import type { PoliciesGoal, SeenPolicies } from "./plan";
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
  const [accounts, live] = await Promise.all([
    observeAccounts(reader.aws, set, goal, state),
    attempt ? earlier : readParts(goal, reader),
  ]);
  if (!accounts || !live) return undefined;

  // These only inform, so a caller who may not read them goes on without.
  const isHealing = accounts.staleNames !== undefined && (others.hasProgram || goal.manner === "delete");
  const carried = isHealing
    ? await reader.toPlan((aws) => readPolicies(aws.cached(), set, POLICY_KINDS)).catch(() => undefined)
    : undefined;
  const changing = goal.parts.filter(({ action }) => action !== "keep");
  if (changing.length === 0 || hasEdited || attempt) return { ...accounts, live, carried };

  const label = await set.quotedName(reader.aws);
  const references = changing.flatMap(({ kind, wanted }) => neededBy(kind, wanted));
  const liftsLimit = changing.some(({ kind, recorded }) => recorded?.some((policy) => mayLimit(kind, policy)));
  const explained = await reader.toExplain(async (aws) => ({
    checks: await checkPolicies(aws, settings, set, { references, recheck: resumed }),
    reach: goal.manner !== "delete" || liftsLimit ? await describeReach(aws, set) : undefined,
  }));
  return { ...accounts, set: { ...accounts.set, label }, live, carried, ...explained };
}

async function readParts({ setArn, parts }: PoliciesGoal, reader: Reader): Promise<LivePolicies | undefined> {
  const set = coordinatorOf(reader.aws, setArn);
  const answers = await Promise.all(
    parts.map(({ kind, action }) =>
      reader[action === "keep" ? "toCompare" : "toPlan"](async (aws) => ({
        live: await readPolicies(aws, set, [kind]),
      })),
    ),
  );
  if (answers.some((answer) => answer && !answer.live)) return undefined;
  return Object.assign({}, ...answers.map((answer) => answer?.live)) as LivePolicies;
}
