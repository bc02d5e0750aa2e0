import type { Task } from "@aws-sdk/client-ecs";
import { SECOND } from "../../reconcile/time/duration";
import { describeTasks, listTasks } from "../api/tasks";
import type { Target } from "./target";

/** The tasks that one deployment started and that have stopped since. A stopped task is described once. */
export class StoppedTasks {
  private readonly described = new Map<string | undefined, Task>();

  constructor(
    private readonly target: Target,
    private readonly startedBy: string | undefined,
  ) {}

  get all(): Task[] {
    return [...this.described.values()].filter((task) => task.startedBy === this.startedBy);
  }

  async load(): Promise<void> {
    const { cluster, name: serviceName } = this.target;
    const aws = this.target.aws.withTimeout(10 * SECOND);
    // ListTasks takes `startedBy` only as its one filter, which would leave out the stopped tasks.
    const arns = await listTasks(aws, { cluster, serviceName, desiredStatus: "STOPPED" });
    const due = arns.filter((arn) => this.described.get(arn)?.lastStatus !== "STOPPED");
    for (const task of await describeTasks(aws, cluster, due)) this.described.set(task.taskArn, task);
  }
}
