import type { Tags } from "../aws/tags";

/** An account needs every key, with the value or one of the values. */
export type TagSelection = Record<string, string | string[]>;

export function hasTags(tags: Tags, wanted: TagSelection): boolean {
  return matches(tags, wanted, (text) => text);
}

/** Whether it has them but for case and spaces. */
export function nearlyHasTags(tags: Tags, wanted: TagSelection): boolean {
  return matches(tags, wanted, (text) => text.toLowerCase().replace(/\s/g, ""));
}

function matches(tags: Tags, wanted: TagSelection, spell: (text: string) => string): boolean {
  return Object.entries(wanted).every(([wantedKey, values]) =>
    Object.entries(tags).some(
      ([key, value]) => spell(key) === spell(wantedKey) && [values].flat().map(spell).includes(spell(value)),
    ),
  );
}
