import type { Kind } from "../../src/pulumi/format";
import { ForeignOutput, outputOf, type Declaration } from "../model/program";
import { PRINCIPALS, type Fact } from "./facts";
import { ACCOUNTS, allow, managedArn, type Place, type Scene } from "./scene";

export interface SetBlueprint {
  isDeclared: boolean;
  /** Follows the set's name in AWS, so a change replaces the set and all that belongs to it. */
  suffix: string;
  /** Follow the logical names of the set and of the resources on it, so a change renames them. */
  label: string;
  childLabel: string;
  hours: number;
  tag?: string;
  managed: string[];
  references: string[];
  /** `numbered` attachments are named by their index. `both` adds attachments to the set's own arguments. */
  listsAs: "arguments" | "attachments" | "numbered" | "exclusive" | "both";
  inline?: string;
  boundary?: string;
  documentsAs: "arguments" | "attachments";
  deletedWithSet: boolean;
  Developers: Place[];
  alice: Place[];
  /** `bulk` is one resource for each principal, `both` adds singles to that, and the last two are one for the set. */
  accessAs: "singles" | "bulk" | "both" | "grants" | "exclusive";
  /** Of each `AccountAssignments`. */
  maxRemovals?: number;
  excludesByTag: boolean;
  /** A `Provisioning` follows the set's policy resources. */
  isProvisioned: boolean;
  /** The values that are secret. A secret name is another name, so that no earlier run has printed it. */
  secret?: "name" | "tag" | "inline" | "principals";
  /** The values that are outputs of another provider's resources, and how long a new one of those takes. */
  late?: { values: "references" | "principals" | "boundary"; seconds: number };
}

export interface ServiceBlueprint {
  isDeclared: boolean;
  label: string;
  revision: number;
  count?: number;
  ignoresCount: boolean;
  launchType: string;
  rollsBack: boolean;
  /** With `healthy`, the service also has alarms, so that there is a bake to leave out. */
  waitUntil?: "healthy";
  tag?: string;
  hasSecretTag: boolean;
}

/** A `Rollout`. The service's own resource deploys the same revision first. */
export interface RolloutBlueprint {
  isDeclared: boolean;
  label: string;
  revision: number;
  /** The service has a circuit breaker and alarms. Only the first value counts. */
  rollsBack: boolean;
  waitUntil?: "healthy";
}

export interface TaskBlueprint {
  isDeclared: boolean;
  label: string;
  revision: number;
  command: string;
  hasSecretCommand: boolean;
  trigger: number;
}

/** A program, in terms that are easy to edit at random. */
export interface Blueprint {
  Team: SetBlueprint;
  Audit: SetBlueprint;
  /** A `Provisioning` of a set that something else manages. */
  Shared: { isDeclared: boolean; label: string };
  web: ServiceBlueprint;
  api: RolloutBlueprint;
  migrate: TaskBlueprint;
}

/** A declaration, and what it means. */
export interface Declared extends Declaration {
  /** The set or service that it is about. */
  owner: string;
  facts: Fact[];
  /** The topics, such as `Team managed`, of which it allows no other fact. */
  owns: string[];
  /** The values in its `secret` arguments that no message may hold. */
  secrets?: string[];
  /** What a `Task` runs, as in a `Launch`. */
  job?: string;
}

export type Declarations = Record<string, Declared>;

export const LABELS = ["", "-b", "-c"];

export interface Style {
  /** Each resource lists the logical names that it has under other labels. */
  withAliases: boolean;
  /** The resources on a set register in the opposite order. */
  isReversed: boolean;
}

/** A resource on a set has a logical name such as `Team/boundary`. */
export function declare(
  { Team, Audit, Shared, web, api, migrate }: Blueprint,
  scene: Scene,
  { withAliases, isReversed }: Style,
): Declarations {
  const inOrder = (parts: Part[]) => (isReversed ? [...parts.slice(0, 1), ...parts.slice(1).reverse()] : parts);
  const parts = [
    ...[setParts("Team", Team, scene), setParts("Audit", Audit, scene), sharedParts(Shared, scene)],
    ...[serviceParts(web, scene), rolloutParts(api, scene), taskParts(migrate, scene)],
  ].flatMap(inOrder);
  return Object.fromEntries(
    parts.map(({ name, label, ...declared }) => {
      const aliases = withAliases ? LABELS.map((other) => name + other) : undefined;
      return [name + label, { ...declared, aliases }];
    }),
  );
}

type Part = Declared & { name: string; label: string };

