import type { Aws } from "../../aws/client/aws";
import { formatDuration } from "../../reconcile/time/duration";
import { hidesAccounts, hidesPrincipals, labelsFor } from "../assignments/labels";
import type { Seen, Step as AssignmentsStep } from "../assignments/types";
import { accountsIn, toGrants, type Assignment } from "../model/assignment";
import { secretEffect } from "../model/policy-effects";
import { kindOf, includes } from "../model/policy-kinds";
import { isoMilliseconds } from "../model/session-duration";
import { DEFAULT_DURATION } from "../permission-set/settings";
import type { SetStep } from "../permission-set/types";
import { coordinatorOf } from "../provisioning/coordinator";
import {
  editOf,
  hidesPolicies,
  masked,
  maskedAssignment,
  policiesIn,
  policyOf,
  type Edit,
  type SetChange,
} from "./change";
import { livePolicies, namesOf } from "./survey";

type Args = Record<string, unknown>;

/** A resource on a set, as far as a preview has planned it. */
export interface Planned {
  /** Missing until the set exists. */
  setArn: string | undefined;
  args: Args;
  prior: Args;
  secret: ReadonlySet<string>;
  steps: (SetStep | AssignmentsStep)[];
  /** For a resource that makes assignments. */
  targets?: Seen["targets"];
}

/** What the plan does to the set. */
export async function plannedChange(aws: Aws, planned: Planned): Promise<Omit<SetChange, "set" | "own" | "secret">> {
  const { setArn, args, secret, steps, targets } = planned;
  const assignmentsOf = (op: string): Assignment[] =>
    steps.flatMap((step) => (step.op === op && "assignment" in step ? step.assignment : []));
  const [assigns, removes, kept] = [assignmentsOf("assign"), assignmentsOf("remove"), targets?.declared.all ?? []];
  const awaited = targets?.awaited ?? [];
  const all = [...kept, ...assigns, ...removes, ...awaited];
  const labels = await labelsFor(aws, secret, setArn, all);
  const mask = (assignments: Assignment[]): Assignment[] => assignments.map((each) => maskedAssignment(each, secret));
  const [principals, accountIds] = [toGrants(all), accountsIn(all)];
  return {
    keeps: {
      policies: policiesIn(args).map(({ kind, policy }) => policyOf(kind, policy, hidesPolicies(kind, secret))),
      assignments: mask(kept),
    },
    edits: [...(await policyEdits(aws, planned)), ...(await sessionEdits(aws, planned))],
    assigns: mask(assigns),
    removes: mask(removes),
    awaited: toGrants(awaited).map((grant) => ({
      who: labels.principal(grant),
      accountIds: hidesAccounts(secret) ? grant.accountIds.map(masked) : grant.accountIds,
    })),
    provisions: steps.some(({ op }) => op === "provision"),
    names: namesOf(labels, hidesPrincipals(secret) ? [] : principals, hidesAccounts(secret) ? [] : accountIds),
  };
}

/** A step is also planned where AWS may have it already, so each is compared with what is there. */
async function policyEdits(aws: Aws, { setArn, args, prior, secret, steps }: Planned): Promise<Edit[]> {
  // Nothing is planned for the policies of a set that has yet to be made.
  if (!setArn)
    return policiesIn(args).map(({ kind, policy }) =>
      editOf({ kind, to: policy, isSecret: hidesPolicies(kind, secret) }),
    );
  const writes = steps.filter((step) => step.op === "attach" || step.op === "detach");
  const live = writes.length > 0 ? await livePolicies(aws, setArn) : undefined;
  return writes.flatMap((step): Edit | [] => {
    const kind = kindOf(step.field);
    const had = live?.[kind.field] ?? policiesIn(prior).flatMap((each) => (each.kind === kind ? [each.policy] : []));
    const key = step.op === "attach" ? kind.keyOf(step.policy) : step.key;
    const change = { kind, from: had.find((each) => kind.keyOf(each) === key), isSecret: hidesPolicies(kind, secret) };
    if (step.op === "attach")
      return live && includes(kind, had, step.policy) ? [] : editOf({ ...change, to: step.policy });
    if (change.from !== undefined) return editOf(change);
    return live
      ? []
      : { effects: [{ direction: "cannot tell", says: `loses a policy of \`${kind.field}\` that was not read` }] };
  });
}

async function sessionEdits(aws: Aws, { setArn, prior, secret, steps }: Planned): Promise<Edit[]> {
  const update = steps.find((step) => step.op === "update");
  if (!update || !setArn) return [];
  const described = await coordinatorOf(aws, setArn)
    .describe(aws)
    .catch(() => undefined);
  const [was, is] = [described?.SessionDuration ?? prior.sessionDuration, update.input.SessionDuration].map(
    (duration) => isoMilliseconds(String(duration ?? DEFAULT_DURATION))!,
  ) as [number, number];
  if (was === is) return [];
  if (secret.has("sessionDuration")) return [{ effects: [secretEffect("sessionDuration")] }];
  const says = `has sessions of ${formatDuration(is)} instead of ${formatDuration(was)}`;
  return [{ effects: [{ direction: is > was ? "wider" : "narrower", says }] }];
}
