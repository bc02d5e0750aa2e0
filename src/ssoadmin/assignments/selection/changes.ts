import type { Aws } from "../../../aws/client/aws";
import { AwsError } from "../../../aws/errors";
import { Organization } from "../../../organizations/organization";
import { AccountSelection } from "../../../organizations/selection";
import { skippedAmong } from "../../../organizations/skipped-accounts";
import { Failure } from "../../../reconcile/failure";
import { ensure } from "../../../reconcile/memo";
import { accountsIn, AssignmentSet, principalKey, type Assignment } from "../../model/assignment";
import { OwnedAssignments } from "../../model/owned-assignments";
import { LOOKED_UP, SELECTION } from "../args";
import type { Goal, State, Targets } from "../types";
import { resolveEarlier, type Grant, type Resolved, type ResolvedGrant } from "./grants";

/*
 * A gain or a loss comes from the program's text if the last run's arguments would, today, decide it the other way.
 * Every other comes from the organization. Nobody has reviewed those, and a listing is no snapshot.
 */

type Includes = (assignment: Assignment) => boolean;
type Changes = Pick<Targets, "dropped" | "withheld" | "stranded">;

/** Takes out of `declared` each gain, and puts back each loss, that the organization causes and that may not go ahead. */
export async function vetChanges(
  aws: Aws,
  goal: Goal,
  state: State,
  resolved: Resolved,
  { declared, mayDeclare }: Pick<Targets, "declared" | "mayDeclare">,
): Promise<Changes> {
  const { grants, people } = resolved;
  const last = goal.predecessor ?? (goal.prior && { args: goal.prior, state });
  if (goal.intent !== "present" || !last || !(grants.some(asksOrganization) || people.frozen.size > 0)) return {};
  const owned = new OwnedAssignments(last.state);
  const couldSelect = anyGrant(grants, leavesOpen);
  const gains = declared.all.filter((each) => !owned.owns(each));
  const losses = owned.all.filter((each) => !declared.has(each) && (couldSelect(each) || mayDeclare(each)));
  const barred = await barredFromFrozen(aws, goal, resolved, declared);
  if (gains.length + losses.length + barred.length === 0) return {};

  const names = owned.names ?? [...people.names.values()];
  const before = anyGrant(await resolveEarlier(aws, last.args, names).catch(nothingIfDenied), selects);
  const isDropped: Includes = (each) => before(each) || owned.dropped.has(each);
  const isUnfinished = goal.isCreate || (goal.resumed && SELECTION.some((name) => goal.changed.has(name)));
  const stranded = barred.filter((each) => isUnfinished || !before(each));
  const changes = { stranded, dropped: goal.predecessor ? undefined : losses.filter(isDropped) };
  // Half of a change would take the old access away, and never give the new.
  const waiting = new Set(goal.predecessor ? [] : stranded.map(principalKey));
  for (const each of owned.all) if (waiting.has(principalKey(each))) declared.add(each);

  const { ignoreAccountIds } = goal.settings;
  const joined = gains.filter(
    (each) => before(each) && couldSelect(each) && !ignoreAccountIds.includes(each.accountId),
  );
  const left = await inOpenAccounts(
    aws,
    losses.filter((each) => !isDropped(each) && !mayDeclare(each) && !declared.has(each)),
  );
  if (joined.length + left.length === 0) return changes;

  const isSelected = await selectAgain(aws, grants, accountsIn([...joined, ...left]));
  for (const each of joined) if (!isSelected(each)) declared.delete(each);
  for (const each of left) if (isSelected(each)) declared.add(each);

  const lost = left.filter((each) => !declared.has(each));
  const taken = accountsIn(lost).length;
  if (taken <= 1 || goal.args.maxRemovals !== undefined || goal.unknown.has("maxRemovals")) return changes;
  const open = new Set(accountsIn(await inOpenAccounts(aws, owned.all)));
  if (taken <= open.size / 2) return changes;
  // New accounts wait too, even the program's: with them, the same loss could come to less than half.
  const held = new AssignmentSet([...joined, ...gains.filter(({ accountId }) => !open.has(accountId))]);
  for (const each of held.all) declared.delete(each);
  // A replacement stops before it begins, so that the old object keeps them.
  if (!goal.predecessor) for (const each of lost) declared.add(each);
  return { ...changes, withheld: { losses: new AssignmentSet(lost), gains: held, total: open.size } };
}

export function asksOrganization({ text, outer = {} }: Grant): boolean {
  return [...LOOKED_UP.inclusions, ...LOOKED_UP.exclusions].some((name) => text[name] ?? outer[name]);
}

/** Whether it is up to the organization, and not to the grant's text alone, that the grant selects the account. */
function leavesOpen(grant: Grant, accountId: string): boolean {
  const { text, outer = {} } = grant;
  if ([text, outer].some(({ excludeAccountIds }) => excludeAccountIds?.includes(accountId))) return false;
  if (text.accountIds?.includes(accountId)) return asksOrganization(grant);
  return LOOKED_UP.inclusions.some((name) => text[name]);
}

function selects({ accountIds }: Pick<ResolvedGrant, "accountIds">, accountId: string): boolean {
  return accountIds.has(accountId);
}

/** Whether a grant names the assignment's principal, and passes the test for its account. */
function anyGrant<G extends Pick<ResolvedGrant, "principals">>(
  grants: G[],
  test: (grant: G, accountId: string) => boolean,
): Includes {
  const byPrincipal = new Map<string, G[]>();
  for (const grant of grants) {
    for (const principal of grant.principals) ensure(byPrincipal, principalKey(principal), () => []).push(grant);
  }
  return (each) => !!byPrincipal.get(principalKey(each))?.some((grant) => test(grant, each.accountId));
}

async function selectAgain(aws: Aws, grants: ResolvedGrant[], accountIds: string[]): Promise<Includes> {
  const accounts = new AccountSelection(aws, { fresh: false, isSecret: true, recheck: accountIds });
  const again = grants.map(async ({ principals, text, outer }) => ({
    principals,
    accountIds: new Set(await accounts.select(text, outer)),
  }));
  return anyGrant(await Promise.all(again), selects);
}

/** What principals that may not gain anything would have gained. */
async function barredFromFrozen(
  aws: Aws,
  { settings }: Goal,
  { grants, people }: Resolved,
  declared: AssignmentSet,
): Promise<Assignment[]> {
  const barred = grants
    .flatMap(({ principals, accountIds }) =>
      principals
        .filter((each) => people.frozen.has(principalKey(each)))
        .flatMap((principal) => [...accountIds].map((accountId) => ({ ...principal, accountId }))),
    )
    .filter((each) => !declared.has(each));
  const skipped = await skippedAmong(aws, settings.ignoreAccountIds, accountsIn(barred));
  return new AssignmentSet(barred).all.filter(({ accountId }) => !skipped[accountId]);
}

async function inOpenAccounts(aws: Aws, assignments: Assignment[]): Promise<Assignment[]> {
  const organization = Organization.of(aws);
  await organization.describe(aws, accountsIn(assignments));
  return assignments.filter(({ accountId }) => !organization.inactiveState(accountId));
}

/** The program may have dropped a selector together with its permission. Every loss is then checked as the organization's. */
function nothingIfDenied(error: unknown): [] {
  if (error instanceof Failure && AwsError.is(error.cause, "AccessDeniedException")) return [];
  throw error;
}
