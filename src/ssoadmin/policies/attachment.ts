import type { z } from "zod";
import type { AwsGoal, AwsResource } from "../../aws/resource";
import { heldBack, type Declared, type Thing } from "../../reconcile/declarations";
import { info, planOf, steps } from "../../reconcile/plan";
import type { Schema } from "../../reconcile/schema";
import { idOnSet, setLabel, type OnSet } from "../model/arns";
import { hasSet, offerOf, policyDeclarations, scopes } from "../model/declarations";
import { isLimit } from "../model/policy-effects";
import { neededBy, type PolicyKind } from "../model/policy-kinds";
import { missingSet } from "../model/set";
import { belongsToSet } from "../on-set";
import { coordinatorOf } from "../provisioning/coordinator";
import { mayHaveFailedSince } from "../provisioning/failed-requests";
import { storing } from "../provisioning/plan";
import { policiesGoal, type Part, type PoliciesGoal } from "./goal";
import { observePolicies } from "./observe";
import { planPolicies, type SeenPolicies } from "./plan";
import { runPolicies } from "./run";
import { provisioningOutputs, recordPolicies, type PoliciesState, type PoliciesTypes } from "./state";

type Args = OnSet & Record<string, unknown>;

interface State extends PoliciesState {
  /** For a limit: the stack had the set as well when this was last written. */
  setInStack?: true;
}

export interface Types extends PoliciesTypes {
  args: Args;
  state: State;
  seen: Seen | undefined;
}

interface Seen extends SeenPolicies {
  /** The policy has left the set, but may still be in an account. */
  mayLinger?: boolean;
  /** The set's own argument has left the policy to this resource, whose create is therefore not refused. */
  isOffered?: boolean;
}

export interface AttachmentSpec<P> {
  kind: PolicyKind<P>;
  /** The argument that holds the policy. */
  argument: string;
  field: z.ZodType;
  /** What the ID says before the set's ARN. */
  idParts(policy: P): string[];
  parseId(id: string): OnSet & { policy?: P };
  outputs?(policy: P): Record<string, unknown>;
}

