import type { AccountAssignment, AccountAssignmentForPrincipal } from "@aws-sdk/client-sso-admin";
import type { Aws, Listing } from "../../aws/client/aws";
import { required } from "../../aws/errors";
import { address } from "../model/arns";
import type { Assignment } from "../model/assignment";
import { FULL_PAGES, MAY_OMIT } from "./sets";

export function listAssignmentsIn(aws: Aws, setArn: string, accountId: string): Promise<Listing<Assignment>> {
  const input = { ...address(setArn), ...FULL_PAGES, AccountId: accountId };
  const fromAws = ({ PrincipalType, PrincipalId }: AccountAssignment): Assignment => ({
    principalType: required(PrincipalType, "ListAccountAssignments", "PrincipalType"),
    principalId: required(PrincipalId, "ListAccountAssignments", "PrincipalId"),
    accountId,
  });
  return aws.list(
    "ssoadmin",
    "ListAccountAssignments",
    input,
    (page) => page.AccountAssignments?.map(fromAws),
    MAY_OMIT,
  );
}

/** One page of a group's assignments, in all sets. Only the management account may ask. */
export function readGroupAssignments(
  aws: Aws,
  query: { InstanceArn: string; PrincipalId: string; NextToken?: string },
): Promise<{ AccountAssignments?: AccountAssignmentForPrincipal[]; NextToken?: string }> {
  return aws.read("ssoadmin", "ListAccountAssignmentsForPrincipal", {
    ...query,
    PrincipalType: "GROUP",
    ...FULL_PAGES,
  });
}
