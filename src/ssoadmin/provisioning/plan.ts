import { ALL, UNRESOLVED, type Declared } from "../../reconcile/declarations";
import {
  planOf,
  steps,
  warning,
  type Blocked,
  type Note,
  type Plan,
  type Planned,
  type Steps,
} from "../../reconcile/plan";
import { count } from "../../reconcile/text";
import { scopes } from "../model/declarations";
import { POLICY_KINDS, type LivePolicies } from "../model/policy-kinds";
import {
  brokenReferences,
  droppedUnresolved,
  isLimitPending,
  referencesIn,
  type BrokenReference,
} from "../model/references";
import { keepsOldCopy, leftOut, type SetFacts } from "../model/set";
import { assignmentsHint, targeting } from "../model/targeting";
import { owedBy, type ProvisioningState } from "./state";

/*
 * One resource's part in bringing a set's accounts up to date. A change has reached them when a provisioning that began
 * after it has succeeded, and the list of stale accounts is empty afterwards.
 *
 *     UP TO DATE ──edit──> PENDING (`owed`) ──succeeded──> VERIFYING ──none listed──> UP TO DATE
 *          │                ^    │   │                         │
 *          └─> STALE ─heal──┘    │   └─failed: the run fails   └─some listed──> STALE
 *                                └─failed over a reference that is another's to answer for──> BLOCKED (`blockedBy`)
 */

export interface ProvisioningGoal {
  setArn: string;
  /** Provision even if nothing was written and no account is listed as stale. */
  always: boolean;
  /** The program has changed something of the resource, which provisions stale accounts whatever `heal` says. */
  isChanging: boolean;
  /** A delete never settles for a warning. A `strict` resource does so only if the program has dropped the cause. */
  manner: "lenient" | "strict" | "delete";
  heal: boolean;
  ignoreAccountIds: string[];
}

/** How the accounts of a set stand. */
export interface SeenAccounts {
  set: SetFacts;
  /** Not read where a provisioning is due anyway. */
  stale?: string[];
  /** Stale too, but closed or ignored. */
  skipped?: { account: string; reason: string }[];
  /** The stale accounts by name, unless this command has made them stale. */
  staleNames?: string;
  /** A provisioning has failed that no state tells of, or may have. The stale list need not show that. */
  mayHaveFailed?: boolean;
  /** A request has failed in an account that AWS does not list as stale, or may not. */
  isUnlisted?: boolean;
  /** AWS's answer does not rule out further stale accounts. */
  mayBeIncomplete?: boolean;
  /** The policies that may limit access, where a reference is or was in the way. */
  limits?: LivePolicies;
}

/**
 * Why a provisioning is needed, which decides whose run will do.
 * - `new change`: one over all accounts that begins from now on.
 * - `earlier change`, from a command before this one: also one that has succeeded with the set as it stands.
 * - `heal`: any that has yet to end.
 */
export type Need = "new change" | "earlier change" | "heal";

export interface ProvisionStep {
  op: "provision";
  setArn: string;
  need: Need;
  /** Where it has to go account by account: whether those that AWS lists as stale are enough. */
  scope: "all" | "stale";
  ignoreAccountIds: string[];
  /** For its error: the policies that the resource has detached, and that an account may still have. */
  revoking: string[];
  /** Attachments are about to be created, whose edits the same provisioning can carry. */
  besideCreates: boolean;
  /** A delete beside this one may be about to remove the cause of a failure. */
  besideDeletes: boolean;
  /** For its error: how to go on with what a failure holds up. */
  hints: string[];
}

/** These change only state. */
export type ProvisioningStep =
  ProvisionStep | { op: "leave verdict"; references: string[] } | { op: "leave healing" | "store" };

export interface ProvisioningPlan {
  /** The step that provisions, if one is due. */
  provision?: Planned<ProvisioningStep>;
  /** What to say above it, where stale accounts are the reason. */
  heading?: Note;
  /** The references to detach, so that a provisioning that has failed can succeed. */
  detach: BrokenReference[];
  rest: Plan<ProvisioningStep>;
}

/** `willEdit` says that the same plan changes the set. */
export function planProvisioning(
  goal: ProvisioningGoal,
  state: ProvisioningState,
  seen: SeenAccounts,
  others: Declared,
  willEdit: boolean,
): ProvisioningPlan {
  const { set, stale = [], skipped = [], staleNames } = seen;
  const { attempt, hasEdited } = state.progress ?? {};
  const isDue = goal.always || isBlocked(state, seen) || !!seen.mayHaveFailed;
  const mustSend = willEdit || !!owedBy(goal, state) || (!attempt && isDue);
  const heals = stale.length > 0 && (goal.heal || goal.isChanging || attempt !== undefined);
  const need = !mustSend ? "heal" : hasEdited || willEdit ? "new change" : "earlier change";
  const provision = mustSend || heals ? provisionStep(goal, state, seen, others, need) : undefined;

  const next = goal.heal
    ? "`pulumi up` provisions the set there, as it stands in AWS."
    : "`aws-converge:heal` is false, so only a change in the program provisions it.";
  const outOfDate = staleNames
    ? warning(`Permission set ${set.label} is out of date in ${count(stale.length, "account")}: ${staleNames}. ${next}`)
    : undefined;
  // Accounts that others have healed leave the output `accountIdsNotProvisioned` through an update.
  const isOutdated = !provision && !state.blockedBy && seen.stale?.length === 0 && !!state.stale?.length;
  const rest = planOf<ProvisioningStep>(
    skipped.map(({ account, reason }) => leftOut(account, reason, keepsOldCopy(goal.setArn))),
    !provision && outOfDate,
    isOutdated && steps(undefined, storing("note that no account is out of date any more")),
  );

  const { failure } = attempt ?? {};
  if (!failure || !seen.limits) return { provision, heading: outOfDate, detach: [], rest };
  const broken = brokenReferences(goal.setArn, seen.limits, failure.refusals, others);
  const dropped = broken.filter(({ standing }) => standing === "dropped");
  if (dropped.length > 0 && !isLimitPending(goal.setArn, seen.limits, others))
    return { provision, detach: dropped, rest };
  const leaves = broken.length > 0 && broken.every((each) => leavesVerdict(goal, state, each, others));
  if (leaves) return { detach: [], rest: planOf(rest, leaving(failure.message, broken)) };
  return { provision, detach: [], rest: planOf(rest, goal.manner === "lenient" && wayPast(goal, broken, others)) };
}

