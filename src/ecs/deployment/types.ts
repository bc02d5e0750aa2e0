import type { Deployment, Service, UpdateServiceRequest } from "@aws-sdk/client-ecs";
import type { Remark } from "../../reconcile/plan";
import type { Subject } from "../checks/check";
import type { Target } from "../services";
import type { Evidence, Limits, Watch } from "./watch/watch";

/** What a resource asks of a service's deployments, whatever the service looks like. */
export interface Terms extends Limits {
  target: Target;
  /** The task definition that the program names, as `family:revision` or as a bare family. */
  revision: string;
  /** The revision and the count that state recorded. */
  recorded: { revision?: string; desiredCount?: number };
  /** Success takes the rollout's verdict, and not only ECS's acceptance of the call. */
  waits: boolean;
}

/** What it asks of the service as it was seen. */
export interface Wanted extends Terms {
  /** The primary deployment is what the program declares, so the resource answers for how it ends. */
  isPrimary: boolean;
  /** This run has to end with a verdict. Otherwise it only looks for a deployment that has gone wrong. */
  isAsked: boolean;
  /** What brings the service into line, if anything has to. */
  update?: Update;
  /** The task definition that a restart names, since ECS may roll back just before the call. */
  restartsWith?: string;
  /** The program asks for new tasks, so the deployment that was last seen to succeed does not count. */
  isTriggered?: boolean;
  /** The last run's update may have landed, and a read may not show that yet. */
  isInDoubt?: boolean;
  /** Another resource updates the service, and may have done so a moment ago. */
  hasOwner?: boolean;
  /** What to check before new tasks start, unless the program turns that off. */
  check?: Check;
}

export interface Update {
  change: Omit<UpdateServiceRequest, "cluster" | "service">;
  /** ECS answers it with a new deployment. */
  deploys: boolean;
  /** Its lines in a preview. */
  shows: string[];
}

export interface Check {
  subject: Subject;
  onFailure: "block" | "warn";
}

export interface Seen {
  /** The time of the read, by the run's own clock. */
  at: number;
  /** The service, if it is active and was read. */
  service?: Service;
  /** The command did without the read, so state is all that is known. */
  isUnread?: boolean;
  /** What the checks have to say, ahead of the steps. */
  forecast?: Remark[];
  /** For the deployment that is being watched. */
  evidence?: Evidence;
  /** The service's latest deployment, if it was of the wanted revision and was rolled back. */
  rolledBack?: Deployment;
}

export type Step =
  | ({ action: "check" } & Check)
  /** Asks ECS for the service's present state, with an update that changes nothing. */
  | { action: "confirm"; target: Target }
  | UpdateStep
  /** Begins to watch the deployment that was rolled back, or else the primary one. It calls nothing. */
  | { action: "follow" };

export interface UpdateStep {
  action: "update";
  target: Target;
  change: Update["change"];
  /** The deployments that the service has, by which a new one shows that a call without an answer has landed. */
  deployments: Deployment["id"][];
  iamPropagationTimeout: number;
}

/** ECS's answer to a write. Unlike a read, it cannot be stale. */
export interface Outcome {
  reply?: Service;
}

/** What state remembers of a service's deployments. This is a stored format: add only optional members. */
export interface History {
  /** Present from an attempt to deploy until one has succeeded. */
  pending?: Attempt;
  /** The last deployment that was seen to succeed, and when ECS made it, in milliseconds. */
  succeeded?: string;
  since?: number;
  /** The run did not wait for ECS to complete that one, so it may have been rolled back since. */
  provisional?: true;
  progress?: Progress;
}

export interface Attempt {
  /** The revision that was wanted. */
  revision?: string;
  /** The revisions that the attempt saw. Any other that runs now is someone's later decision. */
  known?: string[];
  /** The deployment that it watched. */
  deployment?: string;
  /** That one failed, or could not start its tasks, so trying again takes a new deployment. */
  stuck?: true;
  /** That one had all the program's settings, so those that a rollback has taken away since are sent again. */
  asDeclared?: true;
  /** The count rose from 0, and its tasks have yet to prove themselves. */
  fromZero?: true;
  /** It ended before anything reached ECS. */
  unsent?: true;
}

/** What one operation has learned so far. */
export interface Progress {
  firstSeenAt: number;
  /** The latest read that found the service. */
  read?: Service;
  /** `Seen.rolledBack` of that read. */
  rolledBack?: Deployment;
  /** ECS's answer to the step `confirm`. */
  confirmed?: Service;
  isChecked?: boolean;
  /** A create or an update has landed, or may have. */
  hasWritten?: boolean;
  /** ECS's answer to it. */
  reply?: Service;
  watch?: Watch;
}
