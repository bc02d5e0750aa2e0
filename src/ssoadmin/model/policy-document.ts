import { createHash } from "node:crypto";
import { createScanner, printParseErrorCode, visit } from "jsonc-parser";
import type { Complaint } from "../../reconcile/explain";
import { isContainer } from "../../reconcile/schema";

const MOST_BYTES = 10_240;
const MOST_CHARACTERS = 32_768;
/** As it was given: thirty times what AWS stores leaves room for any indentation. */
const MOST_GIVEN = 1_000_000;
/** The values of a condition, which are the deepest part of a policy, are at level 6. */
const MOST_LEVELS = 20;
const STATEMENT_KEYS = ["Sid", "Effect", "Action", "NotAction", "Resource", "NotResource", "Condition"];

export type Reading = { policy: string } | { problem: Complaint };

/** Reads a policy as a file or an editor gave it, and returns it without whitespace. */
export function readPolicy(given: string | object): Reading {
  const text = typeof given === "string" ? given.replace(/^\uFEFF/, "") : JSON.stringify(given, undefined, 2);
  const problem = characterProblem(text) ?? sizeProblem(text) ?? syntaxProblem(text) ?? shapeProblem(JSON.parse(text));
  if (problem) return { problem };

  // Parsing and printing would round long numbers and undo escapes.
  const policy = [...tokens(text)].join("");
  if (policy.length > MOST_CHARACTERS) {
    return { problem: `it has ${policy.length} characters, and AWS allows ${MOST_CHARACTERS}.` };
  }
  return { policy };
}

/** Whether IAM reads the two alike: order never matters to it, and a list of one is the same as its member. */
export function samePolicy(a: string, b: string): boolean {
  return canonicalText(a) === canonicalText(b);
}

/** The same for all spellings of a policy. It is part of a stored format. */
export function digestOf(policy: string): string {
  return createHash("sha256").update(canonicalText(policy)).digest("hex").slice(0, 32);
}

function canonicalText(policy: string): string {
  try {
    return canonical(JSON.parse(policy));
  } catch {
    return policy;
  }
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) {
    const members = [...new Set(value.map(canonical))].sort();
    return members.length === 1 ? members[0]! : `[${members}]`;
  }
  if (!isContainer(value)) return JSON.stringify(String(value));
  const entries = Object.entries(value).filter(([key, member]) => key !== "Sid" || member !== "");
  return `{${entries.map(([key, member]) => `${JSON.stringify(key)}:${canonical(member)}`).sort()}}`;
}

function sizeProblem(text: string): string | undefined {
  const bytes = Buffer.byteLength(text.replace(/[ \t\r\n]/g, ""));
  if (bytes > MOST_BYTES) return `it has ${bytes} bytes besides whitespace, and AWS allows ${MOST_BYTES}.`;
  if (text.length > MOST_GIVEN)
    return `it has ${text.length} characters with whitespace, and the limit is ${MOST_GIVEN}.`;
  let level = 0;
  for (const token of tokens(text)) {
    level += token === "{" || token === "[" ? 1 : token === "}" || token === "]" ? -1 : 0;
    if (level > MOST_LEVELS) return `it is nested more than ${MOST_LEVELS} levels deep, which no policy is.`;
  }
  return undefined;
}

function characterProblem(text: string): Complaint | undefined {
  if (text.includes("\0")) return "it looks like a UTF-16 file read as UTF-8. Save the file as UTF-8.";
  const odd = /[^\t\n\r\u0020-\u00FF]/u.exec(text);
  if (!odd) return undefined;
  const fix = /[‘’“”]/.test(odd[0]) ? " Use straight quotes." : "";
  const rule = `AWS allows only Latin-1 characters in a policy, and ${position(text, odd.index)} has another.${fix}`;
  return { rule, quoting: `It is ${codePoint(odd[0])}.` };
}

function syntaxProblem(text: string): string | undefined {
  let problem: string | undefined;
  const keys: Set<string>[] = [];
  visit(
    text,
    {
      onObjectBegin: () => void keys.push(new Set()),
      onObjectEnd: () => void keys.pop(),
      onObjectProperty(key, offset) {
        // JSON.parse would keep only the last, and so could drop a condition.
        if (keys.at(-1)?.has(key)) problem ??= `the key at ${position(text, offset)} is in its object twice.`;
        keys.at(-1)?.add(key);
      },
      onError(code, offset) {
        const words = printParseErrorCode(code).replace(/(?<=.)[A-Z]/g, " $&");
        problem ??= `it is not valid JSON: ${words.toLowerCase()} at ${position(text, offset)}.`;
      },
    },
    { disallowComments: true },
  );
  return problem;
}

function shapeProblem(document: unknown): string | undefined {
  if (typeof document === "string") return "it is a JSON string, not an object. Was it passed to JSON.stringify twice?";
  const { Version = "2012-10-17", Id, Statement = [], ...others } = isContainer(document) ? document : {};
  const statements: unknown[] = [Statement].flat();
  if (statements.length === 0) return "a policy is an object with at least one `Statement`.";
  // IAM may refuse these only when the set is provisioned.
  if (Object.keys(others).length > 0) return "a policy has no keys but `Version`, `Id` and `Statement`.";
  if (Version !== "2012-10-17" && Version !== "2008-10-17") return 'its `Version` must be "2012-10-17".';
  for (const [index, statement] of statements.entries()) {
    if (!isContainer(statement) || !/^(Allow|Deny)$/.test(String(statement.Effect))) {
      return `statement ${index + 1} needs an \`Effect\` of "Allow" or "Deny".`;
    }
    if (Object.keys(statement).some((key) => !STATEMENT_KEYS.includes(key))) {
      return `statement ${index + 1} has a key other than ${STATEMENT_KEYS.join(", ")}.`;
    }
  }
  return undefined;
}

function* tokens(text: string): Generator<string> {
  const scanner = createScanner(text, true);
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    yield text.slice(scanner.getTokenOffset(), scanner.getPosition());
  }
}

function position(text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n|\r|\n/);
  return `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
}

export function codePoint(character: string): string {
  return `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
}
