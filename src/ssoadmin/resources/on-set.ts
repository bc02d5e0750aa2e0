import { z } from "zod";
import type { AwsResource } from "../../aws/resource";
import type { Wait } from "../../reconcile/plan";
import { MINUTE, SECOND } from "../../reconcile/time/duration";
import type { Schema } from "../../reconcile/schema";
import { instanceOf, type OnSet } from "../model/arns";
import { instanceProblems, onSet } from "../model/fields";
import { PermissionSetCoordinator } from "../provisioning/coordinator";

export const TIMEOUT = 10 * MINUTE;

type OwnSchema<Args> = Partial<Omit<Schema<Args>, "arguments">> & { arguments?: z.ZodRawShape };

/** What all resources that belong to a set have in common, around the schema of their own arguments. */
export function belongsToSet<Args extends OnSet>(
  own: OwnSchema<Args>,
): Pick<AwsResource<Args, never, never>, "schema" | "timeout" | "resolve" | "fullLabel"> {
  return {
    schema: {
      ...own,
      arguments: z.object({ ...onSet, ...own.arguments }),
      conflicts: (args, unknown) => [...instanceProblems(args), ...(own.conflicts?.(args, unknown) ?? [])],
      // The instance follows from the set, so giving it or leaving it out changes nothing.
      equals: { ...own.equals, instanceArn: () => true } as Schema<Args>["equals"],
      replaceOnChanges: ["permissionSetArn", ...(own.replaceOnChanges ?? [])],
    },
    timeout: TIMEOUT,
    async fullLabel(this: AwsResource<Args, never, never>, args, { aws }) {
      const arn = args.permissionSetArn;
      const name = arn && (await PermissionSetCoordinator.of(aws, arn).quotedName(aws));
      return arn && name !== arn ? this.label(args).replace(arn, `${name} (${arn})`) : this.label(args);
    },
    resolve: ({ permissionSetArn: arn }) => ({ instanceArn: arn && instanceOf(arn) }) as Partial<Args>,
  };
}

/** The plan when AWS does not know the set. One that was just made can take a moment to show. */
export function missingSet(setArn: string, ms = 5 * SECOND): Wait {
  return {
    kind: "wait",
    summary: "waiting for AWS to show the permission set",
    limit: { key: "set", ms, reason: `AWS has no permission set ${setArn}` },
    hint: "Check the ARN, the account and the region. If it was deleted by hand, run `pulumi up --refresh`.",
  };
}
