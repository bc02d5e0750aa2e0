import { Aws } from "../../aws/client/aws";
import type { Cloud } from "../../aws/client/cloud";
import { secretKeys } from "../../pulumi/engine-internals/secrets";
import type { Outputs } from "../../pulumi/format";
import { unpack, type StoredGrant } from "../../pulumi/packed-grants";
import { Deadline } from "../../reconcile/time/deadline";
import { MINUTE } from "../../reconcile/time/duration";
import { printable } from "../../reconcile/text";
import { hidesAccounts, hidesPrincipals } from "../../ssoadmin/assignments/labels";
import { fromGrants, principalKey, type Assignment } from "../../ssoadmin/model/assignment";
import type { AssignmentsState } from "../../ssoadmin/model/owned-assignments";
import { editOf, hidesPolicies, keyOfSet, policiesIn, SECRET, type SetChange } from "../../ssoadmin/review/change";
import { surveySet, type Survey } from "../../ssoadmin/review/survey";
import type { EngineStep } from "./preview";

/* The engine previews a delete without the provider, so what it does is taken from the old state. */

export interface Deleted {
  urn: string;
  kind: string;
  outputs: Outputs;
  /** Also with `--show-secrets`, under which the engine blanks none. */
  secret: Set<string>;
}

const OURS = /^pulumi-nodejs:dynamic\/aws-converge\/(.+)$/;

/** The kind of the step's resource, if it is this package's. */
export function kindOf({ newState, oldState }: EngineStep): string | undefined {
  return OURS.exec((newState ?? oldState)?.type ?? "")?.[1];
}

export function deletedIn(steps: EngineStep[]): Deleted[] {
  return steps.flatMap(({ op, urn, oldState }) => {
    const kind = OURS.exec(oldState?.type ?? "")?.[1];
    if (!kind || !["delete", "delete-replaced"].includes(op) || oldState!.retainOnDelete) return [];
    const outputs = oldState!.outputs as Outputs;
    const blanked = Object.keys(outputs).filter((name) => JSON.stringify(outputs[name]).includes(`"${SECRET}"`));
    return { urn, kind, outputs, secret: new Set([...blanked, ...secretKeys(outputs)]) };
  });
}

function setArnOf({ kind, outputs, secret }: Deleted): string | undefined {
  const name = kind === "ssoadmin:PermissionSet" ? "arn" : "permissionSetArn";
  return secret.has(name) ? undefined : (outputs[name] as string | undefined);
}

/** Whether secrets hide what the delete does. */
export function isHidden(deleted: Deleted): boolean {
  return deleted.kind.startsWith("ssoadmin:") && !(setArnOf(deleted) && assignmentsOf(deleted));
}

/** `undefined` unless it is known which set the resource belongs to. */
export function changeOf(deleted: Deleted): SetChange | undefined {
  const { kind, outputs, secret } = deleted;
  const setArn = setArnOf(deleted);
  if (!setArn) return undefined;
  // The delete of an exclusive list detaches nothing.
  const policies = kind.endsWith("Exclusive") ? [] : policiesIn(outputs);
  const { names = [] } = (hidesPrincipals(secret) ? {} : (outputs.__state.kept ?? {})) as AssignmentsState;
  const name = secret.has("name") ? SECRET : (outputs.name as string);
  return {
    set: keyOfSet(setArn),
    own: kind === "ssoadmin:PermissionSet" ? { name, fate: "deleted" } : undefined,
    secret: [...secret, ...(outputs.__state.secretOfSet ?? [])],
    keeps: { policies: [], assignments: [] },
    edits: policies.map(({ kind, policy }) => editOf({ kind, from: policy, isSecret: hidesPolicies(kind, secret) })),
    assigns: [],
    removes: assignmentsOf(deleted) ?? [],
    awaited: [],
    provisions: false,
    names: Object.fromEntries(
      names.map((each) => [principalKey(each), `${each.principalType.toLowerCase()} ${printable(each.name)}`]),
    ),
  };
}

function assignmentsOf({ kind, outputs, secret }: Deleted): Assignment[] | undefined {
  if (!kind.includes("AccountAssignment")) return [];
  if (hidesPrincipals(secret) || hidesAccounts(secret) || secret.has("assignments")) return undefined;
  if (kind === "ssoadmin:AccountAssignments") return fromGrants((outputs.assignments as StoredGrant[]).map(unpack));
  const { principalType, principalId, targetId: accountId } = outputs;
  return [{ principalType, principalId, accountId } as Assignment];
}

/** Reads the set with the settings that the delete itself would use. Never fails. */
export async function surveyFor(deleted: Deleted, cloud: Cloud): Promise<Survey | undefined> {
  const { outputs, secret } = deleted;
  if (secret.has("__aws") || secret.has("region")) return undefined;
  const connection = await cloud.connect(outputs.__aws, outputs.region, "ssoadmin").catch(() => undefined);
  if (!connection) return undefined;
  const report = { info() {}, warn() {}, status() {} };
  const aws = new Aws(connection, { deadline: new Deadline(cloud.clock, 5 * MINUTE), report });
  return surveySet(aws.cached(), setArnOf(deleted)!, outputs.__converge.settings.ignoreAccountIds, true);
}
