import { Failure } from "../../reconcile/failure";
import { mayHaveLanded, type Event, type Result } from "../../reconcile/resource";
import { RequestFailedError } from "../api/request-failed-error";
import { AssignmentSet, keyOf } from "../model/assignment";
import { scopes, type AssignmentClaim } from "../model/declarations";
import { OwnedAssignments } from "../model/owned-assignments";
import { ProvisioningError } from "../provisioning/state";
import { isListed } from "./difference";
import type { AssignmentsTypes, Goal, Seen, State, Step } from "./types";

type Done = Result<Step, AssignmentsTypes["outcome"]>;

/** The assignment is made, but the plan did not foresee that its role has to be completed. */
export class LeftoverRoleError extends Failure {
  constructor() {
    super("Another assignment has failed there, and may have left the role half made.", {
      isVerdict: true,
      mayHaveLanded: true,
    });
  }
}

export function recordAssignments(goal: Goal, state: State, event: Event<AssignmentsTypes>): State {
  if (event.kind === "saw") return event.seen ? afterSeeing(goal, state, event.seen) : state;
  const owned = new OwnedAssignments(state);
  const { names = state.names, refusals = [] } = state.progress ?? {};
  owned.names = names?.length ? names : undefined;

  if (event.kind === "did") {
    const unprovisioned = new Set(state.unprovisioned);
    for (const result of event.results) note(owned, unprovisioned, result);
    const refused = event.results.flatMap(({ step, failure }) =>
      failure instanceof RequestFailedError
        ? { kind: failure.kind, policy: failure.policy, ...("assignment" in step && { assignment: step.assignment }) }
        : failure instanceof ProvisioningError
          ? failure.refusals
          : [],
    );
    const did = (op: Step["op"]): Done[] => event.results.filter(({ step }) => step.op === op);
    const owed = did("detach").some(mayHaveLanded) || (state.owed && did("provision").every(({ failure }) => failure));
    const progress = { ...state.progress, refusals: [...refusals, ...refused] };
    return {
      ...owned.toState(),
      unprovisioned: unprovisioned.size > 0 ? [...unprovisioned] : undefined,
      owed: owed || undefined,
      assignedAt: did("assign").findLast(({ outcome }) => outcome)?.outcome ?? state.assignedAt,
      progress,
    };
  }

  const setArn = goal.args.permissionSetArn;
  for (const each of owned.shared.all) {
    const claims = [scopes.assignments, scopes.leaving].flatMap((scope) =>
      event.others.others(scope(setArn), keyOf(each)),
    );
    if (claims.some(({ value }) => (value as AssignmentClaim).isHeld)) owned.shared.delete(each);
  }
  return { ...owned.toState(), assignedAt: state.assignedAt };
}

function afterSeeing({ intent, args }: Goal, state: State, seen: Seen): State {
  const { drift, takenOver, targets, listed, mayLag } = seen;
  const owned = new OwnedAssignments(state);
  if (intent === "as found") for (const each of Object.values(listed).flat()) owned.set(each, true);
  if (drift) {
    const [lost, unlisted] = [new AssignmentSet(drift.lost), new AssignmentSet(drift.unlisted)];
    for (const each of owned.all) owned.set(each, !unlisted.has(each));
    for (const each of owned.shared.all) if (lost.has(each) && !mayLag) owned.shared.delete(each);
  }
  const foreign = args.exclusive ? (takenOver ?? drift?.foreign ?? owned.foreign.all) : [];
  owned.foreign = new AssignmentSet(foreign.filter((each) => isListed(seen, each) !== false));
  owned.dropped = new AssignmentSet(targets.dropped);
  // A name that is missing may stand for someone whom state remembers.
  const isResolved = targets.missing.length + targets.ambiguous.length === 0;
  const names = isResolved ? targets.names : (state.names ?? targets.names);
  return {
    ...state,
    ...owned.toState(),
    progress: { ...state.progress, names, ...(takenOver && { hasTakenOver: true }) },
  };
}

function note(owned: OwnedAssignments, unprovisioned: Set<string>, result: Done): void {
  const { step } = result;
  const followsFailure = result.failure instanceof LeftoverRoleError;
  const failure = followsFailure ? undefined : result.failure;
  if (step.op === "complete role" && !failure) unprovisioned.delete(step.accountId);
  if (!("assignment" in step) || !mayHaveLanded(result)) return;
  const { op, assignment } = step;
  if (op === "assign" && (step.hasLeftoverRole || followsFailure)) unprovisioned.add(assignment.accountId);
  if (op === "leave" || (op === "assign" && step.isForOther)) {
    // It stays in this resource's state until the other one has it, since the engine may never get to that one.
    owned.delete(assignment);
    owned.shared.add(assignment);
  } else if (op === "assign" || op === "adopt") owned.set(assignment, !failure);
  else if (!failure) owned.delete(assignment);
  else if (owned.owns(assignment)) owned.set(assignment, false);
}