/** Defines a resource that stands for one policy in a permission set. */
export function attachment<P>(spec: AttachmentSpec<P>): AwsResource<Types> {
  const { kind, argument } = spec;
  const policyOf = (args: Partial<Args>): P => args[argument] as P;
  const keyOf = (args: Partial<Args>): string => kind.keyOf(policyOf(args));
  const isOnlyLimit = (args: Args): boolean => policyOf(args) !== undefined && isLimit(kind, policyOf(args), "only");
  const ours = (args: Args, live: readonly unknown[] = []): unknown =>
    live.find((policy) => kind.keyOf(policy as P) === keyOf(args));

  const thingOf = (args: Args): Thing => ({ scope: scopes.policies(args.permissionSetArn, kind), key: keyOf(args) });

  /** One that was detached by hand comes back only after a refresh, but one that a run has detached comes back now. */
  function goalOf(goal: AwsGoal<Args>, { set, live, isOffered }: Partial<Seen> = {}, owner = "nobody"): PoliciesGoal {
    const { intent, args, prior, changed, resumed, isCreate, secret } = goal;
    const isLeaving = intent === "absent";
    const mayHaveDetached = resumed || set?.detached.includes(kind.describe(keyOf(args)));
    const writes = isLeaving || changed.has(argument) || (mayHaveDetached && !ours(args, live?.[kind.field]));
    const part: Part = {
      kind,
      wanted: isLeaving || intent === "as found" ? [] : [policyOf(args)],
      recorded: prior ? [policyOf(prior)] : [],
      dropped: isLeaving ? [keyOf(args)] : [],
      isExclusive: false,
      action: writes ? "enforce" : "keep",
      isClaiming: !prior && !isOffered,
      isSecret: secret.has(argument),
    };
    // A policy that is already detached may still be in the accounts: an earlier delete can have failed half-way.
    return policiesGoal(goal, args.permissionSetArn, [part], isCreate || (isLeaving && owner === "nobody"));
  }

  /** A set is deleted after its attachments, and that can fail over someone else's assignment. Its limits must then be on. */
  function goesWithSet({ args }: AwsGoal<Args>, { setInStack }: State, others: Declared): boolean {
    return isOnlyLimit(args) && !!setInStack && !hasSet(others, args.permissionSetArn);
  }

  return {
    ...belongsToSet<Types>({
      schema: {
        arguments: { [argument]: spec.field },
        // A boundary or an inline policy is overwritten in place, so that no role is ever without one.
        replaceOnChanges: kind.isSingle ? [] : [argument],
        equals: { [argument]: kind.same } as Schema<Args>["equals"],
      },
      label: (args) =>
        `${policyOf(args) !== undefined || kind.isSingle ? kind.describe(keyOf(args)) : "a policy"} of ${setLabel(args)}`,
      parseId(id) {
        const { policy, ...set } = spec.parseId(id);
        return { args: { ...set, ...(policy && { [argument]: policy }) }, state: {} };
      },
    }),

    declares({ args, replaced }) {
      const setArn = args.permissionSetArn;
      const former = replaced
        .map(spec.parseId)
        .flatMap(({ policy, permissionSetArn }) => (policy && permissionSetArn === setArn ? [policy] : []));
      return [
        ...policyDeclarations(setArn, kind, [policyOf(args)], false),
        ...former.map((policy) => ({ scope: scopes.replaced(setArn, kind), key: kind.keyOf(policy) })),
        ...neededBy(kind, former).map((key) => ({ scope: scopes.formerReferences(setArn), key })),
      ];
    },

    async observe(goal, state, reader, others) {
      const { args, prior } = goal;
      const { facts } = coordinatorOf(reader.aws, args.permissionSetArn);
      const seen = await observePolicies(
        goalOf(goal, { set: facts }, others.owner(thingOf(args))),
        goal,
        state,
        reader,
        others,
      );
      const live = seen?.live[kind.field];
      const { scope, key } = offerOf(args.permissionSetArn, kind, keyOf(args));
      if (seen && goal.isCreate && !goal.adopt) return { ...seen, isOffered: others.others(scope, key).length > 0 };
      if (!seen || !live || !prior || ours(args, live) !== undefined) return seen;
      const mayLinger =
        !!(live.mayBeIncomplete || state.owed || seen.stale?.length || seen.mayBeIncomplete) ||
        (await reader.toCompare((aws) => mayHaveFailedSince(aws, args.permissionSetArn, state.deliveredAt)));
      return { ...seen, mayLinger };
    },

    plan(goal, state, seen, others) {
      const { intent, args } = goal;
      if (!seen) return intent === "absent" ? [] : [missingSet(args.permissionSetArn)];
      const isSetGoing = goesWithSet(goal, state, others);
      const owner = others.owner(thingOf(args));
      if (intent === "absent" && owner === "unknown")
        return [heldBack(others, thingOf(args), kind.describe(keyOf(args)))];
      if (intent === "absent" && isSetGoing && owner === "nobody") {
        return [
          info(
            `Permission set ${seen.set.label} keeps ${kind.describe(keyOf(args))} for as long as it exists, so that nobody is left without that limit. ` +
              `If the set is meant to stay, and this was a run with \`--target\`, give the set \`${kind.field}: false\`.`,
          ),
        ];
      }
      return planOf(
        planPolicies(goalOf(goal, seen, owner), state, seen, others),
        isSetGoing && owner === "me" && steps(undefined, storing("note that the set has left the stack")),
      );
    },

    run: runPolicies,

    record(goal, state, event) {
      if (event.kind !== "finished") return recordPolicies(goalOf(goal), state, event);
      return {
        ...state,
        setInStack: (isOnlyLimit(goal.args) && hasSet(event.others, goal.args.permissionSetArn)) || undefined,
      };
    },

    read({ args, prior }, state, seen) {
      const found = ours(args, seen && (seen.live[kind.field] ?? (prior ? [policyOf(prior)] : [])));
      return {
        id: idOnSet(args.permissionSetArn, ...spec.idParts(policyOf(args))),
        args: found === undefined || seen?.isOffered ? undefined : { ...args, [argument]: found },
        outputs: { ...provisioningOutputs(state), ...spec.outputs?.(policyOf(args)) },
        unfinished: seen?.mayLinger ? [] : undefined,
      };
    },
  };
}
