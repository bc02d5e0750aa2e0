import type { Aws } from "../../aws/client/aws";
import { AwsError } from "../../aws/errors";
import { SECOND } from "../../reconcile/time/duration";
import { instanceOf } from "../model/arns";
import { listInstances } from "./instances";
import { listAccounts } from "./sets";

/**
 * For `.catch` on a write to a set. AWS denies a delegated administrator every write to a set that is in the management
 * account or would be, and its answer does not say why. If that is the cause, this corrects the hint.
 */
export async function explainDenial(client: Aws, setArn: string, error: unknown, targetId?: string): Promise<never> {
  const caller = client.connection.session.account;
  if (!AwsError.is(error, "AccessDeniedException") || error.reason || !caller) throw error;
  const aws = client.withTimeout(10 * SECOND);
  const instances = await listInstances(aws).catch(() => []);
  const management = instances.find((each) => each.InstanceArn === instanceOf(setArn))?.OwnerAccountId;
  if (!management || management === caller) throw error;

  const rule = `Account ${caller} is a delegated administrator, and no IAM policy can let it`;
  if (targetId === management) {
    error.hint =
      `${rule} change access to the management account ${management}. ` +
      "Manage that access from the management account, with a permission set that is used only there.";
  } else if ((await listAccounts(aws, setArn, "all").catch((): string[] => [])).includes(management)) {
    error.hint =
      `${rule} change or assign a permission set that is provisioned in the management account ${management}. ` +
      "Run this from the management account, or give that account a set of its own and remove this one from it.";
  }
  throw error;
}
