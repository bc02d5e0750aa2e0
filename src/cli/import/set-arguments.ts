import { isDeepStrictEqual } from "node:util";
import type { Listing } from "../../aws/client/aws";
import { allTags } from "../../aws/tags";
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
import { compare, type Inventory, type PermissionSet } from "../inventory";

/** The arguments that declare the set as it is and own each kind of policy, and what they leave open. */
export async function readSetArguments(
  inventory: Inventory,
  { arn, name, description, sessionDuration, relayState }: PermissionSet,
): Promise<{ args: object; omissions: string[] }> {
  const list = <P>(kind: PolicyKind<P>): Promise<Listing<P>> => inventory.policies(kind, arn);
  const [tags, arns, references, documents, limits] = await Promise.all([
    listTags(inventory.aws, arn),
    list(managed),
    list(customer),
    list(inline),
    list(boundary),
  ]);

  const lists: [PolicyKind<unknown>, Listing<unknown>][] = [
    [managed, arns],
    [customer, references],
    [inline, documents],
    [boundary, limits],
  ];
  // Owning a kind would detach whatever the answer left out.
  const unclear = lists.flatMap(([{ field }, { mayBeIncomplete }]) => (mayBeIncomplete ? field : []));
  const [[document], [limit]] = [documents, limits];
  const policy = document === undefined ? undefined : readPolicy(document);
  const limitReference = limit?.customerManagedPolicyReference;
  const ownTags = Object.entries(allTags({}, tags ?? {})).sort(([a], [b]) => compare(a, b));
  const args = {
    name,
    instanceArn: inventory.instance.isOnly ? undefined : inventory.instance.arn,
    description,
    sessionDuration: sessionDuration === DEFAULT_DURATION ? undefined : sessionDuration,
    relayState,
    managedPolicyArns: arns.toSorted(compare),
    customerManagedPolicyReferences: references.toSorted((a, b) => compare(a.name, b.name)).map(short),
    inlinePolicy: !policy ? false : "policy" in policy ? asWritten(policy.policy) : undefined,
    permissionsBoundary: limitReference ? { customerManagedPolicyReference: short(limitReference) } : (limit ?? false),
    tags: ownTags.length > 0 ? Object.fromEntries(ownTags) : undefined,
  };
  const problem = policy && "problem" in policy && policy.problem;
  return {
    args: { ...args, ...Object.fromEntries(unclear.map((field) => [field, undefined])) },
    omissions: [
      ...(problem ? [`The inline policy of ${name} is left out, so a change to it is not drift: ${problem}`] : []),
      ...unclear.map((field) => `AWS's answer left out \`${field}\` of ${name}, so a change to that is not drift.`),
      ...(tags ? [] : [`AWS's answer left out the tags of ${name}. If it has any, declare them, or they are removed.`]),
    ],
  };
}

function short({ name, path }: PolicyReference): Partial<PolicyReference> {
  return { name, path: path === "/" ? undefined : path };
}

/** An object reads better than a string, but parsing rounds long numbers and undoes escapes. */
function asWritten(policy: string): object | string {
  const parsed = JSON.parse(policy) as object;
  return isDeepStrictEqual(readPolicy(parsed), { policy }) ? parsed : policy;
}
