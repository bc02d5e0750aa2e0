import type { Aws } from "../../aws/client/aws";
import { ALL, type Declaration } from "../../reconcile/declarations";
import { Failure } from "../../reconcile/failure";
import { AssignmentSet, keyOf, principalKey, type Assignment, type Principal } from "../model/assignment";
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
        const assignment = { ...principal, accountId };
        if (!isFrozen || owned.owns(assignment)) declared.add(assignment);
      }
    }
  }
  const selected = { declared, mayDeclare: mayDeclare(grants) };
  return {
    ...selected,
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

export function declarationsOf({ args, secret }: Goal, state: State, { declared }: Targets): Declaration[] {
  const { permissionSetArn: setArn, exclusive } = args;
  const owned = new OwnedAssignments(state);
  const describe = ({ principalType, principalId, accountId }: Assignment): string =>
    `the assignment of ${principalType.toLowerCase()} ${hidesPrincipals(secret) ? "[secret]" : principalId} in ${hidesAccounts(secret) ? "[secret]" : accountId}`;
  const isSecret = hidesPrincipals(secret) || hidesAccounts(secret);
  const claim = (scope: string, assignment: Assignment, isHeld: boolean): Declaration => ({
    scope,
    key: keyOf(assignment),
    value: { assignment, isHeld, isSecret } satisfies AssignmentClaim,
  });
  const scope = scopes.assignments(setArn);
  return [
    ...(exclusive ? [{ scope, key: ALL, unique: { what: "all assignments of the set" } }] : []),
    ...declared.all.map((each) => ({ ...claim(scope, each, owned.exists(each)), member: describe(each) })),
    ...owned.all.filter((each) => !declared.has(each)).map((each) => claim(scopes.leaving(setArn), each, true)),
    ...owned.shared.all.map((each) => claim(scopes.offers(setArn), each, false)),
  ];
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
