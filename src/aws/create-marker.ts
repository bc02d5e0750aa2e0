import { createHash } from "node:crypto";
import { AwsError } from "./errors";

/*
 * A killed run stores nothing, so the next one finds an object that is in no state. While a create is under way, its
 * object therefore carries a tag that names the resource. That is the proof that lets the next run resume it.
 */

type Tags = Record<string, string>;

export const MARKER_KEY = "pulumi-aws-converge:creating";

export interface Markers {
  /** The value of this resource's create marker. It is the same in every run. */
  readonly marker: string;
  /** The values that it had before a rename. */
  readonly formerMarkers?: readonly string[];
}

/** Earlier releases wrote this too, so it cannot change. */
export function markerFor(urn: string): string {
  return createHash("sha256").update(urn).digest("hex").slice(0, 32);
}

export function markersOf({ marker, formerMarkers = [] }: Markers): string[] {
  return [marker, ...formerMarkers];
}

/** Sends a create with the marker among its tags, and again without it if that may be why AWS refused. */
export async function withMarker<T>(
  marker: string,
  tags: Tags | undefined,
  send: (tags: Tags) => Promise<T>,
): Promise<T> {
  try {
    return await send({ ...tags, [MARKER_KEY]: marker });
  } catch (error) {
    const isRefused = error instanceof AwsError && error.kind === "refused" && !error.mayHaveLanded;
    if (
      !isRefused ||
      error.text.includes("iam:PassRole") ||
      !/AccessDenied|QuotaExceeded|\btag/i.test(`${error.code} ${error.text}`)
    )
      throw error;
    return send({ ...tags });
  }
}

export function hasMarker(own: Markers, live: Tags): boolean {
  return markersOf(own).some((marker) => live[MARKER_KEY] === marker);
}
