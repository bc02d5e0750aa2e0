import { absent } from "../aws/errors";
import { count, printable } from "../reconcile/text";
import type { RequestStatus } from "../ssoadmin/api/request-failed-error";
import { describeProvisioning, listProvisionings } from "../ssoadmin/api/requests";
import { listAccounts } from "../ssoadmin/api/sets";
import { ACCOUNT_COLUMNS, SET_COLUMNS } from "./columns";
import { render, type Column, type Format } from "./formats";
import { accountLabel, compare, compareAccounts, type Account, type Inventory, type PermissionSet } from "./inventory";

export interface StaleSet {
  set: PermissionSet;
  accounts: Account[];
}

interface Row {
  set: PermissionSet;
  account: Account;
  failure: RequestStatus | undefined;
}

const COLUMNS: Column<Row>[] = [
  ...SET_COLUMNS,
  ...ACCOUNT_COLUMNS,
  { key: "lastFailureReason", value: ({ failure }) => failure?.FailureReason },
  { key: "lastFailureDate", value: ({ failure }) => failure?.CreatedDate?.toISOString() },
  { key: "lastFailureRequestId", value: ({ failure }) => failure?.RequestId },
];

export async function stale(
  inventory: Inventory,
  { format }: { format: Format },
): Promise<{ output: string[]; exitCode: number }> {
  const arns = await inventory.setArns();
  const found = await findStale(inventory, arns);
  const failures = await lastFailures(inventory, new Set(found.map(({ set }) => set.arn)));
  const rows = found.flatMap(({ set, accounts }) =>
    accounts.map((account) => ({ set, account, failure: failures.get(set.arn) })),
  );
  inventory.terminal.info(`Out of date: ${found.length} of ${count(arns.length, "permission set")}.`);

  // A reason is too long for a column, and is the same for all of a set's accounts.
  const reasons = format === "table" ? found.map(({ set }) => `\n${explain(set, failures.get(set.arn))}\n`) : [];
  return { output: [...render(format, COLUMNS, rows), ...reasons], exitCode: found.length > 0 ? 2 : 0 };
}

/** Like the resources, it leaves out an account that is not active: nothing can bring that up to date. */
export async function findStale(inventory: Inventory, setArns: string[]): Promise<StaleSet[]> {
  const found = await inventory.map("lists of stale accounts", setArns, async (arn) => {
    const ids = await inventory.list((aws) => listAccounts(aws, arn, "stale"));
    if (ids.length === 0) return [];
    const set = await inventory.set(arn);
    const all = await Promise.all(ids.map((id) => inventory.account(id)));
    for (const account of all.filter(({ inactiveState }) => inactiveState)) {
      const state = account.inactiveState;
      inventory.terminal.warn(
        `${set.name} is out of date in ${accountLabel(account)}, which is ${state} and left out.`,
      );
    }
    const accounts = all.filter(({ inactiveState }) => !inactiveState).sort(compareAccounts);
    return accounts.length > 0 ? [{ set, accounts }] : [];
  });
  return found.flat().sort((a, b) => compare(a.set.name, b.set.name));
}

/** AWS's list does not say which set a failure was for, so they are read from the newest until each set has one. */
async function lastFailures(inventory: Inventory, setArns: Set<string>): Promise<Map<string, RequestStatus>> {
  const failures = new Map<string, RequestStatus>();
  if (setArns.size === 0) return failures;
  const { instance, terminal } = inventory;
  const all = await listProvisionings(inventory.aws, instance.arn, "FAILED");
  const newestFirst = all.toSorted((a, b) => (b.CreatedDate?.getTime() ?? 0) - (a.CreatedDate?.getTime() ?? 0));
  for (const [index, { RequestId = "" }] of newestFirst.entries()) {
    terminal.status(`read ${index} of at most ${count(all.length, "failed request")}`);
    const status = await describeProvisioning(inventory.aws, instance.arn, RequestId).catch(absent);
    const arn = status?.PermissionSetArn;
    if (arn && setArns.has(arn) && !failures.has(arn)) failures.set(arn, status);
    if (failures.size === setArns.size) break;
  }
  return failures;
}

function explain({ name }: PermissionSet, failure: RequestStatus | undefined): string {
  if (!failure) return `${name}: AWS lists no failure. The set may have been changed and never provisioned.`;
  const { CreatedDate, RequestId, FailureReason = "AWS gave no reason." } = failure;
  return `${name}: last recorded failure, which may since have been fixed, at ${CreatedDate?.toISOString()} (request ${RequestId})\n  ${printable(FailureReason)}`;
}
