import { perAccount } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { AwsError } from "../../aws/errors";
import { Failure } from "../../reconcile/failure";
import { Memo } from "../../reconcile/memo";
import { RequestFailedError } from "../api/request-failed-error";
import type { PermissionSetCoordinator } from "../provisioning/coordinator";

/*
 * An assignment that fails may leave the set's role in the account, without its policies. AWS does not document whether
 * the next assignment there completes that role, or whether the account is listed as stale. So it is provisioned.
 */

/** By set, the accounts that held it before the command's first assignment. */
const earlierHoldersOf = perAccount(() => new Memo());

/** Whether the account holds the set without any assignment. Ask before assigning. */
export async function hasLeftoverRole(aws: Aws, set: PermissionSetCoordinator, accountId: string): Promise<boolean> {
  if (set.assignedIn) return false;
  const holders = await earlierHoldersOf(aws).get(
    set.arn,
    async () => new Set(await set.accounts(aws, "all", false).catch(() => [])),
  );
  return holders.has(accountId) && set.foundUnassigned.has(accountId);
}

/** For once the account has its assignment. A caller that may only assign gets a warning. */
export async function completeRole(aws: Aws, set: PermissionSetCoordinator, accountId: string): Promise<void> {
  try {
    const failure = RequestFailedError.of(await set.request(aws, accountId), accountId);
    if (failure) throw failure;
  } catch (error) {
    const failure = Object.assign(Failure.from(error), { mayHaveLanded: true });
    if (!AwsError.is(error, "AccessDeniedException")) throw failure;
    aws.report.warn(
      `The role in ${accountId} is older than its assignment, and could not be provisioned: ${failure.message}`,
    );
  }
}
