import { isContainer } from "../../lifecycle/validate";
import type { Inputs } from "../format";

/** Makes a function that blanks out the secret arguments of these inputs or outputs, wherever a text repeats them. */
export function redactor(...bags: Partial<Inputs>[]): (text: string) => string {
  const names = bags.flatMap((bag) => bag.__converge?.secret ?? []);
  const secrets = bags
    .flatMap((bag) => names.flatMap((name) => leaves(bag[name])))
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  if (secrets.length === 0) return (text) => text;
  return (text) => [...new Set(secrets)].reduce(blankOut, text);
}

function blankOut(text: string, secret: string): string {
  if (secret.length >= 6) return text.replaceAll(secret, "[secret]");
  // A short one would match inside other words, and garble the text.
  const literal = secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.replace(new RegExp(`(?<![\\w/])${literal}(?!\\w)`, "g"), "[secret]");
}

function leaves(value: unknown): string[] {
  if (isContainer(value)) return Object.values(value).flatMap(leaves);
  return (typeof value === "string" && value !== "") || typeof value === "number" ? [String(value)] : [];
}
