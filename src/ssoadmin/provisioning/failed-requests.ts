import { perIdentity } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { SECOND } from "../../reconcile/time/duration";
import { Memo } from "../../reconcile/memo";
import { describeProvisioning, listProvisionings } from "../api/requests";
import { instanceOf } from "../model/arns";

const MOST_TO_READ = 50;

/** One command's reads of earlier requests, which all sets of an instance share. */
const requestsOf = perIdentity(() => new Memo());

/**
 * Whether a provisioning of the set has failed since `since`, or that cannot be ruled out. It is not known whether an
 * account whose provisioning failed always stays in the stale list, and a failed delete can leave no note in state.
 */
export async function mayHaveFailedSince(aws: Aws, setArn: string, since = 0): Promise<boolean> {
  return (await hasEndedSince(aws, setArn, "FAILED", since)) ?? true;
}

/** Whether it is certain that the set has been provisioned since `since`, and without a failure. */
export async function wasProvisionedSince(aws: Aws, setArn: string, since: number): Promise<boolean> {
  return !(await mayHaveFailedSince(aws, setArn, since)) && !!(await hasEndedSince(aws, setArn, "SUCCEEDED", since));
}

/** `undefined` if that is not known. */
async function hasEndedSince(
  client: Aws,
  setArn: string,
  ending: "FAILED" | "SUCCEEDED",
  since: number,
): Promise<boolean | undefined> {
  const aws = client.withTimeout(30 * SECOND);
  const [reads, instanceArn] = [requestsOf(aws), instanceOf(setArn)];
  try {
    const all = await reads.get(`${instanceArn} ${ending}`, () => listProvisionings(aws, instanceArn, ending));
    const recent = all.filter(({ CreatedDate }) => (CreatedDate?.getTime() ?? Infinity) > since);
    if (all.mayBeIncomplete || recent.length > MOST_TO_READ) return undefined;
    for (const { RequestId = "" } of recent) {
      const status = await reads.get(RequestId, () => describeProvisioning(aws, instanceArn, RequestId));
      if (status?.PermissionSetArn === setArn) return true;
      if (!status?.PermissionSetArn) return undefined;
    }
    return false;
  } catch {
    return undefined;
  }
}
