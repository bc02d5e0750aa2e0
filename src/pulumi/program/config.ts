import * as pulumi from "@pulumi/pulumi";
import type { ConfigReader } from "../stack-settings";

/** The running program's view of the stack's config. */
export const stackConfig: ConfigReader = (key) => pulumi.runtime.getConfig(key);
