import { isolateEnvironment } from "../../tools/model/environment";
import type { ModelStack } from "../../tools/model/model-stack";
import type { Blueprint } from "../../tools/property/blueprint";
import { CALM, PLAINEST, type Case, type Turn } from "../../tools/property/cases";
import type { Property } from "../../tools/property/judge";
import { managedArn, type Scene } from "../../tools/property/scene";
import { attempt, caseOf } from "../../tools/property/search";

/* For more cases: `npm run property -- 1-10000`. To see what went wrong in one: `npm run property -- 42`. */
const SEEDS = Array.from({ length: 75 }, (_, index) => index + 1);

afterAll(isolateEnvironment().restore);

test("every property holds, through green, red and killed runs", async () => {
  const endings = new Set<string>();
  const violations = [];
  for (const seed of SEEDS) {
    const { play, violation } = await attempt(caseOf(seed), seed);
    if (violation) violations.push(`seed ${seed}: ${violation.message}`);
    for (const { result } of play.terminal.transcript)
      endings.add(result.killed ? "killed" : result.ok ? "green" : "red");
  }
  expect(violations).toEqual([]);
  expect([...endings].sort()).toEqual(["green", "killed", "red"]);
});

const START: Blueprint = {
  ...PLAINEST.start,
  Team: { ...PLAINEST.start.Team, isDeclared: true, managed: ["Billing"], boundary: "PowerUserAccess", alice: [0] },
  web: { ...PLAINEST.start.web, isDeclared: true, count: 2 },
};

type Command = ModelStack["up"];
/** Takes the place of a command in the turn, and makes the package behave as if it had a fault. */
type Fault = (honest: Command, scene: Scene) => Command;

const reporting =
  (claims: object): Fault =>
  (honest) =>
  async (...args) => ({ ...(await honest(...args)), ...claims });

const meddling =
  (meddle: (scene: Scene) => unknown): Fault =>
  (honest, scene) =>
  async (...args) => (await meddle(scene), honest(...args));

/** Runs another program than the one that the checks see. */
const rewriting =
  (name: string, args: object): Fault =>
  (honest) =>
  (program, options) =>
    honest({ ...program, [name]: { ...program[name]!, args: { ...program[name]!.args, ...args } } }, options);

const SILENCE = { notices: [], warnings: "" };
const longer: Partial<Turn> = { edits: [{ Team: { hours: 2 } }] };

