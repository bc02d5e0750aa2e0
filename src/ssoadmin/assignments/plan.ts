import { heldBack, type Declared } from "../../reconcile/declarations";
import { ensure } from "../../reconcile/memo";
import { info, planOf, steps, warning, type Plan, type Planned, type Remark } from "../../reconcile/plan";
import { firstFew } from "../../reconcile/text";
import { LAG } from "../../reconcile/time/lag";
import { accountsIn, AssignmentSet, keyOf, type Assignment } from "../model/assignment";
import { assignmentsOfOthers, hasAttachments, scopes, theAssignment } from "../model/declarations";
import { OwnedAssignments } from "../model/owned-assignments";
import { brokenReferences, droppedUnresolved, isLimitPending } from "../model/references";
import { missingSet, withoutLimit, type SetFacts } from "../model/set";
import { stopOverNewRoles } from "../policies/hand-edit-stop";
import { clearTheWay } from "../policies/plan";
import { provisionStep } from "../provisioning/plan";
import { differenceOf, isListed, revocations, split, type Difference } from "./difference";
import * as words from "./notes";
import { accountsAtRisk, accountsWithoutSuccessor, rolesAfter, type Roles } from "./roles";
import { guardSelection } from "./selection/guards";
import type { AssignStep, Goal, OwnershipStep, RemoveStep, Seen, State, Step } from "./types";

/** The one planner for a set's assignments. An `AccountAssignment` is a list of one. */
export function planAssignments(goal: Goal, state: State, seen: Seen | undefined, others: Declared): Plan<Step> {
  const { intent, args } = goal;
  const setArn = args.permissionSetArn;
  if (!seen) return intent === "absent" ? [] : [missingSet(setArn)];
  const all = differenceOf(goal, state, seen, others);
  const assigned = new Set(accountsIn(all.add));
  // A delete comes after all that could keep a role.
  const atRisk = intent === "absent" ? [] : accountsAtRisk(state, seen, all);
  const emptied = intent === "absent" ? accountsIn(all.remove) : atRisk.filter((id) => !assigned.has(id));
  const orphaned = new Set(accountsWithoutSuccessor(setArn, emptied, others));
  const difference = { ...all, remove: all.remove.filter(({ accountId }) => !orphaned.has(accountId)) };
  const { remove, disputed, refuse } = difference;
  const roles = rolesAfter(setArn, atRisk, difference, seen, others);

  const { labels } = seen;
  const unresolved = words.unresolved(seen.targets);
  const held = (plan: Plan<Step>): Plan<Step> =>
    plan.map((entry) => (unresolved && entry.kind === "steps" ? { ...entry, steps: entry.steps.map(asLast) } : entry));
  const isUnreached = (): boolean =>
    others.others(scopes.assignments(setArn)).some(({ stage }) => stage === "announced");
  return planOf(
    unresolved,
    intent !== "absent" && words.guardRemovals(goal, labels, revocations(seen, [...remove, ...disputed])),
    !goal.predecessor && guardSelection(goal, seen.targets, labels, revocations(seen, [...remove, ...disputed])),
    held([
      ...unblock(setArn, state, seen, others),
      ...afterDetach(goal, state, seen, others),
      ...access(setArn, state, seen, difference, roles, others),
      ...completeRoles(goal, state, seen, [...difference.add, ...roles.kept.map(({ by }) => by)], others),
      ...ownership(setArn, seen, difference, others),
    ]),
    intent === "absent" &&
      remove.length > 0 &&
      warning("An account that is left with no assignment loses the set's role."),
    words.roleNotes(labels, roles),
    words.ownAccess(seen, [...remove, ...disputed]),
    words.remarksOn(goal, seen, difference),
    replacement(goal, seen, others),
    seen.notes,
    disputed.length > 0 && heldBack(others, theAssignment(setArn, disputed[0]!), words.counted(labels, disputed)),
    orphaned.size > 0 && {
      kind: "blocked",
      summary: `Its assignments stay in ${firstFew([...orphaned].map(labels.account))}, so that the role does: the one that takes over there has not been made.`,
      hint: "Fix that failure first.",
      last: true,
    },
    refuse.length > 0 && words.refusal(labels, refuse, isUnreached()),
  );
}

