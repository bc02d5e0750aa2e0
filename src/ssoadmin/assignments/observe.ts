import type { Aws } from "../../aws/client/aws";
import type { Reader } from "../../aws/client/reader";
import { absent } from "../../aws/errors";
import { Organization } from "../../organizations/organization";
import { skippedAmong } from "../../organizations/skipped-accounts";
import { ALL, UNRESOLVED, type Declared } from "../../reconcile/declarations";
import { warning, type Note } from "../../reconcile/plan";
import { firstFew } from "../../reconcile/text";
import { LAG } from "../../reconcile/time/lag";
import { accountsIn, type Assignment } from "../model/assignment";
import { assignmentsOfOthers, newSetOf, scopes } from "../model/declarations";
import { OwnedAssignments } from "../model/owned-assignments";
import { makesAdmin } from "../model/policy-effects";
import { inline, managed, type PolicyKind } from "../model/policy-kinds";
import { recordOf } from "../model/policy-record";
import { coordinatorOf, type Coordinator } from "../provisioning/coordinator";
import { readCarried, readLimits, readStale } from "../provisioning/observe";
import { checkPolicies } from "../provisioning/policy-check";
import { differenceOf, sharedWith, type Difference, type Known } from "./difference";
import { isKnown, labelsFor } from "./labels";
import { Listed } from "./listing";
import { accountsAtRisk } from "./roles";
import { resolveTargets } from "./targets";
import type { Goal, Labels, Seen, State, Targets } from "./types";

/** Throws AWS's "not found", which does not say whether it means the set or one account. */
export async function observeAssignments(goal: Goal, state: State, reader: Reader, others: Declared): Promise<Seen> {
  const { aws } = reader;
  const setArn = goal.args.permissionSetArn as string | undefined;
  const set = coordinatorOf(aws, setArn ?? "");
  const [{ facts }, listed] = [set, new Listed(set)];
  const targets = await resolveTargets(aws, goal, state);
  const compared =
    setArn && goal.intent === "present" ? await compare(goal, state, targets, listed, reader, others) : {};

  // What differs decides what else has to be read, and that in turn what differs.
  const mayLag = goal.resumed || hasJustAssigned(aws, state);
  let known: Known = { targets, mayLag, ...compared, ...listed.lists, skipped: {}, closed: [] };
  const difference = (): Difference => differenceOf(goal, state, known, others);
  known = { ...known, ...(await readAccounts(goal, state, difference(), aws)) };
  const { add } = difference();
  if (setArn && goal.intent === "present") await readRemovals(goal, state, difference(), listed, reader);
  const leftoverRoles = setArn ? await readAdditions(add, set, listed, reader) : [];
  known = { ...known, ...listed.lists, sent: accountsIn(add).flatMap((id) => set.writes.assignedIn(id) ?? []) };
  const settled = difference();
  const theirs =
    setArn && goal.intent === "present"
      ? await readRoles(setArn, accountsAtRisk(state, known, settled), settled, listed, reader, others)
      : [];

  const { stranded = [], awaited = [], withheld } = targets;
  const named = Object.values({ ...settled, theirs, ...compared.drift, spared: compared.spared ?? [] }).flat();
  const newSet = setArn ? undefined : newSetOf(others, goal.marker);
  const told = [...named, ...stranded, ...awaited, ...(withheld?.losses.all ?? [])];
  const labels = await labelsFor(aws, goal.secret, setArn, told, newSet?.name);
  const isGranting = settled.add.length + awaited.length > 0;
  const accountIds = accountsIn(settled.add);
  const checks = await reader.toExplain((client) => checkPolicies(client, goal.settings, set, { accountIds }));
  const mayMakeRole = accountIds.length + theirs.length > 0 || !!state.unprovisioned?.length;
  // No other resource may have looked.
  if (mayMakeRole && recordOf(set.arn, others)?.isTargeted) await readStale(aws, set, goal.settings.ignoreAccountIds);
  const isBlocked = state.progress?.refusals?.some(({ kind }) => kind === "missing policy");
  const limits = isBlocked ? await readLimits(aws, set) : undefined;
  return {
    ...known,
    ...listed.lists,
    set: limits ? set.facts : { ...facts, label: set.facts.label },
    labels,
    isAdmin:
      isGranting && (await reader.toExplain((client) => isAdminSet(client, set, newSet?.arn ?? set.arn, others))),
    leftoverRoles,
    signedInTo: await signedInThrough(aws, set, settled.remove),
    outside: accountIds.filter((id) => Organization.of(aws).isOutside(id)),
    carried: set.isBehind && mayMakeRole ? await readCarried(aws, set) : undefined,
    limits,
    replaced: goal.predecessor && (await readReplaced(goal, reader)),
    notes: [...(checks ?? []), ...leftOpen(goal, labels, listed)],
  };
}

