import { principalKey } from "../../identitystore/principals";
import { ensure } from "../../reconcile/memo";
import { count, firstFew } from "../../reconcile/text";
import { mayHaveFailedSince } from "../../ssoadmin/provisioning/failed-requests";
import { readAccess, type Access } from "../assignments";
import { chooseSets } from "../filters";
import { accountLabel, type Inventory, type PermissionSet } from "../inventory";
import { findStale } from "../stale";
import { isControlTowerAssignment, isControlTowerSet } from "./control-tower";
import { grantsOf, GrantWriter } from "./grants";
import { writeProgram, type DeclaredSet } from "./program";
import { readSetArguments } from "./set-arguments";
import { readUnits } from "./units";

interface Options {
  permissionSet?: string[];
  byOu?: boolean;
  includeControlTower?: boolean;
}

export async function importProgram(inventory: Inventory, options: Options): Promise<{ output: string[] }> {
  const setArns = await chooseSets(inventory, options.permissionSet);
  const sets = await inventory.sets(setArns);
  const foreign = options.includeControlTower ? [] : sets.filter(isControlTowerSet);
  // An exclusive resource would revoke whatever a shortcut had missed.
  const access = (await readAccess(inventory, { setArns, exhaustive: true })).filter(
    (each) => options.includeControlTower || !isControlTowerAssignment(each),
  );
  const writer = new GrantWriter(
    await inventory.accounts(),
    // Without a list, no name is known to stand for just one principal, so the program has their IDs.
    (await inventory.principals(...new Set(access.map(({ principal }) => principal.principalType)))) ?? [],
    options.byOu ? await readUnits(inventory) : undefined,
  );

  const all = await inventory.map("sets' policies", sets, async (set): Promise<DeclaredSet> => {
    const assignments = access.filter((each) => each.set === set);
    const own = foreign.includes(set) ? undefined : await readSetArguments(inventory, set);
    const grants = grantsOf(assignments.filter((each) => !obstacleTo(each))).map((grant) => writer.write(grant));
    const whyOpen = reasonToLeaveOpen(inventory, set, assignments);
    const open = `Assignments of ${set.name} are not \`exclusive\`, so one that is made by hand is not drift: ${whyOpen}`;
    return {
      set,
      args: own?.args,
      grants,
      isExclusive: !whyOpen,
      notes: [...(own?.omissions ?? []), ...omittedAssignments(set.name, assignments), ...(whyOpen ? [open] : [])],
    };
  });
  const declared = all.filter(({ args, grants }) => args || grants.length > 0);

  const declaredArns = declared.map(({ set }) => set.arn);
  const stale = await findStale(inventory, declaredArns);
  const notes = stale.map(
    ({ set, accounts }) =>
      `${set.name} is out of date in ${firstFew(accounts.map(accountLabel))}. ` +
      (foreign.includes(set) ? "`pulumi up` may provision it there." : "The first `pulumi up` provisions it there."),
  );
  const others = sets.filter((set) => !foreign.includes(set) && !stale.some((each) => each.set === set));
  const doubtful = await inventory.map("sets' histories", others, async ({ arn, name }) =>
    (await mayHaveFailedSince(inventory.aws, arn)) ? name : [],
  );
  if (doubtful.flat().length > 0) {
    notes.push(
      `The first \`pulumi up\` also provisions ${doubtful.flat().join(", ")}, since AWS's records do not rule out that a ` +
        "failed provisioning left an account behind.",
    );
  }
  if (foreign.length > 0) {
    notes.push(
      `AWS Control Tower owns ${foreign.map(({ name }) => name).join(", ")}. Those sets and the assignments that it ` +
        "makes are left out. `--include-control-tower` adopts them too.",
    );
  }

  for (const note of [...notes, ...declared.flatMap((each) => each.notes)]) inventory.terminal.warn(note);
  inventory.terminal.info(`The program declares ${count(sets.length - foreign.length, "permission set")}.`);
  return { output: [writeProgram(inventory.aws.connection.region, notes, declared)] };
}

/** Why the program may not own all the set's assignments. A closed account is no reason: `exclusive` leaves it alone. */
function reasonToLeaveOpen(inventory: Inventory, set: PermissionSet, assignments: Access[]): string | undefined {
  if (isControlTowerSet(set)) return "AWS Control Tower assigns this set too.";
  if (inventory.isInDoubt(set.arn)) return "an answer from AWS came without its list, so some may be missing here.";
  const wouldRevoke = assignments.some((each) => obstacleTo(each) && !each.account.inactiveState);
  return wouldRevoke ? "adding `exclusive: true` would revoke those that are left out." : undefined;
}

/** Why a program cannot declare the assignment. */
function obstacleTo({ account, principal }: Access): string | undefined {
  if (principal.name === undefined) return `of the deleted ${principalKey(principal).toLowerCase()}`;
  if (account.name === undefined) return `in ${account.id}, which is not in the organization`;
  return account.inactiveState && `in ${accountLabel(account)}, which is ${account.inactiveState}`;
}

function omittedAssignments(setName: string, assignments: Access[]): string[] {
  const byObstacle = new Map<string, Access[]>();
  for (const each of assignments) {
    const obstacle = obstacleTo(each);
    if (obstacle) ensure(byObstacle, obstacle, () => []).push(each);
  }
  return [...byObstacle].map(([why, { length }]) => `Left out of ${setName}: ${count(length, "assignment")} ${why}.`);
}
