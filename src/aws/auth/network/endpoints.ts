import { Failure } from "../../../reconcile/failure";
import { isOwnKey, type EndpointKey, type ProviderSettings } from "../../settings";
import { env, isTrue } from "../config/environment";
import { publishedHost, type Variant } from "./hosts";
import type { Profile, SharedFiles, Values } from "../config/shared-files";

/** A service in a region. */
export type Target = readonly [key: EndpointKey, region: string];

/** `id` names the service in environment variables and, in lower case, in a `[services]` section. */
const SERVICES: Record<EndpointKey, { id: string; title: string }> = {
  appautoscaling: { id: "APPLICATION_AUTO_SCALING", title: "Application Auto Scaling" },
  ecr: { id: "ECR", title: "ECR" },
  ecs: { id: "ECS", title: "ECS" },
  elbv2: { id: "ELASTIC_LOAD_BALANCING_V2", title: "Elastic Load Balancing" },
  iam: { id: "IAM", title: "IAM" },
  identitystore: { id: "IDENTITYSTORE", title: "Identity Store" },
  logs: { id: "CLOUDWATCH_LOGS", title: "CloudWatch Logs" },
  organizations: { id: "ORGANIZATIONS", title: "Organizations" },
  secretsmanager: { id: "SECRETS_MANAGER", title: "Secrets Manager" },
  signin: { id: "SIGNIN", title: "AWS Sign-In" },
  ssm: { id: "SSM", title: "Systems Manager" },
  sso: { id: "SSO", title: "the Identity Center portal" },
  ssoadmin: { id: "SSO_ADMIN", title: "the Identity Center admin API" },
  ssooidc: { id: "SSO_OIDC", title: "Identity Center OIDC" },
  sts: { id: "STS", title: "STS" },
};

/** Decides every host, for the services and for each step of signing in: the override, else the published one. */
export class Endpoints {
  private readonly variant: Variant;
  private readonly profile: Values;
  private readonly services: Values;

  constructor(
    private readonly settings: ProviderSettings,
    files: SharedFiles,
    { name, values }: Profile,
  ) {
    // `false` in one place does not cancel `true` in another.
    const isOn = (name: string): boolean => isTrue(env(`AWS_${name.toUpperCase()}`)) || isTrue(values[name]);
    this.variant = {
      fips: settings.useFipsEndpoint || isOn("use_fips_endpoint"),
      dualStack: settings.useDualstackEndpoint || isOn("use_dualstack_endpoint"),
    };
    this.profile = values;
    this.services = values.services ? files.section("services", values.services, `profile "${name}"`) : {};
  }

  url(target: Target): URL {
    const url = this.find(target);
    if (!url) throw this.refusal([target]);
    return url;
  }

  /** Refuses unless every one of `needed` has a host. The refusal also names what is missing among `neededLater`. */
  require(needed: Target[], neededLater: Target[]): void {
    const missing = (targets: Target[]): Target[] => targets.filter((target) => !this.find(target));
    if (missing(needed).length > 0) throw this.refusal(missing([...needed, ...neededLater]));
  }

  override(key: EndpointKey): string | undefined {
    const { id } = SERVICES[key];
    const deprecated = key === "sts" || key === "iam" ? env(`TF_AWS_${id}_ENDPOINT`, `AWS_${id}_ENDPOINT`) : undefined;
    const given = this.settings.endpoints?.[key];
    if (isTrue(env("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS") ?? this.profile.ignore_configured_endpoint_urls)) {
      return given ?? deprecated;
    }
    const fromEnvironment = env(`AWS_ENDPOINT_URL_${id}`) ?? deprecated ?? env("AWS_ENDPOINT_URL");
    return given ?? fromEnvironment ?? this.services[`${id.toLowerCase()}.endpoint_url`] ?? this.profile.endpoint_url;
  }

  private find([key, region]: Target): URL | undefined {
    const address = this.override(key) ?? publishedHost(key, region, this.variant);
    if (address === undefined) return undefined;
    const url = address.includes("://") ? address : `https://${address}`;
    if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url);
    throw new Failure(`The endpoint for ${SERVICES[key].title} in ${region} is not an HTTP or HTTPS URL.`, {
      hint: `Check the region, and ${howToOverride(key)}.`,
    });
  }

  private refusal(missing: Target[]): Failure {
    const lines = missing.map(([key, region]) => `\n  ${SERVICES[key].title} in ${region}: set ${howToOverride(key)}`);
    const list = [...new Set(lines)].join("");
    if (!this.variant.fips) {
      return new Failure(`No host is known for:${list}`, { hint: "Correct the region, or set each override." });
    }
    return new Failure(
      `FIPS is on, but AWS publishes no FIPS${this.variant.dualStack ? " dual-stack" : ""} host for:${list}`,
      {
        hint:
          "Set each override to a URL that your compliance rules accept, or turn FIPS off (`aws:useFipsEndpoint`, " +
          "AWS_USE_FIPS_ENDPOINT and the profile's `use_fips_endpoint`).",
      },
    );
  }
}

export function howToOverride(key: EndpointKey): string {
  const setting = isOwnKey(key) ? "aws-converge:endpoints" : "aws:endpoints";
  return `the key \`${key}\` of \`${setting}\`, or AWS_ENDPOINT_URL_${SERVICES[key].id}`;
}
