import { appendFileSync } from "node:fs";
import { stepsOf } from "../../../reconcile/plan";
import { obstaclesOf, sayings } from "../../../reconcile/print";
import { REVIEW_FILE, type PlanRecord } from "../../review-format";
import type { Request } from "../request";
import type { Args } from "../resource-types";

/** Under the `review` command, tells it what the resource is going to do. `args` are the arguments that are known. */
export async function recordPlan(request: Request, args: Args, unknown: ReadonlySet<string>): Promise<void> {
  const { run, urn, meta, type, report, shown, connection } = request;
  const file = process.env[REVIEW_FILE];
  if (!file || !run.isDryRun) return;
  const plan = shown?.plan ?? [];
  const record: PlanRecord = {
    urn,
    unknown: [...unknown],
    isPlanned: shown !== undefined,
    obstacles: obstaclesOf(plan).map(({ reason }) => report.redact(reason)),
    deletesFirst: !!shown?.goal.predecessor?.isDeletedFirst,
  };
  if (meta.kind.startsWith("ecs:")) {
    const steps = sayings(stepsOf(plan)).map(report.redact);
    const region = request.secret.has("region") ? undefined : connection?.region;
    record.deployment = {
      kind: meta.kind,
      account: connection?.session.account,
      region,
      label: report.redact(type.spec.label(args)),
      steps,
    };
  } else if (connection) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- no other command loads it.
    const { recordOnSet } = require("./review-on-set") as typeof import("./review-on-set");
    Object.assign(record, await recordOnSet(request, connection, args, record));
  }
  appendFileSync(file, `${JSON.stringify(record)}\n`);
}
