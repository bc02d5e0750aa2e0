import { z } from "zod";
import type { AwsWorld } from "../aws/resource";
import type { Abilities, Spec, Types } from "../reconcile/resource";
import type { Schema } from "../reconcile/schema";
import { MINUTE } from "../reconcile/time/duration";
import { instanceOf, type OnSet } from "./model/arns";
import { instanceProblems, onSet } from "./model/fields";
import { coordinatorOf } from "./provisioning/coordinator";

export const TIMEOUT = 10 * MINUTE;

type OwnSchema<Args> = Partial<Omit<Schema<Args>, "arguments">> & { arguments?: z.ZodRawShape };
type OwnSpec<Args, State> = Omit<Spec<Args, State>, "schema" | "timeout"> & { schema: OwnSchema<Args> };

/** What all resources that belong to a set have in common, around their own spec and abilities. */
export function belongsToSet<T extends Types & { args: OnSet }>(
  { schema, ...spec }: OwnSpec<T["args"], T["state"]>,
  abilities: Abilities<T, AwsWorld> = {},
): { spec: Spec<T["args"], T["state"]>; abilities: Abilities<T, AwsWorld> } {
  return {
    spec: {
      ...spec,
      timeout: TIMEOUT,
      schema: {
        ...schema,
        arguments: z.object({ ...onSet, ...schema.arguments }),
        conflicts: (args, unknown) => [...instanceProblems(args), ...(schema.conflicts?.(args, unknown) ?? [])],
        // The instance follows from the set, so giving it or leaving it out changes nothing.
        equals: { ...schema.equals, instanceArn: () => true } as Schema<T["args"]>["equals"],
        replaceOnChanges: ["permissionSetArn", ...(schema.replaceOnChanges ?? [])],
      },
    },
    abilities: {
      async fullLabel(args, _secret, { aws }) {
        const arn = args.permissionSetArn;
        const name = arn && (await coordinatorOf(aws, arn).quotedName(aws));
        return arn && name !== arn ? spec.label(args).replace(arn, `${name} (${arn})`) : spec.label(args);
      },
      defaults: ({ permissionSetArn: arn }) => ({ instanceArn: arn && instanceOf(arn) }) as Partial<T["args"]>,
      ...abilities,
    },
  };
}
