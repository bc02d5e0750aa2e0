import { perIdentity } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { SECOND } from "../../reconcile/time/duration";
import { Memo } from "../../reconcile/memo";
import { describeProvisioning, listFailedProvisionings } from "../api/requests";
import { instanceOf } from "../model/arns";

const MOST_FAILURES_TO_READ = 50;

/** One command's reads of the failed requests, which all sets of an instance share. */
const failedRequestsOf = perIdentity(() => new Memo());

/**
 * Whether a provisioning of the set has failed since `since`, or that cannot be ruled out. It is not known whether an
 * account whose provisioning failed always stays in the stale list, and a failed delete can leave no note in state.
 */
export async function mayHaveFailedSince(client: Aws, setArn: string, since = 0): Promise<boolean> {
  const aws = client.withTimeout(30 * SECOND);
  const [reads, instanceArn] = [failedRequestsOf(aws), instanceOf(setArn)];
  try {
    const all = await reads.get(instanceArn, () => listFailedProvisionings(aws, instanceArn));
    const recent = all.filter(({ CreatedDate }) => (CreatedDate?.getTime() ?? Infinity) > since);
    if (all.mayBeIncomplete || recent.length > MOST_FAILURES_TO_READ) return true;
    for (const { RequestId = "" } of recent) {
      const status = await reads.get(RequestId, () => describeProvisioning(aws, instanceArn, RequestId));
      if ((status?.PermissionSetArn ?? setArn) === setArn) return true;
    }
    return false;
  } catch {
    return true;
  }
}
