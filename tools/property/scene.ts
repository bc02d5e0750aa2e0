import { inProcessWorld } from "../model/in-process";
import { harshEcsReadings, harshReadings, type Call, type SimulatorOptions } from "../simulator";
import type { SetFields, SetView } from "../simulator/identity-center/identity-center";
import { PRINCIPALS } from "./facts";

export const ACCOUNTS = ["100000000001", "100000000002", "100000000003"] as const;
/** An account by its index, or an OU. */
export type Place = 0 | 1 | 2 | "Prod" | "Dev";
/** The last account lacks this policy, and tasks of this revision fail, until `repair`. */
export const BROKEN = { policy: "late", revision: 3 };

export const managedArn = (name: string) => `arn:aws:iam::aws:policy/${name}`;
export const allow = (Action: string) =>
  JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", Action, Resource: "*" }] });

export interface Conditions {
  /** Which way the simulator plays what AWS does not document. */
  isHarsh: boolean;
  latencyMs: number;
}

/** With the one harsh reading that no destroy could get past left off. */
const HARSH: SimulatorOptions = {
  readings: { ...harshReadings, unassignedRoleBlocksDeletion: false },
  ecsReadings: harshEcsReadings,
};

const CHECKED = { app: { healthCheck: { command: ["CMD", "true"] } } };

/** The AWS that a case plays in: three accounts in two OUs, a directory, a cluster, and an empty stack. */
export class Scene {
  readonly aws;
  readonly clock;
  readonly stack;
  readonly units;
  readonly cluster;
  private readonly revisions;
  /** The revision that the owner of `api` last deployed. */
  private released?: number;

  constructor({ isHarsh, latencyMs }: Conditions) {
    ({ aws: this.aws, clock: this.clock, stack: this.stack } = inProcessWorld({ latencyMs, ...(isHarsh && HARSH) }));
    const { organization, directory, ecs } = this.aws;
    this.units = { Prod: organization.addOu("Prod"), Dev: organization.addOu("Dev") };
    organization.emptyPages = isHarsh;
    for (const id of ACCOUNTS) {
      organization.addAccount({ id, parentId: this.units[id === ACCOUNTS[2] ? "Dev" : "Prod"] });
      for (const name of ["audit", "guard"]) organization.createPolicy(id, name);
    }
    organization.createPolicy(ACCOUNTS.slice(0, 2), BROKEN.policy);
    for (const [name, { type, id }] of Object.entries(PRINCIPALS)) {
      if (type === "USER") directory.addUser(name, { id });
      else directory.addGroup(name, id);
    }
    this.cluster = ecs.addCluster("main");
    const register = (family: string, fault: "missing image" | "exits") =>
      [1, 2, 3].map((each) =>
        ecs.addTaskDefinition(family, {
          tasks: each === BROKEN.revision ? fault : "healthy",
          containerMembers: each === 1 ? undefined : CHECKED,
        }),
      );
    this.revisions = { web: register("web", "missing image"), migrate: register("migrate", "exits") };
  }

  revisionArn(revision: number, family: "web" | "migrate" = "web") {
    return this.revisions[family][revision - 1]!;
  }

  /** Something else makes the set `Shared`, if it is not there. */
  provideSharedSet() {
    const center = this.aws.identityCenter;
    if (center.findSet("Shared")) return;
    center.createSet("Shared", { managedPolicyArns: [managedArn("Billing")] });
    center.assign("Shared", ACCOUNTS, PRINCIPALS.Visitors.id);
  }

  /** Something else makes the service `api`, if it is not there. */
  provideApi(rollback: boolean) {
    if (this.aws.ecs.service("api")) return;
    this.released = 1;
    this.aws.ecs.createByHand({
      ...{ cluster: this.cluster, serviceName: "api", taskDefinition: this.revisionArn(1), desiredCount: 2 },
      deploymentConfiguration: {
        deploymentCircuitBreaker: { enable: rollback, rollback },
        alarms: { alarmNames: ["errors"], enable: rollback, rollback },
      },
    });
  }

  /** What the resource that manages `api` does early in a run. It sends a revision only when that has changed. */
  release(revision: number) {
    if (revision !== this.released) this.aws.ecs.updateByHand("api", { taskDefinition: this.revisionArn(revision) });
    this.released = revision;
  }

  /** The accounts that are closed, or that the stack is set to ignore. */
  get skippedAccounts(): string[] {
    const { ignoreAccountIds } = this.stack.settings;
    const { accounts } = this.aws.organization;
    return ACCOUNTS.filter((id) => accounts.get(id)!.state !== "ACTIVE" || ignoreAccountIds.includes(id));
  }

  accountsIn(place: Place): string[] {
    if (typeof place === "number") return [ACCOUNTS[place]];
    return ACCOUNTS.filter((id) => this.aws.organization.accounts.get(id)!.parentId === this.units[place]);
  }

  /** Whether its tags say, in any spelling, that nobody is to have access. */
  isTaggedOut(id: string) {
    return Object.keys(this.aws.organization.accounts.get(id)!.tags).length > 0;
  }

  get hasAliceLeft() {
    return !this.aws.directory.typeOf(PRINCIPALS.alice.id);
  }

  /** Supplies the policy and the image that were missing. */
  repair() {
    this.aws.organization.createPolicy(ACCOUNTS, BROKEN.policy);
    for (const family of ["web", "migrate"] as const) {
      this.aws.ecs.changeTaskDefinition(this.revisionArn(BROKEN.revision, family), { tasks: "healthy" });
    }
  }
}

