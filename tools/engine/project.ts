import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import type { Simulator } from "../simulator/index.js";
import { type Outcome, startCommand } from "./command.js";
import { findEngine, needsProbeAnswered } from "./find-engine.js";
import { checkout, standIn, writeLauncher } from "./launchers.js";
import { encryptionSalt, PASSPHRASE, reveal } from "./secrets.js";
import { LOG_FILE, SCRIPT_FILE, type UpstreamCall, type UpstreamScript } from "./stand-ins/upstream-script.js";
import { startVault, type Vault } from "./vault.js";

const ENDPOINT_KEYS = [
  "ssoadmin",
  "ecs",
  "sts",
  "organizations",
  "identitystore",
  "sso",
  "appautoscaling",
  "ecr",
  "elbv2",
  "iam",
  "logs",
  "secretsmanager",
  "ssm",
];
const UNATTENDED = ["--skip-preview", "--yes"];

export interface ProjectOptions {
  /** A directory to copy in as the program, relative to the checkout. It runs as TypeScript. */
  example?: string;
  /** By full key, such as `aws:region`. `undefined` takes a default away, here and in `env`. */
  config?: Record<string, unknown>;
  env?: NodeJS.ProcessEnv;
  /** The runtime options in Pulumi.yaml. Without an example, the default is plain JavaScript. */
  runtime?: { typescript?: boolean; tsconfig?: string; nodeargs?: string };
  /**
   * Whether to take two shortcuts that make a command start several times faster: the stack's key comes from a stand-in
   * Vault instead of a passphrase, and Node.js preloads `quick-start.ts`. Turn it off to measure, or to test an install.
   * @default true
   */
  quickStart?: boolean;
  /** For each command. @default 120_000 */
  deadlineMs?: number;
  onOutput?(text: string): void;
}

export interface StateResource {
  urn: string;
  type: string;
  id?: string;
  inputs?: any;
  outputs?: any;
  [field: string]: any;
}

/** A temporary Pulumi project that the real CLI runs against the simulator, cut off from the user's own settings. */
export class Project {
  readonly stack = "test";
  readonly name: string;
  private readonly root = realpathSync(mkdtempSync(join(tmpdir(), "converge-")));
  readonly dir = join(this.root, "project");
  readonly home = join(this.root, "home");
  /** The whole environment of each command. Change it at will between commands. */
  readonly env: NodeJS.ProcessEnv;

  private readonly config: Record<string, unknown> = {};
  private readonly commands: Outcome[] = [];

  static async create(aws: Simulator, options: ProjectOptions = {}): Promise<Project> {
    const engine = await findEngine();
    return new Project(engine, aws, options, options.quickStart === false ? undefined : await startVault());
  }

  private constructor(
    readonly engine: string,
    aws: Simulator,
    private readonly options: ProjectOptions,
    private readonly vault?: Vault,
  ) {
    this.name = this.writeProject();
    this.linkPackages();
    this.createStack();
    this.upstream({});
    this.setConfig({
      "aws:region": aws.region,
      "aws:endpoints": [Object.fromEntries(ENDPOINT_KEYS.map((key) => [key, aws.url]))],
      ...options.config,
    });
    this.env = {
      PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
      HOME: this.home,
      USER: "tester",
      PULUMI_HOME: join(this.root, "pulumi-home"),
      PULUMI_BACKEND_URL: `file://${this.root}`,
      PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
      // A real `aws` plugin on PATH would win over the stand-in.
      PULUMI_IGNORE_AMBIENT_PLUGINS: "true",
      ...(needsProbeAnswered(engine) && { ANSWER_READINESS_PROBE: "true" }),
      UPSTREAM_PLUGIN_DIRECTORY: this.root,
      AWS_ACCESS_KEY_ID: aws.keys.default.accessKeyId,
      AWS_SECRET_ACCESS_KEY: aws.keys.default.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: "true",
      // A refresh goes by the endpoints in state, and earlier releases stored none for this service.
      AWS_ENDPOINT_URL_APPLICATION_AUTO_SCALING: aws.url,
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
      ...(vault && { ...vault.env, NODE_OPTIONS: `--require ${JSON.stringify(standIn("quick-start"))}` }),
      ...options.env,
    };
  }

  /** Writes the program, as CommonJS. */
  program(source: string): void {
    this.write("index.js", source);
  }

