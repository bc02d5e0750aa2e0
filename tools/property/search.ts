import { inspect, isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { upset } from "./upset";
import { CALM, cases, PLAINEST, type Case, type Turn } from "./cases";
import { cure } from "./cure";
import type { Exemption } from "./exemptions";
import { Violation } from "./judge";
import { Play } from "./play";

export interface Outcome {
  play: Play;
  violation?: Violation;
}

/** A seed stands for one case. */
export const caseOf = (seed: number) => fc.sample(cases, { seed, numRuns: 1, unbiased: true })[0]!;

export interface Options {
  /** Exemptions that do not count this time, which shows what they hide. */
  without?: Exemption[];
  /** Gets the play before it starts. */
  sabotage?: (play: Play) => void;
}

/** The package's random pauses follow the seed too. */
export async function attempt(given: Case, seed: number, { without, sabotage }: Options = {}): Promise<Outcome> {
  const play = new Play(given, without);
  const { random } = Math;
  let state = seed + 1;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  try {
    sabotage?.(play);
    // Resources that overlap have to adopt from each other.
    const adoptExisting = JSON.stringify(given.start).includes('"both"');
    if (given.isDeployed) await play.turn({ ...CALM, adoptExisting }, { skipPreview: true });
    for (const turn of given.turns) await play.turn(turn);
    await cure(play, given);
    if (given.upset) await upset(play, given.upset);
    return { play };
  } catch (error) {
    if (error instanceof Violation) return { play, violation: error };
    throw error;
  } finally {
    Math.random = random;
  }
}

/**
 * Makes each part of a case plainer in turn, and keeps what `stillFails`. A play is slow, and this takes a tenth of the
 * plays that fast-check's own shrinking does.
 */
async function shrink(part: any, plainest: any, stillFails: () => Promise<boolean>) {
  for (const key of Object.keys(part).reverse()) {
    const value = part[key];
    if (isDeepStrictEqual(value, plainest[key])) continue;
    part[key] = plainest[key];
    if (await stillFails()) continue;
    part[key] = value;
    if (Array.isArray(value)) {
      for (let index = value.length - 1; index >= 0; index--) {
        const [item] = value.splice(index, 1);
        if (await stillFails()) continue;
        value.splice(index, 0, item);
        if (key === "turns") await shrink(item, CALM, stillFails);
      }
    } else if (typeof plainest[key] === "object") await shrink(value, plainest[key], stillFails);
  }
}

/** What sets a case apart from the plainest one. */
function essence(part: any, plainest: any): object {
  const entries = Object.entries(part).filter(([key, value]) => !isDeepStrictEqual(value, plainest[key]));
  return Object.fromEntries(
    entries.map(([key, value]) => {
      if (key === "turns") return [key, (value as Turn[]).map((turn) => essence(turn, CALM))];
      return [key, plainest[key]?.constructor === Object ? essence(value, plainest[key]) : value];
    }),
  );
}

/** Shrinks a seed's case for as long as it breaks the same property, and tells its story. */
export async function explain(seed: number, options?: Options): Promise<string> {
  const given = structuredClone(caseOf(seed));
  let smallest = await attempt(given, seed, options);
  const property = smallest.violation?.property;
  if (property) {
    await shrink(given, PLAINEST, async () => {
      const outcome = await attempt(given, seed, options);
      if (outcome.violation?.property === property) smallest = outcome;
      return smallest === outcome;
    });
  }

  const story = smallest.play.terminal.transcript.flatMap(
    ({ command, result: { ok, killed, changes, notices, errors }, calls }) => [
      `$ ${command}: ${killed ? "killed" : ok ? "green" : "red"} ${JSON.stringify(changes)}`,
      ...calls
        .filter(({ write, error, fault }) => write || fault || (error && !error.includes("NotFound")))
        .map(({ operation, input, error, fault }) => `  > ${operation} ${brief(input)} ${error ?? fault ?? ""}`),
      ...notices.map(({ severity, urn, text }) => `  ${severity} ${urn}: ${text}`),
      ...(errors ? [`  error ${errors.trim()}`] : []),
    ],
  );
  const shown = inspect(essence(given, PLAINEST), { depth: null, breakLength: 200, compact: 6 });
  return [`Seed ${seed}: ${smallest.violation?.message ?? "nothing is wrong"}`, shown, ...story].join("\n");
}

function brief({ InstanceArn, PermissionSetArn, TargetType, cluster, clientToken, ...input }: Record<string, unknown>) {
  return JSON.stringify(input).slice(0, 160);
}
