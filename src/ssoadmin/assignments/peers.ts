import { perAccount } from "../../aws/client/shared";
import type { AwsOperation } from "../../aws/resource";
import type { Claim } from "../../reconcile/declarations";
import { Deadline } from "../../reconcile/time/deadline";
import { SECOND } from "../../reconcile/time/duration";
import { ensure } from "../../reconcile/memo";
import { printable } from "../../reconcile/text";
import { accountsIn, AssignmentSet, principalKey, type Assignment, type Principal } from "../model/assignment";
import { claimKeys } from "../model/claims";
import { hidesAccounts, hidesPrincipals } from "./assignment-labels";

/** What one resource has in state, and is about to do. */
export interface Intent {
  holds(assignment: Assignment): boolean;
  /** By account. Only what its `up` will make, and so nothing that was revoked by hand. */
  additions: ReadonlyMap<string, Assignment[]>;
  removals: AssignmentSet;
}

/** The engine may not reach another resource before this one has ended, so a wait for one is short, and may be in vain. */
const PATIENCE = 3 * SECOND;

export type Patience = (isOver: () => boolean) => Promise<void>;

const KINDS = ["ssoadmin:AccountAssignment", "ssoadmin:AccountAssignments"];

interface Board {
  /** By each resource's marker. */
  intents: Map<string, Intent>;
  offered: AssignmentSet;
}

const boardsOf = perAccount(() => new Map<string, Board>());

/** One resource's view of the others that assign the same set in this command. */
export class Peers {
  private readonly board: Board;

  constructor(
    private readonly operation: AwsOperation,
    private readonly setArn: string,
  ) {
    const boards = boardsOf(operation.aws);
    this.board = ensure(boards, setArn, () => ({ intents: new Map(), offered: new AssignmentSet() }));
  }

  /** The claims of a resource that declares these assignments, and with `isExclusive` that the set has no others. */
  claims(assignments: Assignment[], isExclusive = false): Claim[] {
    const all = `${this.setArn} all assignments`;
    const claims: Claim[] = [
      isExclusive ? { key: all, unique: { what: "all assignments of the set" } } : { key: this.anyKey },
      ...accountsIn(assignments).map((id) => ({ key: this.roleKey(id) })),
      ...assignments.map((each) => ({
        key: claimKeys.assignment(this.setArn, each),
        within: isExclusive ? undefined : { key: all, what: `the assignment of ${this.describe(each)}` },
      })),
    ];
    return claims.map((claim) => ({ ...claim, value: this.operation.marker }));
  }

  /** The claims of an `AccountAssignments` on one of its principals. `isLimited` says that it has `maxRemovals`. */
  principalClaims(principal: Principal, isLimited: boolean, name = principal.principalId): Claim[] {
    const who = `${principal.principalType.toLowerCase()} ${hidesPrincipals(this.operation) ? "[secret]" : printable(name)}`;
    const hint = "Merge the two with `grants`: an account that moved from one to the other could lose its access.";
    const unique = { what: `assignments of ${who} to this set`, hint };
    const [key, value] = [this.principalKey(principal), this.operation.marker];
    return [{ key, unique, value }, ...(isLimited ? [{ key: `${key} limited`, value }] : [])];
  }

  publish(intent: Intent): void {
    this.board.intents.set(this.operation.marker, intent);
  }

  /** Lets the resource that declares it take it over, which this one's state vouches for. */
  offer(assignment: Assignment): void {
    this.board.offered.add(assignment);
  }

  offers(assignment: Assignment): boolean {
    return this.board.offered.has(assignment);
  }

  /** Whether all have published what they hold and offer. */
  get havePlanned(): boolean {
    return !this.areUnknown && this.havePublished(this.anyKey);
  }

  /** Whether the program has one whose arguments the engine has yet to give. */
  get areUnknown(): boolean {
    return KINDS.some((kind) => this.claim(claimKeys.unknown(this.setArn, kind)));
  }

  declare(assignment: Assignment): boolean {
    return this.claim(claimKeys.assignment(this.setArn, assignment));
  }

  /** Whether an `AccountAssignments` names the principal, which only one of a set may do. */
  declarePrincipal(principal: Principal): boolean {
    return this.claim(this.principalKey(principal));
  }

  /** Whether the one that names the principal has published what it holds. */
  havePlannedFor(principal: Principal): boolean {
    return this.havePublished(this.principalKey(principal));
  }

  /** Whether the one that names the principal has `maxRemovals`. */
  limitRemovalsOf(principal: Principal): boolean {
    return this.claim(`${this.principalKey(principal)} limited`);
  }

  /** For a delete: whether it will leave the assignment in place. */
  spare(assignment: Assignment): boolean {
    try {
      return this.operation.claims.isWanted(claimKeys.assignment(this.setArn, assignment));
    } catch {
      // The removal itself fails over this, without holding up the others.
      return true;
    }
  }

  needRole(accountId: string): boolean {
    return this.claim(this.roleKey(accountId));
  }

  hold(assignment: Assignment): boolean {
    return this.intents.some((intent) => intent.holds(assignment));
  }

  remove(assignment: Assignment): boolean {
    return this.intents.some((intent) => intent.removals.has(assignment));
  }

  additionsIn(accountId: string): Assignment[] {
    return this.intents.flatMap((intent) => intent.additions.get(accountId) ?? []);
  }

  /** Starts a short time in which to wait for them. However many wait, it passes once. */
  patience(ms = PATIENCE): Patience {
    let deadline: Deadline | undefined;
    return async (isOver) => {
      deadline ??= new Deadline(this.operation.deadline.clock, Math.min(ms, this.operation.deadline.remaining / 10));
      while (!isOver() && !deadline.expired) await deadline.pause(50);
    };
  }

  /** Unlike `Claims.isWanted`, this only asks, and gives nobody the right to take anything. */
  private claim(key: string): boolean {
    return this.operation.claims.on(key).some(({ value }) => value !== this.operation.marker);
  }

  private havePublished(key: string): boolean {
    return this.operation.claims.on(key).every(({ value }) => this.board.intents.has(value as string));
  }

  private describe({ principalType, principalId, accountId }: Assignment): string {
    const who = hidesPrincipals(this.operation) ? "[secret]" : principalId;
    return `${principalType.toLowerCase()} ${who} in ${hidesAccounts(this.operation) ? "[secret]" : accountId}`;
  }

  private principalKey(principal: Principal): string {
    return `${this.setArn} ${principalKey(principal)}`;
  }

  private get intents(): Intent[] {
    return [...this.board.intents].flatMap(([marker, intent]) => (marker === this.operation.marker ? [] : intent));
  }

  private get anyKey(): string {
    return `${this.setArn} some assignments`;
  }

  private roleKey(accountId: string): string {
    return `${this.setArn} role in ${accountId}`;
  }
}
