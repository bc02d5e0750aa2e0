import { ensure } from "../../reconcile/memo";
import { count } from "../../reconcile/text";
import { accountsIn, toGrants, type Assignment } from "../../ssoadmin/model/assignment";
import type { Effect } from "../../ssoadmin/model/policy-comparison";
import type { Policy } from "../../ssoadmin/review/change";
import { listed, prose, type Finding, type Section } from "./markdown";
import type { NetChange } from "./net-change";

/* Puts the changes of all sets into sentences. What several sets share is said once. */

/** Whether a change gives someone administrator rights. */
type Admin = Finding["admin"];

/** A finding before it is merged with those that differ only in their sets. */
interface Draft extends Omit<Finding, "summary"> {
  /** Drafts with the same key are merged. */
  key: string;
  word(merged: Draft): string;
}

export function findingsOf(sets: NetChange[]): Finding[] {
  const groups = new Map<string, Draft[]>();
  for (const set of sets.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))) {
    for (const draft of [gains, policyChanges, deletions, ownAccess, losses, healing].flatMap((of) => of(set)))
      ensure(groups, `${draft.section} ${draft.admin} ${draft.key}`, () => []).push(draft);
  }
  return [...groups.values()].map((drafts) => {
    const union = (name: "permissionSets" | "principals" | "accounts"): string[] => [
      ...new Set(drafts.flatMap((each) => each[name])),
    ];
    const lists = {
      permissionSets: union("permissionSets"),
      principals: union("principals"),
      accounts: union("accounts"),
    };
    const merged = { ...drafts[0]!, ...lists };
    const { key, word, ...finding } = merged;
    return { ...finding, summary: word(merged) };
  });
}

function gains(set: NetChange): Draft[] {
  const admin = adminOf(set.policies);
  const section = admin === "yes" ? "danger" : "gain";
  const what = admin === "yes" ? "**administrator rights** through " : "";
  const contents = set.fate === "created" ? set.effects.map(({ says }) => prose(says)).join("; ") : "";
  const remark = contents ? ` It is new, and ${contents}.` : admin === "maybe" ? ` ${unread(set.policies)}` : "";
  const awaited = set.awaited.map(({ who, accountIds }) => ({ who: `${who} (not there yet)`, accountIds }));
  return byAccounts(set, [...grantsOf(set, set.gained), ...awaited]).map((whom) => ({
    ...whom,
    section,
    gain: true,
    admin,
    key: `gain ${whom.principals} ${whom.accounts} ${remark}`,
    word: (all) => `${subject(all.principals, "gain")} ${what}${setsOf(all)} in ${places(all)}.${remark}`,
  }));
}

function losses(set: NetChange): Draft[] {
  return byAccounts(set, grantsOf(set, set.lost)).map((whom) => ({
    ...whom,
    section: "loss",
    gain: false,
    admin: "no",
    key: `loss ${whom.principals} ${whom.accounts}`,
    word: (all) => `${subject(all.principals, "lose")} ${setsOf(all)} in ${places(all)}.`,
  }));
}

/** A new set's policies are told with its first assignments. */
function policyChanges(set: NetChange): Draft[] {
  const { holders, isComplete, awaited, fate } = set;
  if (fate === "created" && holders.length + awaited.length > 0) return [];
  const isUnused = isComplete && holders.length + awaited.length === 0;
  const groups = new Map<string, { section: Section; admin: Admin; gain: boolean; effects: Set<string> }>();
  for (const effect of set.effects) {
    const gain = effect.direction !== "narrower" && !isUnused;
    const admin = gain ? adminBy(effect, set.policies) : "no";
    const section = isUnused ? "other" : sectionOf(effect);
    ensure(groups, `${section} ${admin}`, () => ({ section, admin, gain, effects: new Set() })).effects.add(
      effect.says,
    );
  }
  return [...groups.values()].map(({ effects, ...grade }) => {
    const lead = grade.admin === "yes" ? "**Administrator rights** through" : "In";
    const does = (all: Draft): string =>
      `${all.permissionSets.length === 1 ? "it" : "each"} ${[...effects].map(prose).join("; ")}`;
    const outside = isComplete ? "" : ", and anyone who has it outside this stack";
    const reach = (all: Draft): string =>
      isUnused
        ? "Nobody has it."
        : all.principals.length > 0
          ? `That reaches ${listed(all.principals)} in ${places(all)}${outside}.`
          : "Whom that reaches is not known.";
    return {
      ...grade,
      permissionSets: [set.name],
      principals: [...grantsOf(set, holders), ...awaited].map(({ who }) => who),
      accounts: labelled(set, [...accountsIn(holders), ...awaited.flatMap((each) => each.accountIds)]),
      key: `policies ${[...effects]} ${isComplete}`,
      word: (all) => `${lead} ${setsOf(all)}: ${does(all)}. ${reach(all)}`,
    };
  });
}

