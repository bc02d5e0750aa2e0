import type { AwsResource } from "../../aws/resource";
import { idOnSet, parseId, setLabel, type OnSet } from "../model/arns";
import { theProvisioning } from "../model/declarations";
import { belongsToSet } from "../on-set";
import { onPlanner } from "./adapter";
import { policiesGoal } from "./goal";
import { provisioningOutputs, type PoliciesTypes } from "./state";

type Types = PoliciesTypes & { args: OnSet };

/** Keeps the accounts of a set that something else manages up to date. It has no object in AWS, and deletes nothing. */
export const provisioning: AwsResource<Types> = {
  ...belongsToSet<Types>({
    schema: { ownsNoObject: true },
    label: (args) => `the provisioning of ${setLabel(args)}`,
    parseId: (id) => ({ args: parseId(id, {}), state: {} }),
  }),
  declares: ({ args }) => [theProvisioning(args.permissionSetArn)],
  // The references belong to resources that this package cannot see, so no later delete would give the verdict.
  ...onPlanner<OnSet>((goal) => ({ ...policiesGoal(goal, goal.args.permissionSetArn, []), manner: "strict" })),
  read: ({ args }, state, seen) => ({
    id: idOnSet(args.permissionSetArn),
    args: seen && args,
    outputs: provisioningOutputs(state),
  }),
};
