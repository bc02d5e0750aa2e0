import { ApplicationAutoScaling } from "@aws-sdk/client-application-auto-scaling";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { ECR } from "@aws-sdk/client-ecr";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { IAM } from "@aws-sdk/client-iam";
import { SecretsManager } from "@aws-sdk/client-secrets-manager";
import { SSM } from "@aws-sdk/client-ssm";
import { newSdkClient } from "../../src/aws/sdk-client";
import { ENDPOINT_KEYS } from "../../src/aws/settings";
import { howToOverride } from "../../src/aws/auth/network/endpoints";
import { partitionOf, publishedHost, servingRegion } from "../../src/aws/auth/network/hosts";
import { proxyFor } from "../../src/aws/auth/network/proxy";
import { PUBLISHED_HOSTS } from "../../tools/simulator/sign-in/published-hosts";
import { desks, ssoProfile, type Desk } from "./desk";

const startDesk = desks();

/** A profile whose sign-in takes every kind of step. */
function everyStep(desk: Desk, lines = "") {
  desk.logIn(-1);
  const roleArn = desk.aws.sts.addRole("deploy", { trusts: /Admin/ });
  desk.config(
    `${ssoProfile("login", desk.aws.region)}[default]\nsource_profile = login\nrole_arn = ${roleArn}\n${lines}`,
  );
}

test.each([
  ["aws", undefined, "us-east-1.amazonaws.com", "organizations.us-east-1.amazonaws.com"],
  ["aws-us-gov", undefined, "us-gov-west-1.amazonaws.com", "organizations.us-gov-west-1.amazonaws.com"],
  ["aws-us-gov", true, "us-gov-west-1.amazonaws.com", "organizations.us-gov-west-1.amazonaws.com"],
  ["aws-cn", undefined, "cn-north-1.amazonaws.com.cn", "organizations.cn-northwest-1.amazonaws.com.cn"],
] as const)(
  "in %s with FIPS %s, every step goes through the proxy to its published host",
  async (partition, useFipsEndpoint, ending, organizations) => {
    const desk = await startDesk({ partition });
    everyStep(desk);
    const client = await desk.connect({ useFipsEndpoint });
    await desk.callerOf(client);
    await client.read("organizations", "ListAccounts", {});
    expect(desk.hosts()).toEqual([
      `CreateToken oidc.${ending}`,
      `GetRoleCredentials portal.sso.${ending}`,
      `AssumeRole sts.${ending}`,
      `GetCallerIdentity sts.${ending}`,
      `ListInstances sso.${ending}`,
      `ListAccounts ${organizations}`,
    ]);
    expect(desk.aws.calls.at(-1)!.region).toBe(organizations.split(".")[1]);
  },
);

test("the European Sovereign Cloud is reached at its own hosts", async () => {
  const desk = await startDesk({ region: "eusc-de-east-1" });
  everyStep(desk);
  expect(await desk.whoAmI()).toBe("deploy");
  expect([...new Set(desk.proxy.opened)]).toEqual(
    ["oidc", "portal.sso", "sts", "sso"].map((service) => `${service}.eusc-de-east-1.amazonaws.eu`),
  );
});

test("the resolver gives the published hosts and no others", () => {
  const regions = new Set(PUBLISHED_HOSTS.flatMap((host) => /(?<=\.)(\w+-){2,}\d/.exec(host)?.[0] ?? []));
  const given = [...regions].flatMap((region) =>
    ENDPOINT_KEYS.flatMap((key) =>
      [true, false].flatMap((fips) => publishedHost(key, region, { fips, dualStack: false }) ?? []),
    ),
  );
  expect(new Set(given)).toEqual(new Set(PUBLISHED_HOSTS));
});

