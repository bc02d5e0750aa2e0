import type { Aws } from "../../aws/client/aws";
import { absent, AwsError } from "../../aws/errors";
import { accountLabel, accountLabels } from "../../organizations/labels";
import { skippedAmong } from "../../organizations/skipped-accounts";
import { firstFew } from "../../reconcile/text";
import { LAG } from "../../reconcile/time/lag";
import { POLICY_KINDS, type LivePolicies, type PolicyKind } from "../model/policy-kinds";
import { LIMITING_KINDS } from "../model/references";
import type { Coordinator } from "./coordinator";
import { accountsLeftFailed, ANY_ACCOUNT } from "./failed-requests";
import type { SeenAccounts } from "./plan";
import type { ProvisioningState } from "./state";

/** `undefined` if AWS says that the set is gone. Whether accounts are stale is a verdict, so it is always read. */
export async function observeAccounts(
  aws: Aws,
  set: Coordinator,
  { isCreate, ignoreAccountIds }: { isCreate: boolean; ignoreAccountIds: string[] },
  { owed, blockedBy, deliveredAt, progress: { attempt, hasEdited } = {} }: ProvisioningState,
): Promise<SeenAccounts | undefined> {
  const { facts } = set;
  if (attempt?.failure) return { limits: await readLimits(aws, set), set: set.facts };
  // A provisioning is due anyway.
  if (hasEdited && owed) return { set: facts };
  // Accounts that a later edit has made stale are the business of the resource that made it. Whether a new set has
  // accounts after all is found out by the provisioning that its create goes on to ask for.
  if ((attempt && facts.edits !== attempt.edits) || (isCreate && facts.isUnassigned)) return { set: facts, stale: [] };
  if (isCreate && !attempt && set.writes.isEdited) return { set: facts };

  const listed = await readStale(aws, set, ignoreAccountIds, deliveredAt);
  if (!listed) return undefined;
  const { stale, skipped } = listed;
  const isNews = stale.length > 0 && !attempt && !set.writes.isEdited;
  const [staleNames, limits, label] = await Promise.all([
    isNews ? listAccountsByName(aws, stale) : undefined,
    blockedBy && readLimits(aws, set),
    isNews ? set.quotedName(aws) : facts.label,
  ]);
  return {
    set: { ...facts, label },
    stale,
    skipped: Object.entries(skipped).map(([id, reason]) => ({ account: accountLabel(aws, id), reason })),
    staleNames,
    mayHaveFailed: set.queue.hasFailed,
    isUnlisted: listed.isUnlisted,
    mayBeIncomplete: listed.mayBeIncomplete,
    limits,
  };
}

interface Stale extends Pick<SeenAccounts, "isUnlisted" | "mayBeIncomplete"> {
  stale: string[];
  /** The closed and ignored ones, each with its reason. */
  skipped: Record<string, string>;
}

/** The accounts that are out of date; `undefined` if the set is gone. All were current at `deliveredAt`. */
export async function readStale(
  aws: Aws,
  set: Coordinator,
  ignoreAccountIds: string[],
  deliveredAt = 0,
): Promise<Stale | undefined> {
  // This command has provisioned the set, or is about to.
  const isOvertaken = set.writes.isNew || set.writes.isEdited || set.queue.hasSucceeded;
  const [listed, failed] = await Promise.all([
    set.accounts(aws, "stale").catch(absent),
    isOvertaken ? [] : accountsLeftFailed(aws, set.arn, deliveredAt),
  ]);
  if (!listed) return undefined;
  const missed = failed.filter((id) => !listed.includes(id));
  // A failure that names no account may have been in any, unless AWS lists one that is not left out.
  const leftOut = await skippedAmong(aws, ignoreAccountIds, listed);
  const mayBeAny = missed.includes(ANY_ACCOUNT) && listed.every((id) => leftOut[id]);
  const holders = missed.length > 0 ? await set.accounts(aws, "all") : [];
  const all = [...new Set([...listed, ...holders.filter((id) => mayBeAny || missed.includes(id))])].sort();
  const skipped = await skippedAmong(aws, ignoreAccountIds, all);
  const stale = all.filter((id) => !skipped[id]);
  set.sawStale(stale);
  return { stale, skipped, isUnlisted: missed.length > 0, mayBeIncomplete: listed.mayBeIncomplete };
}

/**
 * `undefined` if they cannot all be read. Nothing is detached then, and a failure stands. Take the set's `facts` after
 * this, so that they count an edit that has cleared the way meanwhile.
 */
export async function readLimits(aws: Aws, set: Coordinator): Promise<LivePolicies | undefined> {
  const limits = await readPolicies(aws, set, LIMITING_KINDS).catch(() => undefined);
  await set.writes.afterEdits(aws);
  return limits;
}

/**
 * All that provisioning the set would push, whatever the budget says, since a stop depends on it. A kind that the caller
 * may not read is left out.
 */
export async function readCarried(aws: Aws, set: Coordinator): Promise<LivePolicies> {
  const unlessDenied = (error: unknown): undefined => {
    if (!AwsError.is(error, "AccessDeniedException")) throw error;
    aws.report.warn(`Permission set ${set.facts.label} was not fully checked for changes by hand. ${error.message}`);
    return undefined;
  };
  async function read(kind: PolicyKind<unknown>): Promise<LivePolicies | undefined> {
    const live = await readPolicies(aws, set, [kind]);
    return live?.[kind.field]?.mayBeIncomplete ? readAgain(aws, set, kind) : live;
  }
  const kinds = await Promise.all(POLICY_KINDS.map((kind) => read(kind).catch(unlessDenied)));
  return Object.assign({}, ...kinds) as LivePolicies;
}

/** After an answer that left out the list or the policy, and so may hide one. */
export async function readAgain(
  aws: Aws,
  set: Coordinator,
  kind: PolicyKind<unknown>,
): Promise<LivePolicies | undefined> {
  await aws.deadline.pause(LAG.rechecks[0]);
  return readPolicies(aws.cached(false), set, [kind]);
}

/** `undefined` if the set is gone. */
export async function readPolicies(
  aws: Aws,
  set: Coordinator,
  kinds: readonly PolicyKind<unknown>[],
): Promise<LivePolicies | undefined> {
  const lists = await Promise.all(kinds.map((kind) => set.policies(aws, kind)));
  return lists.includes(undefined) ? undefined : Object.fromEntries(kinds.map(({ field }, at) => [field, lists[at]]));
}

export async function listAccountsByName(aws: Aws, accountIds: string[]): Promise<string> {
  return firstFew(accountIds.map(await accountLabels(aws, accountIds)), ", ", 50);
}
