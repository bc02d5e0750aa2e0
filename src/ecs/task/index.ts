import { isDeepStrictEqual } from "node:util";
import type { AwsResource } from "../../aws/resource";
import { HOUR } from "../../reconcile/time/duration";
import { shortName } from "../names";
import { conflicts, meaningOf, RUN_ARGUMENTS, schema } from "./args";
import { diagnose } from "./diagnose";
import { observe } from "./observe";
import { plan } from "./plan";
import { run } from "./run";
import { read, record, type TaskTypes } from "./state";

/** Runs one task to its end. ECS soon forgets a stopped task, so state alone says that it has run. */
export const task: AwsResource<TaskTypes> = {
  spec: {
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
    parseId: () => ({ args: {}, state: {} }),
  },
  declares: () => [],
  observe,
  plan,
  run,
  record,
  read,
  abilities: { diagnose },
};
