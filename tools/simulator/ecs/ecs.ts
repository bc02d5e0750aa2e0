import { MANAGEMENT_ACCOUNT } from "../keys.js";
import type { Environment } from "../service.js";
import { EcsApi } from "./api.js";
import type { RoleWording } from "./errors.js";
import { type Cluster, lastPart, type TargetGroup, type TaskDefinition } from "./model.js";
import type { EcsReadings } from "./readings.js";
import { stateAt } from "./run-task.js";
import { Scheduler } from "./scheduler.js";
import { type Place, World } from "./world.js";
import { createService, deleteService, retag, updateService } from "./writes.js";

type TaskDefinitionOptions = Partial<Omit<TaskDefinition, "arn" | "family" | "revision">>;

export interface RoleOptions {
  /** `Infinity` makes a role that never works. */
  usableAfterMs: number;
  /** A real command takes seconds to start, so a short delay is better counted from ECS's first try. @default "now" */
  from?: "now" | "first use";
  /** By default, the one that fits the role's use. */
  wording?: RoleWording;
}

/**
 * ECS as a test sees it: arrange, edit by hand, and ask what is really there. None of this shows in the call log.
 * A service is named by its ARN, as `cluster/name`, or by its name alone if that is unique.
 */
export class Ecs {
  readonly api: EcsApi;
  private readonly state: World;
  private readonly home: Place;

  constructor(environment: Environment & { partition: string; region: string }, readings?: Partial<EcsReadings>) {
    this.state = new World(environment, environment.partition);
    this.api = new EcsApi(this.state);
    this.home = { account: MANAGEMENT_ACCOUNT, region: environment.region };
    Object.assign(this.state.readings, readings);
  }

  get readings() {
    return this.world.readings;
  }

  get timing() {
    return this.world.timing;
  }

  set clockSkewMs(ms: number) {
    this.world.clockSkewMs = ms;
  }

  /** Returns its ARN. */
  addCluster(name: string, options: Partial<Place & Pick<Cluster, "instances" | "defaultStrategy">> = {}) {
    const arn = this.world.arn({ ...this.home, ...options }, `cluster/${name}`);
    const { instances = 3, defaultStrategy } = options;
    this.world.clusters.set(arn, {
      arn,
      name,
      instances,
      defaultStrategy,
      services: new Map(),
      tokens: new Map(),
      tasks: [],
    });
    return arn;
  }

  /** An instance joins the cluster. */
  addInstance(arn: string) {
    this.world.clusters.get(arn)!.instances++;
  }

  removeCluster(arn: string) {
    this.world.clusters.delete(arn);
  }

  /** Registers the family's next revision and returns its ARN. By default it has one healthy container, "app". */
  addTaskDefinition(family: string, options: TaskDefinitionOptions & Partial<Place> = {}) {
    const { taskDefinitions } = this.world;
    const prefix = this.world.arn({ ...this.home, ...options }, `task-definition/${family}:`);
    const revision = taskDefinitions.filter(({ arn }) => arn.startsWith(prefix)).length + 1;
    const arn = `${prefix}${revision}`;
    taskDefinitions.push({ arn, family, revision, tasks: "healthy", active: true, containers: ["app"], ...options });
    return arn;
  }

  /** Changes what becomes of its tasks from now on, as pushing a missing image would. */
  changeTaskDefinition(name: string, changes: TaskDefinitionOptions) {
    Object.assign(this.world.taskDefinition(this.home, name)!, changes);
  }

  /** Makes a role unusable for a while, and returns its ARN. `AWSServiceRoleForECS` is the service-linked role. */
  addRole(name: string, { from = "now", ...role }: RoleOptions = { usableAfterMs: 0 }) {
    this.world.roles.set(lastPart(name), { ...role, since: from === "now" ? this.world.now : undefined });
    return `arn:${this.world.partition}:iam::${this.home.account}:role/${name}`;
  }

  /** Returns its ARN. */
  addTargetGroup(
    name: string,
    { attachedAfterMs = 0, ...settings }: Partial<TargetGroup & { attachedAfterMs: number }> = {},
  ) {
    const arn = this.world
      .arn(this.home, `targetgroup/${name}/0123456789abcdef`)
      .replace(":ecs:", ":elasticloadbalancing:");
    this.world.targetGroups.set(arn, this.world.now + attachedAfterMs);
    this.world.targetGroupSettings.set(arn, { targetType: "ip", healthCheckPath: "/", ...settings });
    return arn;
  }

  /** Someone else's CreateService. Returns the ARN. */
  createByHand(request: object): string {
    return createService(this.world, request, this.home).service.serviceArn;
  }

  /** Someone else's UpdateService: an autoscaler, a CI job or a person. */
  updateByHand(service: string, request: object) {
    this.byHand(updateService, service, request);
  }

