import { Aws } from "../../aws/client/aws";
import type { Connection } from "../../aws/client/cloud";
import { Reader } from "../../aws/client/reader";
import { markerFor } from "../../aws/create-marker";
import type { AwsGoal, AwsSetting, AwsWorld } from "../../aws/resource";
import type { Service } from "../../aws/services";
import { withGuardsOf } from "../../aws/auth/intent";
import { Deadline } from "../../reconcile/time/deadline";
import { parseDuration } from "../../reconcile/time/duration";
import { Failure } from "../../reconcile/failure";
import { Lifecycle, type Context, type Occasion } from "../../reconcile/lifecycle";
import { ensure } from "../../reconcile/memo";
import { withRightPlace } from "../../ssoadmin/api/instances";
import { coordinatorOf } from "../../ssoadmin/provisioning/coordinator";
import type { Inputs, Meta } from "../format";
import { holdsUnknown, withoutTrace } from "../engine-internals/protocol";
import { secretKeys } from "../engine-internals/secrets";
import { parseArguments, partlyKnown } from "./inputs/arguments";
import { resourceTypeOf, type AnyResource, type AnyTypes, type Args } from "./resource-types";
import { blankOut, redactor } from "./messages/redact";
import { EngineReporter } from "./messages/reporter";
import type { Run } from "./run";
import { isOurs, type Recorded } from "./state";

type Action = "check" | "diff" | "refresh" | "create" | "update" | "delete";
type AnyLifecycle = Lifecycle<AnyTypes, AwsWorld>;

