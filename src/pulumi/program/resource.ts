import { setImmediate, setTimeout } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { allTags, type Tags } from "../../aws/tags";
import { parseDuration } from "../../reconcile/time/duration";
import { aliasUrns, isKnown, typeOf } from "../engine-internals/sdk";
import { STUB } from "../engine-internals/stub";
import { lastTransformation } from "../engine-internals/transformations";
import type { Kind, Meta, State } from "../format";
import { readStackSettings } from "../stack-settings";
import { withUpstreamAliases } from "./aliases";
import { makesEngineDeleteFirst, namePatternFor } from "./autonaming";
import { awsProviderOf, type AwsProvider } from "./aws-provider";
import { stackConfig } from "./config";
import { SetMember } from "./peers";
import { warnOnce } from "./warn";

/** The engine takes registrations that arrive together in any order. In milliseconds. */
const HEAD_START = 250;

/** Kept outside the resources, whose own properties Pulumi takes for outputs. */
const MEMBERS = new WeakMap<object, SetMember>();
const LOOKED_UP = new WeakSet<object>();

/** What tells one resource class from another. */
export interface Shape {
  kind: Kind;
  /** The type token of the @pulumi/aws resource that it replaces. */
  upstreamType?: string;
  /** The names of its outputs, which include its arguments. */
  outputs: readonly string[];
  /** Lists among the outputs that are made from arguments, and so must be secret when an argument is. */
  derived?: readonly string[];
  /** It reaches the engine a moment after the resources whose arguments were ready at the same time. */
  givesWay?: boolean;
}

/** The arguments that every resource of this package has. */
export interface CommonArgs {
  /**
   * Lets a create take over an object that already exists, and bring it into line. Do not use it on an object that an
   * `@pulumi/aws` resource or another stack still holds: that resource's delete would remove it.
   * @default the stack setting `aws-converge:adoptExisting`, else false
   */
  adoptExisting?: pulumi.Input<boolean | undefined>;
  /**
   * The region to work in. Changing it replaces the resource.
   * @default the provider's region
   */
  region?: pulumi.Input<string | undefined>;
}

/**
 * The options of every resource of this package. They work as for `@pulumi/aws`, and so do `transformations`.
 * `transforms` run in the engine, too late to set `provider`, `import`, `ignoreChanges`, `replaceOnChanges` or
 * `customTimeouts`, or to make an argument secret.
 */
export interface ResourceOptions extends pulumi.CustomResourceOptions {
  /** Providers by package, as a component is given them. The one for `aws` is used, and children inherit them all. */
  providers?: pulumi.ComponentResourceOptions["providers"];
}

/** The base of every resource class. It runs in the program, and only gathers what the provider will need. */
export abstract class ConvergingResource extends pulumi.CustomResource {
  /** The region that the resource is in. */
  public readonly region!: pulumi.Output<string>;

