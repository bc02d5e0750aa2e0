import type { Aws } from "../../aws/client/aws";
import { skipReason } from "../../organizations/skipped-accounts";
import { Failure } from "../../reconcile/failure";
import { count } from "../../reconcile/text";
import { SECOND } from "../../reconcile/time/duration";
import { WAY_OUT, type RequestFailedError } from "../api/request-failed-error";
import { coordinatorOf } from "./coordinator";
import { listAccountsByName } from "./observe";
import type { ProvisionStep } from "./plan";
import { ProvisioningError, type Provisioned } from "./state";

const ONE_AT_A_TIME =
  "AWS names one account at a time, so every account that is out of date may lack the policy too. " +
  "With the stack setting `aws-converge:policyCheckRole`, a preview names all that do.";

export async function provision(aws: Aws, step: ProvisionStep): Promise<Provisioned> {
  const { failures, edits, sentAt } = await coordinatorOf(aws, step.setArn).queue.provision(aws, step);
  if (failures.length > 0) throw await errorOf(aws.withTimeout(5 * SECOND), step, failures);
  return { edits, sentAt };
}

/** Its reads only add detail, so the verdict stands without them. */
async function errorOf(aws: Aws, step: ProvisionStep, failures: RequestFailedError[]): Promise<ProvisioningError> {
  const set = coordinatorOf(aws, step.setArn);
  const [name, listed = [], all = []] = await Promise.all([
    set.quotedName(aws),
    set.accounts(aws, "stale").catch(() => undefined),
    set.accounts(aws, "all").catch(() => undefined),
  ]);
  const named = failures.flatMap(({ accountId }) => accountId ?? []);
  const stale = [...new Set([...listed, ...named])].filter((id) => !skipReason(aws, step.ignoreAccountIds, id)).sort();
  const share =
    all.length >= stale.length
      ? `${stale.length} of its ${count(all.length, "account")}`
      : count(stale.length, "account");
  const revoking = [...new Set([...step.revoking, ...set.facts.detached])];
  const lines = [
    `Provisioning permission set ${name} failed:`,
    ...failures.map(({ message }) => `  ${message}`),
    ...(stale.length > 0 ? [`It is out of date in ${share}: ${await listAccountsByName(aws, stale)}.`] : []),
    ...(revoking.length > 0 ? [`Still to be revoked there: ${revoking.join(", ")}.`] : []),
  ];
  const refusals = failures.map(({ kind, policy }) => ({ kind, policy }));
  const lacksPolicy = failures.some(({ kind }) => kind === "missing policy");
  const hints = [
    lacksPolicy && stale.some((id) => !named.includes(id)) && ONE_AT_A_TIME,
    ...(Failure.hintForAll(failures)?.split("\n") ?? []),
    // A destroy checks no resource, so nothing says that the reference is leaving too.
    lacksPolicy && step.besideDeletes && WAY_OUT,
    ...step.hints,
  ];
  return new ProvisioningError(lines.join("\n"), refusals, stale, {
    hint: [...new Set(hints.filter(Boolean))].join("\n"),
    cause: failures[0],
  });
}
