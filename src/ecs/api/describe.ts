import type { DescribeServicesResponse, Service } from "@aws-sdk/client-ecs";
import { perIdentity } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { Batcher } from "../../aws/client/batcher";
import { AwsError, required } from "../../aws/errors";
import { SECOND } from "../../reconcile/time/duration";
import { Failure } from "../../reconcile/failure";
import { shortName } from "../names";
import { hasTaskSets, isActive, primaryOf } from "../services";

const BATCH_SIZE = 10;
/** How long a read waits for others to share its call. One that follows a rollout is in no hurry. */
const GATHERING = { prompt: 25, unhurried: 400 };
const SHARED_CALL_TIME = 5 * SECOND;

type Answer = Pick<DescribeServicesResponse, "services" | "failures"> & { lacksCluster?: true };

/** A shared call may fail for another resource's sake, such as a denial of that one service. Each then asks alone. */
const batcherOf = perIdentity(
  () =>
    new Batcher(BATCH_SIZE, async (aws, names, cluster) =>
      names.length > 1 ? ask(aws.withTimeout(SHARED_CALL_TIME), cluster, names).catch(() => undefined) : undefined,
    ),
);

/** The service in whatever status, or `undefined` if ECS says that it or its cluster is missing. */
export async function describeService(...request: Parameters<typeof lookUpService>): Promise<Service | undefined> {
  return (await lookUpService(...request)).service;
}

/** Like `describeService`, and says which of the two is missing. */
export async function lookUpService(
  aws: Aws,
  cluster: string,
  name: string,
  pace: keyof typeof GATHERING = "prompt",
): Promise<{ service?: Service; lacksCluster?: true }> {
  const shared = await batcherOf(aws).ask(aws, [name], GATHERING[pace], cluster);
  const answer = shared ?? (await ask(aws, cluster, [name]));
  return answer.lacksCluster ? { lacksCluster: true } : { service: find(answer, name) };
}

async function ask(aws: Aws, cluster: string, services: string[]): Promise<Answer> {
  try {
    return await aws.read("ecs", "DescribeServices", { cluster, services, include: ["TAGS"] });
  } catch (error) {
    if (!AwsError.is(error, "ClusterNotFoundException")) throw error;
    return { lacksCluster: true };
  }
}

function find({ services = [], failures = [] }: Answer, name: string): Service | undefined {
  const named = services.filter(({ serviceName }) => serviceName === name);
  const failure = failures.find(({ arn = "" }) => shortName(arn) === name);
  if (named.length > 0) return complete(named.find(isActive) ?? named[0], "DescribeServices");
  if (failure?.reason === "MISSING") return undefined;
  throw new Failure(`AWS did not describe the service: ${failure?.reason ?? "its answer leaves the service out"}.`);
}

/** Without these members a service would pass for deleted, or for complete with no task running. */
export function complete(answer: Service | undefined, operation: string): Service {
  const service = required(answer, operation, "service");
  required(service.serviceArn, operation, "serviceArn");
  if (required(service.status, operation, "status") !== "ACTIVE") return service;
  required(service.desiredCount, operation, "desiredCount");
  if (!hasTaskSets(service)) {
    required(primaryOf(service), operation, "primary deployment");
    for (const { id, runningCount } of service.deployments!) {
      required(id, operation, "deployment ID");
      required(runningCount, operation, "runningCount");
    }
  }
  return service;
}
