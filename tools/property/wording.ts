/* All that the checks know of the package's messages. They look for the names of objects and options, not for phrases. */
import type { Result } from "../model/model-stack";
import { keyOf, parse, PRINCIPALS, type Fact, type Principal } from "./facts";

const WORDS: Record<string, RegExp> = {
  exists: /no longer|not (there|exist)|does not know|\bgone\b|deleted/i,
  duration: /duration/i,
  inline: /inline/i,
  boundary: /boundary/i,
  tag: /tags/i,
  count: /\b(desired ?)?count/i,
  launchType: /launch ?type/i,
  revision: /web:\d/,
};

/** Whether a warning or notice about the fact's set or service names it. */
export function names(result: Result | undefined, fact: Fact): boolean {
  const { owner, kind, value } = parse(fact);
  const key = keyOf(owner);
  return (result?.notices ?? []).some(({ urn, text }) => {
    if (!urn.startsWith(key) && !text.includes(key)) return false;
    if (kind !== "assigned") return WORDS[kind]?.test(text) ?? text.includes(value[0]!);
    const [principal, account] = value as [Principal, string];
    const has = (...words: string[]) => [...words, "[secret]"].some((word) => text.includes(word));
    return has(account) && has(principal, PRINCIPALS[principal].id);
  });
}

export const asksForMaxRemovals = ({ errors }: Pick<Result, "errors">) => errors.includes("set `maxRemovals: ");

export const reportsDrift = (result?: Result) =>
  (result?.notices ?? []).some(({ text }) => text.includes("Changed outside Pulumi"));

/** What gets out when the package fails to catch a bug of its own. */
export const RAW_ERROR = /TypeError|Cannot read prop|is not (a function|iterable)|SimulatorBug|\[object |\bundefined\b/;
