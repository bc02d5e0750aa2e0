import type { Declared } from "../../reconcile/declarations";
import { warning, type Blocked, type Note, type Wait } from "../../reconcile/plan";
import { LAG } from "../../reconcile/time/lag";
import { scopes } from "./declarations";
import { isLimit } from "./policy-effects";
import { POLICY_KINDS } from "./policy-kinds";

/** What the running command knows of a permission set, and has done to it. */
export interface SetFacts {
  /** Its name in quotes if that is known, or else its ARN. */
  label: string;
  /** This command made it and has not assigned it, so no account can hold a copy yet. */
  isUnassigned: boolean;
  /** How many of this command's edits of it have ended. A step that failed before one may well succeed after it. */
  edits: number;
  /** The policies that this command has detached, as they are named in a message. */
  detached: string[];
}

/** The plan when AWS does not know the set. One that was just made can take a moment to show. */
export function missingSet(setArn: string, ms: number = LAG.set): Wait {
  return {
    kind: "wait",
    summary: "waiting for AWS to show the permission set",
    limit: { key: "set", ms, reason: `AWS has no permission set ${setArn}` },
    hint: "Check the ARN, the account and the region. If it was deleted by hand, run `pulumi up --refresh`.",
  };
}

/**
 * Stands in place of whatever would grant access, if the resource of a boundary or a `Deny` has failed. With
 * `--continue-on-error` the engine goes on after that.
 */
export function withoutLimit(setArn: string, others: Declared): Blocked | undefined {
  const [limit] = POLICY_KINDS.flatMap((kind) =>
    others
      .others(scopes.policies(setArn, kind))
      .filter(({ stage, value }) => stage === "failed" && value !== undefined && isLimit(kind, value, "partly"))
      .map(({ key }) => kind.describe(key)),
  );
  const summary = `Attaching ${limit} has failed, so nothing more is granted through the set.`;
  return limit ? { kind: "blocked", summary, hint: "Fix that failure first.", last: true } : undefined;
}

/** For an account that is closed or ignored. `consequence` says what does not happen there. */
export function leftOut(account: string, reason: string, consequence: string): Note {
  return warning(`Account ${account} is left out because ${reason}: ${consequence}.`);
}

export function keepsOldCopy(setArn: string): string {
  return `it keeps its old copy of ${setArn}`;
}
