import { ADOPTION_HINT } from "../../reconcile/failure";
import { planOf, warning, type Blocked, type Note, type Remark } from "../../reconcile/plan";
import { indented, listAccounts, listLines, type Line } from "../../reconcile/print";
import { count, firstFew } from "../../reconcile/text";
import { formatDuration } from "../../reconcile/time/duration";
import { LAG } from "../../reconcile/time/lag";
import { accountsIn, fromGrants, toGrants, type Assignment } from "../model/assignment";
import { leftOut } from "../model/set";
import { revocations, type Difference } from "./difference";
import type { Roles } from "./roles";
import type { Drift, Goal, Labels, Seen, Targets } from "./types";

/* The words of a plan for a set's assignments. */

/** `+` is a gain, `-` a loss, and `=` stays as it is. */
export type Sign = "+" | "-" | "=";

const ADMIN = ", which grants administrator rights";

export function lineOf(labels: Labels, sign: Sign, assignment: Assignment): Required<Line> {
  return { shows: `${sign} ${labels.principal(assignment)}`, where: labels.account(assignment.accountId) };
}

/** By the principal's name, then by the account's ID. */
export function inOrder(labels: Labels, assignments: Assignment[]): Assignment[] {
  return fromGrants(toGrants(assignments).sort((a, b) => (labels.principal(a) < labels.principal(b) ? -1 : 1)));
}

/** Indented lines to follow a colon. */
export function accessList(labels: Labels, sign: Sign, assignments: Assignment[]): string {
  return indented(listLines(inOrder(labels, assignments).map((each) => lineOf(labels, sign, each))));
}

/** `3 assignments of permission set "Team"`. */
export function counted({ set }: Labels, assignments: Assignment[]): string {
  return `${count(assignments.length, "assignment")} of ${set}`;
}

export function accessHeading(labels: Labels, add: Assignment[], remove: Assignment[], isAdmin = false): Note {
  const totals = Object.entries({ add, remove }).flatMap(([verb, { length }]) =>
    length ? `${count(length, "assignment")} to ${verb}` : [],
  );
  const grantsAdmin = isAdmin && add.length > 0;
  const summary = `${totals.join(" and ")} for ${labels.set}${grantsAdmin ? ADMIN : ""}:`;
  return { kind: remove.length > 0 || grantsAdmin ? "warning" : "info", summary };
}

/** For changes that wait for another resource, which a preview cannot see to its end. */
export function heldUp(labels: Labels, add: Assignment[], remove: Assignment[], isAdmin?: boolean): Note {
  const { kind, summary } = accessHeading(labels, add, remove, isAdmin);
  const lists = accessList(labels, "+", add) + accessList(labels, "-", remove);
  return { kind, summary: `If the run goes on, ${summary}${lists}` };
}

export function roleNotes(labels: Labels, { lost, unchecked }: Roles): Note[] {
  const harm = "A new role gets another ARN, so EKS access entries and KMS key policies that name this one break.";
  const note = (accountIds: string[], condition: string): Note[] => {
    const role = `the role of ${labels.set} in ${listAccounts(accountIds.map(labels.account))}`;
    return accountIds.length > 0 ? [warning(`AWS will delete ${role}, ${condition}. ${harm}`)] : [];
  };
  return [...note(lost, "where no assignment is left"), ...note(unchecked, "unless another assignment is left there")];
}

/** Which of the account's assignments lets the caller in is not known. */
export function ownAccess(
  { labels, signedInTo }: Pick<Seen, "labels" | "signedInTo">,
  remove: Assignment[],
): Note | undefined {
  const own = remove.filter(({ accountId }) => accountId === signedInTo);
  if (own.length === 0) return undefined;
  return warning(
    `This run is signed in through ${labels.set}, and may remove its own access:${accessList(labels, "-", own)}\n` +
      "The resource does that last. The run may then fail, and need other credentials to finish.",
  );
}

export function driftLines(labels: Labels, { lost, foreign }: Pick<Drift, "lost" | "foreign">): string[] {
  const lines = (what: string, assignments: Assignment[]): string[] =>
    listLines(inOrder(labels, assignments).map((each) => lineOf(labels, "-", each))).map(
      (line) => what + line.slice(1),
    );
  return [...lines("no longer assigned:", lost), ...lines("assigned, but not declared:", foreign)];
}

/** What keeps the arguments from being resolved. Nothing may be written while there is any. */
export function unresolved({ missing, ambiguous }: Targets): Remark | undefined {
  if (ambiguous.length > 0) {
    return { kind: "blocked", summary: firstFew(ambiguous, "\n"), hint: "Give its ID instead.", failsPreview: true };
  }
  if (missing.length === 0) return undefined;
  const maySync = missing.some((sentence) => sentence.startsWith("The identity store"));
  return {
    kind: "wait",
    summary: "waiting for AWS to show what the program names",
    limit: { key: "names", ms: LAG.name, reason: firstFew(missing, "\n", 20) },
    hint:
      `Correct the name${maySync ? ", wait for the directory to sync," : ""} or take it out of the program. In case the same ` +
      `run creates it, \`pulumi up\` waits ${formatDuration(LAG.name)}, then stops before this resource changes anything.`,
  };
}

