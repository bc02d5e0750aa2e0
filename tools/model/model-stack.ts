import type { ProviderSettings, StackSettings } from "../../src/aws/settings";
import type { Connection } from "../../src/aws/client/cloud";
import type { Clock } from "../../src/reconcile/time/clock";
import type { Inputs, Kind } from "../../src/pulumi/format";
import { providerFor, type Provider } from "../../src/pulumi/provider";
import { UNKNOWN } from "../../src/pulumi/engine-internals/protocol";
import type { LogLine } from "../../src/pulumi/engine-internals/engine-log";
import { Run } from "../../src/pulumi/provider/run";
import { readStackSettings } from "../../src/pulumi/stack-settings";
import type { Simulator } from "../simulator";
import { KillSwitch, type KillPoint } from "./kill-switch";
import { peersIn } from "./peers";
import {
  dependenciesOf,
  ForeignOutput,
  referencesIn,
  resolve,
  type Declaration,
  type EngineOptions,
  type Program,
  type Reference,
} from "./program";

export interface Stored extends Pick<EngineOptions, "deletedWith" | "retainOnDelete"> {
  name: string;
  id: string;
  inputs: any;
  outputs: any;
  dependencies: string[];
  /** The engine's own mark of a failed create or update. */
  failed?: boolean;
  /** Replaced, and waiting for its delete. */
  replaced?: boolean;
}

export interface Result {
  ok: boolean;
  /** Only there if the run got as far as `killAtCall`. */
  killed?: true;
  /** What happened to each resource that was not the same. */
  changes: Record<string, "create" | "update" | "replace" | "delete">;
  errors: string;
  /** Warnings and notices. */
  warnings: string;
  /** The same one by one, each with its resource's logical name as `urn`. */
  notices: LogLine[];
  statuses: string[];
  /** All that was printed, errors and statuses included, by resource. */
  messages: Pick<LogLine, "urn" | "text">[];
  /** By the stack's clock. */
  ms: number;
}

interface Options {
  refresh?: boolean;
  continueOnError?: boolean;
  /** The logical names of the only resources to touch. */
  target?: string | string[];
  /** The logical names of resources to replace, changed or not. */
  replace?: string | string[];
  /**
   * Kills the engine and the provider once AWS has carried out this call of the run. No operation in
   * progress is stored, as after `pulumi refresh --clear-pending-creates`.
   */
  killAtCall?: KillPoint;
  /** What other providers' resources do early in the run, after any refresh. */
  beforeSteps?: () => void;
}

const wire = <T>(value: T): T => JSON.parse(JSON.stringify(value));

/**
 * Drives the provider as Pulumi's engine does, inside the test's process, so that tests can inject the clock.
 * It is a model: whatever depends on the engine itself is tested on the real one.
 */
export class ModelStack {
  resources: Stored[] = [];
  settings: StackSettings = readStackSettings(() => undefined);
  parallel = 8;
  /** The resource behind each `ForeignOutput`, once it exists. */
  readonly foreign = new Set<string>();
  /** Changes each connection before the provider gets it. */
  reroute?: (connection: Connection) => Connection;

  constructor(
    readonly clock: Clock,
    public provider: ProviderSettings,
    /** Needed for `killAtCall`. */
    private readonly aws?: Simulator,
  ) {}

  up(program: Program, options: Options = {}) {
    return this.command(options, (command) => command.run(program, false));
  }

  async preview(program: Program, options: Pick<Options, "refresh" | "target" | "replace"> = {}) {
    const saved = this.resources.map((each) => ({ ...each }));
    return this.command(options, (command) => command.run(program, true)).finally(() => (this.resources = saved));
  }

  refresh() {
    return this.command({}, (command) => command.refresh());
  }

  destroy(options: Options = {}) {
    return this.up({}, options);
  }

  /** `up`, for arranging a test: it throws if the run fails. */
  async deploy(program: Program, options: Options = {}) {
    const result = await this.up(program, options);
    if (!result.ok) throw new Error(result.errors);
    return result;
  }

  /** `new Class(name, undefined, { id })`. Resolves to the outputs. */
  async get(kind: Kind, id: string, args = {}) {
    let outputs: any;
    const inputs = this.inputsOf("got", { kind, args }, args);
    await this.command({}, async ({ provider }) => void (outputs = (await provider.read(id, inputs)).props));
    return outputs;
  }

  find(name: string) {
    return this.resources.find((each) => each.name === name && !each.replaced);
  }

  outputs(name: string) {
    return this.find(name)?.outputs;
  }

  inputsOf(name: string, { kind, args: _, provider, ...all }: Declaration, args: object) {
    const { dependsOn, deletedWith, retainOnDelete, ...options } = all;
    const key = provider ? JSON.stringify(provider) : "default";
    const __converge = { kind, urn: name, name, provider: key, settings: this.settings, ...options };
    return wire({ ...args, __provider: "stub", __converge, __aws: { ...this.provider, ...provider } });
  }

