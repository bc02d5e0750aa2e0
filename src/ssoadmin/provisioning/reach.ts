import type { Aws } from "../../aws/client/aws";
import { SECOND } from "../../reconcile/time/duration";
import { count, firstFew } from "../../reconcile/text";
import { principalLabels } from "../principal-labels";
import { instanceOf } from "../model/arns";
import { toGrants } from "../model/assignment";
import type { Coordinator } from "./coordinator";

/** Each takes a call. */
const MOST_ACCOUNTS_TO_READ = 20;

/** Whom a change to the set's policies reaches, as a sentence. Never fails. */
export async function describeReach(client: Aws, set: Coordinator): Promise<string> {
  const aws = client.withTimeout(10 * SECOND);
  const accountIds = await set.accounts(aws, "all").catch(() => undefined);
  if (!accountIds) return "Whom that reaches could not be read.";
  if (accountIds.length === 0) return "No account has the set yet.";

  const reach = `That reaches ${count(accountIds.length, "account")}`;
  const holders = await holdersIn(aws, set, accountIds);
  return holders
    ? `${reach}, and in ${holders.where} ${holders.who}.`
    : `${reach}, whose assignments could not be read.`;
}

/** Who has the set in those accounts, and which of them were read; `undefined` if that cannot be read. */
export async function holdersIn(
  aws: Aws,
  set: Coordinator,
  accountIds: string[],
): Promise<{ who: string; where: string } | undefined> {
  const assignments = await set.assignments(aws, accountIds.slice(0, MOST_ACCOUNTS_TO_READ)).catch(() => undefined);
  if (!assignments) return undefined;
  const principals = toGrants(assignments);
  const labelOf = await principalLabels(aws, instanceOf(set.arn), principals);
  const who = firstFew(principals.map(labelOf), ", ", 20) || "nobody";
  const where = accountIds.length > MOST_ACCOUNTS_TO_READ ? `the first ${MOST_ACCOUNTS_TO_READ} of them` : "them";
  return { who, where };
}
