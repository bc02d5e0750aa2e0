import type { Aws } from "../../aws/client/aws";
import { accountLabels } from "../../organizations/labels";
import { printable } from "../../reconcile/text";
import { instanceOf, setLabel } from "../model/arns";
import { accountsIn, type Assignment, type Principal } from "../model/assignment";
import { principalLabels } from "../principal-labels";
import { coordinatorOf } from "../provisioning/coordinator";
import { EXCLUSIONS, INCLUSIONS } from "./args";
import type { Labels } from "./types";

/** The arguments that say who gets access, and where. A name would give away an ID that is secret, and the reverse. */
const WHO = ["grants", "principals", "principalId"];
const WHERE = ["grants", "targetId", ...INCLUSIONS, ...EXCLUSIONS];

export const hidesPrincipals = (secret: ReadonlySet<string>): boolean => WHO.some((name) => secret.has(name));
export const hidesAccounts = (secret: ReadonlySet<string>): boolean => WHERE.some((name) => secret.has(name));

/** Stands for a principal's or an account's ID in a preview that does not know it yet. */
export const NOT_KNOWN = "[not known yet]";

export function isKnown({ principalId, accountId }: Assignment): boolean {
  return principalId !== NOT_KNOWN && accountId !== NOT_KNOWN;
}

/** Looks up the names for these assignments. `setArn` is missing where a preview does not know it yet. Never fails. */
export async function labelsFor(
  aws: Aws,
  secret: ReadonlySet<string>,
  setArn: string | undefined,
  assignments: readonly Assignment[],
  newSet?: string,
): Promise<Labels> {
  const hasName = setArn && assignments.length > 0 && !secret.has("permissionSetArn");
  const accountIds = accountsIn(assignments).filter((id) => id !== NOT_KNOWN);
  const [name, principal, account] = await Promise.all([
    hasName && coordinatorOf(aws, setArn).quotedName(aws),
    hidesPrincipals(secret)
      ? ({ principalType }: Principal) => `${principalType.toLowerCase()} [secret]`
      : principalLabels(aws, setArn && instanceOf(setArn), assignments),
    hidesAccounts(secret) ? () => "[secret]" : accountLabels(aws, accountIds),
  ]);
  const set = name
    ? `permission set ${name}`
    : setArn
      ? setLabel({ permissionSetArn: setArn })
      : `the new permission set${newSet ? ` "${printable(newSet)}"` : ""}`;
  return { set, principal, account };
}
