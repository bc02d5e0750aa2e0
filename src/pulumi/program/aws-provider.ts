import * as pulumi from "@pulumi/pulumi";
import type { ProviderSettings } from "../../aws/settings";
import type { TagPolicy } from "../../aws/tags";
import { readDefaultProviderSettings } from "../provider-settings";
import { stackConfig } from "./config";

/** The `aws` provider that an @pulumi/aws resource with the same options would use. */
export interface AwsProvider {
  /** `default`, or the provider's URN. */
  key: pulumi.Input<string>;
  /** Keys and tokens in it are secret. */
  signIn: pulumi.Inputs;
  tagPolicy: { [K in keyof TagPolicy]: pulumi.Input<TagPolicy[K]> };
  /** The options for the dynamic resource, which cannot have an `aws.Provider`. */
  options: pulumi.CustomResourceOptions;
  /** Lets the resource's children inherit the provider. */
  handOn(resource: pulumi.Resource): void;
}

export function awsProviderOf(name: string, options: pulumi.CustomResourceOptions): AwsProvider {
  if (options.provider ?? options.parent?.getProvider("aws:index:Resource")) {
    throw new pulumi.RunError(`${name}: an explicit aws.Provider is not supported.`);
  }
  const { defaultTags, ignoreTags, ...signIn }: ProviderSettings = readDefaultProviderSettings(stackConfig);
  return { key: "default", signIn, tagPolicy: { defaultTags, ignoreTags }, options, handOn: () => undefined };
}
