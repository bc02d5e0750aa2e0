import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Aws } from "../../src/aws/client/aws";
import { Cloud } from "../../src/aws/client/cloud";
import type { ProviderSettings } from "../../src/aws/settings";
import { Deadline } from "../../src/reconcile/time/deadline";
import type { SimulatorOptions } from "../../tools/simulator";
import { Proxy } from "../../tools/simulator/sign-in/proxy";
import { worlds } from "../../tools/model/world";

export const USER_ACCOUNT = "111111111111";
export const START_URL = "https://example.invalid/start";

export const tokenFile = (id: string) => `.aws/sso/cache/${createHash("sha1").update(id).digest("hex")}.json`;

/** A config file's lines for an Identity Center profile, which gets `Admin` in `USER_ACCOUNT`. */
export const ssoProfile = (name: string, region: string) => `
[sso-session work]
sso_start_url = ${START_URL}
sso_region = ${region}

[profile ${name}]
sso_session = work
sso_account_id = ${USER_ACCOUNT}
sso_role_name = Admin
`;

/**
 * Call at the top of a test file. Gives a user's machine with no credentials yet, behind a proxy that knows only the
 * published hosts. The proxy is set in the environment, so whatever a test sets, nothing leaves the loopback interface.
 */
export function desks() {
  const cleanups: (() => unknown)[] = [];
  afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));
  const startWorld = worlds();

  return async (options?: SimulatorOptions) => {
    const world = await startWorld(options);
    const { aws, clock, home } = world;
    const proxy = await Proxy.start(aws);
    cleanups.push(() => proxy.stop());

    function write(path: string, content: string | Buffer) {
      mkdirSync(dirname(join(home, path)), { recursive: true });
      writeFileSync(join(home, path), content);
      return join(home, path);
    }
    const env = (values: Record<string, string | undefined>) => {
      for (const [name, value] of Object.entries(values)) {
        if (value === undefined) delete process.env[name];
        else process.env[name] = value;
      }
    };
    env({ AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined });
    env({ HTTPS_PROXY: proxy.url, AWS_CA_BUNDLE: write("ca.pem", proxy.ca) });

    /** Keys of a new user, in each form that they can be given in. */
    function user(name: string, account?: string) {
      const { accessKeyId, secretAccessKey } = aws.keys.add({ arn: `user/${name}`, account });
      return {
        settings: { accessKey: accessKeyId, secretKey: secretAccessKey },
        env: { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey },
        lines: `aws_access_key_id = ${accessKeyId}\naws_secret_access_key = ${secretAccessKey}`,
        json: { Version: 1, AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey },
      };
    }

    /** What `aws sso login` does. */
    function logIn(seconds?: number, id = "work") {
      const login = aws.logins.logIn(seconds);
      aws.portal.grant(USER_ACCOUNT, "Admin");
      write(tokenFile(id), JSON.stringify({ startUrl: START_URL, ...login }));
      return login;
    }

    async function connect(settings: ProviderSettings = {}, cloud = new Cloud(clock)) {
      cleanups.push(() => cloud.close());
      const connection = await cloud.connect({ region: aws.region, ...settings }, undefined, "ssoadmin");
      const report = { warn() {}, info() {}, status() {} };
      return new Aws(connection, { deadline: new Deadline(clock, 24 * 3_600_000), report });
    }

    /** Makes a call, and asks the simulator who made it: `user/alice`, or a role's name. */
    async function callerOf(client: Aws) {
      await client.read("ssoadmin", "ListInstances", {});
      const { arn } = aws.keys.get(aws.calls.at(-1)!.accessKeyId)!;
      return /assumed-role\/(?:AWSReservedSSO_)?([^/_]+)/.exec(arn)?.[1] ?? arn;
    }

    return {
      ...world,
      proxy,
      write,
      env,
      user,
      logIn,
      connect,
      callerOf,
      /** From now on, this machine's clock is behind AWS's by `ms`. */
      skewClock(ms: number) {
        proxy.awsClockAhead = ms;
        clock.forServer.now = () => clock.now() + ms;
      },
      config: (text: string) => write(".aws/config", text),
      whoAmI: async (settings?: ProviderSettings) => callerOf(await connect(settings)),
      /** The message and the hint of a sign-in that must fail. */
      refusal: (settings?: ProviderSettings) =>
        connect(settings).then(
          () => Promise.reject(new Error("The sign-in succeeded.")),
          ({ message, hint }) => `${message}\n${hint}`,
        ),
      hosts: () => aws.calls.map(({ operation, host }) => `${operation} ${host}`),
    };
  };
}

export type Desk = Awaited<ReturnType<ReturnType<typeof desks>>>;