test.each([
  ["ecs", "us-gov-west-1", true, false, "ecs-fips.us-gov-west-1.amazonaws.com"],
  ["ecs", "eu-west-1", true, false, undefined],
  ["identitystore", "us-east-1", true, false, undefined],
  ["organizations", "cn-north-1", true, false, undefined],
  ["sts", "cn-north-1", true, false, undefined],
  ["sts", "us-iso-east-1", false, false, "sts.us-iso-east-1.c2s.ic.gov"],
  ["sts", "us-east-1a", false, false, undefined],
  ["sso", "eu-west-1", false, true, "portal.sso.eu-west-1.api.aws"],
  ["ecs", "cn-north-1", false, true, "ecs.cn-north-1.api.amazonwebservices.com.cn"],
  ["sts", "us-gov-west-1", true, true, "sts-fips.us-gov-west-1.api.aws"],
  ["sso", "us-gov-west-1", true, true, undefined],
] as const)("%s in %s, FIPS %s, dual-stack %s: %s", (key, region, fips, dualStack, host) => {
  expect(publishedHost(key, region, { fips, dualStack })).toBe(host);
});

test.each([
  ["appautoscaling", ApplicationAutoScaling],
  ["ecr", ECR],
  ["elbv2", ElasticLoadBalancingV2],
  ["iam", IAM],
  ["logs", CloudWatchLogs],
  ["secretsmanager", SecretsManager],
  ["ssm", SSM],
] as const)("%s has the SDK's ordinary hosts, signing region and variable", (key, Client) => {
  const { config } = newSdkClient<any>(Client, { region: "us-east-1" });
  for (const Region of ["eu-west-1", "us-gov-east-1", "cn-northwest-1"]) {
    for (const dualStack of [false, true]) {
      const { url, properties } = config.endpointProvider({ Region, UseFIPS: false, UseDualStack: dualStack });
      expect(publishedHost(key, Region, { fips: false, dualStack })).toBe(url.host);
      expect(servingRegion(key, Region)).toBe(properties?.authSchemes?.[0]?.signingRegion ?? Region);
    }
  }
  expect(howToOverride(key)).toContain(`AWS_ENDPOINT_URL_${config.serviceId.toUpperCase().replaceAll(" ", "_")}`);
});

test("a role in another account is one more entry in assumeRoles", async () => {
  const desk = await startDesk();
  const roleArn = desk.aws.sts.addRole("reader", { account: "222222222222", trusts: /alice/ });
  const client = await desk.connect({ ...desk.user("alice").settings, assumeRoles: [{ roleArn }] });
  expect([client.connection.session.account, await desk.callerOf(client)]).toEqual(["222222222222", "reader"]);
});

test("a region tells its partition", () => {
  const regions = ["eu-west-1", "ap-new-9", "us-gov-east-1", "cn-north-1", "eusc-de-east-1"];
  expect(regions.map((region) => partitionOf(region).id)).toEqual(["aws", "aws", "aws-us-gov", "aws-cn", "aws-eusc"]);
});

test.each([
  ["the setting", { useFipsEndpoint: true }, { AWS_USE_FIPS_ENDPOINT: "false" }, ""],
  ["the environment", {}, { AWS_USE_FIPS_ENDPOINT: "true" }, "use_fips_endpoint = false"],
  ["the profile", {}, { AWS_USE_FIPS_ENDPOINT: "false" }, "use_fips_endpoint = TRUE"],
] as const)(
  "FIPS can be turned on by %s, and false elsewhere does not cancel it",
  async (_, settings, variables, line) => {
    const desk = await startDesk();
    desk.env(variables);
    desk.config(`[default]\n${desk.user("alice").lines}\n${line}`);
    await desk.whoAmI(settings);
    expect(desk.proxy.opened).toEqual(["sts-fips.us-east-1.amazonaws.com", "sso-fips.us-east-1.api.aws"]);
  },
);

test("dual-stack is asked for at its own host", async () => {
  const desk = await startDesk();
  desk.env({ ...desk.user("alice").env, AWS_USE_DUALSTACK_ENDPOINT: "true" });
  await desk.refusal({ maxRetries: 1 });
  expect(desk.proxy.refused).toEqual(["sts.us-east-1.api.aws"]);
});

