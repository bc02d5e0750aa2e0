import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { transformSync } from "@swc/core";

export const checkout = resolve(__dirname, "../..");
export const cache = join(checkout, ".cache");

/** The path of a compiled stand-in. */
export const standIn = (name: string): string => join(cache, "stand-ins", `${name}.js`);

/** Compiles the stand-ins afresh, which takes milliseconds, so that the engine starts plain JavaScript. */
export function compileStandIns(): void {
  const sources = join(__dirname, "stand-ins");
  for (const file of readdirSync(sources)) {
    writeAtomically(standIn(basename(file, ".ts")), compile(readFileSync(join(sources, file), "utf8")));
  }
}

/** From TypeScript to CommonJS. */
export function compile(source: string): string {
  const jsc = { parser: { syntax: "typescript" }, target: "es2022" } as const;
  return transformSync(source, { jsc, module: { type: "commonjs" } }).code;
}

/** Writes an executable under the name that the engine looks for. */
export function writeLauncher(path: string, name: "aws-plugin" | "dynamic-provider" | "language-host"): void {
  const script = standIn(name).replaceAll("'", String.raw`'\''`);
  writeAtomically(path, `#!/bin/sh\nexec node '${script}' "$@"\n`);
}

/** Another test process may be running the file. */
function writeAtomically(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, content, { mode: 0o755 });
  renameSync(`${path}.${process.pid}`, path);
}
