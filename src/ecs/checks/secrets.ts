import type { ContainerDefinition } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { absent, required } from "../../aws/errors";
import { failed, missing, PASSED, skipped, unlessElsewhere, type Check, type Outcome } from "./check";
import { existingParameters } from "./parameters";

/** Whether each secret and parameter that the container names exists. No call here can return a value. */
export function secretChecks({ secrets = [], logConfiguration, repositoryCredentials }: ContainerDefinition): Check[] {
  const references = [...secrets, ...(logConfiguration?.secretOptions ?? [])].flatMap(
    ({ valueFrom }) => valueFrom ?? [],
  );
  const registryLogin = repositoryCredentials?.credentialsParameter;
  return [
    ...references.map((each) => (/^arn:[^:]*:secretsmanager:/.test(each) ? secretCheck(each) : parameterCheck(each))),
    ...(registryLogin ? [secretCheck(registryLogin)] : []),
  ];
}

function secretCheck(reference: string): Check {
  // ECS lets a JSON key, a stage and a version follow the ARN.
  const parts = reference.split(":").slice(0, 7);
  const [region, id] = [parts[3], parts.join(":")];
  return { name: `secret ${id}`, run: (aws) => unlessElsewhere(aws, region) ?? findSecret(aws, id) };
}

async function findSecret(aws: Aws, SecretId: string): Promise<Outcome> {
  const secret = await aws.read("secretsmanager", "DescribeSecret", { SecretId }).catch(absent);
  if (!secret) return explainAbsence(aws, SecretId);
  required(secret.ARN, "DescribeSecret", "ARN");
  return secret.DeletedDate ? failed("it is marked for deletion, so its value cannot be read") : PASSED;
}

/** An ARN may leave out its suffix, unless the secret's name ends in what looks like one. */
async function explainAbsence(aws: Aws, arn: string): Promise<Outcome> {
  const name = /:secret:(.+-[^-]{6})$/.exec(arn)?.[1];
  // A policy that names the secrets may deny this look-up, and the first answer stands without it.
  const named = name
    ? await aws.read("secretsmanager", "DescribeSecret", { SecretId: name }).catch(() => undefined)
    : undefined;
  if (!named?.ARN?.startsWith(`${arn}-`)) return missing("it does not exist");
  return failed(
    `the ARN lacks its six-character suffix, which ECS needs for a name that ends like this. Use ${named.ARN}`,
  );
}

function parameterCheck(reference: string): Check {
  const {
    region,
    account,
    path = reference,
  } = /^arn:[^:]*:ssm:(?<region>[^:]*):(?<account>[^:]*):parameter(?<path>.*)/.exec(reference)?.groups ?? {};
  // A version or a label may follow the name.
  const name = path.replace(/:.*/, "");
  // `token` and `/token` have the same ARN.
  const spellings = /^\/?[^/]+$/.test(name) ? [name.replace(/^\/?/, "/"), name.replace(/^\//, "")] : [name];

  async function find(aws: Aws): Promise<Outcome> {
    if (/^\/aws\//.test(name) || (account !== undefined && account !== aws.connection.session.account)) {
      return skipped("only the account's own parameters can be listed");
    }
    if (!/^[\w./-]+$/.test(name)) return skipped("that is not a name that Parameter Store can look up");
    const existing = await existingParameters(aws, spellings);
    return spellings.some((each) => existing.has(each)) ? PASSED : missing("it does not exist");
  }
  return { name: `parameter ${reference}`, run: (aws) => unlessElsewhere(aws, region) ?? find(aws) };
}
