import { createHash } from "node:crypto";
import type { Aws } from "../../../aws/client/aws";
import { principalKey } from "../../model/assignment";
import { sameMembers, type Args } from "../args";
import { asksOrganization } from "./changes";
import { resolveGrants } from "./grants";
import type { Selecting } from "./principals";

/** How many there are, and a digest of which, grant by grant: `12 (5f1c9e2a77b04d13)`. */
type Summary = Record<"accounts" | "principals", { text: string; isFinal: boolean }>;

/** What the names and selectors stand for. A part is not final if the run itself may still make something of it. */
export async function summarize(aws: Aws, goal: Selecting, last: Partial<Args>): Promise<Summary> {
  const { grants, unknown, people } = await resolveGrants(aws, goal, {});
  const isOpen = (pattern: RegExp): boolean => unknown.some((path) => pattern.test(path) || /^grants[^.]*$/.test(path));
  // A name that the last run had too is of someone who has left.
  const mayAppear = people.missing.size > 0 && !sameMembers(principalsOf(goal.args), principalsOf(last));
  const hasNames = grants.some(({ text }) => text.principals?.some(({ name }) => name));
  return {
    accounts: {
      text: grants.some(asksOrganization) ? digest(grants.map(({ accountIds }) => [...accountIds])) : "by ID",
      isFinal: !isOpen(/^(grants\[\d+\]\.)?(exclude|match)/) && !grants.some(({ hasMoreAccounts }) => hasMoreAccounts),
    },
    principals: {
      text: hasNames ? digest(grants.map(({ principals }) => principals.map(principalKey).sort())) : "by ID",
      isFinal: !isOpen(/principals/) && !mayAppear && !people.hasStandIn,
    },
  };
}

function principalsOf({ principals = [], grants = [] }: Partial<Args>): unknown[] {
  return [principals, ...grants.map((grant) => grant.principals ?? [])].flat();
}

function digest(lists: string[][]): string {
  const hash = createHash("sha256").update(JSON.stringify(lists)).digest("hex");
  return `${new Set(lists.flat()).size} (${hash.slice(0, 16)})`;
}
