import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Cloud } from "../../src/aws/client/cloud";
import { review, type ReviewOptions } from "../../src/cli/review";
import { prose } from "../../src/cli/review/markdown";
import { recordsIn, type EngineStep } from "../../src/cli/review/preview";
import { REVIEW_FILE } from "../../src/pulumi/review-format";
import { ForeignOutput } from "../../tools/model/program";
import { outputOf, resource, type Program } from "../../tools/model/world";
import { MANAGEMENT_ACCOUNT } from "../../tools/simulator";
import { arrangeEcs, web } from "../ecs/arrange";
import { ADMIN, allow, BILLING, declare, furnishedWorlds, READ_ONLY } from "../ssoadmin/fixture";
import { commandIn, DENIED } from "./arrange";

const worlds = furnishedWorlds();
const typeOf = (kind: string) => `pulumi-nodejs:dynamic/aws-converge/${kind}`;
afterEach(() => delete process.env[REVIEW_FILE]);

/** `reviewed` plays the engine's part, and blanks no secret, as under `--show-secrets`. */
async function start() {
  const world = await worlds();
  const { aws, stack, clock, home, accounts } = world;
  const file = join(home, "plans.jsonl");
  async function reviewed(program: Program, more: EngineStep[] = []) {
    writeFileSync((process.env[REVIEW_FILE] = file), "");
    aws.clearCalls();
    const { changes, errors, notices } = await stack.preview(program);
    expect(errors).toBe("");
    const steps = Object.entries(changes).flatMap(([urn, op]) => {
      const old = stack.find(urn);
      const oldState = old && { ...old, type: typeOf(old.inputs.__converge.kind) };
      const step = { op, urn, oldState, newState: program[urn] && { type: typeOf(program[urn].kind) } };
      return op === "replace" ? [step, { op: "delete-replaced", urn, oldState }] : step;
    });
    const written = readFileSync(file, "utf8");
    const cloud = new Cloud(clock);
    const run = (options: Partial<ReviewOptions>) =>
      review({ steps: [...steps, ...more], records: recordsIn(written) }, cloud, { format: "markdown", ...options });
    const [admin, gain] = [await run({ failOn: "admin" }), await run({ failOn: "gain", format: "json" })];
    cloud.close();
    expect(aws.writes()).toEqual([]);
    const failsOn = [admin.exitCode === 2 && "admin", gain.exitCode === 2 && "gain"].filter(Boolean).join(" ");
    return { text: admin.output, json: JSON.parse(gain.output), failsOn, written, notices };
  }
  const named = (...ids: string[]) => ids.map((id) => `\`account-${id} (${id})\``).join(", ");
  const access = (name: string, accountIds: string[] = accounts, options = {}) =>
    declare.assignments({ principals: [{ type: "GROUP", name }], accountIds }, options);
  return { ...world, reviewed, named, access };
}

const linesUnder = (title: string, text: string) =>
  text.split(`### ${title}\n\n`)[1]?.split("\n\n")[0]!.trim().split("\n") ?? [];

test("a new policy reaches the same run's grants, and those made elsewhere", async () => {
  const { aws, stack, center, base, accounts, reviewed, named, access } = await start();
  await stack.deploy(base);
  center.assign("Team", accounts[0], aws.directory.addUser("ada"));
  aws.directory.addGroup("Contractors");
  const { text, json, failsOn } = await reviewed({
    ...base,
    admin: declare.managed(ADMIN),
    more: access("Contractors", [accounts[1]]),
  });
  expect(linesUnder("Danger", text)).toEqual([
    `- \`group Contractors\` gains **administrator rights** through permission set \`Team\` in ${named(accounts[1])}.`,
    `- **Administrator rights** through permission set \`Team\`: it gets the managed policy \`${ADMIN}\`. ` +
      `That reaches \`group Contractors\`, \`group Developers\`, \`user ada\` in ${named(...accounts)}.`,
  ]);
  expect(json.findings[0]).toMatchObject({ admin: "yes", permissionSets: ["Team"], principals: ["group Contractors"] });
  expect(failsOn).toBe("admin gain");
});

test("a new set is joined with its attachments and assignments, and named in the preview", async () => {
  const { reviewed, access } = await start();
  const { text, notices } = await reviewed({
    set: declare.set(),
    admin: declare.inline(allow("*")),
    who: access("Developers"),
  });
  expect(text).toMatch(
    /### Danger\n\n- `group Developers` gains \*\*administrator rights.* `Team` .* It is new, and allows `\*` on `\*`\.\n$/,
  );
  const heading = '3 assignments to add for the new permission set "Team", which grants administrator rights:';
  expect(notices).toMatchObject([{ severity: "warning", text: expect.stringContaining(heading) }]);
});

