import type { PermissionSet } from "@aws-sdk/client-sso-admin";
import type { AwsGoal } from "../../aws/resource";
import type { Input } from "../../aws/services";
import type { Tagged, Tags, TagState } from "../../aws/tags";
import type { Types } from "../../reconcile/resource";
import type { LivePolicies, PolicyFields } from "../model/policy-kinds";
import type { PoliciesStep, SeenPolicies } from "../policies/plan";
import type { PoliciesState } from "../policies/state";
import type { Provisioned } from "../provisioning/state";
import type { ArgumentsState } from "./arguments";
import type { Settings, SettingsStep } from "./settings";

export interface Args extends Settings, Tagged, PolicyFields {
  name: string;
  instanceArn: string;
}

/** This is a stored format. */
export interface SetState extends PoliciesState, ArgumentsState, TagState {
  arn?: string;
  /** The create could not take its marker off, and an update has tried again. */
  hasRetriedUnmark?: true;
  progress?: PoliciesState["progress"] &
    ArgumentsState["progress"] & {
      /** This operation has put the create marker on. */
      isMarked?: boolean;
      /** The set as it was seen to need no write of its settings. No other write changes that, so it is read once. */
      described?: PermissionSet;
      /** AWS has refused to delete the set, since these accounts hold it. */
      heldBy?: { accountIds: string[]; named: string };
    };
}

export interface SeenSet {
  arn: string;
  described: PermissionSet;
  tags: Tags;
  /** AWS's answer left the tags open, so they are those in state. */
  areTagsAssumed?: boolean;
  /** Not read for a set that is about to be deleted. */
  policies?: SeenPolicies;
  /** What is still attached of the kinds that it has left to other resources. */
  handedOver?: LivePolicies;
  /** This create made it, or a killed one did. An adoption takes a set as someone else has provisioned it. */
  isOwnCreate?: boolean;
  /** Every account that keeps it from being deleted is closed or ignored. */
  isOutOfReach?: boolean;
}

export type SetStep =
  | {
      op: "create";
      input: Input<"ssoadmin", "CreatePermissionSet"> & { InstanceArn: string; Name: string };
      tags?: Tags;
      marker: string;
    }
  | { op: "tag"; setArn: string; tags: Tags }
  | { op: "untag"; setArn: string; keys: string[] }
  | { op: "unmark" | "delete"; setArn: string }
  | SettingsStep
  | PoliciesStep;

export interface SetTypes extends Types {
  args: Args;
  state: SetState;
  /** `undefined` if there is no such set. */
  seen: SeenSet | undefined;
  step: SetStep;
  outcome: Provisioned | { arn: string; isMarked: boolean } | undefined;
}

export type SetGoal = AwsGoal<Args, SetState>;
