import { Simulator, type SimulatorOptions } from "../simulator";
import { isolateEnvironment } from "./environment";
import { ModelStack } from "./model-stack";
import { VirtualClock } from "./virtual-clock";

export { outputOf, resource, type Program } from "./program";

const SERVICES = [
  "ssoadmin",
  "ecs",
  "sts",
  "organizations",
  "identitystore",
  "sso",
  "appautoscaling",
  "ecr",
  "elbv2",
  "iam",
  "logs",
  "secretsmanager",
  "ssm",
];

/** A simulator and a stack on one virtual clock. It takes over this process's AWS environment until it is stopped. */
export async function startWorld(options: SimulatorOptions = {}) {
  const clock = new VirtualClock();
  const aws = await Simulator.start({ clock: clock.forServer, ...options });
  const { home, restore } = isolateEnvironment({
    AWS_ACCESS_KEY_ID: aws.keys.default.accessKeyId,
    AWS_SECRET_ACCESS_KEY: aws.keys.default.secretAccessKey,
  });

  const endpoints = Object.fromEntries(SERVICES.map((service) => [service, aws.url]));
  const newStack = () => new ModelStack(clock, { region: aws.region, endpoints }, aws);
  async function stop() {
    restore();
    await aws.stop();
  }
  return { aws, clock, home, stack: newStack(), newStack, stop };
}

export type World = Awaited<ReturnType<typeof startWorld>>;

/** Call at the top of a test file. Returns a `startWorld` whose worlds are stopped after each test. */
export function worlds() {
  const started: World[] = [];
  afterEach(async () => {
    for (const world of started.splice(0).reverse()) await world.stop();
  });
  return async (options?: SimulatorOptions) => {
    started.push(await startWorld(options));
    return started.at(-1)!;
  };
}
