import type { AwsJob } from "../aws/resource";
import { claimOnReference } from "./policy-claims";
import { boundary, customer, policiesOf } from "./policy-kinds";
import type { Refusal } from "./refusals";

/** The keys of the customer managed policies that every account of the set must have. */
export async function referencesOf(job: AwsJob, setArn: string): Promise<string[]> {
  const [references = [], boundaries = []] = await Promise.all([
    policiesOf(job, setArn, customer),
    policiesOf(job, setArn, boundary),
  ]);
  return [...references.map(customer.keyOf), ...boundaries.flatMap((each) => boundary.needs?.(each) ?? [])];
}

/**
 * The references that explain all these refusals and that no resource of this run has declared so far. Empty if any
 * refusal has another cause.
 */
export async function undeclaredCulprits(job: AwsJob, setArn: string, refusals: Refusal[]): Promise<string[]> {
  if (refusals.some(({ kind }) => kind !== "missing policy")) return [];
  const undeclared = (await referencesOf(job, setArn)).filter(
    (key) => !job.peers.declared(claimOnReference(setArn, key)),
  );
  // AWS's reason may lack the policy's path, or the whole ARN.
  const culprits = refusals.map(({ policy = "" }) =>
    undeclared.filter((key) => (policy.lastIndexOf("/") > 0 ? key === policy : key.endsWith(policy))),
  );
  return culprits.every((keys) => keys.length > 0) ? [...new Set(culprits.flat())] : [];
}
