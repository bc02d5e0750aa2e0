import type { AwsEnv } from "../aws/resource";
import { warning, type Notice } from "../reconcile/plan";
import { accountLabel } from "./labels";
import { Organization } from "./organization";

/* Work in an account is skipped if the stack ignores it, or if AWS Organizations confirms that it is not active. */

type Env = Pick<AwsEnv, "aws" | "settings">;

/** Why the account is skipped, by what the run knows so far. */
export function skipReason({ aws, settings }: Env, accountId: string): string | undefined {
  if (settings.ignoreAccountIds.includes(accountId)) return "it is in `aws-converge:ignoreAccountIds`";
  const state = Organization.of(aws).inactiveState(accountId);
  return state && `AWS Organizations lists it as ${state}`;
}

/** Asks Organizations about the accounts, and returns those that are skipped. */
export async function skippedAmong(env: Env, accountIds: readonly string[]): Promise<string[]> {
  await Organization.of(env.aws).describe(
    env.aws,
    accountIds.filter((id) => !skipReason(env, id)),
  );
  return accountIds.filter((id) => skipReason(env, id));
}

/** `consequence` says what did not happen there. */
export function skipNotice(
  env: Env,
  accountId: string,
  consequence: string,
  label = accountLabel(env.aws, accountId),
): Notice {
  return warning(`Account ${label} is left out because ${skipReason(env, accountId)}: ${consequence}.`);
}

/** For a write that has failed in the account: whether it is skipped. If so, warns of the consequence. */
export async function skips(env: Env, accountId: string, consequence: string, label?: string): Promise<boolean> {
  const isSkipped = (await skippedAmong(env, [accountId])).length > 0;
  if (isSkipped) env.aws.report.warn(skipNotice(env, accountId, consequence, label).summary);
  return isSkipped;
}
