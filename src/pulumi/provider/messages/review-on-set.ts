import type { Connection } from "../../../aws/client/cloud";
import { ensure } from "../../../reconcile/memo";
import { stepsOf } from "../../../reconcile/plan";
import { MINUTE } from "../../../reconcile/time/duration";
import type { Seen } from "../../../ssoadmin/assignments/types";
import type { SeenSet, SetState } from "../../../ssoadmin/permission-set/types";
import { keyOfSet } from "../../../ssoadmin/review/change";
import { plannedChange, type Planned } from "../../../ssoadmin/review/planned";
import { surveySet, withoutSecrets } from "../../../ssoadmin/review/survey";
import type { PlanRecord } from "../../review-format";
import { setAmong } from "../../peers";
import { nameOfSet } from "../peers";
import type { Request } from "../request";
import type { Args } from "../resource-types";

/** Not knowing these hides nothing of what a new set gives to whom. */
const BESIDE_THE_POINT = ["permissionSetArn", "instanceArn", "name", "description", "relayState", "tags", "tagsAll"];

/** By set, the secret arguments of its resources so far. The process serves one preview. */
const secrets = new Map<string, Set<string>>();

/** The part of the record that a resource of Identity Center adds. */
export async function recordOnSet(
  request: Request,
  connection: Connection,
  args: Args,
  record: PlanRecord,
): Promise<Partial<PlanRecord>> {
  const { run, urn, meta, action, secret, shown } = request;
  const { aws, isCutShort } = request.reader(connection, "preview", 2 * MINUTE);
  const { peers, predecessor } = run.notesOn(urn);
  const isSet = meta.kind === "ssoadmin:PermissionSet";
  const seen = shown?.seen as Partial<SeenSet & Seen> | undefined;
  const stored = action === "diff" ? (predecessor?.state as SetState | undefined) : undefined;
  // A replacement that deletes first still sees the set that is to go.
  const found = record.deletesFirst ? undefined : seen?.arn;
  const setArn = (isSet ? (stored?.arn ?? found) : args.permissionSetArn) as string | undefined;
  const newSet = setArn ? undefined : isSet ? (peers?.self ?? urn) : setAmong(peers);
  const set = setArn ? keyOfSet(setArn) : (newSet ?? urn);
  const hidden = ensure(secrets, set, () => new Set());
  for (const name of secret) hidden.add(name);
  // Under `--target`, the resource that has the secret may be left out.
  for (const name of ["name", "inlinePolicy"] as const)
    if (run.setSecrets.isSecret(name, setArn, peers)) hidden.add(name);

  const steps = stepsOf(shown?.plan ?? []).map(({ step }) => step) as Planned["steps"];
  const prior = (shown?.goal.prior ?? {}) as Args;
  const change = await plannedChange(aws, { setArn, args, prior, secret, steps, targets: seen?.targets });
  const needsHolders = change.edits.length + change.removes.length > 0;
  const isChanging = needsHolders || change.assigns.length + change.awaited.length > 0 || change.provisions;
  const ignored = meta.settings.ignoreAccountIds;
  const survey =
    setArn && isChanging ? withoutSecrets(await surveySet(aws, setArn, ignored, needsHolders), hidden) : undefined;

  const unknown = record.unknown.filter((name) => !newSet || !BESIDE_THE_POINT.includes(name));
  const name = nameOfSet(request, setArn ? args : request.inputs);
  return {
    change: {
      ...change,
      set,
      secret: [...hidden],
      own: isSet ? { name, fate: setArn ? "kept" : "created" } : undefined,
    },
    survey,
    isCutShort,
    unknown,
    // What a new set gets is known without a plan.
    isPlanned: record.isPlanned || (!!newSet && unknown.length === 0),
  };
}
