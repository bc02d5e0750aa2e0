import { MINUTE } from "../../src/reconcile/time/duration";
import { desks, type Desk } from "./desk";

const startDesk = desks();

const WAYS: Record<string, (desk: Desk) => object> = {
  "an assumed role": ({ aws, user }) => ({
    ...user("alice").settings,
    assumeRoles: [{ roleArn: aws.sts.addRole("deploy", { trusts: /alice/ }) }],
  }),
  "a web identity": ({ aws }) => ({
    assumeRoleWithWebIdentity: {
      roleArn: aws.sts.addRole("deploy", { tokens: ["token"] }),
      webIdentityToken: "token",
      durationSeconds: 900,
    },
  }),
};

describe.each([20, -20])("with AWS's clock %d minutes ahead", (minutes) => {
  test.each(Object.keys(WAYS))("%s signs in, and is renewed neither late nor at every call", async (way) => {
    const desk = await startDesk();
    desk.skewClock(minutes * MINUTE);
    const client = await desk.connect(WAYS[way]!(desk));
    for (let i = 0; i < 9; i++) {
      await desk.clock.sleep(3 * MINUTE);
      expect(await desk.callerOf(client)).toBe("deploy");
    }
    expect(desk.aws.calls.filter(({ error }) => error)).toEqual([]);
    expect(desk.aws.callsTo("AssumeRole", "AssumeRoleWithWebIdentity")).toHaveLength(3);
    expect(desk.proxy.mistimed).toBe(way === "an assumed role" ? 1 : 0);
  });

  test("a service is reached although signing in called nothing", async () => {
    const desk = await startDesk();
    desk.skewClock(minutes * MINUTE);
    const settings = {
      ...desk.user("alice").settings,
      skipCredentialsValidation: true,
      skipRequestingAccountId: true,
    } as const;
    expect(await desk.whoAmI(settings)).toBe("user/alice");
    expect(desk.proxy.mistimed).toBe(1);
  });
});

test("a credential_process's keys are not taken for expired by a clock that is ahead", async () => {
  const desk = await startDesk();
  desk.skewClock(-20 * MINUTE);
  const Expiration = new Date(desk.aws.clock.now() + 15 * MINUTE);
  const file = desk.write("printed.json", JSON.stringify({ ...desk.user("alice").json, Expiration }));
  desk.config(`[default]\ncredential_process = cat ${file}`);
  expect(await desk.whoAmI()).toBe("user/alice");
});

test("a signature that stays out of date is blamed on the clock, not on the keys", async () => {
  const desk = await startDesk();
  const kind = { type: "SignatureDoesNotMatch", message: "Signature expired: a is now earlier than b", status: 403 };
  desk.aws.faults.add({ kind, times: Infinity });
  expect(await desk.refusal(desk.user("alice").settings)).toContain("Set this machine's clock");
});
