import type { AwsResource } from "../../../aws/resource";
import { MINUTE } from "../../../reconcile/time/duration";
import type { Snapshot } from "../../../reconcile/resource";
import { primaryOf } from "../../api/describe";
import { parseId, serviceLabel, shortName } from "../../names";
import { diagnoseRollout } from "../diagnose";
import { primarySet, revisionOf } from "../revision";
import { rollBack } from "../rollback";
import { observe, type Observed } from "./observe";
import { locate, schema, type Args, type Private, type RolloutOperation } from "./operation";
import { isAsked, plan } from "./plan";

/** Sees a revision through on a service that something else manages. It has no object in AWS, and deletes nothing. */
export const rollout: AwsResource<Args, Private, Observed> = {
  schema: {
    arguments: schema,
    conflicts: ({ service, cluster }, unknown) =>
      service && !parseId(service).cluster && !cluster && !unknown.has("cluster")
        ? [
            {
              argument: "cluster",
              reason: "`cluster` is required, since the service's ARN has the old form that names none.",
            },
          ]
        : [],
    equals: { taskDefinition: (declared, recorded) => shortName(declared ?? "") === shortName(recorded ?? "") },
    replaceOnChanges: ["service"],
    ownsNoObject: true,
  },
  timeout: 20 * MINUTE,
  label: ({ service, cluster }) =>
    `the rollout of ${serviceLabel(schema.shape.service.safeParse(service).success ? locate({ service: service!, cluster }) : {})}`,
  parseId: (id) => ({ args: { service: id, cluster: parseId(id).cluster }, privateState: {} }),

  open(given) {
    const operation: RolloutOperation = { ...given };
    const { aws, args } = operation;
    return {
      claims() {
        const { cluster, name } = locate(args);
        const key = `ecs rollout ${aws.connection.session.account} ${aws.connection.region} ${shortName(cluster)} ${name}`;
        return [{ key, unique: { what: rollout.label(args) } }];
      },
      observe: (options) => observe(operation, options),
      read: (observed) => read(operation, observed),
      plan: (observed) => plan(operation, observed),
      planDelete: () => [],
      diagnose: async ({ service }) =>
        operation.rollout && service ? diagnoseRollout(operation.rollout, service) : [],
      rollBack: async () => (operation.rollout && args.rollbackOnFailure ? rollBack(operation.rollout) : []),
    };
  },
};

function read(operation: RolloutOperation, observed: Observed | undefined): Snapshot<Args, Private> {
  const { args, privateState, rollout } = operation;
  const succeeded = rollout?.pending ? undefined : rollout?.deployment?.createdAt;
  const { service, purpose, rolledBack } = observed ?? {};
  // What a plain `up` is about to put right is no drift.
  const isPlanned = purpose === "preview" && (isAsked(operation) || rolledBack);
  const running = service && !isPlanned ? (primaryOf(service) ?? primarySet(service))?.taskDefinition : undefined;
  const pending = pendingAfter(operation, observed);
  // A run that fails before it deploys or follows has not seen the revision through either.
  const untried = service && isAsked(operation) ? attempt(operation, observed) : undefined;
  return {
    id: args.service,
    args: observed && { ...args, taskDefinition: running ?? args.taskDefinition },
    outputs: {},
    privateState: { since: succeeded?.getTime() ?? privateState.since, pending },
    onFailure: { pending: pending ?? untried },
  };
}

function pendingAfter(operation: RolloutOperation, observed: Observed | undefined): Private["pending"] {
  const { privateState, hasTried, rollout } = operation;
  const { pending } = privateState;
  if (!hasTried) {
    return pending && observed?.purpose === "refresh"
      ? { ...pending, known: [...new Set([...pending.known, ...attempt(operation, observed).known])] }
      : pending;
  }
  const left = rollout ? rollout.pending : { deployment: pending?.deployment, stuck: pending?.stuck };
  return left && { ...left, ...attempt(operation, observed) };
}

function attempt({ args, rollout }: RolloutOperation, observed: Observed | undefined): NonNullable<Private["pending"]> {
  const seen = [...(observed?.service?.deployments ?? []), ...(rollout?.predecessors ?? [])].map(revisionOf);
  return { revision: shortName(args.taskDefinition), known: [...new Set(seen)] };
}
