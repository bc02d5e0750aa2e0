import type { Aws } from "../aws/client/aws";
import { Organization } from "./organization";

/* Work in an account is skipped if the stack ignores it, or if AWS Organizations confirms that it is not active. */

/** Why the account is skipped, by what the run knows so far. */
export function skipReason(aws: Aws, ignored: readonly string[], accountId: string): string | undefined {
  if (ignored.includes(accountId)) return "it is in `aws-converge:ignoreAccountIds`";
  const state = Organization.of(aws).inactiveState(accountId);
  return state && `AWS Organizations lists it as ${state}`;
}

/** Asks Organizations about the accounts. Resolves to the reason for each that is skipped, by its ID. */
export async function skippedAmong(
  aws: Aws,
  ignored: readonly string[],
  accountIds: readonly string[],
): Promise<Record<string, string>> {
  await Organization.of(aws).describe(
    aws,
    accountIds.filter((id) => !ignored.includes(id)),
  );
  return Object.fromEntries(accountIds.map((id) => [id, skipReason(aws, ignored, id)]).filter(([, reason]) => reason));
}
