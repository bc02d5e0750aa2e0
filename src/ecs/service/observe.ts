import type { Service } from "@aws-sdk/client-ecs";
import { perAccount } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { checkDrift } from "../../aws/client/reader";
import type { Change } from "../../reconcile/plan";
import { SECOND } from "../../reconcile/time/duration";
import type { ObserveOptions } from "../../reconcile/resource";
import { isActive, lookUpService } from "../api/describe";
import { isBareFamily } from "../names";
import { replacedCount, startingCount } from "./capacity";
import { checkCluster, checkRevision } from "./checks";
import { matches } from "./fields";
import { isMarkedBy } from "./interrupted";
import type { ServiceOperation } from "./operation";

/** AWS does not promise that its operations all round a timestamp alike. */
const ROUNDING = SECOND;

export interface Observed {
  purpose: ObserveOptions["purpose"];
  /** The service of this name. */
  service?: Service;
  /** False for a stranger's service, and for an earlier one that a stale read shows. */
  isOurs: boolean;
  /** A preview did without the read, so state is all that is known. */
  isUnread?: true;
  lacksCluster?: true;
  /** Where the program gives a bare family: the ARN of its latest revision, if that could be found out. */
  latestRevision?: string;
  /** In a replacement: the desired count of the service that is being replaced. */
  replacedCount?: number;
  /** What the checks of the cluster, and of a revision that is about to be deployed, have to say. */
  checks?: Change[];
  /** What is left of the rollout that is being followed. */
  rollout?: Change;
}

/** A stale read can show a service as active after its delete, and its replacement must not take it for its own. */
const deletedServicesOf = perAccount(() => new Set<string>());

export async function observe(operation: ServiceOperation, { purpose }: ObserveOptions): Promise<Observed> {
  const observed = await lookIfWorthIt(operation, purpose);
  if (purpose !== "preview" && purpose !== "apply") return observed;
  const { latestRevision, replacedCount } = observed;
  const situation = {
    purpose,
    live: ourService(observed),
    latestRevision,
    startingCount: startingCount(operation, replacedCount),
  };
  const ofCluster = purpose === "preview" ? await checkCluster(operation, observed.lacksCluster) : [];
  return { ...observed, checks: [...ofCluster, ...(await checkRevision(operation, situation))] };
}

async function lookIfWorthIt(operation: ServiceOperation, purpose: Observed["purpose"]): Promise<Observed> {
  const { aws, isCreate, isDryRun, unknown } = operation;
  if (purpose !== "preview") return look(operation, aws, purpose);
  // A create that is about to run looks for itself.
  const canDoWithout = (isCreate && !isDryRun) || unknown.has("name") || unknown.has("cluster");
  const observed = canDoWithout ? undefined : await checkDrift(aws, (brief) => look(operation, brief, purpose));
  return observed ?? { purpose, isOurs: false, isUnread: true };
}

/** The resource's own service, if it is active. */
export function ourService(observed: Observed | undefined): Service | undefined {
  return observed?.isOurs && isActive(observed.service) ? observed.service : undefined;
}

async function look(operation: ServiceOperation, aws: Aws, purpose: Observed["purpose"]): Promise<Observed> {
  const { args, isCreate, prior, reply, rollout, deleted } = operation;
  const { cluster = "default", name, taskDefinition } = args;
  const observed: Observed = { purpose, isOurs: false };
  if (isCreate && !prior && !reply) observed.replacedCount = await replacedCount(operation, aws);

  const { service, lacksCluster } = await lookUpService(
    aws,
    cluster,
    name!,
    rollout || deleted ? "unhurried" : "prompt",
  );
  if (!service) return { ...observed, lacksCluster };
  if (!isActive(service)) noteDeleted(aws, service);
  else if (deletedServicesOf(aws).has(fingerprint(service))) {
    return { ...observed, service: { ...service, status: "DRAINING" }, isOurs: true };
  }

  Object.assign(observed, { service, isOurs: isOurs(operation, service) });
  if (!ourService(observed) || purpose === "delete") return observed;
  const latest = await (operation.latestRevision ??= latestRevision(aws, taskDefinition));
  return { ...observed, latestRevision: latest, rollout: await rollout?.judge(service) };
}

export function noteDeleted(aws: Aws, service: Service): void {
  deletedServicesOf(aws).add(fingerprint(service));
}

/** Whether a create may take what it finds is for the life cycle to decide. */
function isOurs({ prior, state, isCreate, marker }: ServiceOperation, service: Service): boolean {
  if (state.creating && !isCreate)
    return isMarkedBy(marker, service) || (prior !== undefined && matches(service, prior));
  const createdAt = service.createdAt?.getTime();
  return state.createdAt === undefined || createdAt === undefined || Math.abs(createdAt - state.createdAt) < ROUNDING;
}

/** The resource can do without this look-up, which @pulumi/aws needs no permission for. */
async function latestRevision(aws: Aws, taskDefinition: string | undefined): Promise<string | undefined> {
  if (!isBareFamily(taskDefinition)) return undefined;
  const answer = await aws
    .withTimeout(10 * SECOND)
    .read("ecs", "DescribeTaskDefinition", { taskDefinition })
    .catch(() => undefined);
  return answer?.taskDefinition?.taskDefinitionArn;
}

function fingerprint({ serviceArn, createdAt }: Service): string {
  return `${serviceArn} ${createdAt?.getTime()}`;
}
