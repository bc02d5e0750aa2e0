import { perAccount } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { absent, isNotFound, type AwsError } from "../../aws/errors";
import type { AwsOperation } from "../../aws/resource";
import { skips } from "../../organizations/skipped-accounts";
import { SECOND } from "../../reconcile/time/duration";
import { Failure } from "../../reconcile/failure";
import { ensure } from "../../reconcile/memo";
import { retry } from "../../reconcile/time/retry";
import { Semaphore } from "../../reconcile/time/semaphore";
import { RequestFailedError, type RequestStatus } from "../api/request-failed-error";
import { requestAssignment, requestRemoval } from "../api/requests";
import type { Assignment } from "../model/assignment";
import { claimKeys } from "../model/claims";
import type { PermissionSetCoordinator } from "../provisioning/coordinator";
import { labelsFor } from "./assignment-labels";
import { completeRole, hasLeftoverRole } from "./leftover-role";
import { isListed } from "./listing";

/** How many requests may be open at once. Older editions of AWS's quota page give the smaller number. */
const OPEN_REQUESTS = { documented: 15, safe: 10 };

const STILL_LISTED =
  "The principal is no longer in the directory, so the assignment gives nobody access, but AWS still lists it. " +
  "Remove it in the Identity Center console or through AWS Support, then run `pulumi up` again.";

/** Removals share it, since it is not known whether they count towards the limit. */
class OpenRequests extends Semaphore {
  constructor() {
    super(OPEN_REQUESTS.documented, "waiting for other assignments to finish");
  }

  readonly waitOut = (error: AwsError): undefined => {
    if (error.kind === "throttled" || error.code === "ConflictException") this.size = OPEN_REQUESTS.safe;
  };
}

const openRequestsOf = perAccount(() => new OpenRequests());

const pendingAssignmentsOf = perAccount(() => new Map<string, Promise<RequestStatus>>());

/** Each request has its own verdict from AWS. Throws a `RequestFailedError` if AWS fails it. */
export async function assign(
  operation: AwsOperation,
  set: PermissionSetCoordinator,
  assignment: Assignment,
): Promise<void> {
  const { aws } = operation;
  const queue = openRequestsOf(aws);
  const send = (): Promise<RequestStatus> => requestAssignment(aws, set.arn, assignment, queue);
  // The resource that declares it and one that needs it to keep a role may ask at the same time.
  const pending = pendingAssignmentsOf(aws);
  const key = claimKeys.assignment(set.arn, assignment);
  const isLeftover = await hasLeftoverRole(aws, set, assignment.accountId);
  const status = await ensure(pending, key, () =>
    queue.run(aws, () => set.assigning(assignment.accountId, send)).finally(() => pending.delete(key)),
  );
  const failure = RequestFailedError.of(status, assignment.accountId);
  if (failure)
    throw failure.withoutAccount((await labelsFor(operation, set.arn, [assignment])).account(assignment.accountId));
  if (isLeftover) await completeRole(aws, set, assignment.accountId);
}

/** Removes it, unless another resource of the program declares it or its account is beyond reach for good. */
export async function unassign(
  operation: AwsOperation,
  set: PermissionSetCoordinator,
  assignment: Assignment,
): Promise<"removed" | "spared"> {
  const { aws, claims } = operation;
  const { accountId } = assignment;
  const queue = openRequestsOf(aws);
  let isSpared = false;
  const send = async (): Promise<RequestStatus | undefined> => {
    // Asked at the last moment, because the engine may have reached that other resource in the meantime.
    isSpared = claims.isWanted(claimKeys.assignment(set.arn, assignment));
    if (isSpared) return undefined;
    try {
      return await set.unassigning(accountId, () => requestRemoval(aws, set.arn, assignment, queue));
    } catch (error) {
      // "Not found" does not say what was not found.
      if (!isNotFound(error) || !(await isGone(aws, set, assignment))) throw error;
      return undefined;
    }
  };

  await set.withRoleLock(aws, accountId, async () => {
    const status = await queue.run(aws, send);
    if (!status) return;
    const failure = RequestFailedError.of(status, accountId);
    if (!failure || failure.kind === "already removed") return untilUnlisted(aws, set, assignment);
    // Another reason can mean the same, since AWS's words are no contract.
    if (failure.kind === "lost race" && (await isGone(aws, set, assignment))) return;
    if (failure.kind === "unknown principal" && (await isGoneSoon(aws, set, assignment))) return;
    const labels = await labelsFor(operation, set.arn, [assignment]);
    const left = `the assignment of ${labels.principal(assignment)} to ${labels.set} could not be removed there`;
    if (await skips(operation, accountId, left, labels.account(accountId))) return;
    throw failure.kind === "unknown principal"
      ? new Failure(failure.reason, { hint: STILL_LISTED })
      : failure.withoutAccount(labels.account(accountId));
  });
  return isSpared ? "spared" : "removed";
}

/** Only a clear answer shows it: a list that AWS left out does not. */
function isGone(aws: Aws, set: PermissionSetCoordinator, assignment: Assignment): Promise<boolean> {
  return isListed(aws, set, assignment).then(
    (listed) => listed === false,
    (error: unknown) => absent(error) ?? true,
  );
}

/** AWS can fail the removal of a principal that the directory has deleted, and remove the assignment all the same. */
async function isGoneSoon(aws: Aws, set: PermissionSetCoordinator, assignment: Assignment): Promise<boolean> {
  for (const pause of [0, SECOND, 2 * SECOND]) {
    await aws.deadline.pause(pause);
    if (await isGone(aws, set, assignment)) return true;
  }
  return false;
}

/** A create that follows must not find it in a lagging list and take it for existing. */
function untilUnlisted(aws: Aws, set: PermissionSetCoordinator, assignment: Assignment): Promise<void> {
  const stillListed = new Failure("AWS still lists the assignment.");
  const attempt = async (): Promise<void> => {
    if (await isListed(aws, set, assignment).catch(absent)) throw stillListed;
  };
  return retry(aws, attempt, (error) =>
    error === stillListed ? { waitingFor: "waiting for AWS to show the removal" } : undefined,
  ).catch((error: unknown) => Promise.reject(Object.assign(Failure.from(error), { mayHaveLanded: true })));
}
