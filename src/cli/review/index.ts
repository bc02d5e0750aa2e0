import type { Cloud } from "../../aws/client/cloud";
import { ensure } from "../../reconcile/memo";
import { changeOf, deletedIn, surveyFor, type Deleted } from "./deletes";
import { findingsOf } from "./findings";
import { markdown, SECTIONS, type Finding } from "./markdown";
import { netChange, type Parts } from "./net-change";
import type { Preview } from "./preview";
import { deployments, openQuestions } from "./resources";

export interface ReviewOptions {
  format: "markdown" | "json";
  failOn?: "admin" | "gain";
}

export async function review(
  previewed: Preview,
  cloud: Cloud,
  { format, failOn }: ReviewOptions,
): Promise<{ output: string; exitCode: number }> {
  const deleted = deletedIn(previewed.steps);
  const sets = await partsBySet(previewed, deleted, cloud);
  const access = [...findingsOf(sets.map(netChange)), ...openQuestions(previewed, deleted)];
  const findings = [...access, ...deployments(previewed, deleted)].sort((a, b) => rankOf(a) - rankOf(b));
  const changesAccess = access.some(({ section }) => section !== "other");
  const fails = findings.some(
    ({ gain, admin }) => (failOn === "gain" && gain) || (failOn === "admin" && admin !== "no"),
  );
  return {
    output:
      format === "json"
        ? `${JSON.stringify({ changesAccess, findings }, undefined, 2)}\n`
        : markdown(findings, changesAccess),
    exitCode: fails ? 2 : 0,
  };
}

async function partsBySet({ records }: Preview, deleted: Deleted[], cloud: Cloud): Promise<Parts[]> {
  const sets = new Map<string, Parts>();
  const partsOf = (set: string): Parts => ensure(sets, set, () => ({ planned: [], deleted: [], surveys: [] }));
  for (const { urn, deletesFirst, change, survey } of records) {
    if (change) partsOf(change.set).planned.push({ ...change, urn, deletesFirst });
    if (change && survey) partsOf(change.set).surveys.push(survey);
  }
  const unread = new Map<Parts, Deleted>();
  for (const each of deleted) {
    const change = changeOf(each);
    if (!change) continue;
    const parts = partsOf(change.set);
    parts.deleted.push({ ...change, urn: each.urn });
    if (!parts.surveys.some(({ assignments }) => assignments)) unread.set(parts, each);
  }
  await Promise.all(
    [...unread].map(async ([{ surveys }, each]) => {
      const survey = await surveyFor(each, cloud);
      if (survey) surveys.push(survey);
    }),
  );
  return [...sets.values()];
}

/** By section, and within one the administrators first. */
function rankOf({ section, admin }: Finding): number {
  return 2 * Object.keys(SECTIONS).indexOf(section) + (admin === "yes" ? 0 : 1);
}
