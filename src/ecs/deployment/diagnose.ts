import type { Service, Task } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { ensure } from "../../reconcile/memo";
import { count } from "../../reconcile/text";
import { describeRecord } from "../api/records";
import { indented, section, unreadable } from "../diagnosis/lines";
import { hasFailed, reasonsOf } from "../diagnosis/stop-reasons";
import { explainTargets } from "../diagnosis/targets";
import { causeOf, explainTask } from "../diagnosis/tasks";
import type { Target } from "../services";
import type { Progress } from "./types";
import { earlierLaunchTrouble, troublesSince } from "./watch/events";
import { readStoppedTasks } from "./watch/observe";
import { ownTasks, type Watch } from "./watch/watch";

const MOST_SHOWN = 5;

/** Why the watched rollout did not succeed. */
export async function diagnose(
  aws: Aws,
  target: Target,
  { watch, read: service }: Partial<Progress> = {},
  logLines = 0,
): Promise<string[]> {
  if (!watch || !service) return [];
  const stopped = readStoppedTasks(aws, target, watch.stopped).then((all) => ownTasks(watch, all));
  const [tasks, alarms] = await Promise.all([
    stopped.then((own) => explainTasks(aws, own, logLines)).catch(unreadable("The stopped tasks")),
    explainAlarms(aws, watch, service).catch(unreadable("The deployment's alarms")),
  ]);
  const troubles = troublesSince(watch.earlierEvents, service);
  const reasons = (await stopped.catch(() => ownTasks(watch, watch.stopped))).map(reasonsOf);
  const earlier = troubles.length + tasks.length === 0 ? earlierLaunchTrouble(watch.earlierEvents, service) : undefined;
  return [
    ...alarms,
    ...tasks,
    ...(await explainTargets(aws, service, [...troubles, ...reasons])),
    ...section("Events:", troubles.slice(-MOST_SHOWN)),
    ...section("An earlier event, which ECS would not repeat:", earlier ? [earlier] : []),
  ];
}

async function explainTasks(aws: Aws, stopped: Task[], logLines: number): Promise<string[]> {
  const groups = new Map<string, Task[]>();
  for (const task of stopped) {
    if (hasFailed(task) || task.stopCode !== "ServiceSchedulerInitiated")
      ensure(groups, causeOf(task), () => []).push(task);
  }
  const commonest = [...groups].sort(([, a], [, b]) => b.length - a.length).slice(0, MOST_SHOWN);
  const lines = commonest.map(async ([cause, tasks]) => [
    `${count(tasks.length, "task")} stopped: ${cause}`,
    // The log of the first has had the most time to arrive.
    ...indented(await explainTask(aws, tasks[0]!, logLines)),
  ]);
  return (await Promise.all(lines)).flat();
}

async function explainAlarms(aws: Aws, { record }: Watch, service: Service): Promise<string[]> {
  if (!service.deploymentConfiguration?.alarms?.enable) return [];
  const fired = (await describeRecord(aws, record))?.alarms?.triggeredAlarmNames ?? [];
  return fired.length > 0 ? [`Alarms that fired: ${fired.join(", ")}`] : [];
}
