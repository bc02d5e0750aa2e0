import type { AwsJob } from "../aws/resource";
import type { PolicyKind } from "./policy-kinds";

/* What the resources of a run say about a set's policies. */

export function claimOnPolicy(setArn: string, { field }: Pick<PolicyKind<never>, "field">, key: string): string {
  return `${setArn} ${field} ${key}`;
}

/** Says that the program wants this customer managed policy in use, as a policy or as the boundary. */
export function claimOnReference(setArn: string, key: string): string {
  return `${setArn} needs ${key}`;
}

export function claimOnAll(setArn: string, { field }: Pick<PolicyKind<never>, "field">): string {
  return `${setArn} all ${field}`;
}

export function claimsFor<P>(setArn: string, kind: PolicyKind<P>, policies: readonly P[]): string[] {
  return policies.flatMap((policy) => {
    const needed = kind.needs?.(policy);
    return [claimOnPolicy(setArn, kind, kind.keyOf(policy)), ...(needed ? [claimOnReference(setArn, needed)] : [])];
  });
}

/** The claims of a resource that owns all of a set's policies of one kind. Fails if another resource does too. */
export function claimsForAll<P>(job: AwsJob, setArn: string, kind: PolicyKind<P>, policies: readonly P[]): string[] {
  job.peers.reserve(claimOnAll(setArn, kind), `the \`${kind.field}\` of ${setArn}`);
  return [claimOnAll(setArn, kind), ...claimsFor(setArn, kind, policies)];
}
