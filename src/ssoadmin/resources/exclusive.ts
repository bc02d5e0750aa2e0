import type { z } from "zod";
import type { AwsResource } from "../../aws/resource";
import { planOf } from "../../reconcile/plan";
import { ARN, instanceOf, malformedId, setLabel, type OnSet } from "../model/arns";
import { exclusiveClaims } from "../model/claims";
import * as fields from "../model/fields";
import { customer, managed, neededBy, samePolicies, type PolicyKind } from "../model/policy-kinds";
import { PermissionSetCoordinator } from "../provisioning/coordinator";
import { SetProvisioning, type ObservedAccounts, type ProvisioningState } from "../provisioning/set-provisioning";
import { belongsToSet, missingSet } from "./on-set";
import { observePolicies, PolicyChanges, type ObservedPolicies } from "./policy-changes";

type Args<P> = OnSet & Partial<Record<PolicyKind<P>["field"], P[]>>;
type Observed<P> = ObservedPolicies<P> & { accounts: ObservedAccounts };

/** Defines a resource that owns all of a set's policies of one kind. As in @pulumi/aws, its delete detaches nothing. */
function exclusive<P>(kind: PolicyKind<P>, list: z.ZodType): AwsResource<Args<P>, ProvisioningState, Observed<P>> {
  const { field } = kind;
  return {
    ...belongsToSet<Args<P>>({
      arguments: { [field]: list, timeouts: fields.timeouts.optional() },
      equals: { [field]: (a: P[] = [], b: P[] = []) => samePolicies(kind, a, b) },
      ownsNoObject: true,
    }),
    label: (args) => `the \`${field}\` of ${setLabel(args)}`,
    parseId(id) {
      const [, instanceArn, permissionSetArn] = new RegExp(`^(${ARN.instance}),(${ARN.set})$`).exec(id) ?? [];
      if (!permissionSetArn) throw malformedId(id, ["instanceArn", "permissionSetArn"]);
      return { args: { instanceArn, permissionSetArn }, privateState: {} };
    },

    open(operation) {
      const { aws, args, prior, changed, isCreate } = operation;
      const set = PermissionSetCoordinator.of(aws, args.permissionSetArn);
      const provisioning = new SetProvisioning(operation);
      const changes = new PolicyChanges(operation, provisioning);
      const [wanted, recorded] = [args[field] ?? [], prior && (prior[field] ?? [])];
      const isUnconfirmed = ({ live }: Observed<P>): boolean => !!live.mayBeIncomplete && !!recorded?.length;
      return {
        claims: () => exclusiveClaims(set.arn, kind, wanted),
        async observe(options) {
          if (options.purpose === "delete") return undefined;
          const [accounts, live] = await Promise.all([
            provisioning.observe(set, options, changed.has(field), neededBy(kind, wanted)),
            observePolicies(operation, { set, kind, recorded: recorded ?? [] }, options),
          ]);
          return accounts && live && { set, kind, live, accounts };
        },
        read: (observed) => ({
          ...provisioning.read(observed?.accounts),
          // Unlike every other ID, this one has the instance first.
          id: `${instanceOf(set.arn)},${set.arn}`,
          args: observed && { ...args, [field]: isUnconfirmed(observed) ? recorded : observed.live },
          unconfirmed: observed && isUnconfirmed(observed) ? [field] : [],
        }),
        plan(observed) {
          if (!observed) return [missingSet(set.arn)];
          const isToWrite = isCreate || changed.has(field);
          return planOf(
            isToWrite && changes.inOrder(observed.accounts, changes.exactly(observed, wanted, recorded)),
            provisioning.plan(observed.accounts),
          );
        },
        planDelete: () => [],
      };
    },
  };
}

export const managedPoliciesExclusive = exclusive(managed, fields.managedPolicyArns);
export const customerPoliciesExclusive = exclusive(customer, fields.policyReferences.optional());
