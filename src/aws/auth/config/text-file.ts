import { readFile } from "node:fs/promises";
import { decode } from "iconv-lite";
import type { Clock } from "../../../reconcile/time/clock";
import { SECOND } from "../../../reconcile/time/duration";

/** Reads UTF-8, or the UTF-16 that Windows PowerShell writes by default, and drops the byte-order mark. */
export async function readText(clock: Clock, path: string): Promise<string> {
  const bytes = await clock.within(30 * SECOND, (signal) => readFile(path, { signal }));
  // The library takes any encoding as the default, although its types list only two.
  return decode(bytes, "utf-16", { defaultEncoding: "utf-8" as never });
}

/** Why a file could not be read, such as `ENOENT`. */
export function reasonOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? (error as Error).name;
}
