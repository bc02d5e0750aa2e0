import { accountsIn, AssignmentSet, principalKey, type Assignment } from "../../ssoadmin/model/assignment";
import type { Effect } from "../../ssoadmin/model/policy-comparison";
import { SECRET, type Policy, type SetChange } from "../../ssoadmin/review/change";
import { editWithoutSecrets, withoutSecrets, type Survey } from "../../ssoadmin/review/survey";

/** All that the run knows of one set. */
export interface Parts {
  planned: (SetChange & { urn: string; deletesFirst: boolean })[];
  deleted: (SetChange & { urn: string })[];
  surveys: Survey[];
}

/** What the whole run does to one set. */
export interface NetChange {
  name: string;
  fate: "created" | "kept" | "deleted";
  effects: Effect[];
  /** Those that it has afterwards, unless they could not be read. */
  policies?: Policy[];
  gained: Assignment[];
  lost: Assignment[];
  awaited: SetChange["awaited"];
  /** Who has it afterwards. Without `isComplete`, only those of this stack. */
  holders: Assignment[];
  isComplete: boolean;
  /** The accounts whose role goes. */
  rolesLost: string[];
  /** The account in which the caller is signed in through the set, and may lose it. */
  signsOutOf?: string;
  /** The number of accounts that are out of date, and that the run provisions. */
  healed: number;
  principal(assignment: Assignment): string;
  account(accountId: string): string;
}

export function netChange({ planned, deleted, surveys: read }: Parts): NetChange {
  const all = [...planned, ...deleted];
  const secret = new Set(all.flatMap((each) => each.secret));
  const surveys = read.map((each) => withoutSecrets(each, secret));
  const found = <K extends keyof Survey>(key: K): Survey[K] | undefined => surveys.find((each) => each[key])?.[key];
  // A set that another resource has taken over is not deleted, and neither is whatever another resource declares.
  const own = all.find((each) => each.own)?.own;
  const fate = own?.fate ?? "kept";
  const keptPolicies = planned.flatMap(({ keeps }) => keeps.policies);
  const kept = new AssignmentSet(planned.flatMap(({ keeps }) => keeps.assignments));
  const edits = [
    ...planned.flatMap((each) => each.edits),
    ...deleted.flatMap((each) => each.edits).filter(({ detaches }) => !keptPolicies.some(isSameAs(detaches))),
  ].map((edit) => editWithoutSecrets(edit, secret));

  const live = fate === "created" ? [] : found("assignments");
  const assigned = new AssignmentSet(planned.flatMap((each) => each.assigns));
  const removed = all.flatMap((each) => each.removes);
  const before = new AssignmentSet(live ?? [...kept.all.filter((each) => !assigned.has(each)), ...removed]);
  const lost = new AssignmentSet(removed.filter((each) => !kept.has(each) && before.has(each)));
  const gained = assigned.all.filter((each) => !before.has(each));
  const holders = [...before.all.filter((each) => !lost.has(each)), ...gained];

  // A replacement that deletes first takes its assignments away for a while.
  const isFirst = ({ urn }: { urn: string }): boolean => planned.some((each) => each.urn === urn && each.deletesFirst);
  const paused = new AssignmentSet(deleted.filter(isFirst).flatMap((each) => each.removes));
  const losing = accountsIn([...lost.all, ...paused.all]);
  const withRole = new Set(accountsIn(holders.filter((each) => !paused.has(each))));

  const policies = (fate === "created" ? [] : found("policies"))
    ?.filter((policy) => !edits.some(({ attaches, detaches }) => isSameAs(attaches ?? detaches)(policy)))
    .concat(edits.flatMap(({ attaches }) => attaches ?? []));
  const names = Object.assign({}, ...[...deleted, ...surveys, ...planned].map((each) => each.names)) as Survey["names"];
  const unmasked = (id: string): string => (id.startsWith(SECRET) ? SECRET : id);
  return {
    name: own?.name ?? found("name") ?? "[not known]",
    fate,
    effects: fate === "deleted" ? [] : edits.flatMap((each) => each.effects),
    policies,
    gained,
    lost: lost.all,
    awaited: planned.flatMap((each) => each.awaited),
    holders,
    isComplete: live !== undefined,
    rolesLost: losing.filter((id) => fate === "deleted" || !withRole.has(id)),
    signsOutOf: losing.find((id) => id === found("signedInTo")),
    healed: planned.some((each) => each.provisions) || edits.length > 0 ? (found("staleAccounts") ?? 0) : 0,
    principal: (each) =>
      names[principalKey(each)] ?? `${each.principalType.toLowerCase()} ${unmasked(each.principalId)}`,
    account: (id) => names[id] ?? unmasked(id),
  };
}

/** Two secret policies cannot be told apart, so they never count as the same. */
function isSameAs(policy: Policy | undefined): (other: Policy) => boolean {
  return ({ field, key }) => field === policy?.field && key === policy.key && key !== SECRET;
}
