import type { Aws } from "../../aws/client/aws";
import { perIdentity } from "../../aws/client/shared";
import { absent, AwsError } from "../../aws/errors";
import { Memo } from "../../reconcile/memo";
import { SECOND } from "../../reconcile/time/duration";
import { RequestFailedError, type RequestStatus } from "../api/request-failed-error";
import { describeProvisioning, listProvisionings } from "../api/requests";
import { instanceOf } from "../model/arns";

/*
 * It is not known whether an account whose provisioning failed always stays in the stale list, and neither a killed run
 * nor a failed delete leaves a note in state. So AWS's list of earlier requests is read too.
 */

/** The list does not say which set a request was for, so each takes a call. Every command reads the latest failures. */
const MOST_TO_READ = 50;
const LATEST_FAILURES = 10;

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

/** The accounts in which it is certain that the set's last provisioning has failed, if that was after `since`. */
export async function accountsLeftFailed(aws: Aws, setArn: string, since: number): Promise<string[]> {
  const latest = (await endedSince(aws, setArn, "FAILED", since))?.slice(-LATEST_FAILURES) ?? [];
  const failedAt = new Map<string, number>();
  for (const status of await Promise.all(latest.map((each) => describe(aws, setArn, each)))) {
    if (status?.PermissionSetArn !== setArn) continue;
    failedAt.set(new RequestFailedError(status, status.AccountId).accountId ?? ANY_ACCOUNT, timeOf(status));
  }
  const left: string[] = [];
  for (const [id, at] of failedAt) if ((await hasEndedSince(aws, setArn, "SUCCEEDED", at, id)) === false) left.push(id);
  return left;
}

/** `undefined` if that is not known. A request for another account than `accountId` does not count. */
async function hasEndedSince(
  client: Aws,
  setArn: string,
  ending: Ending,
  since: number,
  accountId = ANY_ACCOUNT,
): Promise<boolean | undefined> {
  const aws = client.withTimeout(30 * SECOND);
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
  const all = await requestsOf(aws).get(`${instanceArn} ${ending}`, () =>
    listProvisionings(aws, instanceArn, ending).catch(unanswered),
  );
  if (!all || all.mayBeIncomplete) return undefined;
  return all.filter((each) => timeOf(each) > since).sort((a, b) => timeOf(a) - timeOf(b));
}

function describe(aws: Aws, setArn: string, { RequestId = "" }: RequestStatus): Promise<RequestStatus | undefined> {
  const read = (): Promise<RequestStatus | undefined> =>
    describeProvisioning(aws, instanceOf(setArn), RequestId).catch(unanswered);
  return requestsOf(aws).get(RequestId, read);
}

/** The permission is optional, and AWS does not say how long it keeps a request. */
function unanswered(error: unknown): undefined {
  if (!AwsError.is(error, "AccessDeniedException")) absent(error);
}

function timeOf({ CreatedDate }: RequestStatus): number {
  return CreatedDate?.getTime() ?? Infinity;
}
