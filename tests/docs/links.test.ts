import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ts from "typescript";
import { checkout } from "../../tools/engine/launchers";

const pages = ts.sys.readDirectory(checkout, [".md"], [], ["*.md", "docs"]);
const proseOf = (page: string) => readFileSync(page, "utf8").replace(/^( *)```[^]*?^\1```/gm, "");

/** As GitHub makes them from the headings. */
function anchorsOf(page: string): string[] {
  const headings = [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => heading!.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

function linksOf(page: string): string[] {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link!);
}

function targetOf(page: string, link: string): string {
  const [path] = link.split("#");
  return path ? join(dirname(page), path) : page;
}

function resolves(page: string, link: string): boolean {
  const [target, anchor] = [targetOf(page, link), link.split("#")[1]];
  return existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

const { files } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8")) as { files: string[] };
/** npm adds the last three by itself. */
const shipped = [...files, "README.md", "LICENSE", "package.json"].map((name) => join(checkout, name));
const ships = (path: string) => shipped.some((each) => path === each || path.startsWith(each + sep));

function failing(check: (page: string, link: string) => boolean, among = pages): string[] {
  return among.flatMap((page) =>
    linksOf(page)
      .filter((link) => !check(page, link))
      .map((link) => `${relative(checkout, page)}: ${link}`),
  );
}

const readme = join(checkout, "README.md");

test("every relative link and anchor resolves, and a wrong one would not", () => {
  expect(failing(resolves)).toEqual([]);
  expect(["#limits", "#limit", "docs/none.md"].map((link) => resolves(readme, link))).toEqual([true, false, false]);
});

test("a page that ships links only to what ships, and a link to the source would not pass", () => {
  const staysInPackage = (page: string, link: string) => ships(targetOf(page, link));
  expect(failing(staysInPackage, pages.filter(ships))).toEqual([]);
  const links = ["docs/ecs.md#task", "examples", "src/index.ts", "tools", "docs/../tests"];
  expect(links.map((link) => staysInPackage(readme, link))).toEqual([true, true, false, false, false]);
});

test("the README links to every page", () => {
  const linked = linksOf(readme).map((link) => targetOf(readme, link));
  expect(pages.filter((page) => page !== readme && !linked.includes(page))).toEqual([]);
});
