import type { Aws } from "../../aws/client/aws";
import { accountLabels } from "../../organizations/labels";
import { skippedAmong } from "../../organizations/skipped-accounts";
import { hidesAccounts, hidesPrincipals } from "../assignments/labels";
import type { Labels } from "../assignments/types";
import { instanceOf } from "../model/arns";
import { accountsIn, principalKey, toGrants, type Assignment, type Principal } from "../model/assignment";
import { secretEffect } from "../model/policy-effects";
import { POLICY_KINDS, type LivePolicies } from "../model/policy-kinds";
import { principalLabels } from "../principal-labels";
import { coordinatorOf } from "../provisioning/coordinator";
import { readPolicies } from "../provisioning/observe";
import { hidesPolicies, policyOf, SECRET, type Edit, type Policy } from "./change";

/** Each takes a call. */
const MOST_ACCOUNTS_TO_READ = 100;

/** A set as it stands in AWS, whoever made its parts. What could not be read is left out. */
export interface Survey {
  name?: string;
  policies?: Policy[];
  assignments?: Assignment[];
  /** Without those that are closed or ignored. */
  staleAccounts?: number;
  /** The caller's account, if the caller is signed in through the set. */
  signedInTo?: string;
  names: Record<string, string>;
}

/** `undefined` unless all of them could be read. */
export async function livePolicies(aws: Aws, setArn: string): Promise<LivePolicies | undefined> {
  const live = await readPolicies(aws, coordinatorOf(aws, setArn), POLICY_KINDS).catch(() => undefined);
  return live && !Object.values(live).some(({ mayBeIncomplete }) => mayBeIncomplete) ? live : undefined;
}

/** Never fails. Who has the set is read only `withHolders`. */
export async function surveySet(
  aws: Aws,
  setArn: string,
  ignoreAccountIds: string[],
  withHolders: boolean,
): Promise<Survey> {
  const set = coordinatorOf(aws, setArn);
  const countStale = async (): Promise<number> => {
    const listed = await set.accounts(aws, "stale");
    const skipped = await skippedAmong(aws, ignoreAccountIds, listed);
    return listed.filter((id) => !skipped[id]).length;
  };
  const [live, staleAccounts, holders] = await Promise.all([
    livePolicies(aws, setArn),
    countStale().catch(() => undefined),
    withHolders ? set.accounts(aws, "all").catch(() => undefined) : undefined,
    set.quotedName(aws),
  ]);
  const isReadable = holders && !holders.mayBeIncomplete && holders.length <= MOST_ACCOUNTS_TO_READ;
  const [listed, account] = await Promise.all([
    isReadable ? set.assignments(aws, holders).catch(() => undefined) : undefined,
    accountLabels(aws, holders ?? []),
  ]);
  // Where an account has the set but shows no assignment, AWS's answer may have left them out.
  const assignments = listed && accountsIn(listed).length === new Set(holders).size ? listed : undefined;
  const principals = toGrants(assignments ?? []);
  const principal = await principalLabels(aws, instanceOf(setArn), principals);
  return {
    name: set.name,
    policies: live && POLICY_KINDS.flatMap((kind) => live[kind.field]!.map((each) => policyOf(kind, each, false))),
    assignments,
    staleAccounts,
    signedInTo: (await set.isCallers(aws)) ? aws.connection.session.account : undefined,
    names: namesOf({ principal, account }, principals, holders ?? []),
  };
}

/** No two groups or users have the same name, so theirs stand without the ID. */
export function namesOf(
  labels: Omit<Labels, "set">,
  principals: Principal[],
  accountIds: string[],
): Record<string, string> {
  return Object.fromEntries([
    ...principals.map((each) => [principalKey(each), labels.principal(each).replace(` (${each.principalId})`, "")]),
    ...accountIds.map((id) => [id, labels.account(id)]),
  ]);
}

/** Without what would give away these secret arguments of the set's resources. */
export function withoutSecrets(survey: Survey, secret: ReadonlySet<string>): Survey {
  const hide = ({ field, key }: Policy): Policy => ({ field, key: field.endsWith("s") ? SECRET : key });
  return {
    ...survey,
    ...((secret.has("name") || secret.has("permissionSetArn")) && { name: SECRET }),
    ...((hidesPrincipals(secret) || hidesAccounts(secret)) && { assignments: undefined, names: {} }),
    policies: survey.policies?.map((policy) => (hidesPolicies(policy, secret) ? hide(policy) : policy)),
  };
}

/** A resource may write over a policy that was the secret of another, which the program no longer has. */
export function editWithoutSecrets(edit: Edit, secret: ReadonlySet<string>): Edit {
  const policy = edit.attaches ?? edit.detaches;
  if (!policy || !hidesPolicies(policy, secret)) return edit;
  // One more in a list tells nothing of the others.
  if (edit.attaches && policy.field.endsWith("s")) return edit;
  const effect = secretEffect(policy.field);
  return edit.effects[0]?.says === effect.says ? edit : { ...edit, effects: [effect] };
}
