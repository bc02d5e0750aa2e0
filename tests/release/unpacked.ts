import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../../package.json";
import { checkout } from "../../tools/engine/launchers";
import { pack, run, snapshot } from "../package/publishing";

/** A folder that has the tarball and the dependencies that it declares, but nothing of Pulumi's. */
export async function unpack(scratch: string): Promise<string> {
  const tarball = await pack(await snapshot(join(scratch, "repository")));
  const folder = join(scratch, "anywhere");
  const installed = join(folder, "node_modules", manifest.name);
  mkdirSync(installed, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies: { [manifest.name]: "*" } }));
  await run(installed, "tar", "--extract", "--file", tarball.path, "--strip-components", "1");
  // This links the package's `bin`, as an install does.
  await run(folder, "npm", "rebuild", "--ignore-scripts", "--offline");
  linkDependencies(folder);
  return folder;
}

/** Gives the folder the checkout's copies of the package's dependencies. */
export function linkDependencies(folder: string): void {
  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    if (!existsSync(link)) symlinkSync(join(checkout, "node_modules", name), link);
  }
}
