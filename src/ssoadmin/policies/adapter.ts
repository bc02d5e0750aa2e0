import type { AwsGoal, AwsResource } from "../../aws/resource";
import type { OnSet } from "../model/arns";
import { missingSet } from "../model/set";
import type { PoliciesGoal } from "./goal";
import { observePolicies } from "./observe";
import { planPolicies } from "./plan";
import { runPolicies } from "./run";
import { recordPolicies, type PoliciesTypes } from "./state";

type Members<Args extends OnSet> = Pick<
  AwsResource<PoliciesTypes & { args: Args }>,
  "observe" | "plan" | "run" | "record"
>;

/** For a resource that has no object of its own in AWS, and whose delete therefore does nothing. */
export function onPlanner<Args extends OnSet>(goalOf: (goal: AwsGoal<Args>) => PoliciesGoal): Members<Args> {
  return {
    observe: async (goal, state, reader, others) =>
      goal.intent === "absent" ? undefined : observePolicies(goalOf(goal), goal, state, reader, others),
    plan(goal, state, seen, others) {
      if (goal.intent === "absent") return [];
      return seen ? planPolicies(goalOf(goal), state, seen, others) : [missingSet(goal.args.permissionSetArn)];
    },
    run: runPolicies,
    record: (goal, state, event) => recordPolicies(goalOf(goal), state, event),
  };
}
