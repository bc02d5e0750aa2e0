import type { Reader } from "../../aws/client/reader";
import { unreadable } from "../diagnosis/lines";
import { explainTask, explainUnfinished } from "../diagnosis/tasks";
import { shortName } from "../names";
import { optionsOf } from "../options";
import { runningTask, type Goal, type Seen, type State } from "./state";
import { idOf } from "./verdict";

/** Why the task failed, or what the run was still waiting for. */
export async function diagnose(goal: Goal, { progress }: State, { tasks }: Seen, { aws }: Reader): Promise<string[]> {
  const { logLines } = optionsOf(goal);
  if (progress?.verdict) return tasks?.launched ? explainTask(aws, tasks.launched, logLines) : [];
  const task = runningTask(goal, tasks);
  if (!task) return [];
  const cluster = shortName(task.clusterArn ?? goal.args.cluster);
  return [
    ...(await explainUnfinished(aws, task, logLines).catch(unreadable("Its task definition"))),
    `To stop it: aws ecs stop-task --cluster ${cluster} --task ${idOf(task)} --region ${goal.region}`,
  ];
}