  private async command(options: Options, work: (command: Command) => Promise<void>): Promise<Result> {
    const lines: LogLine[] = [];
    const kill = options.killAtCall ? new KillSwitch(this.aws!, this.clock, options.killAtCall) : undefined;
    const run = new Run(kill?.clock ?? this.clock, async (line) => void lines.push(line));
    const [connect, { reroute }] = [run.cloud.connect.bind(run.cloud), this];
    if (reroute) run.cloud.connect = (...args) => connect(...args).then(reroute);
    const command = new Command(this, providerFor(run), options, kill);
    const startedAt = this.clock.now();
    await (kill?.run(work(command)) ?? work(command)).finally(() => run.cloud.close());
    if (kill?.isKilled) Object.assign(command.result, { ok: false, killed: true });
    const notices = lines.filter(({ severity }) => severity !== "status");
    const statuses = lines.flatMap(({ severity, text }) => (severity === "status" && text) || []);
    const warnings = notices.map(({ text }) => text).join("\n");
    const messages = [...lines, ...command.failures];
    return { ...command.result, warnings, notices, statuses, messages, ms: this.clock.now() - startedAt };
  }
}

/** Runs at most `limit` tasks at once. */
function pool(limit: number) {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async <T>(task: () => Promise<T>) => {
    if (running++ >= limit) await new Promise<void>((admit) => waiting.push(admit));
    return task().finally(() => (running--, waiting.shift()?.()));
  };
}

class Command {
  readonly result = { ok: true, changes: {} as Result["changes"], errors: "" };
  readonly failures: Result["messages"] = [];
  private readonly planning = pool(1);
  private readonly steps;
  private readonly failed = new Set<string>();
  private readonly deleting = new Set<string>();
  /** Those whose replacement could not be created. The engine goes on to delete them, if it goes on at all. */
  private readonly unreplaced = new Set<Stored>();
  private hasStopped = false;

  constructor(
    private readonly stack: ModelStack,
    readonly provider: Provider,
    private readonly options: Options,
    private readonly kill?: KillSwitch,
  ) {
    this.steps = pool(stack.parallel);
  }

  async run(program: Program, isPreview: boolean) {
    if (this.options.refresh) await this.refresh();
    if (!this.result.ok) return;
    this.options.beforeSteps?.();
    await this.deploy(program, isPreview);
  }

  async refresh() {
    const refreshOne = async (old: Stored) => {
      const { id, props } = await this.provider.read(old.id, wire(old.outputs));
      if (!id) return void (this.forget(old), (this.result.changes[old.name] = "delete"));
      Object.assign(old, { outputs: wire(props), failed: false });
      const { changes } = await this.provider.diff(id, wire(old.outputs), wire(old.inputs));
      if (changes) this.result.changes[old.name] = "update";
    };
    const targets = this.stack.resources.filter(({ name }) => this.isTargeted(name));
    await Promise.all(targets.map((old) => this.attempt(this.steps, old.name, () => refreshOne(old))));
  }

  private async deploy(program: Program, isPreview: boolean) {
    const registered = new Map<string, Promise<unknown>>();
    const peersOf = peersIn(program, this.stack.foreign);
    for (const [name, { aliases, ...declaration }] of Object.entries(program)) {
      const dependencies = dependenciesOf(declaration);
      const { peers, set, after } = peersOf(name);
      // A limit may stand later in the program.
      const ready = Promise.resolve().then(() =>
        Promise.all([
          ...[...dependencies, ...after].map((other) => registered.get(other)),
          ...(isPreview ? [] : this.createForeign(declaration)),
        ]),
      );
      const register = async () => {
        if (!this.isTargeted(name)) return;
        const isSkipped = dependencies.some((other) => this.failed.has(other));
        // Told to continue, the engine plans it all the same, and `check` stops the run if an argument has no value.
        if (isSkipped) this.hasStopped ||= referencesIn(declaration.args).some((each) => !this.exists(each));
        const step = await this.attempt(this.planning, name, () => {
          this.rename(name, aliases);
          const record = set && this.stack.outputs(set)?.__state.policies;
          return this.plan(
            name,
            { ...declaration, aliases, peers: peers && JSON.stringify({ ...peers, record }) },
            isPreview,
          );
        });
        if (isSkipped) return void (this.failed.add(name), delete this.result.changes[name]);
        if (step && !isPreview) await this.attempt(this.steps, name, step);
      };
      registered.set(name, ready.then(register));
    }
    await Promise.all(registered.values());

    const isNeeded = (old: Stored, by: Stored[]) => by.some((other) => other.dependencies.includes(old.name));
    let leaving = this.stack.resources.filter(
      (old) => this.isTargeted(old.name) && (old.replaced || this.unreplaced.has(old) || !(old.name in program)),
    );
    for (const { name } of leaving) this.deleting.add(name);
    while (leaving.length > 0) {
      const wave = leaving.filter((old) => !isNeeded(old, leaving));
      const stuck = this.stack.resources.filter((other) => this.failed.has(other.name));
      leaving = leaving.filter((old) => !wave.includes(old));
      const deleteOne = async (old: Stored) => {
        if (isNeeded(old, stuck)) return void this.failed.add(old.name);
        if (old.name in program) this.result.changes[old.name] ??= "delete";
        else this.result.changes[old.name] = "delete";
        if (!isPreview) await this.remove(old);
      };
      await Promise.all(wave.map((old) => this.attempt(this.steps, old.name, () => deleteOne(old))));
    }
  }

