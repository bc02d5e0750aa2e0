import type { Aws } from "../../aws/client/aws";
import { absent, AwsError } from "../../aws/errors";
import { AlreadyExistsError } from "../../reconcile/failure";
import { policyApi } from "../api/policies";
import { isAlreadyDone } from "../api/sets";
import { kindOf } from "../model/policy-kinds";
import { coordinatorOf } from "../provisioning/coordinator";
import { provision } from "../provisioning/run";
import type { Provisioned } from "../provisioning/state";
import type { AttachStep, DetachStep } from "./edits";
import type { PoliciesStep } from "./plan";

export async function runPolicies(step: PoliciesStep, aws: Aws): Promise<Provisioned | undefined> {
  // If the set is gone, the next observation shows that.
  if (step.op === "provision") return provision(aws, step).catch(absent);
  if (step.op === "attach") await attach(aws, step);
  if (step.op === "detach") await detach(aws, step);
  return undefined;
}

export function detach(aws: Aws, { setArn, field, key }: DetachStep): Promise<void> {
  const kind = kindOf(field);
  const send = (): Promise<unknown> => policyApi(kind).remove(aws, setArn, key).catch(absent);
  return coordinatorOf(aws, setArn).writes.edit(aws, send, kind.describe(key));
}

function attach(aws: Aws, { setArn, field, policy, isClaiming }: AttachStep): Promise<void> {
  const kind = kindOf(field);
  const send = (): Promise<unknown> =>
    policyApi(kind)
      .put(aws, setArn, policy)
      .catch((error: unknown) => {
        if (AwsError.is(error, "ServiceQuotaExceededException")) {
          error.hint = "The set is full. New policies are attached first, so remove one in a run of its own.";
        }
        if (!isAlreadyDone(error)) throw error;
        if (isClaiming && !error.mayHaveLanded) throw new AlreadyExistsError(error);
      });
  return coordinatorOf(aws, setArn).writes.edit(aws, send);
}