const hiding = (argument: string, ...secrets: (string | undefined)[]) =>
  secrets[0] ? { secret: [argument], secrets: secrets as string[] } : {};

function setParts(key: string, set: SetBlueprint, scene: Scene): Part[] {
  if (!set.isDeclared) return [];
  const owner = key + set.suffix + (set.secret === "name" ? "9" : "");
  const maybeLate = (values: string, value: string) =>
    set.late?.values === values ? new ForeignOutput(value, set.late.seconds * 1000) : value;
  const self = {
    name: key,
    label: set.label,
    owner,
    kind: "ssoadmin:PermissionSet" as Kind,
    args: { name: owner, sessionDuration: `PT${set.hours}H`, tags: set.tag && { stage: set.tag } },
    facts: [`${owner} exists`, `${owner} duration PT${set.hours}H`, ...(set.tag ? [`${owner} tag ${set.tag}`] : [])],
    owns: [`${owner} tag`],
    ...(set.secret === "name" && hiding("name", owner)),
    ...(set.secret === "tag" && hiding("tags", set.tag)),
  };
  const parts: Part[] = [self];

  function give(args: object, facts: Fact[], topic: string, more: Partial<Declared> = {}) {
    Object.assign(self, more);
    Object.assign(self.args, args);
    self.facts.push(...facts);
    self.owns.push(topic);
  }
  function add(name: string, type: string, args: object, facts: Fact[], more: Partial<Declared> = {}) {
    const kind = `ssoadmin:${type}` as Kind;
    const all = { permissionSetArn: outputOf(key + set.label, "arn"), ...args };
    parts.push({ name: `${key}/${name}`, label: set.childLabel, owner, kind, args: all, facts, owns: [], ...more });
  }
  const attached = { deletedWith: set.deletedWithSet ? key + set.label : undefined };

  for (const [kind, names, type, argument, toArgument] of [
    ["managed", set.managed, "ManagedPolicyAttachment", "managedPolicyArn", managedArn],
    [
      "reference",
      set.references,
      "CustomerManagedPolicyAttachment",
      "customerManagedPolicyReference",
      (name: string) => ({ name: maybeLate("references", name) }),
    ],
  ] as const) {
    const topic = `${owner} ${kind}`;
    const list = { [`${argument}s`]: names.map((name) => toArgument(name)) };
    const facts = names.map((name) => `${topic} ${name}`);
    if (set.listsAs === "arguments" || set.listsAs === "both") give(list, facts, topic);
    if (set.listsAs === "exclusive") add(`all-${kind}`, `${type}sExclusive`, list, facts, { owns: [topic] });
    else if (set.listsAs !== "arguments") {
      for (const [index, name] of names.entries()) {
        const logicalName = set.listsAs === "numbered" ? `${kind}${index}` : name;
        add(logicalName, type, { [argument]: toArgument(name) }, [facts[index]!], attached);
      }
    }
  }

  for (const [kind, value, type, toArgs] of [
    ["inline", set.inline, "PermissionSetInlinePolicy", (action: string) => ({ inlinePolicy: allow(action) })],
    [
      "boundary",
      set.boundary,
      "PermissionsBoundaryAttachment",
      (name: string) => ({ permissionsBoundary: { managedPolicyArn: maybeLate("boundary", managedArn(name)) } }),
    ],
  ] as const) {
    if (!value) continue;
    const facts = [`${owner} ${kind} ${value}`];
    const secrecy = set.secret === kind ? hiding("inlinePolicy", value) : {};
    if (set.documentsAs === "arguments") give(toArgs(value), facts, `${owner} ${kind}`, secrecy);
    else add(kind, type, toArgs(value), facts, { ...attached, ...secrecy });
  }
  if (set.isProvisioned) {
    add("provisioning", "Provisioning", {}, [], { dependsOn: parts.map(({ name, label }) => name + label) });
  }

  const { maxRemovals } = set;
  const hidingNames = (argument: string, ...names: string[]) =>
    set.secret === "principals" ? hiding(argument, ...names) : {};

  const grants = (["Developers", "alice"] as const).flatMap((principal) => {
    const places = set[principal];
    const accounts = [...new Set(places.flatMap((place) => scene.accountsIn(place)))].filter(
      (id) => !(set.excludesByTag && scene.isTaggedOut(id)),
    );
    const { type, id } = PRINCIPALS[principal];
    const args = {
      principals: [
        set.late?.values === "principals" ? { type, id: maybeLate("principals", id) } : { type, name: principal },
      ],
      accountIds: places.flatMap((place) => (typeof place === "number" ? ACCOUNTS[place] : [])),
      organizationalUnitIds: places.flatMap((place) => (typeof place === "string" ? scene.units[place] : [])),
      excludeAccountTags: set.excludesByTag ? { access: "none" } : undefined,
    };
    const facts = accounts.map((account) => `${owner} assigned ${principal} ${account}`);
    return places.length > 0 ? { principal, accounts, args, facts } : [];
  });
  if (set.accessAs === "grants" || set.accessAs === "exclusive") {
    const exclusive = set.accessAs === "exclusive";
    const args = { grants: grants.map((grant) => grant.args), exclusive, maxRemovals };
    const facts = grants.flatMap((grant) => grant.facts);
    const secrecy = hidingNames("grants", ...grants.map((grant) => grant.principal));
    add("access", "AccountAssignments", args, facts, { owns: exclusive ? [`${owner} assigned`] : [], ...secrecy });
    return parts;
  }
  for (const { principal, accounts, args, facts } of grants) {
    const principalType = PRINCIPALS[principal].type;
    const principalId = maybeLate("principals", PRINCIPALS[principal].id);
    if (set.accessAs !== "singles") {
      add(principal, "AccountAssignments", { ...args, maxRemovals }, facts, hidingNames("principals", principal));
    }
    for (const [index, targetId] of set.accessAs === "bulk" ? [] : accounts.entries()) {
      add(`${principal}@${targetId}`, "AccountAssignment", { principalType, principalId, targetId }, [facts[index]!]);
    }
  }
  return parts;
}

