import { firstFew, printable } from "../../reconcile/text";

/** In the order of the review. */
export const SECTIONS = {
  danger: "Danger",
  gain: "Gains",
  loss: "Losses",
  deployment: "Deployments",
  unknown: "Not known yet",
  other: "Other changes",
};

export type Section = keyof typeof SECTIONS;

/** One line of the review, and one object of `--format json`. */
export interface Finding {
  section: Section;
  /** In Markdown. Its long lists are cut short, and are whole in the members below. */
  summary: string;
  /** Someone gains access, or may. */
  gain: boolean;
  /** Whether someone gains administrator rights. */
  admin: "yes" | "maybe" | "no";
  permissionSets: string[];
  principals: string[];
  accounts: string[];
}

/** GitHub takes 65,536 characters in a comment. This leaves room for a pipeline's own words. */
const MOST_BYTES = 60_000;
/** Kept for each later section, so that a long one hides no other. */
const RESERVE = 5_000;
const LONGEST_TEXT = 1_000;
/** A word or a quotation, between its punctuation. */
const WORD = /(\(?)("[^"]*"|`[^`]*`|[^ ]+?)([.,;:)]*)(?= |$)/g;
const PLAIN = /^[A-Za-z\d]+(['-][a-z]+)*$/;

/** Someone else's text, in which nothing is a link, a mention or markup. */
export function code(text: string): string {
  const shown = shortened(text);
  const longestRun = Math.max(0, ...(shown.match(/`+/g) ?? []).map(({ length }) => length));
  const [fence, space] = ["`".repeat(longestRun + 1), longestRun > 0 || shown === "" ? " " : ""];
  return `${fence}${space}${shown}${space}${fence}`;
}

/** A sentence that has names in it. Whatever is not a plain word is taken for one, so nothing in it can be markup. */
export function prose(sentence: string): string {
  return shortened(sentence).replace(WORD, (whole, before: string, word: string, after: string) =>
    PLAIN.test(word) ? whole : `${before}${code(word.replace(/^(["`])(.*)\1$/, "$2"))}${after}`,
  );
}

function shortened(text: string): string {
  return printable(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text);
}

export function listed(names: string[], most = 12): string {
  return firstFew(names.map(code), ", ", most);
}

/** `findings` are in the order of their sections. */
export function markdown(findings: Finding[], changesAccess: boolean): string {
  const sections = Object.entries(SECTIONS).filter(([name]) => findings.some(({ section }) => section === name));
  const needsReview = changesAccess || findings.some(({ section }) => section === "danger");
  let text = `## ${needsReview ? "Access review" : "No change of access"}\n`;
  for (const [at, [name, title]] of sections.entries()) {
    const lines = findings.flatMap(({ section, summary }) => (section === name ? `- ${summary}\n` : []));
    text += `\n### ${title}\n\n`;
    let room = MOST_BYTES - RESERVE * (sections.length - 1 - at) - Buffer.byteLength(text);
    const fitting = lines.filter((line) => (room -= Buffer.byteLength(line)) >= 0);
    text += fitting.join("");
    const rest = lines.length - fitting.length;
    if (rest > 0) text += `- And ${rest} more, which \`--format json\` lists.\n`;
  }
  return text;
}