  /** Writes a file, by default in the project's directory. */
  write(path: string, content: string): void {
    const file = resolve(this.dir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }

  /** Merges values into the stack's config, overwriting whatever `pulumi config set` has added. See `secret`. */
  setConfig(values: Record<string, unknown>): void {
    Object.assign(this.config, values);
    const encryption = this.vault?.settings ?? { encryptionsalt: encryptionSalt() };
    this.write(`Pulumi.${this.stack}.yaml`, JSON.stringify({ ...encryption, config: this.config }));
  }

  /** Installs the build in this folder as `pulumi-aws-converge`. At first that is the checkout. */
  usePackage(directory: string): void {
    const link = join(this.dir, "node_modules/pulumi-aws-converge");
    rmSync(link, { force: true });
    symlinkSync(directory, link);
  }

  /** Tells the stand-in `aws` plugin what to answer from now on. */
  upstream(script: UpstreamScript): void {
    this.write(join(this.root, SCRIPT_FILE), JSON.stringify(script));
  }

  /** Every create, update and delete that the stand-in `aws` plugin has been asked for. */
  upstreamCalls(): UpstreamCall[] {
    const file = join(this.root, LOG_FILE);
    const lines = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
    return lines.map((line) => JSON.parse(line));
  }

  up(...flags: string[]): Outcome {
    return this.pulumi("up", ...UNATTENDED, ...flags);
  }

  preview(...flags: string[]): Outcome {
    return this.pulumi("preview", ...flags);
  }

  refresh(...flags: string[]): Outcome {
    return this.pulumi("refresh", ...UNATTENDED, ...flags);
  }

  destroy(...flags: string[]): Outcome {
    return this.pulumi("destroy", ...UNATTENDED, ...flags);
  }

  pulumi(...args: string[]): Outcome {
    const { deadlineMs = 120_000, onOutput } = this.options;
    const allArgs = [...args, "--stack", this.stack, "--non-interactive"];
    const command = startCommand(this.engine, allArgs, { cwd: this.dir, env: this.env, deadlineMs, onOutput });
    this.commands.push(command);
    return command;
  }

  get stateFile(): string {
    return join(this.root, ".pulumi", "stacks", this.name, `${this.stack}.json`);
  }

  /** Every resource as stored, the stack and providers included, with secrets still encrypted. */
  state(): StateResource[] {
    return JSON.parse(readFileSync(this.stateFile, "utf8")).checkpoint.latest?.resources ?? [];
  }

  /** The resource with this logical name, leaving aside one that has been replaced and awaits deletion. */
  resource(name: string): StateResource | undefined {
    return this.state().find((resource) => resource.urn.endsWith(`::${name}`) && !resource.delete);
  }

  /** The stack's outputs, with secrets in plain text. */
  outputs(): Record<string, any> {
    return reveal(this.state().find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {});
  }

  /** Kills any command that is still running and deletes the project. */
  async cleanup(): Promise<void> {
    await Promise.allSettled(this.commands.map((command) => command.kill()));
    this.vault?.stop();
    rmSync(this.root, { recursive: true, force: true });
  }

  /** Returns the project's name. An example's own Pulumi.yaml and package.json are kept. */
  private writeProject(): string {
    const { example, runtime = { typescript: example !== undefined } } = this.options;
    mkdirSync(this.home);
    this.write("package.json", JSON.stringify({ name: "project" }));
    this.write("Pulumi.yaml", `name: project\nruntime: ${JSON.stringify({ name: "nodejs", options: runtime })}\n`);
    if (example) {
      const filter = (path: string) => basename(path) !== "node_modules";
      cpSync(resolve(checkout, example), this.dir, { recursive: true, filter });
    }
    return /^name: *["']?([\w.-]+)/m.exec(readFileSync(join(this.dir, "Pulumi.yaml"), "utf8"))![1]!;
  }

  private linkPackages(): void {
    const [installed, linked] = [join(checkout, "node_modules"), join(this.dir, "node_modules")];
    mkdirSync(join(linked, "@types"), { recursive: true });
    this.usePackage(checkout);
    for (const name of ["@pulumi", "@types/node", "typescript"]) symlinkSync(join(installed, name), join(linked, name));

    const { version } = JSON.parse(readFileSync(join(installed, "@pulumi/aws/package.json"), "utf8"));
    writeLauncher(
      join(this.root, "pulumi-home/plugins", `resource-aws-v${version}`, "pulumi-resource-aws"),
      "aws-plugin",
    );
  }

  /** Writes what `pulumi stack init` would, which saves a run of the CLI. */
  private createStack(): void {
    this.write(join(this.root, ".pulumi", "meta.yaml"), "version: 1\n");
    this.write(
      this.stateFile,
      JSON.stringify({ version: 3, checkpoint: { stack: `organization/${this.name}/${this.stack}` } }),
    );
  }
}