function serviceParts(web: ServiceBlueprint, scene: Scene): Part[] {
  if (!web.isDeclared) return [];
  const args = {
    name: "web",
    cluster: scene.cluster,
    taskDefinition: scene.revisionArn(web.revision),
    desiredCount: web.count,
    launchType: web.launchType,
    networkConfiguration: { subnets: ["subnet-a"] },
    deploymentCircuitBreaker: { enable: web.rollsBack, rollback: web.rollsBack },
    waitUntil: web.waitUntil,
    alarms: web.waitUntil && { alarmNames: ["errors"], enable: true, rollback: true },
    tags: web.tag && { stage: web.tag },
  };
  const facts = ["web exists", `web revision web:${web.revision}`, `web launchType ${web.launchType}`];
  if (web.count && !web.ignoresCount) facts.push(`web count ${web.count}`);
  if (web.tag) facts.push(`web tag ${web.tag}`);
  const ignoreChanges = web.ignoresCount ? ["desiredCount"] : undefined;
  const options = { ignoreChanges, ...(web.hasSecretTag && hiding("tags", web.tag)) };
  return [
    { name: "web", label: web.label, owner: "web", kind: "ecs:Service", args, facts, owns: ["web tag"], ...options },
  ];
}

function sharedParts({ isDeclared, label }: Blueprint["Shared"], scene: Scene): Part[] {
  if (!isDeclared) return [];
  const args = { permissionSetArn: scene.aws.identityCenter.findSet("Shared")?.arn };
  return [{ name: "Shared", label, owner: "Shared", kind: "ssoadmin:Provisioning", args, facts: [], owns: [] }];
}

function rolloutParts({ isDeclared, label, revision, waitUntil }: RolloutBlueprint, scene: Scene): Part[] {
  if (!isDeclared) return [];
  const args = {
    service: scene.aws.ecs.service("api")?.serviceArn,
    taskDefinition: scene.revisionArn(revision),
    waitUntil,
  };
  const facts = [`api revision web:${revision}`];
  return [{ name: "api", label, owner: "api", kind: "ecs:Rollout", args, facts, owns: [] }];
}

function taskParts(task: TaskBlueprint, scene: Scene): Part[] {
  if (!task.isDeclared) return [];
  const args = {
    cluster: scene.cluster,
    taskDefinition: scene.revisionArn(task.revision, "migrate"),
    overrides: { containerOverrides: [{ name: "app", command: [task.command] }] },
    triggers: { release: `release-${task.trigger}` },
  };
  const meaning = { owner: "migrate", facts: [], owns: [], job: `migrate:${task.revision} ${task.command}` };
  const secrecy = task.hasSecretCommand ? hiding("overrides", task.command) : {};
  return [{ name: "migrate", label: task.label, kind: "ecs:Task", args, ...meaning, ...secrecy }];
}
