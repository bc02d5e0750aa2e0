import { warning, type Notice } from "../../reconcile/plan";
import { ensure } from "../../reconcile/memo";
import { count, firstFew } from "../../reconcile/text";
import { toGrants, type Assignment } from "../model/assignment";
import type { Labels } from "./assignment-labels";

/* The words for who gains and who loses access. */

/** A principal's accounts are counted once there are more than a glance takes in. */
const FEW = 3;
/** Every loss is named. Past this many accounts, the rest of a gain is counted. */
const MOST_GAINS = 50;

/** A line for each principal. Those with the same long list of accounts share it. */
export function accessLines(labels: Labels, assignments: Assignment[], most = Infinity): string[] {
  const groups = new Map<string, { accountIds: string[]; principals: string[] }>();
  for (const { accountIds, ...principal } of toGrants(assignments)) {
    ensure(groups, accountIds.join(), () => ({ accountIds, principals: [] })).principals.push(
      labels.principal(principal),
    );
  }
  const blocks = [...groups.values()].map(({ accountIds, principals }) => {
    const accounts = firstFew(accountIds.map(labels.account), ", ", most);
    const total = count(accountIds.length, "account");
    const where = (at: number): string =>
      accountIds.length <= FEW ? accounts : at === 0 ? `${total}: ${accounts}` : `the same ${total}`;
    return principals.sort().map((principal, at) => `${principal} in ${where(at)}`);
  });
  return blocks.sort().flat();
}

/** Indented lines to follow a colon. `+` is a gain, `-` a loss, and `=` stays as it is. */
export function accessList(labels: Labels, sign: "+" | "-" | "=", assignments: Assignment[]): string {
  const lines = accessLines(labels, assignments, sign === "-" ? Infinity : MOST_GAINS);
  return lines.map((line) => `\n  ${sign} ${line}`).join("");
}

export function accessDiff(labels: Labels, add: Assignment[], remove: Assignment[]): Notice | undefined {
  const totals = Object.entries({ add, remove }).flatMap(([verb, { length }]) =>
    length ? `${count(length, "assignment")} to ${verb}` : [],
  );
  if (totals.length === 0) return undefined;
  const lists = accessList(labels, "+", add) + accessList(labels, "-", remove);
  return {
    kind: remove.length > 0 ? "warning" : "info",
    summary: `${totals.join(" and ")} for ${labels.set}:${lists}`,
  };
}

/** For a delete, of which the engine's preview showed nothing but the resource's name. */
export function deletionNotice(labels: Labels, remove: Assignment[]): Notice | undefined {
  const diff = accessDiff(labels, [], remove);
  return diff && warning(`${diff.summary}\nAn account that is left with no assignment loses the set's role.`);
}

export function outsideNotice(labels: Labels, accountIds: string[]): Notice | undefined {
  const accounts = firstFew(accountIds.map(labels.account));
  return accounts
    ? warning(`The organization has no account ${accounts}, so an assignment there will fail.`)
    : undefined;
}

/** Accounts that may lose the set's role. */
export interface RoleLosses {
  certain?: string[];
  /** Their assignments could not be read. */
  unchecked?: string[];
  /** Only an assignment of a resource that the engine has yet to reach can save it. */
  contingent?: string[];
}

export function roleNotices(labels: Labels, { certain = [], unchecked = [], contingent = [] }: RoleLosses): Notice[] {
  const harm = "A new role gets another ARN, so EKS access entries and KMS key policies that name this one break.";
  const notice = (accountIds: string[], sentence: (role: string) => string): Notice[] => {
    const role = `the role of ${labels.set} in ${accountIds.map(labels.account).join(", ")}`;
    return accountIds.length > 0 ? [warning(`${sentence(role)} ${harm}`)] : [];
  };
  return [
    ...notice(certain, (role) => `AWS will delete ${role}, where no assignment is left.`),
    ...notice(unchecked, (role) => `AWS will delete ${role}, unless another assignment is left there.`),
    ...notice(
      contingent,
      (role) =>
        `Another resource's new assignment is made first, to keep ${role}. ` +
        "If the engine reaches that resource too late, as with `dependsOn` or `--target`, AWS deletes the role.",
    ),
  ];
}
