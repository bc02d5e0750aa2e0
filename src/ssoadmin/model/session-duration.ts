import { HOUR, MINUTE, parseDuration, SECOND } from "../../reconcile/time/duration";
import type { Complaint } from "../../reconcile/explain";

const ISO_8601 = /^P(?=.)(?:(\d+)W)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/;
const UNITS = [7 * 24 * HOUR, 24 * HOUR, HOUR, MINUTE, SECOND];

export function isoMilliseconds(text: string): number | undefined {
  const amounts = ISO_8601.exec(text)?.slice(1);
  return amounts?.reduce((sum, amount = "0", index) => sum + Number(amount) * UNITS[index]!, 0);
}

export function sameDuration(a: string, b: string): boolean {
  return isoMilliseconds(a) === isoMilliseconds(b);
}

/** Why AWS would refuse this session duration, if it would. */
export function durationProblem(text: string): Complaint | undefined {
  const ms = isoMilliseconds(text);
  if (ms !== undefined) return isInRange(ms) ? undefined : 'a session lasts from 1 to 12 hours ("PT1H" to "PT12H").';
  const meant = guess(text);
  if (meant === undefined || !isInRange(meant)) return 'AWS takes only an ISO 8601 duration, from "PT1H" to "PT12H".';
  return { rule: "AWS takes only an ISO 8601 duration.", quoting: `Write "${toIso(meant)}".` };
}

function isInRange(ms: number): boolean {
  return ms >= HOUR && ms <= 12 * HOUR;
}

/** Reads `8h`, `8 hours`, `pt8h` and `P8H`, and a bare number as hours or, if it is large, as IAM's seconds. */
function guess(text: string): number | undefined {
  const terse = text.toLowerCase().replace(/\s|^\s*pt?/g, "");
  if (/^\d+$/.test(terse)) return Number(terse) * (Number(terse) <= 12 ? HOUR : SECOND);
  return parseDuration(terse.replace(/([hms])[a-z]+/g, "$1"));
}

function toIso(ms: number): string {
  const [hours, minutes, seconds] = [Math.floor(ms / HOUR), Math.floor((ms % HOUR) / MINUTE), (ms % MINUTE) / SECOND];
  return `PT${hours}H${minutes ? `${minutes}M` : ""}${seconds ? `${seconds}S` : ""}`;
}
