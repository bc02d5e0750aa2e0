import { Failure } from "../../../reconcile/failure";
import { mayLimit } from "../../../ssoadmin/model/policy-effects";
import { boundary, customer, inline } from "../../../ssoadmin/model/policy-kinds";
import type { Kind } from "../../format";
import type { Request } from "../request";
import type { Args } from "../resource-types";

/* `pulumi:autonaming` can make the engine delete first in every replacement, which no resource has asked for. */

const BECAUSE = "because the stack setting `pulumi:autonaming` gives names no random part";
const CURE =
  "To make replacements create first, and keep every name as it is, add " +
  "`providers: { pulumi-nodejs: { mode: default } }` to that setting.";

const IS_LIMIT: Partial<Record<Kind, (args: Args) => boolean>> = {
  "ssoadmin:CustomerManagedPolicyAttachment": (args) => mayLimit(customer, args.customerManagedPolicyReference),
  "ssoadmin:PermissionSetInlinePolicy": (args) => mayLimit(inline, args.inlinePolicy),
  "ssoadmin:PermissionsBoundaryAttachment": (args) => mayLimit(boundary, args.permissionsBoundary),
};

/** Nothing can promise that the new policy will attach, so one that may limit access is never taken off before it. */
export function refuseToLiftLimit({ meta }: Request, recorded: Args): void {
  if (!IS_LIMIT[meta.kind]?.(recorded)) return;
  throw new Failure(
    `The old policy may limit access, and would come off before its replacement is attached, ${BECAUSE}.`,
    { hint: CURE },
  );
}

export async function warnOfGap(request: Request, recorded: Args): Promise<void> {
  if (request.type.spec.schema.ownsNoObject) return;
  request.report.warn(
    `This deletes ${await request.label(recorded)} before it makes the replacement, ${BECAUSE}. ` +
      `If the create then fails, neither is there.\n${CURE}`,
  );
}

export function replacementExists(id: string): Failure {
  return new Failure(
    `It already exists, with the ID ${id}, so its create would be refused. By then the old one would be gone, ${BECAUSE}.`,
    { hint: `Correct the arguments, or set \`adoptExisting: true\` to take it over. ${CURE}` },
  );
}
