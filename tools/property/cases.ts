import fc from "fast-check";
import { LABELS, type Blueprint, type SetBlueprint, type Style } from "./blueprint";
import {
  BROKEN,
  TO_ACCESS,
  TO_API,
  TO_SERVICE,
  TO_TASK,
  UPSETS,
  type BY_HAND,
  type Conditions,
  type Place,
} from "./scene";

export interface Trouble {
  kind: "drop" | "500" | "hang" | "throttle" | "stale" | "empty" | "denied";
  /** Matches the start of the names of the operations that it hits. */
  on: string;
  when: "before" | "after";
  skip: number;
  times: number;
}

/** The program is edited, something happens in AWS, and someone runs `pulumi up`. */
export interface Turn extends Style {
  edits: { [K in keyof Blueprint]?: Partial<Blueprint[K]> }[];
  byHand: (keyof typeof BY_HAND)[];
  troubles: Trouble[];
  brokenAccount?: number;
  /** Kills the run at its Nth write, or as many calls later. */
  kill?: { atWrite: number; callsLater: number };
  /** Picks the one resource for `--target`, by its place or its name. */
  target?: number | string;
  refresh: boolean;
  continueOnError: boolean;
  adoptExisting: boolean;
  parallel: number;
}

export interface Case extends Conditions {
  start: Blueprint;
  /** The first program is deployed without trouble before the first turn. */
  isDeployed: boolean;
  turns: Turn[];
  /** How the last run comes to succeed: what was missing is supplied, or the program stops asking for it, or for anything. */
  cure: "supply" | "edit" | "destroy";
  /** What misleads one more run after that. */
  upset?: keyof typeof UPSETS;
}

export const CALM: Turn = {
  ...{ edits: [], byHand: [], troubles: [], parallel: 8, isReversed: false },
  ...{ refresh: false, continueOnError: false, adoptExisting: false, withAliases: false },
};

const NO_SET: SetBlueprint = {
  ...{
    isDeclared: false,
    suffix: "",
    label: "",
    childLabel: "",
    hours: 1,
    deletedWithSet: false,
    isProvisioned: false,
    excludesByTag: false,
  },
  ...{ managed: [], references: [], Developers: [], alice: [] },
  ...{ listsAs: "arguments", documentsAs: "arguments", accessAs: "bulk" },
};

/** What a failing case shrinks towards. */
export const PLAINEST: Case = {
  ...{ isHarsh: false, latencyMs: 0, isDeployed: true, turns: [], cure: "supply" },
  start: {
    Team: NO_SET,
    Audit: NO_SET,
    Shared: { isDeclared: false, label: "" },
    web: {
      isDeclared: false,
      label: "",
      revision: 1,
      count: 1,
      ignoresCount: false,
      launchType: "FARGATE",
      rollsBack: false,
      hasSecretTag: false,
    },
    api: { isDeclared: false, label: "", revision: 1, rollsBack: false },
    migrate: { isDeclared: false, label: "", revision: 1, command: "schema-a", hasSecretCommand: false, trigger: 1 },
  },
};

type Arbitraries<T> = { [K in keyof T]-?: fc.Arbitrary<T[K]> };

const oneOf = fc.constantFrom;
const oneIn = (n: number) => fc.nat(n - 1).map((drawn) => drawn === n - 1);
const rarely = <T>(n: number, value: fc.Arbitrary<T>) =>
  fc.tuple(oneIn(n), value).map(([isChosen, chosen]) => (isChosen ? chosen : undefined));
const seldomMany = <T>(n: number, value: fc.Arbitrary<T>) =>
  fc.tuple(rarely(n, value), rarely(3 * n, value)).map((all) => all.filter((each) => each !== undefined));

const label = oneOf(...LABELS);
const tag = oneOf(undefined, "stage-blue", "stage-green");
const revision = oneOf(1, 2, BROKEN.revision);
const places = fc.subarray<Place>([0, 1, 2, "Prod", "Dev"], { maxLength: 2 });

const set: Arbitraries<SetBlueprint> = {
  isDeclared: fc.boolean(),
  suffix: oneOf("", "2"),
  label,
  childLabel: label,
  hours: oneOf(1, 2, 3),
  tag,
  managed: fc.subarray(["AdministratorAccess", "ReadOnlyAccess", "Billing"], { maxLength: 2 }),
  references: oneOf([], [], ["audit"], ["guard"], ["audit", "guard"], [BROKEN.policy], ["audit", BROKEN.policy]),
  listsAs: oneOf("arguments", "attachments", "arguments", "attachments", "numbered", "exclusive", "both"),
  inline: oneOf(undefined, "s3:*", "ec2:*"),
  boundary: oneOf(undefined, "PowerUserAccess", "ViewOnlyAccess"),
  documentsAs: oneOf("arguments", "attachments"),
  deletedWithSet: oneIn(5),
  Developers: places,
  alice: places,
  accessAs: oneOf("bulk", "singles", "bulk", "singles", "both", "grants", "exclusive"),
  maxRemovals: rarely(4, oneOf(0, 1)),
  excludesByTag: oneIn(4),
  isProvisioned: oneIn(6),
  secret: rarely(4, oneOf("name", "tag", "inline", "principals")),
  late: rarely(4, fc.record({ values: oneOf("references", "principals", "boundary"), seconds: oneOf(5, 120) })),
};

const waitUntil = oneOf<"healthy" | undefined>(undefined, "healthy");

