const US = ["us-east-1", "us-east-2", "us-west-1", "us-west-2"];
const GOVCLOUD = ["us-gov-west-1", "us-gov-east-1"];
const CANADA = ["ca-central-1", "ca-west-1"];
const CHINA = ["cn-north-1", "cn-northwest-1"];
const REGIONAL = [
  "portal.sso",
  "oidc",
  "sso",
  "identitystore",
  "sts",
  "ecs",
  "application-autoscaling",
  "api.ecr",
  "elasticloadbalancing",
  "logs",
  "secretsmanager",
  "ssm",
];

const hosts = (prefixes: string[], regions: string[], domain: string) =>
  prefixes.flatMap((prefix) => regions.map((region) => `${prefix}.${region}.${domain}`));

/** The hosts in AWS's endpoint list for a sample of regions, leaving dual-stack aside. */
export const PUBLISHED_HOSTS: readonly string[] = [
  ...hosts(REGIONAL, [...US, ...CANADA, "eu-west-1", ...GOVCLOUD], "amazonaws.com"),
  ...hosts(REGIONAL, CHINA, "amazonaws.com.cn"),
  ...hosts(["sts-fips", "ecs-fips", "ecr-fips", "elasticloadbalancing-fips"], US, "amazonaws.com"),
  ...hosts(["logs-fips", "secretsmanager-fips", "ssm-fips"], [...US, ...CANADA], "amazonaws.com"),
  ...hosts(["sso-fips"], US, "api.aws"),
  ...hosts(["ecs-fips", "ecr-fips", "secretsmanager-fips"], GOVCLOUD, "amazonaws.com"),
  ...hosts([...REGIONAL, "iam", "organizations"], ["eusc-de-east-1"], "amazonaws.eu"),
  ...[...US, ...CANADA, "eu-west-1"].map((region) => `${region}.signin.aws.amazon.com`),
  ...GOVCLOUD.map((region) => `${region}.signin.amazonaws-us-gov.com`),
  ...CHINA.map((region) => `${region}.signin.amazonaws.cn`),
  "eusc-de-east-1.signin.amazonaws-eusc.eu",
  "signin-fips.amazonaws-us-gov.com",
  "us-gov-east-1.signin-fips.amazonaws-us-gov.com",
  "iam.amazonaws.com",
  "iam-fips.amazonaws.com",
  "iam.us-gov.amazonaws.com",
  "iam.cn-north-1.amazonaws.com.cn",
  "organizations.us-east-1.amazonaws.com",
  "organizations-fips.us-east-1.amazonaws.com",
  "organizations.us-gov-west-1.amazonaws.com",
  "organizations.cn-northwest-1.amazonaws.com.cn",
];
