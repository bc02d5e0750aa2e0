/* What a run prints is true, is meant for people, and holds no secret. */
import type { Declared } from "../blueprint";
import { parse, PRINCIPALS, type Principal } from "../facts";
import { problem } from "../judge";
import type { Ownership } from "../ownership";
import { isVoid, isWhollyGreen, type Run } from "../run";
import { names, RAW_ERROR, reportsDrift } from "../wording";
import { extra, isAboveAdoptedCount, missing, subjectOf, wasMisled } from "./truth";

/** A green run names each difference that it leaves. */
export function* driftIsNamed(run: Run, ownership: Ownership) {
  const { result, turn, troubles, calls } = run;
  const hasFailedRead = troubles[0] && calls.some(({ write, error, fault }) => !write && (error || fault === "empty"));
  for (const fact of [...missing(run), ...extra(run, ownership)]) {
    if (isVoid(run, fact) || names(result, fact) || names(result, subjectOf(run, ownership, fact))) continue;
    yield problem(`"${fact}" differs, and nothing says so`, {
      comparisonFailed: !turn.refresh && hasFailedRead && result.notices.length > 0,
      misledByAws: wasMisled(run, ownership, parse(fact).owner),
    });
  }
}

/** A warning that is always there would excuse anything. */
export function* driftIsNotMadeUp(run: Run) {
  const isCalm = ({ turn, troubles }: Run) => turn.byHand.length === 0 && troubles.length === 0;
  const cannotDrift = [...run.earlier, run].every(isCalm) && run.earlier.every(isWhollyGreen);
  if (!cannotDrift || ![run.preview, run.result].some(reportsDrift)) return;
  yield problem("drift was reported where there can be none", {
    adoptionKeepsCount: run.earlier.some(isAboveAdoptedCount),
  });
}

export function* errorsAreWorded({ result, preview }: Run) {
  const lines = [result.errors, result.warnings, preview?.errors, preview?.warnings].join("\n").split("\n");
  for (const line of lines) if (RAW_ERROR.test(line)) yield problem(line);
}

/**
 * A resource prints no value that it has or had as a secret, and nobody prints a set's secret name or inline policy.
 * A value that some program has given in plain text is no secret.
 */
export function* secretsStaySecret(run: Run) {
  const resources = [...run.earlier, run].flatMap(({ program }) => Object.entries(program));
  const plainText = resources.map(([, each]) => plainArguments(each)).join();
  const messages = [...(run.preview?.messages ?? []), ...run.result.messages];
  // A logical name is no secret, and may spell one.
  const withoutNames = (text: string) => text.replace(/\b(Team|Audit)\/[\w@-]+/g, "");
  for (const [keeper, { secret = [], secrets = [] }] of resources) {
    const isOfSet = secret.includes("name") || secret.includes("inlinePolicy");
    for (const value of secrets) {
      if ([value, PRINCIPALS[value as Principal]?.id].some((text) => text && plainText.includes(text))) continue;
      for (const { urn } of messages.filter(({ text }) => withoutNames(text).includes(value))) {
        if (urn !== keeper && !isOfSet) continue;
        const isStillSecret = run.program[urn]?.secrets?.includes(value);
        yield problem(`${urn} printed "${value}"`, {
          // A refresh has only state to go by.
          unstoredByKill: (!isStillSecret || run.turn.refresh) && run.earlier.some(({ result }) => result.killed),
          misledByAws: !isStillSecret && run.troubles.includes("stale"),
          secretNeverStored: !isStillSecret && run.result.changes[urn] === "create",
        });
      }
    }
  }
}

function plainArguments({ args, secret = [] }: Declared) {
  return JSON.stringify(Object.entries(args).filter(([name]) => !secret.includes(name)));
}