  private createForeign({ args }: Declaration) {
    const clock = this.kill?.clock ?? this.stack.clock;
    return referencesIn(args)
      .filter((each) => each instanceof ForeignOutput)
      .filter((each) => !this.exists(each))
      .map(({ resource, createMs }) => clock.sleep(createMs).then(() => this.stack.foreign.add(resource)));
  }

  private exists({ resource }: Reference) {
    return this.stack.foreign.has(resource) || !!this.stack.find(resource);
  }

  private rename(name: string, aliases: string[] = []) {
    const former = [name, ...aliases].find((each) => this.stack.find(each)) ?? name;
    if (former === name) return;
    for (const each of this.stack.resources) {
      if (each.name === former) each.name = name;
      if (each.deletedWith === former) each.deletedWith = name;
      each.dependencies = each.dependencies.map((other) => (other === former ? name : other));
    }
  }

  /** Checks and diffs a resource, and returns the step to take. */
  private async plan(name: string, declaration: Declaration, isPreview: boolean) {
    const args = resolve(declaration.args, (reference) => {
      if (reference instanceof ForeignOutput) return this.exists(reference) ? reference.value : UNKNOWN;
      const { resource, output } = reference;
      const isNew = isPreview && /create|replace/.test(this.result.changes[resource] ?? "");
      return isNew ? UNKNOWN : this.stack.outputs(resource)[output];
    });
    const check = async (olds: object) => {
      const news: Inputs = this.stack.inputsOf(name, declaration, args);
      if (isPreview) Object.assign(news.__converge, { dryRun: true });
      const { inputs, failures } = await this.provider.check(wire(olds), news);
      if (failures?.length) throw new Error(failures.map(({ reason }) => reason).join("\n"));
      const { deletedWith, retainOnDelete } = declaration;
      return { name, inputs: wire(inputs), dependencies: dependenciesOf(declaration), deletedWith, retainOnDelete };
    };
    const old = this.stack.find(name);
    // Under `--replace` there is one `check`, without the old inputs, and no `diff`.
    const isForced = [this.options.replace].flat().includes(name);
    let goal = await check((!isForced && old?.inputs) || {});
    const diff = old && !isForced ? await this.provider.diff(old.id, wire(old.outputs), wire(goal.inputs!)) : undefined;

    if (old && diff && !diff.replaces?.length) {
      if (!diff.changes && !old.failed) return void Object.assign(old, goal);
      this.result.changes[name] = "update";
      const update = this.provider.update.bind(null, old.id, wire(old.outputs), wire(goal.inputs!));
      // After an update that fails, the engine keeps the old inputs beside the new outputs.
      const kept = ({ failed }: Stored) => failed && { inputs: old.inputs };
      return () => this.store(update, (written) => Object.assign(old, goal, written, kept(written)));
    }
    if (diff) goal = await check({});
    this.result.changes[name] = old ? "replace" : "create";
    return async () => {
      if (old && (declaration.deleteBeforeReplace ?? diff?.deleteBeforeReplace)) await this.remove(old);
      if (old) this.unreplaced.add(old);
      await this.store(this.provider.create.bind(null, wire(goal.inputs!)), (written, id) => {
        if (old) old.replaced = true;
        this.stack.resources.push({ ...goal, ...written, id });
      });
    };
  }

  private async store(write: () => Promise<any>, save: (written: any, id: string) => void) {
    try {
      const { id, outs } = await write().finally(() => this.kill?.stopIfKilled());
      save({ outputs: wire(outs), failed: false }, id);
    } catch (error: any) {
      if (error.id) save({ outputs: wire(error.properties), failed: true }, error.id);
      throw error;
    }
  }

  private async remove(old: Stored) {
    if (!old.retainOnDelete && !this.deleting.has(old.deletedWith ?? "")) {
      await this.provider.remove(old.id, wire(old.outputs)).finally(() => this.kill?.stopIfKilled());
    }
    this.forget(old);
  }

  private isTargeted(name: string) {
    return [this.options.target ?? name].flat().includes(name);
  }

  private forget(old: Stored) {
    this.stack.resources = this.stack.resources.filter((other) => other !== old);
  }

  /**
   * After a failure the engine lets running steps finish and starts no more. It can be told to continue after a step
   * that failed, but not after a `check` or a `diff`.
   */
  private attempt<T>(queue: ReturnType<typeof pool>, name: string, work: () => Promise<T>) {
    return queue(async () => {
      if (this.kill?.isKilled) await this.kill.stopIfKilled();
      if (this.hasStopped) return void this.failed.add(name);
      return work().catch((error: Error & { reasons?: string[] }) => {
        const text = error.reasons?.join("\n") ?? error.message;
        this.failed.add(name);
        this.result.ok = false;
        this.hasStopped ||= queue === this.planning || !this.options.continueOnError;
        this.result.errors += `${name}: ${text}\n`;
        this.failures.push({ urn: name, text });
      });
    });
  }
}
