import type { Service } from "@aws-sdk/client-ecs";
import type { AwsGoal } from "../../aws/resource";
import type { Tags, TagState } from "../../aws/tags";
import type * as Deployment from "../deployment/types";
import type { Target } from "../services";
import type { Args } from "./args";

export type Goal = AwsGoal<Args, State>;

/** What state remembers besides the arguments. This is a stored format: add only optional members. */
export interface State extends TagState, Omit<Deployment.History, "pending"> {
  arn?: string;
  /** ECS's own timestamp, in milliseconds. A later service of the same name has the same ARN, but not this. */
  createdAt?: number;
  /** CreateService was sent, and it is not known whether it took effect. */
  creating?: true;
  /** With `creating`: the desired count of the service that it replaces, which nothing else may know by now. */
  replacedCount?: number;
  /** The create could not take its marker off, and an update has tried again. */
  hasRetriedUnmark?: true;
  /** The program gives a role of its own, and ECS has swapped that for the service-linked one. */
  roleSwapped?: true;
  /** The launch type from before a move to capacity providers. ECS goes back to it when they are cleared. */
  launchType?: string;
  /** `History.pending`, under the name that it is stored by. */
  rollout?: Deployment.Attempt;
  progress?: Deployment.Progress & {
    /** The service that this operation made carries the create marker. */
    isMarked?: boolean;
    /** ECS has confirmed that the service is on its way out, or gone. */
    isDeleted?: boolean;
    /** The desired count that the delete found. */
    deletedCount?: number;
    latestRevision?: string;
  };
}

/** `service` is the resource's own. */
export interface Seen extends Deployment.Seen {
  /** The service of this name, in whatever status. */
  named?: Service;
  /** False for a stranger's service, and for an earlier one that a stale read shows. */
  isOurs?: boolean;
  lacksCluster?: boolean;
  /** Where the program gives a bare family: the ARN of its latest revision, if that could be found out. */
  latestRevision?: string;
  /** In a replacement: the desired count of the service that is being replaced. */
  replacedCount?: number;
  /** Where the count has drifted: whether Application Auto Scaling has the service as a target. */
  scaling?: "automatic" | "manual" | "unknown";
}

export type Step =
  | Deployment.Step
  | CreateStep
  | DeleteStep
  | { action: "tag"; arn: string; tags: Tags }
  | { action: "untag"; arn: string; keys: string[] }
  /** Takes the create marker off, if it can. */
  | { action: "unmark"; arn: string }
  /** Calls nothing. It gives state the occasion to forget an argument. */
  | { action: "forget" };

export interface CreateStep {
  action: "create";
  args: Args;
  /** It runs first. As a step of its own, its success would count as a write that state has to remember. */
  check?: Deployment.Check;
  /** Absent in an update that finishes an earlier create, since state names the service already. */
  marker?: string;
  iamPropagationTimeout: number;
}

export interface DeleteStep {
  action: "delete";
  target: Target;
  /** Without it, ECS refuses to delete a service that has tasks. */
  force: boolean;
  /** The count that a replacement may want to start with. */
  desiredCount?: number;
}

export interface Outcome extends Deployment.Outcome {
  isMarked?: boolean;
  isDeleted?: boolean;
}
