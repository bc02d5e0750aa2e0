import { perAccount } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { absent } from "../../aws/errors";
import type { AwsEnv } from "../../aws/resource";
import { Failure } from "../../reconcile/failure";
import { policyApi } from "../api/policies";
import { customer, inline, managed, type PolicyKind } from "../model/policy-kinds";
import { PermissionSetCoordinator } from "../provisioning/coordinator";

const liftedLimitsOf = perAccount(() => new Set<string>());

const LIMITS_LAST: PolicyKind<unknown>[] = [managed, inline, customer];

/** The ARNs of the sets from which this command has detached a policy that may have limited access. */
export function setsWithLiftedLimit(aws: Aws): Set<string> {
  return liftedLimitsOf(aws);
}

/**
 * For a set whose delete has failed. Its attachments went first, and if one was a limit, whoever still has the set
 * would be left with more access than before. So what it allows goes too. Resolves to the failure to report.
 */
export async function revokeIfWidened(env: AwsEnv, setArn: string, failure: Failure): Promise<Failure> {
  if (!setsWithLiftedLimit(env.aws).has(setArn)) return failure;
  const outcome = await detachAll(env, PermissionSetCoordinator.of(env.aws, setArn)).then(
    (hasDetached) => hasDetached && "so its other policies were detached too, and it now allows nothing.",
    (error: unknown) => `and its other policies could not be revoked. ${Failure.from(error).message}`,
  );
  if (!outcome) return failure;
  const message = `${failure.message}\nThis run has detached a policy that may have limited the set, ${outcome}`;
  return new Failure(message, { hint: failure.hint, cause: failure });
}

async function detachAll(env: AwsEnv, set: PermissionSetCoordinator): Promise<boolean> {
  const { aws } = env;
  const accountIds = await set.accounts(aws, "all");
  if (accountIds.length === 0 && !accountIds.mayBeIncomplete) return false;
  const before = set.now();
  for (const kind of LIMITS_LAST) {
    for (const policy of (await set.policies(aws, kind)) ?? [])
      await set.edit(() => policyApi(kind).remove(aws, set.arn, kind.keyOf(policy)).catch(absent));
  }
  if (!set.editedSince(before)) return false;
  const [failure] = (await set.provision(env, "new change", false)).failures;
  if (failure) throw failure;
  return true;
}
