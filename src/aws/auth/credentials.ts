import { MINUTE, SECOND } from "../../reconcile/time/duration";
import type { Calendar } from "./calendar";
import type { Target } from "./network/endpoints";

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

/** Where credentials come from. Making a source calls nothing, so a whole chain can be checked before its first step. */
export interface Source {
  /** The hosts that `fetch` may call. */
  needs: Target[];
  /** Whose account the credentials are for, where the settings alone tell. */
  account?: string;
  /** The expiry is by this machine's clock, not by AWS's. */
  usesLocalTime?: boolean;
  fetch(): Promise<Credentials>;
  /** Only on an EC2 instance's own role: the instance's region. */
  region?(): Promise<string>;
}

const RENEW_AHEAD = 5 * MINUTE;
const PAUSE_AFTER_FAILURE = 30 * SECOND;

/** A key that was pasted into a pipeline's settings often ends in a line break, which no header can carry. */
export function fixed({ accessKeyId, secretAccessKey, sessionToken }: Credentials): Source {
  const credentials = {
    accessKeyId: accessKeyId.trim(),
    secretAccessKey: secretAccessKey.trim(),
    sessionToken: sessionToken?.trim(),
  };
  return { needs: [], fetch: () => Promise.resolve(credentials) };
}

export function secretsIn({ accessKeyId, secretAccessKey, sessionToken }: Credentials): (string | undefined)[] {
  return [accessKeyId, secretAccessKey, sessionToken];
}

/** Fetches once for all callers, and again shortly before the credentials expire. Expired ones are never handed out. */
export function renewing(calendar: Calendar, source: Source): () => Promise<Credentials> {
  let held: Credentials | undefined;
  let fetchedAt = -Infinity;
  let pausedUntil = -Infinity;
  let pending: Promise<Credentials> | undefined;
  const timeLeft = ({ expiration }: Credentials): number =>
    (expiration?.getTime() ?? Infinity) - (source.usesLocalTime ? calendar.localTime() : calendar.awsTime());

  /** Short-lived credentials serve for half of their life. */
  function isDue(credentials: Credentials): boolean {
    const now = calendar.localTime();
    return now >= pausedUntil && timeLeft(credentials) <= Math.min(RENEW_AHEAD, now - fetchedAt);
  }

  async function renew(): Promise<Credentials> {
    try {
      held = await source.fetch();
      fetchedAt = calendar.localTime();
    } catch (error) {
      if (!held || timeLeft(held) <= 0) throw error;
      pausedUntil = calendar.localTime() + Math.min(PAUSE_AFTER_FAILURE, timeLeft(held) / 2);
    }
    return held;
  }

  return async () => (held && !isDue(held) ? held : (pending ??= renew().finally(() => (pending = undefined))));
}
