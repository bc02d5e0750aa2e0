import { readDefaultProviderSettings } from "../../src/pulumi/provider-settings";

const roleArn = "arn:aws:iam::111111111111:role/deploy";
const warn = jest.fn();
const environment = process.env;
beforeEach(() => ((process.env = {}), warn.mockClear()));
afterEach(() => (process.env = environment));

/** As the engine hands config over: everything is text. */
const read = (config: Record<string, unknown>) =>
  readDefaultProviderSettings((key) => {
    const value = config[key] ?? config[key.replace(/^aws:/, "")];
    return typeof value === "string" || value === undefined ? value : JSON.stringify(value);
  }, warn);

test("what is unset, empty or false leaves no trace, and nor does the environment", () => {
  process.env = { AWS_REGION: "eu-west-1", AWS_PROFILE: "mine", AWS_ACCESS_KEY_ID: "KEY", HTTPS_PROXY: "proxy" };
  const empty = {
    profile: "",
    endpoints: [{}],
    assumeRoles: [],
    defaultTags: { tags: {} },
    ignoreTags: {},
    maxRetries: 0,
  };
  expect(
    read({ ...empty, useFipsEndpoint: false, skipCredentialsValidation: false, retryMode: "adaptive" }),
  ).toStrictEqual({});
});

test("settings that need no conversion pass as they are", () => {
  const settings = {
    ...{ accessKey: "a", secretKey: "b", token: "c", profile: "d", region: "us-east-1", stsRegion: "us-west-2" },
    ...{ sharedConfigFiles: ["~/a"], sharedCredentialsFiles: ["~/b"], customCaBundle: "ca.pem", maxRetries: 3 },
    ...{
      httpProxy: "e",
      httpsProxy: "f",
      noProxy: "g",
      insecure: true,
      useFipsEndpoint: true,
      useDualstackEndpoint: true,
    },
    ...{ skipCredentialsValidation: true, skipRequestingAccountId: true, skipMetadataApiCheck: false },
    ...{ forbiddenAccountIds: ["111111111111"], ignoreTags: { keys: ["a"], keyPrefixes: ["b"] } },
  };
  expect(read(settings)).toStrictEqual(settings);
});

test("YAML's numbers become text again", () => {
  expect(
    read({
      allowedAccountIds: [11111111119],
      assumeRoles: [{ roleArn, externalId: 1234, duration: "1h30m", __defaults: [] }],
      defaultTags: { tags: { year: 2026, live: true, note: "" } },
    }),
  ).toStrictEqual({
    allowedAccountIds: ["011111111119"],
    assumeRoles: [{ roleArn, externalId: "1234", durationSeconds: 5400 }],
    defaultTags: { year: "2026", live: "true", note: "" },
  });
});

test("version 6's single role is assumed too", () => {
  expect(read({ assumeRole: { roleArn } })).toStrictEqual({ assumeRoles: [{ roleArn }] });
});

test("a lone role without an ARN is skipped with a warning", () => {
  expect(read({ assumeRoles: [{ sessionName: "ci" }] })).toStrictEqual({});
  expect(warn.mock.calls).toEqual([[expect.stringContaining("aws:assumeRoles has no roleArn")]]);
});

test.each([{ ssooidc: "oidc", signin: "login" }, [{ ssooidc: "oidc" }, { signin: "login" }]].map((own) => [own]))(
  "endpoints keep our services only, and gain %j",
  (own) => {
    const endpoints = [
      { sts: "first", s3: "other" },
      { sts: "second", sso: "portal" },
    ];
    expect(read({ endpoints, "aws-converge:endpoints": own }).endpoints).toStrictEqual({
      sts: "second",
      sso: "portal",
      ssooidc: "oidc",
      signin: "login",
    });
  },
);

test("an endpoint under an alias is stored under its main key", () => {
  const settings = read({ endpoints: [{ cloudwatchlogs: "a", elasticloadbalancingv2: "b", elb: "classic" }] });
  expect(settings.endpoints).toStrictEqual({ logs: "a", elbv2: "b" });
});

test("tags from the environment join the settings' own", () => {
  process.env = { TF_AWS_DEFAULT_TAGS_team: "env", TF_AWS_DEFAULT_TAGS_unit: "env", TF_AWS_IGNORE_TAGS_KEYS: "a, b" };
  expect(read({ defaultTags: { tags: { team: "own" } }, ignoreTags: { keys: ["a"] } })).toStrictEqual({
    defaultTags: { team: "own", unit: "env" },
    ignoreTags: { keys: ["a", "b"] },
  });
});

test.each([
  [{ useFipsEndpoint: "yes" }, "aws:useFipsEndpoint must be true or false"],
  [{ maxRetries: "many" }, "aws:maxRetries must be a whole number"],
  [{ allowedAccountIds: "111111111111" }, "aws:allowedAccountIds must be a list"],
  [{ allowedAccountIds: ["prod"] }, "aws:allowedAccountIds[0] must be a 12-digit account ID"],
  [{ assumeRoles: { roleArn } }, "aws:assumeRoles must be a list"],
  [{ assumeRoles: [{ roleArn }, {}] }, "aws:assumeRoles[1].roleArn must be the ARN of a role"],
  [{ assumeRoles: [{ roleArn, duration: "5m" }] }, "aws:assumeRoles[0].duration must be a duration from 15m to 12h"],
  [{ assumeRoleWithWebIdentity: { roleArn, webIdentityToken: "a", webIdentityTokenFile: "b" } }, "only one of"],
  [
    { assumeRoleWithWebIdentity: '{"webIdentityToken": ' },
    /^The setting aws:assumeRoleWithWebIdentity must be an object\.$/,
  ],
  [{ "aws-converge:endpoints": { sts: "url" } }, "The others belong in aws:endpoints"],
])("%j is refused", (config, expected) => {
  expect(() => read(config)).toThrow(expected);
});