/** What `exclusive` finds when it is turned on is the program's own change, and needs no refresh. All else is drift. */
async function compare(
  goal: Goal,
  state: State,
  { declared }: Targets,
  listed: Listed,
  reader: Reader,
  others: Declared,
): Promise<Pick<Seen, "drift" | "takenOver" | "spared">> {
  const owned = new OwnedAssignments(state);
  const { args, changed, isCreate, settings } = goal;
  const stored = [...owned.all, ...sharedWith(goal, owned, others)];
  const isTakingOver = args.exclusive && changed.has("exclusive") && !state.progress?.hasTakenOver;
  const readAll = (aws: Aws): Promise<true> => listed.readAll(aws).then(() => true);
  // A preview has to show these losses, so it reads them outside its budget if it can.
  const hasTakenOver = isTakingOver && ((await reader.toExplain(readAll)) ?? (await reader.toPlan(readAll)));

  let isCompared = false;
  await reader.toCompare(async (aws) => {
    isCompared = !isCreate;
    if (isCompared && args.exclusive) await listed.readAll(aws);
    await listed.verify(aws, stored);
  });

  const found = args.exclusive
    ? listed.all.filter((each) => !declared.has(each) && !owned.owns(each) && !owned.shared.has(each))
    : [];
  const skipped = await skippedAmong(reader.aws, settings.ignoreAccountIds, accountsIn(found));
  const foreign = found.filter(({ accountId }) => !skipped[accountId]);
  const drift = {
    lost: stored.filter((each) => listed.has(each) === false),
    unlisted: stored.filter((each) => listed.lacks(each)),
    foreign: isTakingOver ? [] : foreign,
  };
  const spared = found.filter(({ accountId }) => settings.ignoreAccountIds.includes(accountId));
  return { drift: isCompared ? drift : undefined, takenOver: hasTakenOver ? foreign : undefined, spared };
}

/** Asks Organizations whether the accounts in which something is to change are closed. */
async function readAccounts(
  { settings }: Goal,
  { unprovisioned = [] }: State,
  { add, adopt, refuse, remove, gone, disputed, postpone }: Difference,
  aws: Aws,
): Promise<Pick<Seen, "skipped" | "closed">> {
  const asked = [...add, ...adopt, ...refuse, ...remove, ...gone, ...disputed, ...postpone].filter(isKnown);
  const skipped = await skippedAmong(aws, settings.ignoreAccountIds, [...accountsIn(asked), ...unprovisioned]);
  return { skipped, closed: Object.keys(skipped).filter((id) => Organization.of(aws).inactiveState(id)) };
}

/** Finds out whether these exist already. Resolves to the accounts among theirs that hold the set with no assignment. */
async function readAdditions(add: Assignment[], set: Coordinator, listed: Listed, reader: Reader): Promise<string[]> {
  const accountIds = accountsIn(add.filter(isKnown));
  const sentIn = (id: string): Assignment[] | undefined => set.writes.assignedIn(id);
  // A set that this command made has only what the command has sent, and a role wherever that has failed.
  if (set.writes.isNew || accountIds.length === 0) return accountIds.filter((id) => sentIn(id)?.length === 0);

  const leftover = await reader.toPlan(async (aws) => {
    const unread = accountIds.filter((id) => !listed.in(id));
    const holders = unread.length > 1 ? await set.accounts(aws, "all") : undefined;
    const held = new Set(holders && !holders.mayBeIncomplete ? holders : unread);
    await listed.readSettled(
      aws,
      unread.filter((id) => held.has(id)),
    );
    // AWS accepts the request for an assignment that exists, so an answer without its list is asked for once more.
    await listed.read(
      aws.cached(false),
      [...listed.unclear].filter((id) => held.has(id)),
    );
    const empty = accountIds.filter((id) => listed.in(id)?.length === 0 && !sentIn(id)?.length);
    const earlier = new Set(empty.length > 0 ? await set.earlierHolders(aws) : []);
    return empty.filter((id) => earlier.has(id) || sentIn(id));
  });
  return leftover ?? [];
}