/** The resource that would take a foreign reference off may not be reached until this one has succeeded. */
function wayPast({ setArn }: ProvisioningGoal, broken: BrokenReference[], others: Declared): Blocked | undefined {
  const foreign = broken.filter(({ standing }) => standing === "foreign");
  const owners = [...new Set(foreign.flatMap(({ kind }) => ownersToCome(setArn, kind, others)))];
  if (owners.length === 0) return undefined;
  return {
    kind: "blocked",
    summary: `Pulumi has not reached ${owners.join(", ")}, which may be about to remove that reference.`,
    hint: `If so, run \`pulumi up --refresh ${targeting(owners)}\`, then \`pulumi up\`.`,
    last: true,
  };
}

/** Those whose references are not known yet, and one that owns all of the kind, and so detaches any after a refresh. */
function ownersToCome(setArn: string, kind: BrokenReference["kind"], others: Declared): string[] {
  const lists = others.others(scopes.policies(setArn, kind), ALL).filter(({ stage }) => stage === "announced");
  return [...others.others(scopes.references(setArn), UNRESOLVED), ...lists].map(({ by }) => by);
}

/** Another resource will heal the accounts or fail the run, so this one's output stops listing them. */
export function leaveHealing({ stale = [] }: ProvisioningState): Steps<ProvisioningStep> | undefined {
  const step = { op: "leave healing" } as const;
  const says = "leave the healing to another resource";
  return steps(undefined, stale.length > 0 && { key: step.op, step, says, final: true });
}

/** A step that changes nothing but what state holds. */
export function storing(says: string): Planned<{ op: "store" }> {
  return { key: "store", step: { op: "store" }, says, final: true };
}

/** Whether the set still has a reference over which the resource only warned. */
export function isBlocked({ blockedBy }: ProvisioningState, { limits }: SeenAccounts): boolean {
  return !!blockedBy && (!limits || referencesIn(limits).some(({ needs }) => blockedBy.includes(needs)));
}

export function provisionStep(
  { setArn, ignoreAccountIds, manner }: Pick<ProvisioningGoal, "setArn" | "ignoreAccountIds" | "manner">,
  { revoking = [] }: ProvisioningState,
  { set, isUnlisted = false }: Pick<SeenAccounts, "set" | "isUnlisted">,
  others: Declared,
  need: Need,
): Planned<ProvisionStep> {
  const policies = POLICY_KINDS.flatMap((kind) => others.others(scopes.policies(setArn, kind)));
  const scope = need === "heal" && !isUnlisted ? "stale" : "all";
  const beside = {
    besideCreates: policies.some(({ stage }) => stage === "planned"),
    besideDeletes: manner === "delete",
    hints: manner === "lenient" && !set.isUnassigned ? assignmentsHint(setArn, others) : [],
  };
  return {
    key: `provision after ${set.edits} edits`,
    step: { op: "provision", setArn, need, scope, ignoreAccountIds, revoking, ...beside },
    says: "bring every account of the set up to date",
    last: true,
  };
}

/**
 * Whether a resource only warns of a broken reference. After a failure the engine skips dependents and every delete, so
 * if each resource failed over it, the program could never take it out or create the policy.
 *
 * | The reference is                                            | It warns                                        |
 * | ----------------------------------------------------------- | ----------------------------------------------- |
 * | Dropped, or may be what a dropped attachment held           | Always: the step that removes it provisions too |
 * | The business of a resource that the engine has yet to reach | If it has no change of its own                  |
 * | Anything else                                               | Never                                           |
 */
function leavesVerdict(
  { setArn, manner }: ProvisioningGoal,
  { owed }: ProvisioningState,
  { kind, standing }: BrokenReference,
  others: Declared,
): boolean {
  if (manner === "delete" || standing === "declared") return false;
  if (standing === "dropped" || (standing === "foreign" && droppedUnresolved(setArn, others).length > 0)) return true;
  if (manner === "strict" || owed === "change") return false;
  return standing === "announced" || ownersToCome(setArn, kind, others).length > 0;
}

function leaving(message: string, broken: BrokenReference[]): Plan<ProvisioningStep> {
  const step = { op: "leave verdict", references: broken.map(({ needs }) => needs) } as const;
  return planOf(
    warning(`${message}\nThe resource that declares or removes that reference decides whether this run fails.`),
    steps(undefined, { key: "leave verdict", step, says: "leave the verdict to another resource", final: true }),
  );
}
