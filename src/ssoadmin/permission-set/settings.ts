import type { PermissionSet } from "@aws-sdk/client-sso-admin";
import type { Input } from "../../aws/services";
import { describeUpdate } from "../../reconcile/compare";
import type { Planned } from "../../reconcile/plan";
import type { Goal } from "../../reconcile/resource";
import { address } from "../model/arns";
import { sameDuration } from "../model/session-duration";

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

export type SettingsStep = { op: "update"; setArn: string; input: Input<"ssoadmin", "UpdatePermissionSet"> };

export function planSettings(
  { args, prior = args, changed, secret }: Goal<Args, unknown>,
  setArn: string,
  described: PermissionSet,
): Planned<SettingsStep> | undefined {
  const live = readSettings(args, described);
  const behind = (other: Settings): (keyof Settings)[] =>
    SETTINGS.filter((name) => changed.has(name) && !isSame(name, args, other));
  if (behind(live).length + behind(prior).length === 0) return undefined;
  // A relay state that is left out is cleared, and a duration may be, so those are always sent.
  const input = {
    ...address(setArn),
    Description: changed.has("description") ? args.description : undefined,
    RelayState: (changed.has("relayState") ? args : live).relayState,
    SessionDuration: (changed.has("sessionDuration") ? args : live).sessionDuration,
  };
  const words = behind(live).map((name) => (secret.has(name) ? name : describeUpdate(name, live[name], args[name])));
  return {
    key: "settings",
    step: { op: "update", setArn, input },
    says: "update the set's settings",
    shows: `update the set's settings: ${words.join("; ")}`,
    satisfied: words.length === 0,
  };
}

export const SETTINGS = ["description", "relayState", "sessionDuration"] as const;

function isSame(name: keyof Settings, wanted: Settings, other: Settings): boolean {
  if (name === "sessionDuration") return sameDuration(wanted[name], other[name]);
  return wanted[name] === other[name] || (name === "description" && wanted[name] === undefined);
}
