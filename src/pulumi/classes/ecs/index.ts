export type { DeploymentArgs, LaunchArgs } from "./common";
export { deployedImage, type DeployedImageArgs, type DeployedImageOptions } from "./deployed-image";
export { Rollout, type RolloutArgs, type RolloutState } from "./rollout";
export { Service, type ServiceArgs } from "./service";
export type { ServiceState } from "@pulumi/aws/ecs/service";
export {
  Task,
  type ContainerOverrideArgs,
  type TaskArgs,
  type TaskOverridesArgs,
  type TaskState,
  type TaskVolumeArgs,
} from "./task";
