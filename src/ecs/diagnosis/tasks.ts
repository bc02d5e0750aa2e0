import type { Container, Task } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { SECOND } from "../../reconcile/time/duration";
import { describeTaskDefinition } from "../api/tasks";
import { hintsFor } from "./hints";
import { unreadable } from "./lines";
import { explainLog } from "./logs";
import { reasonsOf } from "./stop-reasons";

/** What a container exits with when ECS ends it, as it does with the others once an essential one has exited. */
const SIGNALLED = [137, 143];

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

async function explainLogs(aws: Aws, task: Task, logLines: number): Promise<string[]> {
  // A container that never started has written nothing.
  const started = failedContainers(task).filter(
    ({ exitCode }) => task.stopCode !== "TaskFailedToStart" || exitCode !== undefined,
  );
  if (started.length === 0) return [];
  const { containerDefinitions } = await describeTaskDefinition(aws.withTimeout(5 * SECOND), task.taskDefinitionArn);
  const logs = started.map((container) => {
    const definition = containerDefinitions.find(({ name }) => name === container.name);
    return explainLog(aws, task, container, definition, logLines);
  });
  const lines = (await Promise.all(logs)).flat();
  return logLines > 0 ? lines : lines.filter((line, index) => lines.lastIndexOf(line) === index);
}

/** The containers that are most likely to blame. */
function failedContainers({ containers = [] }: Task): Container[] {
  const byThemselves = containers.filter(
    ({ exitCode, reason }) => reason || (exitCode && !SIGNALLED.includes(exitCode)),
  );
  return byThemselves.length > 0 ? byThemselves : containers;
}