/** The steps that change who has access. */
function access(
  setArn: string,
  state: State,
  seen: Seen,
  { add, remove, gone }: Difference,
  { kept, waiting }: Roles,
  others: Declared,
): Plan<Step> {
  const { labels, set } = seen;
  const besideAttachments = set.isUnassigned && hasAttachments(others, setArn);
  // A large run holds thousands of steps, which share these.
  const wordings = new Map<string, { lead: string; shows: string }>();
  const planned = (key: string, step: AssignStep | RemoveStep): Planned<Step> => {
    const { op, assignment, account: where } = step;
    const who = labels.principal(assignment);
    const { lead, shows } = ensure(wordings, `${op} ${who}`, () => ({
      lead: `${op} ${who} in `,
      shows: `${op === "assign" ? "+" : "-"} ${who}`,
    }));
    return { key, step, says: lead + where, shows, where, final: true };
  };
  const assign = (assignment: Assignment, isForOther: boolean): Planned<Step> => {
    const { accountId } = assignment;
    const [account, hasLeftoverRole] = [labels.account(accountId), !!seen.leftoverRoles?.includes(accountId)];
    const step: Step = { op: "assign", setArn, assignment, account, isForOther, besideAttachments, hasLeftoverRole };
    return planned(keyOfAssign(set, assignment), step);
  };
  const keepers = new Map(kept.map(({ by, last }) => [keyOf(last), keyOfAssign(set, by)]));
  const postponed = new AssignmentSet(waiting);
  const unassign = (assignment: Assignment): Planned<Step> => {
    const step: Step = { op: "remove", setArn, assignment, account: labels.account(assignment.accountId) };
    const keeper = keepers.get(keyOf(assignment));
    return {
      ...planned(`remove ${keyOf(assignment)}`, step),
      ...(keeper && { after: [keeper] }),
      ...((postponed.has(assignment) || assignment.accountId === seen.signedInTo) && { last: true }),
    };
  };

  const forOthers = kept.flatMap(({ by, isForOther }) => (isForOther ? by : []));
  const unlimited = withoutLimit(setArn, others) ?? stopOverNewRoles(setArn, seen, others);
  if (unlimited && add.length + forOthers.length > 0) {
    const [waits, free] = split(remove, (each) => keepers.has(keyOf(each)) || postponed.has(each));
    return planOf(
      steps(words.accessHeading(labels, [], free), free.map(unassign)),
      words.heldUp(labels, [...forOthers, ...add], waits, seen.isAdmin),
      unlimited,
    );
  }
  // A refresh missed these, and they are back.
  const owned = new OwnedAssignments(state);
  const [restored, gained] = split(add, (each) => owned.owns(each) && !!isListed(seen, each));
  const unprinted = [...restored.map((each) => assign(each, false)), ...gone.map(unassign)];
  return planOf(
    steps(
      undefined,
      unprinted.map((step) => ({ ...step, satisfied: true })),
    ),
    steps(
      info(`To keep the role, it first makes ${words.counted(labels, forOthers)} that another resource declares:`),
      words.inOrder(labels, forOthers).map((each) => assign(each, true)),
    ),
    steps(
      words.accessHeading(labels, gained, remove, seen.isAdmin),
      words.inOrder(labels, gained).map((each) => assign(each, false)),
      words.inOrder(labels, remove).map(unassign),
    ),
    waiting.length > 0 && words.awaitingSuccessor(labels, waiting),
  );
}

/** Provisions the accounts whose role is older than their assignment, unless the resource no longer needs it there. */
function completeRoles(
  { args }: Goal,
  state: State,
  seen: Seen,
  assigning: Assignment[],
  others: Declared,
): Plan<Step> {
  const { set, labels, skipped, targets, leftoverRoles = [] } = seen;
  const due = [
    ...leftoverRoles.filter((id) => assigning.some(({ accountId }) => accountId === id)),
    ...(state.unprovisioned ?? []),
  ];
  if (due.length === 0) return [];
  const needed = accountsIn([...targets.declared.all, ...new OwnedAssignments(state).shared.all, ...assigning]);
  const planned = needed
    .filter((id) => due.includes(id) && !skipped[id])
    .map((accountId): Planned<Step> => {
      const account = labels.account(accountId);
      return {
        key: `provision ${accountId} after ${set.edits} edits`,
        step: { op: "complete role", setArn: args.permissionSetArn, accountId, account },
        says: `complete the role that a failed assignment left in ${account}`,
        after: assigning.filter((each) => each.accountId === accountId).map((each) => keyOfAssign(set, each)),
        final: true,
      };
    });
  const stop = planned.length > 0 && stopOverNewRoles(args.permissionSetArn, seen, others);
  return planOf(stop || (!withoutLimit(args.permissionSetArn, others) && steps(undefined, planned)));
}

/** One that AWS has failed is tried again once the set has changed. */
function keyOfAssign({ edits }: SetFacts, assignment: Assignment): string {
  return `assign ${keyOf(assignment)} after ${edits} edits`;
}