  tagByHand(service: string, tags: Record<string, string>, tagKeys: string[] = []) {
    const list = Object.entries(tags).map(([key, value]) => ({ key, value }));
    this.byHand(retag, service, { resourceArn: this.find(service)!.arn, tags: list, tagKeys });
  }

  deleteByHand(service: string) {
    this.byHand(deleteService, service, { force: true });
  }

  /** Someone stops the deployment in progress and rolls it back. */
  rollBackByHand(name: string) {
    const service = this.find(name)!;
    new Scheduler(this.world, service).fail("user", true);
    this.world.publish(service);
  }

  /** Someone's ContinueServiceDeployment, for the hook that has paused the deployment in progress. */
  continueByHand(name: string, hookId: string, action: "CONTINUE" | "ROLLBACK") {
    const service = this.find(name)!;
    const pause = service.records[0]!.pauses!.find((each) => each.hookId === hookId)!;
    new Scheduler(this.world, service).resume(pause, action, action === "CONTINUE" ? "SUCCEEDED" : "FAILED");
    this.world.publish(service);
  }

  /** CodeDeploy rolls out these settings, which UpdateService would refuse. */
  deployByController(name: string, settings: object) {
    const service = this.find(name)!;
    Object.assign(service.settings, settings);
    const scheduler = new Scheduler(this.world, service);
    scheduler.deploy();
    scheduler.wake();
    this.world.publish(service);
  }

  /** The service as a fresh DescribeServices would give it, with its tags as a map. `undefined` once it has drained. */
  service(name: string) {
    const service = this.find(name);
    if (!service || !["ACTIVE", "DRAINING"].includes(service.status)) return undefined;
    const { records, ...view } = this.world.recall(service.arn, 0);
    return { ...view, tags: { ...service.tags } };
  }

  /** Every service that is active or draining. */
  services() {
    return this.all().flatMap(({ arn }) => this.service(arn) ?? []);
  }

  /** The task definition's ARN for each healthy task. */
  running(service: string) {
    return (this.find(service)?.tasks ?? []).filter((task) => task.healthy).map((task) => task.definition.arn);
  }

  /** How many deployments the service's create and updates have started. Rollbacks do not count. */
  deploymentCount(service: string) {
    return this.find(service)?.started.length ?? 0;
  }

  /** Every task that RunTask has launched, oldest first, with its request and its times. */
  standaloneTasks() {
    const { clusters, now } = this.world;
    return [...clusters.values()]
      .flatMap(({ tasks }) => tasks)
      .map((task) => ({ ...task, hasStopped: now >= task.stopsAt }));
  }

  /** Someone stops the latest task from RunTask, and its container shuts down with this code. */
  stopTaskByHand(exitCode: number) {
    const task = [...this.world.clusters.values()].flatMap(({ tasks }) => tasks).at(-1)!;
    task.stopsAt = this.world.now;
    task.stop = { stopCode: "UserInitiated", stoppedReason: "Task stopped by user", exitCode };
  }

  /** The lines of a log stream, once its task has started. */
  printed(group: string, stream: string) {
    const standalone = this.standaloneTasks().flatMap((task) => stateAt(task, this.world.now) ?? []);
    const task = [...this.all().flatMap(({ tasks }) => tasks), ...standalone].find(({ id }) => id === lastPart(stream));
    if (!task || task.status === "PENDING" || task.stop?.stopCode === "TaskFailedToStart") return undefined;
    const { logGroup, containers, output = [] } = task.definition;
    const index = containers.findIndex((name) => stream === `ecs/${name}/${task.id}`);
    return logGroup !== group || index < 0 ? undefined : index === 0 ? output : [];
  }

  /** A target group's settings, and the running tasks that are registered with it. */
  targetGroup(arn: string) {
    const settings = this.world.targetGroupSettings.get(arn);
    const targets = this.all().flatMap(({ settings: { loadBalancers }, tasks }) => {
      const port = loadBalancers.find((each: any) => each.targetGroupArn === arn)?.containerPort;
      const running = port === undefined ? [] : tasks.filter(({ status }) => status === "RUNNING");
      return running.map(({ healthy, definition }) => ({
        port,
        health: healthy ? "healthy" : definition.tasks === "unhealthy" ? "unhealthy" : "initial",
      }));
    });
    return settings && { ...settings, targets };
  }

  private get world() {
    this.state.catchUp();
    return this.state;
  }

  private all() {
    return this.world.services;
  }

  private find(name: string) {
    const found = this.all().filter(({ arn }) => arn === name || arn.endsWith(`/${name}`));
    return found.find(({ status }) => status === "ACTIVE") ?? found[0];
  }

  private byHand(write: (world: World, input: any, place: Place) => unknown, name: string, request: object) {
    const { arn, cluster } = this.find(name)!;
    const [, , , region = "", account = ""] = arn.split(":");
    write(this.world, { cluster: cluster.name, service: arn, ...request }, { region, account });
  }
}
