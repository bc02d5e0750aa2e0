import { deepStrictEqual } from "node:assert";
import type { QuotaReading, Simulator } from "../simulator/index.js";

export const CALL_MS = 40;
export const REQUEST_MS = 2000;

/** Gives a simulator the benchmark's timings and AWS's quotas. */
export function lifelike(aws: Simulator, reading: QuotaReading = "bucket"): Simulator {
  aws.latencyMs = CALL_MS;
  Object.assign(aws.quotas, { enabled: true, reading });
  aws.identityCenter.requestMs = REQUEST_MS;
  return aws;
}

/** What every contender is asked to make. Programs read it from `work.json`. */
export interface Work {
  instanceArn: string;
  sets: string[];
  policies: string[];
  accountIds: string[];
  groupId: string;
}

/** The floors are for plain JavaScript programs, on either reading of the quotas. */
export const STEPS = [
  { name: "Create all", policies: 5, floors: { single: 3.7, bulk: 6.5 } },
  { name: "Add 5 policies to each set", policies: 10, floors: { single: 3.2, bulk: 5 } },
  { name: "No change", policies: 10, floors: { single: 4.5, bulk: 8 } },
];

export const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${prefix}${index}`);

export const policyArns = (count: number): string[] => numbered("arn:aws:iam::aws:policy/Policy", count);

/** Adds the accounts and the group to the simulator. */
export function organize(aws: Simulator, sets: number, accounts: number): Omit<Work, "policies"> {
  return {
    instanceArn: aws.identityCenter.instanceArn,
    sets: numbered("Team", sets),
    accountIds: aws.organization.addAccounts(accounts),
    groupId: aws.directory.addGroup("Developers"),
  };
}

/** Throws unless AWS holds exactly the work. All contenders answer to this, so they leave the same state. */
export function verify({ identityCenter: center }: Simulator, work: Work): void {
  const sets = center.sets().sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  deepStrictEqual(
    sets.map(({ arn, name, description, sessionDuration, relayState, tags, managedPolicyArns }) => ({
      settings: { name, description, sessionDuration, relayState, tags },
      policies: [...managedPolicyArns].sort(),
      assignments: center.assignments(arn),
      roles: center.provisionedAccounts(arn).sort(),
      stale: center.staleAccounts(arn),
    })),
    work.sets.map((name) => ({
      settings: { name, description: undefined, sessionDuration: "PT1H", relayState: undefined, tags: {} },
      policies: [...work.policies].sort(),
      assignments: work.accountIds.map((id) => ({ accountId: id, principalType: "GROUP", principalId: work.groupId })),
      roles: work.accountIds,
      stale: [],
    })),
  );
  deepStrictEqual(center.openRequests(), 0);
}

/** A tool that has been set up against one simulator. */
export interface Contender {
  /** Runs the one command that is timed. */
  apply(work: object): Promise<void>;
  cleanup(): Promise<void>;
}
