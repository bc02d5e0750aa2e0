import type { Aws } from "../../aws/client/aws";
import { AwsError } from "../../aws/errors";
import { info, warning, type Remark } from "../../reconcile/plan";
import { SECOND } from "../../reconcile/time/duration";
import { LAG } from "../../reconcile/time/lag";
import { Failure } from "../../reconcile/failure";
import { refuseIfBlocked } from "../../reconcile/loop";
import { ensure } from "../../reconcile/memo";
import { Printer } from "../../reconcile/print";
import { count, firstFew } from "../../reconcile/text";
import { describeTaskDefinition, type Definition } from "../api/tasks";
import { shortName } from "../names";
import { failed, isOnFargate, missing, PASSED, skipped, type Check, type Outcome, type Subject } from "./check";
import { fitChecks } from "./fit";
import { imageChecks } from "./images";
import { logGroupChecks } from "./log-groups";
import { secretChecks } from "./secrets";

export { subjectOf, type Subject } from "./check";

const TIME_TO_ANSWER = 5 * SECOND;
const BETWEEN_TRIES = 3 * SECOND;

type Result = Outcome & Pick<Check, "name" | "isOptional">;

/**
 * Checks that the subject's tasks can start, and says what came of it as entries of a plan. With "warn" a failure is
 * only a warning: in a preview, since the same run may make what is missing, and where no task must start.
 */
export async function verify(aws: Aws, subject: Subject, onFailure: "block" | "warn"): Promise<Remark[]> {
  const results = await runAll(aws, subject, onFailure === "block" ? LAG.dependency : 0);
  const revision = shortName(subject.taskDefinition);
  const [failures, skips] = [having("failed", results), having("skipped", results)];
  const totals = `${results.length - failures.length - skips.length} passed, ${skips.length} skipped`;
  const summary = `${count(failures.length, "check")} of ${revision} failed (${totals}):${listOf(failures)}`;

  if (onFailure === "block" && failures.some(({ isOptional }) => !isOptional)) {
    const hint = "Fix that, then run `pulumi up` again. If a check is wrong, `verify: false` turns them off.";
    return [{ kind: "blocked", summary, hint }];
  }
  const notes: Remark[] = [];
  if (failures.length > 0) notes.push(warning(`${summary}\nIts tasks may fail to start unless that is fixed first.`));
  if (skips.length > 0) notes.push(info(`Skipped ${count(skips.length, "check")} of ${revision}:${listOf(skips)}`));
  return notes;
}

/** For the start of a write: throws if a check fails. */
export async function enforceChecks(aws: Aws, subject: Subject, onFailure: "block" | "warn"): Promise<void> {
  const remarks = await verify(aws, subject, onFailure);
  new Printer(aws.report).print(remarks);
  refuseIfBlocked(remarks.filter((remark) => remark.kind === "blocked"));
}

async function runAll(aws: Aws, subject: Subject, patience: number): Promise<Result[]> {
  let definition: Definition | undefined;
  const first = await run(aws, patience, {
    name: "task definition",
    async run(aws) {
      try {
        definition = await describeTaskDefinition(aws, subject.taskDefinition);
      } catch (error) {
        if (!AwsError.is(error, "ClientException", /^Unable to describe task definition/)) throw error;
        return subject.isInUse ? skipped("it has been deleted") : missing("it does not exist");
      }
      const { status = "ACTIVE" } = definition;
      return status === "ACTIVE" || subject.isInUse
        ? PASSED
        : failed(`it is ${status}, so ECS starts nothing new from it`);
    },
  });
  const others = definition ? [...fitChecks(definition, subject), ...containerChecks(definition, subject)] : [];
  return [first, ...(await Promise.all(others.map((check) => run(aws, patience, check))))];
}

/** What several containers share is checked once, and is optional only if it is for each of them. */
function containerChecks({ containerDefinitions }: Definition, subject: Subject): Check[] {
  const checks = new Map<string, Check>();
  for (const container of containerDefinitions) {
    const logGroups = logGroupChecks(container, isOnFargate(subject));
    for (const check of [...imageChecks(container), ...secretChecks(container), ...logGroups]) {
      const isOptional =
        (container.essential === false || check.isOptional === true) && (checks.get(check.name)?.isOptional ?? true);
      checks.set(check.name, { ...check, isOptional });
    }
  }
  return [...checks.values()];
}

async function run(aws: Aws, patience: number, check: Check): Promise<Result> {
  const { name, isOptional } = check;
  const { deadline } = aws.withTimeout(isOptional ? 0 : patience);
  for (; ; await deadline.pause(BETWEEN_TRIES)) {
    let outcome: Outcome;
    try {
      outcome = await check.run(aws.withTimeout(TIME_TO_ANSWER).withoutStatus());
    } catch (error) {
      outcome = skipped(Failure.from(error).message.replace(/\s*\n\s*/g, " "));
    }
    if (outcome.status !== "failed" || !outcome.isMissing || deadline.expired) return { ...outcome, name, isOptional };
    aws.report.status(`waiting for the ${name} to appear`, deadline.remaining);
  }
}

function having<S extends Outcome["status"]>(status: S, results: Result[]): (Result & { status: S })[] {
  return results.filter((result): result is Result & { status: S } => result.status === status);
}

/** One denial may be the reason for many, and is then given once. */
function listOf(results: { name: string; reason: string }[]): string {
  const names = new Map<string, string[]>();
  for (const { name, reason } of results)
    ensure(names, reason.replace(/ \(request [\w-]+\)|\.$/g, ""), () => []).push(name);
  return [...names].map(([reason, alike]) => `\n  ${firstFew(alike, ", ", 10)}: ${reason}.`).join("");
}
