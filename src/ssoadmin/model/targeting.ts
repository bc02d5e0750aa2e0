import type { Declared } from "../../reconcile/declarations";
import { scopes } from "./declarations";

/* After a failure the engine starts nothing more, so some ways on take `--target`. */

/** The options that select these resources, each given as `Claim.by` gives it. */
export function targeting(resources: string[]): string {
  const patterns = resources.map((by) => (by.startsWith('"') ? `**::${by.slice(1, -1)}` : by));
  return [...new Set(patterns)].map((pattern) => `--target '${pattern.replaceAll("'", "'\\''")}'`).join(" ");
}

/** Of a resource given as `Claim.by` gives it. A URN has the stack, the project and the type before it. */
export function logicalName(by: string): string {
  return by.startsWith('"') ? by.slice(1, -1) : by.replace(/^(.*?::){3}/, "");
}

/** For the error of a set or of one of its policy resources, which may be holding up a revocation. */
export function assignmentsHint(setArn: string, others: Declared): string[] {
  const patterns = others.others(scopes.assigners(setArn)).map(({ key }) => `**:AccountAssignments::${key}`);
  if (patterns.length === 0) return [];
  return [`If this run was also to revoke an assignment of the set, do that now: \`pulumi up ${targeting(patterns)}\``];
}
