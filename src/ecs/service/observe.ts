import type { Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import type { Reader } from "../../aws/client/reader";
import { SECOND } from "../../reconcile/time/duration";
import { describeService } from "../api/describe";
import { findUndone, observeDeployment, readForVerdict } from "../deployment/observe";
import { ROUNDING } from "../deployment/state";
import { latestOfFamily } from "../api/tasks";
import { shortName } from "../names";
import { isActive } from "../services";
import { countBeforeDelete, lookUpWithoutGoingBack } from "../api/deleted";
import { hasCountDrifted } from "./capacity";
import { matches } from "./fields";
import { forecast } from "./forecast";
import { historyOf, isMarkedBy, termsOf } from "./state";
import type { Goal, Seen, State } from "./types";

export async function observe(goal: Goal, state: State, reader: Reader): Promise<Seen> {
  const seen = (await lookIfNamed(goal, state, reader)) ?? { at: reader.aws.deadline.clock.now(), isUnread: true };
  if (goal.intent !== "present") return seen;
  const scaling = await scalingOf(goal, seen, reader);
  return { ...seen, scaling, forecast: await forecast(goal, state, seen, reader) };
}

async function lookIfNamed(goal: Goal, state: State, reader: Reader): Promise<Seen | undefined> {
  if (goal.unknown.has("name") || goal.unknown.has("cluster")) return undefined;
  return readForVerdict(goal, reader, (aws) => look(goal, state, aws));
}

async function look(goal: Goal, state: State, aws: Aws): Promise<Seen> {
  const { args, intent, isCreate, prior } = goal;
  const { progress } = state;
  const target = { cluster: args.cluster ?? "default", name: args.name! };
  const replacedCount = isCreate && !prior && !progress?.reply ? await countOfReplaced(goal, aws) : state.replacedCount;

  const pace = progress?.watch || progress?.isDeleted ? "unhurried" : "prompt";
  const { service: named, lacksCluster } = await lookUpWithoutGoingBack(aws, target.cluster, target.name, pace);
  const isOurs = named !== undefined && isOwn(goal, state, named);
  const service = isOurs && isActive(named) ? named : undefined;

  // One answer serves the whole operation.
  const needsLatest = service && intent !== "absent" && !progress?.read;
  const latestRevision = needsLatest
    ? await latestOfFamily(aws, args.taskDefinition).catch(() => undefined)
    : progress?.latestRevision;
  const deployment = await observeDeployment(aws, target, historyOf(state), service);
  const rolledBack =
    service && intent === "present" ? await findUndone(aws, termsOf(goal), historyOf(state), service) : undefined;
  return { ...deployment, rolledBack, named, isOurs, lacksCluster, latestRevision, replacedCount };
}

/** Whether a create may take what it finds is for the life cycle to decide. */
function isOwn(goal: Goal, state: State, service: Service): boolean {
  const { prior, isCreate } = goal;
  if (state.creating && !isCreate) return isMarkedBy(goal, service) || (prior !== undefined && matches(service, prior));
  const createdAt = service.createdAt?.getTime();
  return state.createdAt === undefined || createdAt === undefined || Math.abs(createdAt - state.createdAt) < ROUNDING;
}

/** The desired count of the service that a create replaces. State's has to do for one that is gone or in another region. */
async function countOfReplaced(goal: Goal, aws: Aws): Promise<number | undefined> {
  const { predecessor } = goal;
  const old = predecessor?.args ?? goal.args;
  const noted = countBeforeDelete(aws, old);
  if (noted !== undefined || !predecessor) return noted;
  const [, , , region, account] = predecessor.id.split(":");
  // ECS or IAM may refuse a read that names another region's or account's cluster.
  if (region !== goal.region || account !== (goal.account ?? account)) return old.desiredCount;
  const service = await describeService(aws, old.cluster, old.name!);
  return isActive(service) && service.serviceArn === predecessor.id ? service.desiredCount : old.desiredCount;
}

/** Asked only if the count has moved from the program's. A failure counts as an answer, since the count is then left. */
async function scalingOf(goal: Goal, { service }: Seen, reader: Reader): Promise<Seen["scaling"]> {
  if (!service || !hasCountDrifted(goal, service)) return undefined;
  const ResourceIds = [`service/${shortName(goal.args.cluster)}/${service.serviceName}`];
  return reader.toCompare((aws) =>
    aws
      .withTimeout(10 * SECOND)
      .list(
        "appautoscaling",
        "DescribeScalableTargets",
        { ServiceNamespace: "ecs", ResourceIds },
        (page) => page.ScalableTargets,
      )
      .then(
        (targets) => (targets.length > 0 ? "automatic" : "manual"),
        () => "unknown" as const,
      ),
  );
}
