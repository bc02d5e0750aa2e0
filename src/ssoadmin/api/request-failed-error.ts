import { Failure } from "../../reconcile/failure";
import { quoteReference } from "../model/policy-kinds";

/** The status of a provisioning, an assignment or its removal. */
export interface RequestStatus {
  Status?: string;
  RequestId?: string;
  FailureReason?: string;
  CreatedDate?: Date;
  PermissionSetArn?: string;
  /** For a provisioning of one account. */
  AccountId?: string;
}

const CAUSES = {
  "missing policy": /Not supported policy/,
  "lost race": /Permission set provision not found|Assignment not found/,
  "already removed": /EntitlementItem doesn't exist/,
  "unknown principal": /assignee .* was not found in directory/,
  "denied by IAM": /Access denied by IAM/,
  "unreachable account": /Obtaining permissions to manage your AWS account/,
  "internal error": /unexpected internal service exception/,
};

/** A request that ended as FAILED. AWS gives one reason, however many accounts it failed in. */
export class RequestFailedError extends Failure {
  readonly kind: keyof typeof CAUSES | "unknown";
  readonly accountId: string | undefined;
  /** The missing customer managed policy, as path and name. AWS may leave the path out. */
  readonly policy: string | undefined;
  /** AWS's words, and the request's ID. */
  readonly reason: string;
  /** How hints name the account. */
  accountLabel: string | undefined;

  constructor(
    { FailureReason = "AWS gave no reason.", RequestId }: RequestStatus,
    target?: string,
    readonly of?: "removal",
  ) {
    const accountId = target ?? /(?:iam::|account '?)(\d{12})\b/.exec(FailureReason)?.[1];
    const reason = `${FailureReason} (request ${RequestId})`;
    super(`${accountId ? `${accountId}: ` : ""}${reason}`, { isVerdict: true });
    this.reason = reason;
    const kinds = Object.keys(CAUSES) as (keyof typeof CAUSES)[];
    this.kind = kinds.find((kind) => CAUSES[kind].test(FailureReason)) ?? "unknown";
    this.accountId = this.accountLabel = accountId;
    this.policy = /Not supported policy arn:\S*?:policy(\/[\w+=,.@/-]*[\w+=,@-])/.exec(FailureReason)?.[1];
    this.hint = this.hintsFor([this]).join("\n");
  }

  /** `undefined` unless the request has failed. `target` is the one account that it was for. */
  static of(status: RequestStatus | undefined, target?: string, of?: "removal"): RequestFailedError | undefined {
    return status?.Status === "FAILED" ? new RequestFailedError(status, target, of) : undefined;
  }

  /** For a caller whose own message names the account, as `label`. */
  withoutAccount(label: string): this {
    this.message = this.reason;
    this.accountLabel = label;
    this.hint = this.hintsFor([this]).join("\n");
    return this;
  }

  protected override hintsFor(failures: readonly RequestFailedError[]): string[] {
    const kinds = [...new Set(failures.map(({ kind }) => kind))];
    const hints = kinds.map((kind) => hintFor(failures.filter((failure) => failure.kind === kind)));
    if (failures.some(({ accountId, kind }) => accountId && kind !== "unknown principal")) hints.push(IGNORING);
    // A missing policy is known for what it is, so `up` finds its own way past one that the program has dropped.
    if (failures.some(({ kind, of }) => kind === "unknown" && !of)) hints.push(WAY_OUT);
    return hints;
  }
}

const IGNORING = "To skip an account, add its ID to the stack setting `aws-converge:ignoreAccountIds`.";
const STILL_LISTED =
  "The principal is no longer in the directory, so the assignment gives nobody access, but AWS still lists it. " +
  "Remove it in the Identity Center console or through AWS Support, then run `pulumi up` again.";
export const WAY_OUT =
  "Only if this run was to change or remove the faulty policy: run it once with `--target '**::NAME'`, " +
  "naming that policy's Pulumi resource.";

function hintFor(alike: RequestFailedError[]): string {
  const distinct = (values: (string | undefined)[]): string => [...new Set(values.filter(Boolean))].join(", ");
  const where = distinct(alike.map(({ accountLabel }) => accountLabel)) || "each account";
  switch (alike[0]?.kind) {
    case "missing policy": {
      const policy = distinct(alike.map(({ policy }) => policy && quoteReference(policy)));
      const create = `Create the customer managed policy ${policy || "that the set refers to"} in ${where}`;
      return `${create}, or correct or remove the reference to it, then run \`pulumi up\` again.`;
    }
    case "unknown principal":
      if (alike.every(({ of }) => of === "removal")) return STILL_LISTED;
      return "Correct the principal's ID and type, or wait for the directory to sync, then run `pulumi up` again.";
    case "denied by IAM":
      return "In the management account AWS acts with the caller's own rights. Allow the caller that IAM action.";
    case "unreachable account":
      return (
        `Most likely ${where} is closed or suspended, or has not enabled the instance's region. AWS Organizations did ` +
        "not confirm that it is inactive; asking needs `organizations:DescribeAccount` and `organizations:ListAccounts`."
      );
    default:
      return "Fix what AWS names, or give AWS Support the request ID, then run `pulumi up` again.";
  }
}
