import type { PermissionSet } from "@aws-sdk/client-sso-admin";
import type { AwsOperation } from "../../../aws/resource";
import { planOf, warning, type Change } from "../../../reconcile/plan";
import { address } from "../../model/arns";
import { sameDuration } from "../../model/session-duration";
import type { PermissionSetCoordinator } from "../../provisioning/coordinator";
import type { SetProvisioning } from "../../provisioning/set-provisioning";

export const DEFAULT_DURATION = "PT1H";

/** What UpdatePermissionSet writes. */
export interface Settings {
  description?: string;
  relayState?: string;
  sessionDuration: string;
}

type Args = Settings & { name: string };

export function toAws({ name, description, relayState, sessionDuration }: Args): PermissionSet & { Name: string } {
  return { Name: name, Description: description, RelayState: relayState, SessionDuration: sessionDuration };
}

/** AWS cannot clear a description, so one that the program does not give is no difference. */
export function readSettings(args: Settings, set: PermissionSet): Settings {
  return {
    description: args.description === undefined ? undefined : set.Description,
    relayState: set.RelayState || undefined,
    sessionDuration: set.SessionDuration ?? DEFAULT_DURATION,
  };
}

export function planSettings(
  { aws, args, prior = args, changed }: AwsOperation<Args>,
  provisioning: SetProvisioning,
  set: PermissionSetCoordinator,
  described: PermissionSet,
): Change[] {
  const live = readSettings(args, described);
  const isBehind = (other: Settings): boolean =>
    (changed.has("description") && args.description !== undefined && args.description !== other.description) ||
    (changed.has("relayState") && args.relayState !== other.relayState) ||
    (changed.has("sessionDuration") && !sameDuration(args.sessionDuration, other.sessionDuration));
  // A relay state that is left out is cleared, and a duration may be, so those are always sent.
  const input = {
    ...address(set.arn),
    Description: changed.has("description") ? args.description : undefined,
    RelayState: (changed.has("relayState") ? args : live).relayState,
    SessionDuration: (changed.has("sessionDuration") ? args : live).sessionDuration,
  };
  return planOf(
    prior.description !== undefined &&
      args.description === undefined &&
      warning(`AWS cannot remove a description, so "${args.name}" keeps its old one. Give it a new one to replace it.`),
    (isBehind(live) || isBehind(prior)) && {
      ...provisioning.editing(set, () => aws.write("ssoadmin", "UpdatePermissionSet", input)),
      key: "settings",
      summary: "update the set's settings",
      satisfied: !isBehind(live),
    },
  );
}
