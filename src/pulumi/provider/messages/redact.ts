import { isContainer } from "../../../reconcile/schema";
import type { Inputs } from "../../format";
import { secretKeys } from "../../engine-internals/secrets";

/** The arguments whose keys are the user's own text. */
const MAPS = ["tags", "tagsAll", "triggers"];

/** Makes a function that blanks out the secret arguments of these inputs or outputs, wherever a text repeats them. */
export function redactor(...bags: Partial<Inputs>[]): (text: string) => string {
  const names = bags.flatMap(secretKeys);
  const secrets = bags
    .flatMap((bag) => names.flatMap((name) => textsOf(name, bag[name])))
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  if (secrets.length === 0) return (text) => text;
  // An account that has left a secret list is in no argument any more, and may still be named until its access is gone.
  const hidesAccounts = secrets.some((secret) => /^\d{12}$/.test(secret));
  const others = [...new Set(secrets)].filter((secret) => !/^\d{12}$/.test(secret));
  return (text) => {
    const blanked = others.reduce(blankOut, text);
    return hidesAccounts ? blanked.replace(/(?<![\w-])\d{12}(?!\w)/g, "[secret]") : blanked;
  };
}

export function blankOut(text: string, secret: string): string {
  if (secret.length >= 6) return text.replaceAll(secret, "[secret]");
  // A short one would match inside other words, and garble the text.
  const literal = secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.replace(new RegExp(`(?<![a-zA-Z\\d/])${literal}(?![a-zA-Z\\d])`, "g"), "[secret]");
}

function textsOf(argument: string, value: unknown): string[] {
  const keys = MAPS.includes(argument) && isContainer(value) ? Object.keys(value) : [];
  return leaves([keys, value]);
}

function leaves(value: unknown): string[] {
  if (isContainer(value)) return Object.values(value).flatMap(leaves);
  return (typeof value === "string" && value !== "") || typeof value === "number" ? [String(value)] : [];
}