/** The steps that change only which resource has an assignment. */
function ownership(
  setArn: string,
  { labels }: Seen,
  { adopt, leave, abandon }: Difference,
  others: Declared,
): Plan<Step> {
  const planned = (op: OwnershipStep["op"], assignments: Assignment[]): Planned<Step>[] =>
    words.inOrder(labels, assignments).map((assignment) => {
      const line = words.lineOf(labels, "=", assignment);
      const says = `${op} the assignment of ${labels.principal(assignment)} in ${line.where}`;
      return { ...line, key: `${op} ${keyOf(assignment)}`, step: { op, assignment }, says, final: true };
    });
  // A resource that planned before this one was constructed may be about to remove it.
  const isLeaving = adopt.some((each) =>
    others
      .others(scopes.leaving(setArn), keyOf(each))
      .some(({ stage, hasStarted }) => hasStarted && stage === "holding"),
  );
  const adoptions = planned("adopt", adopt);
  return planOf(
    steps(
      info(`Adopting ${words.counted(labels, adopt)}, with no change of access:`),
      isLeaving ? adoptions.map(asLast) : adoptions,
    ),
    isLeaving && { kind: "wait", summary: "waiting for another resource to let go of an assignment" },
    steps(
      info(`Leaving ${words.counted(labels, leave)} to another resource, with no change of access:`),
      planned("leave", leave),
    ),
    steps(undefined, planned("abandon", abandon)),
  );
}

/** For assignments that AWS has failed over a missing policy: clears their way, if the program has dropped the reference. */
function unblock(setArn: string, { progress }: State, { set, limits }: Seen, others: Declared): Plan<Step> {
  if (!limits) return [];
  const refusals = new Map(progress?.refusals?.map((each) => [`${each.kind} ${each.policy}`, each]));
  const broken = [...refusals.values()].flatMap((refusal) => brokenReferences(setArn, limits, [refusal], others));
  const dropped = broken.filter(({ standing }) => standing === "dropped");
  if (dropped.length > 0 && !isLimitPending(setArn, limits, others)) return clearTheWay(setArn, set, dropped);
  if (dropped.length > 0) {
    const reason =
      "The program has dropped that reference, but it stays until the set has the program's other policies.";
    const summary = "waiting for the set's new policies, before a dropped one is detached";
    return [{ kind: "wait", summary, limit: { key: "limits", ms: LAG.engine, reason }, last: true }];
  }
  const [name] = broken.some(({ standing }) => standing === "foreign") ? droppedUnresolved(setArn, others) : [];
  const summary = `The program has dropped "${name}", which may hold that reference, and Pulumi deletes nothing after a failure.`;
  const hint = `Run \`pulumi up --target '**::${name}'\`, then \`pulumi up\`.`;
  return name ? [{ kind: "blocked", summary, hint, last: true }] : [];
}

/** The other accounts still have the reference that it has detached, and its attachment's delete may never come. */
function afterDetach({ args, settings }: Goal, { owed }: State, { set }: Seen, others: Declared): Plan<Step> {
  if (!owed) return [];
  const goal = {
    setArn: args.permissionSetArn,
    ignoreAccountIds: settings.ignoreAccountIds,
    manner: "strict",
  } as const;
  return planOf(steps(undefined, { ...provisionStep(goal, {}, { set }, others, "new change"), final: true }));
}

/** The engine deletes what a replacement replaces without asking for a plan, so this is the place to show that. */
function replacement(goal: Goal, seen: Seen, others: Declared): Remark[] {
  const { predecessor, args } = goal;
  if (!predecessor || !seen.replaced) return [];
  const {
    isDeletedFirst,
    args: { permissionSetArn: from },
  } = predecessor;
  const isInPlace = from === args.permissionSetArn && !isDeletedFirst;
  const { declared } = seen.targets;
  const gone = new AssignmentSet(seen.replaced.gone);
  const remove = new OwnedAssignments(predecessor.state).all.filter(
    (each) =>
      !gone.has(each) && !(isInPlace && declared.has(each)) && !others.others(scopes.assignments(from), keyOf(each))[0],
  );
  const { labels, lists: replaced } = seen.replaced;
  // What goes first may be gone already, and then refusing the create would only keep people out.
  const standing = remove.filter((each) => !isDeletedFirst || (replaced && isListed(replaced, each)));
  const revoked = revocations(seen, standing);
  const guards = planOf(
    guardSelection(goal, seen.targets, labels, revoked),
    words.guardRemovals(goal, labels, revoked, `Leaving ${labels.set}`),
  ) as Remark[];
  if (!replaced || remove.length === 0) return guards;

  // A final delete comes after every create.
  const keeping = isDeletedFirst
    ? []
    : [...assignmentsOfOthers(others, from).keys(), ...(isInPlace ? accountsIn(declared.all) : [])];
  const atRisk = accountsIn(remove).filter((id) => !keeping.includes(id) && !seen.skipped[id]);
  const roles = rolesAfter(from, atRisk, { add: [], remove }, replaced, others);
  const { summary } = words.accessHeading(labels, [], remove);
  return planOf(
    warning(summary + words.accessList(labels, "-", remove)),
    words.roleNotes(labels, {
      ...roles,
      lost: [...roles.lost, ...accountsIn([...roles.kept.map(({ last }) => last), ...roles.waiting])],
    }),
    words.ownAccess(seen.replaced, remove),
    guards,
  ) as Remark[];
}

/** It is printed, but waits for whatever else the plan waits for. */
function asLast(step: Planned<Step>): Planned<Step> {
  return { ...step, last: true };
}
