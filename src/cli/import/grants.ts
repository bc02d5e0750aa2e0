import type { NamedPrincipal } from "../../identitystore/listings";
import { ensure } from "../../reconcile/memo";
import type { Access } from "../assignments";
import { compareAccounts, comparePrincipals, type Account } from "../inventory";
import { Commented } from "./source";
import { unitsWithin, type Unit } from "./units";

/** Principals that have a set in the same accounts. */
export interface Grant {
  principals: NamedPrincipal[];
  accounts: Account[];
}

/** The fewest grants in which each principal appears once. */
export function grantsOf(assignments: Access[]): Grant[] {
  const byPrincipal = new Map<NamedPrincipal, Account[]>();
  for (const { principal, account } of assignments) ensure(byPrincipal, principal, () => []).push(account);
  const grants = new Map<string, Grant>();
  for (const [principal, accounts] of [...byPrincipal].sort(([a], [b]) => comparePrincipals(a, b))) {
    const key = accounts.sort(compareAccounts).map(({ id }) => id);
    ensure(grants, key.join(), () => ({ principals: [], accounts })).principals.push(principal);
  }
  return [...grants.values()];
}

/** Writes a grant with names, and with an ID wherever a name would not lead back to the same thing. */
export class GrantWriter {
  private readonly isAccountName: (name: string) => boolean;
  private readonly isPrincipalName: Record<string, (name: string) => boolean>;

  /** With `root`, an OU stands for its accounts. */
  constructor(
    accounts: Account[],
    principals: NamedPrincipal[],
    private readonly root: Unit | undefined,
  ) {
    const ofType = (type: string): NamedPrincipal[] => principals.filter((each) => each.principalType === type);
    this.isAccountName = usableAmong(accounts);
    this.isPrincipalName = { GROUP: usableAmong(ofType("GROUP")), USER: usableAmong(ofType("USER")) };
  }

  write({ principals, accounts }: Grant): { principals: unknown[]; accountNames?: string[] } & Record<string, unknown> {
    const units = this.root ? unitsWithin(this.root, new Set(accounts.map(({ id }) => id))) : [];
    const covered = new Set(units.flatMap(({ accountIds }) => accountIds));
    const rest = accounts.filter(({ id }) => !covered.has(id));
    return {
      principals: principals.map(({ principalType: type, principalId: id, name = "" }) =>
        this.isPrincipalName[type]!(name) ? { type, name } : new Commented({ type, id }, name),
      ),
      organizationalUnitPaths: unlessEmpty(units.flatMap(({ path }) => path ?? []).sort()),
      organizationalUnitIds: unlessEmpty(units.flatMap(({ id, name, path }) => (path ? [] : new Commented(id, name)))),
      accountNames: unlessEmpty(rest.flatMap(({ name = "" }) => (this.isAccountName(name) ? name : []))),
      accountIds: unlessEmpty(
        rest.flatMap(({ id, name = "" }) => (this.isAccountName(name) ? [] : new Commented(id, name))),
      ),
    };
  }
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** Whether a name stands for just one of these, however a look-up treats case and surrounding spaces. */
function usableAmong(all: { name: string | undefined }[]): (name: string) => boolean {
  const fold = (name: string): string => name.trim().toLowerCase();
  const uses = new Map<string, number>();
  for (const { name = "" } of all) uses.set(fold(name), (uses.get(fold(name)) ?? 0) + 1);
  return (name) => name !== "" && name === name.trim() && uses.get(fold(name)) === 1;
}
