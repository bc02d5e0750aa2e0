import type { Result } from "../model/model-stack";
import { ForeignOutput, referencesIn } from "../model/program";
import type { Call } from "../simulator";
import type { Declarations, Declared } from "./blueprint";
import type { Trouble, Turn } from "./cases";
import type { BeyondGreen } from "./exemptions";
import { isKind, parse, type Fact, type Launch, type Snapshot } from "./facts";
import type { Excuses } from "./judge";
import { BROKEN } from "./scene";

/** What was seen of one `pulumi up`. */
export interface Up {
  result: Result;
  calls: Call[];
  /** The kinds of the faults that fired. */
  troubles: Trouble["kind"][];
  /** AWS before the run, after each call that may have changed it, and at the moment when the run ended. */
  history: Snapshot[];
  /** By service: the revision of each healthy task at that moment. */
  tasks: Record<string, string[]>;
  /** Every task from RunTask up to that moment, and those of them that this run started. */
  launches: Launch[];
  launched: Launch[];
  /** The resources that an earlier run replaced, and whose delete the engine still lists. */
  pendingDeletes: string[];
  /** The resources that left state under `deletedWith`, while their set was to be deleted. */
  dropped: string[];
}

/** All that the checks know of one `pulumi up`. */
export interface Run extends Up {
  turn: Turn;
  program: Declarations;
  declared: ReadonlySet<Fact>;
  /** The preview just before it, which meets no fault. */
  preview?: Result;
  /** The resources that had an unknown argument in that preview, apart from their set's ARN. */
  unknown: string[];
  target?: string;
  hasAliceLeft: boolean;
  skippedAccounts: string[];
  /** The case's runs before this one. */
  earlier: Run[];
}

export const first = ({ history }: Run) => history[0]!;
export const last = ({ history }: Run) => history.at(-1)!;

export const isWhollyGreen = ({ result, target }: Run) => result.ok && !target;
export const sent = ({ calls }: Run, operation: RegExp) => calls.some((call) => operation.test(call.operation));

/** The target has left the program, so the engine shows the provider nothing that the program declares. */
export const onlyDeletes = ({ target, program }: Run) => target !== undefined && !(target in program);

export const resourcesOn = (program: Declarations, owner: string) =>
  Object.entries(program).filter(([, each]) => each.owner === owner);

export const hasProvisioning = ({ program }: Run, set: string) =>
  resourcesOn(program, set).some(([, { kind }]) => kind === "ssoadmin:Provisioning");

export const lateValuesOf = ({ args }: Declared) => referencesIn(args).filter((each) => each instanceof ForeignOutput);

export const haveAccountsMoved = (run: Run) =>
  [...run.earlier, run].some(({ turn }) => turn.byHand.includes("swap the OUs' accounts"));

export const wasDeclared = (run: Run, fact: Fact) => run.earlier.some(({ declared }) => declared.has(fact));

/** Why the program's word on an assignment may no longer count. */
export function voids({ hasAliceLeft, skippedAccounts }: Run, fact: Fact): Excuses<BeyondGreen> {
  const [principal, account] = isKind(fact, "assigned") ? parse(fact).value : [];
  return { deletedUser: hasAliceLeft && principal === "alice", skippedAccount: skippedAccounts.includes(account!) };
}

export const isVoid = (run: Run, fact: Fact) => Object.values(voids(run, fact)).some(Boolean);

/** The engine was to delete this resource, or an older copy of it. */
export const deletes = ({ result, pendingDeletes }: Pick<Up, "result" | "pendingDeletes">, name: string) =>
  /delete|replace/.test(result.changes[name] ?? "") || pendingDeletes.includes(name);

/** AWS cannot delete a set that a closed or ignored account still has. */
export function isHeldBySkippedAccount(run: Run, set: string) {
  const holders = [...last(run).roles.values()].filter((role) => role.set === set && role.isAssigned);
  return holders.length > 0 && holders.every(({ account }) => run.skippedAccounts.includes(account));
}

export function replacesService({ preview, result }: Run) {
  const { changes } = preview?.ok ? preview : result;
  return Object.keys(changes).some((name) => name.startsWith("web") && changes[name] === "replace");
}

/** What was there when the run began, and missing at some time. */
export const losses = (run: Run): Fact[] =>
  [...first(run).facts].filter((fact) => run.history.some(({ facts }) => !facts.has(fact)));

export const isBrokenRevision = (fact: Fact) => fact.endsWith(` revision web:${BROKEN.revision}`);
export const isBrokenReference = (fact: Fact) => fact.endsWith(` reference ${BROKEN.policy}`);
