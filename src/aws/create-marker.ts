import { createHash } from "node:crypto";
import type { Planned } from "../reconcile/plan";
import type { Goal } from "../reconcile/resource";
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

/**
 * For an object that has kept its marker beyond its create. Any update takes that off. A caller who may never untag must
 * not have a diff for ever, so the marker alone is worth an update only for the `isFirstRetry`.
 */
export function planUnmark<Step>(
  { isCreate, resumed, changed }: Goal<unknown, unknown>,
  isFirstRetry: boolean,
  step: Step,
): Planned<Step>[] {
  const isDue = !isCreate && (isFirstRetry || resumed || changed.size > 0);
  return isDue ? [{ key: "unmark", step, says: "remove the tag that marks an unfinished create", final: true }] : [];
}
