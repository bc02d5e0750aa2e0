import * as pulumi from "@pulumi/pulumi";
import type * as upstream from "@pulumi/aws/ssoadmin/permissionSet";
import {
  ConvergingResource,
  hasShape,
  type CommonArgs,
  type ResourceOptions,
  type Shape,
} from "../../program/resource";
import type { Boundary, BoundaryArgs, PolicyReference, PolicyReferenceArgs } from "./common";
import type { StateOf } from "./state";

/** The arguments of `aws.ssoadmin.PermissionSet`, with `instanceArn` optional, and the set's policies. */
export interface PermissionSetArgs extends Omit<upstream.PermissionSetArgs, "instanceArn" | "region">, CommonArgs {
  /**
   * The Identity Center instance. Changing it replaces the set.
   * @default the only instance that the account can see in the region
   */
  instanceArn?: pulumi.Input<string | undefined>;
  /**
   * All the set's AWS managed policies: any other that is attached is drift. Leave it out to use attachment resources
   * instead. Removing it detaches the policies that it declared.
   * @example managedPolicyArns: ["arn:aws:iam::aws:policy/ReadOnlyAccess"]
   */
  managedPolicyArns?: pulumi.Input<pulumi.Input<string>[] | undefined>;
  /** All the set's customer managed policies, owned as `managedPolicyArns` is. Every account must have each of them. */
  customerManagedPolicyReferences?: pulumi.Input<pulumi.Input<PolicyReferenceArgs>[] | undefined>;
  /** The set's inline policy, as JSON text or an object. Removing it deletes the policy. `false` means that there must be none. */
  inlinePolicy?: pulumi.Input<string | object | false | undefined>;
  /** The set's permissions boundary. It changes in place, and removing it deletes the boundary. `false` means that there must be none. */
  permissionsBoundary?: pulumi.Input<BoundaryArgs | false | undefined>;
}

/** What `get` may be told beside the ID. */
export type PermissionSetState = StateOf<PermissionSetArgs, upstream.PermissionSetState>;

const SHAPE: Shape = {
  kind: "ssoadmin:PermissionSet",
  upstreamType: "aws:ssoadmin/permissionSet:PermissionSet",
  outputs: [
    "arn",
    "name",
    "instanceArn",
    "createdDate",
    "description",
    "relayState",
    "sessionDuration",
    "tags",
    "tagsAll",
    "managedPolicyArns",
    "customerManagedPolicyReferences",
    "inlinePolicy",
    "permissionsBoundary",
    "accountIdsNotProvisioned",
  ],
};

/**
 * A permission set. An update finishes only when every account of the set has it, and accounts that are out of date
 * show as a diff and are healed.
 */
export class PermissionSet extends ConvergingResource {
  /** The set's ARN. */
  public readonly arn!: pulumi.Output<string>;
  /** The set's name, which its roles are named after. */
  public readonly name!: pulumi.Output<string>;
  /** The Identity Center instance. */
  public readonly instanceArn!: pulumi.Output<string>;
  /** When the set was made, in RFC 3339. */
  public readonly createdDate!: pulumi.Output<string>;
  /** The description. AWS keeps the last one when the argument is removed. */
  public readonly description!: pulumi.Output<string | undefined>;
  /** Where people land in the console. */
  public readonly relayState!: pulumi.Output<string | undefined>;
  /** How long a sign-in lasts, in ISO 8601. */
  public readonly sessionDuration!: pulumi.Output<string | undefined>;
  /** The set's own tags. */
  public readonly tags!: pulumi.Output<Record<string, string> | undefined>;
  /** Its own tags and the provider's default tags. */
  public readonly tagsAll!: pulumi.Output<Record<string, string>>;
  /** The AWS managed policies, if the set owns them. */
  public readonly managedPolicyArns!: pulumi.Output<string[] | undefined>;
  /** The customer managed policies, if the set owns them. */
  public readonly customerManagedPolicyReferences!: pulumi.Output<PolicyReference[] | undefined>;
  /** The inline policy as compact JSON, if the set owns it. */
  public readonly inlinePolicy!: pulumi.Output<string | undefined>;
  /** The boundary, if the set owns it. */
  public readonly permissionsBoundary!: pulumi.Output<Boundary | undefined>;
  /** The accounts that were out of date at the last `up` or `refresh`. Empty when all is well. */
  public readonly accountIdsNotProvisioned!: pulumi.Output<string[]>;

  constructor(name: string, args?: PermissionSetArgs, opts?: ResourceOptions) {
    super(SHAPE, name, args, opts);
    this.arn = this.knownFromId(this.arn, (id) => /^(arn:.*),arn:/.exec(id)?.[1]);
    this.isSetOf(this.arn);
    this.inlinePolicy = this.inlinePolicy.apply((policy) => policy || undefined);
    this.permissionsBoundary = this.permissionsBoundary.apply((boundary) => boundary || undefined);
  }

  /**
   * The pattern of the set's role in an account, for an `ArnLike` condition on `aws:PrincipalArn` in a key, bucket or
   * trust policy. It makes no call, matches no other set's role, and still matches if AWS makes the role anew.
   * @example Condition: { ArnLike: { "aws:PrincipalArn": set.roleArnPattern("111122223333") } }
   */
  roleArnPattern(accountId: pulumi.Input<string>): pulumi.Output<string> {
    return pulumi.all([this.arn, this.region, this.name, accountId]).apply(([arn, region, name, account]) => {
      // AWS leaves that one region out of the path.
      const path = `aws-reserved/sso.amazonaws.com${region === "us-east-1" ? "" : `/${region}`}`;
      // With `*` for the suffix of 16 digits, the pattern of `Dev` would match the role of `Dev_Ops`.
      return `arn:${arn.split(":")[1]}:iam::${account}:role/${path}/AWSReservedSSO_${name}_${"?".repeat(16)}`;
    });
  }

  /** Reads an existing one without managing it. Its ID is `<arn>,<instanceArn>`. */
  static get(
    name: string,
    id: pulumi.Input<pulumi.ID>,
    state?: PermissionSetState,
    opts?: ResourceOptions,
  ): PermissionSet {
    return new PermissionSet(name, state as PermissionSetArgs, { ...opts, id });
  }

  /** Whether the value is one of these, even from another copy of the package. */
  static override isInstance(value: unknown): value is PermissionSet {
    return hasShape(value, SHAPE);
  }
}
