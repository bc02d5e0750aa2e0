import { checkDrift } from "../../aws/client/reader";
import type { AwsOperation } from "../../aws/resource";
import { claimKeys } from "../model/claims";
import { POLICY_KINDS } from "../model/policy-kinds";
import type { PermissionSetCoordinator } from "./coordinator";

/** Names the set's policies that no resource is known to declare as they stand. A provisioning carries them too. */
export async function undeclaredPolicies(
  { aws, claims }: AwsOperation,
  set: PermissionSetCoordinator,
): Promise<string[]> {
  const lists = await checkDrift(aws, (client) =>
    Promise.all(POLICY_KINDS.map((kind) => set.policies(client, kind, false))),
  );
  return POLICY_KINDS.flatMap((kind, index) =>
    (lists?.[index] ?? []).flatMap((policy) => {
      const key = kind.keyOf(policy);
      const declared = claims.on(claimKeys.policy(set.arn, kind, key));
      if (declared.some(({ value }) => kind.same(value, policy))) return [];
      // Only this package's resources make claims.
      const doubt = declared.length > 0 ? "as AWS has it now" : "(unless an @pulumi/aws resource declares it)";
      return `${kind.describe(key)} ${doubt}`;
    }),
  );
}
