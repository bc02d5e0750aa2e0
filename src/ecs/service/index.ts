import type { AwsResource } from "../../aws/resource";
import { sameTags } from "../../aws/tags";
import { planOf, type Change } from "../../reconcile/plan";
import { MINUTE, SECOND } from "../../reconcile/time/duration";
import { isActive } from "../api/describe";
import { parseId, serviceLabel, shortName } from "../names";
import { diagnoseRollout } from "../rollout/diagnose";
import { rollBack } from "../rollout/rollback";
import { schema, type Args } from "./args";
import { capacityOfCreate, capacityOfUpdate, outage, returnsToLaunchType, startingCount } from "./capacity";
import { conflicts } from "./conflicts";
import { creation } from "./create";
import { planDelete } from "./delete";
import { FIELD_NAMES, IDENTITY, isSame } from "./fields";
import { findInterrupted, unmark } from "./interrupted";
import { needsOf } from "./needs";
import { idleArguments, keptByEcs, longBake, newerRevision, unfinishedDeployment, updateInWords } from "./notices";
import { observe, ourService, type Observed } from "./observe";
import type { Private, ServiceOperation } from "./operation";
import { read } from "./read";
import { otherLaunchType, refusals } from "./refusals";
import { planUpdate } from "./update";

export const service: AwsResource<Args, Private, Observed> = {
  schema: {
    arguments: schema,
    conflicts,
    replaceOnChanges: IDENTITY,
    mayBeUnknown: schema.keyof().options,
    equals: {
      ...Object.fromEntries(FIELD_NAMES.map((name) => [name, isSame.bind(undefined, name)])),
      tags: sameTags,
      tagsAll: sameTags,
      triggers: sameTags,
    },
    autoNameLength: 255,
    deleteBeforeReplace: true,
  },
  timeout: 20 * MINUTE,
  label: serviceLabel,
  parseId(id) {
    const { arn, cluster, name } = parseId(id);
    return { args: { name, ...(cluster && { cluster }) }, privateState: arn ? { arn } : {} };
  },

  findInterrupted,
  updatesInPlace: (name, args, recorded) => name === "launchType" && returnsToLaunchType(args, recorded),

  open(given) {
    const { aws, args, claims, privateState, resumed } = given;
    const operation: ServiceOperation = { ...given, state: { ...privateState } };
    if (!resumed) delete operation.state.tagged;
    const key = `ecs ${aws.connection.session.account} ${aws.connection.region} ${shortName(args.cluster ?? "")} ${args.name}`;
    const what = serviceLabel(args);
    return {
      claims: () => [{ key, unique: { what: `the ${what}`, hint: "Give each its own `name`." } }],
      observe: (options) => observe(operation, options),
      read: (observed) => read(operation, observed),
      plan: (observed) => planOf(idleArguments(operation), observed?.checks, observed && plan(operation, observed)),
      planDelete: (observed) =>
        claims.isWanted(key)
          ? [{ kind: "info", summary: `The ${what} stays, since another resource now declares it.` }]
          : planDelete(operation, observed),
      unmark: (observed) => unmark(operation, ourService(observed)),
      diagnose: async ({ service }) =>
        operation.rollout && service ? diagnoseRollout(operation.rollout, service) : [],
      rollBack: async () => (operation.rollout && args.rollbackOnFailure ? rollBack(operation.rollout) : []),
    };
  },
};

function plan(operation: ServiceOperation, observed: Observed): Change[] {
  const { changed, isCreate, prior, reply, rollout } = operation;
  const isPreview = observed.purpose === "preview";
  const live = ourService(observed);
  if (isPreview && isCreate && !prior) return planOf(outage(operation), planCreate(operation, observed));
  if (reply && (live || !rollout)) return planOf(otherLaunchType(operation, reply), observed.rollout);
  if (!live && !observed.isUnread) {
    // A plain `up` leaves a service that someone deleted alone, and the life cycle warns of it.
    return isPreview && changed.size === 0 ? [] : whileAbsent(operation, observed);
  }

  const needs = needsOf(operation, live, observed.latestRevision);
  return planOf(
    refusals(operation, live, needs),
    keptByEcs(operation),
    isPreview && newerRevision(operation, observed),
    isPreview && updateInWords(operation, needs),
    unfinishedDeployment(operation, observed, needs),
    needs.deploys && longBake(operation),
    live && capacityOfUpdate(operation, live, needs),
    live && planUpdate(operation, live, needs),
    observed.rollout,
  );
}

function planCreate(operation: ServiceOperation, observed: Observed): Change[] {
  // Unless it has looked, a create may yet turn out to be an adoption.
  const isCertain = !observed.isUnread || operation.isDryRun;
  return planOf(
    isCertain && planOf(capacityOfCreate(operation, observed.replacedCount), longBake(operation)),
    creation(operation, startingCount(operation, observed.replacedCount)),
  );
}

function whileAbsent(operation: ServiceOperation, observed: Observed): Change[] {
  const { reply, prior, state } = operation;
  const isUnmade = (!prior && !reply) || state.creating;
  const isStrangers = !observed.isOurs && isActive(observed.service);

  if (isUnmade && observed.service?.status === "DRAINING") {
    return [{ kind: "wait", summary: "waiting for the previous service of this name to drain" }];
  }
  if (isUnmade && !isStrangers) return planCreate(operation, observed);

  const reason = isStrangers
    ? "The service that has this name now is not the one that this stack made."
    : "The service no longer exists.";
  const hint = `Run \`pulumi up --refresh\`${isStrangers ? " with another `name`, or with `adoptExisting` to take it over" : " to make it anew"}.`;
  if (observed.isOurs) return [{ kind: "blocked", summary: reason, hint }];
  // AWS advises allowing five minutes for a write to show.
  const limit = { key: "absent", ms: reply ? 5 * MINUTE : 15 * SECOND, reason };
  return [{ kind: "wait", summary: "waiting for ECS to show the service", hint, limit }];
}