type HandEdit = (scene: Scene) => unknown;

const onSets =
  (edit: (set: SetView, center: Scene["aws"]["identityCenter"]) => void): HandEdit =>
  ({ aws: { identityCenter: center } }) =>
    center.sets().forEach((set) => edit(set, center));
const editSets = (changes: (set: SetView) => SetFields) =>
  onSets((set, center) => center.editSet(set.arn, changes(set)));
const onService =
  (name: string, edit: HandEdit): HandEdit =>
  (scene) =>
    scene.aws.ecs.service(name)?.status === "ACTIVE" && edit(scene);
const scale = (name: string) => onService(name, ({ aws }) => aws.ecs.updateByHand(name, { desiredCount: 4 }));
const deployHotfix = (name: string) =>
  onService(name, (scene) => scene.aws.ecs.updateByHand(name, { taskDefinition: scene.revisionArn(2) }));

/** What others do in AWS between two runs. */
export const TO_ACCESS = {
  "lengthen the session": editSets(() => ({ sessionDuration: "PT12H" })),
  "detach a policy": editSets((set) => ({ managedPolicyArns: set.managedPolicyArns.slice(1) })),
  "attach a policy": editSets((set) => ({
    managedPolicyArns: [...new Set([...set.managedPolicyArns, managedArn("IAMFullAccess")])],
  })),
  "attach a missing reference": editSets(({ customerManagedPolicyReferences: references }) => ({
    customerManagedPolicyReferences: [
      ...references.filter(({ name }) => name !== BROKEN.policy),
      { name: BROKEN.policy, path: "/" },
    ],
  })),
  "detach a reference": editSets((set) => ({
    customerManagedPolicyReferences: set.customerManagedPolicyReferences.slice(1),
  })),
  "widen the inline policy": editSets((set) => ({ inlinePolicy: set.inlinePolicy && allow("*") })),
  "remove the boundary": editSets(() => ({ permissionsBoundary: undefined })),
  "revoke an assignment": onSets((set, center) => {
    const [first] = center.assignments(set.arn);
    if (first) center.unassign(set.arn, first.accountId, first.principalId);
  }),
  "assign visitors": onSets((set, center) => center.assign(set.arn, ACCOUNTS[0], PRINCIPALS.Visitors.id)),
  "delete the sets": onSets((set, center) => center.deleteSet(set.arn)),
  "move an account": (scene) => {
    const { Prod, Dev } = scene.units;
    scene.aws.organization.moveAccount(ACCOUNTS[1], scene.accountsIn("Prod").includes(ACCOUNTS[1]) ? Dev : Prod);
  },
  "swap the OUs' accounts": (scene) => {
    const [inProd, { Prod, Dev }] = [scene.accountsIn("Prod"), scene.units];
    for (const id of ACCOUNTS) scene.aws.organization.moveAccount(id, inProd.includes(id) ? Dev : Prod);
  },
  "tag an account out, in another case": ({ aws }) =>
    aws.organization.editAccount(ACCOUNTS[1], { tags: { Access: "None " } }),
  "delete alice": ({ aws }) => aws.directory.remove(PRINCIPALS.alice.id),
  "close an account": ({ aws }) => aws.organization.closeAccount(ACCOUNTS[1]),
  "ignore an account": ({ stack }) => (stack.settings = { ...stack.settings, ignoreAccountIds: [ACCOUNTS[1]] }),
} satisfies Record<string, HandEdit>;

export const TO_SERVICE = {
  "scale the service": scale("web"),
  "deploy another revision": deployHotfix("web"),
  "delete the service": onService("web", ({ aws }) => aws.ecs.deleteByHand("web")),
} satisfies Record<string, HandEdit>;

export const TO_API = { "scale api": scale("api"), "deploy a hotfix to api": deployHotfix("api") };

export const TO_TASK = {
  "stop the task": ({ aws: { ecs } }) => ecs.standaloneTasks().at(-1)?.hasStopped === false && ecs.stopTaskByHand(143),
  "wait until ECS forgets the task": ({ clock }) => clock.sleep(2 * 3_600_000),
} satisfies Record<string, HandEdit>;

/** What misleads a run about the organization or the directory. */
export const UPSETS = {
  "a newcomer gets alice's name": ({ aws: { directory } }) => {
    directory.remove(PRINCIPALS.alice.id);
    directory.addUser("alice");
  },
  "the directory lacks a group for a second": ({ aws: { directory }, clock }) => {
    directory.remove(PRINCIPALS.Developers.id);
    void clock.sleep(1000).then(() => directory.addGroup("Developers", PRINCIPALS.Developers.id));
  },
  "an account is elsewhere whenever an OU is listed": ({ aws: { organization, faults } }) => {
    const { parentId } = organization.accounts.get(ACCOUNTS[0])!;
    const move = ({ operation }: Call) =>
      organization.moveAccount(ACCOUNTS[0], operation === "ListAccountsForParent" ? organization.rootId : parentId);
    faults.add({ kind: "500", match: (_, call) => (move(call), false) });
  },
} satisfies Record<string, HandEdit>;

export const BY_HAND = { ...TO_ACCESS, ...TO_SERVICE, ...TO_API, ...TO_TASK };
