import type { Aws } from "../../aws/client/aws";
import { ALL, type Declaration } from "../../reconcile/declarations";
import { Failure } from "../../reconcile/failure";
import {
  assignmentIn,
  AssignmentSet,
  fromGrants,
  keyOf,
  principalKey,
  toGrants,
  type Assignment,
  type Principal,
} from "../model/assignment";
import { scopes, type AssignmentClaim } from "../model/declarations";
import { OwnedAssignments } from "../model/owned-assignments";
import { hidesAccounts, hidesPrincipals } from "./labels";
import { vetChanges } from "./selection/changes";
import { resolveGrants, type ResolvedGrant } from "./selection/grants";
import type { Goal, State, Targets } from "./types";

/** For one resource. At Identity Center's quota, making this many takes hours. */
const MOST_ASSIGNMENTS = 100_000;

export async function resolveTargets(aws: Aws, goal: Goal, state: State): Promise<Targets> {
  const owned = new OwnedAssignments(state);
  const resolved = await resolveGrants(aws, goal, state);
  const { grants, unknown, accounts, people } = resolved;

  refuseTooMany(grants);
  const declared = new AssignmentSet();
  for (const { principals, accountIds } of grants) {
    for (const principal of principals) {
      const isFrozen = people.frozen.has(principalKey(principal));
      for (const accountId of accountIds) {
        const assignment = assignmentIn(accountId, principal);
        if (!isFrozen || owned.owns(assignment)) declared.add(assignment);
      }
    }
  }
  const selected = { declared, mayDeclare: mayDeclare(grants) };
  return {
    ...selected,
    awaited: grants.flatMap(({ awaited = [], accountIds }) =>
      fromGrants(awaited.map((principal) => ({ ...principal, accountIds: [...accountIds] }))),
    ),
    ...(await vetChanges(aws, goal, state, resolved, selected)),
    unknown,
    missing: [...new Set([...people.missing, ...accounts.missing])].sort(),
    ambiguous: [...new Set(accounts.ambiguous)].sort(),
    // An exclusion may yet match an account that is not known.
    warnings: [...people.warnings, ...(grants.some((each) => each.hasMoreAccounts) ? [] : accounts.warnings)].sort(),
    names: [...people.names.keys()].sort().map((key) => people.names.get(key)!),
    frozen: people.frozen,
    deleted: people.deleted,
  };
}

export function declarationsOf({ args, secret }: Goal, state: State, { declared, withheld }: Targets): Declaration[] {
  const { permissionSetArn: setArn, exclusive } = args;
  const owned = new OwnedAssignments(state);
  const claims = (scope: string, assignments: Assignment[], isHeld: (each: Assignment) => boolean): Declaration[] =>
    toGrants(assignments).map(({ accountIds, ...principal }) => {
      const held = new Map(accountIds.map((id) => [id, isHeld(assignmentIn(id, principal))]));
      return claimsOf(scope, principal, held, secret);
    });
  const scope = scopes.assignments(setArn);
  return [
    ...(exclusive ? [{ scope, key: ALL, unique: { what: "all assignments of the set" } }] : []),
    // One that is only kept by a stop is not for another resource to make again.
    ...claims(scope, declared.all, (each) => owned.exists(each) || !!withheld?.losses.has(each)),
    ...claims(
      scopes.leaving(setArn),
      owned.all.filter((each) => !declared.has(each)),
      () => true,
    ),
    ...claims(scopes.offers(setArn), owned.shared.all, () => false),
  ];
}

/** One principal's assignments. `held` says by account whether state has it. */
function claimsOf(
  scope: string,
  principal: Principal,
  held: Map<string, boolean>,
  secret: Goal["secret"],
): Declaration {
  const who = `${principal.principalType.toLowerCase()} ${hidesPrincipals(secret) ? "[secret]" : principal.principalId}`;
  const isSecret = hidesPrincipals(secret) || hidesAccounts(secret);
  const at = (accountId: string): Declaration => {
    const assignment = assignmentIn(accountId, principal);
    const value: AssignmentClaim = { assignment, isHeld: held.get(accountId)!, isSecret };
    const member = `the assignment of ${who} in ${hidesAccounts(secret) ? "[secret]" : accountId}`;
    return { scope, key: keyOf(assignment), value, member };
  };
  return { scope, key: principalKey(principal), family: { endings: held, at } };
}

function refuseTooMany(grants: ResolvedGrant[]): void {
  const total = grants.reduce((sum, { principals, accountIds }) => sum + principals.length * accountIds.size, 0);
  if (total <= MOST_ASSIGNMENTS) return;
  const [asked, most] = [total, MOST_ASSIGNMENTS].map((amount) => amount.toLocaleString("en-US"));
  throw new Failure(`Its principals times its accounts come to ${asked} assignments, and the limit is ${most}.`, {
    hint: "Assign groups in place of their users, or select fewer accounts.",
  });
}

function mayDeclare(grants: ResolvedGrant[]): Targets["mayDeclare"] {
  const keysOf = (principals: Principal[]): Set<string> => new Set(principals.map(principalKey));
  const known = keysOf(grants.flatMap((grant) => grant.principals));
  const open = grants
    .filter((grant) => grant.hasMorePrincipals || grant.hasMoreAccounts)
    .map((grant) => ({ ...grant, keys: keysOf(grant.principals) }));
  return (assignment) => {
    const key = principalKey(assignment);
    return open.some(
      ({ keys, accountIds, hasMorePrincipals, hasMoreAccounts }) =>
        (keys.has(key) || (hasMorePrincipals && (!known.has(key) || grants.length > 1))) &&
        (hasMoreAccounts || accountIds.has(assignment.accountId)),
    );
  };
}
