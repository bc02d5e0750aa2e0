import type { Service } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { updateService } from "../api/update";
import { delaysOfWrite } from "../api/write-errors";
import { enforceChecks } from "../checks";
import { primaryOf } from "../services";
import type { Outcome, Step, UpdateStep } from "./types";

export async function runDeployment(step: Step, aws: Aws): Promise<Outcome> {
  switch (step.action) {
    case "check":
      await enforceChecks(aws, step.subject, step.onFailure);
      return {};
    case "confirm":
      return { reply: await updateService(aws, step.target) };
    case "update":
      return { reply: await update(aws, step) };
    case "follow":
      return {};
  }
}

function update(aws: Aws, { target, change, deployments, iamPropagationTimeout }: UpdateStep): Promise<Service> {
  const { forceNewDeployment, ...unforced } = change;
  const waitOut = delaysOfWrite(aws, { request: { ...change, cluster: target.cluster }, iamPropagationTimeout });

  // UpdateService has no token, and forcing twice would start two deployments. A new one may also be someone else's,
  // so the rest of the change, which is safe to repeat, is sent again.
  async function recover(): Promise<{ service: Service } | undefined> {
    if (deployments.includes(primaryOf(await updateService(aws, target))?.id)) return undefined;
    return { service: await updateService(aws, target, unforced, { waitOut }) };
  }
  return updateService(aws, target, change, { waitOut, recover: forceNewDeployment ? recover : undefined });
}
