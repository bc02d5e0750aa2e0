import { createHash } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fromLoginCredentials } from "@aws-sdk/credential-provider-login";
import { Failure } from "../../../reconcile/failure";
import { SEND_ONCE, skipVersionWarning } from "../../sdk-client";
import { clientConfig, type Context } from "../context";
import type { Credentials, Source } from "../credentials";
import type { Target } from "../network/endpoints";
import { env, home } from "../config/environment";
import type { Profile } from "../config/shared-files";
import { runStep, until } from "../step";
import { readText } from "../config/text-file";
import { inTurn } from "./turns";

/** What we use of the file that `aws login` leaves behind. */
interface CachedLogin {
  refreshToken?: string;
  signInRegion?: string;
}

/** The session of `aws login`. The SDK's provider reads and refreshes it, at our host and through our proxy. */
export function consoleLogin(context: Context, { name, values }: Profile, session: string): Source {
  const folder = env("AWS_LOGIN_CACHE_DIRECTORY") ?? join(home(), ".aws", "login", "cache");
  const path = join(folder, `${createHash("sha256").update(session).digest("hex")}.json`);
  const region = values.region ?? context.region;
  const logInAgain = `Run \`aws login --profile ${name}\`, then run the command again.`;
  // The SDK's own message is left out, since it can quote the file.
  const unusable = (): Failure =>
    new Failure(`The \`aws login\` session of profile "${name}" is missing, damaged or read-only (${path}).`, {
      hint: logInAgain,
    });

  async function fetch(): Promise<Credentials> {
    const cached: CachedLogin | null = await readText(context.clock, path)
      .then(JSON.parse)
      .catch(() => null);
    if (!cached) throw unusable();
    const target: Target = ["signin", cached.signInRegion || region];
    const config = clientConfig(context, target);
    const step = {
      goal: `refresh the \`aws login\` session of profile "${name}"`,
      action: "signin:CreateOAuth2Token",
      target,
      tokens: [cached.refreshToken],
      hint: () => `${logInAgain} If that does not help, check that you are allowed \`signin:CreateOAuth2Token\`.`,
    };
    const credentials = await runStep(context, step, (signal) => until(signal, () => askSdk(session, config)));
    if (!credentials) throw unusable();
    return credentials;
  }
  return { needs: [["signin", region]], usesLocalTime: true, fetch: () => inTurn(path, fetch) };
}

/** Throws the error of the call to AWS, and gives `undefined` if the fault lies with the cached session. */
async function askSdk(session: string, config: object): Promise<Credentials | undefined> {
  // The provider reports every failure as a reason to log in again. Only its client's logger gets the real error.
  let cause: unknown;
  const logger = { debug() {}, info() {}, warn() {}, error: ({ error }: { error: unknown }) => (cause = error) };
  // It would also read one config file only, by rules of its own, so it gets a file with just this profile.
  const folder = await mkdtemp(join(tmpdir(), "pulumi-aws-converge-"));
  const filepath = join(folder, "config");
  try {
    await writeFile(filepath, `[default]\nlogin_session = ${session}\n`);
    skipVersionWarning();
    const clientConfig = { ...config, ...SEND_ONCE, logger };
    const provider = fromLoginCredentials({ profile: "default", filepath, configFilepath: filepath, clientConfig });
    return await provider().catch(() => (cause ? Promise.reject(cause) : undefined));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
