export interface Section {
  /** The first of two words in the header: `profile`, `sso-session` or `services`. */
  type?: string;
  name: string;
  /** By key in lower case. A nested key follows its parent's after a dot: `sts.endpoint_url`. */
  values: Map<string, string>;
}

const HEADER = /^\[\s*(?:(profile|sso-session|services)\s+)?(.*?)\s*\]\s*(?:[#;].*)?$/;
const PROPERTY = /^([\w.-]+)\s*[=:](.*)$/;

/**
 * Reads AWS's config format as the Go SDK inside @pulumi/aws does. The JavaScript SDK's reader differs in ways that
 * change who signs in: it drops `[profile  a]`, keeps quotes, and minds the case of keys.
 */
export function parseIni(text: string): Section[] {
  const sections: Section[] = [];
  let values: Section["values"] | undefined;
  let parent: { key: string; indent: number } | undefined;

  for (const line of text.split(/\r\n|\r|\n/)) {
    const content = line.trim();
    if (content.startsWith("[")) {
      const [, type, name] = HEADER.exec(content) ?? [];
      // What follows a broken header must not land in the profile above it.
      values = new Map();
      parent = undefined;
      if (name) sections.push({ type, name: unquote(name), values });
      continue;
    }
    const [, name, rest] = PROPERTY.exec(content) ?? [];
    if (name === undefined || rest === undefined) continue;
    const [key, value, indent] = [name.toLowerCase(), unquote(rest.replace(/\s[#;].*/, "").trim()), line.search(/\S/)];
    if (parent && indent > parent.indent) {
      values?.set(`${parent.key}.${key}`, value);
    } else {
      values?.set(key, value);
      parent = value === "" ? { key, indent } : undefined;
    }
  }
  return sections;
}

function unquote(text: string): string {
  return text.replace(/^(["'])((?:(?!\1).)*)\1$/, "$2");
}
