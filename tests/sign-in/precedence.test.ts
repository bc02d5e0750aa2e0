import { desks, type Desk } from "./desk";

const startDesk = desks();
let desk: Desk;
beforeEach(async () => (desk = await startDesk()));

const tokenRole = (name: string) => desk.aws.sts.addRole(name, { tokens: ["the-web-token"] });

test("each source of credentials beats those below it", async () => {
  const { user, env, whoAmI } = desk;
  desk.config(
    ["default", "from-env", "from-setting"].map((name) => `[profile ${name}]\n${user(name).lines}`).join("\n"),
  );
  expect(await whoAmI()).toBe("user/default");

  env({ AWS_PROFILE: "from-env" });
  expect(await whoAmI()).toBe("user/from-env");

  env({ AWS_WEB_IDENTITY_TOKEN_FILE: desk.write("token", "the-web-token\n"), AWS_ROLE_ARN: tokenRole("pipeline") });
  expect(await whoAmI()).toBe("pipeline");

  env(user("env-keys").env);
  expect(await whoAmI()).toBe("user/env-keys");

  const profile = "from-setting";
  expect(await whoAmI({ profile })).toBe("user/from-setting");

  const assumeRoleWithWebIdentity = { roleArn: tokenRole("federated") };
  expect(await whoAmI({ profile, assumeRoleWithWebIdentity })).toBe("federated");

  expect(await whoAmI({ profile, assumeRoleWithWebIdentity, ...user("given").settings })).toBe("user/given");
});

test("one of the key settings alone is an error, not a reason to use other credentials", async () => {
  desk.env(desk.user("env-keys").env);
  expect(await desk.refusal({ token: "only-a-token" })).toContain("`aws:accessKey` is not set");
  expect(await desk.refusal({ accessKey: "ONLYAKEY" })).toContain("`aws:secretKey` is not set");
});

test("a session token is sent with its keys", async () => {
  const keys = desk.aws.keys.add({ arn: "user/temporary", sessionToken: "the-session" });
  const settings = { accessKey: keys.accessKeyId, secretKey: keys.secretAccessKey, token: "the-session" };
  expect(await desk.whoAmI(settings)).toBe("user/temporary");
  desk.env({
    AWS_ACCESS_KEY_ID: settings.accessKey,
    AWS_SECRET_ACCESS_KEY: settings.secretKey,
    AWS_SESSION_TOKEN: "the-session",
  });
  expect(await desk.whoAmI()).toBe("user/temporary");
});

test("an AWS_PROFILE that names no profile is an error even beside keys", async () => {
  desk.env({ ...desk.user("env-keys").env, AWS_PROFILE: "typo" });
  expect(await desk.refusal()).toMatch(
    /profile "typo", which AWS_PROFILE names, is in none of .*\.aws\/config \(not read: ENOENT\)/,
  );
});

test("a line break after a key does no harm", async () => {
  desk.env(Object.fromEntries(Object.entries(desk.user("alice").env).map(([name, key]) => [name, `${key}\r\n`])));
  expect(await desk.whoAmI()).toBe("user/alice");
});

test("empty variables count as unset", async () => {
  desk.config(`[default]\n${desk.user("default").lines}`);
  desk.env({ AWS_PROFILE: "", AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "", AWS_ENDPOINT_URL: "" });
  expect(await desk.whoAmI()).toBe("user/default");
});

test("with no credentials at all, the error says where it looked", async () => {
  expect(await desk.refusal()).toMatch(/No credentials were found.*profile "default"[^]*\.aws\/credentials/);
});

test("the region is the setting, AWS_REGION, AWS_DEFAULT_REGION, then the profile's", async () => {
  const regionOf = async (region?: string) => (await desk.connect({ region })).connection.region;
  desk.env(desk.user("alice").env);
  expect(await desk.refusal({ region: undefined })).toContain("No AWS region is set");
  desk.config("[default]\nregion = us-west-2");
  expect(await regionOf()).toBe("us-west-2");
  desk.env({ AWS_DEFAULT_REGION: "us-west-1" });
  expect(await regionOf()).toBe("us-west-1");
  desk.env({ AWS_REGION: "us-east-2" });
  expect(await regionOf()).toBe("us-east-2");
  expect(await regionOf("eu-west-1")).toBe("eu-west-1");
});

