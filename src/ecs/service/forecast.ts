import type { Aws } from "../../aws/client/aws";
import type { Reader } from "../../aws/client/reader";
import { warning, type Remark } from "../../reconcile/plan";
import { SECOND } from "../../reconcile/time/duration";
import { LAG } from "../../reconcile/time/lag";
import { lookUpService } from "../api/describe";
import { verify } from "../checks";
import { checkBefore, nextDeployment } from "../deployment/plan";
import type { Check } from "../deployment/types";
import { shortName } from "../names";
import { countBeforeDelete } from "../api/deleted";
import { DEPLOYED, matches } from "./fields";
import { creationOf } from "./plan";
import { historyOf, isUnmade } from "./state";
import type { Goal, Seen, State } from "./types";
import { checkOf, wantedOf } from "./wanted";

/**
 * What stands in the way of the plan's steps, found before they run. As an explanation it only warns, since the same run
 * may make what is missing. The steps check for themselves, which is too late only where the old service goes first.
 */
export async function forecast(goal: Goal, state: State, seen: Seen, reader: Reader): Promise<Remark[] | undefined> {
  const explained = await reader.toExplain((aws) => explain(goal, state, seen, aws));
  const { predecessor } = goal;
  if (explained || !predecessor?.isDeletedFirst) return explained;
  const isTooLate = state.progress !== undefined || countBeforeDelete(reader.aws, predecessor.args) !== undefined;
  return isTooLate ? undefined : guardReplacement(goal, seen, reader.aws);
}

async function explain(goal: Goal, state: State, seen: Seen, aws: Aws): Promise<Remark[]> {
  const check = checkToCome(goal, state, seen);
  const remarks = check ? await verify(aws, check.subject, "warn") : [];
  if (!goal.isCreate || !seen.lacksCluster) return remarks;
  const cluster = `The cluster "${shortName(goal.args.cluster)}" is not there yet in ${goal.region}.`;
  return [warning(`${cluster} \`pulumi up\` fails unless it is made first.`), ...remarks];
}

function checkToCome(goal: Goal, state: State, seen: Seen): Check | undefined {
  const { service } = seen;
  if (goal.predecessor?.isDeletedFirst || (!service && isUnmade(goal, state))) return creationOf(goal, seen).check;
  // A create has found the service, and may adopt it.
  if (!goal.prior) return matches(service!, goal.args, DEPLOYED) ? undefined : checkOf(goal, 0, service);
  const wanted = wantedOf(goal, state, seen);
  return checkBefore(wanted, nextDeployment(wanted, historyOf(state), seen));
}

/** A replacement that deletes first has to be stopped while it is being planned, with the old service still there. */
async function guardReplacement(goal: Goal, seen: Seen, aws: Aws): Promise<Remark[]> {
  const { check } = creationOf(goal, seen);
  const remarks = [
    ...(await waitForCluster(goal, aws)),
    ...(check ? await verify(aws, check.subject, check.onFailure) : []),
  ];
  return remarks.map((remark) => (remark.kind === "blocked" ? { ...remark, failsPreview: true } : remark));
}

async function waitForCluster({ args, region }: Goal, aws: Aws): Promise<Remark[]> {
  const brief = aws.withTimeout(LAG.ecsName);
  for (; ; await brief.deadline.pause(2 * SECOND)) {
    const answer = await lookUpService(brief, args.cluster, args.name!).catch(() => undefined);
    if (!answer?.lacksCluster) return [];
    if (brief.deadline.expired) break;
  }
  const summary = `The cluster "${shortName(args.cluster)}" does not exist in ${region}.`;
  return [
    { kind: "blocked", summary, hint: "Correct `cluster`. If this program makes it, give that resource's `arn`." },
  ];
}
