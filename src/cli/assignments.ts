import { AwsError } from "../aws/errors";
import type { NamedPrincipal } from "../identitystore/listings";
import { principalKey, type Principal } from "../identitystore/principals";
import { NotAttemptedError } from "../reconcile/failure";
import { count } from "../reconcile/text";
import { listAssignmentsIn } from "../ssoadmin/api/assignments";
import { listRolesOf, type Role } from "../ssoadmin/api/principal-assignments";
import { listAccounts } from "../ssoadmin/api/sets";
import type { Account, Inventory, PermissionSet } from "./inventory";

/*
 * AWS lists assignments in two ways.
 *
 * By role: a call for each set in each account. It shows everything, but 50 sets in 1,000 accounts take 43 minutes of
 * the quota.
 *
 * By principal: a call for each group and user, and for each 100 assignments. Only the management account may ask, and
 * a principal that was deleted cannot be asked about. A user's list includes what comes through groups, so it can be
 * long, and it only tells which roles to read.
 */

export interface Access {
  account: Account;
  set: PermissionSet;
  principal: NamedPrincipal;
}

export interface Scope {
  setArns: string[];
  accountIds?: string[];
  /** Nobody else's assignments are needed, though the result may have them. */
  principals?: NamedPrincipal[];
  /** Read by role whatever it costs. */
  exhaustive?: boolean;
}

/** Up to ten seconds of the quota, reading by role is worth its calls: it shows what deleted principals left behind. */
const FEW_ROLES = 200;
const FEW_ACCOUNTS = 5;

export async function readAccess(inventory: Inventory, scope: Scope): Promise<Access[]> {
  const roles = await rolesIn(inventory, scope);
  const mayAskPrincipals = inventory.instance.isOwnedByCaller && !scope.exhaustive;
  const isWorthIt = roles.length > FEW_ROLES || scope.principals !== undefined;
  return (mayAskPrincipals && isWorthIt && (await byPrincipal(inventory, roles, scope))) || byRole(inventory, roles);
}

/** The roles that can have assignments. For a few accounts, asking in each is cheaper than listing a set's accounts. */
async function rolesIn(inventory: Inventory, { setArns, accountIds }: Scope): Promise<Role[]> {
  const chosen = accountIds && new Set(accountIds);
  const roles = await inventory.map("lists of accounts", setArns, async (setArn) => {
    const ids = isFew(accountIds)
      ? accountIds
      : await inventory.list((aws) => listAccounts(aws, setArn, "all"), setArn);
    return [...new Set(ids)].filter((id) => chosen?.has(id) ?? true).map((accountId) => ({ setArn, accountId }));
  });
  return roles.flat();
}

function isFew(accountIds: string[] | undefined): accountIds is string[] {
  return accountIds !== undefined && accountIds.length <= FEW_ACCOUNTS;
}

async function byRole(inventory: Inventory, roles: Role[]): Promise<Access[]> {
  const found = await inventory.map("lists of assignments", roles, async (role) => {
    const { setArn, accountId } = role;
    const listed = await inventory.list((aws) => listAssignmentsIn(aws, setArn, accountId), setArn);
    const unique = new Map(listed.map((each) => [principalKey(each), each]));
    return Promise.all([...unique.values()].map((principal) => named(inventory, role, principal)));
  });
  return found.flat();
}

/** All assignments share the inventory's objects, which keeps millions of them small. */
async function named(inventory: Inventory, { setArn, accountId }: Role, principal: Principal): Promise<Access> {
  return {
    account: await inventory.account(accountId),
    set: await inventory.set(setArn),
    principal: await inventory.principal(principal),
  };
}

/** `undefined` if AWS does not allow it, or if it turns out to save too little. */
async function byPrincipal(inventory: Inventory, roles: Role[], scope: Scope): Promise<Access[] | undefined> {
  const { instance, terminal } = inventory;
  const principals = scope.principals ?? (await inventory.principals("GROUP", "USER"));
  let callsLeft = roles.length / 2;
  if (!principals || principals.length > callsLeft) return undefined;
  const spend = (): void => {
    if (--callsLeft < 0) throw new NotAttemptedError("The principals' own lists are too long.");
  };

  const wanted = new Set(roles.map(roleKey));
  const lists = await inventory
    .map("groups and users", principals, async (principal) => {
      const all = await inventory.list((aws) => listRolesOf(aws.beforeEachCall(spend), instance.arn, principal));
      return all.filter((role) => wanted.has(roleKey(role))).map((role) => ({ ...role, ...principal }));
    })
    .catch((error: unknown) => {
      if (!(error instanceof NotAttemptedError || AwsError.is(error, "AccessDeniedException"))) throw error;
      terminal.info(`Reading each set in each account, which takes ${count(roles.length, "call")}. ${error.message}`);
    });
  if (!lists) return undefined;

  const ofGroups = lists.flat().filter(({ principalType }) => principalType === "GROUP");
  const ofUsers = lists.flat().filter(({ principalType }) => principalType === "USER");
  const toRead = new Set(ofUsers.map(roleKey));
  if (!scope.principals) {
    // A role that no principal explains may have an assignment all the same.
    const explained = new Set(ofGroups.map(roleKey));
    if (!isFew(scope.accountIds)) for (const key of wanted) if (!explained.has(key)) toRead.add(key);
    terminal.info(
      "Asked each group and user, to save calls. Assignments of deleted ones, which let nobody in, may be missing: " +
        `\`access --exhaustive\` finds them, in ${count(roles.length, "call")}.`,
    );
  }
  const unsure = roles.filter((role) => toRead.has(roleKey(role)));
  const sure = new Map(
    ofGroups.filter((each) => !toRead.has(roleKey(each))).map((each) => [roleKey(each) + principalKey(each), each]),
  );
  const ofSure = await inventory.map("assignments", [...sure.values()], (each) => named(inventory, each, each));
  return [...ofSure, ...(await byRole(inventory, unsure))];
}

function roleKey({ setArn, accountId }: Role): string {
  return `${setArn} ${accountId}`;
}
