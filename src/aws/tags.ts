import type { Goal } from "../reconcile/resource";
import { MARKER_KEY } from "./create-marker";
import type { ProviderSettings } from "./settings";

export type Tags = Record<string, string>;
export type TagPolicy = Pick<ProviderSettings, "defaultTags" | "ignoreTags">;

/** The arguments of a resource that has tags. `tagsAll` is worked out for it, and is what gets written. */
export interface Tagged {
  tags?: Tags;
  tagsAll?: Tags;
}

/** The provider's default tags and the resource's own, less those that the provider ignores. */
export function allTags(policy: TagPolicy, tags: Tags | undefined): Tags {
  return managed(policy, { ...policy.defaultTags, ...tags });
}

/** The arguments that would declare these live tags. A default tag is the resource's own only if it was before. */
export function readTags(policy: TagPolicy, live: Tags, recorded: Tagged): Required<Tagged> {
  const tagsAll = managed(policy, live);
  const own = filter(tagsAll, (key, value) => key in (recorded.tags ?? {}) || policy.defaultTags?.[key] !== value);
  return { tags: { ...filter(recorded.tags ?? {}, (key) => isIgnored(policy, key)), ...own }, tagsAll };
}

/** The writes that lead from one `tagsAll` to another. A tag that state has never seen is left alone. */
export function tagChanges(policy: TagPolicy, from: Tags = {}, to: Tags = {}): { put: Tags; remove: string[] } {
  return {
    put: filter(to, (key, value) => from[key] !== value),
    remove: Object.keys(managed(policy, from)).filter((key) => !Object.hasOwn(to, key)),
  };
}

export interface TagState {
  /** The keys that an unfinished update wrote. Its state may not show them although they landed. */
  tagged?: string[];
}

/** The `tagChanges` of an update, which also take back what an unfinished one may have added. */
export function tagWrites(
  { args, prior, resumed, tagPolicy }: Goal<Tagged, unknown> & { tagPolicy: TagPolicy },
  { tagged = [] }: TagState,
): ReturnType<typeof tagChanges> {
  const { put, remove } = tagChanges(tagPolicy, prior?.tagsAll, args.tagsAll);
  const isStray = (key: string): boolean => !Object.hasOwn(args.tagsAll ?? {}, key) && !isIgnored(tagPolicy, key);
  return { put, remove: [...new Set([...remove, ...(resumed ? tagged.filter(isStray) : [])])] };
}

/** `TagState.tagged`, once these tags have been written or may have been. */
export function taggedAfter({ resumed }: { resumed: boolean }, { tagged = [] }: TagState, tags: Tags): string[] {
  return [...new Set([...(resumed ? tagged : []), ...Object.keys(tags)])];
}

/** No tags and an empty map are the same. */
export function sameTags(a: Tags = {}, b: Tags = {}): boolean {
  return Object.keys({ ...a, ...b }).every((key) => a[key] === b[key]);
}

function isIgnored({ ignoreTags }: TagPolicy, key: string): boolean {
  const prefixes = ["aws:", MARKER_KEY, ...(ignoreTags?.keyPrefixes ?? [])];
  return (ignoreTags?.keys?.includes(key) ?? false) || prefixes.some((prefix) => key.startsWith(prefix));
}

function managed(policy: TagPolicy, tags: Tags): Tags {
  return filter(tags, (key) => !isIgnored(policy, key));
}

function filter(tags: Tags, keep: (key: string, value: string) => boolean): Tags {
  return Object.fromEntries(Object.entries(tags).filter(([key, value]) => keep(key, value)));
}
