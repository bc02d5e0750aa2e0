import { Provider } from "@pulumi/aws/provider";
import * as pulumi from "@pulumi/pulumi";
import { awsProviderOf } from "../../src/pulumi/program/aws-provider";

const roleArn = "arn:aws:iam::111111111111:role/deploy";
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

async function start(config: Record<string, string>, { preview = false, secretKeys = [] as string[] } = {}) {
  const mocks = { newResource: ({ name, inputs }) => ({ id: name, state: inputs }), call: () => ({}) };
  await pulumi.runtime.setMocks(mocks, "project", "stack", preview);
  pulumi.runtime.setAllConfig(config, secretKeys);
}

/** The sign-in settings as the engine would get them, with each secret shown as `{ secret }`. */
async function sent(options = {}) {
  const wire = await (pulumi.runtime as any).serializeProperties("test", awsProviderOf("set", options).signIn);
  return JSON.parse(JSON.stringify(wire), (_, part) =>
    pulumi.runtime.isRpcSecret(part) ? { secret: part.value } : part,
  );
}

test("keys, tokens, proxy passwords and whatever the config marks are secret", async () => {
  const secrets = {
    accessKey: "a",
    secretKey: "b",
    token: "c",
    httpsProxy: "http://bob:word@proxy",
    profile: "marked",
  };
  const plain = { region: "us-east-1", httpProxy: "http://proxy" };
  const config = {
    ...secrets,
    ...plain,
    assumeRoleWithWebIdentity: JSON.stringify({ roleArn, webIdentityToken: "d" }),
  };
  await start(Object.fromEntries(Object.entries(config).map(([key, value]) => [`aws:${key}`, value])), {
    secretKeys: ["aws:profile"],
  });
  expect(await sent()).toEqual({
    ...plain,
    ...Object.fromEntries(Object.entries(secrets).map(([key, secret]) => [key, { secret }])),
    assumeRoleWithWebIdentity: { secret: { roleArn, webIdentityToken: "d" } },
  });
});

test.each([true, false])(
  "an explicit provider gives its own settings and none of the stack's (preview: %s)",
  async (preview) => {
    await start({ "aws:profile": "stack", "aws-converge:endpoints": '{"ssooidc":"oidc"}' }, { preview });
    const assumeRoles = [{ roleArn, externalId: pulumi.secret("hush") }];
    const provider = new Provider("sso", { region: "eu-west-1", assumeRoles, useFipsEndpoint: true });
    expect(await sent({ provider })).toEqual({
      region: "eu-west-1",
      useFipsEndpoint: true,
      assumeRoles: { secret: [{ roleArn, externalId: "hush" }] },
      endpoints: { ssooidc: "oidc" },
    });
  },
);

test("in a preview, only a setting that is really unknown is sent as unknown", async () => {
  await start({}, { preview: true });
  const provider = new Provider("sso", {
    region: "eu-west-1",
    assumeRoles: [{ roleArn: pulumi.output(pulumi.unknown) }],
  });
  expect(await sent({ provider })).toEqual({ region: "eu-west-1", assumeRoles: UNKNOWN });
});

test("in an update, a provider that was skipped or failed is unknown, not unset", async () => {
  await start({});
  const provider = new Provider("sso", { region: "eu-west-1" });
  // What the SDK makes of each output of such a resource.
  const unresolved = new (pulumi.Output as any)([], Promise.resolve(), Promise.resolve(false), Promise.resolve(false));
  Object.assign(provider, { profile: unresolved });
  expect((await sent({ provider })).profile).toBe(UNKNOWN);
});

test("`provider` beats `providers`, which beats the parent's", async () => {
  await start({});
  const [own, listed, inherited] = ["own", "listed", "inherited"].map((profile) => new Provider(profile, { profile }));
  const parent = new pulumi.ComponentResource("test:index:Team", "team", {}, { providers: [inherited] });
  expect((await sent({ parent })).profile).toBe("inherited");
  expect((await sent({ parent, providers: [listed] })).profile).toBe("listed");
  expect((await sent({ parent, providers: { aws: listed } })).profile).toBe("listed");
  expect((await sent({ parent, providers: [listed], provider: own })).profile).toBe("own");
});

test("a provider whose settings cannot be read is refused, not taken for the default", async () => {
  await start({});
  const provider = new (pulumi as any).DependencyProviderResource(
    "urn:pulumi:stack::project::pulumi:providers:aws::far::id",
  );
  expect(() => awsProviderOf("set", { provider })).toThrow("only a reference");
});

test.each([
  ['["aws"]', false, /covers aws, and this resource has no explicit provider/],
  ['["*"]', false, /covers aws[^]*covers pulumi-nodejs/],
  ['["*"]', true, /^set: \S+ covers pulumi-nodejs.*pulumi config set/],
  ['["aws"]', true, undefined],
  ['["kubernetes"]', false, undefined],
])("disable-default-providers %s, explicit provider %s", async (disabled, isExplicit, refusal) => {
  await start({ "pulumi:disable-default-providers": disabled });
  const provider = isExplicit ? new Provider("sso", {}) : undefined;
  const attempt = expect(() => awsProviderOf("set", { provider }));
  if (refusal) attempt.toThrow(refusal);
  else attempt.not.toThrow();
});
