import type { Aws } from "../../aws/client/aws";
import { checkDrift } from "../../aws/client/reader";
import { skippedAmong } from "../../organizations/skipped-accounts";
import { accountsIn, AssignmentSet, type Assignment } from "../model/assignment";
import { accessLines } from "./access-diff";
import type { Labels } from "./assignment-labels";
import type { Scope } from "./difference";
import type { Listed } from "./listing";

/*
 * How AWS differs from the state of an `AccountAssignments`. A change by hand may have been made on purpose, so a plain
 * preview only reports it, and only a refresh notes it for `up` to undo.
 */

export interface Drift {
  lost: Assignment[];
  /** With `exclusive`: those that nothing declares. */
  foreign: Assignment[];
}

export const NO_DRIFT: Drift = { lost: [], foreign: [] };

export async function noteDrift(scope: Scope, declared: AssignmentSet, listed: Listed): Promise<Drift> {
  const { operation, owned } = scope;
  await read(operation.aws, scope, listed, [...owned.all, ...owned.shared.all]);
  const drift = await driftIn(scope, declared, listed);
  for (const each of owned.all) owned.set(each, !listed.lacks(each));
  for (const each of owned.shared.all) if (listed.has(each) === false) owned.shared.delete(each);
  owned.foreign = new AssignmentSet(drift.foreign);
  return drift;
}

export async function lookForDrift(scope: Scope, declared: AssignmentSet, listed: Listed): Promise<Drift> {
  const { operation, owned, peers } = scope;
  const expected = [
    ...owned.all.filter((each) => owned.exists(each) && declared.has(each)),
    ...owned.shared.all.filter((each) => !peers.declare(each)),
  ];
  await checkDrift(operation.aws, (aws) => read(aws, scope, listed, expected));
  const { lost, foreign } = await driftIn(scope, declared, listed);
  return {
    lost: lost.filter((each) => declared.has(each)),
    foreign: foreign.filter((each) => !owned.foreign.has(each)),
  };
}

/** What `exclusive` finds when it is turned on is the program's own change, and needs no refresh. */
export async function takeOver(scope: Scope, declared: AssignmentSet, listed: Listed, fresh: boolean): Promise<void> {
  await listed.readAll(scope.operation.aws, fresh);
  scope.owned.foreign = new AssignmentSet((await driftIn(scope, declared, listed)).foreign);
}

export function driftLines(labels: Labels, { lost, foreign }: Drift): string[] {
  return [
    ...accessLines(labels, lost).map((line) => `no longer assigned: ${line}`),
    ...accessLines(labels, foreign).map((line) => `assigned, but not declared: ${line}`),
  ];
}

async function read(aws: Aws, { operation }: Scope, listed: Listed, expected: Assignment[]): Promise<void> {
  if (operation.args.exclusive) await listed.readAll(aws, false);
  await listed.verify(aws, expected);
}

async function driftIn({ operation, owned }: Scope, declared: AssignmentSet, listed: Listed): Promise<Drift> {
  const isForeign = (each: Assignment): boolean => !declared.has(each) && !owned.owns(each) && !owned.shared.has(each);
  const foreign = operation.args.exclusive ? listed.all.filter(isForeign) : [];
  const skipped = new Set(await skippedAmong(operation, accountsIn(foreign)));
  return {
    lost: owned.all.filter((each) => owned.exists(each) && listed.has(each) === false),
    foreign: foreign.filter(({ accountId }) => !skipped.has(accountId)),
  };
}
