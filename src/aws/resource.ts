import type { Goal, Resource, Types } from "../reconcile/resource";
import type { Aws } from "./client/aws";
import type { Reader } from "./client/reader";
import type { Markers } from "./create-marker";
import type { StackSettings } from "./settings";
import type { TagPolicy } from "./tags";

/** Where a resource is to be, and what the stack asks of all its resources. */
export interface AwsSetting extends Markers {
  /** Not known if the provider is told not to ask. */
  readonly account: string | undefined;
  readonly region: string;
  readonly settings: StackSettings;
  readonly tagPolicy: TagPolicy;
}

export interface AwsWorld {
  reader: Reader;
  writer: Aws;
  setting: AwsSetting;
}

export type AwsGoal<Args = unknown, State = unknown> = Goal<Args, State> & AwsSetting;
export type AwsResource<T extends Types> = Resource<T, AwsWorld>;
