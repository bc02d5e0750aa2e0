import { partition } from "@aws-sdk/core/client";
import type { EndpointKey } from "../../settings";

/*
 * The hosts that AWS publishes. Ordinary ones follow from the SDK's partition data. FIPS ones are listed here, because
 * the SDKs make them from a pattern, and so call hosts that do not exist.
 */

export interface Variant {
  fips: boolean;
  dualStack: boolean;
}

export interface Partition {
  /** As in an ARN: `aws`, `aws-us-gov`. */
  id: string;
  /** Where the partition's global services live. */
  globalRegion: string;
  dnsSuffix: string;
  dualStackDnsSuffix: string;
}

/** A region that the SDK does not know counts as commercial. */
export function partitionOf(region: string): Partition {
  // The SDK's type leaves out one field of its data.
  const data = partition(region) as ReturnType<typeof partition> & { implicitGlobalRegion: string };
  const { name, implicitGlobalRegion, dnsSuffix, dualStackDnsSuffix } = data;
  return { id: name, globalRegion: implicitGlobalRegion, dnsSuffix, dualStackDnsSuffix };
}

const REGION = /^(?!fips-)[a-z]+(-[a-z]+)+-\d+$/;

const PREFIXES: Record<EndpointKey, string> = {
  appautoscaling: "application-autoscaling",
  ecr: "ecr",
  ecs: "ecs",
  elbv2: "elasticloadbalancing",
  iam: "iam",
  identitystore: "identitystore",
  logs: "logs",
  organizations: "organizations",
  secretsmanager: "secretsmanager",
  signin: "signin",
  ssm: "ssm",
  sso: "portal.sso",
  ssoadmin: "sso",
  ssooidc: "oidc",
  sts: "sts",
};

/** AWS Sign-In lives in the console's domain, which the partition data lacks. */
const CONSOLE_DOMAINS: Record<string, string> = {
  aws: "aws.amazon.com",
  "aws-cn": "amazonaws.cn",
  "aws-eusc": "amazonaws-eusc.eu",
  "aws-us-gov": "amazonaws-us-gov.com",
};

const US = /^us-(east|west)-[12]$/;
const US_AND_CANADA = /^(us-(east|west)-[12]|ca-(central|west)-1)$/;

/** The commercial regions in which a service has a `-fips` host. */
const FIPS_REGIONS: Partial<Record<EndpointKey, RegExp>> = {
  ecr: US,
  ecs: US,
  elbv2: US,
  iam: US,
  logs: US_AND_CANADA,
  organizations: US,
  secretsmanager: US_AND_CANADA,
  ssm: US_AND_CANADA,
  ssoadmin: US,
  sts: US,
};

/** GovCloud's ordinary hosts are its FIPS hosts, except for these services and most dual-stack hosts. */
const GOVCLOUD_FIPS_NAME: EndpointKey[] = ["ecr", "ecs", "secretsmanager"];

/** These have one host for a whole partition. */
const GLOBAL: EndpointKey[] = ["iam", "organizations"];

/** The region that serves a call made from `region`. */
export function servingRegion(key: EndpointKey, region: string): string {
  if (!GLOBAL.includes(key)) return region;
  const { id, globalRegion } = partitionOf(region);
  return key === "iam" && id === "aws-cn" ? "cn-north-1" : globalRegion;
}

/** `undefined` if AWS publishes no such host. */
export function publishedHost(key: EndpointKey, from: string, { fips, dualStack }: Variant): string | undefined {
  if (!REGION.test(from)) return undefined;
  const region = servingRegion(key, from);
  if (key === "signin" && (fips || !dualStack)) return signinHost(region, { fips, dualStack });
  return fips ? fipsHost(key, region, dualStack) : ordinaryHost(key, region, dualStack);
}

function ordinaryHost(key: EndpointKey, region: string, dualStack: boolean): string {
  const { id, dnsSuffix, dualStackDnsSuffix } = partitionOf(region);
  // Secrets Manager's one host serves IPv6 too.
  const suffix = dualStack && key !== "secretsmanager" ? dualStackDnsSuffix : dnsSuffix;
  if (key === "iam" && id === "aws-us-gov") return `iam.us-gov.${suffix}`;
  if (key === "iam" && dualStack) return `iam.global.${suffix}`;
  if (key === "iam" && id === "aws") return `iam.${suffix}`;
  return `${key === "ecr" && !dualStack ? "api." : ""}${PREFIXES[key]}.${region}.${suffix}`;
}

function fipsHost(key: EndpointKey, region: string, dualStack: boolean): string | undefined {
  const ordinary = ordinaryHost(key, region, dualStack);
  const isGovCloud = partitionOf(region).id === "aws-us-gov";
  if (isGovCloud && (GLOBAL.includes(key) || !(dualStack || GOVCLOUD_FIPS_NAME.includes(key)))) return ordinary;
  const regions = FIPS_REGIONS[key];
  if (!regions || !(isGovCloud || regions.test(region))) return undefined;
  return key === "ssoadmin" ? `sso-fips.${region}.api.aws` : ordinary.replace(/^(?:api\.)?([^.]+)/, "$1-fips");
}

function signinHost(region: string, { fips, dualStack }: Variant): string | undefined {
  const { id } = partitionOf(region);
  const domain = CONSOLE_DOMAINS[id];
  if (!fips) return domain && `${region}.signin.${domain}`;
  if (id !== "aws-us-gov" || dualStack) return undefined;
  return region === "us-gov-west-1" ? `signin-fips.${domain}` : `${region}.signin-fips.${domain}`;
}
