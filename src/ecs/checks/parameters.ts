import { perIdentity } from "../../aws/client/shared";
import type { Aws } from "../../aws/client/aws";

const NAMES_PER_CALL = 50;
const GATHERING = 10;

/** The names that will share the next call. DescribeParameters allows only three calls a second. */
class NextCall {
  batch?: { names: Set<string>; answer: Promise<Set<string | undefined>> };
}

const nextCallOf = perIdentity(() => new NextCall());

/** The parameters that exist, of these and of those that others ask about in the same moment. */
export function existingParameters(aws: Aws, wanted: string[]): Promise<Set<string | undefined>> {
  const next = nextCallOf(aws);
  if (!next.batch || next.batch.names.size + wanted.length > NAMES_PER_CALL) {
    const names = new Set<string>();
    const answer = aws.deadline.clock.sleep(GATHERING).then(() => {
      if (next.batch?.names === names) next.batch = undefined;
      return list(aws, [...names]);
    });
    next.batch = { names, answer };
  }
  for (const name of wanted) next.batch.names.add(name);
  return next.batch.answer;
}

async function list(aws: Aws, Values: string[]): Promise<Set<string | undefined>> {
  const request = { ParameterFilters: [{ Key: "Name", Option: "Equals", Values }], MaxResults: NAMES_PER_CALL };
  const parameters = await aws.list("ssm", "DescribeParameters", request, (page) => page.Parameters);
  return new Set(parameters.map(({ Name }) => Name));
}
