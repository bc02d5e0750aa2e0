import { arrangeEcs, web } from "../ecs/arrange";
import { SCENARIOS } from "../faults/scenarios";
import { ADMIN, declare, type Furnished } from "../ssoadmin/fixture";
import { resource, type Program } from "../../tools/model/world";

/** Previews, deploys and refreshes a program, and resolves to the errors of the deploy. */
export type Deploy = (program: Program) => Promise<string>;
export type Tour = (world: Furnished, deploy: Deploy) => Promise<void>;

/** Each resource from its create to its delete. */
export const LIVES = Object.entries(SCENARIOS).map(([kind, arrange]): [string, Tour] => [
  kind,
  async (world, deploy) => {
    const { steps, prepare, look } = arrange(world);
    for (const [step, [program, expected]] of steps.entries()) {
      prepare?.(step);
      expect(await deploy(program)).toBe("");
      expect(look()).toEqual(expected);
    }
  },
]);

/** What makes the calls that an uneventful life does not. */
export const INCIDENTS = Object.entries<Tour>({
  async "ssoadmin: a group and a user in many accounts, one of which closes"(
    { aws, center, organization, stack },
    deploy,
  ) {
    aws.directory.addUser("ada");
    const accountIds = organization.addAccounts(21);
    const principals = [
      { type: "GROUP", name: "Developers" },
      { type: "USER", name: "ada" },
    ];
    const program = { set: declare.set(), access: declare.assignments({ principals, accountIds }) };
    expect(await deploy(program)).toBe("");
    organization.closeAccount(accountIds[0]!);
    center.editSet("Team", { managedPolicyArns: [ADMIN] });
    expect(await deploy({ ...program, push: declare.provisioning() })).toBe("");
    expect(center.staleAccounts("Team")).toEqual([accountIds[0]]);
    expect(stack.outputs("set").accountIdsNotProvisioned).toEqual([]);
  },

  async "ssoadmin: accounts by path and tag, and a user by ID"({ aws, center, organization }, deploy) {
    const parentId = organization.addOu("Workloads");
    const [, frozen] = [organization.addAccount({ parentId }), organization.addAccount({ parentId })];
    organization.editAccount(frozen, { tags: { frozen: "yes" } });
    const access = declare.assignments({
      principals: [{ type: "USER", id: aws.directory.addUser("ada") }],
      organizationalUnitPaths: ["Workloads"],
      excludeAccountTags: { frozen: "yes" },
    });
    expect(await deploy({ set: declare.set(), access })).toBe("");
    expect(center.assignments("Team")).toHaveLength(1);
    organization.addAccount({ parentId });
    expect(await deploy({ set: declare.set(), access })).toBe("");
    expect(center.assignments("Team")).toHaveLength(2);
  },

  async "ssoadmin: names in Active Directory"({ aws, center, accounts }, deploy) {
    aws.directory.source = "Active Directory";
    aws.directory.addUser("ada@example.com");
    const principals = [
      { type: "GROUP", name: "Developers" },
      { type: "USER", name: "ada@example.com" },
    ];
    expect(
      await deploy({ set: declare.set(), access: declare.assignments({ principals, accountIds: accounts }) }),
    ).toBe("");
    expect(center.assignments("Team")).toHaveLength(6);
  },

  async "ssoadmin: a policy that is detached by hand, and a provisioning that failed"({ base, center, stack }, deploy) {
    expect(await deploy({ ...base, it: declare.managed(ADMIN) })).toBe("");
    center.failNextRequest("Out of order", "provision");
    expect(
      await deploy({ ...base, it: declare.managed(ADMIN), set: declare.set({ sessionDuration: "PT2H" }) }),
    ).toContain("Out of order");
    center.editSet("Team", { managedPolicyArns: [] });
    center.provision("Team");
    expect(await deploy({ ...base, it: declare.managed(ADMIN) })).toBe("");
    expect(center.set("Team").managedPolicyArns).toEqual([ADMIN]);
    expect(stack.outputs("it").accountIdsNotProvisioned).toEqual([]);
  },

  async "ecs: a family's latest revision, and a rollout that fires an alarm"({ aws }, deploy) {
    const args = { ...arrangeEcs(aws).args, alarms: { alarmNames: ["errors"], enable: true, rollback: true } };
    expect(await deploy(web({ ...args, taskDefinition: "web" }))).toBe("");
    const taskDefinition = aws.ecs.addTaskDefinition("web", { tasks: "fires alarm" });
    expect(await deploy(web({ ...args, taskDefinition }))).toContain("rolled back");
  },

  async "ecs: a revision that fails its checks, and then its health checks"({ aws }, deploy) {
    const { args, loadBalancers } = arrangeEcs(aws);
    const declared = { ...args, loadBalancers, logLines: 5, rollbackOnFailure: true };
    expect(await deploy(web(declared))).toBe("");
    const secrets = [aws.secrets.add("db"), aws.parameters.add("/token")].map((valueFrom) => ({ valueFrom }));
    const taskDefinition = aws.ecs.addTaskDefinition("web", {
      tasks: "unhealthy",
      logGroup: aws.logs.addGroup("/ecs/web"),
      members: { networkMode: "awsvpc" },
      containerMembers: { app: { image: aws.ecr.uri("web:2"), secrets } },
    });
    expect(await deploy(web({ ...declared, taskDefinition }))).toContain("ECR has no repository web");
    aws.ecr.push("web:2");
    expect(await deploy(web({ ...declared, taskDefinition }))).toContain("runs web:1 again");
  },

  async "ecs: a Rollout whose revision was rolled back"({ aws, clock }, deploy) {
    const { ecs } = aws;
    const { cluster, v1, v2 } = arrangeEcs(aws);
    const service = ecs.createByHand({ cluster, serviceName: "web", taskDefinition: v1, desiredCount: 1 });
    await clock.sleep(60_000);
    ecs.updateByHand("web", { taskDefinition: v2 });
    ecs.rollBackByHand("web");
    await clock.sleep(600_000);
    const program = { it: resource("ecs:Rollout", { service, taskDefinition: v2 }) };
    expect(await deploy(program)).toContain("rolled back");
    expect(await deploy(program)).toBe("");
    expect(ecs.running("web")).toEqual([v2]);
  },

  async "ecs: a count that an autoscaler has moved"({ aws }, deploy) {
    const { args } = arrangeEcs(aws);
    expect(await deploy(web(args))).toBe("");
    aws.autoScaling.addTarget("main/web");
    aws.ecs.updateByHand("web", { desiredCount: 5 });
    expect(await deploy(web(args))).toBe("");
    expect(aws.ecs.service("web").desiredCount).toBe(5);
  },

  async "ecs: a generated name, and a rollout whose tasks stop"({ aws }, deploy) {
    const args = { ...arrangeEcs(aws).args, name: undefined };
    const taskDefinition = aws.ecs.addTaskDefinition("web", { tasks: "missing image" });
    expect(await deploy(web({ ...args, taskDefinition }))).toContain("CannotPullContainerError");
  },
});
