export * as ecs from "./pulumi/classes/ecs";
export * as ssoadmin from "./pulumi/classes/ssoadmin";
export type { CommonArgs, ConvergingResource, ResourceOptions } from "./pulumi/program/resource";
