import { Failure, type FailureDetails } from "../../reconcile/failure";
import type { Refusal } from "../model/references";

/** What a resource keeps about provisioning. This is a stored format. */
export interface ProvisioningState {
  /** The output `accountIdsNotProvisioned`. */
  stale?: string[];
  /** A provisioning is pending whatever the stale list says: for a change of this resource's own, or because one failed. */
  owed?: "change" | "repeat";
  /** The references over which it only warned. It keeps its diff for as long as the set has one of them. */
  blockedBy?: string[];
  /** The policies that it has detached and that an account may still have, as they are named in a message. */
  revoking?: string[];
  /** When AWS received the last provisioning that succeeded, by AWS's clock. */
  deliveredAt?: number;
  /** The setting `ignoreAccountIds` as of the last write. */
  ignored?: string[];
  progress?: ProvisioningProgress;
}

export interface ProvisioningProgress {
  hasEdited?: true;
  hasLeftHealing?: true;
  /** The operation's latest provisioning, unless it has edited the set since. */
  attempt?: {
    /** How many of the command's edits it carried, if it succeeded. */
    edits?: number;
    failure?: { message: string; refusals: Refusal[] };
  };
}

/** What a provisioning that has succeeded answers with. */
export interface Provisioned {
  edits: number;
  sentAt?: number;
}

export class ProvisioningError extends Failure {
  constructor(
    message: string,
    readonly refusals: Refusal[],
    readonly stale: string[],
    details: FailureDetails,
  ) {
    super(message, { ...details, isVerdict: true });
  }
}

type Settings = { heal: boolean; ignoreAccountIds: string[] };

/** An account that is no longer ignored may have missed changes, and AWS may not list one whose provisioning failed. */
export function owedBy(
  { heal, ignoreAccountIds }: Settings,
  { owed, ignored = [] }: ProvisioningState,
): ProvisioningState["owed"] {
  return owed ?? (heal && ignored.some((id) => !ignoreAccountIds.includes(id)) ? "repeat" : undefined);
}

export function afterSeeing<S extends ProvisioningState>(
  settings: Settings,
  state: S,
  seen: { stale?: string[]; isBlocked: boolean },
): S {
  const { attempt, hasLeftHealing } = state.progress ?? {};
  // The list may leave out an account whose provisioning has just failed.
  const keepsStale = attempt ? !!attempt.failure : hasLeftHealing;
  return {
    ...state,
    stale: (keepsStale ? undefined : seen.stale) ?? state.stale ?? [],
    blockedBy: seen.isBlocked ? state.blockedBy : undefined,
    owed: owedBy(settings, state),
    ignored: settings.ignoreAccountIds.length > 0 ? [...settings.ignoreAccountIds] : undefined,
  };
}

/** `detached` names the policy that the edit took off. */
export function afterEdit<S extends ProvisioningState>(state: S, detached?: string): S {
  const revoking = detached ? [...new Set([...(state.revoking ?? []), detached])] : state.revoking;
  return { ...state, owed: "change", revoking, progress: { ...state.progress, hasEdited: true, attempt: undefined } };
}

/** `always` makes even a provisioning without an edit the resource's own change. */
export function afterProvisioning<S extends ProvisioningState>(
  state: S,
  { outcome, failure }: { outcome?: Provisioned; failure?: Failure },
  always: boolean,
): S {
  if (outcome) {
    const progress = { ...state.progress, attempt: { edits: outcome.edits } };
    const cleared = { owed: undefined, blockedBy: undefined, revoking: undefined, stale: [] };
    return { ...state, ...cleared, deliveredAt: outcome.sentAt ?? state.deliveredAt, progress };
  }
  const owed = state.owed ?? (always ? "change" : "repeat");
  if (!(failure instanceof ProvisioningError)) return { ...state, owed };
  const { message, refusals, stale } = failure;
  return { ...state, owed, stale, progress: { ...state.progress, attempt: { failure: { message, refusals } } } };
}

export function afterLeavingHealing<S extends ProvisioningState>(state: S): S {
  return { ...state, stale: [], progress: { ...state.progress, hasLeftHealing: true } };
}

export function afterLeavingVerdict<S extends ProvisioningState>(state: S, blockedBy: string[]): S {
  return { ...state, owed: undefined, blockedBy };
}