test("with FIPS on, every missing override is named at once and nothing is called", async () => {
  const desk = await startDesk({ region: "eu-west-1" });
  everyStep(desk);
  const text = await desk.refusal({ useFipsEndpoint: true });
  expect(text.match(/key `\w+` of `[^`]+`, or \w+/g)).toEqual([
    "key `ssooidc` of `aws-converge:endpoints`, or AWS_ENDPOINT_URL_SSO_OIDC",
    "key `sso` of `aws:endpoints`, or AWS_ENDPOINT_URL_SSO",
    "key `sts` of `aws:endpoints`, or AWS_ENDPOINT_URL_STS",
    "key `ssoadmin` of `aws:endpoints`, or AWS_ENDPOINT_URL_SSO_ADMIN",
  ]);
  expect(text).not.toContain("sso login");
  expect([...desk.proxy.opened, ...desk.proxy.refused]).toEqual([]);
});

test("overrides reach the portal and OIDC with FIPS on, and a service that is not called blocks nothing", async () => {
  const desk = await startDesk();
  everyStep(desk);
  desk.env({ AWS_ENDPOINT_URL_SSO_OIDC: "https://oidc.us-east-2.amazonaws.com" });
  const client = await desk.connect({
    useFipsEndpoint: true,
    endpoints: { sso: "portal.sso.us-east-2.amazonaws.com" },
  });
  expect(await desk.callerOf(client)).toBe("deploy");
  expect([...new Set(desk.proxy.opened)]).toEqual([
    "oidc.us-east-2.amazonaws.com",
    "portal.sso.us-east-2.amazonaws.com",
    "sts-fips.us-east-1.amazonaws.com",
    "sso-fips.us-east-1.api.aws",
  ]);
  expect(() => client.connection.client("identitystore")).toThrow("AWS_ENDPOINT_URL_IDENTITYSTORE");
});

test("each place for an override beats those below it", async () => {
  const desk = await startDesk();
  const at = (region: string) => `https://sts.${region}.amazonaws.com`;
  const regionCalled = async (settings = {}) => (
    await desk.connect(settings),
    desk.aws.calls.at(-1)!.host.split(".")[1]
  );
  const profile = `[default]\n${desk.user("alice").lines}\nendpoint_url = ${at("us-east-2")}\n`;
  desk.config(profile);
  expect(await regionCalled()).toBe("us-east-2");
  desk.config(`${profile}services = mine\n[services mine]\nsts =\n  endpoint_url = ${at("us-west-1")}`);
  expect(await regionCalled()).toBe("us-west-1");
  desk.env({ AWS_ENDPOINT_URL: at("us-west-2") });
  expect(await regionCalled()).toBe("us-west-2");
  desk.env({ TF_AWS_STS_ENDPOINT: at("us-gov-east-1") });
  expect(await regionCalled()).toBe("us-gov-east-1");
  desk.env({ AWS_ENDPOINT_URL_STS: at("eu-west-1") });
  expect(await regionCalled()).toBe("eu-west-1");
  const endpoints = { sts: at("us-gov-west-1") };
  expect(await regionCalled({ endpoints })).toBe("us-gov-west-1");

  desk.env({ AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: "true", TF_AWS_STS_ENDPOINT: undefined });
  expect(await regionCalled()).toBe("us-east-1");
  expect(await regionCalled({ endpoints })).toBe("us-gov-west-1");
  expect(await desk.refusal({ endpoints: { sts: "ftp://localhost" } })).toContain("not an HTTP or HTTPS URL");
});

test("stsRegion serves assumeRoles and the account look-up, and a profile's roles only with an override", async () => {
  const desk = await startDesk();
  everyStep(desk, "region = eu-west-1");
  const settings = {
    stsRegion: "us-west-2",
    assumeRoles: [{ roleArn: desk.aws.sts.addRole("top", { trusts: /deploy/ }) }],
  };
  const signedFor = () => desk.aws.calls.filter(({ service }) => service === "sts").map(({ region }) => region);
  await desk.connect(settings);
  expect(signedFor()).toEqual(["us-east-1", "us-west-2", "us-west-2"]);
  desk.aws.clearCalls();
  await desk.connect({ ...settings, endpoints: { sts: desk.aws.url } });
  expect(signedFor()).toEqual(["us-west-2", "us-west-2", "us-west-2"]);
});

test("the proxy's CA must be trusted, by a bundle or by `insecure`", async () => {
  const desk = await startDesk();
  everyStep(desk);
  desk.env({ AWS_CA_BUNDLE: undefined });
  const untrusted = await desk.refusal();
  expect(untrusted).toMatch(/oidc\.us-east-1\.amazonaws\.com[^]*aws:customCaBundle/);
  expect(desk.aws.calls).toEqual([]);
  expect(await desk.whoAmI({ customCaBundle: "~/ca.pem" })).toBe("deploy");
  expect(await desk.whoAmI({ insecure: true })).toBe("deploy");
  expect(await desk.refusal({ customCaBundle: "~/missing.pem" })).toContain("cannot be read (ENOENT)");
  expect(await desk.refusal({ customCaBundle: "~/.aws/config" })).toContain("holds no certificate");
});

test("connections are kept alive", async () => {
  const desk = await startDesk();
  const client = await desk.connect(desk.user("alice").settings);
  for (let i = 0; i < 10; i++) await desk.callerOf(client);
  // A call can start just before the previous one's socket is free.
  expect(desk.proxy.opened.filter((host) => host.startsWith("sso.")).length).toBeLessThanOrEqual(2);
});

test("a proxy's password is sent, and never shown", async () => {
  const desk = await startDesk();
  desk.env(desk.user("alice").env);
  desk.proxy.login = "bob:p@ssword";
  const as = (login: string) => ({ httpsProxy: desk.proxy.url.replace("//", `//${login}@`) });
  expect(await desk.whoAmI(as("bob:p%40ssword"))).toBe("user/alice");
  const text = await desk.refusal(as("bob:do-not-show"));
  expect(text).toMatch(/the proxy 127\.0\.0\.1:\d+ answered 407/);
  expect(text).not.toContain("do-not-show");
});

describe("which proxy serves a URL", () => {
  const proxyOf = (url: string, settings = {}) => proxyFor(new URL(url), settings)?.hostname;

  test("the setting, the environment, then httpProxy", async () => {
    const { env } = await startDesk();
    env({ HTTPS_PROXY: undefined, http_proxy: "plain-env:1" });
    expect([proxyOf("https://a.test"), proxyOf("http://a.test")]).toEqual([undefined, "plain-env"]);
    expect(proxyOf("https://a.test", { httpProxy: "http://plain" })).toBe("plain");
    env({ https_proxy: "http://secure-env", no_proxy: "b.test" });
    expect(proxyOf("https://a.test", { httpProxy: "http://plain" })).toBe("secure-env");
    expect(proxyOf("https://a.test", { httpsProxy: "http://secure" })).toBe("secure");
    expect([proxyOf("https://b.test"), proxyOf("https://b.test", { noProxy: "c.test" })]).toEqual([
      undefined,
      "secure-env",
    ]);
    expect(() => proxyOf("https://a.test", { httpsProxy: "socks5://secure" })).toThrow("not an HTTP or HTTPS URL");
  });

  test.each([
    ["*", "a.test", false],
    ["x.test, A.test", "sub.a.test", false],
    ["a.test", "nota.test", true],
    [".a.test", "a.test", true],
    ["*.a.test", "sub.a.test", false],
    ["a.test:443", "a.test", false],
    ["a.test:8443", "a.test", true],
    ["192.0.2.0/24", "192.0.2.7", false],
    ["192.0.2.0/24", "198.51.100.7", true],
    ["2001:db8::/32", "[2001:db8::1]", false],
    ["other", "127.0.0.1:4566", false],
    ["other", "localhost", false],
  ])("noProxy %j, host %s: proxied is %s", (noProxy, host, isProxied) => {
    expect(proxyOf(`https://${host}`, { httpsProxy: "http://proxy", noProxy })).toBe(isProxied ? "proxy" : undefined);
  });
});
