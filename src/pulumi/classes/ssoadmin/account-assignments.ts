import type * as pulumi from "@pulumi/pulumi";
import { hasShape, type ResourceOptions, type Shape } from "../../program/resource";
import { SET_OUTPUTS, SetResource, type SetArgs } from "./common";

/** A user or a group, by `id` or by `name`. */
export interface PrincipalArgs {
  /** Which of the two it is. */
  type: pulumi.Input<"GROUP" | "USER">;
  /** Its ID in the identity store. */
  id?: pulumi.Input<string | undefined>;
  /** A group's display name, or a user's user name or e-mail address. It is looked up in each run. */
  name?: pulumi.Input<string | undefined>;
}

/** One principal's accounts. */
export interface Grant {
  /** Whether it is a group or a user. */
  principalType: "GROUP" | "USER";
  /** Its ID in the identity store. */
  principalId: string;
  /** The accounts in which it is assigned, in order. */
  accountIds: string[];
}

/** Give `accountIds`, `organizationalUnitIds` or both. */
export interface AccountAssignmentsArgs extends SetArgs {
  /**
   * Who gets access. No other `AccountAssignments` of the same set may name one of them.
   * @example principals: [{ type: "GROUP", name: "Developers" }]
   */
  principals: pulumi.Input<pulumi.Input<PrincipalArgs>[]>;
  /** Accounts by ID. This is the only way to include the management account. */
  accountIds?: pulumi.Input<pulumi.Input<string>[] | undefined>;
  /** OUs, or the root, whose active accounts are included at any depth. One that joins or leaves shows in the next preview. */
  organizationalUnitIds?: pulumi.Input<pulumi.Input<string>[] | undefined>;
  /** Accounts to leave out, however they came to be included. */
  excludeAccountIds?: pulumi.Input<pulumi.Input<string>[] | undefined>;
  /**
   * Stops an update that would remove more assignments than this, before it changes anything. It does not guard the
   * resource's own deletion; the `protect` option does.
   * @default no limit
   */
  maxRemovals?: pulumi.Input<number | undefined>;
}

const SHAPE: Shape = {
  kind: "ssoadmin:AccountAssignments",
  outputs: [
    ...SET_OUTPUTS,
    "assignments",
    "principals",
    "accountIds",
    "organizationalUnitIds",
    "excludeAccountIds",
    "maxRemovals",
  ],
  derived: ["assignments"],
};

/**
 * Every principal's access to every account through one permission set. It adds before it removes, and touches only
 * its own assignments. If some accounts fail, it finishes the rest and records what exists.
 */
export class AccountAssignments extends SetResource {
  /** The assignments that it holds, as of the last `up` or `refresh`. */
  public readonly assignments!: pulumi.Output<Grant[]>;
  /** The principals as the program gave them. */
  public readonly principals!: pulumi.Output<pulumi.Unwrap<PrincipalArgs>[]>;
  /** The accounts that the program gave by ID. */
  public readonly accountIds!: pulumi.Output<string[] | undefined>;
  /** The OUs that the program gave. */
  public readonly organizationalUnitIds!: pulumi.Output<string[] | undefined>;
  /** The accounts that the program leaves out. */
  public readonly excludeAccountIds!: pulumi.Output<string[] | undefined>;
  /** The most assignments that one update may remove. */
  public readonly maxRemovals!: pulumi.Output<number | undefined>;

  constructor(name: string, args: AccountAssignmentsArgs, opts?: ResourceOptions) {
    super(SHAPE, name, args, opts);
  }

  /** Reads an existing one without managing it. Its ID is `<permissionSetArn>,<instanceArn>`. */
  static get(
    name: string,
    id: pulumi.Input<pulumi.ID>,
    state?: Partial<AccountAssignmentsArgs>,
    opts?: ResourceOptions,
  ): AccountAssignments {
    return new AccountAssignments(name, state as AccountAssignmentsArgs, { ...opts, id });
  }

  /** Whether the value is one of these, even from another copy of the package. */
  static override isInstance(value: unknown): value is AccountAssignments {
    return hasShape(value, SHAPE);
  }
}
