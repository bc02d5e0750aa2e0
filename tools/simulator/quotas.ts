import type { Clock } from "./clock.js";

export interface Rate {
  perSecond: number;
  /** Left out where AWS documents none. */
  burst?: number;
}

/**
 * What "20 a second" may mean.
 * - `bucket`: a token bucket that holds one second's worth.
 * - `window`: at most so many calls are served in any one second.
 */
export const QUOTA_READINGS = ["bucket", "window"] as const;
export type QuotaReading = (typeof QUOTA_READINGS)[number];

/** Rate limits, one to a name. While `enabled` is false, services enforce no limit on rate or concurrency. */
export class Quotas {
  /** For the quotas without a documented burst. */
  reading: QuotaReading = "bucket";
  private readonly windows = new Map<string, number[]>();
  private readonly buckets = new Map<string, { tokens: number; at: number }>();

  constructor(
    private readonly clock: Clock,
    public enabled: boolean,
  ) {}

  /** Counts a call against the named quota. False means that it must be throttled. */
  take(name: string, rate: Rate): boolean {
    if (!this.enabled) return true;
    return rate.burst === undefined && this.reading === "window" ? this.count(name, rate) : this.takeToken(name, rate);
  }

  private count(name: string, { perSecond }: Rate): boolean {
    const now = this.clock.now();
    const served = (this.windows.get(name) ?? []).filter((at) => now - at < 1000);
    const allowed = served.length < perSecond;
    this.windows.set(name, allowed ? [...served, now] : served);
    return allowed;
  }

  /** A bucket starts full. */
  private takeToken(name: string, { perSecond, burst = perSecond }: Rate): boolean {
    const now = this.clock.now();
    const bucket = this.buckets.get(name) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, bucket.tokens + ((now - bucket.at) * perSecond) / 1000);
    const allowed = tokens >= 1;
    this.buckets.set(name, { tokens: allowed ? tokens - 1 : tokens, at: now });
    return allowed;
  }
}
