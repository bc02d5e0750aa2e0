import { perIdentity } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";
import { Batcher } from "../../aws/client/batcher";

const NAMES_PER_CALL = 50;
const GATHERING = 10;

/** DescribeParameters allows only three calls a second. */
const batcherOf = perIdentity(() => new Batcher(NAMES_PER_CALL, list));

/** The parameters that exist, of these and of those that others ask about in the same moment. */
export function existingParameters(aws: Aws, wanted: string[]): Promise<Set<string | undefined>> {
  return batcherOf(aws).ask(aws, wanted, GATHERING);
}

async function list(aws: Aws, Values: string[]): Promise<Set<string | undefined>> {
  const request = { ParameterFilters: [{ Key: "Name", Option: "Equals", Values }], MaxResults: NAMES_PER_CALL };
  const parameters = await aws.list("ssm", "DescribeParameters", request, (page) => page.Parameters);
  return new Set(parameters.map(({ Name }) => Name));
}
