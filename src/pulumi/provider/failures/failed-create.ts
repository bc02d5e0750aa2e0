import type { Connection } from "../../../aws/client/cloud";
import { Failure } from "../../../reconcile/failure";
import { rechecked } from "../../../reconcile/time/rechecked";
import { instanceOf } from "../../../ssoadmin/model/arns";
import { scopes } from "../../../ssoadmin/model/declarations";
import { coordinatorOf } from "../../../ssoadmin/provisioning/coordinator";
import type { Request } from "../request";

/* With `--continue-on-error` the engine goes on to delete what a failed or skipped create was to replace, or to take over. */

export function refuseIfNotReplaced({ run, urn }: Request, id: string): void {
  const { failed, predecessor } = run.notesOn(urn);
  if (failed) throw leftAsItIs("Its replacement has failed");
  const wasReplacedEarlier = predecessor && predecessor.id !== id;
  if (wasReplacedEarlier && run.declarations.isPlanned(urn))
    throw leftAsItIs("Its replacement was skipped after a failure");
}

/** It goes by the set's name, since a create can fail before it has learnt the ARN. */
export async function refuseIfSetNotAdopted(request: Request, connection: Connection, setArn: unknown): Promise<void> {
  if (typeof setArn !== "string") return;
  const { run, urn } = request;
  const claims = run.declarations.viewOf(urn).others(scopes.setNames(instanceOf(setArn)));
  const failed = claims.filter(({ by, stage }) => stage === "failed" && run.notesOn(by).isCreate);
  if (failed.length === 0) return;
  const { aws } = request.reader(connection, "delete");
  const set = await rechecked(aws.deadline, (isAgain) => coordinatorOf(aws, setArn).describe(aws.cached(!isAgain)));
  if (failed.some(({ key }) => key === set?.Name)) throw leftAsItIs("Another resource has failed to take over its set");
}

function leftAsItIs(reason: string): Failure {
  return new Failure(`${reason}, so it was left as it is.`, { hint: "Fix that failure first." });
}