const service: Arbitraries<Blueprint["web"]> = {
  isDeclared: fc.boolean(),
  label,
  revision,
  count: oneOf(1, 2, 3, undefined),
  ignoresCount: oneIn(3),
  launchType: oneOf("FARGATE", "EC2"),
  rollsBack: fc.boolean(),
  waitUntil,
  tag,
  hasSecretTag: oneIn(4),
};

/** The values that each field of each part can take. */
const PARTS: { [K in keyof Blueprint]: Arbitraries<Blueprint[K]> } = {
  Team: set,
  Audit: set,
  Shared: { isDeclared: fc.boolean(), label },
  web: service,
  api: { isDeclared: fc.boolean(), label, revision, rollsBack: fc.boolean(), waitUntil },
  migrate: {
    ...{ isDeclared: fc.boolean(), label, revision },
    ...{ command: oneOf("schema-a", "schema-b"), hasSecretCommand: oneIn(3), trigger: oneOf(1, 2) },
  },
};

/** What others may do in AWS to each part. */
const HAND_EDITS = {
  Team: TO_ACCESS,
  Audit: TO_ACCESS,
  Shared: TO_ACCESS,
  web: TO_SERVICE,
  api: TO_API,
  migrate: TO_TASK,
};

/** For each part of the program: in how many of six cases it is there at the start. It is edited about as often. */
type Weights = Partial<Record<keyof Blueprint, number>>;

const partsIn = (weights: Weights) => Object.keys(weights) as (keyof Blueprint)[];

/** A first program, which asks for nothing broken. */
function start(weights: Weights): fc.Arbitrary<Blueprint> {
  const first = (key: keyof Blueprint) => ({
    label: oneOf(""),
    isDeclared: fc.nat(5).map((n) => n < (weights[key] ?? 0)),
  });
  const aSet = {
    ...set,
    childLabel: oneOf(""),
    suffix: oneOf(""),
    references: oneOf<string[]>([], [], ["audit"], ["audit", "guard"]),
  };
  return fc.record({
    Team: fc.record({ ...aSet, ...first("Team") }),
    Audit: fc.record({ ...aSet, ...first("Audit") }),
    Shared: fc.record(first("Shared")),
    web: fc.record({ ...service, ...first("web"), revision: oneOf(1, 2) }),
    api: fc.record({ ...PARTS.api, ...first("api"), revision: oneOf(1, 2) }),
    migrate: fc.record({ ...PARTS.migrate, ...first("migrate"), revision: oneOf(1, 2) }),
  });
}

/** A new value for one field of one part. */
function edit(weights: Weights) {
  const edits = partsIn(weights).flatMap((key) =>
    Object.entries(PARTS[key]).map(([name, value]) => ({
      weight: weights[key]!,
      arbitrary: fc.record({ [key]: fc.record({ [name]: value }) }),
    })),
  );
  return fc.oneof(...edits) as fc.Arbitrary<Turn["edits"][number]>;
}

const trouble = fc.record<Trouble>({
  kind: oneOf("denied", "empty", "drop", "500", "hang", "throttle", "stale", "denied", "empty"),
  on: oneOf(
    "",
    "",
    "Create|Run",
    "Attach|Put",
    "Update|Tag|Untag",
    "Delete|Detach",
    "Provision",
    "List",
    "Describe|Get",
  ),
  when: oneOf("before", "after"),
  skip: oneOf(0, 0, 0, 1, 2, 5, 9, 17),
  times: oneOf(1, 1, 2, 3),
});

const turn = (weights: Weights) =>
  fc.record<Turn>({
    edits: fc.array(edit(weights), { maxLength: 4, size: "max" }),
    byHand: seldomMany(
      3,
      oneOf(...(partsIn(weights).flatMap((key) => Object.keys(HAND_EDITS[key])) as Turn["byHand"])),
    ),
    troubles: seldomMany(2, trouble),
    brokenAccount: rarely(8, oneOf(0, 2)),
    kill: rarely(5, fc.record({ atWrite: oneOf(1, 1, 2, 3, 5), callsLater: oneOf(0, 0, 1, 3) })),
    target: rarely(12, fc.nat(9)),
    refresh: oneIn(3),
    continueOnError: oneIn(3),
    adoptExisting: oneIn(3),
    withAliases: oneIn(3),
    parallel: oneOf(8, 1, 2, 64),
    isReversed: fc.boolean(),
  });

const casesOf = (weights: Weights) =>
  fc.record<Case>({
    isHarsh: fc.boolean(),
    latencyMs: oneOf(0, 0, 30),
    start: start(weights),
    isDeployed: fc.nat(5).map((drawn) => drawn < 5),
    turns: fc.array(turn(weights), { minLength: 1, maxLength: 3, size: "max" }),
    cure: oneOf("supply", "edit", "supply", "edit", "destroy"),
    upset: weights.Team ? rarely(3, oneOf(...(Object.keys(UPSETS) as Case["upset"][]))) : oneOf(undefined),
  });

/** Most cases keep to one subject, so that their edits and faults meet. */
export const cases = fc.oneof(
  { weight: 14, arbitrary: casesOf({ Team: 6 }) },
  { weight: 1, arbitrary: casesOf({ Shared: 5 }) },
  { weight: 5, arbitrary: casesOf({ web: 5 }) },
  { weight: 2, arbitrary: casesOf({ api: 5 }) },
  { weight: 2, arbitrary: casesOf({ migrate: 4 }) },
  { weight: 2, arbitrary: casesOf({ Team: 5, Audit: 4, Shared: 1, web: 4, api: 1, migrate: 1 }) },
);
