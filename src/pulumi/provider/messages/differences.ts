import { changes, describeChange, describeUpdate, shown } from "../../../reconcile/compare";
import type { Adoption } from "../../../reconcile/lifecycle";
import { comparePolicies } from "../../../ssoadmin/model/policy-comparison";
import { argumentsToReach, withTagsToReach } from "../inputs/arguments";
import { ignoredPaths, keepIgnored } from "../inputs/ignore-changes";
import type { Request } from "../request";
import type { Args } from "../resource-types";
import type { Recorded } from "../state";

/* How an object in AWS differs from state or from the program, in words that hold no secret. */

/** Warns of what was changed by hand, and says whether there is any. `restoredBy` is the command that undoes it. */
export async function warnOfDrift(
  request: Request,
  recorded: Args,
  found: { live: Args; drift: string[] },
  restoredBy: string,
): Promise<boolean> {
  const { type, inputs, report } = request;
  const kept = keepIgnored(recorded, found.live, ignoredPaths(inputs));
  const before = kept.tags === recorded.tags ? kept : withTagsToReach(type, inputs, kept, found.live);
  const differing = changes(type.spec.schema, before, found.live);
  const lines = [
    ...describe(request, differing, (name) => inWords(describeChange, name, before[name], found.live[name])),
    ...found.drift,
  ].map((line) => `\n  ${line}`);
  if (lines.length === 0) return false;
  report.warn(
    `Changed outside Pulumi, for \`${restoredBy}\` to restore: ${await request.label(found.live)}${lines.join("")}`,
  );
  return true;
}

/** The engine's diff starts from the old inputs, so it does not show that a write undoes a change by hand. */
export async function warnOfRestores(
  request: Request,
  { args: recorded, unfinished }: Recorded,
  args: Args,
  changed: string[],
  overwritten: Args,
): Promise<void> {
  const { run, type, urn, report } = request;
  const { oldInputs } = run.notesOn(urn);
  if (!oldInputs) return;
  // A failed update also leaves state at odds with the old inputs, and that is no drift.
  const unshown = changes(type.spec.schema, oldInputs, recorded).filter(
    (name) => request.drifted.includes(name) || !unfinished,
  );
  const names = changed.filter((name) => unshown.includes(name) || name in overwritten);
  const lines = describe(request, names, (name) =>
    inWords(describeUpdate, name, { ...recorded, ...overwritten }[name], args[name]),
  );
  if (lines.length > 0) report.warn(`Bringing ${await request.label(args)} back into line:\n  ${lines.join("\n  ")}`);
}

/** What a create does about an object that is already there. */
export function adoptionOf(request: Request, replaced = request.meta.replaced): Adoption<Args> {
  const { type, inputs } = request;
  return {
    mayTake: (id) => replaced?.includes(id) ?? false,
    label: (args) => request.label(args),
    goalFor: (found) => argumentsToReach(type, inputs, found).args,
    describe(found, goal) {
      const { unknown } = argumentsToReach(type, inputs, found);
      return describe(request, [...new Set([...changes(type.spec.schema, goal, found), ...unknown])], (name) =>
        unknown.has(name)
          ? `${name} goes from ${shown(found[name])} to a value that is not known yet`
          : inWords(describeUpdate, name, found[name], goal[name]),
      );
    },
  };
}

function describe({ secret }: Request, names: string[], word: (name: string) => string): string[] {
  return names
    .filter((name) => name !== "tagsAll" || !names.includes("tags"))
    .map((name) => (secret.has(name) ? name : word(name)));
}

/** A policy is told by what it allows, since two documents side by side tell nobody anything. */
function inWords(word: typeof describeChange, name: string, from: unknown, to: unknown): string {
  if (name !== "inlinePolicy") return word(name, from, to);
  const [was, is] = [from, to].map((each) => (typeof each === "string" ? each : undefined));
  return `${name} ${
    comparePolicies(was, is)
      .map(({ says }) => says)
      .join("; ") || "allows the same in other words"
  }`;
}
