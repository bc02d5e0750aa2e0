import type { InstanceMetadata } from "@aws-sdk/client-sso-admin";
import { perIdentity } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { AwsError, required } from "../../aws/errors";
import { Organization } from "../../organizations/organization";
import { Failure } from "../../reconcile/failure";
import { Memo } from "../../reconcile/memo";
import { SECOND } from "../../reconcile/time/duration";
import { FULL_PAGES } from "./sets";

const readsOf = perIdentity(() => new Memo());

/** For a read that only improves an error. */
const TIMEOUT = 10 * SECOND;

export function listInstances(aws: Aws): Promise<InstanceMetadata[]> {
  const load = (): Promise<InstanceMetadata[]> => aws.list("ssoadmin", "ListInstances", FULL_PAGES, (p) => p.Instances);
  return readsOf(aws).get("all", load);
}

/** The ARN of the one Identity Center instance that the caller can see. */
export async function onlyInstance(aws: Aws): Promise<string> {
  const arns = (await listInstances(aws)).map((instance) => instance.InstanceArn!);
  if (arns.length === 1) return (await usable(aws, arns[0]!)).InstanceArn!;
  if (arns.length === 0) throw await notVisible(aws, "an Identity Center instance");
  throw new Failure(`There are ${arns.length} Identity Center instances: ${arns.join(", ")}`, {
    hint: "Say which one with `instanceArn`.",
  });
}

export async function identityStoreOf(aws: Aws, instanceArn: string): Promise<string> {
  return required((await usable(aws, instanceArn)).IdentityStoreId, "ListInstances", "IdentityStoreId");
}

/**
 * The failure, with the right account or region if the caller is in the wrong one. A member account and an additional
 * region both list the instance, and AWS then refuses every call without saying why. `arn` is the instance's
 * or a set's. Never fails.
 */
export async function withRightPlace(client: Aws, arn: string | undefined, failure: Failure): Promise<Failure> {
  const answer = answerBehind(failure);
  if (failure instanceof WrongPlaceError || (answer && !isAboutPlace(answer))) return failure;
  const aws = client.withTimeout(TIMEOUT);
  const instances = await listInstances(aws).catch(() => undefined);
  if (!instances || (!arn && instances.length !== 1)) return failure;

  const idIn = (value = ""): string | undefined => value.split("/")[1];
  const instance = instances.find((each) => !arn || idIn(each.InstanceArn) === idIn(arn));
  const place = instance
    ? (wrongRegion(aws, instance) ?? (answer && (await wrongAccount(aws, instance, answer))))
    : await notVisible(aws, "the instance");
  return place
    ? new WrongPlaceError(`${failure.message}\n${place.message}`, { hint: place.hint, cause: failure })
    : failure;
}

class WrongPlaceError extends Failure {}

async function usable(aws: Aws, instanceArn: string): Promise<InstanceMetadata> {
  const instance = (await listInstances(aws)).find((each) => each.InstanceArn === instanceArn);
  if (!instance) throw await notVisible(aws, `the instance ${instanceArn}`);
  const failure = wrongRegion(aws, instance);
  if (failure) throw failure;
  return instance;
}

function wrongRegion({ connection: { region } }: Aws, { PrimaryRegion }: InstanceMetadata): Failure | undefined {
  if (!PrimaryRegion || PrimaryRegion === region) return undefined;
  return new WrongPlaceError(
    `${region} is an additional region of the instance. Permission sets and assignments are only in its primary region.`,
    { hint: `Set the region to ${PrimaryRegion}.` },
  );
}

/** A delegated administrator does not own the instance either, but may list its sets. */
async function wrongAccount(aws: Aws, instance: InstanceMetadata, answer: AwsError): Promise<Failure | undefined> {
  const { InstanceArn, OwnerAccountId: owner } = instance;
  const caller = aws.connection.session.account;
  if (/account instances/.test(answer.text)) {
    return new WrongPlaceError("Only an organization's instance has permission sets.", {
      hint: `Use that instance, from ${await administrators(aws)}.`,
    });
  }
  if (answer.code !== "AccessDeniedException" || !owner || !caller || owner === caller) return undefined;
  const isDenied = await readsOf(aws).get(`is denied ${InstanceArn}`, () =>
    aws.read("ssoadmin", "ListPermissionSets", { InstanceArn, MaxResults: 1 }).then(
      () => false,
      (error: unknown) => AwsError.is(error, "AccessDeniedException"),
    ),
  );
  if (!isDenied) return undefined;
  return new WrongPlaceError(
    `The instance belongs to account ${owner}, and the credentials are for account ${caller}.`,
    {
      hint:
        `Sign in to account ${owner} or to its delegated administrator: no IAM policy can admit another member account. ` +
        `If ${caller} is that administrator, check the caller's IAM policies.`,
    },
  );
}

async function notVisible(aws: Aws, what: string): Promise<Failure> {
  const { session, region } = aws.connection;
  const caller = session.account ? `Account ${session.account}` : "The caller";
  return new WrongPlaceError(`${caller} does not see ${what} in ${region}.`, {
    hint: `Use the instance's primary region, and ${await administrators(aws)}.`,
  });
}

/** Any member account may ask which one is the management account. */
async function administrators(aws: Aws): Promise<string> {
  const id = await Organization.of(aws)
    .managementAccount(aws.withTimeout(TIMEOUT))
    .catch(() => undefined);
  return `the management account${id ? ` ${id}` : ""} or a delegated administrator`;
}

function answerBehind(error: unknown): AwsError | undefined {
  if (error instanceof AwsError) return error;
  return error instanceof Failure ? answerBehind(error.cause) : undefined;
}

function isAboutPlace({ code, reason }: AwsError): boolean {
  return !reason && /^(AccessDenied|ResourceNotFound|Validation|UnknownOperation)Exception$/.test(code);
}
