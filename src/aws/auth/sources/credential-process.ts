import { exec, type ExecException } from "node:child_process";
import { promisify } from "node:util";
import { formatDuration, HOUR, MINUTE } from "../../../reconcile/time/duration";
import { Failure } from "../../../reconcile/failure";
import type { Context } from "../context";
import type { Credentials, Source } from "../credentials";

/** @pulumi/aws's limit. */
const TIME_LIMIT = MINUTE;
/** The command runs before AWS has told the time, and this machine's clock may be ahead. */
const SKEW_ALLOWED = HOUR;

/** Runs a profile's `credential_process`. Errors quote neither the command nor its output: both can hold secrets. */
export function credentialProcess({ calendar, clock }: Context, profile: string, command: string): Source {
  const failure = (what: string): Failure =>
    new Failure(`The \`credential_process\` of profile "${profile}" ${what}.`, {
      hint: "Run that command in a terminal to see what it prints. It cannot ask for input under Pulumi.",
    });

  function run(signal: AbortSignal): Promise<{ stdout: string }> {
    const running = promisify(exec)(command, { signal });
    running.child.stdin?.end();
    return running;
  }

  async function fetch(): Promise<Credentials> {
    const { stdout } = await clock.within(TIME_LIMIT, run).catch(({ name, code, signal }: ExecException) => {
      throw failure(
        name === "AbortError"
          ? `did not end within ${formatDuration(TIME_LIMIT)}`
          : `ended with ${signal ?? `code ${code}`}`,
      );
    });
    const { Version, AccessKeyId, SecretAccessKey, SessionToken, Expiration } = parse(stdout);
    if (Version !== 1 || !AccessKeyId || !SecretAccessKey) {
      throw failure('did not print JSON with `"Version": 1`, `AccessKeyId` and `SecretAccessKey`');
    }
    const expiration = Expiration ? new Date(Expiration) : undefined;
    if (expiration && !(expiration.getTime() > calendar.awsTime() - SKEW_ALLOWED)) {
      throw failure("printed an `Expiration` that is not a time in the future");
    }
    return {
      accessKeyId: AccessKeyId,
      secretAccessKey: SecretAccessKey,
      sessionToken: SessionToken || undefined,
      expiration,
    };
  }
  return { needs: [], fetch };
}

type Printed = { Version?: number } & Partial<
  Record<"AccessKeyId" | "SecretAccessKey" | "SessionToken" | "Expiration", string>
>;

function parse(text: string): Printed {
  try {
    return JSON.parse(text.trim()) ?? {};
  } catch {
    return {};
  }
}
