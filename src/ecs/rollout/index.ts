import type { AwsResource } from "../../aws/resource";
import { sameTags } from "../../aws/tags";
import type { Problem } from "../../reconcile/schema";
import { diagnose } from "../deployment/diagnose";
import { rollBack } from "../deployment/rollback";
import { runDeployment } from "../deployment/run";
import { afterSeeing, afterStep, afterSuccess, isOutdated } from "../deployment/state";
import type { History, Outcome, Seen, Step } from "../deployment/types";
import { parseId, serviceLabel, shortName } from "../names";
import { DEFAULT_TIMEOUT, optionsOf } from "../options";
import { primaryOf, primarySet } from "../services";
import { locate, schema, type Args } from "./args";
import { observe } from "./observe";
import { mayPrecedeRevert, plan, termsOf, type Goal } from "./plan";

/** Sees a revision through on a service that something else manages. It has no object in AWS, and deletes nothing. */
export const rollout: AwsResource<{ args: Args; state: History; seen: Seen; step: Step; outcome: Outcome }> = {
  spec: {
    schema: {
      arguments: schema,
      conflicts,
      equals: {
        taskDefinition: (declared, recorded) => shortName(declared ?? "") === shortName(recorded ?? ""),
        triggers: sameTags,
      },
      replaceOnChanges: ["service"],
      ownsNoObject: true,
    },
    timeout: DEFAULT_TIMEOUT,
    label,
    parseId: (id) => ({ args: { service: id, cluster: parseId(id).cluster }, state: {} }),
  },

  declares({ args, account, region }) {
    const { cluster, name } = locate(args);
    return [
      { scope: `ecs rollouts ${account} ${region} ${shortName(cluster)}`, key: name, unique: { what: label(args) } },
    ];
  },
  observe,
  plan,
  run: runDeployment,

  record(goal, state, event) {
    if (event.kind === "saw") return afterSeeing(state, event.seen);
    if (event.kind === "finished") return afterSuccess(state);
    return event.results.reduce((history, result) => afterStep(termsOf(goal), history, result), state);
  },

  read(goal, state, seen) {
    const exists = seen.service !== undefined || seen.isUnread;
    const args = exists ? { ...goal.args, taskDefinition: revisionToRecord(goal, state, seen) } : undefined;
    return { id: goal.args.service, args, outputs: {}, mayBeStale: mayPrecedeRevert(goal, seen) };
  },

  abilities: {
    diagnose: (goal, { progress }, _, { aws }) => diagnose(aws, locate(goal.args), progress, optionsOf(goal).logLines),
    rollBack: async ({ args }, state, aws) => (args.rollbackOnFailure ? rollBack(aws, locate(args), state) : undefined),
  },
};

function conflicts({ service, cluster }: Partial<Args>, unknown: ReadonlySet<keyof Args>): Problem[] {
  if (!service || parseId(service).cluster || cluster || unknown.has("cluster")) return [];
  const reason = "`cluster` is required, since the service's ARN has the old form that names none.";
  return [{ argument: "cluster", reason }];
}

function label({ service, cluster }: Partial<Args>): string {
  const isValid = schema.shape.service.safeParse(service).success;
  return `the rollout of ${serviceLabel(isValid ? locate({ service: service!, cluster }) : {})}`;
}

function revisionToRecord({ args, prior, changed }: Goal, state: History, { service, rolledBack }: Seen): string {
  const hasBegun = state.progress?.hasWritten || state.progress?.watch;
  // State must not come to hold a hotfix that has stopped the run, or the next run would deploy over it.
  if (prior && changed.has("taskDefinition") && !hasBegun) return prior.taskDefinition;
  // What a plain `up` is about to put right is no drift, and neither is what a stale read shows.
  if (!service || (rolledBack && !hasBegun) || (!hasBegun && isOutdated(state, service))) return args.taskDefinition;
  return (primaryOf(service) ?? primarySet(service))?.taskDefinition ?? args.taskDefinition;
}
