import { perIdentity } from "../../aws/client/shared";
import { Aws } from "../../aws/client/aws";
import { AwsError, required } from "../../aws/errors";
import type { StackSettings } from "../../aws/settings";
import { accountLabels } from "../../organizations/labels";
import { skippedAmong } from "../../organizations/skipped-accounts";
import { warning, type Note } from "../../reconcile/plan";
import { MINUTE } from "../../reconcile/time/duration";
import { Failure, TimeoutError } from "../../reconcile/failure";
import { inParallel } from "../../reconcile/time/in-parallel";
import { ensure, Memo } from "../../reconcile/memo";
import { count, firstFew } from "../../reconcile/text";
import { boundary, customer, quoteReference } from "../model/policy-kinds";
import { referencesIn } from "../model/references";
import type { Coordinator } from "./coordinator";
import { readPolicies } from "./observe";

/** What a resource is about to add to a set. References are keys of customer managed policies. */
export interface Additions {
  references?: readonly string[];
  accountIds?: readonly string[];
  /** A reference whose provisioning failed is attached already, and AWS has named only one of the accounts. */
  recheck?: boolean;
}

const TIMEOUT = 2 * MINUTE;
const PARALLEL = 20;
const MOST_TO_NAME = 50;

/** By set, what the resources previewed so far add. A new reference and a new account may come in the same run. */
const plannedOf = perIdentity(() => new Map<string, Record<"references" | "accountIds", Set<string>>>());
const policiesOf = perIdentity(() => new Memo());

/**
 * With `aws-converge:policyCheckRole`, names the accounts that lack a customer managed policy which the additions would
 * need there. It only warns, since the same run may create the policy, and it never fails.
 */
export async function checkPolicies(
  client: Aws,
  { policyCheckRole: role, ignoreAccountIds }: StackSettings,
  set: Coordinator,
  { references = [], accountIds: targets = [], recheck }: Additions,
): Promise<Note[]> {
  // A preview may not know the set or an account yet.
  const accountIds = targets.filter((id) => /^\d{12}$/.test(id));
  if (!role || !set.arn || references.length + accountIds.length === 0) return [];
  const aws = client.withTimeout(TIMEOUT);
  const planned = ensure(plannedOf(aws), set.arn, () => ({
    references: new Set<string>(),
    accountIds: new Set<string>(),
  }));
  for (const key of references) planned.references.add(key);
  for (const id of accountIds) planned.accountIds.add(id);

  try {
    const attached = referencesIn((await readPolicies(aws, set, [customer, boundary])) ?? {}).map(({ needs }) => needs);
    const added = references.filter((key) => recheck || !attached.includes(key));
    const needs = new Map<string, readonly string[]>();
    const provisioned = new Set(await set.accounts(aws, "all"));
    if (added.length > 0) for (const id of [...provisioned, ...planned.accountIds]) needs.set(id, added);
    const all = [...new Set([...attached, ...planned.references])];
    if (all.length > 0) for (const id of accountIds) if (!provisioned.has(id)) needs.set(id, all);
    for (const id of Object.keys(await skippedAmong(aws, ignoreAccountIds, [...needs.keys()]))) needs.delete(id);
    return await warningsAbout(aws, set, role, needs);
  } catch (error) {
    return [warning(`The customer managed policies were not checked. ${Failure.from(error).message}`)];
  }
}

/** `needs` has the references that each account must have. */
async function warningsAbout(
  aws: Aws,
  set: Coordinator,
  role: string,
  needs: Map<string, readonly string[]>,
): Promise<Note[]> {
  const lacking = new Map<string, string[]>();
  const unchecked = new Map<string, Failure>();
  const partition = set.arn.split(":")[1];
  await inParallel(needs, PARALLEL, async ([id, keys]) => {
    const { connection, deadline } = aws;
    const prefix = `arn:${partition}:iam::${id}`;
    // The management account seldom has the role that its members have.
    const inside = id === connection.session.account ? aws : new Aws(connection.assume(`${prefix}:role/${role}`), aws);
    try {
      if (deadline.expired) throw new TimeoutError(deadline, "accounts are still to be checked.");
      for (const key of keys) {
        if (!(await policyExists(inside, `${prefix}:policy${key}`))) ensure(lacking, key, () => []).push(id);
      }
    } catch (error) {
      unchecked.set(id, Failure.from(error));
    }
  });

  const label = await accountLabels(aws, [...[...lacking.values()].flat(), ...unchecked.keys()]);
  const named = (ids: string[], most?: number): string =>
    `${count(ids.length, "account")}: ${firstFew(ids.sort().map(label), ", ", most)}`;
  const warnings = [...lacking.keys()]
    .sort()
    .map(
      (key) =>
        `Permission set ${set.facts.label} needs the customer managed policy ${quoteReference(key)}, which does not exist in ` +
        `${named(lacking.get(key)!, MOST_TO_NAME)}.\nProvisioning will fail there, unless this run creates the policy first.`,
    );
  const [failure] = unchecked.values();
  if (failure) {
    warnings.push(
      `The customer managed policies were not checked in ${named([...unchecked.keys()])}.\n${failure.message}\n` +
        `\`aws-converge:policyCheckRole\` needs a role "${role}" there that trusts the caller and allows \`iam:GetPolicy\`.`,
    );
  }
  return warnings.map(warning);
}

function policyExists(aws: Aws, PolicyArn: string): Promise<boolean> {
  return policiesOf(aws).get(PolicyArn, async () => {
    try {
      required((await aws.read("iam", "GetPolicy", { PolicyArn })).Policy, "GetPolicy", "Policy");
      return true;
    } catch (error) {
      if (AwsError.is(error, "NoSuchEntityException")) return false;
      throw error;
    }
  });
}