function deletions(set: NetChange): Draft[] {
  const { name, fate, rolesLost, isComplete } = set;
  if (fate !== "deleted" && rolesLost.length === 0) return [];
  const accounts = labelled(set, rolesLost);
  const doubt = isComplete || fate === "deleted" ? "" : ", unless someone has it there outside this stack";
  const word = (all: Draft): string => {
    if (accounts.length === 0) return `Pulumi deletes ${setsOf(all)}.`;
    const role =
      fate === "deleted"
        ? `Pulumi deletes ${setsOf(all)}, and with it **the role**`
        : `**AWS deletes the role** of ${setsOf(all)}`;
    return `${role} in ${places(all)}${doubt}. EKS access entries and KMS key policies that name it break.`;
  };
  const section = accounts.length === 0 && isComplete ? "other" : "danger";
  const key = `delete ${fate} ${accounts} ${doubt}`;
  return [{ section, gain: false, admin: "no", permissionSets: [name], principals: [], accounts, key, word }];
}

function ownAccess(set: NetChange): Draft[] {
  if (!set.signsOutOf) return [];
  const whom = { permissionSets: [set.name], principals: [], accounts: labelled(set, [set.signsOutOf]) };
  const word = (all: Draft): string =>
    `**The run may end its own sign-in**, which is through ${setsOf(all)} in ${places(all)}. Deploy with another role.`;
  return [{ ...whom, section: "danger", gain: false, admin: "no", key: "own access", word }];
}

/** What the stale accounts have now cannot be read, so neither can what they gain. */
function healing({ name, healed, policies }: NetChange): Draft[] {
  if (healed === 0) return [];
  const accounts = count(healed, "out-of-date account");
  const section = adminOf(policies) === "yes" ? "danger" : "unknown";
  const word = (all: Draft): string =>
    section === "danger"
      ? `The run provisions ${accounts} of ${setsOf(all)}, which may bring **administrator rights** there.`
      : `What changes in ${accounts} of ${setsOf(all)}, which the run provisions.`;
  const admin = adminOf(policies) === "no" ? "no" : "maybe";
  const key = `heal ${healed}`;
  return [{ section, gain: true, admin, permissionSets: [name], principals: [], accounts: [], key, word }];
}

function adminOf(policies: Policy[] | undefined): Admin {
  if (policies?.some(({ isAdmin }) => isAdmin)) return "yes";
  const isOpen = ({ field, isAdmin }: Policy): boolean => isAdmin === undefined && field !== "permissionsBoundary";
  return !policies || policies.some(isOpen) ? "maybe" : "no";
}

/** Lifting a limit from an administrator gives rights that were held back. */
function adminBy({ danger, direction }: Effect, policies: Policy[] | undefined): Admin {
  if (danger === "admin") return "yes";
  const admin = danger === "limit" || direction === "cannot tell" ? adminOf(policies) : "no";
  return admin === "yes" && direction !== "wider" ? "maybe" : admin;
}

function sectionOf({ danger, direction }: Effect): Section {
  return danger ? "danger" : ({ wider: "gain", narrower: "loss", "cannot tell": "unknown" } as const)[direction];
}

function unread(policies: Policy[] | undefined): string {
  return policies ? "A customer managed or secret policy of it was not read." : "Its policies could not be read.";
}

type Named = { who: string; accountIds: string[] };
type Whom = Pick<Finding, "permissionSets" | "principals" | "accounts">;

function grantsOf(set: NetChange, assignments: Assignment[]): Named[] {
  return toGrants(assignments)
    .map(({ accountIds, ...principal }) => ({ who: set.principal({ ...principal, accountId: "" }), accountIds }))
    .sort((a, b) => a.who.localeCompare(b.who, "en"));
}

/** Principals with the same accounts share a sentence. */
function byAccounts(set: NetChange, grants: Named[]): Whom[] {
  const groups = new Map<string, Whom>();
  for (const { who, accountIds } of grants) {
    const whom = (): Whom => ({ permissionSets: [set.name], principals: [], accounts: labelled(set, accountIds) });
    ensure(groups, accountIds.join(), whom).principals.push(who);
  }
  return [...groups.values()];
}

function labelled(set: NetChange, accountIds: string[]): string[] {
  return [...new Set(accountIds)].map(set.account).sort();
}

function subject(principals: string[], verb: string): string {
  return `${listed(principals)} ${verb}${principals.length === 1 ? "s" : ""}`;
}

function setsOf({ permissionSets }: Whom): string {
  return `permission set${permissionSets.length === 1 ? "" : "s"} ${listed(permissionSets)}`;
}

function places({ accounts, section }: Draft): string {
  if (accounts.length <= 3) return listed(accounts) || "accounts that are not known yet";
  return `${count(accounts.length, "account")}: ${listed(accounts, section === "danger" ? 20 : 3)}`;
}
