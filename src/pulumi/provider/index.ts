import type { dynamic } from "@pulumi/pulumi";
import type { Inputs, Outputs } from "../format";
import { check } from "./check";
import { configure } from "./configure";
import { diff } from "./diff";
import { migrated } from "./migrations";
import { read } from "./read";
import type { Run } from "./run";
import { create, remove, update } from "./write";

/** The methods of a dynamic provider. `delete` is `remove`, so that a module can export it. */
export interface Provider {
  configure(request: { config: { get(key: string): string | undefined } }): Promise<void>;
  check(olds: Partial<Inputs>, news: Inputs): Promise<dynamic.CheckResult<Inputs>>;
  diff(id: string, olds: Partial<Inputs>, news: Inputs): Promise<dynamic.DiffResult>;
  create(inputs: Inputs): Promise<dynamic.CreateResult<Outputs>>;
  read(id: string, props: Inputs): Promise<dynamic.ReadResult<Outputs>>;
  update(id: string, olds: Partial<Inputs>, news: Inputs): Promise<dynamic.UpdateResult<Outputs>>;
  remove(id: string, olds: Outputs): Promise<void>;
}

export function providerFor(run: Run): Provider {
  return {
    configure: async ({ config }) => configure(run, (key) => config.get(key)),
    check: async (olds, news) => check(run, migrated(olds), news),
    diff: async (id, olds, news) => diff(run, id, migrated(olds), news),
    create: async (inputs) => create(run, inputs),
    read: async (id, props) => read(run, id, migrated(props)),
    update: async (id, olds, news) => update(run, id, migrated(olds), news),
    remove: async (id, olds) => remove(run, id, migrated(olds)),
  };
}
