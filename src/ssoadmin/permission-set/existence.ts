import { perIdentity } from "../../aws/client/shared";
import type { Aws, Listing } from "../../aws/client/aws";
import { hasMarker, type Markers } from "../../aws/create-marker";
import { absent, AwsError, required } from "../../aws/errors";
import type { Input } from "../../aws/services";
import { accountLabels } from "../../organizations/labels";
import { Deadline } from "../../reconcile/time/deadline";
import { SECOND } from "../../reconcile/time/duration";
import { LAG } from "../../reconcile/time/lag";
import { Failure } from "../../reconcile/failure";
import { inParallel } from "../../reconcile/time/in-parallel";
import { Memo } from "../../reconcile/memo";
import { retry, type RetryPolicy } from "../../reconcile/time/retry";
import { firstFew } from "../../reconcile/text";
import { onlyInstance } from "../api/instances";
import { isAlreadyDone, listSets } from "../api/sets";
import { address } from "../model/arns";
import { coordinatorOf, type Coordinator } from "../provisioning/coordinator";
import { holdersIn } from "../provisioning/reach";
import { SetInUseError } from "./state";

type NewSet = Input<"ssoadmin", "CreatePermissionSet"> & { InstanceArn: string; Name: string };

/** By instance, the sets that were there before this command's first create. */
const earlierSetsOf = perIdentity(() => new Memo());

/**
 * Creates a set, or finds the one that holds its name. The call has no idempotency token, so after a lost reply the
 * holder is ours if it was not there before. Where the list left that open, only its create marker can tell.
 */
export async function createSet(aws: Aws, input: NewSet): Promise<{ arn: string; isOurs: boolean }> {
  const earlier = await earlierSets(aws, input.InstanceArn);
  let made: { arn: string; isOurs: boolean };
  try {
    const { PermissionSet } = await aws.write("ssoadmin", "CreatePermissionSet", input);
    made = { arn: required(PermissionSet?.PermissionSetArn, "CreatePermissionSet", "ARN"), isOurs: true };
  } catch (error) {
    const { mayHaveLanded } = Failure.from(error);
    if (!mayHaveLanded && !AwsError.is(error, "ConflictException")) throw error;
    const arn = await findByName(aws, input, Failure.from(error)).catch((cause: unknown) => {
      if (!mayHaveLanded) throw cause;
      const hint = `Run \`pulumi up\` again. Should that not resume a set named "${input.Name}", take it over with that \`name\` and \`adoptExisting: true\`.`;
      throw new Failure(`A reply was lost, so the set may have been made. ${Failure.from(cause).message}`, {
        hint,
        cause,
      });
    });
    made = { arn, isOurs: mayHaveLanded && !earlier.mayBeIncomplete && !earlier.includes(arn) };
  }
  if (made.isOurs) coordinatorOf(aws, made.arn).isNamed(input.Name).writes.created();
  return made;
}

/** The ARN of the set that has this name, if one is listed. */
export async function findSet(aws: Aws, instanceArn: string, name: string): Promise<string | undefined> {
  const sets = await setsNamed(aws, await earlierSets(aws, instanceArn), (each) => each === name);
  return sets[0]?.arn;
}

export async function countSets(aws: Aws, instanceArn: string): Promise<number> {
  return (await earlierSets(aws, instanceArn)).length;
}

/** The name of a set that carries the resource's create marker. */
export async function findMarked(
  aws: Aws,
  own: Markers,
  instanceArn: string | undefined,
  prefix: string,
): Promise<string | undefined> {
  const arns = await earlierSets(aws, instanceArn ?? (await onlyInstance(aws)));
  for (const set of await setsNamed(aws, arns, (name) => name.startsWith(prefix), Infinity)) {
    if (hasMarker(own, (await set.tags(aws.cached())) ?? {})) return set.name;
  }
  return undefined;
}

function earlierSets(aws: Aws, instanceArn: string): Promise<Listing<string>> {
  return earlierSetsOf(aws).get(instanceArn, () => listSets(aws, instanceArn));
}

/** AWS has no look-up by name, so this describes the sets one by one, the newest first, until it has `enough`. */
async function setsNamed(
  aws: Aws,
  arns: string[],
  matches: (name: string) => boolean,
  enough = 1,
): Promise<Coordinator[]> {
  const sets = arns.toReversed().map((arn) => coordinatorOf(aws, arn));
  const found = sets.filter(({ name }) => name && matches(name));
  await inParallel(
    sets.filter(({ name }) => !name),
    10,
    async (set) => {
      if (found.length < enough) await set.describe(aws.cached());
      if (set.name && matches(set.name)) found.push(set);
    },
  );
  return found;
}

/** Finds the set that holds a name, which the list may be slow to show. */
async function findByName(aws: Aws, { InstanceArn, Name }: NewSet, cause: Failure): Promise<string> {
  async function search(): Promise<string> {
    const arns = await listSets(aws, InstanceArn);
    const [found] = await setsNamed(aws, arns, (name) => name === Name);
    if (found) return found.arn;
    const [similar] = await setsNamed(aws, arns, (name) => name.toLowerCase() === Name.toLowerCase());
    if (!similar || !isAlreadyDone(cause)) throw cause;
    throw new Failure(`The name is taken by ${similar.facts.label}, ${similar.arn}`, { hint: "Choose another name." });
  }

  const deadline = new Deadline(aws.deadline.clock, LAG.setList);
  return retry(aws, search, (error) =>
    error === cause ? { waitingFor: `waiting for AWS to list "${Name}"`, deadline, giveUp: () => cause } : undefined,
  );
}

/** Deletes a set. AWS refuses while an account holds it, so this waits for as long as accounts keep leaving. */
export async function deleteSet(aws: Aws, setArn: string): Promise<void> {
  const set = coordinatorOf(aws, setArn);
  const isInUse = (error: unknown): error is AwsError => AwsError.is(error, "ConflictException", /ApplicationProfile/);
  let accountIds: string[] = [];
  let deadline: Deadline | undefined;

  async function waitOut(error: AwsError): Promise<RetryPolicy | undefined> {
    if (!isInUse(error)) return undefined;
    const now = (await set.accounts(aws, "all").catch(absent)) ?? [];
    if (!deadline || now.length < accountIds.length) deadline = new Deadline(aws.deadline.clock, LAG.setInUse);
    accountIds = now;
    return { waitingFor: "waiting for the set's assignments to be removed", deadline, giveUp: () => error };
  }

  try {
    await aws.write("ssoadmin", "DeletePermissionSet", address(setArn), { waitOut }).catch(absent);
  } catch (error) {
    if (!isInUse(error)) throw error;
    const where = firstFew(accountIds.map(await accountLabels(aws, accountIds)), ", ", 20) || "an account";
    const holders = (await holdersIn(aws.withTimeout(10 * SECOND), set, accountIds))?.who;
    throw new SetInUseError(accountIds, where, { holders, detached: set.facts.detached }, error);
  }
}
