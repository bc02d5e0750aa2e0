import { z } from "zod";
import { absent } from "../../aws/errors";
import type { AwsGoal, AwsResource } from "../../aws/resource";
import { expand } from "../../reconcile/declarations";
import { idOnSet, parseId, PATTERN, setLabel, type OnSet } from "../model/arns";
import { keyOf, toGrants, type Assignment, type Principal } from "../model/assignment";
import * as fields from "../model/fields";
import { belongsToSet } from "../on-set";
import { coordinatorOf } from "../provisioning/coordinator";
import { isListed } from "./difference";
import { labelsFor, NOT_KNOWN } from "./labels";
import { Listed } from "./listing";
import { observeAssignments } from "./observe";
import { planAssignments } from "./plan";
import { runAssignments } from "./run";
import { recordAssignments } from "./state";
import { declarationsOf, resolveTargets } from "./targets";
import type { AssignmentsTypes, Goal, State } from "./types";

interface Args extends OnSet, Principal {
  targetId: string;
  targetType: "AWS_ACCOUNT";
}

/** This is a stored format. With neither mark, the assignment exists. */
interface SingleState extends Pick<State, "unprovisioned" | "owed" | "assignedAt" | "progress"> {
  /** It is this resource's, and may not exist. */
  deferred?: true;
  /** It has not been made, as in an account that is closed or ignored. */
  unassigned?: true;
}

interface Types extends Omit<AssignmentsTypes, "args" | "state"> {
  args: Args;
  state: SingleState;
}

type SingleGoal = AwsGoal<Args, SingleState>;

/** One principal in one account: an `AccountAssignments` with a list of one. */
export const accountAssignment: AwsResource<Types> = {
  ...belongsToSet<Types>(
    {
      schema: {
        arguments: {
          principalId: fields.principalId,
          principalType: fields.principalType,
          targetId: fields.accountId,
          targetType: z
            .literal("AWS_ACCOUNT", 'it must be "AWS_ACCOUNT". For an OU, use AccountAssignments.')
            .default("AWS_ACCOUNT"),
        },
        replaceOnChanges: ["principalId", "principalType", "targetId"],
        equals: { principalId: (a, b) => a?.toLowerCase() === b?.toLowerCase() },
        mayBeUnknown: ["permissionSetArn", "instanceArn", "principalId", "targetId"],
      },
      label,
      parseId(id) {
        const { principalId, accountId } = PATTERN;
        const parts = { principalId, principalType: "GROUP|USER", targetId: accountId, targetType: "AWS_ACCOUNT" };
        return { args: parseId(id, parts) as Args, state: {} };
      },
    },
    {
      async fullLabel(args, secret, { aws }) {
        if (!args.principalType || !args.principalId || !args.targetId) return label(args);
        const assignment = assignmentOf(args as Args);
        const { principal, set, account } = await labelsFor(aws, secret, args.permissionSetArn, [assignment]);
        return `the assignment of ${principal(assignment)} to ${set} in ${account(assignment.accountId)}`;
      },
    },
  ),

  async declares(goal, state, { aws }) {
    const [list, owned] = asList(goal, state);
    const key = keyOf(assignmentOf(goal.args));
    const declarations = declarationsOf(list, owned, await resolveTargets(aws, list, owned));
    return declarations
      .flatMap(expand)
      .map((each) => (each.key === key ? { ...each, unique: { what: "this assignment" } } : each));
  },

  async observe(goal, state, reader, others) {
    const seen = await observeAssignments(...asList(goal, state), reader, others).catch(absent);
    if (!seen || goal.intent !== "as found") return seen;
    const listed = new Listed(coordinatorOf(reader.aws, goal.args.permissionSetArn));
    return listed.read(reader.aws, [goal.args.targetId]).then(({ lists }) => ({ ...seen, ...lists }), absent);
  },
  plan: (goal, state, seen, others) => planAssignments(...asList(goal, state), seen, others),
  run: runAssignments,

  record(goal, state, event) {
    if (goal.intent === "as found") return state;
    const next = recordAssignments(...asList(goal, state), event);
    const { held, doubtful, unprovisioned, owed, assignedAt, progress = {} } = next;
    return {
      ...(!held?.length && (doubtful ? { deferred: true } : { unassigned: true })),
      unprovisioned,
      owed,
      assignedAt,
      progress,
    };
  },

  read(goal, _state, seen) {
    const { intent, args, unknown, isCreate } = goal;
    const isThere = intent === "as found" ? !!seen && !!isListed(seen, assignmentOf(args)) : !seen?.drift?.lost.length;
    return {
      id: unknown.size > 0 ? undefined : idOf(args),
      // Whether a create finds it there already is for the plan to say.
      args: seen && isThere && !isCreate ? args : undefined,
      outputs: {},
      // If it left state now, nothing would ever revoke it.
      unfinished: !isThere && seen?.mayLag ? [] : undefined,
    };
  },
};

function label({ principalType, principalId, targetId = "an account", ...set }: Partial<Args>): string {
  const who = [principalType?.toLowerCase(), principalId].filter(Boolean).join(" ") || "a principal";
  return `the assignment of ${who} to ${setLabel(set)} in ${targetId}`;
}

function idOf({ permissionSetArn, principalId, principalType, targetId, targetType }: Args): string {
  return idOnSet(permissionSetArn, principalId, principalType, targetId, targetType);
}

function assignmentOf({ principalType, principalId = NOT_KNOWN, targetId = NOT_KNOWN }: Args): Assignment {
  return { principalType, principalId, accountId: targetId };
}

function asList(goal: SingleGoal, state: SingleState): [Goal, State] {
  const { args, prior, predecessor, unknown, adopt, replaced, resumed } = goal;
  const list: Goal = {
    ...goal,
    args: listArguments(args),
    prior: undefined,
    unknown: new Map([...unknown].filter(([name]) => name === "permissionSetArn")),
    adopt: adopt || (unknown.size === 0 && replaced.includes(idOf(args))),
    predecessor: predecessor && {
      ...predecessor,
      args: listArguments(predecessor.args),
      state: listState(predecessor.args, predecessor.state),
    },
  };
  // Until the operation has recorded something, the marks are those of the last run, whose request may be unanswered.
  const stored: SingleState = !prior ? { unassigned: true } : resumed ? { deferred: true, ...state } : state;
  return [list, listState(args, state.progress ? state : stored)];
}

function listArguments(args: Args): Goal["args"] {
  const { principalType: type, principalId: id, accountId } = assignmentOf(args);
  return { permissionSetArn: args.permissionSetArn, principals: [{ type, id }], accountIds: [accountId] };
}

function listState(args: Args, { deferred, unassigned, ...rest }: SingleState): State {
  return unassigned ? rest : { [deferred ? "doubtful" : "held"]: toGrants([assignmentOf(args)]), ...rest };
}
