import { Cloud, type Connection } from "../../aws/client/cloud";
import type { ProviderSettings, StackSettings } from "../../aws/settings";
import type { Clock } from "../../reconcile/time/clock";
import { ensure, Memo } from "../../reconcile/memo";
import { Declarations } from "../../reconcile/declarations";
import type { Predecessor } from "../../reconcile/resource";
import type { Inputs, Meta, Outputs } from "../format";
import type { NewSet } from "../../ssoadmin/model/declarations";
import type { OwnEntries } from "../../ssoadmin/model/policy-record";
import type { Peers } from "../peers";
import { SetSecrets } from "./messages/set-secrets";
import type { Args } from "./resource-types";
import type { Log } from "../engine-internals/engine-log";

/** What the calls about one URN have to tell each other. */
export interface Notes {
  /** The arguments whose value in AWS, which the resource is taking over, may have been a secret. */
  foundSecrets?: string[];
  /** The resource was in state when this run began. */
  existed?: boolean;
  /** The inputs of the @pulumi/aws resource that it is taking over from. Only the first `check` gets them. */
  upstreamInputs?: Args;
  /** Its last checked inputs, which the engine's own diff starts from. */
  oldInputs?: Partial<Inputs>;
  /** The arguments in which this command's refresh has found a change, and warned of it. */
  justDrifted?: string[];
  /** `Meta.aliases`, and the URN that state has. */
  formerUrns?: string[];
  diffed?: boolean;
  /** It is to be created, and by `Meta.mustDeleteFirst` any delete under its URN comes before that. */
  awaitsForcedDelete?: boolean;
  /** Its replacement has to delete first, whatever the options say. */
  cannotCoexist?: boolean;
  /** The engine has called its `create`. */
  isCreate?: boolean;
  /** Its create or update has failed in this run. */
  failed?: boolean;
  /** What its last failed write left for state. The engine keeps only the last answer when an `onError` hook retries. */
  saved?: { id: string; properties: Outputs };
  /** Its name is generated, and a replacement would get another. */
  getsNewName?: boolean;
  /** IDs of the objects that it has replaced. The `check` for a replacement gets no old inputs to find them in. */
  replaced?: string[];
  replacedInState?: string[];
  peers?: Peers;
  references?: Meta["references"];
  policies?: Meta["policies"];
  /** That record is of the set as this run found it, with all its accounts current. */
  hasRenewedRecord?: boolean;
  /** For a set: the record's entries for what its arguments had before this run. */
  earlierEntries?: OwnEntries;
  /** The ID of the object that a delete under this URN has ended with in this run. */
  deleted?: string;
  predecessor?: Predecessor<Args, object>;
}

/** What a `read` found, for the `diff` that the engine sends right after it. */
export interface Reading {
  connection: Connection;
  before: Args;
  drift: string[];
  hasChanges: boolean;
}

/** The memory of one Pulumi command. One provider process serves all of it. */
export class Run {
  readonly cloud: Cloud;
  readonly declarations = new Declarations();
  /** The peers that have been declared, by their IDs. */
  readonly peers = new Memo();
  /** In a preview: the ARNs of the sets that will be adopted, by their IDs as peers. */
  readonly adoptedSets = new Map<string, string>();
  /** Likewise, those that will be made. */
  readonly newSets = new Map<string, NewSet>();
  /** The logical name of the first resource that failed with each cause. Only that one prints a long cause in full. */
  readonly causes = new Map<string, string>();
  readonly setSecrets = new SetSecrets();
  readonly said = new Set<string>();
  /** By ID and the URN in state. */
  readonly readings = new Map<string, Reading>();
  /** From the URN in state to the present one, which differs after a rename by alias. */
  readonly urns = new Map<string, string>();
  /** `read` and `delete` get only the settings of the last write. These are today's, where the run has shown them. */
  readonly current = { stack: undefined as StackSettings | undefined, providers: new Map<string, ProviderSettings>() };
  /** The engine tells a dynamic provider nothing of that, so each `check` does. */
  isDryRun = false;
  /** A `check` has come with `Meta.mustDeleteFirst`. What a replacement drags along is diffed with its old inputs. */
  mustDeleteFirst = false;
  private readonly notes = new Map<string, Notes>();

  constructor(
    readonly clock: Clock,
    readonly log: Log,
  ) {
    this.cloud = new Cloud(clock);
  }

  notesOn(urn: string): Notes {
    return ensure(this.notes, urn, () => ({}));
  }
}
