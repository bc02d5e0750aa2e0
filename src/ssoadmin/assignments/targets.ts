import type { Aws } from "../../aws/client/aws";
import { AccountSelection } from "../../organizations/selection";
import { ALL, type Declaration } from "../../reconcile/declarations";
import { Failure } from "../../reconcile/failure";
import { isContainer } from "../../reconcile/schema";
import { AssignmentSet, fromGrants, keyOf, principalKey, type Assignment, type Principal } from "../model/assignment";
import { scopes, type AssignmentClaim } from "../model/declarations";
import { OwnedAssignments } from "../model/owned-assignments";
import { GRANT_ARGUMENTS, INCLUSIONS, type Args, type GrantArgs } from "./args";
import { hidesAccounts, hidesPrincipals, NOT_KNOWN } from "./labels";
import { PrincipalSelection } from "./selection/principals";
import type { Goal, State, Targets } from "./types";

/** For one resource. At Identity Center's quota, making this many takes hours. */
const MOST_ASSIGNMENTS = 100_000;

interface ResolvedGrant {
  principals: Principal[];
  awaited?: Principal[];
  accountIds: Set<string>;
  hasMorePrincipals: boolean;
  hasMoreAccounts: boolean;
}

/** A goal that is not to be present declares nothing. A fresh read looks again for the names that matched nothing. */
export async function resolveTargets(aws: Aws, goal: Goal, state: State): Promise<Targets> {
  const owned = new OwnedAssignments(state);
  const accounts = new AccountSelection(aws, { fresh: aws.fresh, isSecret: hidesAccounts(goal.secret) });
  const people = new PrincipalSelection(aws, goal, owned);
  const unknown: string[] = [];
  const given: Partial<Args> = goal.intent === "present" ? { ...Object.fromEntries(goal.unknown), ...goal.args } : {};
  const top = knownPart(given, "", unknown);

  async function resolve(grant: GrantArgs, prefix: string, { principals }: GrantArgs): Promise<ResolvedGrant> {
    const isOpen = (key: string): boolean => unknown.some((path) => path.startsWith(prefix + key));
    const [selected, accountIds] = await Promise.all([
      Promise.all((grant.principals ?? []).map((principal) => people.select(principal))),
      accounts.select(grant, grant === top ? {} : top),
    ]);
    const missing = (grant.principals ?? []).filter((_, at) => !selected[at]);
    const awaited = [...missing, ...(principals ?? []).filter((each) => each?.type && hasGap(each))];
    return {
      awaited: awaited.map(({ type, name }) => ({ principalType: type, principalId: name ?? NOT_KNOWN })),
      principals: selected.flatMap((each) => each ?? []),
      accountIds: new Set(accountIds),
      hasMorePrincipals: isOpen("principals") || selected.includes(undefined),
      hasMoreAccounts: INCLUSIONS.some(isOpen) || accounts.missing.length + accounts.ambiguous.length > 0,
    };
  }

  const entries = given.grants === null ? [null] : given.grants;
  const grants: ResolvedGrant[] = await Promise.all(
    entries?.map((entry, at) => {
      const prefix = `grants[${at}].`;
      if (entry) return resolve(knownPart(entry, prefix, unknown), prefix, entry);
      unknown.push(given.grants ? `grants[${at}]` : "grants");
      return { principals: [], accountIds: new Set<string>(), hasMorePrincipals: true, hasMoreAccounts: true };
    }) ?? [resolve(top, "", given)],
  );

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
  return {
    declared,
    awaited: grants.flatMap(({ awaited = [], accountIds }) =>
      fromGrants(awaited.map((principal) => ({ ...principal, accountIds: [...accountIds] }))),
    ),
    mayDeclare: mayDeclare(grants),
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

/** The grant without the entries that are not known yet, whose paths it adds to `unknown`. */
function knownPart(grant: GrantArgs, prefix: string, unknown: string[]): GrantArgs {
  const isKnown = (value: unknown, path: string): boolean => !hasGap(value) || (unknown.push(prefix + path), false);
  const entries = GRANT_ARGUMENTS.flatMap((key) => {
    const value: unknown = grant[key];
    if (Array.isArray(value)) return [[key, value.filter((item, at) => isKnown(item, `${key}[${at}]`))]];
    return value !== undefined && isKnown(value, key) ? [[key, value]] : [];
  });
  return Object.fromEntries(entries);
}

function hasGap(value: unknown): boolean {
  return value === null || (isContainer(value) && Object.values(value).some(hasGap));
}
