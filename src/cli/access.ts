import { listMembers, type NamedPrincipal } from "../identitystore/listings";
import { principalKey } from "../identitystore/principals";
import { count } from "../reconcile/text";
import { readAccess, type Access, type Scope } from "./assignments";
import { ACCOUNT_COLUMNS, SET_COLUMNS } from "./columns";
import { chooseAccounts, choosePrincipals, chooseSets } from "./filters";
import { render, type Column, type Format } from "./formats";
import { compare, compareAccounts, comparePrincipals, type Inventory } from "./inventory";

interface Options {
  account?: string[];
  principal?: string[];
  permissionSet?: string[];
  users?: boolean;
  exhaustive?: boolean;
  format: Format;
}

interface Row extends Access {
  /** The group through which a user has the access. */
  via?: NamedPrincipal;
}

const COLUMNS: Column<Row>[] = [
  ...ACCOUNT_COLUMNS,
  { key: "accountState", value: ({ account: { name, inactiveState } }) => name && (inactiveState ?? "ACTIVE") },
  ...SET_COLUMNS,
  { key: "principalType", title: "TYPE", value: ({ principal }) => principal.principalType },
  {
    key: "principalName",
    title: "PRINCIPAL",
    value: ({ principal }) => principal.name,
    cell: ({ principal }) => principal.name ?? "(deleted)",
  },
  { key: "principalId", title: "PRINCIPAL ID", value: ({ principal }) => principal.principalId },
];

const VIA_COLUMNS: Column<Row>[] = [
  { key: "viaGroupName", title: "VIA GROUP", value: ({ via }) => via?.name },
  { key: "viaGroupId", value: ({ via }) => via?.principalId },
];

export async function access(inventory: Inventory, options: Options): Promise<{ output: string }> {
  const scope: Scope = {
    setArns: await chooseSets(inventory, options.permissionSet),
    accountIds: options.account && (await chooseAccounts(inventory, options.account)).map(({ id }) => id),
    exhaustive: options.exhaustive,
  };
  let everything: Access[] | undefined;
  const chosen =
    options.principal &&
    (await choosePrincipals(inventory, options.principal, async () => {
      everything = await readAccess(inventory, { ...scope, exhaustive: true });
      return everything.map(({ principal }) => principal);
    }));

  const hasUser = chosen?.some(({ principalType }) => principalType === "USER");
  const groups = hasUser && options.users ? await inventory.principals("GROUP") : [];
  const principals = chosen && [...new Set([...chosen, ...groups])];
  const assigned = everything ?? (await readAccess(inventory, { ...scope, principals }));
  const needed = assigned.filter(isAbout(principals));
  const rows = (options.users ? await withMembers(inventory, needed) : needed).filter(isAbout(chosen)).sort(inOrder);

  if (hasUser && !options.users) {
    inventory.terminal.warn("This leaves out what a user has through groups. Add --users to see that too.");
  }
  inventory.terminal.info(`Found ${count(rows.length, "row")}.`);
  return { output: render(options.format, options.users ? [...COLUMNS, ...VIA_COLUMNS] : COLUMNS, rows) };
}

/** A group without members keeps its own row, since whoever joins it gets in. */
async function withMembers(inventory: Inventory, assigned: Access[]): Promise<Row[]> {
  const groups = [...new Set(assigned.map(({ principal }) => principal))].filter(
    ({ principalType, name }) => principalType === "GROUP" && name !== undefined,
  );
  const members = new Map(
    await inventory.map("lists of members", groups, async (group) => {
      const listed = await listMembers(inventory.aws, inventory.instance.identityStoreId, group.principalId);
      return [group, await Promise.all((listed ?? []).map((user) => inventory.principal(user)))] as const;
    }),
  );
  return assigned.flatMap((row) => {
    const users = members.get(row.principal) ?? [];
    return users.length > 0 ? users.map((principal) => ({ ...row, principal, via: row.principal })) : row;
  });
}

function isAbout(principals: NamedPrincipal[] | undefined): (row: Row) => boolean {
  const keys = principals && new Set(principals.map(principalKey));
  return ({ principal, via = principal }) => !keys || keys.has(principalKey(principal)) || keys.has(principalKey(via));
}

function inOrder(a: Row, b: Row): number {
  return (
    compareAccounts(a.account, b.account) ||
    compare(a.set.name, b.set.name) ||
    comparePrincipals(a.principal, b.principal) ||
    compare(a.via?.name ?? "", b.via?.name ?? "")
  );
}
