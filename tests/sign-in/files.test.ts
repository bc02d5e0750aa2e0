import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseIni } from "../../src/aws/auth/config/ini";
import { desks } from "./desk";

const FIXTURES = join(__dirname, "../fixtures/aws-files");
const startDesk = desks();

async function expectSignIn(save: (kind: string) => string | Buffer) {
  const desk = await startDesk();
  desk.aws.sts.addRole("deploy", { trusts: /deployer/ });
  for (const kind of ["config", "credentials"]) desk.write(`.aws/${kind}`, save(kind));
  const client = await desk.connect({ profile: "deploy", region: undefined });
  expect(await desk.callerOf(client)).toBe("deploy");
  expect(desk.hosts()).toEqual([
    "AssumeRole sts.us-west-2.amazonaws.com",
    "GetCallerIdentity sts.us-west-2.amazonaws.com",
    "ListInstances sso.us-east-2.amazonaws.com",
  ]);
}

test.each(readdirSync(FIXTURES).flatMap((file) => /(.*)\.config$/.exec(file)?.[1] ?? []))(
  "the fixture %s signs in",
  (name) => expectSignIn((kind) => readFileSync(join(FIXTURES, `${name}.${kind}`))),
);

test.each<[string, (text: string) => string | Buffer]>([
  ["CRLF and a byte-order mark", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
  ["spaces in headers", (text) => text.replace(/\[(.*)\]/g, (_, name) => `[ ${name.replace(" ", " \t ")} ]`)],
  ["quoted names", (text) => text.replace(/\[(\w+) (\w+)\]/g, '[$1 "$2"]')],
  ["every line indented", (text) => text.replace(/^/gm, "\t")],
  ["no spaces", (text) => text.replace(/ = ?/g, "=")],
  ["comments everywhere", (text) => text.replaceAll("\n", " ; [note]\n# region = wrong\n")],
])("files with %s sign in", (_, save) =>
  expectSignIn((kind) => save(readFileSync(join(FIXTURES, `original.${kind}`), "utf8"))),
);

test("a value keeps its #, ; = and inner quotes", () => {
  const [{ values }] = parseIni(`[default]\na = https://x.test/start#/\nb = c;d==\ne = "/My Tools/login" --as "me"`);
  expect([...values.values()]).toEqual(["https://x.test/start#/", "c;d==", '"/My Tools/login" --as "me"']);
});

test("keys under a broken header do not land in the profile above it", () => {
  expect(parseIni("[default]\nregion = a\n[profile prod\nregion = b")).toEqual([
    { name: "default", values: new Map([["region", "a"]]) },
  ]);
});

test("a config file's profile needs its prefix, and the error says so", async () => {
  const desk = await startDesk();
  desk.config(
    `[prod]\n${desk.user("prod").lines}\n[profile default]\n${desk.user("prefixed").lines}\n[default]\n${desk.user("bare").lines}`,
  );
  expect(await desk.refusal({ profile: "prod" })).toContain("add `[profile prod]` to a config file");
  expect(await desk.whoAmI()).toBe("user/prefixed");
});
