import { InvalidArgumentError, Option, type Command } from "commander";
import { MOST_LOG_LINES } from "../../aws/settings";
import type { WaitUntil } from "../../ecs/deployment/watch/stages";
import { shortName } from "../../ecs/names";
import { parseDuration } from "../../reconcile/time/duration";

export interface RolloutOptions {
  profile?: string;
  region?: string;
  service: string;
  cluster?: string;
  /** As `family:revision`. */
  taskDefinition?: string;
  waitUntil: WaitUntil;
  /** In milliseconds. */
  timeout?: number;
  failedTaskThreshold?: number;
  logLines?: number;
  format: "text" | "json";
}

const service = matching(/^(arn:[^:]+:ecs:[^:]+:[^:]+:service\/)?([\w-]+\/)?[\w-]+$/, "an ECS service's ARN or name");
const cluster = matching(/^(arn:[^:]+:ecs:[^:]+:[^:]+:cluster\/)?[\w-]+$/, "an ECS cluster's ARN or name");
const revision = matching(/^(arn:[^:]+:ecs:[^:]+:[^:]+:task-definition\/)?[\w-]+:\d+$/, "an ARN or FAMILY:REVISION");

export function withRolloutOptions(command: Command): Command {
  return command
    .summary("follow an ECS deployment to its end, and say why it failed")
    .description(
      "Follows a deployment of an ECS service, whatever started it. Exits with 0 if it runs, 2 if it failed, was " +
        "rolled back or ran out of time, and 1 on an error.",
    )
    .requiredOption("--service <arn-or-name>", "the service", service)
    .option("--cluster <arn-or-name>", "its cluster, unless the service's ARN names it", cluster)
    .option("--task-definition <revision>", "the revision that must run (default: the latest deployment's)", (text) =>
      shortName(revision(text)),
    )
    .addOption(
      new Option("--wait-until <stage>", "healthy does not wait for a bake or for old tasks to stop")
        .choices(["complete", "healthy"])
        .default("complete"),
    )
    .option("--timeout <duration>", "how long to wait (default: 20m, plus the service's bake times)", duration)
    .option("--failed-task-threshold <count>", "fail once this many tasks have failed; 0 for no limit", upTo(100_000))
    .option("--log-lines <count>", "show the last lines of a failed container's log", upTo(MOST_LOG_LINES))
    .addOption(new Option("--format <format>", "how to write the result").choices(["text", "json"]).default("text"));
}

function matching(form: RegExp, what: string): (text: string) => string {
  return (text) => {
    if (!form.test(text)) throw new InvalidArgumentError(`It must be ${what}.`);
    return text;
  };
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (!ms) throw new InvalidArgumentError("It must be a duration such as 90s or 20m.");
  return ms;
}

function upTo(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 0 to ${most}.`);
  };
}
