import type { Simulator } from "../simulator";
import type { Permissions } from "../simulator/identity-center/permission-set";

/**
 * One thing that is true in AWS, as words: the set or service, a kind, and a value. For example `Team exists`,
 * `Team managed Billing`, `Team assigned alice 100000000001` or `web revision web:2`.
 */
export type Fact = string;

export function parse(fact: Fact) {
  const [owner, kind, ...value] = fact.split(" ") as [string, string, ...string[]];
  return { owner, kind, value, topic: `${owner} ${kind}` };
}

/** The part of the program that a set or service comes from: `Team` for `Team2`. */
export const keyOf = (owner: string) => owner.replace(/\d+$/, "");

/** That the fact's set or service exists. */
export const existenceOf = (fact: Fact) => `${parse(fact).owner} exists`;
export const isKind = (fact: Fact, ...kinds: string[]) => kinds.includes(parse(fact).kind);
/** A write of another value takes its place. */
export const isSetting = (fact: Fact) => !isKind(fact, "exists", "managed", "reference", "assigned");
/** It lets the set's principals do something. */
export const isPolicy = (fact: Fact) => isKind(fact, "managed", "reference", "inline");

/** `web` is the program's service. Something else manages `api`, and the program may have a `Rollout` beside it. */
export const SERVICES = ["web", "api"];

export const without = (facts: Iterable<Fact>, others: ReadonlySet<Fact>) => [...facts].filter((f) => !others.has(f));
export const valueOf = (facts: Iterable<Fact>, topic: string) =>
  [...facts].find((fact) => fact.startsWith(`${topic} `))?.slice(topic.length + 1);

export const PRINCIPALS = {
  Developers: { type: "GROUP", id: "11111111-1111-4111-8111-111111111111" },
  alice: { type: "USER", id: "22222222-2222-4222-8222-222222222222" },
  /** Only ever assigned by hand. */
  Visitors: { type: "GROUP", id: "33333333-3333-4333-8333-333333333333" },
};
export type Principal = keyof typeof PRINCIPALS;

/** A set's copy in one account, which is what people really get. */
export interface Role {
  set: string;
  account: string;
  /** Changes when the role is deleted and made again. */
  name: string;
  facts: Set<Fact>;
  isAssigned: boolean;
  isListedAsStale: boolean;
}

export interface Snapshot {
  facts: Set<Fact>;
  /** By set and account. */
  roles: Map<string, Role>;
}

const NAMES = new Map(Object.entries(PRINCIPALS).map(([name, { id }]) => [id, name]));
const lastPart = (arn: string) => arn.slice(arn.lastIndexOf("/") + 1);

/** Asks the simulator, never the package. */
export function look({ identityCenter: center, ecs }: Simulator): Snapshot {
  const facts: Fact[] = [];
  const roles = new Map<string, Role>();
  for (const set of center.sets()) {
    const assignments = center.assignments(set.arn);
    facts.push(`${set.name} exists`, ...permissionFacts(set.name, set), ...tagFacts(set.name, set.tags));
    for (const { principalId, accountId } of assignments) {
      facts.push(`${set.name} assigned ${NAMES.get(principalId)} ${accountId}`);
    }
    const stale = center.listedStaleAccounts(set.arn);
    for (const account of center.provisionedAccounts(set.arn)) {
      const role = center.role(set.arn, account)!;
      roles.set(`${set.name} ${account}`, {
        set: set.name,
        account,
        name: role.name,
        facts: new Set(permissionFacts(set.name, role)),
        isAssigned: assignments.some(({ accountId }) => accountId === account),
        isListedAsStale: stale.includes(account),
      });
    }
  }
  for (const name of SERVICES) {
    const service = ecs.service(name);
    if (service?.status !== "ACTIVE") continue;
    facts.push(`${name} exists`, `${name} revision ${lastPart(service.taskDefinition)}`);
    facts.push(`${name} count ${service.desiredCount}`, `${name} launchType ${service.launchType}`);
    facts.push(...tagFacts(name, service.tags));
  }
  return { facts: new Set(facts), roles };
}

/** One task from RunTask. */
export interface Launch {
  /** Its revision and its command, such as `migrate:1 schema-a`. */
  job: string;
  createdAt: number;
  stopsAt: number;
  hasSucceeded: boolean;
}

/** Oldest first. */
export function launches({ ecs }: Simulator): Launch[] {
  return ecs.standaloneTasks().map(({ definition, request, createdAt, stopsAt, hasStopped, stop }) => ({
    job: `${lastPart(definition.arn)} ${request.overrides.containerOverrides[0].command[0]}`,
    hasSucceeded: hasStopped && stop.exitCode === 0,
    ...{ createdAt, stopsAt },
  }));
}

/** The roles that someone can use, and that differ from their set. */
export function outdatedRoles({ facts, roles }: Snapshot): [string, Role][] {
  const copied = [...facts].filter((fact) => isPolicy(fact) || isKind(fact, "duration", "boundary"));
  return [...roles].filter(([, role]) => {
    const template = copied.filter((fact) => parse(fact).owner === role.set);
    return role.isAssigned && (template.length !== role.facts.size || without(template, role.facts).length > 0);
  });
}

function permissionFacts(set: string, permissions: Permissions): Fact[] {
  const { inlinePolicy, permissionsBoundary } = permissions;
  return [
    `${set} duration ${permissions.sessionDuration}`,
    ...permissions.managedPolicyArns.map((arn) => `${set} managed ${lastPart(arn)}`),
    ...permissions.customerManagedPolicyReferences.map(({ name }) => `${set} reference ${name}`),
    ...(inlinePolicy ? [`${set} inline ${JSON.parse(inlinePolicy).Statement[0].Action}`] : []),
    ...(permissionsBoundary ? [`${set} boundary ${lastPart(permissionsBoundary.managedPolicyArn!)}`] : []),
  ];
}

const tagFacts = (owner: string, { stage }: Record<string, string>) => (stage ? [`${owner} tag ${stage}`] : []);
