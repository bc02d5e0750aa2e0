import { perIdentity } from "../aws/client/shared";
import type { Aws } from "../aws/client/aws";
import { Directory } from "../identitystore/principals";
import { ensure } from "../reconcile/memo";
import { SECOND } from "../reconcile/time/duration";
import { printable } from "../reconcile/text";
import { identityStoreOf, onlyInstance } from "./api/instances";
import { PATTERN } from "./model/arns";
import { principalKey, type Principal } from "./model/assignment";

const PRINCIPAL_ID = new RegExp(`^${PATTERN.principalId}$`);

const unknownStoresOf = perIdentity(() => new Set<string | undefined>());

/** Names principals for a message: `group Developers (<id>)`, or `group <id>` if the name cannot be had. Never fails. */
export async function principalLabels(
  aws: Aws,
  instanceArn: string | undefined,
  principals: readonly Principal[],
): Promise<(principal: Principal) => string> {
  const directory = principals.length > 0 ? await directoryIfVisible(aws, instanceArn) : undefined;
  await directory?.describe(
    aws,
    principals.filter(({ principalId }) => PRINCIPAL_ID.test(principalId)),
  );
  const labelOf = (principal: Principal): string => {
    const { principalType, principalId } = principal;
    const name = directory?.nameOf(principal);
    const who = name ? `${printable(name)} (${principalId})` : printable(principalId);
    return `${principalType.toLowerCase()} ${who}${directory?.isGone(principal) ? " (not in the directory)" : ""}`;
  };
  // A plan repeats each label for every account.
  const labels = new Map<string, string>();
  return (principal) => ensure(labels, principalKey(principal), () => labelOf(principal));
}

/** The directory of the instance, or of the only one. */
export async function directoryOf(aws: Aws, instanceArn: string | undefined): Promise<Directory> {
  return Directory.of(aws, await identityStoreOf(aws, instanceArn ?? (await onlyInstance(aws))));
}

async function directoryIfVisible(aws: Aws, instanceArn: string | undefined): Promise<Directory | undefined> {
  const unknown = unknownStoresOf(aws);
  if (unknown.has(instanceArn)) return undefined;
  return directoryOf(aws.withTimeout(5 * SECOND), instanceArn).catch(() => void unknown.add(instanceArn));
}
