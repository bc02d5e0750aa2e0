import type { Deployment, Service } from "@aws-sdk/client-ecs";
import type { Write } from "../../../reconcile/plan";
import { primaryOf } from "../../api/describe";
import { updateService } from "../../api/update";
import { delaysOfWrite } from "../../api/write-errors";
import { enforceChecks, subjectOf } from "../../checks";
import { shortName } from "../../names";
import { optionsOf } from "../../options";
import { Rollout } from "../rollout";
import { isWanted, targetOf, type RolloutOperation } from "./operation";

/** Starts a deployment of the wanted revision, and changes nothing else of the service. */
export function deploy(operation: RolloutOperation, service: Service): Write {
  const { aws, args } = operation;
  const target = targetOf(operation, aws);
  const isRestart = isWanted(operation, primaryOf(service));

  // Forcing twice would start two deployments.
  async function recover(): Promise<{ service: Service } | undefined> {
    const present = await updateService(target);
    return primaryOf(present)?.id === primaryOf(service)?.id ? undefined : { service: present };
  }
  return {
    kind: "write",
    key: "deploy",
    summary: `deploy ${shortName(args.taskDefinition)}`,
    async run() {
      operation.hasTried = true;
      await check(operation, service);
      const waitOut = delaysOfWrite(operation);
      const reply = isRestart
        ? await updateService(target, { forceNewDeployment: true }, { waitOut, recover })
        : await updateService(target, { taskDefinition: args.taskDefinition }, { waitOut });
      track(operation, reply, service);
    },
  };
}

/**
 * Follows a deployment that someone else began, as if this were its beginning. If it is `fresh`, the tasks that it has
 * lost so far count against it. Under another controller there is no deployment to give.
 */
export function follow(
  operation: RolloutOperation,
  service: Service,
  deployment: Deployment | undefined,
  fresh: boolean,
): Write {
  return {
    kind: "write",
    key: "follow",
    summary: `follow the rollout of ${shortName(operation.args.taskDefinition)}`,
    async run() {
      operation.hasTried = true;
      if (!deployment) return void track(operation, service, service);
      const others = (service.deployments ?? [])
        .filter(({ id }) => id !== deployment.id)
        .map((other) => ({ ...other, status: "ACTIVE" }));
      const events = service.events?.filter(({ createdAt }) => Number(createdAt) < Number(deployment.createdAt));
      const start = { ...service, events, deployments: [{ ...deployment, status: "PRIMARY" }, ...others] };
      const rollout = track(operation, start, fresh ? { ...start, deployments: others } : start);

      // It is too late to keep the revision from the service, but not to spare the wait for its tasks to fail.
      if (deployment.rolloutState === "FAILED" || deployment.runningCount) return;
      await check(operation, service).catch((error: unknown) => {
        rollout.close();
        throw error;
      });
    },
  };
}

async function check({ aws, args }: RolloutOperation, service: Service): Promise<void> {
  if (args.verify === false) return;
  await enforceChecks(aws, subjectOf(service, args.taskDefinition), service.desiredCount ? "block" : "warn");
}

function track(operation: RolloutOperation, start: Service, earlier: Service): Rollout {
  const { aws, args } = operation;
  const options = {
    ...optionsOf(operation),
    failedTaskThreshold: args.failedTaskThreshold,
    resumed: true,
    scaledFrom: [],
  };
  return (operation.rollout = new Rollout(targetOf(operation, aws), start, earlier, options));
}