/** Looks again at the removals that rest on an earlier refresh, and at all of them before `maxRemovals` stops the run. */
async function readRemovals(
  { args }: Goal,
  state: State,
  { remove, disputed, postpone }: Difference,
  listed: Listed,
  reader: Reader,
): Promise<void> {
  const due = [...remove, ...disputed, ...postpone];
  if (due.length === 0) return;
  const owned = new OwnedAssignments(state);
  const asked = due.length > (args.maxRemovals ?? Infinity) ? due : due.filter((each) => !owned.exists(each));
  const unread = accountsIn(asked).filter((id) => !listed.in(id));
  await reader.toPlan((aws) => listed.read(aws, unread));
}

function hasJustAssigned(aws: Aws, { assignedAt = -Infinity }: State): boolean {
  return aws.deadline.clock.now() - assignedAt < LAG.newAssignment;
}

/** The caller's account, if one of the removals is there and the caller has the set's role. */
async function signedInThrough(aws: Aws, set: Coordinator, removals: Assignment[]): Promise<string | undefined> {
  const { account } = aws.connection.session;
  return removals.some(({ accountId }) => accountId === account) && (await set.isCallers(aws)) ? account : undefined;
}

/** Lists the accounts that may lose their role. Resolves to what other resources declare there. */
async function readRoles(
  setArn: string,
  atRisk: string[],
  { add }: Difference,
  listed: Listed,
  reader: Reader,
  others: Declared,
): Promise<Assignment[]> {
  if (atRisk.length === 0) return [];
  const [theirs, own] = [assignmentsOfOthers(others, setArn), new Set(accountsIn(add))];
  const mayBeKept = (id: string): boolean =>
    theirs.has(id) || others.others(scopes.assignments(setArn), UNRESOLVED).length > 0;
  const unread = (): string[] => atRisk.filter((id) => !listed.in(id) && !own.has(id));
  await reader.toPlan((aws) => listed.read(aws, unread().filter(mayBeKept)));
  // In the others no step depends on the answer, which only tells whether to warn.
  await reader.toCompare((aws) => listed.read(aws, unread()));
  return atRisk.flatMap((id) => theirs.get(id)?.map(({ assignment }) => assignment) ?? []);
}

/** By what the program declares, and by what AWS has of each kind that the program does not own outright. */
async function isAdminSet(aws: Aws, set: Coordinator, arn: string, others: Declared): Promise<boolean> {
  for (const kind of [managed, inline] as PolicyKind<unknown>[]) {
    const declared = others.others(scopes.policies(arn, kind));
    if (declared.some(({ value }) => value !== undefined && makesAdmin(kind, value))) return true;
    const live = set.arn && !declared.some(({ key }) => key === ALL) ? await set.policies(aws, kind) : [];
    if (live?.some((policy) => makesAdmin(kind, policy))) return true;
  }
  return false;
}

async function readReplaced(goal: Goal, reader: Reader): Promise<Seen["replaced"]> {
  const { args, state } = goal.predecessor!;
  const set = coordinatorOf(reader.aws, args.permissionSetArn);
  const [held, listed] = [new OwnedAssignments(state).all, new Listed(set)];
  const mayLag = hasJustAssigned(reader.aws, state);
  if (!mayLag && held.length > (goal.args.maxRemovals ?? Infinity))
    await reader.toPlan((aws) => listed.read(aws.cached(), accountsIn(held)).catch(absent));
  const lists = await reader.toExplain(async () => {
    await reader.toCompare((aws) => listed.read(aws, accountsIn(held)));
    return listed.lists;
  });
  return {
    lists,
    gone: held.filter((each) => !mayLag && listed.has(each) === false),
    labels: await labelsFor(reader.aws, goal.secret, args.permissionSetArn, held),
    signedInTo: await signedInThrough(reader.aws, set, held),
  };
}

function leftOpen({ args }: Goal, labels: Labels, { unclear, mayLackAccounts }: Listed): Note[] {
  if (mayLackAccounts)
    return [warning(`AWS's answer left out the accounts of ${labels.set}, so no other assignment was looked for.`)];
  if (!args.exclusive || unclear.size === 0) return [];
  const accounts = firstFew([...unclear].sort().map(labels.account));
  return [warning(`AWS's answer left out the assignments in ${accounts}, so any other there was not found.`)];
}
