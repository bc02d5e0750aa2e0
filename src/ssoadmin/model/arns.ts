import { Failure } from "../../reconcile/failure";

const PARTITION = "aws(?:-[a-z]{1,5}){0,3}";
const INSTANCE = "(?:sso)?ins-[a-zA-Z0-9.-]{16}";

/** Sources of regular expressions, without groups or anchors. */
export const ARN = {
  instance: `arn:${PARTITION}:sso:::instance/${INSTANCE}`,
  // AWS writes `permissionSet`. The emulator moto appends the set's ID to the ARN of the instance that it was given.
  set: `arn:${PARTITION}:sso:::(?:permissionSet|instance)/${INSTANCE}/ps-[a-zA-Z0-9./-]{16}`,
  managedPolicy: `arn:${PARTITION}:iam::aws:policy(?:/[A-Za-z0-9.,+@=_-]+)+`,
};

export const PATTERN = {
  policyName: "[\\w+=,.@-]{1,128}",
  policyPath: "(?:/[A-Za-z0-9.,+@=_-]+)*/",
  principalId: "(?:[0-9a-f]{10}-)?[A-Fa-f0-9]{8}(?:-[A-Fa-f0-9]{4}){3}-[A-Fa-f0-9]{12}",
  accountId: "\\d{12}",
};

/** The arguments of a resource that belongs to a permission set. */
export interface OnSet {
  permissionSetArn: string;
  instanceArn?: string;
}

export function instanceOf(setArn: string): string {
  const [, prefix, id] = /^(arn:[^:]+:sso:::)(?:permissionSet|instance)\/([^/]+)\//.exec(setArn) ?? [];
  if (id) return `${prefix}instance/${id}`;
  throw new Failure(`The set's ARN, ${setArn}, does not name its Identity Center instance, as every ARN of AWS does.`, {
    hint: "If the endpoint is an emulator, use one whose ARNs have AWS's form or moto's.",
  });
}

/** How nearly every call names its set. */
export function address(setArn: string): { InstanceArn: string; PermissionSetArn: string } {
  return { InstanceArn: instanceOf(setArn), PermissionSetArn: setArn };
}

/** An ID as @pulumi/aws makes them: the given parts, then the set's ARN and the instance's. */
export function idOnSet(setArn: string, ...parts: string[]): string {
  return [...parts, setArn, instanceOf(setArn)].join(",");
}

/** Undoes `idOnSet`. Names and paths may hold commas, so each part is found by its pattern, keyed by its name. */
export function parseId<Part extends string>(
  id: string,
  parts: Record<Part, string>,
): Record<Part, string> & Required<OnSet> {
  const all = Object.entries({ ...parts, permissionSetArn: ARN.set, instanceArn: ARN.instance });
  const found = new RegExp(`^${all.map(([name, pattern]) => `(?<${name}>${pattern})`).join(",")}$`).exec(id)?.groups;
  if (found) return { ...found } as Record<Part, string> & Required<OnSet>;
  throw malformedId(
    id,
    all.map(([name]) => name),
  );
}

export function malformedId(id: string, parts: string[]): Failure {
  return new Failure(`"${id}" is not an ID of this kind of resource.`, {
    hint: `Write it as ${parts.map((name) => `<${name}>`).join(",")}`,
  });
}

/** Names the set in a sentence, where its name is not at hand. */
export function setLabel({ permissionSetArn }: Partial<OnSet>): string {
  return permissionSetArn ? `permission set ${permissionSetArn}` : "a permission set";
}
