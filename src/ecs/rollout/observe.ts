import type { Aws } from "../../aws/client/aws";
import type { Reader } from "../../aws/client/reader";
import { Failure } from "../../reconcile/failure";
import { describeService } from "../api/describe";
import { verify } from "../checks";
import { findRolledBack, findUndone, observeDeployment, readForVerdict } from "../deployment/observe";
import { checkBefore, nextDeployment } from "../deployment/plan";
import { isOutdated } from "../deployment/state";
import type { History, Seen } from "../deployment/types";
import { hasTaskSets, isActive } from "../services";
import { locate } from "./args";
import { termsOf, wantedOf, type Goal } from "./plan";

export async function observe(goal: Goal, state: History, reader: Reader): Promise<Seen> {
  const unread = { at: reader.aws.deadline.clock.now(), isUnread: true };
  if (goal.intent === "absent") return unread;
  refuseElsewhere(goal);
  const seen = await readForVerdict(goal, reader, (aws) => look(goal, state, aws));
  if (!seen?.service || goal.intent !== "present") return seen ?? unread;

  const wanted = wantedOf(goal, seen.service);
  const check = checkBefore(wanted, nextDeployment(wanted, state, seen));
  return { ...seen, forecast: check && (await reader.toExplain((aws) => verify(aws, check.subject, "warn"))) };
}

async function look(goal: Goal, state: History, aws: Aws): Promise<Seen> {
  const target = locate(goal.args);
  const isWatching = state.progress?.watch !== undefined;
  const found = await describeService(aws, target.cluster, target.name, isWatching ? "unhurried" : "prompt");
  const service = isActive(found) ? found : undefined;
  const seen = await observeDeployment(aws, target, state, service);
  if (!service || isWatching || goal.intent !== "present" || hasTaskSets(service) || isOutdated(state, service))
    return seen;

  const { isPrimary, isTriggered, revision } = wantedOf(goal, service);
  if (isPrimary && !isTriggered) return { ...seen, rolledBack: await findUndone(aws, termsOf(goal), state, service) };
  return { ...seen, rolledBack: await findRolledBack(aws, target, service, revision) };
}

/** The service is looked up by the name in its ARN, which a stranger here may have as well. */
function refuseElsewhere(goal: Goal): void {
  const [, , , region, account] = goal.args.service.split(":");
  const here = goal.account ?? account;
  if (!region || (region === goal.region && account === here)) return;
  throw new Failure(
    `The service is in account ${account} and ${region}, but this resource works in account ${here} and ${goal.region}.`,
    { hint: "Give it the service's `region` and `provider`." },
  );
}
