import { harshReadings, kindReadings, type Readings, type SimulatorOptions } from "../../tools/simulator";
import { outputOf, resource, worlds, type Program, type World } from "../../tools/model/world";
import type { Declaration } from "../../tools/model/program";

export const READ_ONLY = "arn:aws:iam::aws:policy/ReadOnlyAccess";
export const ADMIN = "arn:aws:iam::aws:policy/AdministratorAccess";
export const BILLING = "arn:aws:iam::aws:policy/job-function/Billing";

export const allow = (Action: string) =>
  JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", Action, Resource: "*" }] });

/**
 * The readings of AWS's undocumented behaviour that tests run under. In both, a destroy can finish.
 * tests/faults/unassigned-role.test.ts has the switch that is left off.
 */
export const READINGS: [string, Readings][] = [
  ["kind", kindReadings],
  ["harsh", { ...harshReadings, unassignedRoleBlocksDeletion: false }],
];

type Options = Partial<Declaration>;
const onSet = (kind: Declaration["kind"], args: object, options?: Options) =>
  resource(kind, { permissionSetArn: outputOf("set", "arn"), ...args }, options);

/** Declarations around a permission set with the logical name `set`. */
export const declare = {
  set: (args = {}, options?: Options) => resource("ssoadmin:PermissionSet", { name: "Team", ...args }, options),
  managed: (managedPolicyArn: string, args = {}, options?: Options) =>
    onSet("ssoadmin:ManagedPolicyAttachment", { managedPolicyArn, ...args }, options),
  customer: (name: string, path?: string) =>
    onSet("ssoadmin:CustomerManagedPolicyAttachment", { customerManagedPolicyReference: { name, path } }),
  inline: (inlinePolicy: unknown, options?: Options) =>
    onSet("ssoadmin:PermissionSetInlinePolicy", { inlinePolicy }, options),
  boundary: (permissionsBoundary: object) => onSet("ssoadmin:PermissionsBoundaryAttachment", { permissionsBoundary }),
  assignment: (principalId: string, targetId: string, args = {}) =>
    onSet("ssoadmin:AccountAssignment", {
      principalId,
      principalType: "GROUP",
      targetId,
      targetType: "AWS_ACCOUNT",
      ...args,
    }),
  assignments: (args: object, options?: Options) => onSet("ssoadmin:AccountAssignments", args, options),
  managedExclusive: (managedPolicyArns: string[], args = {}) =>
    onSet("ssoadmin:ManagedPolicyAttachmentsExclusive", { managedPolicyArns, ...args }),
  customerExclusive: (...names: string[]) =>
    onSet("ssoadmin:CustomerManagedPolicyAttachmentsExclusive", {
      customerManagedPolicyReferences: names.map((name) => ({ name })),
    }),
  provisioning: (permissionSetArn: unknown = outputOf("set", "arn")) =>
    resource("ssoadmin:Provisioning", { permissionSetArn }),
};

/** Adds three accounts, each with the policies "audit" and "guard", and a group. */
export function furnish(world: World) {
  const { aws, stack } = world;
  const { identityCenter: center, organization } = aws;
  const accounts = organization.addAccounts(3) as [string, string, string];
  const group = aws.directory.addGroup("Developers");
  for (const name of ["audit", "guard"]) organization.createPolicy(accounts, name);

  /** The set "Team", assigned in all three accounts. */
  const base: Program = {
    set: declare.set(),
    ...Object.fromEntries(accounts.map((id, index) => [`access${index}`, declare.assignment(group, id)])),
  };
  return {
    ...world,
    center,
    organization,
    accounts,
    group,
    base,
    roles: () => accounts.map((id) => center.role("Team", id)!),
    written: () => [...new Set(aws.writes().map(({ operation }) => operation))].sort(),
    async expectSettled(program: Program) {
      expect(center.staleAccounts("Team")).toEqual([]);
      expect(await stack.preview(program)).toMatchObject({ ok: true, errors: "" });
      expect((await stack.preview(program)).changes).toEqual({});
    },
  };
}

export type Furnished = ReturnType<typeof furnish>;

/** Call at the top of a test file. */
export function furnishedWorlds() {
  const start = worlds();
  return async (options?: SimulatorOptions) => furnish(await start(options));
}
