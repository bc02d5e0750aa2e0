import type { AwsGoal, AwsResource } from "../../aws/resource";
import type { Declared } from "../../reconcile/declarations";
import type { OnSet } from "../model/arns";
import { hasProvisioning, hasSet } from "../model/declarations";
import { missingSet } from "../model/set";
import type { PoliciesGoal } from "./goal";
import { observePolicies } from "./observe";
import { planPolicies } from "./plan";
import { runPolicies } from "./run";
import { recordPolicies, type PoliciesState, type PoliciesTypes } from "./state";

type Members<Args extends OnSet> = Pick<
  AwsResource<PoliciesTypes & { args: Args }>,
  "observe" | "plan" | "run" | "record"
>;

/**
 * For a resource that has no object of its own in AWS, and whose delete therefore edits nothing. It only makes up for a
 * provisioning that has failed, if the program still heals the set: AWS may not list the accounts that missed it.
 */
export function onPlanner<Args extends OnSet>(goalOf: (goal: AwsGoal<Args>) => PoliciesGoal): Members<Args> {
  const policiesOf = (goal: AwsGoal<Args>): PoliciesGoal => ({
    ...goalOf(goal),
    ...(goal.intent === "absent" && { parts: [], manner: "delete" }),
  });
  function isIdle({ intent, args, settings }: AwsGoal<Args>, { owed }: PoliciesState, others: Declared): boolean {
    const isHealed = hasProvisioning(others, args.permissionSetArn) || hasSet(others, args.permissionSetArn);
    return intent === "absent" && !(owed && settings.heal && isHealed);
  }
  return {
    observe: async (goal, state, reader, others) =>
      isIdle(goal, state, others) ? undefined : observePolicies(policiesOf(goal), goal, state, reader, others),
    plan(goal, state, seen, others) {
      if (seen) return planPolicies(policiesOf(goal), state, seen, others);
      return goal.intent === "absent" ? [] : [missingSet(goal.args.permissionSetArn)];
    },
    run: runPolicies,
    record: (goal, state, event) => recordPolicies(policiesOf(goal), state, event),
  };
}
