import { UNRESOLVED, type Declaration } from "../../reconcile/declarations";
import { scopes } from "../../ssoadmin/model/declarations";
import type { Peers } from "../peers";

/*
 * The engine stores checked inputs even when nothing changes, so they can tell one run what the program had in the
 * runs before. That is how a reference that the program has dropped is told from one that it never had.
 */

/** By the spelling in `Peers.references`: for how many runs the program has been without it. */
export type ReferenceHistory = Record<string, number>;

/** A run can fail before its deletes, so a reference that has left the program is remembered for a few more. */
const RUNS_REMEMBERED = 3;

export function nextHistory(
  earlier: ReferenceHistory = {},
  { references = [], retained = [] }: Partial<Peers> = {},
): ReferenceHistory | undefined {
  // One that is known only by its resource's name might stand for any policy, so it counts for one run alone.
  const remembered = Object.entries(earlier).filter(
    ([id, runs]) => runs < (id.startsWith("?") ? 1 : RUNS_REMEMBERED) && !retained.includes(id),
  );
  const entries = [...remembered.map(([id, runs]) => [id, runs + 1]), ...references.map((id) => [id, 0])];
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Whether `up` may come to know a reference that a preview does not. */
export function mayGrow(history: ReferenceHistory = {}): boolean {
  return Object.entries(history).some(([id, runs]) => id.startsWith("?") && runs === 0);
}

/** The value of each says whether it was in a list, or for one that is unresolved, its resource's logical name. */
export function formerReferences(setArn: string, history: ReferenceHistory = {}): Declaration[] {
  const scope = scopes.formerReferences(setArn);
  return (
    Object.entries(history)
      // The delete of a list detaches nothing, so no verdict may be left to one that has gone.
      .filter(([id, runs]) => runs > 0 && !id.startsWith("?*"))
      .map(([id]) =>
        id.startsWith("?")
          ? { scope, key: UNRESOLVED, value: id.slice(1) }
          : { scope, key: id.replace(/^\*/, ""), value: id.startsWith("*") },
      )
  );
}
