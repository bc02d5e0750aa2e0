import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Cloud } from "../../src/aws/client/cloud";
import { HOUR, MINUTE } from "../../src/reconcile/time/duration";
import { desks, ssoProfile, START_URL, tokenFile, type Desk } from "./desk";

const startDesk = desks();
let desk: Desk, settings: object;
beforeEach(async () => {
  desk = await startDesk();
  desk.config(ssoProfile("login", "us-east-1"));
  settings = { profile: "login", assumeRoles: [{ roleArn: desk.aws.sts.addRole("deploy", { trusts: /Admin/ }) }] };
});

const count = (operation: string) => desk.aws.callsTo(operation).length;

test("every link of a chain is renewed during a long wait, and no call meets expired keys", async () => {
  desk.logIn();
  const client = await desk.connect(settings);
  for (let waited = 0; waited < 3 * HOUR; waited += 4 * MINUTE) {
    await desk.clock.sleep(4 * MINUTE);
    expect(await desk.callerOf(client)).toBe("deploy");
  }
  expect(desk.aws.calls.filter(({ error }) => error)).toEqual([]);
  expect(["CreateToken", "GetRoleCredentials", "AssumeRole", "GetCallerIdentity"].map(count)).toEqual([3, 4, 16, 1]);
});

test("callers share one sign-in and one renewal, whatever the order of their settings", async () => {
  desk.logIn();
  const cloud = new Cloud(desk.clock);
  const reversed = Object.fromEntries(Object.entries(settings).reverse());
  const clients = await Promise.all(
    [settings, reversed, { ...settings, defaultTags: { a: "b" } }].map((each) => desk.connect(each, cloud)),
  );
  await desk.clock.sleep(20 * MINUTE);
  await Promise.all(clients.map(desk.callerOf));
  expect(["GetRoleCredentials", "AssumeRole", "GetCallerIdentity"].map(count)).toEqual([1, 2, 1]);
});

test("a failed renewal is borne while the old keys last, and then explained", async () => {
  desk.logIn();
  const client = await desk.connect(settings);
  desk.aws.sts.addRole("deploy", { trusts: /nobody/ });
  await desk.clock.sleep(12 * MINUTE);
  expect(await desk.callerOf(client)).toBe("deploy");
  await desk.clock.sleep(4 * MINUTE);
  await expect(desk.callerOf(client)).rejects.toThrow(/profile "login"[^]*assume the role .*deploy[^]*AccessDenied/);
  expect(count("ListInstances")).toBe(1);
});

test("a web identity token is read anew for each renewal", async () => {
  const roleArn = desk.aws.sts.addRole("pipeline", { tokens: ["first", "second"] });
  desk.env({
    AWS_ROLE_ARN: roleArn,
    AWS_ROLE_SESSION_NAME: "job",
    AWS_WEB_IDENTITY_TOKEN_FILE: desk.write("token", "first"),
  });
  const client = await desk.connect();
  desk.write("token", "second");
  await desk.clock.sleep(2 * HOUR);
  await desk.callerOf(client);
  expect(desk.aws.callsTo("AssumeRoleWithWebIdentity").map(({ input }) => input)).toMatchObject([
    { WebIdentityToken: "first" },
    { WebIdentityToken: "second", RoleSessionName: "job" },
  ]);
});

test("providers that share a login refresh it once, and leave the cache whole and private", async () => {
  const old = desk.logIn(-1);
  await Promise.all([desk.connect(settings), desk.connect({ profile: "login" })]);
  expect(count("CreateToken")).toBe(1);
  const path = join(desk.home, tokenFile("work"));
  const cached = JSON.parse(readFileSync(path, "utf8"));
  expect(cached).toMatchObject({ startUrl: START_URL, clientId: old.clientId });
  expect(desk.aws.logins.accepts(cached.accessToken)).toBe(true);
  expect(desk.aws.logins.redeem(cached.refreshToken)).toBeDefined();
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("a token that cannot be refreshed serves while it lasts", async () => {
  desk.aws.logins.redeem(desk.logIn(120).refreshToken);
  expect(await desk.whoAmI(settings)).toBe("deploy");
  expect(count("CreateToken")).toBe(1);
});

test("a refresh that another process won is no failure", async () => {
  desk.logIn(-1);
  const kind = { type: "InvalidGrantException", message: "" };
  desk.aws.faults.add({ operation: "CreateToken", kind, match: () => Boolean(desk.logIn()) });
  expect(await desk.whoAmI(settings)).toBe("deploy");
});
