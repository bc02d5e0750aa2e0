import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../../aws/client/aws";
import { required } from "../../../aws/errors";
import { SECOND } from "../../../reconcile/time/duration";
import { describeTaskDefinition, describeTasks, listTasks } from "../../api/tasks";
import { isLeaving, othersWithTasks, type Target } from "../../services";

/** What the health checks say of a deployment's tasks. The worst comes first, and `unchecked` means that there are none. */
const HEALTH = ["unhealthy", "starting", "unknown", "healthy", "unchecked"] as const;
export type Health = (typeof HEALTH)[number];

/** ECS does not say whether a rolling deployment's tasks are healthy, so this asks the checks that ECS goes by. */
export async function readHealth(aws: Aws, { cluster }: Target, service: Service, ours: Deployment): Promise<Health> {
  const brief = aws.withTimeout(10 * SECOND);
  const { desiredCount = 0, loadBalancers = [] } = service;
  // These have checks that the package does not read, so only ECS's verdict can tell.
  if (ours.vpcLatticeConfigurations?.length || loadBalancers.some((each) => !each.targetGroupArn)) return "unknown";
  const staying = othersWithTasks(service, ours).filter((other) => !isLeaving(other));
  const targets = staying.reduce(
    (sum, other) => sum + Math.min(other.runningCount!, other.desiredCount!),
    desiredCount,
  );
  const findings = await Promise.all([
    ofContainers(brief, cluster, ours, desiredCount),
    ...loadBalancers.map(({ targetGroupArn }) => ofTargets(brief, targetGroupArn!, targets)),
  ]);
  return HEALTH.find((health) => findings.includes(health))!;
}

async function ofContainers(aws: Aws, cluster: string, ours: Deployment, count: number): Promise<Health> {
  const { containerDefinitions } = await describeTaskDefinition(aws, ours.taskDefinition);
  if (!containerDefinitions.some(({ essential, healthCheck }) => healthCheck && essential !== false))
    return "unchecked";
  const tasks = await describeTasks(aws, cluster, await listTasks(aws, { cluster, startedBy: ours.id }));
  return healthOf(
    tasks.map(({ healthStatus }) => healthStatus?.toLowerCase()),
    count,
  );
}

/** Targets do not name their deployment. `count` includes the earlier ones', so that those cannot stand in for new tasks. */
async function ofTargets(aws: Aws, TargetGroupArn: string, count: number): Promise<Health> {
  const answer = await aws.read("elbv2", "DescribeTargetHealth", { TargetGroupArn });
  const targets = required(answer.TargetHealthDescriptions, "DescribeTargetHealth", "targets");
  const states = targets.map(({ TargetHealth }) => TargetHealth?.State).filter((state) => !state?.endsWith("draining"));
  return healthOf(states, count);
}

function healthOf(states: (string | undefined)[], count: number): Health {
  if (states.includes("unhealthy")) return "unhealthy";
  return states.length >= count && states.every((state) => state === "healthy") ? "healthy" : "starting";
}
