import type { Connection } from "../../../aws/client/cloud";
import { offerOf } from "../../../ssoadmin/model/declarations";
import { includes, POLICY_KINDS, type PolicyKind } from "../../../ssoadmin/model/policy-kinds";
import { entryOf, recordOf, unknownEntry } from "../../../ssoadmin/model/policy-record";
import { listOf } from "../../../ssoadmin/permission-set/arguments";
import { findSet } from "../../../ssoadmin/permission-set/existence";
import { coordinatorOf } from "../../../ssoadmin/provisioning/coordinator";
import { secretKeys } from "../../engine-internals/secrets";
import { parseArguments } from "../inputs/arguments";
import type { Request } from "../request";
import type { Args } from "../resource-types";

/*
 * A resource that takes over a set's inline policy or boundary finds one in AWS that may have been the secret of
 * another. No provider is shown the state of a resource that the program has dropped, so what is found counts as a
 * secret unless the stack is known to have declared it in plain text.
 */

/** Notes the arguments that `Request.secret` gains by that. `prior` is what the resource has had so far. */
export async function hideFoundPolicies(
  request: Request,
  connection: Connection,
  args: Args,
  prior: Args = {},
  knownArn = args.permissionSetArn,
): Promise<void> {
  const { run, urn, inputs, meta } = request;
  const kinds = POLICY_KINDS.filter(
    ({ field, isSingle }) => isSingle && inputs[field] !== undefined && prior[field] === undefined,
  );
  if (kinds.length === 0) return;
  const { aws } = request.reader(connection, "preview");

  async function mayBeSecret(kind: PolicyKind<unknown>): Promise<boolean> {
    const isNamed = meta.kind === "ssoadmin:PermissionSet" && args.instanceArn && args.name;
    const arn = knownArn ?? (isNamed && (await findSet(aws, args.instanceArn as string, args.name as string)));
    if (typeof arn !== "string") return false;
    const found = (await coordinatorOf(aws, arn).policies(aws, kind)) ?? [];
    return found.some((policy) => !includes(kind, listOf(args[kind.field]), policy) && !wasPlain(arn, kind, policy));
  }

  function wasPlain(setArn: string, kind: PolicyKind<unknown>, policy: unknown): boolean {
    const [{ policies, oldInputs }, others] = [run.notesOn(urn), run.declarations.viewOf(urn)];
    if (oldInputs && !secretKeys(oldInputs).includes(kind.field)) {
      if (includes(kind, listOf(parseArguments(request.type, oldInputs).args[kind.field]), policy)) return true;
    }
    const { scope, key } = offerOf(setArn, kind, kind.keyOf(policy));
    if (run.setSecrets.isSecret(kind.field, setArn)) return false;
    if (others.others(scope, key).length > 0) return true;
    const record = recordOf(setArn, others);
    const declared = (policies ?? (record?.isTargeted ? undefined : record))?.declared ?? [];
    return declared.includes(entryOf(kind, policy)) && !declared.some((entry) => entry.startsWith(unknownEntry(kind)));
  }

  const hidden = await Promise.all(kinds.map((kind) => mayBeSecret(kind).catch(() => true)));
  run.notesOn(urn).foundSecrets = kinds.filter((_, at) => hidden[at]).map(({ field }) => field);
}
