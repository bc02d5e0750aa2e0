import { makesAdmin } from "../ssoadmin/model/policy-effects";
import { customer, inline, managed, type PolicyKind } from "../ssoadmin/model/policy-kinds";
import type { Inventory } from "./inventory";

const READABLE: PolicyKind<unknown>[] = [managed, inline];

/** Those of the sets that make an administrator, whatever boundary or `Deny` may limit them. */
export async function adminSets(inventory: Inventory, setArns: string[]): Promise<string[]> {
  const sets = await inventory.map("sets' policies", await inventory.sets(setArns), async (set) => {
    for (const kind of READABLE) {
      const policies = await inventory.policies(kind, set.arn);
      if (policies.some((policy) => makesAdmin(kind, policy))) return { ...set, isAdmin: true, unread: [] };
    }
    return { ...set, isAdmin: false, unread: await inventory.policies(customer, set.arn) };
  });
  // What such a policy says is kept in each account's IAM, and can differ from one to the next.
  for (const { name, unread } of sets.filter(({ unread }) => unread.length > 0)) {
    const names = unread.map(customer.keyOf).join(", ");
    inventory.terminal.warn(
      `${name} is not listed, but could make an administrator: its customer managed policies were not read (${names}).`,
    );
  }
  return sets.flatMap(({ arn, isAdmin }) => (isAdmin ? arn : []));
}
