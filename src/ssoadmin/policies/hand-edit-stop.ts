import type { Declared } from "../../reconcile/declarations";
import type { Blocked, Wait } from "../../reconcile/plan";
import { LAG } from "../../reconcile/time/lag";
import { theSet } from "../model/declarations";
import type { LivePolicies } from "../model/policy-kinds";
import { recordOf } from "../model/policy-record";
import type { SetFacts } from "../model/set";
import { logicalName, targeting } from "../model/targeting";
import { handEdits, type HandEdit } from "./hand-edits";

/**
 * Stands in place of the step that would spread changes by hand. If each is another resource's to undo or to explain,
 * this waits for that, except in the set itself, on which those resources depend.
 */
export function stopOver(
  found: HandEdit[],
  setArn: string,
  label: string,
  others: Declared,
  hints: string[] = [],
): Blocked | Wait | undefined {
  const edits = found.filter(({ standing }) => standing !== "pending");
  if (edits.length === 0) return undefined;
  const owners = edits.every((edit) => edit.owners[0]) ? edits.flatMap((edit) => edit.owners.map(({ by }) => by)) : [];
  const certain = edits.filter(({ standing }) => standing === "certain");
  const [summary, wayOn] = certain[0] ? wordsForCertain(certain, owners, label) : wordsForDoubt(edits, owners, label);
  const hint = [
    `${wayOn} To keep it, change the program to match, or add a \`Provisioning\`, which pushes the set as it stands.`,
    ...(recordOf(setArn, others)?.isTargeted ? ["If that is the stack's own work, run without `--target`."] : []),
    ...hints,
  ].join("\n");
  if (owners.length === 0 || others.owner(theSet(setArn)) === "me")
    return { kind: "blocked", summary, hint, last: true };
  const limit = { key: "hand edits", ms: LAG.engine, reason: summary };
  return { kind: "wait", summary: "waiting for another resource to undo a change by hand", limit, hint, last: true };
}

/** For a resource that only assigns. A new role is a copy of the set as it stands, so that would spread them too. */
export function stopOverNewRoles(
  setArn: string,
  { set, carried = {} }: { set: SetFacts; carried?: LivePolicies },
  others: Declared,
): Blocked | Wait | undefined {
  return stopOver(handEdits({ setArn, parts: [] }, carried, others), setArn, set.label, others);
}

type Words = [summary: string, wayOn: string];

const whatItDid = (edits: HandEdit[]): string => [...new Set(edits.map(({ says }) => says))].join(", and ");

function wordsForCertain(edits: HandEdit[], owners: string[], label: string): Words {
  return [
    `Permission set ${label} was changed outside the stack and not provisioned since: it ${whatItDid(edits)}. ` +
      "Going on would copy that to its accounts.",
    edits.every(({ isOwned }) => isOwned)
      ? `To undo it, run \`${`pulumi up --refresh ${targeting(owners)}`.trim()}\`.`
      : "To undo it, change the set back in AWS, then run `pulumi up` again.",
  ];
}

function wordsForDoubt(edits: HandEdit[], owners: string[], label: string): Words {
  const names = [...new Set(owners.map((by) => `"${logicalName(by)}"`))].join(" or ");
  return [
    `Permission set ${label} ${whatItDid(edits)}, and was not provisioned since. Only ${names} can tell whether that ` +
      "was done outside the stack, and going on would copy it to the accounts.",
    `Run \`pulumi up --refresh ${targeting(owners)}\` first.`,
  ];
}
