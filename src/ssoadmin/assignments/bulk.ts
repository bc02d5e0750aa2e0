import { absent } from "../../aws/errors";
import type { AwsResource } from "../../aws/resource";
import type { Declaration } from "../../reconcile/declarations";
import { printable } from "../../reconcile/text";
import { idOnSet, parseId, setLabel } from "../model/arns";
import { AssignmentSet, principalKey, toGrants } from "../model/assignment";
import { scopes } from "../model/declarations";
import { OwnedAssignments } from "../model/owned-assignments";
import { belongsToSet } from "../on-set";
import { coordinatorOf } from "../provisioning/coordinator";
import { conflicts, ownArguments, sameMembers, SELECTION } from "./args";
import { hidesPrincipals } from "./labels";
import { Listed } from "./listing";
import { accessList, counted, driftLines } from "./notes";
import { observeAssignments } from "./observe";
import { planAssignments } from "./plan";
import { runAssignments } from "./run";
import { recordAssignments } from "./state";
import { declarationsOf, resolveTargets } from "./targets";
import type { AssignmentsTypes, Goal, Seen, State, Targets } from "./types";

/** Every principal of each grant in each of its accounts. Unless it is exclusive, it touches only what it owns. */
export const accountAssignments: AwsResource<AssignmentsTypes> = {
  ...belongsToSet<AssignmentsTypes>(
    {
      schema: {
        arguments: ownArguments,
        conflicts,
        equals: { ...Object.fromEntries(SELECTION.map((name) => [name, sameMembers])), exclusive: (a, b) => !a === !b },
        mayBeUnknown: ["permissionSetArn", "instanceArn", "exclusive", "maxRemovals", ...SELECTION],
      },
      label: (args) => `the assignments of ${setLabel(args)}`,
      parseId: (id) => ({ args: parseId(id, {}), state: {} }),
    },
    { diagnose: async (_goal, state, seen) => (seen ? stillToRevoke(state, seen) : []) },
  ),

  async declares(goal, state, { aws }) {
    const targets = await resolveTargets(aws, goal, state);
    return [...principalDeclarations(goal, targets), ...declarationsOf(goal, state, targets)];
  },

  async observe(given, state, reader, others) {
    const { intent, args } = given;
    const set = coordinatorOf(reader.aws, args.permissionSetArn ?? "");
    // With no assignment to look for, nothing else would show that the set is gone.
    const isGone =
      intent !== "absent" &&
      set.arn &&
      !set.writes.isNew &&
      !set.queue.hasSucceeded &&
      (await reader.toPlan(async (aws) => !(await set.describe(aws))));
    if (isGone) return undefined;
    const observing = observeAssignments(goalOf(given), state, reader, others);
    // A new set may be slow to show. Later, "not found" must not make state forget the assignments of a set that exists.
    const seen = await (given.isCreate ? observing.catch(absent) : observing);
    // `.get()` owns nothing, and shows all that the set has.
    return seen && intent === "as found" ? { ...seen, ...(await new Listed(set).readAll(reader.aws)).lists } : seen;
  },
  plan: (goal, state, seen, others) => planAssignments(goalOf(goal), state, seen, others),
  // The status line counts assignments, instead of following each request.
  run: (step, aws) => runAssignments(step, aws.withoutStatus()),
  record: recordAssignments,

  read: ({ args, isCreate }, state, seen) => ({
    id: args.permissionSetArn && idOnSet(args.permissionSetArn),
    // Whether something is already there is decided for each assignment.
    args: seen && !isCreate ? args : undefined,
    outputs: { assignments: state.held ?? [] },
    drift: seen?.drift && newDrift(state, seen),
  }),
};

/** The set's ID stays among the replaced ones for as long as the set exists, so it serves only the way back itself. */
function goalOf(goal: Goal): Goal {
  const { args, adopt, isCreate, resumed, replaced } = goal;
  const isComingBack =
    (isCreate || resumed) && !!args.permissionSetArn && replaced.includes(idOnSet(args.permissionSetArn));
  return { ...goal, adopt: adopt || isComingBack };
}

function principalDeclarations({ args, secret }: Goal, { declared, names }: Targets): Declaration[] {
  const nameOf = new Map(names.map(({ principalId, name }) => [principalId, name]));
  const hint = "Merge the two with `grants`: an account that moved from one to the other could lose its access.";
  return toGrants(declared.all).map((principal) => {
    const { principalType, principalId } = principal;
    const who = hidesPrincipals(secret) ? "[secret]" : printable(nameOf.get(principalId) ?? principalId);
    const unique = { what: `assignments of ${principalType.toLowerCase()} ${who} to this set`, hint };
    return { scope: scopes.principals(args.permissionSetArn), key: principalKey(principal), unique };
  });
}

/** What a refresh has noted already is in the plan. */
function newDrift(state: State, { drift, labels, targets }: Seen): string[] {
  const owned = new OwnedAssignments(state);
  return driftLines(labels, {
    lost: drift!.lost.filter((each) => owned.exists(each) && targets.declared.has(each)),
    foreign: drift!.foreign.filter((each) => !owned.foreign.has(each)),
  });
}

function stillToRevoke(state: State, { labels, targets }: Seen): string[] {
  const owned = new OwnedAssignments(state);
  const pending = new AssignmentSet([...owned.all, ...owned.foreign.all]).all.filter(
    (each) => !targets.declared.has(each) && !targets.mayDeclare(each),
  );
  return pending.length > 0
    ? [`Still to be revoked, ${counted(labels, pending)}:${accessList(labels, "-", pending)}`]
    : [];
}