test("assumeRoles are assumed in order, with all that they ask for", async () => {
  const { sts } = desk.aws;
  desk.env(desk.user("alice").env);
  const second = {
    roleArn: sts.addRole("second", { trusts: /first/, externalId: "shared" }),
    sessionName: "deploy",
    externalId: "shared",
    durationSeconds: 1800,
    policy: "{}",
    policyArns: ["arn:aws:iam::aws:policy/ReadOnlyAccess"],
    tags: { team: "platform" },
    transitiveTagKeys: ["team"],
    sourceIdentity: "alice",
  };
  expect(await desk.whoAmI({ assumeRoles: [{ roleArn: sts.addRole("first", { trusts: /alice/ }) }, second] })).toBe(
    "second",
  );
  expect(desk.aws.callsTo("AssumeRole").map(({ input }) => input)).toEqual([
    { RoleArn: expect.stringContaining("first"), RoleSessionName: expect.any(String), DurationSeconds: "900" },
    {
      RoleArn: second.roleArn,
      RoleSessionName: "deploy",
      ExternalId: "shared",
      DurationSeconds: "1800",
      Policy: "{}",
      "PolicyArns.member.1.arn": second.policyArns[0],
      "Tags.member.1.Key": "team",
      "Tags.member.1.Value": "platform",
      "TransitiveTagKeys.member.1": "team",
      SourceIdentity: "alice",
    },
  ]);
});

test("a web identity token is the setting's, TF_AWS_WEB_IDENTITY_TOKEN, or the environment's file", async () => {
  const roleArn = desk.aws.sts.addRole("federated", { tokens: ["given", "in-file", "in-variable", "in-env-file"] });
  const tokenSent = async (role = {}) => {
    await desk.connect({ assumeRoleWithWebIdentity: { roleArn, ...role } });
    return desk.aws.callsTo("AssumeRoleWithWebIdentity").at(-1)!.input.WebIdentityToken;
  };
  expect(await desk.refusal({ assumeRoleWithWebIdentity: { roleArn } })).toContain("There is no token");
  desk.env({ AWS_WEB_IDENTITY_TOKEN_FILE: desk.write("env-token", "in-env-file") });
  expect(await tokenSent()).toBe("in-env-file");
  desk.env({ TF_AWS_WEB_IDENTITY_TOKEN: "in-variable" });
  expect(await tokenSent()).toBe("in-variable");
  expect(await tokenSent({ webIdentityTokenFile: desk.write("token", "in-file\r\n") })).toBe("in-file");
  expect(await tokenSent({ webIdentityToken: "given" })).toBe("given");
});

test("the account is looked up unless both skip settings are on", async () => {
  const roleArn = desk.aws.sts.addRole("deploy", { account: "222222222222", trusts: /alice/ });
  desk.env(desk.user("alice", "111111111111").env);
  const accountOf = async (settings: object) => (await desk.connect(settings)).connection.session.account;
  expect(await accountOf({ skipCredentialsValidation: true })).toBe("111111111111");
  expect(await accountOf({ skipRequestingAccountId: true })).toBe("111111111111");

  desk.aws.clearCalls();
  const both = { skipCredentialsValidation: true, skipRequestingAccountId: true } as const;
  expect(await accountOf(both)).toBeUndefined();
  expect(await accountOf({ ...both, assumeRoles: [{ roleArn }] })).toBe("222222222222");
  expect(await desk.refusal({ ...both, forbiddenAccountIds: ["111111111111"] })).toContain("skipRequestingAccountId");
  expect(desk.aws.callsTo("GetCallerIdentity")).toEqual([]);
});
