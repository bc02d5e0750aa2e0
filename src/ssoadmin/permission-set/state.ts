import { taggedAfter } from "../../aws/tags";
import type { Declared } from "../../reconcile/declarations";
import { AlreadyExistsError, Failure } from "../../reconcile/failure";
import { mayHaveLanded, type Event, type Result } from "../../reconcile/resource";
import { scopes } from "../model/declarations";
import { POLICY_KINDS, type LivePolicies, type PolicyField } from "../model/policy-kinds";
import { recordPolicies, type PoliciesTypes } from "../policies/state";
import { afterEdit } from "../provisioning/state";
import { goalOfArguments, listOf, takenByArgument, type KeysByField } from "./arguments";
import { planSettings } from "./settings";
import type { SetGoal, SetState, SetStep, SetTypes } from "./types";

export class SetInUseError extends Failure {
  /** `detached` names the policies that the command has taken off the set before. */
  constructor(
    readonly accountIds: string[],
    readonly named: string,
    { holders, detached }: { holders?: string; detached: string[] },
    cause: Failure,
  ) {
    const who = holders ? `\nIt is assigned there to ${holders}.` : "";
    const gone = detached.length > 0 ? `\nWhoever has it there no longer has ${detached.join(", ")}.` : "";
    const hint =
      "Remove its assignments there, or the set from that account in the console, then run the command again. " +
      "For a closed account, see the stack setting `aws-converge:ignoreAccountIds`.";
    super(`It is still in ${named}. ${cause.message}${who}${gone}`, { hint, cause, isVerdict: true });
  }
}

export function record(goal: SetGoal, state: SetState, event: Event<SetTypes>): SetState {
  if (event.kind === "finished") return afterHandingOver(goal, state, event.others);
  if (event.kind === "did") return event.results.reduce((before, result) => afterStep(goal, before, result), state);
  if (!event.seen) return state;
  const { arn, described, policies, handedOver } = event.seen;
  const isSettled = goal.intent === "present" && !planSettings(goal, arn, described);
  const progress = { ...state.progress, described: isSettled ? described : undefined };
  const next = recordPolicies(
    goalOfArguments(goal, state, arn),
    { ...state, arn, progress },
    { kind: "saw", seen: policies },
  );
  return afterSeeingPolicies(goal, next, policies?.live ?? {}, handedOver ?? {});
}

function afterStep(goal: SetGoal, state: SetState, result: Result<SetStep, SetTypes["outcome"]>): SetState {
  const { step, outcome, failure } = result;
  switch (step.op) {
    case "create":
      if (failure instanceof AlreadyExistsError) return { ...state, arn: failure.id };
      if (!outcome || !("arn" in outcome)) return { ...state, arn: undefined };
      return { ...state, arn: outcome.arn, progress: { ...state.progress, isMarked: outcome.isMarked } };
    case "update":
      return mayHaveLanded(result) ? afterEdit(state) : state;
    case "tag":
      return mayHaveLanded(result) ? { ...state, tagged: taggedAfter(goal, state, step.tags) } : state;
    case "delete":
      if (!(failure instanceof SetInUseError)) return state;
      return { ...state, progress: { heldBy: { accountIds: failure.accountIds, named: failure.named } } };
    case "unmark":
      return goal.isCreate ? state : { ...state, hasRetriedUnmark: true };
    case "untag":
      return state;
    default: {
      const results = [result as Result<PoliciesTypes["step"], PoliciesTypes["outcome"]>];
      return recordPolicies({ ...goalOfArguments(goal, state, state.arn!), always: goal.isCreate }, state, {
        kind: "did",
        results,
      });
    }
  }
}

/** An argument owns its kind from before its first write. What it declared earlier stays noted while it is attached. */
function afterSeeingPolicies(goal: SetGoal, state: SetState, live: LivePolicies, stillThere: LivePolicies): SetState {
  const [declared, handedOver] = [{ ...state.declared }, { ...state.handedOver }];
  const takenOver = [...(state.progress?.takenOver ?? [])];
  for (const kind of POLICY_KINDS) {
    const { field } = kind;
    const among = (keys: string[] = [], policies: unknown[] = []): string[] =>
      policies.map(kind.keyOf).filter((key) => keys.includes(key));
    if (stillThere[field] && !stillThere[field].mayBeIncomplete)
      handedOver[field] = among(handedOver[field], stillThere[field]);
    if (goal.args[field] !== undefined || !handedOver[field]?.length) delete handedOver[field];

    const isWritten = goal.args[field] !== undefined && (goal.isCreate || goal.changed.has(field));
    if (!isWritten || !live[field] || takenByArgument(goal, state, kind, live).length > 0) continue;
    if (!declared[field]) takenOver.push(field);
    declared[field] = [
      ...new Set([...listOf(goal.args[field]).map(kind.keyOf), ...among(declared[field], live[field])]),
    ];
  }
  return {
    ...state,
    declared: ifAny(declared),
    handedOver: ifAny(handedOver),
    progress: { ...state.progress, takenOver },
  };
}

/** The resource that is to take a policy over depends on the set, so until the set has succeeded it has not done so. */
function afterHandingOver({ args }: SetGoal, state: SetState, others: Declared): SetState {
  const [declared, handedOver] = [{ ...state.declared }, { ...state.handedOver }];
  for (const field of Object.keys(declared) as PolicyField[]) {
    if (args[field] !== undefined) continue;
    const scope = scopes.policies(state.arn!, { field });
    const left = declared[field]!.filter((key) => others.owner({ scope, key }) === "other");
    if (left.length > 0) handedOver[field] = left;
    delete declared[field];
  }
  return { ...state, declared: ifAny(declared), handedOver: ifAny(handedOver) };
}

function ifAny(keys: KeysByField): KeysByField | undefined {
  return Object.keys(keys).length > 0 ? keys : undefined;
}
