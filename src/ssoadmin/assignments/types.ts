import type { AwsGoal } from "../../aws/resource";
import type { Note } from "../../reconcile/plan";
import type { Types } from "../../reconcile/resource";
import type { Assignment, AssignmentSet, Principal } from "../model/assignment";
import type { AssignmentsState, NamedPrincipal } from "../model/owned-assignments";
import type { LivePolicies } from "../model/policy-kinds";
import type { Refusal } from "../model/references";
import type { SetFacts } from "../model/set";
import type { DetachStep } from "../policies/edits";
import type { ProvisionStep } from "../provisioning/plan";
import type { Args } from "./args";

export interface State extends AssignmentsState {
  /** Accounts whose role is older than their assignment, and has yet to be provisioned. */
  unprovisioned?: string[];
  /** It has detached a broken reference, and the set has yet to be provisioned. */
  owed?: true;
  /** When AWS last confirmed an assignment that it made. */
  assignedAt?: number;
  progress?: {
    /** What the names stand for, to be stored once the resource acts on that. */
    names?: NamedPrincipal[];
    /** It has listed all that `exclusive` finds when it is turned on. */
    hasTakenOver?: true;
    /** The requests that AWS has failed. */
    refusals?: (Refusal & { assignment?: Assignment })[];
  };
}

/** `permissionSetArn` is missing from the arguments in a preview that does not know it yet. */
export type Goal = AwsGoal<Args, State>;

/** What the arguments come to. */
export interface Targets {
  /** One principal's assignments come together, so that requests side by side differ in account. */
  declared: AssignmentSet;
  /** Those of principals that do not exist yet. The name, if there is one, stands in for the ID. */
  awaited?: Assignment[];
  /** Whether one that is not among them may yet turn out to be, once all is known. */
  mayDeclare(assignment: Assignment): boolean;
  /** The parts of the arguments that a preview does not know yet. */
  unknown: string[];
  /** Sentences about names that match nothing, about those that match too much, and about the rest. */
  missing: string[];
  ambiguous: string[];
  warnings: string[];
  names: NamedPrincipal[];
  /** Keys of principals that have lost their name: those that may still exist, and those that do not. */
  frozen: ReadonlySet<string>;
  deleted: ReadonlySet<string>;
  /** What a change of the program would give to a frozen principal. */
  stranded?: Assignment[];
  /** See `AssignmentsState.dropped`. */
  dropped?: Assignment[];
  /** Losses that the organization causes, in too many of the `total` open accounts to go ahead unasked. Its `gains` wait too. */
  withheld?: { losses: AssignmentSet; gains: AssignmentSet; total: number };
}

/** How messages name the parts of a set's assignments. */
export interface Labels {
  set: string;
  principal(principal: Principal): string;
  account(accountId: string): string;
}

/** What has been read of one set's assignments. */
export interface Lists {
  /** By account, where AWS gave a clear answer. */
  listed: Record<string, Assignment[]>;
  /** Accounts that were asked about, with no clear answer. */
  unanswered: string[];
}

/** How AWS differs from state. That may have been done on purpose, so only a refresh notes it for `up` to undo. */
export interface Drift {
  /** Those in state that AWS clearly does not have, and those that it did not list, be the answer clear or not. */
  lost: Assignment[];
  unlisted: Assignment[];
  /** With `exclusive`: those that nothing declares. */
  foreign: Assignment[];
}

export interface Seen extends Lists {
  set: SetFacts;
  targets: Targets;
  labels: Labels;
  /** Why each account is skipped that is closed or ignored, and which of them are closed. */
  skipped: Record<string, string>;
  closed: string[];
  /** The set is known to grant administrator rights. */
  isAdmin?: boolean;
  /** Accounts that the organization does not have. */
  outside?: string[];
  /** Accounts that hold the set without any assignment. */
  leftoverRoles?: string[];
  /** Those that this command has sent a request for, perhaps on behalf of this resource. */
  sent?: Assignment[];
  drift?: Drift;
  /** The resource may have made an assignment so lately that the lists lack it. */
  mayLag?: boolean;
  /** The account in which the run is signed in through this very set. */
  signedInTo?: string;
  /** When `exclusive` is turned on: the undeclared assignments that it finds. */
  takenOver?: Assignment[];
  /** With `exclusive`: the undeclared assignments in ignored accounts, which it leaves alone. */
  spared?: Assignment[];
  /** The policies that may limit access, once a missing policy has failed an assignment. */
  limits?: LivePolicies;
  /** All its policies, where it is about to make a role from a set that its accounts are behind. */
  carried?: LivePolicies;
  /** For the object that is being replaced: its names, and what it has, where a person will read of that. */
  replaced?: Pick<Seen, "labels" | "signedInTo"> & { lists?: Lists; gone: Assignment[] };
  /** What the policy check found, and where AWS's answers left something open. */
  notes?: Note[];
}

export interface AssignStep {
  op: "assign";
  setArn: string;
  assignment: Assignment;
  /** How its error names the account. */
  account: string;
  /** Another resource declares it. This one makes it only so that the account keeps its role. */
  isForOther: boolean;
  /** A failed assignment has left a role there. AWS does not say whether the next one completes it. */
  hasLeftoverRole: boolean;
  /** Attachments may be about to add policies, which a set needs no provisioning for until its first assignment. */
  besideAttachments: boolean;
}

export type RemoveStep = { op: "remove" } & Pick<AssignStep, "setArn" | "assignment" | "account">;

export type ProvisionAccountStep = { op: "complete role"; setArn: string; accountId: string; account: string };

/** These change only state: it takes one that exists, leaves one to another resource, or gives one up in a closed account. */
export type OwnershipStep = { op: "adopt" | "leave" | "abandon"; assignment: Assignment };

export type Step = AssignStep | RemoveStep | ProvisionAccountStep | OwnershipStep | DetachStep | ProvisionStep;

export interface AssignmentsTypes extends Types {
  args: Args;
  state: State;
  /** `undefined` if the set is gone. */
  seen: Seen | undefined;
  step: Step;
  /** When an assignment was confirmed. */
  outcome: number | undefined;
}
