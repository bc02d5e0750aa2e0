import { principalKey, type Principal } from "../../identitystore/principals";
import { ensure } from "../../reconcile/memo";

export { principalKey, type Principal };

/** One principal's access to one account through a set. */
export interface Assignment extends Principal {
  accountId: string;
}

/** One principal's assignments. State and outputs list them this way, which is far shorter than one by one. */
export interface Grant extends Principal {
  accountIds: string[];
}

/** Spelled out, since a spread makes an object several times as large, and a run may hold very many. */
export function assignmentIn(accountId: string, { principalType, principalId }: Principal): Assignment {
  return { principalType, principalId, accountId };
}

/** Tells assignments of one set apart. */
export function keyOf(assignment: Assignment): string {
  return `${principalKey(assignment)} ${assignment.accountId}`;
}

export function accountsIn(assignments: readonly Assignment[]): string[] {
  return [...new Set(assignments.map(({ accountId }) => accountId))];
}

export function toGrants(assignments: readonly Assignment[]): Grant[] {
  const grants = new Map<string, Grant>();
  for (const assignment of assignments) {
    const { principalType, principalId, accountId } = assignment;
    const grant = ensure(grants, principalKey(assignment), () => ({ principalType, principalId, accountIds: [] }));
    grant.accountIds.push(accountId);
  }
  for (const { accountIds } of grants.values()) accountIds.sort();
  return [...grants.keys()].sort().map((key) => grants.get(key)!);
}

export function fromGrants(grants: readonly Grant[] = []): Assignment[] {
  return grants.flatMap((grant) => grant.accountIds.map((accountId) => assignmentIn(accountId, grant)));
}

export function byAccount(assignments: readonly Assignment[]): Map<string, Assignment[]> {
  const groups = new Map<string, Assignment[]>();
  for (const assignment of assignments) ensure(groups, assignment.accountId, () => []).push(assignment);
  return groups;
}

/** Assignments of one set, each once. */
export class AssignmentSet {
  /** By principal, then by account. A key for each assignment would take most of a large run's memory. */
  private readonly members = new Map<string, Map<string, Assignment>>();

  constructor(assignments: readonly Assignment[] = []) {
    for (const assignment of assignments) this.add(assignment);
  }

  get all(): Assignment[] {
    return [...this.members.values()].flatMap((accounts) => [...accounts.values()]);
  }

  has(assignment: Assignment): boolean {
    return !!this.members.get(principalKey(assignment))?.has(assignment.accountId);
  }

  add(assignment: Assignment): void {
    ensure(this.members, principalKey(assignment), () => new Map()).set(assignment.accountId, assignment);
  }

  delete(assignment: Assignment): void {
    this.members.get(principalKey(assignment))?.delete(assignment.accountId);
  }
}
