import * as pulumi from "@pulumi/pulumi";
import { RANDOM_PART, type Meta } from "../format";
import { stackConfig } from "./config";

const SETTING = "pulumi:autonaming";

interface Rule {
  mode?: "default" | "verbatim" | "disabled";
  pattern?: string;
}

interface Setting extends Rule {
  providers?: Record<string, Rule & { resources?: Record<string, Rule> }>;
}

/**
 * What `pulumi:autonaming` says for the @pulumi/aws type, with the stack's part of a pattern filled in. The engine
 * tells a dynamic provider nothing of it.
 */
export function namePatternFor(upstreamType: string): Meta["namePattern"] {
  const { mode, pattern } = ruleFor(upstreamType);
  if (mode === "disabled") return false;
  if (mode === "verbatim") return "${name}";
  return pattern?.replace(/\$\{(organization|project|stack|config\.[^}]+)\}/g, (_, key: string) => valueOf(key));
}

/**
 * From 3.146 the engine deletes before it replaces wherever the rule for a resource's own type gives no random name,
 * whether or not the resource has a name, and over `deleteBeforeReplace: false`. A program cannot see its version.
 */
export function makesEngineDeleteFirst(type: string): boolean {
  const rule = ruleFor(type);
  // Versions of the engine differ on whether an empty entry falls back to the top level, so assume the worse.
  const { mode, pattern } = (rule.mode ?? rule.pattern) ? rule : readSetting();
  return mode === "verbatim" || mode === "disabled" || (pattern !== undefined && pattern.search(RANDOM_PART) < 0);
}

/** As in the engine, the most specific entry applies alone. */
function ruleFor(type: string): Rule {
  const setting = readSetting();
  const provider = setting.providers?.[type.split(":")[0]!];
  return provider?.resources?.[type] ?? provider ?? setting;
}

function readSetting(): Setting {
  return JSON.parse(stackConfig(SETTING) ?? "{}") as Setting;
}

function valueOf(key: string): string {
  if (key === "organization") return pulumi.getOrganization();
  if (key === "project") return pulumi.getProject();
  if (key === "stack") return pulumi.getStack();
  const name = key.slice("config.".length);
  const value = stackConfig(`${pulumi.getProject()}:${name}`);
  if (value !== undefined) return value;
  throw new pulumi.RunError(`The pattern in ${SETTING} uses the config key "${name}", which the stack does not set.`);
}
