import { isDeepStrictEqual } from "node:util";
import { allTags } from "../../aws/tags";
import { policyApi } from "../../ssoadmin/api/policies";
import { listTags } from "../../ssoadmin/api/sets";
import { readPolicy } from "../../ssoadmin/model/policy-document";
import {
  boundary,
  customer,
  inline,
  managed,
  type PolicyKind,
  type PolicyReference,
} from "../../ssoadmin/model/policy-kinds";
import { DEFAULT_DURATION } from "../../ssoadmin/permission-set/settings";
import { compare, deletedMeanwhile, type Inventory, type PermissionSet } from "../inventory";

/** The arguments that declare the set as it is, without those that have their default, and what they leave out. */
export async function readSetArguments(
  inventory: Inventory,
  { arn, name, description, sessionDuration, relayState }: PermissionSet,
): Promise<{ args: object; omissions: string[] }> {
  const list = <P>(kind: PolicyKind<P>): Promise<P[]> =>
    inventory.list(async (aws) => (await policyApi(kind).list(aws, arn)) ?? deletedMeanwhile(arn));
  const [tags, arns, references, [document], [limit]] = await Promise.all([
    listTags(inventory.aws, arn),
    list(managed),
    list(customer),
    list(inline),
    list(boundary),
  ]);

  const policy = document === undefined ? undefined : readPolicy(document);
  const limitReference = limit?.customerManagedPolicyReference;
  const ownTags = Object.entries(allTags({}, tags ?? {})).sort(([a], [b]) => compare(a, b));
  const args = {
    name,
    instanceArn: inventory.instance.isOnly ? undefined : inventory.instance.arn,
    description,
    sessionDuration: sessionDuration === DEFAULT_DURATION ? undefined : sessionDuration,
    relayState,
    managedPolicyArns: unlessEmpty(arns.toSorted(compare)),
    customerManagedPolicyReferences: unlessEmpty(references.toSorted((a, b) => compare(a.name, b.name)).map(short)),
    inlinePolicy: policy && "policy" in policy ? asWritten(policy.policy) : undefined,
    permissionsBoundary: limitReference ? { customerManagedPolicyReference: short(limitReference) } : limit,
    tags: ownTags.length > 0 ? Object.fromEntries(ownTags) : undefined,
  };
  const problem = policy && "problem" in policy && policy.problem;
  return {
    args,
    omissions: [
      ...(problem ? [`The inline policy of ${name} is left out and stays as it is: ${problem}`] : []),
      ...(tags ? [] : [`AWS's answer left out the tags of ${name}. If it has any, declare them, or they are removed.`]),
    ],
  };
}

export function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

function short({ name, path }: PolicyReference): Partial<PolicyReference> {
  return { name, path: path === "/" ? undefined : path };
}

/** An object reads better than a string, but parsing rounds long numbers and undoes escapes. */
function asWritten(policy: string): object | string {
  const parsed = JSON.parse(policy) as object;
  return isDeepStrictEqual(readPolicy(parsed), { policy }) ? parsed : policy;
}
