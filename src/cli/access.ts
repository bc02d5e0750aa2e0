import type { NamedPrincipal } from "../identitystore/listings";
import { principalKey } from "../identitystore/principals";
import { ensure } from "../reconcile/memo";
import { count } from "../reconcile/text";
import { adminSets } from "./admins";
import { readAccess, type Access, type Scope } from "./assignments";
import { ACCOUNT_COLUMNS, SET_COLUMNS } from "./columns";
import { chooseAccounts, choosePrincipals, chooseSets, type AccountFilters } from "./filters";
import { render, type Column, type Format } from "./formats";
import {
  compare,
  compareAccounts,
  comparePrincipals,
  type Account,
  type Inventory,
  type PermissionSet,
} from "./inventory";

interface Options extends AccountFilters {
  principal?: string[];
  permissionSet?: string[];
  admin?: boolean;
  users?: boolean;
  exhaustive?: boolean;
  format: Format;
}

interface Holder {
  principal: NamedPrincipal;
  /** The group through which a user has the access. */
  via?: NamedPrincipal;
}

type Row = Access & Holder;

const COLUMNS: Column<Row>[] = [
  ...ACCOUNT_COLUMNS,
  { key: "accountState", value: ({ account: { name, inactiveState } }) => name && (inactiveState ?? "ACTIVE") },
  ...SET_COLUMNS,
  { key: "principalType", title: "TYPE", value: ({ principal }) => principal.principalType },
  {
    key: "principalName",
    title: "PRINCIPAL",
    value: ({ principal }) => principal.name || undefined,
    cell: ({ principal: { name = "(deleted)", status } }) => (status === "DISABLED" ? `${name} (disabled)` : name),
  },
  { key: "principalId", title: "PRINCIPAL ID", value: ({ principal }) => principal.principalId },
];

const VIA_COLUMNS: Column<Row>[] = [
  { key: "viaGroupName", title: "VIA GROUP", value: ({ via }) => via?.name },
  { key: "viaGroupId", value: ({ via }) => via?.principalId },
];

const STATUS_COLUMN: Column<Row> = { key: "principalStatus", value: ({ principal }) => principal.status };

export async function access(inventory: Inventory, options: Options): Promise<{ output: Iterable<string> }> {
  const setArns = await chooseSets(inventory, options.permissionSet);
  const scope: Scope = {
    setArns: options.admin ? await adminSets(inventory, setArns) : setArns,
    accountIds: await chooseAccounts(inventory, options),
    exhaustive: options.exhaustive,
  };
  const groups = options.users ? await inventory.principals("GROUP") : [];
  if (!groups) {
    inventory.terminal.warn(
      "AWS does not list the members of an Active Directory's groups, so what a user has through groups is missing.",
    );
  }
  let everything: Access[] | undefined;
  const chosen =
    options.principal &&
    (await choosePrincipals(inventory, options.principal, async () => {
      everything = await readAccess(inventory, { ...scope, exhaustive: true });
      return everything.map(({ principal }) => principal);
    }));

  const hasUser = chosen?.some(({ principalType }) => principalType === "USER");
  const principals = chosen && [...new Set([...chosen, ...(hasUser ? (groups ?? []) : [])])];
  const assigned = everything ?? (await readAccess(inventory, { ...scope, principals }));
  const isNeeded = isAmong(principals);
  const needed = assigned.filter(({ principal }) => isNeeded(principal));
  const holders = await readHolders(inventory, needed, !!options.users && !!groups, isAmong(chosen));

  if (hasUser && !options.users) {
    inventory.terminal.warn("This leaves out what a user has through groups. Add --users to see that too.");
  }
  const total = needed.reduce((sum, { principal }) => sum + holders.get(principal)!.length, 0);
  inventory.terminal.info(`Found ${count(total, "row")}.`);
  const columns = [...COLUMNS, ...(options.users ? VIA_COLUMNS : []), STATUS_COLUMN];
  return { output: render(options.format, columns, { [Symbol.iterator]: () => rowsOf(needed, holders) }) };
}

/** Who stands for each assigned principal, in order. A group without members stays, since whoever joins it gets in. */
async function readHolders(
  inventory: Inventory,
  assigned: Access[],
  withMembers: boolean,
  isChosen: (principal: NamedPrincipal) => boolean,
): Promise<Map<NamedPrincipal, Holder[]>> {
  const principals = [...new Set(assigned.map(({ principal }) => principal))];
  const entries = await inventory.map("principals", principals, async (own) => {
    const members = withMembers ? await inventory.members(own) : [];
    const holders: Holder[] =
      members.length > 0 ? members.map((principal) => ({ principal, via: own })) : [{ principal: own }];
    return [own, holders.filter(({ principal }) => isChosen(own) || isChosen(principal)).sort(compareHolders)] as const;
  });
  return new Map(entries);
}

/** Members times accounts can be millions, so the rows of one role are made at a time. */
function* rowsOf(assigned: Access[], holders: Map<NamedPrincipal, Holder[]>): Generator<Row> {
  const byAccount = new Map<Account, Map<PermissionSet, NamedPrincipal[]>>();
  for (const { account, set, principal } of assigned) {
    const bySet = ensure(byAccount, account, () => new Map<PermissionSet, NamedPrincipal[]>());
    ensure(bySet, set, () => []).push(principal);
  }
  for (const [account, bySet] of [...byAccount].sort(([a], [b]) => compareAccounts(a, b))) {
    for (const [set, principals] of [...bySet].sort(([a], [b]) => compare(a.name, b.name))) {
      const inRole = principals.flatMap((each) => holders.get(each)!).sort(compareHolders);
      for (const { principal, via } of inRole) yield { account, set, principal, via };
    }
  }
}

function isAmong(principals: NamedPrincipal[] | undefined): (principal: NamedPrincipal) => boolean {
  const keys = principals && new Set(principals.map(principalKey));
  return (principal) => !keys || keys.has(principalKey(principal));
}

function compareHolders(a: Holder, b: Holder): number {
  return comparePrincipals(a.principal, b.principal) || compare(a.via?.name ?? "", b.via?.name ?? "");
}
