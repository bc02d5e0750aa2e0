import type { AwsOperation } from "../../aws/resource";
import { Organization } from "../../organizations/organization";
import { skipNotice } from "../../organizations/skipped-accounts";
import { planOf, warning, type Blocked, type Change, type Notice, type Wait } from "../../reconcile/plan";
import { SECOND } from "../../reconcile/time/duration";
import { ADOPTION_HINT } from "../../reconcile/failure";
import { count, firstFew } from "../../reconcile/text";
import { accountsIn, type Assignment } from "../model/assignment";
import { accessDiff, accessList, outsideNotice } from "./access-diff";
import type { Args } from "./args";
import type { Labels } from "./assignment-labels";
import { GETS_NONE } from "./changes";
import { revocations, type Difference, type Scope } from "./difference";
import type { Listed } from "./listing";
import type { Targets } from "./targets";

/* All that the plan of an `AccountAssignments` holds besides its writes. */

/** How long something that the same run has made may take to show. */
const LOOK_UP_LAG = 15 * SECOND;

/** All that keeps the resource from writing. */
export function obstacles(
  { operation, owned, peers }: Scope,
  labels: Labels,
  targets: Targets,
  { remove }: Difference,
): Change[] {
  const reason =
    "Another resource assigns this set, and what it declares is not known, so `exclusive` revokes nothing.";
  return planOf(
    unresolved(targets),
    // The limit on one that it kept for another resource is that resource's.
    guardRemovals(
      operation,
      labels,
      remove.filter((each) => operation.args.exclusive || !owned.shared.has(each)),
    ),
    peers.areUnknown &&
      remove.some((each) => owned.foreign.has(each)) && {
        kind: "wait",
        summary: "waiting for the engine to reach the set's other assignments",
        limit: { key: "peers", ms: LOOK_UP_LAG, reason },
        hint: "Move those assignments into this resource's `grants`.",
      },
  );
}

/** What keeps the arguments from being resolved. Nothing may be written while there is any. */
export function unresolved({ missing, ambiguous }: Targets): (Blocked | Wait)[] {
  if (ambiguous.length > 0) {
    return [{ kind: "blocked", summary: firstFew(ambiguous, "\n"), hint: "Give its ID instead.", failsPreview: true }];
  }
  if (missing.length === 0) return [];
  // With a `hint`, a preview would repeat this after all the notices. `describe` puts its own words before them.
  const limit = { key: "names", ms: LOOK_UP_LAG, reason: missingNames(missing, "Correct") };
  return [{ kind: "wait", summary: "waiting for AWS to show what the program names", limit }];
}

/** The names that match nothing, and what to do about them, in a sentence that starts with `opening`. */
function missingNames(missing: string[], opening: string): string {
  const maySync = missing.some((sentence) => sentence.startsWith("The identity store"));
  const sync = maySync ? ", wait for the directory to sync," : "";
  return `${firstFew(missing, "\n", 20)}\n${opening} the name${sync} or take it out of the program.`;
}

/** Stops a run that would revoke more than `maxRemovals`. `cause` is the subject of "would remove". */
export function guardRemovals(
  operation: AwsOperation<Args>,
  labels: Labels,
  remove: Assignment[],
  cause = "It",
): Blocked | undefined {
  const { maxRemovals = Infinity } = operation.args;
  const revoked = revocations(operation, remove);
  if (revoked.length <= maxRemovals) return undefined;
  return {
    kind: "blocked",
    summary: `${cause} would remove ${count(revoked.length, "assignment")}, and \`maxRemovals\` is ${maxRemovals}:${accessList(labels, "-", revoked)}`,
    hint: `Nothing was added or removed. If this is meant, raise \`maxRemovals\` to ${revoked.length} for this run.`,
    failsPreview: true,
  };
}

export function describe(
  operation: AwsOperation<Args>,
  labels: Labels,
  targets: Targets,
  difference: Difference,
): Change[] {
  const { add, adopt, refuse, skip, remove, undecided, handOver, postpone, unclaimed } = difference;
  const { args, unknown, aws, isDryRun } = operation;
  /** `sentence` gets the count and the set: `3 assignments of permission set "Team"`. */
  const about = (
    kind: Notice["kind"],
    list: Assignment[],
    sentence: (what: string) => string,
    advice = "",
  ): Notice[] => {
    const what = `${count(list.length, "assignment")} of ${labels.set}`;
    const summary = `${sentence(what)}:${accessList(labels, list === undecided ? "-" : "=", list)}${advice && `\n${advice}`}`;
    return list.length > 0 ? [{ kind, summary }] : [];
  };
  const outside = accountsIn(add).filter((id) => Organization.of(aws).isOutside(id));
  const open = [...targets.unknown, ...["exclusive", "maxRemovals"].filter((name) => unknown.has(name))];
  const mayPassLimit = revocations(operation, [...remove, ...undecided]).length > (args.maxRemovals ?? Infinity);
  const { missing } = targets;

  return planOf(
    isDryRun &&
      missing.length > 0 &&
      warning(
        `${missingNames(missing, "Unless the same run creates it, correct")} ` +
          "Until then, `pulumi up` stops before this resource changes anything.",
      ),
    targets.warnings.map(warning),
    accountsIn(skip).map((id) => skipNotice(operation, id, GETS_NONE, labels.account(id))),
    outsideNotice(labels, outside),
    accessDiff(labels, add, remove),
    about("info", adopt, (what) => `Adopting ${what}, with no change of access`),
    isDryRun &&
      about(
        "warning",
        refuse,
        (what) =>
          `The create of ${what} will be refused, unless another resource of this run hands them over. These exist already`,
        ADOPTION_HINT,
      ),
    about("info", handOver, (what) => `Leaving ${what} to another resource, with no change of access`),
    about(
      "warning",
      postpone,
      (what) => `To stay within \`maxRemovals\`, ${what} will stay`,
      "These principals were deleted, so that gives nobody access.",
    ),
    about(
      "warning",
      unclaimed,
      (what) => `This resource kept ${what} for another one, which the run has not seen`,
      "If no resource declares these any more, declare them here for one run and take them out again, which revokes them.",
    ),
    open.length > 0 &&
      warning(
        `The access through ${labels.set} also depends on what is not known yet: ${firstFew(open.map((path) => `\`${path}\``))}.`,
      ),
    // `up` waits for a missing name, and then either fails or knows what it removes.
    (isDryRun || missing.length === 0) &&
      about(
        "warning",
        undecided,
        (what) =>
          open.length > 0
            ? `Depending on what is not known yet, it may also remove ${what}`
            : `Once every name is found, \`pulumi up\` may remove ${what}`,
        mayPassLimit ? `If that comes to more than \`maxRemovals\`, \`pulumi up\` stops before it changes any.` : "",
      ),
    !!args.exclusive &&
      unknown.has("permissionSetArn") &&
      warning(
        "The set is not known yet. If it exists already, `exclusive` revokes each assignment that is not declared here.",
      ),
  );
}

export function unclearAccounts(
  { args }: AwsOperation<Args>,
  labels: Labels,
  { unclear, mayLackAccounts }: Listed,
): Notice[] {
  if (mayLackAccounts)
    return [warning(`AWS's answer left out the accounts of ${labels.set}, so no other assignment was looked for.`)];
  if (!args.exclusive || unclear.size === 0) return [];
  const accounts = firstFew([...unclear].sort().map(labels.account));
  return [warning(`AWS's answer left out the assignments in ${accounts}, so any other there was not found.`)];
}
