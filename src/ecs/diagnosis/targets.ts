import type { Service } from "@aws-sdk/client-ecs";
import type { TargetGroup } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { Aws } from "../../aws/client/aws";
import { SECOND } from "../../reconcile/time/duration";
import { describeTargetGroup, targetGroupName } from "../api/target-groups";
import { indented, unreadable } from "./lines";

/** What the service's load balancers hold against its tasks. `reports` are the rollout's events and stop reasons. */
export async function explainTargets(aws: Aws, service: Service, reports: string[]): Promise<string[]> {
  const groups = (service.loadBalancers ?? []).flatMap(({ targetGroupArn, advancedConfiguration, containerPort }) =>
    [targetGroupArn, advancedConfiguration?.alternateTargetGroupArn].flatMap((arn) =>
      arn ? explainGroup(aws.withTimeout(5 * SECOND), arn, containerPort, reports) : [],
    ),
  );
  const lines = (await Promise.all(groups)).flat();
  if (!reports.some((text) => text.includes("failed ELB health checks"))) return lines;
  const { healthCheckGracePeriodSeconds: gracePeriod = 0 } = service;
  return [
    ...lines,
    `Hint: If the application only needs longer to start, raise \`healthCheckGracePeriodSeconds\` (now ${gracePeriod}).`,
  ];
}

async function explainGroup(aws: Aws, arn: string, port: number | undefined, reports: string[]): Promise<string[]> {
  const reported = reports.filter((text) => text.includes(`(target-group ${arn})`));
  // A stopped task has left the group, and then only the events still have the reason.
  const fromEvents = reported.flatMap((text) => /\(reason (.*)\)/.exec(text)?.[1] ?? []);
  const reasons = [...new Set([...(await presentReasons(aws, arn).catch(() => [])), ...fromEvents])];
  if (reasons.length + reported.length === 0) return [];

  const check = await describeTargetGroup(aws, arn).then(
    (group) => [describeHealthCheck(group, port)],
    unreadable("Its health check"),
  );
  const why = reasons.length > 0 ? `: ${reasons.join("; ")}` : ".";
  const isUnreachable = reasons.some((reason) => reason.includes("timed out"));
  const hint = "Hint: Check that the tasks' security group admits the load balancer on that port.";
  return [
    `Target group ${targetGroupName(arn)} found tasks unhealthy${why}`,
    ...indented([...check, ...(isUnreachable ? [hint] : [])]),
  ];
}

async function presentReasons(aws: Aws, TargetGroupArn: string): Promise<string[]> {
  const { TargetHealthDescriptions: targets = [] } = await aws.read("elbv2", "DescribeTargetHealth", {
    TargetGroupArn,
  });
  return targets.flatMap(({ TargetHealth: { State, Description, Reason } = {} }) =>
    State === "unhealthy" || State === "unused" ? (Description ?? Reason ?? []) : [],
  );
}

function describeHealthCheck(group: TargetGroup, containerPort: number | undefined): string {
  const { HealthCheckProtocol, HealthCheckPath, HealthCheckPort, HealthCheckIntervalSeconds, Matcher } = group;
  const port = HealthCheckPort === "traffic-port" ? `container port ${containerPort}` : `port ${HealthCheckPort}`;
  const codes = Matcher?.HttpCode ?? Matcher?.GrpcCode;
  const request = [HealthCheckProtocol, HealthCheckPath].filter(Boolean).join(" ");
  return `Health check: ${request} on ${port} every ${HealthCheckIntervalSeconds}s${codes ? `, expecting ${codes}` : ""}`;
}
