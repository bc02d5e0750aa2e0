import { isDeepStrictEqual } from "node:util";
import type { AwsResource } from "../../aws/resource";
import { HOUR } from "../../reconcile/time/duration";
import { explainTask } from "../diagnosis/tasks";
import { shortName } from "../names";
import { optionsOf } from "../options";
import { conflicts, meaningOf, RUN_ARGUMENTS, schema, type Args } from "./args";
import { observe, type Observed } from "./observe";
import { prefixOf, type Private, type TaskOperation } from "./operation";
import { failureOf, plan } from "./plan";

/** Runs one task to its end. ECS soon forgets a stopped task, so state alone says that it has run. */
export const task: AwsResource<Args, Private, Observed> = {
  schema: {
    arguments: schema,
    conflicts,
    equals: Object.fromEntries(
      RUN_ARGUMENTS.map((name) => [
        name,
        (a: unknown, b: unknown) => isDeepStrictEqual(meaningOf(name, a), meaningOf(name, b)),
      ]),
    ),
    replaceOnChanges: [],
    mayBeUnknown: schema.keyof().options,
    ownsNoObject: true,
  },
  timeout: HOUR,
  label: ({ taskDefinition }) =>
    `ECS task${typeof taskDefinition === "string" ? ` "${shortName(taskDefinition)}"` : ""}`,
  parseId: () => ({ args: {}, privateState: {} }),

  open(given) {
    const operation: TaskOperation = { ...given, state: { ...given.privateState }, ruledOut: new Set() };
    const { aws, args, changed, isCreate, state } = operation;
    if (isCreate || RUN_ARGUMENTS.some((name) => changed.has(name))) state.isDue = true;
    return {
      claims: () => [],
      // There is nothing to import or to look up.
      observe: async (options) => (options.purpose === "get" ? undefined : observe(operation, options)),
      read(observed) {
        const privateState = observed?.stage === "stopped" ? afterEnd(observed) : { ...state };
        const taskArn = privateState.launch?.taskArn ?? privateState.taskArn;
        return { id: prefixOf(operation).slice(0, -1), args: observed && args, outputs: { taskArn }, privateState };
      },
      plan: (observed) => plan(operation, observed ?? { stage: "unread" }),
      planDelete: () => [],
      diagnose: async (observed) =>
        observed.stage === "stopped" ? explainTask(aws, observed.task, optionsOf(operation).logLines) : [],
    };
  },
};

function afterEnd(observed: Observed & { stage: "stopped" }): Private {
  return { taskArn: observed.task.taskArn, ...(failureOf(observed) && { isDue: true }) };
}
