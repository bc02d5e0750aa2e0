import * as pulumi from "@pulumi/pulumi";

/* What Pulumi's SDK has had throughout version 3, but leaves out of its typings. Each says what happens without it. */

/** Without it, every value counts as known, and a missing argument is reported as required. */
export async function isKnown(output: pulumi.Output<unknown>): Promise<boolean> {
  return (await (output as { isKnown?: Promise<boolean> }).isKnown) ?? true;
}

/** An output's value, with markers for what is unknown. There is no safe guess at a provider's settings, so it throws. */
export function valueOf(output: pulumi.Output<unknown>): Promise<unknown> {
  return (output as unknown as { promise(withUnknowns: boolean): Promise<unknown> }).promise(true);
}

/** Without it, every setting counts as a secret. */
export function isConfigSecret(key: string): boolean {
  return (pulumi.runtime as { isConfigSecret?(key: string): boolean }).isConfigSecret?.(key) ?? true;
}

/** Throws without it, since a provider that went unnoticed would deploy to the wrong account. */
export function packageOf(provider: pulumi.ProviderResource): string {
  return (provider as unknown as { getPackage(): string }).getPackage();
}

/** Lets the resource's children inherit the providers. Throws without it, for the same reason. */
export function addProviders(resource: pulumi.Resource, providers: Record<string, pulumi.ProviderResource>): void {
  Object.assign((resource as unknown as { __providers: object }).__providers, providers);
}

/** Without it, `isInstance` is false. */
export function typeOf(resource: unknown): string | undefined {
  return (resource as { __pulumiType?: string } | undefined)?.__pulumiType;
}

/** An object that stands for this run of the program. Without it, each call gives another, and no resource has peers. */
export function currentRun(): object {
  return (pulumi.runtime as { getStackResource?(): object | undefined }).getStackResource?.() ?? {};
}

interface Lineage {
  __name?: string;
  __pulumiType?: string;
  __parentResource?: pulumi.Resource;
  __aliases?: pulumi.Input<pulumi.URN>[];
}

/** The URNs that a resource's aliases and its ancestors' give it. Without it, only its own count. */
export async function aliasUrns(name: string, type: string, opts: pulumi.ResourceOptions): Promise<string[]> {
  const urns = await Promise.all(withInherited(name, type, opts.aliases, opts.parent).map(valueOf));
  return urns.filter((urn) => typeof urn === "string");
}

function withInherited(
  name = "",
  type = "",
  own: pulumi.ResourceOptions["aliases"] = [],
  parent?: pulumi.Resource,
): pulumi.Output<pulumi.URN>[] {
  // The stack is the parent of a resource that names none.
  if (!parent) return own.length > 0 ? pulumi.allAliases(own, name, type, currentRun() as pulumi.Resource, "") : [];
  const { __name, __pulumiType, __aliases, __parentResource } = parent as Lineage;
  const value = withInherited(__name, __pulumiType, __aliases, __parentResource);
  return pulumi.allAliases(own, name, type, Object.create(parent, { __aliases: { value } }), __name ?? "");
}

/** Whether a unit test has called `setMocks`. Without it, `deployedImage` calls AWS from such a test. */
export function isMocked(): boolean {
  return "mocks" in (pulumi.runtime.getMonitor() ?? {});
}
