import { z } from "zod";
import { isBareFamily, parseId } from "../names";
import { optional, rolloutOptions, text, textMap } from "../schema";
import type { Target } from "../services";

export const schema = z.object({
  service: z
    .string()
    .regex(/^(arn:[^:]+:ecs:[^:]+:[^:]+:service\/([\w-]+\/)?|[\w-]+\/)[\w-]+$/, "it must be an ECS service's ARN."),
  cluster: optional(text),
  taskDefinition: z
    .string()
    .regex(/^(arn:[^:]+:ecs:[^:]+:[^:]+:task-definition\/)?[\w-]+(:\d+)?$/, "it must be a task definition's ARN.")
    .refine((given): boolean => !isBareFamily(given), "it names no revision. Give the task definition's `arn`."),
  triggers: textMap.optional(),
  ...rolloutOptions,
});

export type Args = z.output<typeof schema>;

export function locate({ service, cluster }: Pick<Args, "service" | "cluster">): Target {
  const id = parseId(service);
  return { name: id.name, cluster: id.cluster ?? cluster ?? "default" };
}