const FAULTS: [Property, string, Partial<Turn>, "up" | "preview", Fault][] = [
  ["green is true", "a failure is swallowed", { ...longer, brokenAccount: 0 }, "up", reporting({ ok: true })],
  ["drift is named", "drift gets no warning", { byHand: ["detach a policy"] }, "up", reporting(SILENCE)],
  [
    "green is true",
    "a warning stands in for work that the program asked for",
    { edits: [{ Team: { managed: ["Billing", "ReadOnlyAccess"] } }] },
    "up",
    (honest, scene) =>
      reporting({ notices: [{ urn: "Team", text: "Changed outside Pulumi: ReadOnlyAccess" }] })(
        rewriting("Team", { managedPolicyArns: [managedArn("Billing")] })(honest, scene),
        scene,
      ),
  ],
  [
    "green is true",
    "a failed rollout is swallowed",
    { edits: [{ api: { isDeclared: true, revision: 3 } }] },
    "up",
    reporting({ ok: true }),
  ],
  [
    "green is true",
    "a failed task is swallowed",
    { edits: [{ migrate: { isDeclared: true, revision: 3 } }] },
    "up",
    reporting({ ok: true }),
  ],
  [
    "green is true",
    "a `Provisioning` leaves accounts stale",
    { edits: [{ Shared: { isDeclared: true } }] },
    "up",
    (honest, { aws }) =>
      (...args) =>
        honest(...args).finally(() => aws.identityCenter.editSet("Shared", { sessionDuration: "PT2H" })),
  ],
  [
    "nothing is taken unasked",
    "a renamed service adopts the old one",
    { edits: [{ web: { label: "-b" } }] },
    "up",
    rewriting("web-b", { adoptExisting: true }),
  ],
  [
    "what others made is left alone",
    "a stranger's assignment is revoked",
    { byHand: ["assign visitors"] },
    "up",
    rewriting("Team/alice", { exclusive: true }),
  ],
  [
    "removals keep to their limit",
    "`maxRemovals` is passed over",
    { edits: [{ Team: { alice: [1], maxRemovals: 0 } }] },
    "up",
    rewriting("Team/alice", { maxRemovals: undefined }),
  ],
  [
    "a task runs once",
    "a task is started twice",
    { edits: [{ migrate: { isDeclared: true } }] },
    "up",
    (honest) => async (program) => (await honest(program), honest(program, { replace: "migrate" })),
  ],
  [
    "secrets stay secret",
    "a secret tag is printed",
    { edits: [{ Team: { tag: "stage-blue", secret: "tag" } }] },
    "preview",
    reporting({ messages: [{ urn: "Team", text: "tags gains stage-blue" }] }),
  ],
  [
    "nothing declared is revoked",
    "everything is made anew",
    longer,
    "up",
    (honest) => async (program) => (await honest({}), honest(program)),
  ],
  [
    "losses are announced",
    "a revocation is not named",
    { edits: [{ Team: { alice: [1] } }] },
    "preview",
    reporting(SILENCE),
  ],
  [
    "access never widens",
    "a policy is attached unasked",
    { ...longer, brokenAccount: 0 },
    "up",
    meddling(({ aws }) =>
      aws.identityCenter.editSet("Team", { managedPolicyArns: ["Billing", "IAMFullAccess"].map(managedArn) }),
    ),
  ],
  [
    "access never widens",
    "a role loses its boundary for a while",
    longer,
    "up",
    meddling(({ aws }) => aws.identityCenter.editRole("Team", "100000000001", { permissionsBoundary: undefined })),
  ],
  [
    "roles survive",
    "the removal comes before the addition",
    { edits: [{ Team: { alice: [], Developers: [0] } }] },
    "up",
    (honest) => async (program) => (await honest({ Team: program.Team!, web: program.web! }), honest(program)),
  ],
  [
    "capacity is kept",
    "the service is scaled down on the way",
    { edits: [{ web: { revision: 2, count: undefined } }] },
    "up",
    meddling(({ aws }) => aws.ecs.updateByHand("web", { desiredCount: 1 })),
  ],
  [
    "nothing is forgotten",
    "a failed run loses state",
    { ...longer, brokenAccount: 0 },
    "up",
    (honest, { stack }) =>
      (...args) =>
        honest(...args).finally(() => (stack.resources = [])),
  ],
  [
    "drift is not made up",
    "a preview cries wolf",
    {},
    "preview",
    reporting({ notices: [{ urn: "Team", text: "Changed outside Pulumi" }] }),
  ],
  [
    "errors are worded",
    "a TypeError gets out",
    {},
    "up",
    reporting({ ok: false, errors: "TypeError: x is not iterable" }),
  ],
  [
    "previews only read",
    "a preview deploys",
    longer,
    "preview",
    (_, { stack }) =>
      (program) =>
        stack.up(program),
  ],
  ["runs end", "a run waits for ever", {}, "up", () => () => new Promise(() => undefined)],
  [
    "a cure converges",
    "a failure outlasts its cause",
    longer,
    "up",
    meddling(({ aws }) => (aws.identityCenter.kmsFailure = "KMS_DisabledException")),
  ],
];

test.each(FAULTS)('"%s" is found broken when %s', async (property, _, turn, command, fault) => {
  const given: Case = { ...PLAINEST, start: START, turns: [{ ...CALM, ...turn }] };
  expect((await attempt(given, 1)).violation).toBeUndefined();

  const { violation } = await attempt(given, 1, {
    sabotage({ scene, terminal: { transcript } }) {
      const honest = scene.stack[command].bind(scene.stack);
      const faulty = fault(honest, scene);
      // The first command deploys the start, and the next two are the turn's.
      scene.stack[command] = (...args) => ([1, 2].includes(transcript.length) ? faulty : honest)(...args);
    },
  });
  expect(violation?.property).toBe(property);
});

test("a run that lets the organization revoke most accounts is found", async () => {
  const start: Blueprint = { ...START, Team: { ...START.Team, Developers: ["Prod"], accessAs: "bulk" } };
  const given: Case = { ...PLAINEST, start, turns: [{ ...CALM, byHand: ["swap the OUs' accounts"] }] };
  const honest = await attempt(given, 1);
  expect(honest.violation).toBeUndefined();
  expect(honest.play.runs[1]!.result.errors).toContain("`maxRemovals: 2`");

  const { violation } = await attempt(given, 1, {
    sabotage({ scene }) {
      const { stack } = scene;
      for (const command of ["up", "preview"] as const)
        stack[command] = rewriting("Team/Developers", { maxRemovals: 2 })(stack[command].bind(stack), scene);
    },
  });
  expect(violation?.property).toBe("removals keep to their limit");
});
