import type { ProviderSettings, StackSettings } from "../aws/settings";
import type { PolicyRecord, StoredRecord } from "../ssoadmin/model/policy-record";

/*
 * What the program sends to the provider, and what the provider leaves in the stack's state. Every later release must
 * read all of this: add only optional fields, or raise FORMAT_VERSION and migrate in provider/migrations.ts.
 * Every format keeps `__state.version` in the outputs and `__converge.version` in the inputs, so that an older release
 * can tell that it must not go on.
 *
 * The engine hides keys that start with two underscores from a detailed diff, but names those that changed in a
 * resource's row. So nothing in `Meta` should change when only an argument does.
 */

/**
 * The newest format.
 * 1. All inputs, and all other outputs.
 * 2. The outputs of a large `AccountAssignments`: `accountIds` and `assignments` are packed, and the latter
 *    stands for `__state.kept.held` as well.
 */
export const FORMAT_VERSION = 2;
export const FIRST_FORMAT = 1;

export type Kind =
  | "ssoadmin:PermissionSet"
  | "ssoadmin:ManagedPolicyAttachment"
  | "ssoadmin:CustomerManagedPolicyAttachment"
  | "ssoadmin:PermissionSetInlinePolicy"
  | "ssoadmin:PermissionsBoundaryAttachment"
  | "ssoadmin:ManagedPolicyAttachmentsExclusive"
  | "ssoadmin:CustomerManagedPolicyAttachmentsExclusive"
  | "ssoadmin:AccountAssignment"
  | "ssoadmin:AccountAssignments"
  | "ssoadmin:Provisioning"
  | "ecs:Service"
  | "ecs:Rollout"
  | "ecs:Task";

/** In `Meta.namePattern`. */
export const RANDOM_PART = /\$\{(?:(hex|alphanum|string|num)\((\d{1,3})\)|uuid)\}/g;

/** What the engine does not tell a dynamic provider about a resource, so the program has to. */
export interface Meta {
  kind: Kind;
  urn: string;
  /** The logical name, which auto-naming starts from. */
  name: string;
  /** From `pulumi:autonaming`: the pattern of a generated name, or `false` if none may be generated. */
  namePattern?: string | false;
  /** `default`, or the URN of the explicit `aws.Provider`. */
  provider: string;
  settings: StackSettings;
  /** The `customTimeouts` option, in milliseconds. */
  timeouts?: { create?: number; update?: number; delete?: number; refresh?: number };
  ignoreChanges?: string[];
  replaceOnChanges?: string[];
  deleteBeforeReplace?: boolean;
  /** `pulumi:autonaming` has forced `deleteBeforeReplace` on. */
  mustDeleteFirst?: true;
  /** The command is a preview. `check` takes this out. */
  dryRun?: true;
  /** `Peers`, as JSON. `check` takes this out. */
  peers?: string;
  /** The URNs that `aliases` give a resource with a create marker. `check` takes this out. */
  aliases?: string[];
  /** Added by `check`: the set's policy references, and for how many runs the program has been without each. */
  references?: Record<string, number>;
  /** Added by `check`: the record of the set's policies, and the set's ARN where finding it by name takes long. */
  policies?: PolicyRecord & { setArn?: string };
  /** The `import` option. `check` keeps it only for the create that it applies to. */
  importId?: string;
  /** The arguments that hold a secret. The engine hands them over as plain values. */
  secret?: string[];
  /** The `additionalSecretOutputs` option. */
  secretOutputs?: string[];
  /** The arguments that are unknown outside a preview, which the engine drops. `check` refuses them. */
  missing?: string[];
  /** Outputs that are sent as inputs only to make them secret: the engine passes secrecy on by key. */
  derived?: string[];
  /** Added by `check`: the format of the inputs. */
  version?: number;
  /** Added by `check`: IDs of objects that this resource replaced and that may still wait for their delete. */
  replaced?: string[];
}

/** The arguments, beside the package's own keys. */
export interface Inputs {
  [argument: string]: unknown;
  __provider?: string;
  __converge: Meta;
  __aws: ProviderSettings;
  region?: string;
  /** Added by `check`: see `resolvedInputs`. */
  __resolvedTo?: { accounts: string; principals: string };
}

export interface State {
  version: number;
  account?: string;
  /** Which outputs are recorded arguments. The others were only read from AWS. */
  args: string[];
  /** The resource's own notes. */
  kept: unknown;
  /** The arguments of a write that did not finish. A refresh erases the engine's own mark of that. */
  unfinished?: string[];
  /** The arguments in which a refresh has recorded a change since the last write. */
  drifted?: string[];
  /** The error of a move from @pulumi/aws that was stored all the same. The program fails the run with it. */
  failure?: string;
  /** Outputs that still hold what was a secret argument, such as a description, which AWS cannot remove. */
  secret?: string[];
  /** On a set, `inlinePolicy` if it has handed a secret one over. On its other resources, `name` if that is secret. */
  secretOfSet?: string[];
  /** The record of the set's policies as of this write: on a set, and on another that keeps one if the write failed. */
  policies?: StoredRecord;
  /** It came from `.get()`, and is never written. */
  external?: boolean;
}

export interface Outputs extends Inputs {
  region: string;
  /** Also an input, which is secret if any argument is, because notes may be derived from arguments. */
  __state: State;
}
