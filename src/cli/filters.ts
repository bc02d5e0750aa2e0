import { closest } from "fastest-levenshtein";
import type { NamedPrincipal } from "../identitystore/listings";
import { Organization } from "../organizations/organization";
import { NotFoundError } from "../reconcile/failure";
import { PATTERN } from "../ssoadmin/model/arns";
import type { Inventory } from "./inventory";

/* A filter's value that matches nothing is an error: an empty report would say that nobody has access. */

export interface Tag {
  key: string;
  value: string;
}

export interface AccountFilters {
  account?: string[];
  ou?: string[];
  tag?: Tag[];
}

/** What an item goes by, its usual name first. `*` matches only names, or `a*` would pick one ID in sixteen. */
interface Known {
  names: (string | undefined)[];
  ids: string[];
}

export async function chooseSets(inventory: Inventory, values: string[] | undefined): Promise<string[]> {
  if (!values) return inventory.setArns();
  const all = await inventory.sets();
  const sets = choose("permission set", values, all, ({ name, id, arn }) => ({ names: [name], ids: [id, arn] }));
  return sets.map(({ arn }) => arn);
}

/** `undefined` stands for all. Unlike in a grant, OUs and tags also match the management account and closed ones. */
export async function chooseAccounts(
  inventory: Inventory,
  { account, ou, tag }: AccountFilters,
): Promise<string[] | undefined> {
  if (!account && !ou && !tag) return undefined;
  const all = await inventory.accounts();
  // The console shows an ID in groups of four.
  const plain = account?.map((value) => value.replace(/^(\d{4})-(\d{4})-(\d{4})$/, "$1$2$3"));
  const named = plain ? choose("account", plain, all, ({ name, id }) => ({ names: [name], ids: [id] })) : all;
  const inUnits = ou && new Set(await accountsUnder(inventory, ou));
  const ids = named.map(({ id }) => id).filter((id) => inUnits?.has(id) ?? true);
  return tag ? tagged(inventory, tag, ids) : ids;
}

async function accountsUnder(inventory: Inventory, values: string[]): Promise<string[]> {
  const organization = Organization.of(inventory.aws);
  const units = [{ id: await organization.root(inventory.aws), path: "" }];
  for (const { id, path } of units) {
    const inner = await organization.unitsIn(inventory.aws, id);
    units.push(...inner.map((unit) => ({ id: unit.id, path: `${path}/${unit.name}` })));
  }
  const chosen = choose("OU", values, units, ({ id, path }) => ({
    names: path ? [path.slice(1), path, `Root${path}`] : ["/", "Root"],
    ids: [id],
  }));
  return (await inventory.map("OUs", chosen, ({ id }) => organization.accountsUnder(inventory.aws, id))).flat();
}

/** Those that have, for each key, one of its values. It takes a call for each: Organizations cannot search by tag. */
async function tagged(inventory: Inventory, wanted: Tag[], accountIds: string[]): Promise<string[]> {
  const organization = Organization.of(inventory.aws);
  const matches = await inventory.map("accounts' tags", accountIds, async (id) => {
    const tags = await organization.tagsOf(inventory.aws, id);
    return wanted.filter(({ key, value }) => tags[key] === value);
  });
  const idle = wanted.find((tag) => !matches.some((found) => found.includes(tag)));
  if (idle) {
    throw new NotFoundError(`None of the accounts has the tag "${idle.key}=${idle.value}".`, {
      hint: "Case counts in a tag's key and in its value.",
    });
  }
  return accountIds.filter((_, at) => wanted.every(({ key }) => matches[at]!.some((found) => found.key === key)));
}

/** `assigned` are read only if the directory has no list, or lacks an ID: assignments outlive their principal. */
export async function choosePrincipals(
  inventory: Inventory,
  values: string[],
  assigned: () => Promise<NamedPrincipal[]>,
): Promise<NamedPrincipal[]> {
  const listed = await inventory.principals("GROUP", "USER");
  const knownAs = ({ name, principalId, emails = [] }: NamedPrincipal): Known => ({
    names: [name, ...emails],
    ids: [principalId],
  });
  if (!listed) return choose("directly assigned group or user", values, [...new Set(await assigned())], knownAs);
  const isUnlistedId = (value: string): boolean =>
    new RegExp(`^${PATTERN.principalId}$`).test(value) &&
    !listed.some((each) => fold(each.principalId) === fold(value));
  const deleted = values.some(isUnlistedId) ? (await assigned()).filter(({ name }) => name === undefined) : [];
  return choose("group or user", values, [...listed, ...deleted], knownAs);
}

/** All that go by one of the values. */
function choose<T>(noun: string, values: string[], items: T[], knownAs: (item: T) => Known): T[] {
  const chosen = values.flatMap((value) => {
    for (const matches of readingsOf(value)) {
      const found = items.filter((item) => matches(knownAs(item)));
      if (found.length > 0) return found;
    }
    const names = items.flatMap((item) => knownAs(item).names[0] || []);
    throw new NotFoundError(`No ${noun} has the name or ID "${value}".`, {
      hint: names.length > 0 ? `The nearest name is "${closest(value, names)}".` : undefined,
    });
  });
  return [...new Set(chosen)];
}

/** The ways in which a value can match, best first. Case counts only if a name matches exactly. */
function readingsOf(value: string): ((known: Known) => boolean)[] {
  if (value.includes("*")) {
    const parts = fold(value).split(/\*+/);
    const pattern = new RegExp(`^${parts.map((part) => part.replace(/\W/g, "\\$&")).join("[^]*")}$`);
    return [({ names }) => names.some((name) => name && pattern.test(fold(name)))];
  }
  return [
    ({ names, ids }) => [...names, ...ids].includes(value),
    ({ names, ids }) => [...names, ...ids].some((each) => each && fold(each) === fold(value)),
  ];
}

function fold(text: string): string {
  return text.trim().normalize().toLowerCase();
}
