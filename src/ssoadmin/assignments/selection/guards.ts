import type { Blocked } from "../../../reconcile/plan";
import { count } from "../../../reconcile/text";
import { accountsIn, AssignmentSet, type Assignment } from "../../model/assignment";
import { accessList, counted } from "../notes";
import type { Goal, Labels, Targets } from "../types";

/**
 * What `vetChanges` has held back. An update fails once its other steps are done, and a replacement before it begins.
 * `revoked` is what the plan removes, and `maxRemovals` would count.
 */
export function guardSelection(
  { predecessor }: Goal,
  { stranded = [], withheld }: Targets,
  labels: Labels,
  revoked: Assignment[],
): Blocked[] {
  const stops = [stranded.length > 0 && lostName(labels, stranded), withheld && massLoss(labels, withheld, revoked)];
  const when = predecessor ? { failsPreview: true } : { last: true };
  return stops.flatMap((stop) => (stop ? { kind: "blocked", ...stop, ...when } : []));
}

type Words = Pick<Blocked, "summary" | "hint">;

function lostName(labels: Labels, stranded: Assignment[]): Words {
  return {
    summary:
      `The program asks for ${counted(labels, stranded)} by a name that the principal no longer has. Its access stays ` +
      `as it was, without:${accessList(labels, "+", stranded)}`,
    hint: "Correct the name in the program, or give the `id`.",
  };
}

function massLoss(labels: Labels, withheld: NonNullable<Targets["withheld"]>, revoked: Assignment[]): Words {
  const losses = withheld.losses.all;
  const needed = new AssignmentSet([...losses, ...revoked]).all.length;
  return {
    summary:
      `A change in the organization takes away ${accountsIn(losses).length} of the ${count(withheld.total, "open account")} ` +
      `of ${labels.set}, so the run stops short of revoking:${accessList(labels, "-", losses)}`,
    hint: `If this is meant, set \`maxRemovals: ${needed}\` for this run. If not, restore the accounts' OUs or tags.`,
  };
}
