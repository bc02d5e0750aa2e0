import { createHash } from "node:crypto";
import { Aws } from "../../aws/client/aws";
import type { Connection } from "../../aws/client/cloud";
import type { AwsEnv } from "../../aws/resource";
import type { Service } from "../../aws/services";
import { withGuardsOf } from "../../aws/auth/intent";
import { Deadline } from "../../reconcile/time/deadline";
import type { Operation } from "../../reconcile/resource-type";
import { parseDuration } from "../../reconcile/time/duration";
import { Failure } from "../../reconcile/failure";
import { Lifecycle } from "../../reconcile/lifecycle";
import { ensure } from "../../reconcile/memo";
import type { Inputs, Meta } from "../format";
import { holdsUnknown, withoutTrace } from "../engine-internals/protocol";
import { secretKeys } from "../engine-internals/secrets";
import { partlyKnown } from "./inputs/arguments";
import { resourceTypeOf, type AnyResource, type Args } from "./resource-types";
import { redactor } from "./messages/redact";
import { EngineReporter } from "./messages/reporter";
import type { Run } from "./run";
import { isOurs, type Recorded } from "./state";

type Action = "check" | "diff" | "refresh" | "create" | "update" | "delete";
export type Details = Pick<Operation<Args, unknown>, "args" | "privateState"> & Partial<Operation<Args, unknown>>;

const ATTEMPTED: Record<Action, [verb: string, standing: string]> = {
  check: ["plan", ""],
  diff: ["plan", ""],
  refresh: ["read", "The stack's state keeps it as it was."],
  create: ["create", "It is not in the stack's state."],
  update: ["update", "The stack's state keeps it as it was."],
  delete: [
    "delete",
    "It stays in the stack's state until a delete succeeds. To keep it instead, restore it in the program and run " +
      "`pulumi up --refresh`, since it may be partly gone.",
  ],
};
const UNFINISHED = "The stack's state records what did happen, and the next `pulumi up` carries on from there.";

/** One call from the engine about one resource: how it reaches AWS, reports, and words its failure. */
export class Request {
  readonly meta: Meta;
  readonly type: AnyResource;
  readonly report: EngineReporter;
  private readonly deadline: Deadline;
  /** The latest, for looking up names. */
  connection?: Connection;

  /** `inputs` are the new inputs, or the old outputs where the engine sends nothing else. */
  constructor(
    readonly run: Run,
    readonly action: Action,
    readonly inputs: Inputs,
    private readonly olds: Partial<Inputs> = {},
  ) {
    this.meta = inputs.__converge;
    this.type = resourceTypeOf(this.meta.kind);
    this.report = new EngineReporter(run, this.urn, redactor(inputs, olds));
    // Some @pulumi/aws resources have a `timeouts` argument beside the `customTimeouts` option.
    const asArgument = (inputs.timeouts as Record<string, unknown> | undefined)?.[action];
    const allowed = this.meta.timeouts?.[action as keyof Meta["timeouts"]] ?? parseDuration(String(asArgument));
    this.deadline = new Deadline(run.clock, allowed ?? this.type.timeout);
  }

  get urn(): string {
    return this.run.urns.get(this.meta.urn) ?? this.meta.urn;
  }

  /** False in a preview that does not know the provider's settings or the region yet. Nothing may be called then. */
  get canConnect(): boolean {
    return !holdsUnknown([this.inputs.__aws, this.inputs.region]);
  }

  /** The arguments in which state holds what a refresh found, rather than what was last written. */
  get drifted(): string[] {
    return [this.olds, this.inputs].find(isOurs)?.__state.drifted ?? [];
  }

  /** Connects to where the program wants the resource. */
  connect(): Promise<Connection> {
    return this.run.cloud.connect(this.inputs.__aws, this.inputs.region, this.service);
  }

  /** Connects to where state says the resource is, with today's settings if they lead there, else with those stored. */
  async reconnect(recorded: Recorded): Promise<Connection> {
    const attempt = async (settings: Inputs["__aws"]): Promise<Connection> => {
      const connection = await this.run.cloud.connect(settings, recorded.region, this.service);
      if (isElsewhere(connection, recorded)) throw wrongAccount(connection, recorded);
      return connection;
    };
    const current = this.run.current.providers.get(this.meta.provider);
    if (!current) return attempt(this.inputs.__aws);
    return attempt(current).catch((error: Failure) =>
      attempt(withGuardsOf(current, this.inputs.__aws)).catch(({ message }: Error) => {
        if (message === error.message) throw error;
        const both = `${error.message}\nThe settings stored with the resource did not serve either: ${message}`;
        throw new Failure(both, { hint: error.hint, cause: error });
      }),
    );
  }