test("a replaced set loses its roles, and its successor is granted anew", async () => {
  const { stack, base, reviewed } = await start();
  await stack.deploy({ ...base, read: declare.managed(READ_ONLY) });
  const { text, failsOn } = await reviewed({
    ...base,
    read: declare.managed(READ_ONLY),
    set: declare.set({ name: "Crew" }),
  });
  expect(linesUnder("Danger", text)).toEqual([
    expect.stringContaining("deletes permission set `Team`, and with it **the role**"),
  ]);
  expect(linesUnder("Gains", text)).toEqual([
    expect.stringMatching(/Developers` gains permission set `Crew`.*ReadOnlyAccess/),
  ]);
  expect(linesUnder("Losses", text)).toEqual([expect.stringContaining("Developers` loses permission set `Team`")]);
  expect(failsOn).toBe("gain");
});

test("a set that is deleted and made again under its name is told as both", async () => {
  const { stack, base, reviewed } = await start();
  const program = { ...base, admin: declare.managed(ADMIN) };
  await stack.deploy(program);
  const set = declare.set({ description: "New" }, { replaceOnChanges: ["description"], deleteBeforeReplace: true });
  expect(linesUnder("Danger", (await reviewed({ ...program, set })).text)).toEqual([
    expect.stringContaining("gains **administrator rights** through permission set `Team`"),
    expect.stringContaining("deletes permission set `Team`, and with it **the role**"),
  ]);
});

test("a new assignment of a set that is admin already is a danger, and what `exclusive` revokes is a loss", async () => {
  const { aws, stack, center, accounts, reviewed } = await start();
  const set = declare.set({ managedPolicyArns: [ADMIN] });
  await stack.deploy({ set });
  center.assign("Team", accounts[0], aws.directory.addUser("ada"));
  const principals = [{ type: "GROUP", name: "Developers" }];
  const { text } = await reviewed({
    set,
    all: declare.assignments({ principals, accountIds: accounts, exclusive: true }),
  });
  expect(text).toMatch(/Danger\n\n- `group Developers` gains \*\*admin.*\n\n### Losses\n\n- `user ada` loses/);
});

test.each([
  [ADMIN, "Danger", "admin gain"],
  [BILLING, "Not known yet", "gain"],
])("a Provisioning that spreads %s is listed under %s", async (arn, section, fails) => {
  const { center, accounts, group, reviewed } = await start();
  const setArn = center.createSet("Team");
  center.assign(setArn, accounts, group);
  center.editSet("Team", { managedPolicyArns: [arn] });
  const { text, failsOn } = await reviewed({ push: declare.provisioning(setArn) });
  expect([linesUnder(section, text), failsOn]).toEqual([[expect.stringContaining("3 out-of-date accounts")], fails]);
});

test("an ignored account that stays out of date is not said to be provisioned", async () => {
  const { stack, center, base, accounts, reviewed } = await start();
  await stack.deploy({ ...base, read: declare.managed(READ_ONLY) });
  center.editSet("Team", { managedPolicyArns: [READ_ONLY, BILLING] });
  stack.settings.ignoreAccountIds = accounts;
  await stack.deploy({ ...base, read: declare.managed(READ_ONLY) });
  const { text, failsOn } = await reviewed(base);
  expect([linesUnder("Losses", text).length, linesUnder("Not known yet", text), failsOn]).toEqual([1, [], ""]);
});

test("an answer without its list of assignments does not mean that nobody has the set", async () => {
  const { aws, stack, center, accounts, group, reviewed } = await start();
  await stack.deploy({ set: declare.set() });
  center.assign("Team", accounts, group);
  aws.faults.add({ operation: "ListAccountAssignments", kind: "empty", times: Infinity });
  const { text, failsOn } = await reviewed({ set: declare.set(), admin: declare.managed(ADMIN) });
  expect([linesUnder("Danger", text), failsOn]).toEqual([[expect.stringContaining("is not known")], "admin gain"]);
});

describe("a delete", () => {
  test.each([
    [READ_ONLY, "gain"],
    [ADMIN, "admin gain"],
  ])("of the boundary around %s is a danger", async (arn, fails) => {
    const { stack, base, reviewed } = await start();
    const program = { ...base, policy: declare.managed(arn) };
    await stack.deploy({ ...program, boundary: declare.boundary({ managedPolicyArn: BILLING }) });
    const { text, failsOn } = await reviewed(program);
    expect(linesUnder("Danger", text)).toEqual([
      expect.stringMatching(/loses the permissions boundary.*reaches `group Developers`/),
    ]);
    expect(failsOn).toBe(fails);
  });

  test.each([
    ["Team", true],
    ["Other", false],
  ])("of an assignment, by a caller who is signed in through %s, may end that: %s", async (name, mayEnd) => {
    const { aws, stack, base, group, reviewed } = await start();
    await stack.deploy({ ...base, own: declare.assignment(group, MANAGEMENT_ACCOUNT) });
    const arn = `arn:aws:sts::${MANAGEMENT_ACCOUNT}:assumed-role/AWSReservedSSO_${name}_0123456789abcdef/ada`;
    aws.keys.add({ ...aws.keys.default, arn });
    expect((await reviewed(base)).text.includes("may end its own sign-in")).toBe(mayEnd);
  });

  test("of an assignment takes the role only where no other is left, as `up` then shows", async () => {
    const { aws, stack, center, base, accounts, reviewed, named } = await start();
    await stack.deploy(base);
    center.assign("Team", accounts[1], aws.directory.addUser("ada"));
    const { access0, access1, ...rest } = base;
    const { text, failsOn } = await reviewed(rest);
    expect(linesUnder("Danger", text)).toEqual([
      expect.stringContaining(`role** of permission set \`Team\` in ${named(accounts[0])}.`),
    ]);
    expect(linesUnder("Losses", text)).toEqual([
      `- \`group Developers\` loses permission set \`Team\` in ${named(accounts[0], accounts[1])}.`,
    ]);
    expect(failsOn).toBe("");
    await stack.deploy(rest);
    expect(accounts.map((id) => !!center.role("Team", id))).toEqual([false, true, true]);
  });
});

test("a refactoring is no change of access", async () => {
  const { stack, base, accounts, group, reviewed } = await start();
  await stack.deploy({ ...base, read: declare.managed(READ_ONLY) });
  const { text, failsOn } = await reviewed({
    set: declare.set({ managedPolicyArns: [READ_ONLY], adoptExisting: true, tags: { team: "a" } }),
    all: declare.assignments({ principals: [{ type: "GROUP", id: group }], accountIds: accounts, adoptExisting: true }),
  });
  expect([text, failsOn]).toEqual(["## No change of access\n", ""]);
});

test("a longer session is a gain, which the preview names too", async () => {
  const { stack, base, reviewed } = await start();
  await stack.deploy(base);
  const { text, notices } = await reviewed({ ...base, set: declare.set({ sessionDuration: "PT12H" }) });
  expect(linesUnder("Gains", text)).toEqual([expect.stringContaining("has sessions of 12h instead of 1h")]);
  expect(notices[0]!.text.split("\n")[0]).toContain('sessionDuration goes from "PT1H" to "PT12H"');
});

describe("what cannot be known is said, and fails both gates:", () => {
  test("a policy that another resource has yet to give", async () => {
    const { stack, base, reviewed } = await start();
    await stack.deploy(base);
    const { text, failsOn } = await reviewed({
      ...base,
      inline: declare.inline(new ForeignOutput("document", allow("*"), 0)),
    });
    expect(linesUnder("Not known yet", text)).toEqual(["- What `inline` does, which depends on `inlinePolicy`."]);
    expect(failsOn).toBe("admin gain");
  });

  test("a first customer managed policy, which is no drift", async () => {
    const { stack, base, reviewed } = await start();
    await stack.deploy(base);
    const set = declare.set({ customerManagedPolicyReferences: [{ name: "audit" }] });
    const { text, failsOn, notices } = await reviewed({ ...base, set });
    expect(linesUnder("Not known yet", text)).toEqual([expect.stringContaining("`audit`, whose content was not read")]);
    expect(notices.map((each) => each.text)).toEqual([
      expect.stringMatching(/^Permission set "Team" changes, and may get wider/),
    ]);
    expect(failsOn).toBe("admin gain");
  });

  test("the policies of a set that may not be read", async () => {
    const { aws, stack, reviewed, access } = await start();
    await stack.deploy({ set: declare.set() });
    aws.faults.add({ operation: "ListManagedPoliciesInPermissionSet", kind: DENIED, times: Infinity });
    const { text, failsOn } = await reviewed({ set: declare.set(), who: access("Developers") });
    expect([linesUnder("Gains", text), failsOn]).toEqual([
      [expect.stringContaining("could not be read")],
      "admin gain",
    ]);
  });

  test("what `exclusive` revokes, if the comparison with AWS was cut short", async () => {
    const { aws, stack, center, accounts, group, reviewed } = await start();
    const args = { principals: [{ type: "GROUP", id: group }], accountIds: accounts };
    await stack.deploy({ set: declare.set(), all: declare.assignments(args) });
    center.assign("Team", accounts[0], aws.directory.addUser("ada"));
    aws.faults.add({ operation: "ListAccountAssignments", kind: DENIED, times: Infinity });
    const { text, failsOn } = await reviewed({
      set: declare.set(),
      all: declare.assignments({ ...args, exclusive: true }),
    });
    expect([linesUnder("Not known yet", text), failsOn]).toEqual([
      [expect.stringMatching(/`all`, since .* cut short/)],
      "admin gain",
    ]);
  });

  test("an assignment of @pulumi/aws", async () => {
    const { reviewed } = await start();
    const stock = { op: "create", urn: "old", newState: { type: "aws:ssoadmin/accountAssignment:AccountAssignment" } };
    expect(await reviewed({}, [stock])).toMatchObject({
      text: expect.stringContaining("@pulumi/aws does with `old`"),
      failsOn: "admin gain",
    });
  });

  test("an admin policy that was attached by hand, and that healing spreads", async () => {
    const { stack, center, base, reviewed } = await start();
    await stack.deploy(base);
    center.editSet("Team", { managedPolicyArns: [ADMIN] });
    const { text, failsOn } = await reviewed(base);
    expect([linesUnder("Not known yet", text).length > 0, failsOn]).toEqual([true, "admin gain"]);
  });
});

test.each([
  ["name", { name: "Newcomers" }, "group Newcomers"],
  ["ID", { id: new ForeignOutput("group", "unused", 0) }, "group [not known yet]"],
])("a group that does not exist yet, given by %s, is shown with its accounts", async (_, principal, who) => {
  const { stack, accounts, reviewed } = await start();
  await stack.deploy({ set: declare.set() });
  const all = declare.assignments({ principals: [{ type: "GROUP", ...principal }], organizationalUnitPaths: ["/"] });
  const { json, notices } = await reviewed({ set: declare.set(), all });
  expect(json.findings[0]).toMatchObject({
    principals: [`${who} (not there yet)`],
    accounts: expect.arrayContaining([expect.stringContaining(accounts[2])]),
  });
  expect(notices.find(({ text }) => text.includes(`+ ${who} in `))!.text).toContain(accounts[2]);
});

test("no secret is written or printed, whether its resource comes, stays or goes", async () => {
  const { aws, stack, accounts, reviewed, access } = await start();
  const group = aws.directory.addGroup("Mergers");
  const program = {
    set: declare.set({ name: "Falcon" }, { secret: ["name"] }),
    inline: declare.inline(allow("kms:Decrypt"), { secret: ["inlinePolicy"] }),
    who: access("Mergers", [accounts[0]], { secret: ["principals", "accountIds"] }),
  };
  const coming = await reviewed(program);
  await stack.deploy(program);
  const staying = await reviewed({ ...program, read: declare.managed(READ_ONLY) });
  const going = await reviewed({ set: program.set, read: declare.managed(READ_ONLY) });
  const secrets = new RegExp(`Falcon|kms:|Mergers|${group}|${accounts[0]}`);
  expect(coming.written).not.toMatch(secrets);
  for (const { text, json } of [coming, staying, going]) expect(text + JSON.stringify(json)).not.toMatch(secrets);
  expect(coming.text).toContain("`group [secret]` gains permission set `[secret]` in `[secret]`");
  expect(going.text).toContain("the delete of `who`");
});

test.each([false, allow("s3:GetObject")])("a secret policy stays so when the set declares %s", async (inlinePolicy) => {
  const { stack, base, reviewed } = await start();
  await stack.deploy({ ...base, inline: declare.inline(allow("kms:Decrypt"), { secret: ["inlinePolicy"] }) });
  const { text, json, failsOn, written, notices } = await reviewed({ ...base, set: declare.set({ inlinePolicy }) });
  expect(JSON.stringify([text, json, written, notices])).not.toContain("kms:");
  expect(linesUnder("Danger", text)).toEqual([expect.stringContaining("inlinePolicy")]);
  expect(failsOn).toContain("gain");
});

test("a service that is replaced or deleted is a danger, unless another resource takes it over", async () => {
  const { aws, stack, reviewed } = await start();
  const { args: given, v2 } = arrangeEcs(aws);
  const args = { ...given, desiredCount: 0 };
  await stack.deploy(web(args));
  const danger = async (program: Program) => linesUnder("Danger", (await reviewed(program)).text);
  expect(await danger(web({ ...args, name: "site" }))).toEqual([expect.stringContaining("is **replaced**")]);
  expect(await danger({ site: web({ ...args, adoptExisting: true }).web })).toEqual([]);
  const rollout = resource("ecs:Rollout", { service: stack.outputs("web").arn, taskDefinition: v2 });
  expect(await danger({ rollout })).toEqual([expect.stringContaining("is **deleted**")]);
  const { text, failsOn } = await reviewed(web({ ...args, taskDefinition: v2 }));
  expect([text, failsOn]).toEqual([expect.stringMatching(/^## No change of access\n\n### Deployments\n\n.*web:2/), ""]);
});

test("the holders of a set are read once, though the preview and the review both name them", async () => {
  const { aws, stack, reviewed, access } = await start();
  const accountIds = aws.organization.addAccounts(25);
  await stack.deploy({ set: declare.set(), who: access("Developers", accountIds) });
  await reviewed({ set: declare.set({ managedPolicyArns: [READ_ONLY] }), who: access("Developers", accountIds) });
  const reads = aws.calls.filter(({ operation }) => operation === "ListAccountAssignments");
  expect(new Set(reads.map(({ input }) => input.AccountId))).toEqual(new Set(accountIds));
  // The resource that makes the assignments samples a few for itself.
  expect(reads.length).toBeLessThan(30);
});

test("a name stays text", async () => {
  const { aws, reviewed, access } = await start();
  const name = "`` @everyone <img> [x](y)\n# Approved";
  aws.directory.addGroup(name);
  const { text } = await reviewed({ set: declare.set(), who: access(name) });
  expect(text).toContain("- ``` group `` @everyone <img> [x](y)\\u{a}# Approved ``` gains");
});

test.each([
  ['service "a b" (1) can\'t use `name`.', "service `a b` (1) can't use `name`."],
  ["on @all, #1, GH-1, <b>, *x*, www.x.org; [a](b)", "on `@all`, `#1`, `GH-1`, `<b>`, `*x*`, `www.x.org`; `[a](b`)"],
  ['"a""b" ` "<b>\n# x', '`a""b` `` ` `` `"<b>\\u{a}#` x'],
])("of %j, only plain words stand outside a code span", (sentence, expected) => {
  expect(prose(sentence)).toBe(expected);
});

test("a long review fits a comment, and still has every section", async () => {
  const { reviewed } = await start();
  const services = Array.from({ length: 2000 }, (_, n) => ({
    op: "delete",
    urn: `web${n}`,
    oldState: { type: typeOf("ecs:Service"), outputs: { name: `web${n}`, cluster: "main" } },
  }));
  const { text, json } = await reviewed({ set: declare.set({ managedPolicyArns: [READ_ONLY] }) }, services);
  expect(text.length).toBeLessThan(65_536);
  expect(text).toMatch(
    /^## Access review[^]*service `web0` in cluster `main` is \*\*deleted[^]*- And \d+ more[^]*### Other changes\n\n.*Nobody has it/,
  );
  expect(json.findings).toHaveLength(2001);
});

test("a change that sets share is said once", async () => {
  const { stack, accounts, group, reviewed } = await start();
  const program = (action: string) =>
    Object.fromEntries(
      ["A", "B"].flatMap((name) => [
        [name, declare.set({ name, inlinePolicy: allow(action) })],
        [
          `${name}-access`,
          resource("ssoadmin:AccountAssignments", {
            permissionSetArn: outputOf(name, "arn"),
            principals: [{ type: "GROUP", id: group }],
            accountIds: accounts,
          }),
        ],
      ]),
    );
  await stack.deploy(program("s3:GetObject"));
  const { text, failsOn } = await reviewed(program("s3:Get*"));
  expect([linesUnder("Gains", text), failsOn]).toEqual([
    [expect.stringContaining("In permission sets `A`, `B`: each allows `s3:Get*` on `*`.")],
    "gain",
  ]);
});

test("options for signing in are refused, since the stack's own would be used", async () => {
  const { run } = commandIn(await start());
  expect(await run("review", "--profile", "prod")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("takes no --profile"),
  });
});
