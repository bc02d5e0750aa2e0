import { homedir } from "node:os";

/** The first of these variables that is set. An empty one counts as unset, as pipelines often leave them. */
export function env(...names: string[]): string | undefined {
  return names.map((name) => process.env[name]).find(Boolean);
}

export function isTrue(text: string | undefined): boolean {
  return text?.trim().toLowerCase() === "true";
}

export function home(): string {
  return (process.platform === "win32" ? env("USERPROFILE") : env("HOME")) ?? homedir();
}

/** Expands `$VAR`, `${VAR}` and a leading `~`, as @pulumi/aws does in the paths that it is given. */
export function expandPath(path: string): string {
  return path
    .replace(/\$(?:\{(\w+)\}|(\w+))/g, (_, braced?: string, bare?: string) => env(braced ?? bare!) ?? "")
    .replace(/^~(?=$|[/\\])/, home);
}
