import type { Aws } from "../../aws/client/aws";
import { perAccount } from "../../aws/client/shared";
import { NotAttemptedError } from "../../reconcile/failure";
import { Memo } from "../../reconcile/memo";
import { SECOND } from "../../reconcile/time/duration";
import { POLICY_KINDS, type LivePolicies } from "../model/policy-kinds";
import { coordinatorOf } from "./coordinator";
import { readPolicies, readStale } from "./observe";

/** For renewing the records of a command's sets. Most of the answers serve the search for drift as well. */
const CALLS = 100;

const commandOf = perAccount(() => ({ callsLeft: CALLS, readings: new Memo() }));

/**
 * The set's policies as they were before the command wrote to it, if all its accounts had them then. `undefined` if that
 * was not read: an old record is safe to go on with, so only a first one is read whatever it costs.
 */
export function readIfCurrent(
  client: Aws,
  setArn: string,
  { ignoreAccountIds, isFirst }: { ignoreAccountIds: string[]; isFirst: boolean },
): Promise<{ current?: LivePolicies } | undefined> {
  const command = commandOf(client);
  const spend = (): void => {
    if (!isFirst && command.callsLeft-- <= 0) throw new NotAttemptedError("Enough records have been renewed.");
  };
  const set = coordinatorOf(client, setArn);
  async function read(): Promise<{ current?: LivePolicies }> {
    const aws = client.withTimeout(10 * SECOND);
    const policies = await readPolicies(aws.beforeEachCall(spend), set, POLICY_KINDS);
    // Second, so that an edit between the two reads shows here.
    const accounts = await readStale(aws, set, ignoreAccountIds);
    const isCurrent = !set.writes.isEdited && accounts?.stale.length === 0 && !accounts.mayBeIncomplete;
    return isCurrent ? { current: policies } : {};
  }
  return command.readings.get(setArn, () =>
    read().catch(() => {
      // Otherwise each set might wait as long again.
      command.callsLeft = 0;
      return undefined;
    }),
  );
}
