import { mayHaveLanded, type Event, type Types } from "../../reconcile/resource";
import { kindOf, type LivePolicies } from "../model/policy-kinds";
import { isBlocked } from "../provisioning/plan";
import {
  afterEdit,
  afterLeavingHealing,
  afterLeavingVerdict,
  afterProvisioning,
  afterSeeing,
  type Provisioned,
  type ProvisioningProgress,
  type ProvisioningState,
} from "../provisioning/state";
import type { PoliciesGoal } from "./goal";
import type { PoliciesStep, SeenPolicies } from "./plan";

export interface PoliciesState extends ProvisioningState {
  progress?: ProvisioningProgress & {
    /** The policies as they were last read. A provisioning does not change them, so they are not read again after one. */
    live?: LivePolicies;
  };
}

export interface PoliciesTypes extends Types {
  state: PoliciesState;
  /** `undefined` if the set is gone. */
  seen: SeenPolicies | undefined;
  step: PoliciesStep;
  outcome: Provisioned | undefined;
}

export function recordPolicies<S extends PoliciesState>(goal: PoliciesGoal, state: S, event: Event<PoliciesTypes>): S {
  if (event.kind === "finished") return state;
  if (event.kind === "saw") {
    const { seen } = event;
    if (!seen) return state;
    const next = afterSeeing(goal, state, { stale: seen.stale, isBlocked: isBlocked(state, seen) });
    return { ...next, progress: { ...next.progress, live: seen.live } };
  }
  return event.results.reduce((before, result) => {
    const { step } = result;
    if (step.op === "provision") return afterProvisioning(before, result, goal.always);
    if (step.op === "leave verdict") return afterLeavingVerdict(before, step.references);
    if (step.op === "leave healing") return afterLeavingHealing(before);
    if (step.op === "store" || !mayHaveLanded(result)) return before;
    if (step.op === "attach" && step.isRestoring) return before;
    return afterEdit(before, step.op === "detach" ? kindOf(step.field).describe(step.key) : undefined);
  }, state);
}

/** The output that all resources share which provision. */
export function provisioningOutputs({ stale = [] }: ProvisioningState): { accountIdsNotProvisioned: string[] } {
  return { accountIdsNotProvisioned: stale };
}
