import type { Aws } from "../aws/client/aws";
import { perIdentity } from "../aws/client/shared";
import { ensure } from "../reconcile/memo";
import { printable } from "../reconcile/text";
import { Organization } from "./organization";

/** Every plan of a run repeats them. */
const labelsOf = perIdentity(() => new Map<string, string>());

/** Names accounts for a message: `payments-prod (111122223333)`, or the bare ID if the name cannot be had. Never fails. */
export async function accountLabels(aws: Aws, accountIds: readonly string[]): Promise<(id: string) => string> {
  await Organization.of(aws).describe(aws, accountIds);
  return (id) => accountLabel(aws, id);
}

/** The same, by what the run knows so far. */
export function accountLabel(aws: Aws, accountId: string): string {
  const name = Organization.of(aws).nameOf(accountId);
  return name ? ensure(labelsOf(aws), accountId, () => `${printable(name)} (${accountId})`) : accountId;
}
