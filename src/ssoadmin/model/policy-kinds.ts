import { isDeepStrictEqual } from "node:util";
import { samePolicy } from "./policy-document";

export interface PolicyReference {
  name: string;
  path: string;
}

export interface Boundary {
  managedPolicyArn?: string;
  customerManagedPolicyReference?: PolicyReference;
}

/** The `PermissionSet` arguments that hold policies. */
export interface PolicyFields {
  managedPolicyArns?: string[];
  customerManagedPolicyReferences?: PolicyReference[];
  /** `false` means that there must be none. */
  inlinePolicy?: string | false;
  permissionsBoundary?: Boundary | false;
}

export type PolicyField = keyof PolicyFields;

/** A set's policies as AWS listed them, for the kinds that were read. */
export type LivePolicies = Partial<Record<PolicyField, unknown[] & { mayBeIncomplete?: true }>>;

/** One of the four ways in which a permission set holds policies. */
export interface PolicyKind<Policy> {
  readonly field: PolicyField;
  /** A set holds at most one, and a second overwrites the first. */
  readonly isSingle: boolean;
  /** Tells the policies of one set apart. Part of the stored format. */
  keyOf(policy: Policy): string;
  describe(key: string): string;
  same(a: Policy, b: Policy): boolean;
  /** The key of the customer managed policy that every account must have for this one to work. */
  needs?(policy: Policy): string | undefined;
}

export const managed: PolicyKind<string> = {
  field: "managedPolicyArns",
  isSingle: false,
  keyOf: (arn) => arn,
  describe: (arn) => `the managed policy ${arn}`,
  same: (a, b) => a === b,
};

export const customer: PolicyKind<PolicyReference> = {
  field: "customerManagedPolicyReferences",
  isSingle: false,
  keyOf: ({ name, path }) => path + name,
  describe: (key) => `the customer managed policy ${quoteReference(key)}`,
  same: isDeepStrictEqual,
  needs: (reference) => customer.keyOf(reference),
};

export const inline: PolicyKind<string> = {
  field: "inlinePolicy",
  isSingle: true,
  keyOf: () => "inline",
  describe: () => "the inline policy",
  same: samePolicy,
};

export const boundary: PolicyKind<Boundary> = {
  field: "permissionsBoundary",
  isSingle: true,
  keyOf: () => "boundary",
  describe: () => "the permissions boundary",
  same: isDeepStrictEqual,
  needs: ({ customerManagedPolicyReference: reference }) => reference && customer.keyOf(reference),
};

export const POLICY_KINDS = [managed, customer, inline, boundary] as PolicyKind<unknown>[];

export function kindOf(field: PolicyField): PolicyKind<unknown> {
  return POLICY_KINDS.find((kind) => kind.field === field)!;
}

/** A customer managed policy's key as people write it, without the default path. */
export function quoteReference(key: string): string {
  return `"${key.replace(/^\/(?=[^/]*$)/, "")}"`;
}

/** The keys of the customer managed policies that every account must have for these policies to work. */
export function neededBy<P>(kind: PolicyKind<P>, policies: readonly P[]): string[] {
  return policies.flatMap((policy) => kind.needs?.(policy) ?? []);
}

export function includes<P>(kind: PolicyKind<P>, policies: readonly P[], policy: P): boolean {
  return policies.some((other) => kind.same(other, policy));
}

export function samePolicies<P>(kind: PolicyKind<P>, a: readonly P[], b: readonly P[]): boolean {
  return a.every((policy) => includes(kind, b, policy)) && b.every((policy) => includes(kind, a, policy));
}