  protected constructor(shape: Shape, name: string, args: object = {}, opts: ResourceOptions = {}) {
    // The SDK refuses `providers` on a custom resource before any transformation runs.
    const { providers, ...others } = opts;
    let provider!: AwsProvider;
    let member: SetMember | undefined;
    // Transformations see and change what the program gave, as they do for an @pulumi/aws resource.
    const gather = lastTransformation((final) => {
      provider = awsProviderOf(name, { providers, ...final.opts });
      const urn = withoutDependencies(pulumi.createUrn(name, typeToken(shape), final.opts.parent));
      const isOnSet = shape.kind.startsWith("ssoadmin:") && !final.opts.id;
      member = isOnSet ? new SetMember(shape.kind, name, final.props, final.opts, urn) : undefined;
      const sent = ConvergingResource.registration(shape, name, final.props, final.opts, { provider, urn, member });
      // From here on the SDK formats four stack traces for each property, in case its promise leaks. Under TypeScript
      // that takes longer than all else in the program.
      Error.stackTraceLimit = 0;
      return sent;
    });
    const props = { ...Object.fromEntries([...shape.outputs, "region"].map((key) => [key, undefined])), ...args };
    const { stackTraceLimit } = Error;
    try {
      super(typeToken(shape), name, props, { ...others, transformations: [...(opts.transformations ?? []), gather] });
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
    provider.handOn(this);
    failIfStoredAsFailed(this, name);
    member?.isRegisteredAs(this);
    if (member) MEMBERS.set(this, member);
    if (opts.id) LOOKED_UP.add(this);
  }

  /** Makes peers of this resource and those that are given this output as their `permissionSetArn`. */
  protected isSetOf(arn: pulumi.Output<string>): void {
    MEMBERS.get(this)?.join(arn);
  }

  /** What the engine is sent. */
  private static registration(
    shape: Shape,
    name: string,
    args: pulumi.Inputs,
    opts: ResourceOptions,
    { provider, urn, member }: { provider: AwsProvider; urn: Promise<string>; member?: SetMember },
  ): pulumi.ResourceTransformationResult {
    const tagged = shape.outputs.includes("tagsAll");
    const given: pulumi.Inputs = { ...args, ...(tagged && { tagsAll: tagsAll(provider, args) }) };
    const outputs = [...shape.outputs, "region"];
    const inspected = inspect(given);
    const ifSecret = (value: unknown): Promise<unknown> =>
      inspected.then(({ secret }) => secret && pulumi.secret(value));
    // `*` would also freeze the package's own inputs.
    const ignoreChanges = opts.ignoreChanges?.flatMap((path) => (path === "*" ? outputs : path));
    const mustDeleteFirst = makesEngineDeleteFirst(typeToken(shape)) || undefined;

    const meta: { [K in keyof Meta]: pulumi.Input<Meta[K]> } = {
      kind: shape.kind,
      urn,
      aliases: tagged && !opts.id ? aliasUrns(name, typeToken(shape), opts) : undefined,
      peers: member && pulumi.output(member.peers(inspected)),
      name: shape.givesWay ? afterOthers(inspected, name) : name,
      namePattern: shape.outputs.includes("name") ? namePatternFor(shape.upstreamType!) : undefined,
      provider: provider.key,
      settings: readStackSettings(stackConfig),
      timeouts: opts.customTimeouts && inMilliseconds(name, opts.customTimeouts),
      ignoreChanges,
      replaceOnChanges: opts.replaceOnChanges,
      deleteBeforeReplace: mustDeleteFirst ?? opts.deleteBeforeReplace,
      mustDeleteFirst,
      dryRun: pulumi.runtime.isDryRun() || undefined,
      importId: opts.import,
      secret: inspected.then(({ secret }) => secret),
      secretOutputs: opts.additionalSecretOutputs,
      missing: pulumi.runtime.isDryRun() ? undefined : inspected.then(({ unknown }) => unknown),
      derived: shape.derived && [...shape.derived],
    };
    const props = {
      ...Object.fromEntries(outputs.map((output) => [output, undefined])),
      ...given,
      ...Object.fromEntries((shape.derived ?? []).map((output) => [output, ifSecret([])])),
      __provider: STUB,
      __converge: meta,
      __aws: { ...provider.signIn, ...(tagged && provider.tagPolicy) },
      __state: ifSecret(""),
    };
    const aliases =
      shape.upstreamType && !opts.id ? withUpstreamAliases(shape.upstreamType, opts.aliases) : opts.aliases;
    // The engine's own import sends no provider code, so it cannot work; `create` adopts the object instead.
    const options = { ...withoutPluginOptions(provider.options), aliases, ignoreChanges, import: undefined };
    return { props, opts: options };
  }

  /**
   * In the preview of an update, the engine makes every output unknown that is not an input, and dependents would show
   * as replaced. The ID stays known, so outputs that are part of it are taken from there. `.get()` is the other way
   * round: its outputs are known, and newer SDKs make its ID unknown.
   */
  protected knownFromId(
    output: pulumi.Output<string>,
    part: (id: string) => string | undefined,
  ): pulumi.Output<string> {
    if (!pulumi.runtime.isDryRun() || LOOKED_UP.has(this)) return output;
    return this.id.apply((id) => pulumi.output(part(id) ?? output));
  }
}

/** Whether the value is a resource of that class. Unlike `instanceof`, it works across copies of the package. */
export function hasShape(value: unknown, shape: Shape): boolean {
  return typeOf(value) === typeToken(shape);
}

function typeToken({ kind }: Shape): string {
  return `pulumi-nodejs:dynamic/aws-converge/${kind}`;
}

/** See `answerFailedMove`. */
function failIfStoredAsFailed(resource: object, name: string): void {
  (resource as { __state?: pulumi.Output<State | undefined> }).__state?.apply((state) => {
    if (!state?.failure) return;
    // The SDK prints the stack of an error that comes after the program's last line.
    const message = `${name}: ${state.failure}`;
    throw Object.assign(new pulumi.RunError(message), { stack: message });
  });
}

/** The engine would take these for the dynamic provider's, and start a second process that knows nothing of the first. */
function withoutPluginOptions({ version, pluginDownloadURL, ...rest }: ResourceOptions): ResourceOptions {
  if (version || pluginDownloadURL) {
    warnOnce(
      "The options `version` and `pluginDownloadURL` have no effect on pulumi-aws-converge, which has no plugin.",
    );
  }
  return rest;
}

/** Made here rather than in the provider, so that it is secret when a tag is. */
function tagsAll({ tagPolicy }: AwsProvider, { tags }: { tags?: pulumi.Input<Tags> }): pulumi.Output<Tags> {
  return pulumi.output({ tagPolicy, tags }).apply((known) => allTags(known.tagPolicy, known.tags));
}

/** The names of the arguments that hold a secret, and of those that are unknown. A list that is empty is left out. */
async function inspect(args: pulumi.Inputs): Promise<{ secret?: string[]; unknown?: string[] }> {
  const outputs = Object.keys(args)
    .filter((name) => args[name] !== undefined)
    .sort()
    .map((name) => [name, pulumi.output(args[name])] as const);
  const found: { secret?: string[]; unknown?: string[] } = {};
  for (const [name, output] of outputs) {
    if (await pulumi.isSecret(output)) (found.secret ??= []).push(name);
    if (!(await isKnown(output))) (found.unknown ??= []).push(name);
  }
  return found;
}

/** The head start counts from when the others have been sent, since preparing them keeps the program busy. */
async function afterOthers<T>(ready: Promise<unknown>, value: T): Promise<T> {
  await ready;
  await setImmediate();
  return setTimeout(HEAD_START, value);
}

/** A dependency on a component is one on all its children, this resource included. */
function withoutDependencies(urn: pulumi.Output<string>): Promise<string> {
  return new Promise((resolve) => urn.apply(resolve));
}

function inMilliseconds(name: string, timeouts: pulumi.CustomTimeouts): Meta["timeouts"] {
  const [create, update, remove, refresh] = (["create", "update", "delete", "read"] as const).map((action) => {
    const text = timeouts[action];
    if (!text) return undefined;
    const ms = parseDuration(text);
    if (ms !== undefined) return ms || undefined;
    throw new pulumi.RunError(`${name}: customTimeouts.${action} is "${text}", but must be a duration such as 20m.`);
  });
  return { create, update, delete: remove, refresh };
}