/** Stops a run that would revoke more than `maxRemovals`. `cause` is the subject of "would remove". */
export function guardRemovals(
  { args }: Goal,
  labels: Labels,
  revoked: Assignment[],
  cause = "It",
): Blocked | undefined {
  const { maxRemovals = Infinity } = args;
  if (revoked.length <= maxRemovals) return undefined;
  return {
    kind: "blocked",
    summary: `${cause} would remove ${count(revoked.length, "assignment")}, and \`maxRemovals\` is ${maxRemovals}:${accessList(labels, "-", revoked)}`,
    hint: `Nothing was added or removed. If this is meant, raise \`maxRemovals\` to ${revoked.length} for this run.`,
    failsPreview: true,
  };
}

/** A resource that the engine has yet to reach may have made them for this one, which only its state shows. */
export function refusal(labels: Labels, refuse: Assignment[], mayBeOffered: boolean): Remark {
  const reason =
    `The create of ${counted(labels, refuse)} is refused: it already exists, made elsewhere or by a run that was ` +
    `killed${mayBeOffered ? ", unless another resource of this run hands it over" : ""}:${accessList(labels, "=", refuse)}`;
  if (!mayBeOffered) return { kind: "blocked", summary: reason, hint: ADOPTION_HINT, last: true };
  const summary = "waiting for the engine to reach the set's other assignments";
  return { kind: "wait", summary, limit: { key: "offers", ms: LAG.engine, reason }, hint: ADOPTION_HINT, last: true };
}

export function awaitingSuccessor(labels: Labels, waiting: Assignment[]): Remark {
  const reason = `To keep the role, it removes ${counted(labels, waiting)} only once another resource has made its secret one there.`;
  return {
    kind: "wait",
    summary: "waiting for another resource's assignment, to keep the role",
    limit: { key: "successor", ms: LAG.engine, reason },
    hint: "If `pulumi up` stops here, run it once with `--target` for that other resource.",
  };
}

/** All that there is to say of what the plan has no step for. */
export function remarksOn({ args, unknown }: Goal, seen: Seen, difference: Difference): Remark[] {
  const { labels, targets, skipped, spared = [] } = seen;
  const { add, skip, remove, disputed, undecided, postpone, abandon, unclaimed } = difference;
  const about = (list: Assignment[], sign: Sign, sentence: (what: string) => string, advice = ""): Note | false =>
    list.length > 0 &&
    warning(`${sentence(counted(labels, list))}:${accessList(labels, sign, list)}${advice && `\n${advice}`}`);
  const outside = firstFew(accountsIn(add).flatMap((id) => (seen.outside?.includes(id) ? labels.account(id) : [])));
  const open = [...targets.unknown, ...["exclusive", "maxRemovals"].filter((name) => unknown.has(name))];
  const mayPassLimit = revocations(seen, [...remove, ...undecided]).length > (args.maxRemovals ?? Infinity);

  return planOf(
    targets.warnings.map(warning),
    accountsIn(skip).map((id) => leftOut(labels.account(id), skipped[id]!, "it gets no new assignment")),
    abandon.map((each) => {
      const left = `the assignment of ${labels.principal(each)} to ${labels.set} could not be removed there`;
      return leftOut(labels.account(each.accountId), skipped[each.accountId]!, left);
    }),
    about(
      spared,
      "=",
      (what) => `In ignored accounts, \`exclusive\` leaves ${what} that nothing declares`,
      "To have that revoked, take the account out of `aws-converge:ignoreAccountIds`.",
    ),
    !!outside && warning(`The organization has no account ${outside}, so an assignment there will fail.`),
    about(disputed, "-", (what) => `Unless another resource turns out to have them, it removes ${what}`),
    about(
      postpone,
      "=",
      (what) => `To stay within \`maxRemovals\`, ${what} will stay`,
      "These principals were deleted, so that gives nobody access.",
    ),
    about(
      unclaimed,
      "=",
      (what) => `This resource kept ${what} for another one, which the run has not seen`,
      "Unless this run deletes that resource, declare them here for one run and take them out again, which revokes them.",
    ),
    open.length > 0 &&
      warning(
        `The access through ${labels.set} also depends on what is not known yet: ${firstFew(open.map((path) => `\`${path}\``))}.`,
      ),
    about(
      undecided,
      "-",
      (what) =>
        open.length > 0
          ? `Depending on what is not known yet, it may also remove ${what}`
          : `Once every name is found, \`pulumi up\` may remove ${what}`,
      mayPassLimit ? "If that comes to more than `maxRemovals`, `pulumi up` stops before it changes any." : "",
    ),
    about(
      targets.awaited ?? [],
      "+",
      (what) => `Once the directory has the principal, it adds ${what}${seen.isAdmin ? ADMIN : ""}`,
    ),
    !!args.exclusive &&
      unknown.has("permissionSetArn") &&
      warning(
        "The set is not known yet. If it exists already, `exclusive` revokes each assignment that is not declared here.",
      ),
  ) as Remark[];
}
