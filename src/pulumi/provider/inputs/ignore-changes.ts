import { isContainer } from "../../../reconcile/schema";
import type { Inputs } from "../../format";
import type { Args } from "../resource-types";

/**
 * `args`, with the values at the `ignoreChanges` paths taken from `recorded`. The engine does the same with the old
 * inputs, but a refresh changes only the outputs, and what it saw there would otherwise be undone.
 */
export function keepIgnored(args: Args, recorded: Args, paths: readonly string[] = []): Args {
  return paths.reduce((result, path) => graft(result, recorded, parsePath(path)) as Args, args);
}

/** The `ignoreChanges` paths. A default tag that has another value in AWS reads as one of `tags`, so it is added there. */
export function ignoredPaths({ __converge: { ignoreChanges = [] }, __aws, tags }: Inputs): string[] {
  const isIgnored = (key: string): boolean =>
    ignoreChanges.map(parsePath).some(([first, second = "*"]) => first === "tagsAll" && [key, "*"].includes(second));
  const defaults = Object.keys(__aws.defaultTags ?? {}).filter((key) => !(isContainer(tags) && key in tags));
  return [...ignoreChanges, ...defaults.filter(isIgnored).map((key) => `tags[${JSON.stringify(key)}]`)];
}

/** Splits Pulumi's property paths: `tags.team`, `tags["a.b"]`, `loadBalancers[0].targetGroupArn`, `list[*].key`. */
export function parsePath(path: string): string[] {
  const steps = path.matchAll(/\[("(?:[^"\\]|\\.)*")\]|[^.[\]]+/g);
  return [...steps].map(([plain, quoted]) => (quoted ? (JSON.parse(quoted) as string) : plain));
}

function graft(target: unknown, source: unknown, [step, ...rest]: string[]): unknown {
  if (step === undefined) return source;
  const from = isContainer(source) ? source : {};
  if (Array.isArray(target)) {
    const matches = (index: number): boolean => (step === "*" || step === String(index)) && index in from;
    return target.map((item, index) => (matches(index) ? graft(item, from[index], rest) : item));
  }
  // A map that the program leaves out can still have an ignored key; a list or a block cannot be made up.
  if (!isContainer(target) && (target !== undefined || rest.length > 0 || Array.isArray(source))) return target;
  const result: Args = { ...target };
  for (const key of step === "*" ? Object.keys({ ...result, ...from }) : [step]) {
    result[key] = graft(result[key], from[key], rest);
    if (result[key] === undefined) delete result[key];
  }
  return target === undefined && Object.keys(result).length === 0 ? undefined : result;
}
