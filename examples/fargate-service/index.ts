import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { ecs } from "pulumi-aws-converge";

const imageTag = new pulumi.Config().require("imageTag");

const vpcId = aws.ec2.getVpcOutput({ default: true }).id;
const subnets = aws.ec2.getSubnetsOutput({ filters: [{ name: "vpc-id", values: [vpcId] }] }).ids;
const egress = [{ protocol: "-1", fromPort: 0, toPort: 0, cidrBlocks: ["0.0.0.0/0"] }];
const http = { protocol: "tcp", fromPort: 80, toPort: 80 };

const balancerAccess = new aws.ec2.SecurityGroup("balancer-access", {
  vpcId,
  ingress: [{ ...http, cidrBlocks: ["0.0.0.0/0"] }],
  egress,
});
const taskAccess = new aws.ec2.SecurityGroup("task-access", {
  vpcId,
  ingress: [{ ...http, securityGroups: [balancerAccess.id] }],
  egress,
});

const balancer = new aws.lb.LoadBalancer("balancer", { subnets, securityGroups: [balancerAccess.id] });
const targets = new aws.lb.TargetGroup("targets", { vpcId, port: 80, protocol: "HTTP", targetType: "ip" });
const listener = new aws.lb.Listener("listener", {
  loadBalancerArn: balancer.arn,
  port: 80,
  defaultActions: [{ type: "forward", targetGroupArn: targets.arn }],
});

// These roles are seconds old when ECS first needs them. The service waits until they work.
const assumeRolePolicy = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Principal: { Service: "ecs-tasks.amazonaws.com" }, Action: "sts:AssumeRole" }],
});
const taskRole = new aws.iam.Role("task-role", { assumeRolePolicy });
const executionRole = new aws.iam.Role("execution-role", { assumeRolePolicy });
const executionPolicy = new aws.iam.RolePolicyAttachment("execution-policy", {
  role: executionRole.name,
  policyArn: "arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy",
});

const cluster = new aws.ecs.Cluster("cluster");
const logs = new aws.cloudwatch.LogGroup("logs", { retentionInDays: 7 });

const taskDefinition = new aws.ecs.TaskDefinition("task-definition", {
  family: "web",
  cpu: "256",
  memory: "512",
  networkMode: "awsvpc",
  requiresCompatibilities: ["FARGATE"],
  taskRoleArn: taskRole.arn,
  executionRoleArn: executionRole.arn,
  containerDefinitions: pulumi.jsonStringify([
    {
      name: "app",
      image: `public.ecr.aws/nginx/nginx:${imageTag}`,
      portMappings: [{ containerPort: 80 }],
      logConfiguration: {
        logDriver: "awslogs",
        options: {
          "awslogs-group": logs.name,
          "awslogs-region": aws.config.requireRegion(),
          "awslogs-stream-prefix": "ecs",
        },
      },
    },
  ]),
});

const service = new ecs.Service(
  "web",
  {
    cluster: cluster.arn,
    taskDefinition: taskDefinition.arn,
    desiredCount: 2,
    launchType: "FARGATE",
    networkConfiguration: { subnets, securityGroups: [taskAccess.id], assignPublicIp: true },
    loadBalancers: [{ targetGroupArn: targets.arn, containerName: "app", containerPort: 80 }],
    deploymentCircuitBreaker: { enable: true, rollback: true },
  },
  { dependsOn: [listener, executionPolicy] },
);

export const url = pulumi.interpolate`http://${balancer.dnsName}`;
export const running = service.taskDefinition;
