import type { Connection } from "../../../aws/client/cloud";
import type { Validated } from "../../../reconcile/schema";
import type { Args as Selectors } from "../../../ssoadmin/assignments/args";
import { summarize } from "../../../ssoadmin/assignments/selection/summary";
import { holdsUnknown, UNKNOWN } from "../../engine-internals/protocol";
import type { Inputs } from "../../format";
import type { Request } from "../request";
import type { Args } from "../resource-types";
import { partlyKnown } from "./arguments";

/**
 * Further inputs, which say whom and which accounts an `AccountAssignments` selects. The engine refuses an `up` whose
 * checked inputs differ from those of its saved plan, so the plan binds these too.
 */
export async function resolvedInputs(
  request: Request,
  connection: Connection | undefined,
  { args, unknown }: Pick<Validated<Args>, "args" | "unknown">,
  olds: Partial<Inputs>,
): Promise<Partial<Inputs>> {
  const { meta, inputs, secret } = request;
  if (meta.kind !== "ssoadmin:AccountAssignments") return {};
  const goal = { args: args as unknown as Selectors, unknown: partlyKnown(inputs, unknown), secret };
  const summary =
    connection &&
    (await summarize(request.reader(connection, "check").aws, { ...goal, intent: "present" }, olds as object));
  const [accounts, principals] = [summary?.accounts, summary?.principals].map((part) =>
    part && (part.isFinal || !meta.dryRun) ? part.text : UNKNOWN,
  ) as [string, string];
  if (!meta.secret?.length) return { __resolvedTo: { accounts, principals } };
  // A digest of a few IDs can be guessed, and this is the one input that is sure to be secret.
  return {
    __resolvedTo: undefined,
    __state: holdsUnknown([accounts, principals]) ? UNKNOWN : `${accounts} ${principals}`,
  };
}
