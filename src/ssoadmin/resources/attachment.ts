import type { z } from "zod";
import type { AwsOperation, AwsResource } from "../../aws/resource";
import { planOf } from "../../reconcile/plan";
import type { Reconciler } from "../../reconcile/resource";
import type { Schema } from "../../reconcile/schema";
import { idOnSet, setLabel, type OnSet } from "../model/arns";
import { attachmentClaims, claimKeys } from "../model/claims";
import { isLimit } from "../model/policy-effects";
import { includes, neededBy, type PolicyKind } from "../model/policy-kinds";
import { PermissionSetCoordinator } from "../provisioning/coordinator";
import { SetProvisioning, type ObservedAccounts, type ProvisioningState } from "../provisioning/set-provisioning";
import { belongsToSet, missingSet } from "./on-set";
import { observePolicies, PolicyChanges, type ObservedPolicies } from "./policy-changes";

type Args<Name extends string, P> = OnSet & Record<Name, P>;

export interface Private extends ProvisioningState {
  /** For a limit: the stack had the set as well when this was last written. */
  setInStack?: true;
}

export interface Observed<P> extends ObservedPolicies<P> {
  accounts: ObservedAccounts;
  /** The policy has left the set, but may still be in an account. */
  isPendingDelete: boolean;
}

export interface AttachmentSpec<Name extends string, P> {
  kind: PolicyKind<P>;
  /** The argument that holds the policy. */
  argument: Name;
  field: z.ZodType;
  /** What the ID says before the set's ARN. */
  idParts(policy: P): string[];
  parseId(id: string): OnSet & { policy?: P };
  outputs?(policy: P): Record<string, unknown>;
}

/** Defines a resource that stands for one policy in a permission set. */
export function attachment<Name extends string, P>(
  spec: AttachmentSpec<Name, P>,
): AwsResource<Args<Name, P>, Private, Observed<P>> {
  const { kind, argument } = spec;
  return {
    ...belongsToSet<Args<Name, P>>({
      arguments: { [argument]: spec.field },
      // A boundary or an inline policy is overwritten in place, so that no role is ever without one.
      replaceOnChanges: kind.isSingle ? [] : [argument],
      equals: { [argument]: kind.same } as unknown as Schema<Args<Name, P>>["equals"],
    }),
    label(args) {
      const policy = args[argument] as P | undefined;
      const what = policy !== undefined || kind.isSingle ? kind.describe(kind.keyOf(policy as P)) : "a policy";
      return `${what} of ${setLabel(args)}`;
    },
    parseId(id) {
      const { policy, ...set } = spec.parseId(id);
      return { args: { ...set, ...(policy && { [argument]: policy }) } as Args<Name, P>, privateState: {} };
    },
    open: (operation) => open(spec, operation),
  };
}

function open<Name extends string, P>(
  { kind, argument, ...spec }: AttachmentSpec<Name, P>,
  operation: AwsOperation<Args<Name, P>, Private>,
): Reconciler<Args<Name, P>, Private, Observed<P>> {
  const { aws, args, prior, changed, claims, isCreate, replaced, resumed, privateState } = operation;
  const set = PermissionSetCoordinator.of(aws, args.permissionSetArn);
  const provisioning = new SetProvisioning(operation);
  const changes = new PolicyChanges(operation, provisioning);
  const policy: P = args[argument];
  const key = kind.keyOf(policy);
  const claim = claimKeys.policy(set.arn, kind, key);
  // A set is deleted after its attachments, and that can fail over someone else's assignment. Its limits must then be on.
  const isOnlyLimit = policy !== undefined && isLimit(kind, policy, "only");
  const isSetDeclared = (): boolean =>
    claims.isDeclared(set.arn) || claims.on(claimKeys.unknown(set.arn, "ssoadmin:PermissionSet")).length > 0;
  const goesWithSet = isOnlyLimit && privateState.setInStack === true && !isSetDeclared();
  const ours = (live: readonly P[] = []): P | undefined => live.find((each) => kind.keyOf(each) === key);

  return {
    claims: () => attachmentClaims(set.arn, kind, policy),

    async observe(options) {
      set.editsDue[isCreate && options.purpose === "preview" ? "add" : "delete"](claim);
      const [accounts, live] = await Promise.all([
        provisioning.observe(
          set,
          options,
          options.purpose === "delete" ? isOnlyLimit && !goesWithSet : changed.has(argument),
          changed.has(argument) ? neededBy(kind, [policy]) : [],
        ),
        observePolicies(operation, { set, kind, recorded: prior ? [prior[argument]] : [] }, options),
      ]);
      if (!accounts || !live) return undefined;
      const isMissed = options.purpose === "refresh" && !ours(live);
      const isPendingDelete = isMissed && (live.mayBeIncomplete || (await provisioning.mayBeBehind(accounts)));
      return { set, kind, live, accounts, isPendingDelete };
    },

    read(observed) {
      const snapshot = provisioning.read(observed?.accounts);
      const found = ours(observed?.live);
      // A refresh sees no program.
      const setInStack =
        (isOnlyLimit && (claims.isDeclared(claim) ? isSetDeclared() : privateState.setInStack)) || undefined;
      return {
        ...snapshot,
        id: idOnSet(set.arn, ...spec.idParts(policy)),
        args: found === undefined ? undefined : { ...args, [argument]: found },
        outputs: { ...snapshot.outputs, ...spec.outputs?.(policy) },
        isPendingDelete: observed?.isPendingDelete,
        privateState: { ...snapshot.privateState, setInStack },
        isOutdated: snapshot.isOutdated || (privateState.setInStack && !setInStack),
      };
    },

    plan(observed) {
      if (!observed) return [missingSet(set.arn)];
      const isEdited = prior !== undefined && !kind.same(prior[argument], policy);
      // One that was detached by hand comes back only after a refresh.
      const isBehind = changed.has(argument)
        ? !includes(kind, observed.live, policy)
        : (resumed || set.detached.has(kind.describe(key))) && !ours(observed.live);
      const replacing = replaced
        .map(spec.parseId)
        .flatMap((old) => (old.policy && old.permissionSetArn === set.arn && kind.needs?.(old.policy)) || []);
      return planOf(
        changes.inOrder(
          observed.accounts,
          isBehind || isEdited ? [changes.attach(observed, policy, prior === undefined)] : [],
        ),
        provisioning.plan(observed.accounts, { always: isCreate, replacing }),
      );
    },

    planDelete(observed) {
      if (!observed || claims.isWanted(claim)) return [];
      if (goesWithSet) {
        const summary =
          `Permission set ${set.label} keeps ${kind.describe(key)} for as long as it exists, so that nobody is left without that limit. ` +
          `If the set is meant to stay, and this was a run with \`--target\`, give the set \`${kind.field}: false\`.`;
        return [{ kind: "info", summary }];
      }
      // A policy that is already detached may still be in the accounts: an earlier delete can have failed half-way.
      const mayBeThere = ours(observed.live) !== undefined || observed.live.mayBeIncomplete;
      return planOf(
        changes.inOrder(observed.accounts, mayBeThere ? [changes.detach(observed, key)] : []),
        provisioning.plan(observed.accounts, { always: true, strict: "delete" }),
      );
    },
  };
}
