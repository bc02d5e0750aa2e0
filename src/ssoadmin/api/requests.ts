import { perAccount } from "../../aws/client/shared";
import type { Aws, CallOptions, Listing } from "../../aws/client/aws";
import { isNotFound, type AwsError } from "../../aws/errors";
import { AdaptivePoller } from "../../reconcile/time/adaptive-poller";
import { Deadline } from "../../reconcile/time/deadline";
import { LAG } from "../../reconcile/time/lag";
import { Failure, TimeoutError } from "../../reconcile/failure";
import { ensure } from "../../reconcile/memo";
import { retry, type RetryPolicy } from "../../reconcile/time/retry";
import { address, instanceOf } from "../model/arns";
import type { Assignment } from "../model/assignment";
import { RequestFailedError, type RequestStatus } from "./request-failed-error";
import { FULL_PAGES, MAY_OMIT } from "./sets";

/* A provisioning, an assignment and its removal are asynchronous requests. Each ends as SUCCEEDED or FAILED. */

type Options = Pick<CallOptions<never>, "waitOut">;

interface AsyncRequest {
  /** Requests that wait for the same thing take about equally long. */
  waitingFor: string;
  send(): Promise<RequestStatus | undefined>;
  describe(id: string, options: Options): Promise<RequestStatus | undefined>;
}

const pollersOf = perAccount(() => new Map<string, AdaptivePoller>());

const ATTEMPTS_AFTER_INTERNAL_ERRORS = 3;

/** Provisions one account, or all that hold the set. */
export function requestProvisioning(aws: Aws, setArn: string, accountId?: string): Promise<RequestStatus> {
  const TargetType = accountId ? "AWS_ACCOUNT" : "ALL_PROVISIONED_ACCOUNTS";
  const input = { ...address(setArn), TargetType, TargetId: accountId } as const;
  return carryOut(aws, {
    waitingFor: "waiting for AWS to provision the set",
    send: async () => (await aws.write("ssoadmin", "ProvisionPermissionSet", input)).PermissionSetProvisioningStatus,
    describe: (id, options) => describeProvisioning(aws, instanceOf(setArn), id, options),
  });
}

/** With `isResent`, an earlier request for it has failed, or may have. */
export async function requestAssignment(
  aws: Aws,
  setArn: string,
  assignment: Assignment,
  { waitOut }: Options,
): Promise<RequestStatus & { isResent: boolean }> {
  const input = assignmentInput(setArn, assignment);
  let requests = 0;
  const recover = async (): Promise<undefined> => void requests++;
  const status = await carryOut(aws, {
    waitingFor: "waiting for AWS to assign",
    async send() {
      requests++;
      return (await aws.write("ssoadmin", "CreateAccountAssignment", input, { waitOut, recover }))
        .AccountAssignmentCreationStatus;
    },
    async describe(AccountAssignmentCreationRequestId, options) {
      const query = { InstanceArn: input.InstanceArn, AccountAssignmentCreationRequestId };
      return (await aws.read("ssoadmin", "DescribeAccountAssignmentCreationStatus", query, options))
        .AccountAssignmentCreationStatus;
    },
  });
  return { ...status, isResent: requests > 1 };
}

export function requestRemoval(
  aws: Aws,
  setArn: string,
  assignment: Assignment,
  options: Options,
): Promise<RequestStatus> {
  const input = assignmentInput(setArn, assignment);
  return carryOut(aws, {
    waitingFor: "waiting for AWS to remove the assignment",
    send: async () =>
      (await aws.write("ssoadmin", "DeleteAccountAssignment", input, options)).AccountAssignmentDeletionStatus,
    async describe(AccountAssignmentDeletionRequestId, options) {
      const query = { InstanceArn: input.InstanceArn, AccountAssignmentDeletionRequestId };
      return (await aws.read("ssoadmin", "DescribeAccountAssignmentDeletionStatus", query, options))
        .AccountAssignmentDeletionStatus;
    },
  });
}

/** The instance's provisioning requests that ended that way. The list does not say which set each was for. */
export function listProvisionings(
  aws: Aws,
  InstanceArn: string,
  Status: "FAILED" | "SUCCEEDED",
): Promise<Listing<RequestStatus>> {
  const query = { InstanceArn, Filter: { Status }, ...FULL_PAGES } as const;
  return aws.list(
    "ssoadmin",
    "ListPermissionSetProvisioningStatus",
    query,
    (page) => page.PermissionSetsProvisioningStatus,
    MAY_OMIT,
  );
}

export async function describeProvisioning(
  aws: Aws,
  InstanceArn: string,
  id: string,
  options?: Options,
): Promise<RequestStatus | undefined> {
  const query = { InstanceArn, ProvisionPermissionSetRequestId: id };
  return (await aws.read("ssoadmin", "DescribePermissionSetProvisioningStatus", query, options))
    .PermissionSetProvisioningStatus;
}

function assignmentInput(setArn: string, { principalType, principalId, accountId }: Assignment) {
  const target = { TargetType: "AWS_ACCOUNT", TargetId: accountId } as const;
  return { ...address(setArn), ...target, PrincipalType: principalType, PrincipalId: principalId };
}

/** Sends a request, again if it fails for a reason that passes, and resolves to its last status. */
function carryOut(aws: Aws, request: AsyncRequest): Promise<RequestStatus> {
  async function attempt(number: number): Promise<RequestStatus> {
    const accepted = await request.send();
    const status = await follow(aws, request, accepted).catch((error: unknown) => {
      throw Object.assign(Failure.from(error), { mayHaveLanded: true });
    });
    const failure = RequestFailedError.of(status);
    if (failure?.kind === "internal error" && number < ATTEMPTS_AFTER_INTERNAL_ERRORS) throw failure;
    return status;
  }
  return retry(aws, attempt, (error) =>
    error instanceof RequestFailedError
      ? { waitingFor: "waiting to try again after an internal error at AWS" }
      : undefined,
  );
}

async function follow(
  aws: Aws,
  { waitingFor, describe }: AsyncRequest,
  accepted?: RequestStatus,
): Promise<RequestStatus> {
  const id = accepted?.RequestId;
  if (hasEnded(accepted)) return accepted;
  if (!id) throw new Failure("AWS accepted the request but gave it no ID.");
  const { deadline, report } = aws;
  const sinceSent = new Deadline(deadline.clock, LAG.request);
  const waitOut = (error: AwsError): RetryPolicy | undefined =>
    isNotFound(error) ? { waitingFor: `waiting for AWS to show request ${id}`, deadline: sinceSent } : undefined;

  const poller = ensure(pollersOf(aws), waitingFor, () => new AdaptivePoller());
  return poller.poll(deadline, async () => {
    const status = await describe(id, { waitOut });
    if (hasEnded(status)) return status;
    if (deadline.expired) throw new TimeoutError(deadline, `still ${waitingFor} (request ${id}).`);
    report.status(waitingFor, deadline.remaining);
    return undefined;
  });
}

function hasEnded(status: RequestStatus | undefined): status is RequestStatus & { Status: "SUCCEEDED" | "FAILED" } {
  return status?.Status === "SUCCEEDED" || status?.Status === "FAILED";
}
