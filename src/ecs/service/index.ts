import type { AwsResource } from "../../aws/resource";
import { sameTags } from "../../aws/tags";
import { diagnose } from "../deployment/diagnose";
import { rollBack } from "../deployment/rollback";
import { parseId, serviceLabel } from "../names";
import { DEFAULT_TIMEOUT, optionsOf } from "../options";
import { hasOwnRole, schema } from "./args";
import { lostCount, returnsToLaunchType } from "./capacity";
import { conflicts } from "./conflicts";
import { FIELD_NAMES, IDENTITY, isSame } from "./fields";
import { findInterrupted, unmark } from "./interrupted";
import { observe } from "./observe";
import { plan, thingOf } from "./plan";
import { read, settled } from "./read";
import { run } from "./run";
import { historyOf, record, termsOf, withHistory, type Types } from "./state";

export const service: AwsResource<Types> = {
  spec: {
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
      nameScope: "cluster",
    },
    timeout: DEFAULT_TIMEOUT,
    label: serviceLabel,
    parseId(id) {
      const { arn, cluster, name } = parseId(id);
      return { args: { name, ...(cluster && { cluster }) }, state: arn ? { arn } : {} };
    },
  },

  declares: (goal) => [
    { ...thingOf(goal), unique: { what: `the ${serviceLabel(goal.args)}`, hint: "Give each its own `name`." } },
  ],
  observe,
  plan,
  run,
  record,
  read,

  abilities: {
    findInterrupted,
    unmark,
    settled,
    updatesInPlace: (name, args, recorded) =>
      name === "launchType"
        ? returnsToLaunchType(args, recorded)
        : name === "iamRole" && !!recorded.state.roleSwapped && !hasOwnRole(args),
    diagnose: async (goal, state, seen, { aws }) => [
      ...(await diagnose(aws, termsOf(goal).target, state.progress, optionsOf(goal).logLines)),
      ...lostCount(goal, state, seen),
    ],
    async rollBack(goal, state, aws) {
      if (!goal.args.rollbackOnFailure) return undefined;
      const undone = await rollBack(aws, termsOf(goal).target, historyOf(state));
      return undone && { lines: undone.lines, state: withHistory(state, undone.state) };
    },
  },
};
