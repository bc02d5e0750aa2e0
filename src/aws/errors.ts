import { Failure } from "../reconcile/failure";

interface SdkError extends Error {
  code?: string;
  Reason?: string;
  /** Only on an error that the SDK could parse. */
  $fault?: string;
  $metadata?: { httpStatusCode?: number; requestId?: string };
}

/** Network errors that come before a request has left. */
const NEVER_SENT = /^(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|EHOSTUNREACH|ENETUNREACH)$|CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;
const THROTTLED = /^(Throttling|(Request)?Throttled|TooManyRequests|RequestLimitExceeded|SlowDown)(Exception)?$/;
/** ECS reports under other names, such as `ClientException`, that a call of its own was throttled. */
const THROTTLED_TEXT = /^(Received throttling error|Rate exceeded)/;
/** STS could not fetch the identity provider's key, or get an answer from it. */
const TRANSIENT = /^(InvalidIdentityToken|IDPCommunicationError)(Exception)?$/;
const EXPIRED = /^ExpiredToken(Exception)?$/;
const BAD_KEYS = /^(UnrecognizedClient|InvalidClientTokenId|InvalidSignature|SignatureDoesNotMatch)(Exception)?$/;

/** One failed call. `mayHaveLanded` is true if this attempt at a write, or an earlier one, got no clear answer. */
export class AwsError extends Failure {
  /** AWS's name for the error, such as `ConflictException`; Node's for a network error; else such as `HTTP 403`. */
  readonly code: string;
  /** AWS's own words. */
  readonly text: string;
  /** Identity Center gives one when the fault lies with the instance's KMS key. */
  readonly reason?: string;
  /** A "transient" call had no effect, and may well succeed if it is sent again. */
  readonly kind: "refused" | "transient" | "throttled" | "no answer" | "unreachable";

  /**
   * `action` is the call's IAM action, such as `sso:CreatePermissionSet`. `secrets` are the keys and tokens that
   * it carried: an error about a signature quotes the whole request.
   */
  constructor(action: string, cause: unknown, secrets: (string | undefined)[] = []) {
    const error = cause as SdkError;
    const status = error.$metadata?.httpStatusCode;
    const isUnnamed = status !== undefined && !isNamedByAws(error);
    const code = isUnnamed ? `HTTP ${status}` : status === undefined ? (error.code ?? error.name) : error.name;
    const text = secrets.reduce<string>(blankOut, wordsOf(error));
    const notes = [error.Reason, error.$metadata?.requestId && `request ${error.$metadata.requestId}`].filter(Boolean);
    const answer = `${code}${text && `: ${text}`}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
    const opening =
      status === undefined ? `${action} got no answer:` : isUnnamed ? `${action} got` : `AWS answered ${action} with`;
    super(`${opening} ${answer}`, { cause });
    this.code = code;
    this.text = text;
    this.reason = error.Reason;
    this.kind = kindOf(this, status);
    this.hint = hintFor(this, action);
    this.isFatal = this.hasExpired || BAD_KEYS.test(code) || isAboutKms(this) || this.kind === "unreachable";
  }

  /** The call's credentials will never work again. */
  get hasExpired(): boolean {
    return EXPIRED.test(this.code);
  }

  /** Whether this is the given error of AWS's, optionally with a message that matches. */
  static is(error: unknown, code: string, text?: RegExp): error is AwsError {
    return error instanceof AwsError && error.code === code && (text?.test(error.text) ?? true);
  }
}

/** Whether AWS said that the object does not exist. The same error about a KMS key says nothing about the object. */
export function isNotFound(error: unknown): error is AwsError {
  return AwsError.is(error, "ResourceNotFoundException") && !isAboutKms(error);
}

/** For `.catch`: turns "does not exist" into `undefined`, and lets every other failure through. */
export function absent(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}

/** A member that AWS always sends. An answer without it is a failed read, and says nothing about the object. */
export function required<T>(value: T | null | undefined, operation: string, member: string): T {
  if (value !== undefined && value !== null) return value;
  throw new Failure(`AWS's answer to ${operation} has no ${member}.`, {
    hint: "Run the command again. If this lasts, check the proxy and `aws:endpoints`.",
    mayHaveLanded: !/^(Get|List|Describe)/.test(operation),
  });
}

function isAboutKms({ reason, text }: AwsError): boolean {
  return (reason?.startsWith("KMS_") ?? false) || /\bKMS key\b|\bKMS_[A-Z]\w+Exception/.test(text);
}

/** False for a proxy's error page, and for a reply that is empty or broke off. */
function isNamedByAws({ $fault, name, message }: SdkError): boolean {
  return $fault !== undefined && name !== "Unknown" && !(name === "NotFound" && message === "Unknown");
}

function wordsOf(error: SdkError): string {
  if (error.name === "AbortError") return "the connection hung and was given up";
  if (error.$metadata?.httpStatusCode !== undefined && !error.$fault) {
    // A parser's message quotes the reply, which may hold keys.
    return error.code ? `the reply broke off (${error.code})` : "the reply is not in AWS's format";
  }
  if (/^Unknown(Error)?$/.test(error.message)) return "";
  // AWS appends the rejected policy, which may be a secret.
  return error.message.replace(/(Invalid PermissionsPolicy Document)[^]*/, "$1");
}

function blankOut(text: string, secret: string | undefined): string {
  // A short one is a stand-in such as `test`, and would match inside other words.
  return secret && secret.length >= 8 ? text.replaceAll(secret, "[secret]") : text;
}

function kindOf(error: AwsError, status: number | undefined): AwsError["kind"] {
  const { code, text } = error;
  if (status === undefined) return NEVER_SENT.test(code) ? "unreachable" : "no answer";
  if (status === 429 || THROTTLED.test(code)) return "throttled";
  // A status of 200 here means that the reply broke off, and a 408 that a proxy tired of waiting.
  if (status < 400 || status === 408 || status >= 500) return "no answer";
  if (THROTTLED_TEXT.test(text)) return "throttled";
  return TRANSIENT.test(code) || isClockSkew(error) ? "transient" : "refused";
}

/** The SDK's client takes AWS's time from such a reply, and signs its next request with that. */
function isClockSkew({ code, text }: AwsError): boolean {
  return /^Request(Expired|InTheFuture|TimeTooSkewed)/.test(code) || /^Signature (expired|not yet current)/.test(text);
}

function hintFor(error: AwsError, action: string): string | undefined {
  if (isAboutKms(error))
    return "Check that the instance's KMS key exists, is enabled and allows the caller `kms:Decrypt`.";
  if (error.kind === "unreachable") return "Check the network, the proxy, the region and `aws:endpoints`.";
  if (error.hasExpired) return "Renew the credentials, then run the command again.";
  if (isClockSkew(error)) return "Set this machine's clock to the right time, then run the command again.";
  if (/^HTTP [34]/.test(error.code) && error.kind !== "throttled") {
    return "This looks like a proxy's or a firewall's answer. Check that it admits AWS's hosts, and check `aws:endpoints`.";
  }
  if (error.code.startsWith("AccessDenied") && !error.text.includes("iam:")) {
    return `Check that the caller is allowed \`${action}\`, then run the command again.`;
  }
  return undefined;
}
