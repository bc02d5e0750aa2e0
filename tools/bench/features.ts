import { deepStrictEqual } from "node:assert";
import { delimiter, dirname, join } from "node:path";
import { ECSClient, UpdateServiceCommand } from "@aws-sdk/client-ecs";
import { startCommand } from "../engine/command.js";
import type { Project } from "../engine/index.js";
import { checkout } from "../engine/launchers.js";
import { Simulator } from "../simulator/index.js";
import { projectOf } from "./pulumi.js";
import { count, type Report, seconds, tally } from "./report.js";
import { installTerraform, terraform } from "./terraform.js";
import { lifelike, organize, policyArns } from "./work.js";

export const FEATURE_PARTS = ["previews", "deploys"];

/** Much quicker than ECS, so that what a tool adds stands out. */
const ECS_TIMING = { schedule: 500, start: 2500, health: 0, drain: 1000 };
const TASK_MS = 1000;

/** Times one command, and adds its row to the table. */
type Time = (feature: string, work: string, command: () => Promise<unknown>) => Promise<void>;

/** Times whole commands in real time, with plain JavaScript programs and the stricter reading of the quotas. */
export async function features(report: Report, chosen: string[], { small }: { small: boolean }): Promise<void> {
  const rows: string[][] = [];
  async function scene(play: (aws: Simulator, time: Time) => Promise<void>): Promise<void> {
    const aws = await Simulator.start();
    const time: Time = async (feature, work, command) => {
      lifelike(aws, "window").clearCalls();
      const startedAt = performance.now();
      await command();
      const ms = performance.now() - startedAt;
      const { calls, throttled } = tally(aws.calls);
      report.progress(`${feature} (${work})`, ms, aws.calls);
      report.requireFewThrottled(`${feature} (${work})`, tally(aws.calls));
      rows.push([feature, work, seconds(ms), count(calls), count(throttled)]);
    };
    await play(aws, time).finally(() => aws.stop());
  }

  if (chosen.includes("previews")) {
    await scene((aws, time) => previews(aws, time, "bulk", 1, 3));
    if (!small) await scene((aws, time) => previews(aws, time, "single", 4, 25));
  }
  if (chosen.includes("deploys")) {
    await scene(deploys);
    await scene(deployWithTerraform);
  }
  if (rows.length > 0) report.table(["Feature", "Work", "Time", "Calls", "Throttled"], rows);
}

async function previews(aws: Simulator, time: Time, style: "single" | "bulk", sets: number, accounts: number) {
  const project = await projectOf(aws, style);
  try {
    const work = organize(aws, sets, accounts);
    const want = (policies: number): void =>
      project.write("work.json", JSON.stringify({ ...work, policies: policyArns(policies) }));
    const size = `${sets} × ${accounts} accounts, ${style}`;
    want(5);
    await project.up().ok();
    await time("`pulumi preview`", `${size}, no change`, () => project.preview("--expect-no-changes").ok());
    want(10);
    await time("`pulumi preview`", `${size}, 5 more policies`, () => project.preview().ok());
    await time("`review`", `${size}, 5 more policies`, () =>
      command(aws, project, `review -- --stack ${project.stack}`),
    );
    deepStrictEqual(aws.writes(), []);
  } finally {
    await project.cleanup();
  }
}

async function deploys(aws: Simulator, time: Time): Promise<void> {
  const { ecs } = aws;
  const service = arrangeService(aws);
  const project = await projectOf(aws);
  const declare = (type: string, args: object): void =>
    project.program(
      `new (require("pulumi-aws-converge").ecs.${type})("it", ${JSON.stringify(args)}, { retainOnDelete: true });`,
    );
  try {
    await time("The command's start", "`--help`", () => command(aws, project, "--help"));

    declare("Service", service);
    await time("First deploy of a `Service`", FIRST_DEPLOY, () => project.up().ok());
    deepStrictEqual(ecs.running("web"), [service.taskDefinition, service.taskDefinition]);

    const next = ecs.addTaskDefinition("web");
    const client = new ECSClient(aws.clientConfig);
    await client.send(new UpdateServiceCommand({ cluster: "main", service: "web", taskDefinition: next }));
    client.destroy();
    const rollout = `rollout --cluster main --service web --task-definition ${next}`;
    await time("`rollout`", `${FIRST_DEPLOY}, and ${seconds(ECS_TIMING.drain)} to drain`, () =>
      command(aws, project, rollout),
    );
    deepStrictEqual(ecs.running("web"), [next, next]);

    const { name, desiredCount, ...placement } = service;
    declare("Task", { ...placement, taskDefinition: ecs.addTaskDefinition("migrate", { runsMs: TASK_MS }) });
    await time("`Task`", `${START} to start, and ${seconds(TASK_MS)} to run`, () => project.up().ok());
    deepStrictEqual(ecs.standaloneTasks().length, 1);
  } finally {
    await project.cleanup();
  }
}

async function deployWithTerraform(aws: Simulator, time: Time): Promise<void> {
  installTerraform();
  const service = arrangeService(aws);
  const contender = await terraform(aws, "terraform-ecs");
  await time("First deploy with Terraform", FIRST_DEPLOY, () => contender.apply(service)).finally(contender.cleanup);
  deepStrictEqual(aws.ecs.running("web"), [service.taskDefinition, service.taskDefinition]);
}

const START = seconds(ECS_TIMING.schedule + ECS_TIMING.start);
const FIRST_DEPLOY = `2 tasks, ${START} to start`;

function arrangeService({ ecs }: Simulator) {
  Object.assign(ecs.timing, ECS_TIMING);
  return {
    name: "web",
    cluster: ecs.addCluster("main"),
    taskDefinition: ecs.addTaskDefinition("web"),
    desiredCount: 2,
    launchType: "FARGATE",
    networkConfiguration: { subnets: ["subnet-a"] },
  };
}

/** Runs `pulumi-aws-converge` in the project, and throws unless it exits with 0. */
function command(aws: Simulator, { dir, env, engine }: Project, line: string): Promise<unknown> {
  const own = { PATH: [dirname(engine), env.PATH].join(delimiter), AWS_ENDPOINT_URL: aws.url, AWS_REGION: aws.region };
  const args = [join(checkout, "dist/cli/bin.js"), ...line.split(" ")];
  return startCommand(process.execPath, args, { cwd: dir, env: { ...env, ...own }, deadlineMs: 600_000 }).ok();
}
