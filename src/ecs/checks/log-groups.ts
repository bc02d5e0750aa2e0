import type { ContainerDefinition } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { missing, PASSED, unlessElsewhere, type Check, type Outcome } from "./check";

/**
 * A container whose log group is missing does not start, unless its driver may create the group. But on an instance,
 * Docker starts it all the same in the default mode, `non-blocking`, and only its log is lost.
 */
export function logGroupChecks({ logConfiguration }: ContainerDefinition, isOnFargate: boolean): Check[] {
  const { logDriver, options = {} } = logConfiguration ?? {};
  const { "awslogs-group": group, "awslogs-region": region, "awslogs-create-group": creates = "", mode } = options;
  if (logDriver !== "awslogs" || !group || /^(1|t|true)$/i.test(creates)) return [];
  const isOptional = !isOnFargate && mode !== "blocking";
  return [{ name: `log group ${group}`, isOptional, run: (aws) => unlessElsewhere(aws, region) ?? find(aws, group) }];
}

async function find(aws: Aws, name: string): Promise<Outcome> {
  const groups = await aws.list("logs", "DescribeLogGroups", { logGroupNamePrefix: name }, (page) => page.logGroups);
  if (groups.some(({ logGroupName }) => logGroupName === name)) return PASSED;
  return missing('it does not exist. Create it, or set the log option `awslogs-create-group` to "true"');
}
