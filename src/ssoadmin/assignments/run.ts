import type { Aws } from "../../aws/client/aws";
import { perAccount } from "../../aws/client/shared";
import { absent, AwsError, isNotFound } from "../../aws/errors";
import { Failure } from "../../reconcile/failure";
import { ensure } from "../../reconcile/memo";
import { LAG } from "../../reconcile/time/lag";
import { retry } from "../../reconcile/time/retry";
import { Semaphore } from "../../reconcile/time/semaphore";
import { RequestFailedError, type RequestStatus } from "../api/request-failed-error";
import { requestAssignment, requestRemoval } from "../api/requests";
import { keyOf, type Assignment } from "../model/assignment";
import { detach } from "../policies/run";
import { coordinatorOf, type Coordinator } from "../provisioning/coordinator";
import { provision } from "../provisioning/run";
import { readIsListed } from "./listing";
import { LeftoverRoleError } from "./state";
import type { AssignStep, ProvisionAccountStep, RemoveStep, Step } from "./types";

/** How many requests may be open at once. Older editions of AWS's quota page give the smaller number. */
const OPEN_REQUESTS = { documented: 15, safe: 10 };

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
/** The resource that declares an assignment and one that needs it to keep a role may ask at the same time. */
const pendingOf = perAccount(() => new Map<string, Promise<void>>());

/** Each request has its own verdict from AWS. Throws a `RequestFailedError` if AWS fails it. */
export async function runAssignments(step: Step, aws: Aws): Promise<number | undefined> {
  if (step.op === "assign") await assign(aws, step);
  if (step.op === "remove") await unassign(aws, step);
  if (step.op === "complete role") await provisionAccount(aws, step);
  if (step.op === "provision") await provision(aws, step);
  if (step.op === "detach") await detach(aws, step);
  return step.op === "assign" ? aws.deadline.clock.now() : undefined;
}

async function assign(aws: Aws, step: AssignStep): Promise<void> {
  const { setArn, assignment, account } = step;
  const [set, queue, pending] = [coordinatorOf(aws, setArn), openRequestsOf(aws), pendingOf(aws)];
  const key = `${setArn} ${keyOf(assignment)}`;
  async function send(): Promise<void> {
    const status = await requestAssignment(aws, setArn, assignment, queue);
    if (status.isResent) set.writes.failedIn(assignment.accountId);
    const failure = RequestFailedError.of(status, assignment.accountId);
    if (failure) throw failure.withoutAccount(account);
  }

  if (step.besideAttachments) await set.queue.beforeAssigning(aws);
  await ensure(pending, key, () =>
    queue.run(aws, () => set.writes.assign(aws, assignment, send)).finally(() => pending.delete(key)),
  );
  if (!step.hasLeftoverRole && (await set.writes.hasFailedIn(assignment.accountId))) throw new LeftoverRoleError();
}

/** A caller that may only assign gets a warning. */
async function provisionAccount(aws: Aws, { setArn, accountId, account }: ProvisionAccountStep): Promise<void> {
  try {
    const failure = RequestFailedError.of(await coordinatorOf(aws, setArn).queue.request(aws, accountId), accountId);
    if (failure) throw failure.withoutAccount(account);
  } catch (error) {
    if (!AwsError.is(error, "AccessDeniedException")) throw error;
    aws.report.warn(
      `The role in ${account} is older than its assignment, and could not be provisioned: ${error.message}`,
    );
  }
}

function unassign(aws: Aws, { setArn, assignment, account }: RemoveStep): Promise<void> {
  const [set, queue] = [coordinatorOf(aws, setArn), openRequestsOf(aws)];
  const send = (): Promise<RequestStatus | undefined> =>
    set.writes
      .unassign(aws, assignment, () => requestRemoval(aws, setArn, assignment, queue))
      .catch(async (error: unknown) => {
        // "Not found" does not say what was not found.
        if (!isNotFound(error) || !(await isGone(aws, set, assignment))) throw error;
        return undefined;
      });

  return set.writes.withRoleLock(aws, assignment.accountId, async () => {
    const status = await queue.run(aws, send);
    if (!status) return;
    const failure = RequestFailedError.of(status, assignment.accountId, "removal");
    if (!failure || failure.kind === "already removed") return untilUnlisted(aws, set, assignment);
    // AWS can fail a removal, as of a principal that the directory has deleted, and remove the assignment all the same.
    const pauses = { "lost race": [0], "unknown principal": [0, ...LAG.rechecks] }[failure.kind as string] ?? [];
    for (const pause of pauses) {
      await aws.deadline.pause(pause);
      if (await isGone(aws, set, assignment)) return;
    }
    throw failure.withoutAccount(account);
  });
}

/** Only a clear answer shows it: a list that AWS left out does not. */
function isGone(aws: Aws, set: Coordinator, assignment: Assignment): Promise<boolean> {
  return readIsListed(aws, set, assignment).then(
    (listed) => listed === false,
    (error: unknown) => absent(error) ?? true,
  );
}

/** A create that follows must not find it in a lagging list and take it for existing. */
function untilUnlisted(aws: Aws, set: Coordinator, assignment: Assignment): Promise<void> {
  const stillListed = new Failure("AWS still lists the assignment.");
  const attempt = async (): Promise<void> => {
    if (await readIsListed(aws, set, assignment).catch(absent)) throw stillListed;
  };
  return retry(aws, attempt, (error) =>
    error === stillListed ? { waitingFor: "waiting for AWS to show the removal" } : undefined,
  ).catch((error: unknown) => Promise.reject(Object.assign(Failure.from(error), { mayHaveLanded: true })));
}
