import * as pulumi from "@pulumi/pulumi";
import { list, text } from "../setting-values";
import { stackConfig } from "./config";

const SETTING = "pulumi:disable-default-providers";

/** The package of the provider that runs all dynamic resources. */
export const DYNAMIC = "pulumi-nodejs";

/** The engine cannot enforce the setting for `aws` on our resources, since it does not know that they use it. */
export function refuseDisabledDefaults(name: string, has: { aws: boolean; dynamic: boolean }): void {
  const disabled = list(text)(stackConfig(SETTING), SETTING)?.map((entry) => entry.trim()) ?? [];
  const lacks = (pkg: string, isGiven: boolean): boolean =>
    !isGiven && (disabled.includes(pkg) || disabled.includes("*"));
  const problems = [
    lacks("aws", has.aws) &&
      `${SETTING} covers aws, and this resource has no explicit provider. ` +
        "Pass an aws.Provider as `provider`, in `providers` or through a parent.",
    // Registering an explicit dynamic provider would get past the setting, but engines before 3.151 replace every
    // resource that moves between a default provider and an explicit one, and so would delete live objects.
    lacks(DYNAMIC, has.dynamic) &&
      `${SETTING} covers ${DYNAMIC}, the provider that runs this package's resources and holds no credentials. ` +
        `List the packages by name instead, without "*" or "${DYNAMIC}": ` +
        `\`pulumi config set ${SETTING} '["aws"]'\`. This package honours the entry for aws.`,
  ].filter(Boolean);
  if (problems.length > 0) throw new pulumi.RunError(`${name}: ${problems.join("\n")}`);
}
