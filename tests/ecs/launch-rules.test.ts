import { schema as serviceSchema } from "../../src/ecs/service/args";
import { conflicts as serviceConflicts } from "../../src/ecs/service/conflicts";
import { conflicts as taskConflicts, schema as taskSchema } from "../../src/ecs/task/args";
import { validate, type Schema } from "../../src/reconcile/schema";

const UNKNOWN = Symbol("unknown");
const networkConfiguration = { subnets: ["subnet-a"] };
const fargate = { launchType: "FARGATE", networkConfiguration };
const on = (...capacityProviderStrategies: object[]) => ({ capacityProviderStrategies, networkConfiguration });

describe.each([
  ["Service", { arguments: serviceSchema, conflicts: serviceConflicts }, "orderedPlacementStrategies"],
  ["Task", { arguments: taskSchema, conflicts: taskConflicts }, "placementStrategies"],
])("%s", (_, schema, strategies) => {
  function reasons(given: object): string[] {
    const opacity = { holdsUnknown: (value: unknown) => value === UNKNOWN, secret: [] };
    const { problems } = validate(schema as unknown as Schema<object>, { taskDefinition: "web:1", ...given }, opacity);
    return problems.map(({ reason }) => reason);
  }

  test.each([
    [{ ...fargate, ...on({ capacityProvider: "a" }) }, "`launchType` excludes `capacityProviderStrategies`."],
    [on({ capacityProvider: "FARGATE", weight: 1 }, { capacityProvider: "a" }), "cannot mix Fargate"],
    [on({ capacityProvider: "a", base: 1, weight: 1 }, { capacityProvider: "b", base: 1 }), "only one provider a"],
    [on({ capacityProvider: "a" }, { capacityProvider: "b" }), "a `weight` above 0"],
    [{ launchType: "EC2", platformVersion: "LATEST" }, "`platformVersion` cannot be used with the EC2"],
    [{ launchType: "EC2", networkConfiguration: { subnets: ["a"], assignPublicIp: true } }, "`assignPublicIp`"],
    [{ launchType: "MANAGED_INSTANCES" }, "name the capacity provider in `capacityProviderStrategies`."],
    [{ launchType: "FARGATE" }, "`networkConfiguration` is required on Fargate."],
    [{ capacityProviderStrategies: [{ capacityProvider: "FARGATE_SPOT" }] }, "is required on Fargate."],
    [{ ...fargate, [strategies]: [{ type: "random" }] }, `\`${strategies}\` cannot be used on Fargate.`],
    [{ ...fargate, placementConstraints: [{ type: "distinctInstance" }] }, "`placementConstraints` cannot be used"],
  ])("refuses %j", (given, reason) => {
    expect(reasons(given)).toEqual([expect.stringContaining(reason)]);
  });

  test.each([
    { ...fargate, capacityProviderStrategies: [], placementConstraints: [], [strategies]: [] },
    { launchType: "FARGATE", networkConfiguration: UNKNOWN },
    { launchType: "EC2", [strategies]: [{ type: "random" }] },
    on({ capacityProvider: "FARGATE", base: 1 }, { capacityProvider: "FARGATE_SPOT", weight: 1 }),
  ])("accepts %j", (given) => {
    expect(reasons(given)).toEqual([]);
  });
});
