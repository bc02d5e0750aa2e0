import type { z } from "zod";
import type { AwsResource } from "../../aws/resource";
import { ARN, instanceOf, malformedId, setLabel, type OnSet } from "../model/arns";
import { policyDeclarations } from "../model/declarations";
import * as fields from "../model/fields";
import { customer, managed, samePolicies, type PolicyField, type PolicyKind } from "../model/policy-kinds";
import { belongsToSet } from "../on-set";
import { onPlanner } from "./adapter";
import { exclusivePart, policiesGoal } from "./goal";
import { provisioningOutputs, type PoliciesTypes } from "./state";

type Args = OnSet & Partial<Record<PolicyField, unknown[]>>;
type Types = PoliciesTypes & { args: Args };

/** Defines a resource that owns all of a set's policies of one kind. As in @pulumi/aws, its delete detaches nothing. */
function exclusive(kind: PolicyKind<unknown>, list: z.ZodType): AwsResource<Types> {
  const { field } = kind;
  return {
    ...belongsToSet<Types>({
      schema: {
        arguments: { [field]: list, timeouts: fields.timeouts.optional() },
        equals: { [field]: (a: unknown[] = [], b: unknown[] = []) => samePolicies(kind, a, b) },
        ownsNoObject: true,
      },
      label: (args) => `the \`${field}\` of ${setLabel(args)}`,
      parseId(id) {
        const [, instanceArn, permissionSetArn] = new RegExp(`^(${ARN.instance}),(${ARN.set})$`).exec(id) ?? [];
        if (!permissionSetArn) throw malformedId(id, ["instanceArn", "permissionSetArn"]);
        return { args: { instanceArn, permissionSetArn }, state: {} };
      },
    }),
    declares: ({ args }) => policyDeclarations(args.permissionSetArn, kind, args[field] ?? [], true),
    ...onPlanner<Args>((goal) => {
      const { args, prior } = goal;
      const part = exclusivePart(goal, kind, args[field] ?? [], prior && (prior[field] ?? []));
      return policiesGoal(goal, args.permissionSetArn, [part]);
    }),
    read({ args, prior }, state, seen) {
      const [live, recorded = []] = [seen?.live[field], prior?.[field]];
      const isUnconfirmed = !!live?.mayBeIncomplete && recorded.length > 0;
      return {
        // Unlike every other ID, this one has the instance first.
        id: `${instanceOf(args.permissionSetArn)},${args.permissionSetArn}`,
        args: seen && { ...args, [field]: live && !isUnconfirmed ? [...live] : recorded },
        outputs: provisioningOutputs(state),
        unfinished: isUnconfirmed ? [field] : undefined,
      };
    },
  };
}

export const managedPoliciesExclusive = exclusive(managed, fields.managedPolicyArns);
export const customerPoliciesExclusive = exclusive(customer, fields.policyReferences.optional());