/** What one call has to say of the goal, and the state that it starts from. */
export interface Details extends Partial<Omit<AwsGoal<Args, object>, "unknown">> {
  args: Args;
  state: object;
  unknown?: ReadonlySet<string>;
}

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
  /** The plan that this call has shown, if it got that far. */
  shown?: Parameters<Context<AwsWorld>["shown"]>[0];

  /** `inputs` are the new inputs, or the old outputs where the engine sends nothing else. */
  constructor(
    readonly run: Run,
    readonly action: Action,
    readonly inputs: Inputs,
    private readonly olds: Partial<Inputs> = {},
  ) {
    this.meta = inputs.__converge;
    this.type = resourceTypeOf(this.meta.kind);
    run.setSecrets.learn(inputs, olds);
    const redact = redactor(inputs, olds);
    this.report = new EngineReporter(run, this.urn, (text) => this.secretSetNames.reduce(blankOut, redact(text)));
    // Some @pulumi/aws resources have a `timeouts` argument beside the `customTimeouts` option.
    const asArgument = (inputs.timeouts as Record<string, unknown> | undefined)?.[action];
    const allowed = this.meta.timeouts?.[action as keyof Meta["timeouts"]] ?? parseDuration(String(asArgument));
    this.deadline = new Deadline(run.clock, allowed ?? this.type.spec.timeout, allowed === undefined);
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

  setting({ session, region }: Connection): AwsSetting {
    const { run, inputs, meta } = this;
    return {
      account: session.account,
      region,
      settings: run.current.stack ?? meta.settings,
      tagPolicy: inputs.__aws,
      marker: markerFor(meta.urn),
      formerMarkers: run.notesOn(this.urn).formerUrns?.map(markerFor),
    };
  }

  /** For look-ups beside the life cycle. They are content with what the command has read before. */
  reader(connection: Connection, occasion: Occasion, timeout?: number): Reader {
    const aws = this.aws(connection).cached();
    return new Reader(timeout ? aws.withTimeout(timeout) : aws, occasion, titleOf(this.meta));
  }

  lifecycle(connection: Connection, { state, unknown, ...details }: Details): AnyLifecycle {
    const { run, action, deadline, report, inputs, meta, type, urn } = this;
    const { ignoreChanges = [], timeouts, replaced = [] } = meta;
    const setting = this.setting(connection);
    const predecessor = details.isCreate ? run.notesOn(urn).predecessor : undefined;
    const goal: AwsGoal<Args, object> = {
      ...setting,
      intent: action === "delete" ? "absent" : "present",
      changed: new Set(),
      unknown: partlyKnown(inputs, unknown),
      ignored: new Set(ignoreChanges.includes("*") ? Object.keys(type.spec.schema.arguments.shape) : ignoreChanges),
      secret: this.secret,
      isCreate: false,
      resumed: false,
      adopt: (inputs.adoptExisting as boolean | undefined) ?? setting.settings.adoptExisting,
      timeout: timeouts?.[details.isCreate ? "create" : "update"] ?? type.spec.timeout,
      predecessor,
      replaced,
      ...details,
    };
    const [aws, occasion] = [this.aws(connection), this.occasionOf(goal)];
    return new Lifecycle(type, goal, state, {
      deadline,
      report,
      occasion,
      reader: (fresh) => new Reader(aws.cached(!fresh), occasion, titleOf(meta)),
      writer: aws,
      others: action === "delete" ? run.declarations.viewOfDeleted(urn, titleOf(meta)) : run.declarations.viewOf(urn),
      declare: (declarations) => run.declarations.declare(urn, declarations),
      shown: (planned) => void (this.shown = planned),
    });
  }

  /** For an object that is not in state. `given` may fill in what its ID leaves open. */
  lookUp(connection: Connection, id: string, given: Args = {}): AnyLifecycle {
    const { args, state } = this.type.spec.parseId(id);
    return this.lifecycle(connection, { intent: "as found", args: { ...given, ...args }, state });
  }

  async label(args: Args): Promise<string> {
    const { type, connection, secret } = this;
    const full = connection && (await type.abilities?.fullLabel?.(args, secret, this.reader(connection, "preview")));
    return full ?? type.spec.label(args);
  }

  /** Runs the call, and turns its failure into the error that the user reads. */
  async answer<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw await this.worded(await this.located(Failure.from(error)));
    } finally {
      await this.report.flush();
    }
  }

  private aws(connection: Connection): Aws {
    this.connection = connection;
    return new Aws(connection, { deadline: this.deadline, report: this.report });
  }

  private occasionOf({ intent, isCreate, predecessor }: AwsGoal): Occasion {
    const { action, run } = this;
    if (intent === "as found" || action === "refresh") return "refresh";
    if (action === "check" || action === "diff")
      return run.isDryRun ? "preview" : isCreate && !predecessor ? "check" : "diff";
    return action === "delete" ? "delete" : "write";
  }

  /** The arguments that hold a secret, or did. */
  get secret(): Set<string> {
    const { run, inputs, olds, urn } = this;
    // The calls for a replacement get nothing old, but tell of what it replaces.
    const { oldInputs = {}, foundSecrets = [] } = run.notesOn(urn);
    const secret = new Set([...[inputs, olds, oldInputs].flatMap(secretKeys), ...foundSecrets]);
    // Until it has state, the policy that it finds may be the set's.
    const isTakingOver = inputs.inlinePolicy !== undefined && ![inputs, olds].some(isOurs);
    if (isTakingOver && run.setSecrets.isSecret("inlinePolicy", inputs.permissionSetArn, run.notesOn(urn).peers))
      secret.add("inlinePolicy");
    return secret;
  }

  /** The names of its set and of the one that it is leaving, where they are secret and may have been looked up. */
  private get secretSetNames(): string[] {
    const { run, inputs, olds, urn, connection } = this;
    const { peers, predecessor } = run.notesOn(urn);
    const isArnSecret = this.secret.has("permissionSetArn");
    return [inputs, olds, predecessor?.args].flatMap((each) => {
      const arn = each?.permissionSetArn as string | undefined;
      if (!arn || !(isArnSecret || run.setSecrets.isSecret("name", arn, peers))) return [];
      return run.setSecrets.nameOf(arn) ?? (connection && coordinatorOf(this.aws(connection), arn).name) ?? [];
    });
  }

  private get service(): Service {
    return this.meta.kind.split(":")[0] as Service;
  }

  private async located(failure: Failure): Promise<Failure> {
    const { connection, inputs } = this;
    if (!connection || this.service !== "ssoadmin") return failure;
    const arn = [inputs.permissionSetArn, inputs.instanceArn].find((each) => each && !holdsUnknown(each));
    return withRightPlace(this.aws(connection), arn as string | undefined, failure);
  }

  private async worded(failure: Failure): Promise<Error> {
    const [verb, standing] = ATTEMPTED[this.action];
    const isSaved = this.run.notesOn(this.urn).saved !== undefined && this.action !== "delete";
    const hint = failure.hint ?? "Fix the cause, then run the command again.";
    const cause = `${failure.message} ${hint}`.replace(/request [\w-]+/g, "");
    const first = ensure(this.run.causes, cause, () => this.meta.name);
    const isRepeat = first !== this.meta.name && (failure.isFatal || failure.message.includes("\n"));
    const lines = [
      `Could not ${verb} ${await this.label(parseArguments(this.type, this.inputs).args)}.`,
      (isRepeat ? failure.message.split("\n")[0]! : failure.message).replace(/^/gm, "  "),
      isSaved ? UNFINISHED : standing,
      isRepeat ? `The cause, and what to do, is under "${first}".` : hint,
    ];
    const error = new Error(this.report.redact(lines.filter(Boolean).join("\n")), { cause: failure });
    return withoutTrace(error, this.meta.name);
  }
}

/** Tells a resource that the program has announced from the others, until its URN is known. */
export function titleOf({ kind, name }: Pick<Meta, "kind" | "name">): string {
  return `${kind} ${name}`;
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
