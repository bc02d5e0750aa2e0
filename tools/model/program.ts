import type { ProviderSettings } from "../../src/aws/settings";
import type { Kind, Meta } from "../../src/pulumi/format";

export interface Declaration
  extends
    EngineOptions,
    Pick<Meta, "namePattern" | "ignoreChanges" | "timeouts" | "importId" | "peers" | "secret" | "mustDeleteFirst"> {
  kind: Kind;
  args: Record<string, unknown>;
  /** Settings of an explicit provider, over the stack's. */
  provider?: ProviderSettings;
}

/** The resource options that only the engine sees. Other resources go by their logical names. */
export interface EngineOptions {
  aliases?: string[];
  dependsOn?: string[];
  deletedWith?: string;
  retainOnDelete?: boolean;
  /** Unlike the engine, the model does not delete the resource's dependents first. */
  deleteBeforeReplace?: boolean;
}

/** Resources by logical name, in the order of registration. */
export type Program = Record<string, Declaration>;

export class Reference {
  constructor(
    readonly resource: string,
    readonly output: string,
  ) {}
}

/**
 * An output of another provider's resource, which the program need not declare. The first `up` that needs it takes
 * `createMs` to create that resource, and until then a preview does not know the value.
 */
export class ForeignOutput extends Reference {
  constructor(
    readonly value: string,
    readonly createMs: number,
  ) {
    super(`source of ${value}`, "value");
  }
}

export const resource = (kind: Kind, args: Declaration["args"], options: Partial<Declaration> = {}): Declaration => ({
  kind,
  args,
  ...options,
});

/** Another resource's output. It makes a dependency, and is unknown in the preview of that resource's creation. */
export const outputOf = (name: string, output: string) => new Reference(name, output);

export function resolve(value: any, lookUp: (reference: Reference) => unknown): any {
  if (value instanceof Reference) return lookUp(value);
  if (Array.isArray(value)) return value.map((item) => resolve(item, lookUp));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolve(item, lookUp)]));
}

export function referencesIn(value: unknown) {
  const references: Reference[] = [];
  resolve(value, (reference) => references.push(reference));
  return references;
}

export function dependenciesOf({ args, dependsOn = [], deletedWith }: Declaration) {
  return [...dependsOn, ...(deletedWith ? [deletedWith] : []), ...referencesIn(args).map(({ resource }) => resource)];
}
