import { Command, Option } from "commander";
import type { Cloud } from "../../aws/client/cloud";
import { ensure } from "../../reconcile/memo";
import type { Terminal } from "../terminal";
import { changeOf, deletedIn, surveyFor, type Deleted } from "./deletes";
import { findingsOf } from "./findings";
import { markdown, SECTIONS, type Finding } from "./markdown";
import { netChange, type Parts } from "./net-change";
import { preview, type Preview } from "./preview";
import { deployments, openQuestions } from "./resources";

export interface ReviewOptions {
  format: "markdown" | "json";
  failOn?: "admin" | "gain";
}

/** Adds the subcommand. `exitWith` gets its exit code. */
export function addReview(
  program: Command,
  cloud: Cloud,
  terminal: Terminal,
  exitWith: (code: number) => void,
): Command {
  return program
    .command("review")
    .summary("preview the current Pulumi project, and say what it does to access")
    .description(
      "Runs `pulumi preview` with whatever follows `--`, and prints one summary for a pull request, with the danger " +
        "first. Exits with 2 if --fail-on finds that change or cannot rule it out, and with 1 on an error.",
    )
    .usage("[options] [-- <options of pulumi preview>]")
    .argument("[pulumi options...]")
    .addOption(
      new Option("--format <format>", "how to write the result").choices(["markdown", "json"]).default("markdown"),
    )
    .addOption(new Option("--fail-on <change>", "exit with 2 on such a change").choices(["admin", "gain"]))
    .configureHelp({ showGlobalOptions: false })
    .action(async (args: string[], options: ReviewOptions, command: Command) => {
      if (Object.keys(program.opts()).length > 0)
        command.error(
          "error: `review` signs in as the stack does, so it takes no --profile, --region or --instance-arn.",
        );
      const { output, exitCode } = await review(await preview(args, terminal), cloud, options);
      await terminal.print([output]);
      exitWith(exitCode);
    });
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
