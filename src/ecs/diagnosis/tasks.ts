import type { Container, ContainerDefinition, Task } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { SECOND } from "../../reconcile/time/duration";
import { describeTaskDefinition } from "../api/tasks";
import { hintsFor } from "./hints";
import { unreadable } from "./lines";
import { explainLog } from "./logs";
import { reasonsOf, wasSignalled } from "./stop-reasons";

/** Why a task stopped, in words that are the same for every task that stopped for that cause. */
export function causeOf(task: Task): string {
  const [failed, reasons] = [failedContainers(task), reasonsOf(task)];
  // Some of ECS's reasons for a failed pull quote the image, and some do not.
  const lacksImage = reasons.includes("CannotPull") && !failed.some(({ image }) => image && reasons.includes(image));
  const containers = failed.map(({ name, image, exitCode, reason }) => {
    const facts = [
      lacksImage && image && `image ${image}`,
      exitCode !== undefined && `exit code ${exitCode}`,
      reason !== task.stoppedReason && reason,
    ];
    return facts.some(Boolean) ? ` (container ${name}: ${facts.filter(Boolean).join(", ")})` : "";
  });
  const cause = `${task.stoppedReason ?? task.stopCode}${containers.join("")}`;
  // Reasons often quote the task's own ID or a request's.
  return cause.replace(/\b[0-9a-f]{32}\b|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, "<id>");
}

/** What an engineer would look up next about a task: the logs of the containers that failed, and the likely fix. */
export async function explainTask(aws: Aws, task: Task, logLines: number): Promise<string[]> {
  const logs = await explainLogs(aws, task, logLines).catch(unreadable("The log settings"));
  return [...logs, ...hintsFor([reasonsOf(task), ...logs].join("\n"))];
}

/** What holds up a task that has not ended, and the logs of the containers that have started. */
export async function explainUnfinished(aws: Aws, task: Task, logLines: number): Promise<string[]> {
  const { containers = [] } = task;
  const definitions = await definitionsOf(aws, task);
  const started = containers.filter(({ lastStatus, exitCode }) => lastStatus === "RUNNING" || exitCode !== undefined);
  return [...holdUps(containers, definitions), ...(await logsOf(aws, task, started, definitions, logLines))];
}

function holdUps(containers: Container[], definitions: ContainerDefinition[]): string[] {
  const named = (name?: string): Container => containers.find((each) => each.name === name) ?? {};
  const waiting = definitions.filter(({ name }) => named(name).lastStatus === "PENDING");
  const dependencies = waiting.flatMap(({ name, dependsOn = [] }) =>
    dependsOn
      .filter(({ containerName, condition }) => !meets(named(containerName), condition))
      .map(
        ({ containerName: other, condition }) =>
          `Container ${name} waits for ${other} to reach ${condition}, and that one ${standingOf(named(other))}.`,
      ),
  );
  if (dependencies.length > 0) return dependencies;

  const ended = containers.filter(({ exitCode }) => exitCode !== undefined);
  const running = definitions.filter(
    ({ name, essential }) => essential !== false && named(name).lastStatus === "RUNNING",
  );
  const keepers = running.map(({ name }) => name).join(" or ");
  return keepers
    ? ended.map((each) => `Container ${each.name} ${standingOf(each)}. The task ends when ${keepers} does.`)
    : [];
}

function meets({ lastStatus, exitCode, healthStatus }: Container, condition: string | undefined): boolean {
  if (condition === "SUCCESS") return exitCode === 0;
  if (condition === "HEALTHY") return healthStatus === "HEALTHY";
  return exitCode !== undefined || (condition === "START" && lastStatus === "RUNNING");
}

function standingOf({ lastStatus, exitCode }: Container): string {
  return exitCode === undefined ? `is ${lastStatus}` : `has exited with ${exitCode}`;
}

async function explainLogs(aws: Aws, task: Task, logLines: number): Promise<string[]> {
  // A container that never started has written nothing.
  const started = failedContainers(task).filter(
    ({ exitCode }) => task.stopCode !== "TaskFailedToStart" || exitCode !== undefined,
  );
  return started.length > 0 ? logsOf(aws, task, started, await definitionsOf(aws, task), logLines) : [];
}

async function definitionsOf(aws: Aws, { taskDefinitionArn }: Task): Promise<ContainerDefinition[]> {
  return (await describeTaskDefinition(aws.withTimeout(5 * SECOND), taskDefinitionArn)).containerDefinitions;
}

async function logsOf(
  aws: Aws,
  task: Task,
  containers: Container[],
  definitions: ContainerDefinition[],
  logLines: number,
): Promise<string[]> {
  const logs = containers.map((container) => {
    const definition = definitions.find(({ name }) => name === container.name);
    return explainLog(aws, task, container, definition, logLines);
  });
  const lines = (await Promise.all(logs)).flat();
  return logLines > 0 ? lines : lines.filter((line, index) => lines.lastIndexOf(line) === index);
}

/** The containers that are most likely to blame. */
function failedContainers({ containers = [] }: Task): Container[] {
  const byThemselves = containers.filter((each) => (each.reason || each.exitCode) && !wasSignalled(each));
  return byThemselves.length > 0 ? byThemselves : containers;
}
