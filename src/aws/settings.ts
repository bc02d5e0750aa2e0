/** `aws:endpoints` has no key for these, so theirs are in `aws-converge:endpoints`. `signin` serves `aws login`. */
const OWN_KEYS = ["signin", "ssooidc"] as const;

/** A service, or a step of signing in, by its key in `aws:endpoints`. `sso` is the portal. */
export const ENDPOINT_KEYS = [
  "appautoscaling",
  "ecr",
  "ecs",
  "elbv2",
  "iam",
  "identitystore",
  "logs",
  "organizations",
  "secretsmanager",
  "ssm",
  "sso",
  "ssoadmin",
  "sts",
  ...OWN_KEYS,
] as const;
export type EndpointKey = (typeof ENDPOINT_KEYS)[number];

export function isOwnKey(key: string): boolean {
  return OWN_KEYS.some((own) => own === key);
}

export interface Role {
  roleArn: string;
  sessionName?: string;
  durationSeconds?: number;
  policy?: string;
  policyArns?: string[];
}

export interface AssumedRole extends Role {
  externalId?: string;
  sourceIdentity?: string;
  tags?: Record<string, string>;
  transitiveTagKeys?: string[];
}

export interface WebIdentityRole extends Role {
  webIdentityToken?: string;
  webIdentityTokenFile?: string;
}

/**
 * The settings of one `aws.Provider`, or of the default one, under @pulumi/aws's names. Plain JSON, and part of the
 * stored format. What is unset is left out, and no credential from the environment or a profile is ever put here.
 */
export interface ProviderSettings {
  accessKey?: string;
  secretKey?: string;
  token?: string;
  profile?: string;
  sharedConfigFiles?: string[];
  sharedCredentialsFiles?: string[];
  assumeRoleWithWebIdentity?: WebIdentityRole;
  assumeRoles?: AssumedRole[];
  skipMetadataApiCheck?: boolean;
  ec2MetadataServiceEndpoint?: string;

  region?: string;
  stsRegion?: string;
  useFipsEndpoint?: true;
  useDualstackEndpoint?: true;
  /** URLs by `EndpointKey`. */
  endpoints?: Record<string, string>;
  httpProxy?: string;
  httpsProxy?: string;
  noProxy?: string;
  customCaBundle?: string;
  insecure?: true;
  maxRetries?: number;

  allowedAccountIds?: string[];
  forbiddenAccountIds?: string[];
  skipCredentialsValidation?: true;
  skipRequestingAccountId?: true;

  defaultTags?: Record<string, string>;
  ignoreTags?: { keys?: string[]; keyPrefixes?: string[] };
}

/** The stack's `aws-converge:*` settings. Plain JSON, and part of the stored format. */
export interface StackSettings {
  heal: boolean;
  adoptExisting: boolean;
  ignoreAccountIds: string[];
  /** In milliseconds. */
  iamPropagationTimeout: number;
  /** The name of a role in each member account, through which a preview looks for customer managed policies. */
  policyCheckRole?: string;
  /** How many lines of a failed container's log an error shows. */
  logLines?: number;
}

export const MOST_LOG_LINES = 1000;
