import type * as AutoScaling from "@aws-sdk/client-application-auto-scaling";
import type * as Logs from "@aws-sdk/client-cloudwatch-logs";
import type * as Ecr from "@aws-sdk/client-ecr";
import type * as Ecs from "@aws-sdk/client-ecs";
import type * as Elbv2 from "@aws-sdk/client-elastic-load-balancing-v2";
import type * as Iam from "@aws-sdk/client-iam";
import type * as IdentityStore from "@aws-sdk/client-identitystore";
import type * as Organizations from "@aws-sdk/client-organizations";
import type * as SecretsManager from "@aws-sdk/client-secrets-manager";
import type * as Ssm from "@aws-sdk/client-ssm";
import type * as SsoAdmin from "@aws-sdk/client-sso-admin";
import type { Rate } from "../reconcile/time/rate-limiter";

interface Sdks {
  ssoadmin: typeof SsoAdmin;
  ecs: typeof Ecs;
  organizations: typeof Organizations;
  identitystore: typeof IdentityStore;
  appautoscaling: typeof AutoScaling;
  ecr: typeof Ecr;
  elbv2: typeof Elbv2;
  iam: typeof Iam;
  logs: typeof Logs;
  secretsmanager: typeof SecretsManager;
  ssm: typeof Ssm;
}

/** A service, by its key in `aws:endpoints`. */
export type Service = keyof Sdks;

export type OperationOf<S extends Service> = keyof Sdks[S] extends infer Name
  ? Name extends `${infer Operation}Command`
    ? Operation
    : never
  : never;

type Command<S extends Service, O extends string> = Sdks[S][`${O}Command` & keyof Sdks[S]];
type Instance<C> = C extends { prototype: infer I } ? I : never;

export type Input<S extends Service, O extends string> = Instance<Command<S, O>> extends { input: infer I } ? I : never;
export type Output<S extends Service, O extends string> =
  Instance<Command<S, O>> extends { resolveMiddleware(...args: never[]): (...args: never[]) => Promise<infer R> }
    ? R extends { output: infer Out }
      ? Out
      : never
    : never;

interface ServiceFacts {
  /** An SDK takes a tenth of a second to load, so each is loaded on first use. */
  load(): Record<string, unknown>;
  client: string;
  /** The prefix of its IAM actions. */
  iam: string;
  /** The field that leads to a list's next page. */
  pageToken: string;
  /** Calls per second, and the burst where AWS documents one. The first line that matches an operation is the quota it shares with the others. */
  quotas: [operations: RegExp, rate: Rate][];
}

const rate = (perSecond: number, burst?: number): Rate => ({ perSecond, burst });

/* eslint-disable @typescript-eslint/no-require-imports */
export const SERVICES: Record<Service, ServiceFacts> = {
  ssoadmin: {
    load: () => require("@aws-sdk/client-sso-admin"),
    client: "SSOAdminClient",
    iam: "sso",
    pageToken: "NextToken",
    quotas: [[/./, rate(20)]],
  },
  ecs: {
    load: () => require("@aws-sdk/client-ecs"),
    client: "ECSClient",
    iam: "ecs",
    pageToken: "nextToken",
    quotas: [
      [/^(Create|Update|Delete)Service$/, rate(5, 50)],
      [/^(Describe|List)Services$/, rate(20, 100)],
      [/^(Describe|List)Tasks$/, rate(20, 100)],
      [/^(Tag|Untag)Resource$/, rate(10, 20)],
      [/./, rate(20, 50)],
    ],
  },
  appautoscaling: {
    load: () => require("@aws-sdk/client-application-auto-scaling"),
    client: "ApplicationAutoScalingClient",
    iam: "application-autoscaling",
    pageToken: "NextToken",
    quotas: [[/./, rate(10, 10)]],
  },
  ecr: {
    load: () => require("@aws-sdk/client-ecr"),
    client: "ECRClient",
    iam: "ecr",
    pageToken: "nextToken",
    quotas: [[/./, rate(20)]],
  },
  elbv2: {
    load: () => require("@aws-sdk/client-elastic-load-balancing-v2"),
    client: "ElasticLoadBalancingV2Client",
    iam: "elasticloadbalancing",
    pageToken: "Marker",
    quotas: [[/./, rate(10, 40)]],
  },
  iam: {
    load: () => require("@aws-sdk/client-iam"),
    client: "IAMClient",
    iam: "iam",
    pageToken: "Marker",
    quotas: [[/./, rate(10)]],
  },
  logs: {
    load: () => require("@aws-sdk/client-cloudwatch-logs"),
    client: "CloudWatchLogsClient",
    iam: "logs",
    pageToken: "nextToken",
    quotas: [[/./, rate(10)]],
  },
  secretsmanager: {
    load: () => require("@aws-sdk/client-secrets-manager"),
    client: "SecretsManagerClient",
    iam: "secretsmanager",
    pageToken: "NextToken",
    quotas: [[/./, rate(50)]],
  },
  ssm: {
    load: () => require("@aws-sdk/client-ssm"),
    client: "SSMClient",
    iam: "ssm",
    pageToken: "NextToken",
    quotas: [[/./, rate(3)]],
  },
  organizations: {
    load: () => require("@aws-sdk/client-organizations"),
    client: "OrganizationsClient",
    iam: "organizations",
    pageToken: "NextToken",
    quotas: [
      [/^ListAccountsForParent$/, rate(5, 8)],
      [/^ListOrganizationalUnitsForParent$/, rate(5, 8)],
      [/^ListParents$/, rate(5, 8)],
      [/^ListAccounts$/, rate(8, 12)],
      [/^ListTagsForResource$/, rate(10, 15)],
      [/^DescribeAccount$/, rate(20, 30)],
      [/./, rate(1, 2)],
    ],
  },
  identitystore: {
    load: () => require("@aws-sdk/client-identitystore"),
    client: "IdentitystoreClient",
    iam: "identitystore",
    pageToken: "NextToken",
    quotas: [[/./, rate(20)]],
  },
};
