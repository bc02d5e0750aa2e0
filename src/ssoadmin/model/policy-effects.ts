import { info, warning, type Note } from "../../reconcile/plan";
import { comparePolicies, directionOf, grantsAdmin, type Effect } from "./policy-comparison";
import { boundary, customer, inline, managed, type Boundary, type PolicyKind } from "./policy-kinds";
import { statementsOf } from "./policy-statements";

/* What a policy does to access. */

/** From the kind that can only limit access to the one that is meant to grant it. */
const LIMITS_FIRST: PolicyKind<unknown>[] = [boundary, customer, inline, managed];

/** The AWS managed policies that only deny. */
const DENIES = /\/(AWSDenyAll|AWSCompromisedKeyQuarantine(V\d+)?)$/;

const VERDICTS = {
  wider: "gets wider",
  narrower: "gets narrower",
  "cannot tell": "changes, and may get wider",
  same: "allows the same as before",
};

/** Limits go on first and come off last, so that a set that is provisioned half-way allows no more than it should. */
export function writeOrder(kind: PolicyKind<unknown>, action: "attach" | "detach"): number {
  const index = LIMITS_FIRST.indexOf(kind);
  return action === "attach" ? index : 2 * LIMITS_FIRST.length - index;
}

/** Whether the policy limits access: with `"only"`, whether that is all it does. */
export function isLimit<P>(kind: PolicyKind<P>, policy: P, how: "only" | "partly"): boolean {
  if (kind.field !== inline.field) return kind.field === boundary.field;
  const denies = statementsOf(policy as string).map(({ effect }) => effect === "Deny");
  return denies.includes(true) && (how === "partly" || !denies.includes(false));
}

/** What a customer managed policy says is not known, and can differ from one account to the next. */
export function mayLimit<P>(kind: PolicyKind<P>, policy: P): boolean {
  return kind.field === customer.field || isLimit(kind, policy, "partly");
}

/** A policy that comes, goes or changes. */
export interface PolicyChange<P = unknown> {
  kind: PolicyKind<P>;
  from?: P;
  to?: P;
  /** Nothing may be told of the content. */
  isSecret: boolean;
}

/** Whether one of a set's policies makes it an administrator, as far as that shows without reading IAM. */
export function makesAdmin(kind: PolicyKind<unknown>, policy: unknown): boolean {
  return (kind === managed || kind === inline) && grantsAdmin(policy as string);
}

/** What the change does to those who have the set. An AWS managed policy is taken to grant, unless it is known to deny. */
export function effectsOf({ kind, from, to, isSecret }: PolicyChange): Effect[] {
  // What is replaced or removed unseen may have been a limit.
  if (isSecret)
    return [{ ...secretEffect(kind.field), ...(kind.isSingle && from !== undefined && { danger: "limit" }) }];
  if (kind === inline) return comparePolicies(from as string, to as string);
  if (kind === boundary) {
    const [was, is] = [from, to].map((each) => each && boundaryName(each as Boundary));
    if (!was) return [{ direction: "narrower", says: `gets the permissions boundary ${is}` }];
    if (!is) return [{ direction: "wider", danger: "limit", says: `loses the permissions boundary ${was}` }];
    return [
      { direction: "cannot tell", danger: "limit", says: `has the permissions boundary ${is} instead of ${was}` },
    ];
  }
  const key = kind.keyOf(to ?? from);
  const says = `${to ? "gets" : "loses"} ${kind.describe(key)}`;
  if (kind === customer) return [{ direction: "cannot tell", says: `${says}, whose content was not read` }];
  if (DENIES.test(key)) return [to ? { direction: "narrower", says } : { direction: "wider", danger: "limit", says }];
  return [
    to ? { direction: "wider", danger: grantsAdmin(key) ? "admin" : undefined, says } : { direction: "narrower", says },
  ];
}

/** All that may be told of a change to an argument that is secret. */
export function secretEffect(argument: string): Effect {
  return { direction: "cannot tell", says: `has a change in its secret \`${argument}\`` };
}

/** The change's line in a preview. */
export function describeEffect(change: PolicyChange): string {
  const { kind, from, to, isSecret } = change;
  const what = `${from === undefined ? "+" : to === undefined ? "-" : "~"} ${kind.describe(kind.keyOf(to ?? from))}`;
  if (isSecret || !kind.isSingle) return what;
  if (kind === inline) {
    const said = effectsOf(change).map(({ says }) => says);
    return `${what}: ${said.join("; ") || "allows the same as before"}`;
  }
  const names = [from, to].flatMap((each) => (each ? boundaryName(each as Boundary) : [])).join(", now ");
  return `${what}: ${names}${to === undefined ? ", so that nothing bounds them any more" : ""}`;
}

/** Stands above those lines, and is all that the engine shows in the resource's row. A plain gain is no warning. */
export function policiesHeading(label: string, changes: PolicyChange[], reach = ""): Note {
  const effects = changes.flatMap(effectsOf);
  const verdict = effects.some(({ danger }) => danger === "admin")
    ? "gains administrator rights"
    : VERDICTS[directionOf(effects) ?? "same"];
  const isRoutine = effects.every(({ direction, danger }) => direction === "wider" && !danger);
  return (isRoutine ? info : warning)(`Permission set ${label} ${verdict}. ${reach}`.trim());
}

function boundaryName({ managedPolicyArn, customerManagedPolicyReference: reference }: Boundary): string {
  return managedPolicyArn ?? customer.describe(customer.keyOf(reference!));
}
