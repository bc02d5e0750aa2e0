import type { InstanceMetadata } from "@aws-sdk/client-sso-admin";
import { perIdentity } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { Failure } from "../../reconcile/failure";
import { Memo } from "../../reconcile/memo";
import { FULL_PAGES } from "./sets";

const instancesOf = perIdentity(() => new Memo());

export function listInstances(aws: Aws): Promise<InstanceMetadata[]> {
  const load = (): Promise<InstanceMetadata[]> => aws.list("ssoadmin", "ListInstances", FULL_PAGES, (p) => p.Instances);
  return instancesOf(aws).get("all", load);
}

/** The ARN of the one Identity Center instance that the caller can see. */
export async function onlyInstance(aws: Aws): Promise<string> {
  const arns = (await listInstances(aws)).map((instance) => instance.InstanceArn!);
  if (arns.length === 1) return arns[0]!;
  if (arns.length === 0) throw notVisible(aws, "an Identity Center instance");
  throw new Failure(`There are ${arns.length} Identity Center instances: ${arns.join(", ")}`, {
    hint: "Say which one with `instanceArn`.",
  });
}

export async function identityStoreOf(aws: Aws, instanceArn: string): Promise<string> {
  const id = (await listInstances(aws)).find((each) => each.InstanceArn === instanceArn)?.IdentityStoreId;
  if (!id) throw notVisible(aws, `the instance ${instanceArn}`);
  return id;
}

function notVisible({ connection }: Aws, what: string): Failure {
  const caller = connection.session.account ? `Account ${connection.session.account}` : "The caller";
  return new Failure(`${caller} does not see ${what} in ${connection.region}.`, {
    hint: "Use the instance's own region, and the management account or a delegated administrator.",
  });
}
