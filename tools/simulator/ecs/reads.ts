import { AwsError } from "../aws-error.js";
import type { Context } from "../service.js";
import { invalid } from "./errors.js";
import { type DeploymentRecord, lastPart } from "./model.js";
import { standaloneView } from "./run-task.js";
import { taskView } from "./view.js";
import type { World } from "./world.js";
import { findService } from "./writes.js";

const lagOf = (world: World, { stale }: Context) => (stale ? "before the latest write" : world.nextLag());

export function describeServices(world: World, input: any, context: Context) {
  const cluster = world.cluster(context, input.cluster);
  if (input.services.length > 10) throw invalid("service names can have at most 10 items.");
  const lag = lagOf(world, context);
  const answer = { services: [] as object[], failures: [] as object[] };
  for (const name of input.services) {
    const arn = world.arn(context, `service/${cluster.name}/${lastPart(name)}`);
    const { records, tags, ...service } = world.recall(arn, lag) ?? {};
    if (!records) answer.failures.push({ arn, reason: "MISSING" });
    else answer.services.push({ ...service, tags: input.include?.includes("TAGS") ? tags : undefined });
  }
  return answer;
}

export function listServiceDeployments(world: World, input: any, context: Context) {
  const service = findService(world.cluster(context, input.cluster), input.service);
  const records: DeploymentRecord[] = world.recall(service.arn, lagOf(world, context))?.records ?? [];
  const briefs = records
    .filter(({ createdAt }) => world.now >= createdAt + world.readings.recordLagMs)
    .map((record) => ({ ...brief(world, record), targetServiceRevisionArn: record.revisionArn }))
    .filter(({ createdAt }) => createdAt.getTime() / 1000 >= (input.createdAt?.after ?? 0));
  return page("serviceDeployments", briefs, input, 20);
}

export function describeServiceDeployments(world: World, { serviceDeploymentArns: arns }: any) {
  if (arns.length > 20) throw invalid("At most 20 service deployments can be described.");
  const records = world.services.flatMap((service) => service.records).filter(({ arn }) => arns.includes(arn));
  return {
    serviceDeployments: records.map((record) => ({
      ...brief(world, record),
      targetServiceRevision: { arn: record.revisionArn },
      lifecycleStage: record.lifecycleStage,
      lifecycleHookDetails: record.pauses?.map(({ stage, expiresAt, ...pause }) => ({
        ...pause,
        targetType: "PAUSE",
        expiresAt: world.date(expiresAt),
      })),
      alarms: { triggeredAlarmNames: record.triggeredAlarmNames },
    })),
  };
}

export function describeServiceRevisions(world: World, { serviceRevisionArns: arns }: any) {
  const records = world.services.flatMap(({ records }) => records).filter((each) => arns.includes(each.revisionArn));
  return {
    serviceRevisions: records.map(({ revisionArn, taskDefinition }) => ({
      serviceRevisionArn: revisionArn,
      taskDefinition,
    })),
    failures: [],
  };
}

export function listTasks(world: World, input: any, context: Context) {
  const { startedBy, serviceName, family, desiredStatus = "RUNNING" } = input;
  if (startedBy && (serviceName || family || input.desiredStatus)) throw invalid("startedBy must be the only filter.");
  const tasks = tasksIn(world, input, context)
    .filter((task) => task.desiredStatus === desiredStatus && task.startedBy === (startedBy ?? task.startedBy))
    .filter((task) => !family || task.taskDefinitionArn.includes(`/${family}:`));
  return page(
    "taskArns",
    tasks.map((task) => task.taskArn),
    input,
    100,
  );
}

export function describeTasks(world: World, input: any, context: Context) {
  if (input.tasks.length === 0 || input.tasks.length > 100) throw invalid("Tasks must have from 1 to 100 items.");
  const tasks = tasksIn(world, input, context).filter((task) => input.tasks.includes(task.taskArn));
  const missing = input.tasks.filter((arn: string) => !tasks.some((task) => task.taskArn === arn));
  return { tasks, failures: missing.map((arn: string) => ({ arn, reason: "MISSING" })) };
}

export function describeTaskDefinition(world: World, input: any, context: Context) {
  const definition = world.taskDefinition(context, input.taskDefinition);
  if (!definition) throw new AwsError("ClientException", "Unable to describe task definition.");
  const { arn, family, revision, active, containers, logGroup, members, containerMembers } = definition;
  const options = { "awslogs-group": logGroup, "awslogs-region": context.region, "awslogs-stream-prefix": "ecs" };
  const logConfiguration = logGroup && { logDriver: "awslogs", options };
  const containerDefinitions = containers.map((name) => ({
    name,
    essential: true,
    logConfiguration,
    ...containerMembers?.[name],
  }));
  const status = active ? "ACTIVE" : "INACTIVE";
  return { taskDefinition: { taskDefinitionArn: arn, family, revision, status, containerDefinitions, ...members } };
}

function tasksIn(world: World, { cluster: name, serviceName }: any, context: Context) {
  const cluster = world.cluster(context, name);
  const ofServices = [...cluster.services.values()]
    .filter((service) => service.name === (serviceName ?? service.name))
    .flatMap((service) => service.tasks.map((task) => taskView(cluster, `service:${service.name}`, task)));
  if (serviceName || cluster.tasks.length === 0) return ofServices;
  const at = context.stale ? cluster.tasks.at(-1)!.createdAt - 1 : world.now - world.nextLag();
  return [...ofServices, ...cluster.tasks.flatMap((task) => standaloneView(cluster, task, at) ?? [])];
}

function brief(world: World, { arn, createdAt, finishedAt, status, statusReason }: DeploymentRecord) {
  const times = { createdAt: world.date(createdAt), finishedAt: finishedAt && world.date(finishedAt) };
  return { serviceDeploymentArn: arn, ...times, status, statusReason };
}

function page(field: string, items: unknown[], { nextToken = "0", maxResults }: any, usualSize: number) {
  if (maxResults > 100) throw invalid("maxResults must be at most 100.");
  const end = Number(nextToken) + (maxResults ?? usualSize);
  return { [field]: items.slice(Number(nextToken), end), nextToken: end < items.length ? String(end) : undefined };
}
