export * as ecs from "./pulumi/classes/ecs";
export * as ssoadmin from "./pulumi/classes/ssoadmin";