  env(connection: Connection): AwsEnv {
    const { run, deadline, report, inputs, meta } = this;
    this.connection = connection;
    return {
      aws: new Aws(connection, { deadline, report }),
      settings: run.current.stack ?? meta.settings,
      tagPolicy: inputs.__aws,
      marker: createHash("sha256").update(meta.urn).digest("hex").slice(0, 32),
    };
  }

  lifecycle(connection: Connection, details: Details): Lifecycle<Args, unknown, unknown, AwsEnv> {
    const { run, action, deadline, report, inputs, urn } = this;
    const { ignoreChanges = [], timeouts } = this.meta;
    const env = this.env(connection);
    return new Lifecycle(this.type, {
      ...env,
      deadline,
      report,
      claims: action === "delete" ? run.claims.viewOfDeleted(urn) : run.claims.viewOf(urn),
      adopt: (inputs.adoptExisting as boolean | undefined) ?? env.settings.adoptExisting,
      replaced: this.meta.replaced ?? [],
      predecessor: details.isCreate ? run.notesOn(urn).predecessor : undefined,
      isDryRun: run.isDryRun,
      hasRefreshed: run.hasRefreshed,
      ignored: new Set(ignoreChanges.includes("*") ? Object.keys(this.type.schema.arguments.shape) : ignoreChanges),
      writeTimeout: timeouts?.[details.isCreate ? "create" : "update"] ?? this.type.timeout,
      secret: this.secret,
      partlyKnown: partlyKnown(inputs, details.unknown),
      unknown: new Set(),
      changed: new Set(),
      isCreate: false,
      resumed: false,
      ...details,
    });
  }

  async label(args: Args): Promise<string> {
    const { type, connection } = this;
    return (
      (connection && (await type.fullLabel?.(args, { ...this.env(connection), secret: this.secret }))) ??
      type.label(args)
    );
  }

  /** Runs the call, and turns its failure into the error that the user reads. */
  async answer<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw await this.worded(Failure.from(error));
    } finally {
      await this.report.flush();
    }
  }

  private get secret(): Set<string> {
    return new Set([this.inputs, this.olds].flatMap(secretKeys));
  }

  private get service(): Service {
    return this.meta.kind.split(":")[0] as Service;
  }

  private async worded(failure: Failure): Promise<Error> {
    const [verb, standing] = ATTEMPTED[this.action];
    const known = Object.entries(this.inputs).filter(([, value]) => !holdsUnknown(value));
    const isSaved = this.run.notesOn(this.urn).saved !== undefined && this.action !== "delete";
    const hint = failure.hint ?? "Fix the cause, then run the command again.";
    const cause = `${failure.message} ${hint}`.replace(/request [\w-]+/g, "");
    const first = ensure(this.run.causes, cause, () => this.meta.name);
    const isRepeat = first !== this.meta.name && failure.message.includes("\n");
    const lines = [
      `Could not ${verb} ${await this.label(Object.fromEntries(known))}.`,
      (isRepeat ? failure.message.split("\n")[0]! : failure.message).replace(/^/gm, "  "),
      isSaved ? UNFINISHED : standing,
      isRepeat ? `The cause, and what to do, is under "${first}".` : hint,
    ];
    const error = new Error(this.report.redact(lines.filter(Boolean).join("\n")), { cause: failure });
    return withoutTrace(error, this.meta.name);
  }
}

/** An object is looked up by the name in its ARN, which a stranger in this account and region may have as well. */
export function refuseNamesake(askedId: string, foundId: string): void {
  const [asked, found] = [askedId, foundId].map((id) => /^arn:(?:[^:]*:){4}/.exec(id)?.[0]);
  if (asked === undefined || found === undefined || asked === found) return;
  throw new Failure(`${askedId} is in another account or region. The object of that name here is ${foundId}`, {
    hint: "Correct the ID, or give the resource the `region` and the provider that lead there.",
  });
}

export function isElsewhere({ session }: Connection, { account }: Recorded): boolean {
  return session.account !== undefined && account !== undefined && session.account !== account;
}

export function wrongAccount({ session }: Connection, { account }: Recorded): Failure {
  return new Failure(`It was made from account ${account}, but the credentials are for account ${session.account}.`, {
    hint: `Sign in to account ${account}, then run the command again.`,
  });
}
