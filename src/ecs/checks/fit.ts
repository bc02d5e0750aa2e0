import type { ContainerDefinition, LoadBalancer } from "@aws-sdk/client-ecs";
import { AwsError } from "../../aws/errors";
import { describeTargetGroup, targetGroupName } from "../api/target-groups";
import type { Definition } from "../api/tasks";
import { failed, isOnFargate, missing, PASSED, type Check, type Outcome, type Subject } from "./check";

/** Whether the task definition fits what it is to be started with. */
export function fitChecks(definition: Definition, subject: Subject): Check[] {
  const { networkMode } = definition;
  const { loadBalancers = [] } = subject;
  const groups = new Set(loadBalancers.flatMap(({ targetGroupArn }) => targetGroupArn ?? []));
  return [
    ...launchTypeChecks(definition, subject),
    ...networkChecks(definition, subject),
    ...loadBalancers.map((balancer) => ({
      name: `container ${balancer.containerName}, port ${balancer.containerPort}`,
      run: () => fitsBalancer(definition, balancer),
    })),
    ...(networkMode ? [...groups].map((arn) => targetTypeCheck(arn, networkMode)) : []),
  ];
}

/** Only Fargate is judged. What instances can run depends on them, and `compatibilities` is no proof of it. */
function launchTypeChecks({ compatibilities = [] }: Definition, subject: Subject): Check[] {
  if (compatibilities.length === 0 || !isOnFargate(subject)) return [];
  const reason =
    `the task definition can run only on ${compatibilities.join(" or ")}. ` +
    'Give it `requiresCompatibilities: ["FARGATE"]` to learn what Fargate needs';
  return [{ name: "launch type", run: () => (compatibilities.includes("FARGATE") ? PASSED : failed(reason)) }];
}

function networkChecks({ networkMode }: Definition, { hasNetworkConfiguration }: Subject): Check[] {
  if (!networkMode || hasNetworkConfiguration === undefined) return [];
  const needsOne = networkMode === "awsvpc";
  const reason = `the mode ${networkMode} ${needsOne ? "needs a" : "takes no"} \`networkConfiguration\``;
  return [{ name: "network mode", run: () => (hasNetworkConfiguration === needsOne ? PASSED : failed(reason)) }];
}

function fitsBalancer({ containerDefinitions }: Definition, { containerName, containerPort }: LoadBalancer): Outcome {
  const container = containerDefinitions.find(({ name }) => name === containerName);
  if (!container) {
    return failed(
      `the task definition has no such container, only ${containerDefinitions.map(({ name }) => name).join(", ")}`,
    );
  }
  const ports = portsOf(container);
  const covers = (range: string): boolean => {
    const [first = NaN, last = first] = range.split("-").map(Number);
    return first <= containerPort! && containerPort! <= last;
  };
  if (!ports || ports.some(covers)) return PASSED;
  return failed(`the container's \`portMappings\` have ${ports.length > 0 ? `only ${ports.join(", ")}` : "no port"}`);
}

function portsOf({ portMappings }: ContainerDefinition): string[] | undefined {
  return portMappings?.map(({ containerPort, containerPortRange }) => containerPortRange ?? String(containerPort));
}

function targetTypeCheck(arn: string, networkMode: string): Check {
  const needed = networkMode === "awsvpc" ? "ip" : "instance";
  return {
    name: `target group ${targetGroupName(arn)}`,
    async run(aws) {
      try {
        const { TargetType = needed } = await describeTargetGroup(aws, arn);
        if (TargetType === needed) return PASSED;
        return failed(`its \`targetType\` is ${TargetType}, and the network mode ${networkMode} needs ${needed}`);
      } catch (error) {
        if (error instanceof AwsError && error.code.startsWith("TargetGroupNotFound"))
          return missing("it does not exist");
        throw error;
      }
    },
  };
}
