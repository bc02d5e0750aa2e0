import { Socket } from "node:net";
import * as pulumi from "@pulumi/pulumi";
import { ecs, ssoadmin } from "pulumi-aws-converge";

// A user's unit test: the built package under Pulumi's mocks, with no engine, no config and no credentials.

const permissionSetArn = "arn:aws:sso:::permissionSet/ssoins-1/ps-1";
const policy = { name: "audit" };
const ARGS = {
  AccountAssignment: { permissionSetArn, principalType: "GROUP", principalId: "g", targetId: "111122223333" },
  AccountAssignments: { permissionSetArn, principals: [{ type: "GROUP", name: "Team" }], accountIds: ["111122223333"] },
  CustomerManagedPolicyAttachment: { permissionSetArn, customerManagedPolicyReference: policy },
  CustomerManagedPolicyAttachmentsExclusive: { permissionSetArn, customerManagedPolicyReferences: [policy] },
  ManagedPolicyAttachment: { permissionSetArn, managedPolicyArn: "arn:aws:iam::aws:policy/ReadOnlyAccess" },
  ManagedPolicyAttachmentsExclusive: { permissionSetArn, managedPolicyArns: [] },
  PermissionSet: { name: "Team", sessionDuration: "PT8H", tags: { team: "a" } },
  PermissionSetInlinePolicy: { permissionSetArn, inlinePolicy: "{}" },
  PermissionsBoundaryAttachment: { permissionSetArn, permissionsBoundary: { customerManagedPolicyReference: policy } },
  Provisioning: { permissionSetArn },
  Rollout: { service: "arn:aws:ecs:us-east-1:111122223333:service/main/web", taskDefinition: "web:2" },
  Task: { taskDefinition: "web:2", triggers: { schema: 2 } },
  Service: { name: "web", desiredCount: 2, networkConfiguration: { subnets: ["subnet-a"] } },
};
const SUPPLIED = {
  AccountAssignments: { assignments: [] },
  ManagedPolicyAttachment: { managedPolicyName: "mocked" },
  PermissionSet: { arn: "mocked", accountIdsNotProvisioned: ["111122223333"] },
  Service: { arn: "mocked" },
  Task: { taskArn: "mocked" },
};
const { deployedImage, ...classes } = { ...ssoadmin, ...ecs };

const valueOf = (output) => new Promise((resolve) => output.apply(resolve));
const connect = jest.spyOn(Socket.prototype, "connect").mockImplementation(() => {
  throw new Error("A test under mocks must not open a connection.");
});
afterAll(() => connect.mockRestore());

test("every class is covered here", () => expect(Object.keys(classes).sort()).toEqual(Object.keys(ARGS).sort()));

test("a constructor leaves stack traces as they were, also when it throws", async () => {
  await pulumi.runtime.setMocks({ newResource: () => ({ id: "id", state: {} }), call: () => ({}) });
  const { stackTraceLimit } = Error;
  new ssoadmin.PermissionSet("plain", {});
  expect(() => new ssoadmin.PermissionSet("bad", {}, { customTimeouts: { create: "soon" } })).toThrow("duration");
  expect(Error.stackTraceLimit).toBe(stackTraceLimit);
});

describe.each([false, true])("when preview is %s", (preview) => {
  test.each(Object.entries(ARGS))(
    "mocks see the arguments of %s and supply its outputs",
    async (name, args) => {
      const seen: pulumi.runtime.MockResourceArgs[] = [];
      const supplied = { region: "mocked", ...SUPPLIED[name] };
      const mocks: pulumi.runtime.Mocks = {
        newResource: (resource) => (
          seen.push(resource),
          { id: `${resource.name}_id`, state: { ...resource.inputs, ...supplied } }
        ),
        call: ({ inputs }) => inputs,
      };
      await pulumi.runtime.setMocks(mocks, "project", "stack", preview);

      const resource = new classes[name]("it", args);
      for (const [key, value] of Object.entries({ ...args, ...supplied })) {
        expect([key, await valueOf(resource[key])]).toEqual([key, value]);
      }
      const type = `pulumi-nodejs:dynamic/aws-converge/${name in ecs ? "ecs" : "ssoadmin"}:${name}`;
      expect(seen).toMatchObject([{ type, inputs: args }]);
      expect(connect).not.toHaveBeenCalled();
    },
    30_000,
  );
});

test.each([
  ["aws", "us-east-1", ""],
  ["aws", "eu-west-2", "eu-west-2/"],
  ["aws-us-gov", "us-gov-west-1", "us-gov-west-1/"],
])("in %s and %s, roleArnPattern matches the set's own role and no other", async (partition, region, folder) => {
  const arn = permissionSetArn.replace("aws", partition);
  const newResource = ({ inputs }) => ({ id: "id", state: { ...inputs, arn, region } });
  await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "project", "stack", false);
  const set = new ssoadmin.PermissionSet("dev", { name: "Dev" });
  const pattern = String(await valueOf(set.roleArnPattern(pulumi.output("111122223333"))));

  const arnLike = new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("?", ".").replaceAll("*", ".*")}$`);
  const path = `arn:${partition}:iam::111122223333:role/aws-reserved/sso.amazonaws.com/${folder}`;
  const names = ["Dev", "Dev_Ops", "Dev_0123456789abcdef", "Developers", "X_AWSReservedSSO_Dev"];
  expect(names.filter((name) => arnLike.test(`${path}AWSReservedSSO_${name}_0123456789abcdef`))).toEqual(["Dev"]);
});

test.each([
  [{}, "app:initial"],
  [{ image: "app:7" }, "app:7"],
])("`deployedImage` asks the mock, and for %j gives %s", async (answer, image) => {
  const call = jest.fn(() => answer);
  await pulumi.runtime.setMocks({ newResource: () => ({ id: "id", state: {} }), call });
  const args = { service: "web", container: "app", fallback: "app:initial" };
  expect(await valueOf(deployedImage("web", args))).toBe(image);
  expect(call.mock.calls).toMatchObject([[{ token: "aws-converge:ecs:deployedImage", inputs: args }]]);
});
