import type { Aws } from "../../aws/client/aws";
import { perIdentity } from "../../aws/client/shared";
import { AwsError, isNotFound } from "../../aws/errors";
import { Failure, NotAttemptedError } from "../../reconcile/failure";
import { Memo } from "../../reconcile/memo";
import { HOUR, SECOND } from "../../reconcile/time/duration";
import { RequestFailedError, type RequestStatus } from "../api/request-failed-error";
import { describeProvisioning, listProvisionings } from "../api/requests";
import { instanceOf } from "../model/arns";

/*
 * It is not known whether an account whose provisioning failed always stays in the stale list, and neither a killed run
 * nor a failed delete leaves a note in state. So AWS's list of earlier requests is read too.
 */

/** The list does not say which set a request was for, so each takes a call. */
const MOST_TO_READ = 50;
/** Every command reads these failures, and then has to page through all successes to see whether they still stand. */
const LATEST_FAILURES = { count: 10, within: 72 * HOUR };

/** One command's reads of earlier requests, which all sets of an instance share. */
const requestsOf = perIdentity(() => new Memo());

type Ending = "FAILED" | "SUCCEEDED";

/** Whether a provisioning of the set has failed since `since`, or that cannot be ruled out. */
export async function mayHaveFailedSince(aws: Aws, setArn: string, since = 0): Promise<boolean> {
  return (await hasEndedSince(aws, setArn, "FAILED", since).catch(() => undefined)) ?? true;
}

/** Whether it is certain that the set has been provisioned since `since`, and without a failure. */
export async function wasProvisionedSince(aws: Aws, setArn: string, since: number): Promise<boolean> {
  if (await mayHaveFailedSince(aws, setArn, since)) return false;
  return !!(await hasEndedSince(aws, setArn, "SUCCEEDED", since).catch(() => undefined));
}

/** Stands for the account of a failure whose reason names none. */
export const ANY_ACCOUNT = "*";

/** The accounts in which it is certain that the set's last provisioning has failed, if that was lately, and after `since`. */
export async function accountsLeftFailed(aws: Aws, setArn: string, since: number): Promise<string[]> {
  const from = Math.max(since, aws.deadline.clock.now() - LATEST_FAILURES.within);
  const latest = (await endedSince(aws, setArn, "FAILED", from))?.slice(-LATEST_FAILURES.count) ?? [];
  const failedAt = new Map<string, number>();
  for (const status of await Promise.all(latest.map((each) => describe(aws, setArn, each)))) {
    if (status?.PermissionSetArn !== setArn) continue;
    const { kind, accountId = ANY_ACCOUNT } = new RequestFailedError(status, status.AccountId);
    if (kind !== "lost race") failedAt.set(accountId, timeOf(status));
  }
  const left: string[] = [];
  for (const [id, at] of failedAt) if ((await hasEndedSince(aws, setArn, "SUCCEEDED", at, id)) === false) left.push(id);
  return left;
}

/** `undefined` if that is not known. A request for another account than `accountId` does not count. */
async function hasEndedSince(
  aws: Aws,
  setArn: string,
  ending: Ending,
  since: number,
  accountId = ANY_ACCOUNT,
): Promise<boolean | undefined> {
  const recent = await endedSince(aws, setArn, ending, since);
  if (!recent || recent.length > MOST_TO_READ) return undefined;
  for (const request of recent) {
    const { PermissionSetArn, AccountId = accountId } = (await describe(aws, setArn, request)) ?? {};
    if (!PermissionSetArn) return undefined;
    if (PermissionSetArn === setArn && [AccountId, ANY_ACCOUNT].includes(accountId)) return true;
  }
  return false;
}

/** The requests of the set's instance, the oldest first; `undefined` if they are not known. */
async function endedSince(
  aws: Aws,
  setArn: string,
  ending: Ending,
  since: number,
): Promise<RequestStatus[] | undefined> {
  const instanceArn = instanceOf(setArn);
  const all = await readOnce(aws, `${instanceArn} ${ending}`, (brief) => listProvisionings(brief, instanceArn, ending));
  if (!all || all.mayBeIncomplete) return undefined;
  return all.filter((each) => timeOf(each) > since).sort((a, b) => timeOf(a) - timeOf(b));
}

function describe(aws: Aws, setArn: string, { RequestId = "" }: RequestStatus): Promise<RequestStatus | undefined> {
  return readOnce(aws, RequestId, (brief) => describeProvisioning(brief, instanceOf(setArn), RequestId));
}

/** `undefined` if it fails: the permission is optional, and AWS does not say how long it keeps a request. */
function readOnce<T>(aws: Aws, key: string, read: (aws: Aws) => Promise<T>): Promise<T | undefined> {
  return requestsOf(aws).get(key, () =>
    read(aws.withTimeout(30 * SECOND)).catch((error: unknown) => {
      if (error instanceof NotAttemptedError) throw error;
      if (!AwsError.is(error, "AccessDeniedException") && !isNotFound(error))
        aws.report.warn(`Earlier provisioning requests were not checked for failures. ${Failure.from(error).message}`);
      return undefined;
    }),
  );
}

function timeOf({ CreatedDate }: RequestStatus): number {
  return CreatedDate?.getTime() ?? Infinity;
}
