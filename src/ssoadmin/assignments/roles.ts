import { checkDrift } from "../../aws/client/reader";
import type { AwsOperation } from "../../aws/resource";
import { skipReason } from "../../organizations/skipped-accounts";
import { accountsIn, AssignmentSet, type Assignment } from "../model/assignment";
import { PermissionSetCoordinator } from "../provisioning/coordinator";
import type { RoleLosses } from "./access-diff";
import { Listed } from "./listing";
import { Peers } from "./peers";

/** Where these removals take the set's role with them. The resource itself keeps an assignment in `keptAccounts`. */
export async function roleLosses(
  operation: AwsOperation,
  setArn: string,
  remove: Assignment[],
  keptAccounts: ReadonlySet<string>,
): Promise<RoleLosses> {
  const peers = new Peers(operation, setArn);
  const isSafe = (id: string): boolean => keptAccounts.has(id) || peers.additionsIn(id).length > 0;
  const atRisk = accountsIn(remove)
    .filter((id) => !isSafe(id) && !skipReason(operation, id))
    .sort();
  const listed = new Listed(PermissionSetCoordinator.of(operation.aws, setArn));
  await checkDrift(operation.aws, (aws) => listed.read(aws, atRisk, false));
  const leaving = new AssignmentSet(remove);
  const emptied = atRisk.filter((id) => {
    const there = listed.in(id) ?? [];
    return there.length > 0 && there.every((each) => leaving.has(each) || peers.remove(each));
  });
  return {
    certain: emptied.filter((id) => !peers.needRole(id)),
    contingent: emptied.filter((id) => peers.needRole(id)),
    unchecked: atRisk.filter((id) => !listed.in(id) && !peers.needRole(id)),
  };
}
