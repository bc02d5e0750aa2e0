import { firstFew, printable } from "../../reconcile/text";
import { boundary, customer, inline, managed, type Boundary, type PolicyKind } from "./policy-kinds";

/* What a policy does to access. */

interface Statement {
  Effect?: string;
  Action?: string | string[];
  NotAction?: string | string[];
}

/** From the kind that can only limit access to the one that is meant to grant it. */
const LIMITS_FIRST: PolicyKind<unknown>[] = [boundary, customer, inline, managed];

/** Limits go on first and come off last, so that a set that is provisioned half-way allows no more than it should. */
export function writeOrder(kind: PolicyKind<unknown>, action: "attach" | "detach"): number {
  const index = LIMITS_FIRST.indexOf(kind);
  return action === "attach" ? index : 2 * LIMITS_FIRST.length - index;
}

/** Whether the policy limits access: with `"only"`, whether that is all it does. */
export function isLimit<P>(kind: PolicyKind<P>, policy: P, how: "only" | "partly"): boolean {
  if (kind.field !== inline.field) return kind.field === boundary.field;
  const denies = statementsOf(policy as string).map(({ Effect }) => Effect === "Deny");
  return denies.includes(true) && (how === "partly" || !denies.includes(false));
}

/** What a customer managed policy says is not known, and can differ from one account to the next. */
export function mayLimit<P>(kind: PolicyKind<P>, policy: P): boolean {
  return kind.field === customer.field || isLimit(kind, policy, "partly");
}

/** One line on a policy that comes, goes or changes. With `isSecret` it tells nothing of the content. */
export function describeEffect<P>(
  kind: PolicyKind<P>,
  from: P | undefined,
  to: P | undefined,
  isSecret: boolean,
): string {
  const what = `${from === undefined ? "+" : to === undefined ? "-" : "~"} ${kind.describe(kind.keyOf((to ?? from)!))}`;
  if (isSecret || !kind.isSingle) return what;
  if (kind.field === inline.field) return `${what}: ${describeActions(from as string, to as string)}`;
  const names = [from, to].flatMap((each) => (each ? boundaryName(each as Boundary) : [])).join(", now ");
  return `${what}: ${names}${to === undefined ? ", so that nothing bounds them any more" : ""}`;
}

function boundaryName({ managedPolicyArn, customerManagedPolicyReference: reference }: Boundary): string {
  return managedPolicyArn ?? customer.describe(customer.keyOf(reference!));
}

function describeActions(from: string | undefined, to: string | undefined): string {
  const [was, is] = [actionsOf(from), actionsOf(to)];
  const parts = Object.entries({
    gains: is.filter((each) => !was.includes(each)),
    loses: was.filter((each) => !is.includes(each)),
  });
  const lines = parts.flatMap(([verb, actions]) =>
    actions.length > 0 ? `${verb} ${firstFew(actions, ", ", 30)}` : [],
  );
  return lines.join("; ") || "the same actions, on other resources or under other conditions";
}

function actionsOf(document: string | undefined): string[] {
  const actions = statementsOf(document).flatMap(({ Effect, Action = [], NotAction }) =>
    NotAction
      ? `${Effect} all but ${[NotAction].flat().join(" and ")}`
      : [Action].flat().map((each) => `${Effect} ${each}`),
  );
  return [...new Set(actions.map(printable))];
}

function statementsOf(document: string | undefined): Statement[] {
  return document ? [(JSON.parse(document) as { Statement?: Statement[] }).Statement ?? []].flat() : [];
}
