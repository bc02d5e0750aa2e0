import type * as pulumi from "@pulumi/pulumi";
import { unpack, unpackIds } from "../../packed-grants";
import { hasShape, type ResourceOptions, type Shape } from "../../program/resource";
import { SET_OUTPUTS, SetResource, type SetArgs } from "./common";

/** A user or a group, by `id` or by `name`. */
export interface PrincipalArgs {
  /** Which of the two it is. */
  type: pulumi.Input<"GROUP" | "USER">;
  /** Its ID in the identity store. */
  id?: pulumi.Input<string | undefined>;
  /**
   * A group's display name, or a user's user name or e-mail address. It is looked up in each run. If it stops
   * resolving, the run warns and carries on, and revokes its assignments only once the directory confirms it deleted.
   * A new user who is given the name gets nothing: give their `id` to accept them.
   */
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

type List<T> = pulumi.Input<pulumi.Input<T>[] | undefined>;
type TagSelection = pulumi.Input<Record<string, pulumi.Input<string | pulumi.Input<string>[]>> | undefined>;

/**
 * Accounts to leave out, however they came to be included. An exclusion that leaves nothing out gets a warning, and a
 * name or path that does not exist fails `pulumi up`.
 */
export interface AccountExclusionArgs {
  /** Accounts by ID. */
  excludeAccountIds?: List<string>;
  /** Accounts by their exact names. */
  excludeAccountNames?: List<string>;
  /** The accounts that have all of these tags, or would but for case and spaces. A list means any of its values. */
  excludeAccountTags?: TagSelection;
  /** The accounts at any depth under these OUs. */
  excludeOrganizationalUnitIds?: List<string>;
  /**
   * The accounts at any depth under these OUs.
   * @example organizationalUnitPaths: ["/"], excludeOrganizationalUnitPaths: ["Sandbox"] // the root but for Sandbox
   */
  excludeOrganizationalUnitPaths?: List<string>;
}

/**
 * Selects each account that any of these names. They are looked up in every run, so an account that joins or leaves
 * shows in the next preview. Tags and OUs select only active accounts, and never the management account.
 */
export interface AccountSelectionArgs extends AccountExclusionArgs {
  /** Up to 10,000 accounts by ID. */
  accountIds?: List<string>;
  /** Up to 10,000 accounts by their exact names. A name of no account, or of several active ones, fails `pulumi up`. */
  accountNames?: List<string>;
  /**
   * The accounts that have all of these tags. A list means any of its values. Each run reads the tags of every
   * candidate, about ten a second.
   * @example accountTags: { team: "payments", environment: ["test", "staging"] }
   */
  accountTags?: TagSelection;
  /**
   * Required where `accountTags` stands beside another selector. `all` keeps only those of the other selectors' accounts
   * that have the tags. `any` adds every account that has them.
   * @example organizationalUnitPaths: ["Dev"], accountTags: { team: "payments" }, match: "all"
   */
  match?: pulumi.Input<"all" | "any" | undefined>;
  /** Up to 2,000 OUs, or the root, whose accounts are included at any depth. */
  organizationalUnitIds?: List<string>;
  /**
   * Up to 2,000 OUs by their names from the root down. The root itself is `"/"`.
   * @example organizationalUnitPaths: ["Workloads/Prod"]
   */
  organizationalUnitPaths?: List<string>;
}

/** Gives every one of its principals access to every account that it selects. */
export interface GrantArgs extends AccountSelectionArgs {
  /** Up to 5,000 users and groups. */
  principals: pulumi.Input<pulumi.Input<PrincipalArgs>[]>;
}

/** Give either `grants`, or `principals` and their accounts. Exclusions at this level hold for every grant. */
export interface AccountAssignmentsArgs extends SetArgs, AccountSelectionArgs {
  /**
   * Who gets access, up to 5,000. No other `AccountAssignments` of the same set may name one of them.
   * @example principals: [{ type: "GROUP", name: "Developers" }]
   */
  principals?: List<PrincipalArgs>;
  /**
   * Up to 1,000 grants, each with its own principals and accounts. They may overlap.
   * @example grants: [{ principals: [{ type: "GROUP", name: "Payments" }], organizationalUnitPaths: ["Payments"] }]
   */
  grants?: List<GrantArgs>;
  /**
   * Makes it the owner of every assignment of the set. Turning it on adopts the declared ones that exist and revokes
   * all others. One that is made by hand later shows as drift, and `pulumi up --refresh` revokes it. Another resource
   * of the program may not declare an assignment that this one lacks. Deleting the resource removes only its own.
   * @default false
   */
  exclusive?: pulumi.Input<boolean | undefined>;
  /**
   * Stops a run that would remove more assignments than this, before the resource changes anything. What `exclusive`
   * revokes counts, and so does all that a move to another set leaves behind. It does not guard the resource's own
   * deletion; the `protect` option does.
   * @default no limit, except that a change in the organization may not take several accounts and more than half of all
   */
  maxRemovals?: pulumi.Input<number | undefined>;
}

/** What `get` may be told beside the ID. */
export type AccountAssignmentsState = Partial<AccountAssignmentsArgs>;

const SHAPE: Shape = {
  kind: "ssoadmin:AccountAssignments",
  outputs: [
    ...SET_OUTPUTS,
    "assignments",
    "principals",
    "accountIds",
    "organizationalUnitIds",
    "accountNames",
    "accountTags",
    "match",
    "organizationalUnitPaths",
    "excludeAccountIds",
    "excludeAccountNames",
    "excludeAccountTags",
    "excludeOrganizationalUnitIds",
    "excludeOrganizationalUnitPaths",
    "grants",
    "exclusive",
    "maxRemovals",
  ],
  derived: ["assignments"],
};

/**
 * Every principal's access to every account through one permission set. It adds before it removes, and unless it is
 * `exclusive` touches only its own assignments. If some accounts fail, it finishes the rest and records what exists.
 */
export class AccountAssignments extends SetResource {
  /** The assignments that it holds, as of the last `up` or `refresh`. */
  public readonly assignments!: pulumi.Output<Grant[]>;
  /** The principals as the program gave them. With `grants`, it is not set. */
  public readonly principals!: pulumi.Output<pulumi.Unwrap<PrincipalArgs>[]>;
  /** The accounts that the program gave by ID. */
  public readonly accountIds!: pulumi.Output<string[] | undefined>;
  /** The OUs that the program gave. */
  public readonly organizationalUnitIds!: pulumi.Output<string[] | undefined>;
  /** The accounts that the program leaves out. */
  public readonly excludeAccountIds!: pulumi.Output<string[] | undefined>;
  /** The accounts that the program gave by name. */
  public readonly accountNames!: pulumi.Output<string[] | undefined>;
  /** The tags by which the program selects accounts. */
  public readonly accountTags!: pulumi.Output<Record<string, string | string[]> | undefined>;
  /** How the tags combine with the other selectors. */
  public readonly match!: pulumi.Output<"all" | "any" | undefined>;
  /** The OUs that the program gave by path. */
  public readonly organizationalUnitPaths!: pulumi.Output<string[] | undefined>;
  /** The accounts that the program leaves out by name. */
  public readonly excludeAccountNames!: pulumi.Output<string[] | undefined>;
  /** The tags by which the program leaves accounts out. */
  public readonly excludeAccountTags!: pulumi.Output<Record<string, string | string[]> | undefined>;
  /** The OUs that the program leaves out by ID. */
  public readonly excludeOrganizationalUnitIds!: pulumi.Output<string[] | undefined>;
  /** The OUs that the program leaves out by path. */
  public readonly excludeOrganizationalUnitPaths!: pulumi.Output<string[] | undefined>;
  /** The grants as the program gave them. */
  public readonly grants!: pulumi.Output<pulumi.Unwrap<GrantArgs>[] | undefined>;
  /** Whether it owns every assignment of the set. */
  public readonly exclusive!: pulumi.Output<boolean | undefined>;
  /** The most assignments that one run may remove. */
  public readonly maxRemovals!: pulumi.Output<number | undefined>;

  constructor(name: string, args: AccountAssignmentsArgs, opts?: ResourceOptions) {
    super(SHAPE, name, args, opts);
    // Under mocks there may be none.
    this.assignments = this.assignments.apply((stored) => stored?.map(unpack));
    this.principals = this.principals.apply((given) => given ?? []);
    this.accountIds = this.accountIds.apply(unpackIds);
  }

  /** Reads an existing one without managing it. Its ID is `<permissionSetArn>,<instanceArn>`. */
  static get(
    name: string,
    id: pulumi.Input<pulumi.ID>,
    state?: AccountAssignmentsState,
    opts?: ResourceOptions,
  ): AccountAssignments {
    return new AccountAssignments(name, state as AccountAssignmentsArgs, { ...opts, id });
  }

  /** Whether the value is one of these, even from another copy of the package. */
  static override isInstance(value: unknown): value is AccountAssignments {
    return hasShape(value, SHAPE);
  }
}
